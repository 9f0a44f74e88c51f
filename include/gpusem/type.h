/* The types of operands, and conversions between their bits and numbers. None of these calls depends on
 * the locale or on the host's floating-point state. */
#ifndef GPUSEM_TYPE_H
#define GPUSEM_TYPE_H

#include <gpusem/base.h>

typedef struct gpusem_type gpusem_type;

typedef enum gpusem_type_kind {
    GPUSEM_TYPE_BITS = 0,
    GPUSEM_TYPE_PREDICATE = 1,
    GPUSEM_TYPE_UNSIGNED = 2,
    GPUSEM_TYPE_SIGNED = 3,
    GPUSEM_TYPE_FLOAT = 4,
} gpusem_type_kind;

/* Such as "f16x2". */
GPUSEM_API const char *gpusem_type_name(const gpusem_type *type);

GPUSEM_API gpusem_type_kind gpusem_type_kind_of(const gpusem_type *type);

/* The width of the whole value: 32 for f16x2, 1 for a predicate. */
GPUSEM_API unsigned gpusem_type_bits(const gpusem_type *type);

/* How many numbers are packed in it: 2 for f16x2. Element 0 has the lowest bits. */
GPUSEM_API unsigned gpusem_type_elements(const gpusem_type *type);

/* Reads "0x" bits, a decimal, a hex float ("0x1.8p3"), "inf" or "nan" as a value of at most 64 bits.
 * A number is rounded once, to nearest even, and fills every element of a packed type. Bits or integers
 * that do not fit are an error, and so is a finite number that would overflow. */
GPUSEM_API gpusem_status gpusem_value_parse(const gpusem_type *type, const char *text, uint64_t *bits,
                                            gpusem_error *error);

/* One element of a value as a double. Exact, but for integers beyond 2^53, which are rounded. */
GPUSEM_API double gpusem_value_number(const gpusem_type *type, uint64_t bits, unsigned element);

#endif
