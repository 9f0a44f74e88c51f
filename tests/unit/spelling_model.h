/* The float instructions as their spelling and the manual define them, with MPFR's own rounding and
 * mpfr_subnormalize. Nothing here comes from the tables, so a wrong row shows as well as wrong arithmetic. */
#ifndef TESTS_SPELLING_MODEL_H
#define TESTS_SPELLING_MODEL_H

#include "unit.h"

#include <mpfr.h>

typedef struct number_format {
    const char *name;
    unsigned bits;
    int precision; /* 0 for an integer */
    int exponent_bits;
} number_format;

typedef struct model {
    const char *mnemonic;
    char words[96]; /* ".rn.ftz.f32." */
    const number_format *result;
    const number_format *sources[3];
    unsigned source_count; /* without a predicate */
} model;

/* By a type's name, packed or not. NULL for the 8-bit and narrower floats. */
const number_format *format_named(const char *name);

/* False if the instruction is not one that the model covers. */
bool make_model(const gpusem_insn *insn, model *made);

bool has_word(const model *of, const char *word);

void decode(mpfr_t value, const number_format *format, uint64_t bits);

/* Rounds a value, exact or rounded to odd at far higher precision, to a float format. */
void round_to(mpfr_t value, const number_format *format, mpfr_rnd_t rounding, bool flushes);

/* One result element from one element of each source. A comparison gives 0 or 1. */
void run_model(const model *of, const uint64_t *sources, mpfr_t result);
void run_model_unrounded(const model *of, const uint64_t *sources, mpfr_t result);

#endif
