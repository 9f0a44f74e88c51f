/* What the library is timed against. Each takes `count` lanes of contiguous operands. */
#ifndef BENCH_CONTENDERS_H
#define BENCH_CONTENDERS_H

#include <stddef.h>

typedef void contender(const void *a, const void *b, const void *c, void *d, size_t count);

/* X(identifier, instruction) */
#define BENCH_CASES(X)                  \
    X(fma_rn_f32, "fma.rn.f32")         \
    X(fma_rz_ftz_f32, "fma.rz.ftz.f32") \
    X(add_rm_f64, "add.rm.f64")         \
    X(fma_rp_f64, "fma.rp.f64")         \
    X(div_rn_f32, "div.rn.f32")         \
    X(fma_rn_f16x2, "fma.rn.f16x2")

/* raw: bare AVX2 instructions, which are not bit-exact. guarded: raw with the MXCSR switch and the NaN
 * blend. Both round the count up to a whole vector. fenv: fesetround and libm for each lane. */
#define DECLARE_CONTENDERS(name, text) contender raw_##name, guarded_##name, fenv_##name;
BENCH_CASES(DECLARE_CONTENDERS)

#endif
