/* tcgen05.mma's instruction descriptor, and the types and shapes that each kind allows (the PTX manual,
 * 9.7.16.2.1 and 9.7.16.4.2). */
#include "lib/eval/tensor_mma_descriptor.h"

#include <string.h>

typedef struct kind_types {
    uint8_t depth;      /* of a dense instruction */
    uint8_t factors[8]; /* by their codes */
    uint8_t sums[4];
} kind_types;

static const kind_types kinds[] = {
    [MMA_F16] = {16, {SEM_TYPE_F16, SEM_TYPE_BF16}, {SEM_TYPE_F16, SEM_TYPE_F32}},
    [MMA_TF32] = {8, {[2] = SEM_TYPE_TF32}, {[1] = SEM_TYPE_F32}},
    [MMA_F8F6F4] = {32,
                    {SEM_TYPE_E4M3, SEM_TYPE_E5M2, SEM_TYPE_NONE, SEM_TYPE_E2M3, SEM_TYPE_E3M2,
                     SEM_TYPE_E2M1_BYTE},
                    {SEM_TYPE_F16, SEM_TYPE_F32}},
    [MMA_I8] = {32, {SEM_TYPE_U8, SEM_TYPE_S8}, {[2] = SEM_TYPE_S32}},
    [MMA_MXF4] = {64, {[1] = SEM_TYPE_E2M1}, {0}},
};

enum {
    TF32_CODE = 2,
    LONG_DEPTH = 96,
    MAX_COLUMNS = 256,
};

/* SASS has one instruction for two kinds. */
static const kind_types *kind_of(const meaning *of, bool has_tf32)
{
    return &kinds[of->mma_kind != MMA_F16_OR_TF32 ? of->mma_kind : has_tf32 ? MMA_TF32 : MMA_F16];
}

static const char *read_scaling(const meaning *of, uint32_t bits, mma_shape *shape)
{
    sem_op *op = &shape->op;
    const bool is_fp4 = of->mma_kind == MMA_MXF4;
    op->c = op->d = SEM_TYPE_F32;
    op->scale_type = bits >> 23 & 1 ? SEM_TYPE_UE8M0 : SEM_TYPE_E4M3;
    shape->scale_ids[0] = bits >> 29 & 3;
    shape->scale_ids[1] = bits >> 4 & 3;
    shape->rows = (bits >> 27 & 3) << 7;
    if (op->scale_type == SEM_TYPE_E4M3 && op->scale_block != 16)
        return "the instruction descriptor's scale type is ue4m3, which needs blocks of 16";
    if (is_fp4 && bits >> 31) {
        op->k = LONG_DEPTH;
        return of->has_k96 && !op->sparse ? NULL
                                          : "the instruction descriptor's K of 96 is for dense sm_103a";
    }
    op->scale_block = (uint8_t)(op->scale_block << op->sparse);
    return (shape->scale_ids[0] | shape->scale_ids[1]) % (op->k / op->scale_block)
               ? "the instruction descriptor's scale factor IDs are not multiples of a row's count of scales"
               : NULL;
}

static const char *check_shape(const meaning *of, const mma_shape *shape)
{
    const unsigned rows = shape->rows >> of->paired;
    const unsigned columns = shape->columns;
    if (of->stationary) {
        if (rows != 32 && rows != 64 && rows != 128)
            return "the instruction descriptor's M is not 32, 64 or 128";
        return columns == 64 || columns == 128 || (columns == MAX_COLUMNS && !shape->op.sparse)
                   ? NULL
                   : "the instruction descriptor's N is not 64 or 128, or 256 without sparsity";
    }
    const bool needs_all_lanes = (shape->op.scale_type && (!of->paired || shape->op.sparse)) || of->shifts_a;
    if (rows != 128 && (rows != 64 || needs_all_lanes))
        return "the instruction descriptor's M is not 128 for each block, or 64 where that is allowed";
    const bool has_wide_steps = (of->mma_kind == MMA_I8 && (of->paired || columns > 32)) ||
                                (shape->is_transposed[1] && sem_format_of(shape->op.b)->storage == 8);
    return columns == 0 || columns > MAX_COLUMNS || columns % (8U << of->paired << has_wide_steps)
               ? "the instruction descriptor's N is not one that this kind and CTA group have"
               : NULL;
}

const char *gpusem_read_instruction_descriptor(const meaning *of, uint32_t bits, mma_shape *shape)
{
    const unsigned a_code = bits >> 7 & 7;
    const kind_types *kind = kind_of(of, a_code == TF32_CODE);
    *shape = (mma_shape){.op = of->op,
                         .rows = (bits >> 24 & 31) << 4,
                         .columns = (bits >> 17 & 63) << 3,
                         .is_negated = {bits >> 13 & 1, bits >> 14 & 1},
                         .is_transposed = {bits >> 15 & 1, bits >> 16 & 1}};
    sem_op *op = &shape->op;
    op->code = SEM_CODE_MATRIX;
    op->sparse = bits >> 2 & 1;
    op->k = (uint16_t)(kind->depth << op->sparse);
    op->a = kind->factors[a_code];
    op->b = kind->factors[bits >> 10 & 7];
    op->c = op->d = kind->sums[bits >> 4 & 3];
    op->clamp = of->mma_kind == MMA_I8 && (bits >> 3 & 1) ? SEM_CLAMP_RANGE : SEM_CLAMP_NONE;
    const char *cause = op->scale_block ? read_scaling(of, bits, shape) : NULL;
    if (cause)
        return cause;
    if (!op->a || !op->b || !op->d ||
        (kind == &kinds[MMA_F16] && (op->a != op->b || (op->a == SEM_TYPE_BF16 && op->d == SEM_TYPE_F16))))
        return "the instruction descriptor's types of A, B and D are not those of this kind";
    if (of->mma_kind == MMA_I8 && (shape->is_negated[0] || shape->is_negated[1]))
        return "the instruction descriptor negates integers";
    shape->selector = sem_format_of(op->a)->storage > 8 ? bits & 3 : 0;
    return check_shape(of, shape);
}

/* The place of the named type among `types`, or `count`. */
static unsigned code_of(const uint8_t *types, unsigned count, const char *name)
{
    static const char names[][5] = {
        [SEM_TYPE_U8] = "u8",         [SEM_TYPE_S8] = "s8",     [SEM_TYPE_S32] = "s32",
        [SEM_TYPE_F16] = "f16",       [SEM_TYPE_BF16] = "bf16", [SEM_TYPE_TF32] = "tf32",
        [SEM_TYPE_F32] = "f32",       [SEM_TYPE_E4M3] = "e4m3", [SEM_TYPE_E5M2] = "e5m2",
        [SEM_TYPE_E2M3] = "e2m3",     [SEM_TYPE_E3M2] = "e3m2", [SEM_TYPE_E2M1] = "e2m1",
        [SEM_TYPE_E2M1_BYTE] = "e2m1"};
    unsigned code = 0;
    while (code < count && !(name && types[code] && strcmp(names[types[code]], name) == 0))
        code++;
    return code;
}

bool gpusem_name_instruction_descriptor(const meaning *of, const gpusem_matrix_options *named, sem_op *op)
{
    const kind_types *kind = kind_of(of, named->a_type && strcmp(named->a_type, "tf32") == 0);
    const bool is_scaled = of->op.scale_block;
    const bool is_integer = of->mma_kind == MMA_I8;
    const char *d_type = named->d_type ? named->d_type : is_integer ? "s32" : "f32";
    const unsigned a = code_of(kind->factors, sizeof kind->factors, named->a_type);
    const unsigned b = code_of(kind->factors, sizeof kind->factors, named->b_type);
    const unsigned d = is_scaled ? 0 : code_of(kind->sums, sizeof kind->sums, d_type);
    const bool has_ue4m3 = named->scale_type && strcmp(named->scale_type, "ue4m3") == 0;
    const bool has_ue8m0 = named->scale_type && strcmp(named->scale_type, "ue8m0") == 0;
    if (a == sizeof kind->factors || b == sizeof kind->factors || d == sizeof kind->sums ||
        (is_scaled && strcmp(d_type, "f32") != 0) || (named->saturates && !is_integer) ||
        (named->scale_type && !(is_scaled && (has_ue4m3 || has_ue8m0))))
        return false;
    const uint32_t is_sparse = of->op.sparse || named->k == 2U * kind->depth;
    /* Every kind has 128 rows for each block, and 64 columns. */
    const uint32_t bits = is_sparse << 2 | (uint32_t)named->saturates << 3 | d << 4 | a << 7 | b << 10 |
                          64U >> 3 << 17 | (uint32_t)(is_scaled && !has_ue4m3) << 23 |
                          128U << of->paired >> 4 << 24 | (uint32_t)(named->k == LONG_DEPTH) << 31;
    mma_shape shape;
    const char *cause = gpusem_read_instruction_descriptor(of, bits, &shape);
    *op = shape.op;
    return !cause && (named->k == 0 || named->k == op->k);
}
