/* Runs the scalar operations, and the output modifiers, over arrays. */
#include "semantics/native/lanewise.h"

#include "semantics/native/element.h"
#include "semantics/native/families.h"

static lane_function *function_of(const sem_op *op)
{
    static lane_function *const functions[] = {
        [SEM_CODE_NORMALIZE] = gpusem_lane_normalize,
        [SEM_CODE_INSERT_BYTE] = gpusem_lane_insert_byte,
        [SEM_CODE_ROUND_HALF_UP] = gpusem_lane_round_half_up,
        [SEM_CODE_SIXTEENTHS] = gpusem_lane_sixteenths,
        [SEM_CODE_SAD_WINDOWS] = gpusem_lane_sad_windows,
        [SEM_CODE_LIGHTING_MUL] = gpusem_lane_lighting_mul,
        [SEM_CODE_LDEXP] = gpusem_lane_ldexp,
        [SEM_CODE_FREXP] = gpusem_lane_frexp,
        [SEM_CODE_FRACT] = gpusem_lane_fract,
        [SEM_CODE_CUBE] = gpusem_lane_cube,
        [SEM_CODE_TWO_OVER_PI] = gpusem_lane_two_over_pi,
        [SEM_CODE_DIVISION_SCALE] = gpusem_lane_division_scale,
        [SEM_CODE_DIVISION_FMA] = gpusem_lane_division_fma,
        [SEM_CODE_DIVISION_FIXUP] = gpusem_lane_division_fixup,
        [SEM_CODE_MIXED_FMA] = gpusem_lane_mixed,
        [SEM_CODE_MIXED_MAD] = gpusem_lane_mixed,
    };
    if (op->clamp == SEM_CLAMP_EXACT && op->code <= SEM_CODE_IMAD)
        return gpusem_lane_saturate;
    if (op->clamp == SEM_CLAMP_EXACT && op->code == SEM_CODE_DOT)
        return gpusem_lane_saturated_dot;
    return op->code < sizeof functions / sizeof *functions ? functions[op->code] : NULL;
}

static size_t bytes_of(unsigned type)
{
    return (sem_format_of(type)->storage + 7U) / 8;
}

static void lanewise_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    lane_function *const function = function_of(op);
    /* A dot product takes its factors as whole words. */
    const bool is_dot = op->code == SEM_CODE_DOT;
    const size_t widths[] = {is_dot ? 4 : bytes_of(op->a), is_dot ? 4 : bytes_of(op->b), bytes_of(op->c),
                             bytes_of(op->e)};
    const size_t first_bytes = bytes_of(op->d);
    const size_t second_bytes = op->code == SEM_CODE_SAD_WINDOWS ? first_bytes : 1;
    for (size_t lane = 0; lane < (is_dot ? count : count * op->elements); lane++) {
        lane_values values = {0};
        for (unsigned i = 0; i < op->inputs && i < 4; i++)
            values.in[i] = element_load((const char *)in[i] + lane * widths[i], widths[i]);
        element_store((char *)out[0] + lane * first_bytes, first_bytes, function(op, &values));
        if (op->outputs > 1)
            element_store((char *)out[1] + lane * second_bytes, second_bytes, values.second);
    }
}

native_kernel *gpusem_native_lanewise(const sem_op *op)
{
    return function_of(op) ? lanewise_kernel : NULL;
}

/* A power of two only moves the exponent field. */
static uint64_t apply_power(const sem_op *op, lane_codes codes, uint64_t sign, uint64_t magnitude)
{
    const bool stays_finite = op->stays_finite || op->output_rounding == SEM_ROUNDING_RZ ||
                              op->output_rounding == (sign ? SEM_ROUNDING_RP : SEM_ROUNDING_RM);
    if (magnitude < codes.min_normal)
        return 0;
    magnitude += (uint64_t)sem_exponent_of(op->output_power) * codes.min_normal;
    if (magnitude >= codes.infinity)
        return sign | (codes.infinity - stays_finite);
    return magnitude < codes.min_normal ? sign : sign | magnitude;
}

static uint64_t finish(const sem_op *op, lane_codes codes, uint64_t bits)
{
    if ((bits & ~codes.sign) > codes.infinity)
        return op->output_clamp && !op->clamp_keeps_nan ? 0 : bits;
    if ((bits & ~codes.sign) == codes.infinity && op->infinity)
        bits -= op->infinity == SEM_INFINITY_ZERO ? codes.infinity : 1;
    if (op->output_power && (bits & ~codes.sign) != codes.infinity)
        bits = apply_power(op, codes, bits & codes.sign, bits & ~codes.sign);
    if (!op->output_clamp || bits <= codes.one)
        return bits;
    return bits & codes.sign ? 0 : codes.one;
}

void gpusem_native_finish(const sem_op *op, void *results, size_t count)
{
    const lane_codes codes = lane_codes_of(op->d);
    const size_t bytes = bytes_of(op->d);
    count *= sem_result_floats(op);
    for (char *at = results; count-- > 0; at += bytes)
        element_store(at, bytes, finish(op, codes, element_load(at, bytes)));
}
