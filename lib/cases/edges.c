/* Lists edge values: special floats, integer limits, rounding ties, and the borders of the special-function
 * unit's ranges. */
#include "lib/cases/edges.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static void add(edge_list *list, const sem_format *format, uint64_t value)
{
    if (list->count < MAX_EDGES)
        list->values[list->count++] = value & sem_ones(format->bits);
}

static void add_both_signs(edge_list *list, const sem_format *format, uint64_t magnitude)
{
    add(list, format, magnitude);
    add(list, format, format->exponent_bits ? magnitude | UINT64_C(1) << (format->bits - 1) : -magnitude);
}

static void add_integers(edge_list *list, const sem_format *format)
{
    const uint64_t top = UINT64_C(1) << (format->bits - 1);
    const uint64_t width = format->bits;
    /* Small values are shift counts and bit positions; the patterns saturate each byte or half. */
    const uint64_t values[] = {
        0,
        1,
        UINT64_MAX,
        top,
        top - 1,
        width,
        width - 1,
        0x7f80ff017f80ff01,
        2,
        0x80007fff80007fff,
        0x100,
        width + 1,
        top + 1,
        UINT64_MAX - 1,
        0xff,
        8,
        0x80,
        0x7f,
        0xffff,
        0x8000,
        0x7fff,
        0x10000,
        3,
        16,
        31,
        32,
        0x800000,
        0x7fffff,
        0xffffff,
        0x1000000,
        0x5555555555555555,
        0xaaaaaaaaaaaaaaaa,
        0x0123456789abcdef,
    };
    for (size_t i = 0; i < LENGTH(values); i++)
        add(list, format, values[i]);
    for (unsigned bit = 2; bit < format->bits; bit++) {
        for (uint64_t step = 0; step < 3; step++)
            add_both_signs(list, format, (UINT64_C(1) << bit) + step - 1);
    }
}

static void add_floats(edge_list *list, const sem_format *format)
{
    const uint64_t digits = format->fraction_bits;
    const uint64_t binade = UINT64_C(1) << digits;
    const uint64_t one = (uint64_t)sem_bias(format) * binade;
    const uint64_t infinity = sem_ones(format->exponent_bits) * binade;
    const uint64_t magnitudes[] = {
        0,
        one,
        infinity,
        infinity + binade / 2 + 5,
        1,
        binade,
        infinity - 1,
        one - 1,
        binade - 1,
        infinity + 3,
        one + 1,
        one - binade,
        one + binade,
        one + binade / 2,
        one + binade + binade / 4,
        binade + 1,
        one - (digits + 1) * binade, /* half a unit in the last place of 1 */
        one + digits * binade,       /* from here on, every value is an integer */
        one + digits * binade - 1,
        one - binade - 1,
        one - binade + 1,
        binade / 2,
        infinity + binade - 1,
        infinity - binade,
        infinity - 2 * binade + 1,
        SEM_FILL_NAN,
    };
    for (size_t i = 0; i < LENGTH(magnitudes); i++)
        add_both_signs(list, format, magnitudes[i]);
}

/* Values with the exponent `exponent` around the ties of a rounding that keeps `kept` fraction bits. */
static void add_ties(edge_list *list, const sem_format *format, int exponent, int kept)
{
    int digits = format->exponent_bits ? format->fraction_bits : exponent;
    int field = format->exponent_bits ? exponent + sem_bias(format) : 1;
    if (field < 0 || field > (format->exponent_bits ? 2 * sem_bias(format) : 1) || digits < 0 ||
        digits >= format->bits)
        return;
    int dropped = digits - (kept > 0 ? kept : 0);
    uint64_t unit = UINT64_C(1) << (dropped > 0 ? dropped : 0);
    const uint64_t upper[] = {0, unit, -unit, -(2 * unit)};
    const uint64_t lower[] = {0, 1, unit / 2 - 1, unit / 2, unit / 2 + 1, unit - 1};
    for (size_t i = 0; i < LENGTH(upper); i++) {
        for (size_t k = 0; k < LENGTH(lower); k++)
            add_both_signs(list, format,
                           (uint64_t)field << digits | ((upper[i] + lower[k]) & sem_ones((unsigned)digits)));
    }
}

static void add_ties_of_float(edge_list *list, const sem_format *from, const sem_format *to)
{
    const int digits = to->fraction_bits;
    const int lowest = 1 - sem_bias(to);
    const int exponents[] = {
        lowest - digits - 2, lowest - digits - 1, lowest - digits, lowest - digits + 1,
        lowest - 2,          lowest - 1,          lowest,          0,
        digits + 1,          digits + 2,          sem_bias(to),    sem_bias(to) + 1,
        sem_bias(to) + 2,    from->bits - 2,      from->bits - 1,
    };
    for (size_t i = 0; i < LENGTH(exponents); i++)
        add_ties(list, from, exponents[i], exponents[i] < lowest ? digits - (lowest - exponents[i]) : digits);
    /* With an unbounded exponent, the last tie below the normal range lies one bit further down. */
    add_ties(list, from, lowest - 1, digits);
}

static void add_ties_of_integer(edge_list *list, const sem_format *from, int bits)
{
    const int exponents[] = {
        -2, -1, 0, 1, 2, bits - 2, bits - 1, bits, from->fraction_bits - 1, from->fraction_bits};
    for (size_t i = 0; i < LENGTH(exponents); i++)
        add_ties(list, from, exponents[i], exponents[i]);
}

/* Where the special-function unit changes its segments, its range reduction or its scaling. */
static void add_borders_of_curves(edge_list *list, const sem_format *format)
{
    const int exponents[] = {-126, -125, -26, -25, -24, -23, -9, -8, -3,  -2,
                             -1,   0,    1,   2,   3,   4,   8,  22, 125, 126};
    /* 126, 128, 149 and 150, where ex2 leaves its ranges. The fractions are in 128ths. */
    const struct {
        int exponent;
        uint64_t fraction;
    } limits[] = {{6, 124}, {7, 0}, {7, 21}, {7, 22}};
    const unsigned digits = format->fraction_bits;
    for (uint64_t step = 0; step < 3; step++) {
        for (size_t i = 0; i < LENGTH(exponents); i++) {
            if (exponents[i] > -sem_bias(format) && exponents[i] <= sem_bias(format))
                add_both_signs(list, format,
                               ((uint64_t)(exponents[i] + sem_bias(format)) << digits) + step - 1);
        }
        for (size_t i = 0; i < LENGTH(limits); i++) {
            uint64_t code = (uint64_t)(limits[i].exponent + sem_bias(format)) << 7 | limits[i].fraction;
            add_both_signs(list, format, (code << (digits - 7)) + step - 1);
        }
    }
}

void gpusem_list_edges(const sem_op *op, unsigned type, edge_list *list)
{
    const sem_format *format = sem_format_of(type);
    list->count = 0;
    if (format->bits <= 8) {
        for (uint64_t value = 0; value <= sem_ones(format->bits); value++)
            add(list, format, value);
        return;
    }
    if (sem_is_float(type))
        add_floats(list, format);
    else
        add_integers(list, format);

    if (sem_uses_sfu(op) && sem_is_float(type))
        add_borders_of_curves(list, format);
    const bool converts = op->code == SEM_CODE_CONVERT || op->code == SEM_CODE_SMALL_FLOAT;
    if (type != op->a || (!converts && op->code != SEM_CODE_ROUND_INTEGRAL))
        return;
    if (converts && sem_is_float(op->d))
        add_ties_of_float(list, format, sem_format_of(op->d));
    else if (sem_is_float(type))
        add_ties_of_integer(list, format, sem_format_of(op->d)->bits);
}
