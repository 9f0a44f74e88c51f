/* The matrix code that all CPU levels share. */
#ifndef SEM_NATIVE_MATRIX_SCALAR_H
#define SEM_NATIVE_MATRIX_SCALAR_H

#include "semantics/native/families.h"
#include "semantics/native/soft.h"

/* A float of any type: a factor, a scale or a sum. */
static inline soft unpack_element(unsigned type, uint64_t bits)
{
    const sem_format *format = sem_format_of(type);
    const uint64_t all = sem_ones((unsigned)format->exponent_bits + format->fraction_bits);
    const uint64_t hidden = UINT64_C(1) << format->fraction_bits;
    const uint64_t magnitude = bits >> format->pad & all;
    const bool negative = format->is_signed && (bits >> (format->pad + format->bits - 1) & 1);
    if (format->specials == SEM_SPECIALS_IEEE && magnitude > all - hidden)
        return soft_special(magnitude & (hidden - 1) ? SOFT_NAN : SOFT_INFINITE, negative);
    if ((format->specials == SEM_SPECIALS_NAN_ONLY && magnitude == all) ||
        (format->specials == SEM_SPECIALS_FNUZ && negative && magnitude == 0))
        return soft_special(SOFT_NAN, negative);
    const int field = (int)(magnitude >> format->fraction_bits);
    const bool is_normal = field > 0 || format->fraction_bits == 0;
    return (soft){(magnitude & (hidden - 1)) + (is_normal ? hidden : 0),
                  (is_normal ? field : 1) - sem_bias(format) - format->fraction_bits,
                  magnitude || is_normal ? SOFT_FINITE : SOFT_ZERO, negative};
}

/* FADD or FMA on as many elements as D has, with the matrix operation's rounding, flushing and NaN rule. */
void gpusem_native_apply_to_all(const sem_op *op, enum native_level level, unsigned code, unsigned type,
                                const void *const *in, void *d);

/* Converts as many. Returns `spare`, or `given` if the types are the same. */
const void *gpusem_native_convert_all(const sem_op *op, enum native_level level, unsigned to, unsigned from,
                                      const void *given, void *spare);

/* CHAIN, PARTS and PAIRWISE. */
void gpusem_native_multiply_stepwise(const sem_op *op, enum native_level level, const void *const *in,
                                     void *d);

/* GROUPED and EXACT, whose sums do not fit a lane. */
native_binder gpusem_native_wide_sums;

#endif
