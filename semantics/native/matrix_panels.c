/* The kernels of panels.h. ALIGNED and SPLIT sum here, from any float type into f32 or f16, and the other
 * accumulations in matrix_panel_sums.c. */
#include "semantics/matrix.h"
#include "semantics/native/element.h"
#include "semantics/native/matrix_block.h"

enum {
    TILE = PANEL_LINES * PANEL_LINES,
    LONGEST_BLOCK = 2 * LONGEST_RUN,
    F16_MIN_NORMAL = 0x38800000, /* as f32 */
    F16_LARGEST = 0x477fe000,
};

static bool is_split(const sem_op *op)
{
    return op->accumulation == SEM_ACCUMULATION_SPLIT;
}

/* How many k one block spans. The zeros of a sparse A change nothing in it. */
static unsigned span_of(const sem_op *op)
{
    const unsigned pass = (unsigned)op->k >> is_split(op);
    const unsigned span = (unsigned)op->block << op->sparse;
    return pass < span ? pass : span;
}

static bool is_aligned(const sem_op *op)
{
    return op->accumulation == SEM_ACCUMULATION_ALIGNED || is_split(op);
}

static bool covers(const sem_op *op)
{
    if (op->c != op->d || op->k > PANEL_DEPTH || op->k % 2)
        return false;
    if (is_aligned(op))
        return !(is_split(op) && op->sparse) && span_of(op) <= LONGEST_BLOCK;
    if (op->accumulation == SEM_ACCUMULATION_GROUPED && op->k < PANEL_DEPTH)
        return false;
    return op->d == SEM_TYPE_F32 && op->accumulation != SEM_ACCUMULATION_PARTS &&
           (!op->sparse || op->accumulation == SEM_ACCUMULATION_EXACT);
}

/* The elements of LANES lines from `first` on, by k. Bits above an element are left in. */
INLINE void read_codes(const panel_source *from, size_t first, size_t bytes, size_t depth, vec *codes)
{
    const bool is_whole = first + LANES <= from->lines;
    const char *const base = from->base + (first < from->lines ? (ptrdiff_t)first * from->line_stride : 0);
    size_t k = 0;
    for (; is_whole && from->line_stride == (ptrdiff_t)bytes && k < from->depth; k++)
        codes[k] = load_bytes(base + (ptrdiff_t)k * from->k_stride, bytes);
    for (; is_whole && from->k_stride == (ptrdiff_t)bytes && k + 16 / bytes <= from->depth; k += 16 / bytes) {
        const void *lines[LANES];
        vec words[4];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++)
            lines[i] = base + (ptrdiff_t)i * from->line_stride + k * bytes;
        load_transposed(lines, words);
#pragma GCC unroll 16
        for (size_t i = 0; i < 16 / bytes; i++)
            codes[k + i] = words[i * bytes / 4] >> i * bytes % 4 * 8;
    }
    for (; k < depth; k++) {
        codes[k] = splat(0);
        for (size_t i = 0; k < from->depth && i < LANES && first + i < from->lines; i++)
            codes[k][i] = (lane)element_load(
                base + (ptrdiff_t)i * from->line_stride + (ptrdiff_t)k * from->k_stride, bytes);
    }
}

/* A block scale is significand * 2^exponent. */
typedef struct scale {
    real_vec significand;
    vec exponent;
} scale;

INLINE scale read_scale(unsigned type, const uint8_t *codes, vec *unusual)
{
    const bool is_power = type == SEM_TYPE_UE8M0;
    const vec code = load_at(codes, 0, 1) & (is_power ? 0xff : 0x7f);
    const vec field = max_signed(code >> 3, splat(1));
    *unusual |= equal(code, splat(is_power ? 0xff : 0x7f));
    return is_power ? (scale){(real_vec)splat(LANE_FLOAT.one), code - 127}
                    : (scale){real_of_integer(code - ((field - 1) << 3)) * 0.125F, field - 7};
}

/* Returns the exponents that the accumulation aligns by, and stores the values. */
INLINE vec decode(const sem_op *op, const sem_format *format, vec codes, scale by, float *values,
                  vec *unusual)
{
    const unsigned digits = format->fraction_bits;
    const unsigned pad = format->bits < 8 ? 0 : format->pad;
    const lane all = low_ones(format->exponent_bits + digits);
    const lane last_finite = format->specials == SEM_SPECIALS_IEEE
                                 ? all - ((lane)1 << digits)
                                 : all - (format->specials == SEM_SPECIALS_NAN_ONLY);
    const vec sign = codes << (32 - pad - format->bits) & TOP_BIT;
    vec magnitude = codes >> pad & all;
    if (format->specials == SEM_SPECIALS_FNUZ)
        *unusual |= is_zero(magnitude) & is_negative(sign);
    if (op->flush)
        magnitude &= ~is_zero(magnitude >> digits);
    const vec field = max_signed(magnitude >> digits, splat(1));
    const vec exponent = (field + by.exponent - (lane)sem_bias(format)) & ~is_zero(magnitude);
    const real_vec value = real_of_integer(magnitude - ((field - 1) << digits)) *
                           (real_vec)((exponent + 127 - digits) << 23) * by.significand;
    *unusual |= less_signed(splat(last_finite), magnitude) |
                less_unsigned(splat(2 * FACTOR_REACH), exponent + FACTOR_REACH);
    store_at(values, 0, sizeof(lane), (vec)value | sign);
    /* Widened to f16, a subnormal e4m3 has its own exponent. */
    const vec counted = is_split(op) && format->exponent_bits == 4     ? ((vec)value >> 23) - 127
                        : op->accumulation == SEM_ACCUMULATION_GROUPED ? by.exponent
                                                                       : exponent;
    return choose(is_zero((vec)value), splat((lane)ZERO_EXPONENT), counted * EXPONENT_ONE + HALF_BIAS);
}

static vec decode_lines_scoped(const sem_op *given, unsigned type, const vec *codes, const uint8_t *scales,
                               size_t depth, size_t line, native_panel *to)
{
    const sem_op op = *given;
    const sem_format format = *sem_format_of(type);
    const size_t in_step = op.k - 1U;
    vec unusual = splat(0);
    scale by = {(real_vec)splat(LANE_FLOAT.one), splat(0)};
    for (size_t k = 0, next = op.scale_type ? 0 : depth; k < depth; k += 2) {
        if (k == next) {
            by = read_scale(op.scale_type, scales + k / op.scale_block * PANEL_LINES + line, &unusual);
            next += op.scale_block;
        }
        /* SPLIT sums every other pair of an instruction's products first. */
        const size_t at = is_split(&op) ? (k & ~in_step) + (k & in_step) / 4 * 2 + (k & 2) * op.k / 4 : k;
        const vec even = decode(&op, &format, codes[k], by, &to->values[at][line], &unusual);
        const vec odd = decode(&op, &format, codes[k + 1], by, &to->values[at + 1][line], &unusual);
        store_at(to->exponents[at / 2], line, sizeof(lane), odd << 16 | (even & 0xffff));
    }
    return unusual;
}

/* The same for f16 and bf16, two at a time. A stepped wgmma unpacks B for as few as 16 rows. */
INLINE vec widen_lines(bool is_bfloat, const vec *codes, size_t depth, size_t line, native_panel *to)
{
    vec unusual = splat(0);
    for (size_t k = 0; k < depth; k += 2) {
        const vec pairs = (codes[k] & 0xffff) | codes[k + 1] << 16;
        real_vec values[2];
        widen_pairs(pairs, is_bfloat, values);
        store_at(to->values[k], line, sizeof(lane), (vec)values[0]);
        store_at(to->values[k + 1], line, sizeof(lane), (vec)values[1]);
        store_at(to->exponents[k / 2], line, sizeof(lane), exponents_of(pairs, is_bfloat, &unusual));
    }
    return unusual;
}

static void unpack_scoped(const sem_op *op, unsigned type, const panel_source *from, size_t depth,
                          native_panel *to)
{
    const unsigned bits = sem_format_of(type)->storage;
    vec unusual = splat(0);
    for (size_t line = 0; line < PANEL_LINES; line += LANES) {
        vec codes[PANEL_DEPTH];
        if (bits <= 8)
            read_codes(from, line, 1, depth, codes);
        else if (bits == 16)
            read_codes(from, line, 2, depth, codes);
        else
            read_codes(from, line, 4, depth, codes);
        if (bits != 16 || op->flush || op->scale_type)
            unusual |= decode_lines_scoped(op, type, codes, from->scales, depth, line, to);
        else if (type == SEM_TYPE_BF16)
            unusual |= widen_lines(true, codes, depth, line, to);
        else
            unusual |= widen_lines(false, codes, depth, line, to);
    }
    to->is_usual = !any(unusual);
}

/* total * unit, rounded to the nearest f16, as an f32. Sets the top bit of `out_of_range` if it overflows. */
INLINE vec nearest_f16(vec total, vec unit, vec *out_of_range)
{
    const vec negative = is_negative(total);
    const vec magnitude = negate_where(negative, total);
    const vec leading = max_signed((vec)(real_of_integer(magnitude) * (real_vec)unit), splat(F16_MIN_NORMAL));
    const vec drop = max_signed((leading >> 23) - 10 - (unit >> 23), splat(0));
    const vec increment = (shift_left(splat(1), drop) - 1 + (shift_right(magnitude, drop) & 1)) >> 1;
    const vec rounded = shift_left(shift_right(magnitude + increment, drop), drop);
    const vec sum = (vec)(real_of_integer(negate_where(negative, rounded)) * (real_vec)unit);
    *out_of_range |= rounded | (F16_LARGEST - (sum & LANE_FLOAT.magnitude));
    return sum;
}

typedef struct span {
    const native_panel *a, *b;
    size_t first, end; /* of k */
} span;

/* Adds the products onto LANES columns of sums. Has the top bit set where a sum left the range. */
INLINE vec accumulate(const sem_op *op, span of, size_t column, unsigned block, vec *sums)
{
    const bool is_half = op->d == SEM_TYPE_F16;
    const unsigned kept_bits = op->kept_bits;
    const lane result_mask = ~low_ones(op->result_bits ? 23U - op->result_bits : 0);
    const vec half_floor = splat(op->half_floor ? (127U - op->half_floor) << 23 : 0);
    vec out_of_range = splat(0);
    sum_range range = NO_SUMS;
    for (size_t k = of.first; k < of.end; k += block) {
        /* In two passes, whose short chains of dependence overlap better. */
        vec units[PANEL_LINES];
        for (size_t row = 0; row < PANEL_LINES; row++) {
            vec top = top_exponent(factors_in(of.a, of.b, k, row, column, block), sums[row]);
            if (is_half)
                top = max_signed(max_signed(top, half_floor), ~is_zero(sums[row] << 1) & F16_MIN_NORMAL);
            units[row] = unit_of(top, kept_bits);
            include_sum(&range, sums[row]);
        }
        for (size_t row = 0; row < PANEL_LINES; row++) {
            const vec total = add_block(factors_in(of.a, of.b, k, row, column, block), units[row],
                                        (real_vec)sums[row], &out_of_range);
            sums[row] = is_half ? nearest_f16(total, units[row], &out_of_range)
                                : (vec)(real_of_integer(total) * (real_vec)units[row]) & result_mask;
        }
    }
    return out_of_range | is_beyond_reach(range);
}

/* C is NULL for zeros. */
static bool chain_scoped(const sem_op *op, const span *given, const void *c, void *d)
{
    const span of = {given->a, given->b, given->first, given->end};
    const bool is_half = op->d == SEM_TYPE_F16;
    const unsigned block = span_of(op);
    vec out_of_range = splat(0);
    for (size_t column = 0; column < PANEL_LINES; column += LANES) {
        vec sums[PANEL_LINES];
        for (size_t row = 0, at = column; row < PANEL_LINES; row++, at += PANEL_LINES)
            sums[row] = c && is_half ? load_widened(c, at, SEM_TYPE_F16) : load_whole(c, at);
        out_of_range |= block == 4    ? accumulate(op, of, column, 4, sums)
                        : block == 8  ? accumulate(op, of, column, 8, sums)
                        : block == 16 ? accumulate(op, of, column, 16, sums)
                                      : accumulate(op, of, column, LONGEST_BLOCK, sums);
        for (size_t row = 0, at = column; row < PANEL_LINES; row++, at += PANEL_LINES) {
            if (is_half)
                store_f16(d, at, sums[row]);
            else
                store_at(d, at, sizeof(lane), sums[row]);
        }
    }
    return !any(is_negative(out_of_range));
}

/* Apart, so that the other sums do not pay for its stack frame. */
static __attribute__((noinline)) bool chain_halves(const sem_op *op, const native_panel *a,
                                                   const native_panel *b, size_t depth, const void *c,
                                                   void *d)
{
    const sem_op add = {.code = SEM_CODE_FADD,
                        .inputs = 2,
                        .outputs = 1,
                        .elements = 1,
                        .d = op->d,
                        .a = op->d,
                        .b = op->d,
                        .rounding = SEM_ROUNDING_RN,
                        .nan = op->nan};
    native_kernel *const add_kernel =
        (op->d == SEM_TYPE_F16 ? NATIVE_BINDER(half) : NATIVE_BINDER(arithmetic))(&add);
    for (size_t k = 0; k < depth; k += op->k) {
        _Alignas(32) uint32_t part[TILE];
        if (!chain_scoped(op, &(span){a, b, k, k + op->k}, NULL, part))
            return false;
        add_kernel(&add, (const void *const[]){part, k ? d : c}, &d, TILE);
    }
    return true;
}

static bool multiply_scoped(const sem_op *op, const native_panel *a, const native_panel *b, size_t depth,
                            const void *c, void *d)
{
    if (!a->is_usual || !b->is_usual)
        return false;
    if (!is_aligned(op))
        return NATIVE_AT_LEVEL(sum_panels)(op, a, b, depth, c, d);
    if (!is_split(op))
        return chain_scoped(op, &(span){a, b, 0, depth}, c, d);
    return chain_halves(op, a, b, depth, c, d);
}

static void in_scope(void (*body)(void *), void *context)
{
    const host_state saved = enter_host(SEM_ROUNDING_RZ, SEM_FLUSH_RESULT);
    body(context);
    leave_host(saved);
}

const native_panel_kernels NATIVE_AT_LEVEL(panel_kernels) = {covers, in_scope, unpack_scoped,
                                                             multiply_scoped};
