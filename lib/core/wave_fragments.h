/* The fragment layouts of AMD's matrix instructions. */
#ifndef LIB_CORE_WAVE_FRAGMENTS_H
#define LIB_CORE_WAVE_FRAGMENTS_H

#include "lib/core/fragments.h"

static inline bool has_wave_fragments(const meaning *of)
{
    return of->fragments >= FRAGMENTS_BLOCKS;
}

/* How one of A, B, C and D lies in a wave's registers. Every count here is a power of two. */
typedef struct wave_fragment {
    const meaning *of;
    gpusem_matrix_role role;
    unsigned lanes;
    unsigned distinct_lanes; /* the first ones; any others repeat them, or are not read */
    unsigned products;
    unsigned elements;     /* in each lane */
    unsigned element_bits; /* from one to the next: 6-bit floats run on from register to register */
} wave_fragment;

wave_fragment gpusem_wave_fragment(const meaning *of, unsigned lanes, gpusem_matrix_role role);

/* Each bit of the lane and of the element adds its own amount to the place. */
gpusem_place gpusem_wave_place(const wave_fragment *fragment, unsigned lane, unsigned element);

#endif
