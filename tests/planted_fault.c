/* Linked into a copy of the command with --wrap, to show that `diff` finds a fault: the baseline's f64 fma
 * gets the last bit of a subnormal result wrong when it rounds upward. */
#include "semantics/native/soft.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
uint64_t __real_gpusem_soft_arithmetic(const sem_op *op, uint64_t a, uint64_t b, uint64_t c);
uint64_t __wrap_gpusem_soft_arithmetic(const sem_op *op, uint64_t a, uint64_t b, uint64_t c);

uint64_t __wrap_gpusem_soft_arithmetic(const sem_op *op, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t d = __real_gpusem_soft_arithmetic(op, a, b, c);
    bool is_subnormal = d != 0 && d >> 52 == 0;
    return d ^ (op->code == SEM_CODE_FMA && op->d == SEM_TYPE_F64 && op->rounding == SEM_ROUNDING_RP &&
                is_subnormal);
}
/* NOLINTEND(bugprone-reserved-identifier) */
