/* The operations that only atomics have: wrapping increment and decrement, exchange, and compare-and-swap. */
#include "semantics/reference/operations.h"

#include <string.h>

/* .inc and .dec of atom, red and their SASS forms; AMD's atomic inc, dec and cond_sub. PTX 9.7.13.5; Vega 12;
 * RDNA4 16. */
void gpusem_ref_count(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_load(z->a, in[0], z->op->a);
    ref_load(z->b, in[1], z->op->a);
    if (z->op->code == SEM_CODE_INCREMENT) {
        mpz_add_ui(z->a, z->a, 1);
        out[0] = mpz_cmp(z->a, z->b) > 0 ? 0 : mpz_get_ui(z->a);
    } else if (z->op->code == SEM_CODE_SUBTRACT_IF_ABOVE) {
        mpz_sub(z->a, z->a, z->b);
        out[0] = mpz_sgn(z->a) < 0 ? in[0] : mpz_get_ui(z->a);
    } else {
        mpz_sub_ui(z->a, z->a, 1);
        out[0] = mpz_sgn(z->a) < 0 || mpz_cmp(z->a, z->b) >= 0 ? in[1] : mpz_get_ui(z->a);
    }
}

/* .exch and .cas of atom and its SASS forms; AMD's swap, cmpswap, wrxchg and cmpst. PTX 9.7.13.5; Vega 12. */
void gpusem_ref_swap(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const size_t words = z->op->outputs;
    const bool stays = z->op->inputs == 3 * words && memcmp(in, in + words, words * sizeof *in) != 0;
    memcpy(out, stays ? in : in + z->op->inputs - words, words * sizeof *in);
}
