/* What atomic instructions alone do to a value in memory. */
#include "semantics/reference/operations.h"

#include <string.h>

void gpusem_ref_count(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_load(z->a, in[0], z->op->a);
    ref_load(z->b, in[1], z->op->a);
    if (z->op->code == SEM_CODE_INCREMENT) {
        mpz_add_ui(z->a, z->a, 1);
        out[0] = mpz_cmp(z->a, z->b) > 0 ? 0 : mpz_get_ui(z->a);
    } else {
        mpz_sub_ui(z->a, z->a, 1);
        out[0] = mpz_sgn(z->a) < 0 || mpz_cmp(z->a, z->b) >= 0 ? in[1] : mpz_get_ui(z->a);
    }
}

void gpusem_ref_swap(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const size_t words = z->op->outputs;
    const bool stays = z->op->inputs == 3 * words && memcmp(in, in + words, words * sizeof *in) != 0;
    memcpy(out, stays ? in : in + z->op->inputs - words, words * sizeof *in);
}
