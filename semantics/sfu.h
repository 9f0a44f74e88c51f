/* The layout of the special-function unit's coefficients. docs/sfu.md describes the unit. */
#ifndef SEM_SFU_H
#define SEM_SFU_H

#include "semantics/vocabulary.h"

/* A segment gives the sum S = constant + linear * k + square * Q(k), modulo 2^SEM_SUM_BITS. */
typedef struct sem_segment {
    int64_t constant;
    int32_t linear;
    int32_t square;
} sem_segment;

enum {
    SEM_SEGMENTS = 627,
    SEM_SUM_BITS = 42,
    SEM_STEP_BITS = 17, /* of the squarer's input */
    SEM_TANH_LOWEST = -8,
    SEM_TANH_BINADES = 11,
    SEM_PIECES = SEM_CURVE_TANH + SEM_TANH_BINADES,
    SEM_INVERSE_TWO_PI = 0x3e22f983, /* as f32 */
};

/* The run of segments behind one curve, or one binade of tanh. */
typedef struct sem_piece {
    const char *name; /* in a table's text; NULL if the curve has no segments of its own */
    uint16_t first;
    uint8_t index_bits;     /* the top bits of the reduced argument, which pick the segment */
    uint8_t step_bits;      /* the others, which are k */
    uint8_t constant_shift; /* constant = C0 * 2^constant_shift + offset */
    uint8_t square_shift;   /* square = C2 * 2^square_shift */
    uint16_t offset;
    uint8_t dropped; /* the low bits of S that the result never shows */
    uint8_t point;   /* the curve's value at the reduced argument is S * 2^-point */
} sem_piece;

/* By sem_curve; tanh's binades follow each other from SEM_CURVE_TANH. */
extern const sem_piece gpusem_sem_pieces[SEM_PIECES];

#endif
