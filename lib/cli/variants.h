/* The variants of a target that a pattern picks. */
#ifndef CLI_VARIANTS_H
#define CLI_VARIANTS_H

#include "cli.h"

#define PATTERN_HELP                                                                                  \
    "PATTERN is one variant's spelling (cvt.rn.f16.f32), some of a spelling's words in order (fma,\n" \
    "fma.f64, bf16x2), or a shell pattern ('cvt.*.e4m3x?.*').\n"

typedef struct picked_variant {
    const gpusem_form *form;
    size_t index;
    gpusem_insn *plain; /* its sample with plain operands */
} picked_variant;

/* In the order of the tables, so that a form's variants are together. */
typedef struct variant_list {
    picked_variant *items;
    size_t count;
} variant_list;

/* A NULL pattern picks all. */
variant_list pick_variants(const gpusem_target *target, const char *pattern);

void free_variants(variant_list *list);

/* Ends the program if memory runs out. */
gpusem_insn *sample_variant(const gpusem_target *target, const picked_variant *variant, uint64_t seed);

#endif
