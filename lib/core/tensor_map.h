/* The bytes of a tensor map. */
#ifndef LIB_CORE_TENSOR_MAP_H
#define LIB_CORE_TENSOR_MAP_H

#include "tables/read.h"

#include <gpusem/tensor_map.h>

enum {
    MAP_READ_BYTES = 64, /* a GPU ignores the rest, and real kernels leave rubbish there */
};

/* Only tensormap.replace can ask for it. */
#define SWIZZLE_96B ((gpusem_swizzle)(GPUSEM_SWIZZLE_128B_ATOM_64B + 1))

typedef struct tensor_type {
    uint8_t number;  /* in tensormap.replace */
    uint8_t code;    /* in the map */
    uint8_t bits;    /* in global memory */
    uint8_t element; /* the sem_type that reductions take it for */
    bool is_tf32, flushes, is_padded;
} tensor_type;

const tensor_type *gpusem_tensor_type_of(const gpusem_tensor *tensor);

/* The bytes of a box's row in shared memory, and those within which a swizzle moves them, or 0. */
unsigned gpusem_box_row_bytes(const gpusem_tensor *tensor);
unsigned gpusem_swizzle_span(gpusem_swizzle swizzle);

/* An im2col map's corners, and an instruction's offsets, share 16 bits between the spatial dimensions. */
static inline unsigned im2col_bits(unsigned rank)
{
    return rank > 2 ? 16 / (rank - 2) : 16;
}

/* As tensormap.replace does it, with the values of that instruction. */
void gpusem_set_map_field(unsigned char *map, unsigned field, unsigned ordinal, uint64_t value);

/* Returns what is invalid, or NULL. */
const char *gpusem_decode_map(const unsigned char *map, gpusem_tensor *tensor);

#endif
