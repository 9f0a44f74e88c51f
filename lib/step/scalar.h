/* AMD's usual scalar instructions in a prepared block, on the host's integers. A wave of 32 has twice as many
 * of them for each lane as one of 64, and a kernel on vectors costs several times the operation. */
#ifndef LIB_STEP_SCALAR_H
#define LIB_STEP_SCALAR_H

#include "lib/step/prepared.h"

static inline uint64_t read_scalar(const scalar_record *of, const uint32_t *words, unsigned source)
{
    const uint32_t *own = &words[of->sources[source]];
    if (of->source_words[source] == 0)
        return of->constants[source];
    return of->source_words[source] == 1 ? own[0] : (uint64_t)own[1] << 32 | own[0];
}

static inline void write_scalar(uint32_t *to, unsigned count, uint64_t value)
{
    if (count > 0)
        to[0] = (uint32_t)value;
    if (count > 1)
        to[1] = (uint32_t)(value >> 32);
}

/* Bit 7 of a table is for all three sources set, and the third does not count. */
static inline uint64_t scalar_logic(unsigned table, uint64_t a, uint64_t b)
{
    return (table & 0x40 ? a & b : 0) | (table & 0x10 ? a & ~b : 0) | (table & 0x04 ? ~a & b : 0) |
           (table & 0x01 ? ~(a | b) : 0);
}

static inline __attribute__((always_inline)) void run_scalar(const scalar_record *of, uint32_t *words)
{
    const uint64_t a = read_scalar(of, words, 0);
    const uint64_t b = read_scalar(of, words, 1);
    const unsigned spare = of->result_words > 1 ? 0 : 32;
    unsigned char *const scc = (unsigned char *)&words[GPUSEM_SCALAR_SCC]; /* as a port has it */
    uint64_t result = a;
    bool flag = false;
    switch ((enum scalar_kind)of->kind) {
    case SCALAR_MOVE:
        break;
    case SCALAR_ADD:
        result = a + b + (of->detail && *scc);
        flag = result >> 32;
        break;
    case SCALAR_SIGNED_ADD:
        result = of->detail ? a - b : a + b;
        flag = ((of->detail ? a ^ b : ~(a ^ b)) & (a ^ result)) >> 31 & 1;
        break;
    case SCALAR_MULTIPLY:
        result = a * b;
        break;
    case SCALAR_SELECT:
        result = *scc ? a : b;
        break;
    case SCALAR_COMPARE: {
        const uint64_t sign = (uint64_t)of->is_signed << 31;
        flag = of->detail & (a == b                    ? SEM_RELATION_EQUAL
                             : (a ^ sign) < (b ^ sign) ? SEM_RELATION_LESS
                                                       : SEM_RELATION_GREATER);
        break;
    }
    case SCALAR_LOGIC:
        result = scalar_logic(of->detail, a, b);
        flag = result << spare;
        break;
    case SCALAR_SHIFT_LEFT:
        result = a << (b & (63 - spare));
        flag = result << spare;
        break;
    case SCALAR_SHIFT_RIGHT: {
        const uint64_t sign = of->is_signed ? -(a >> (63 - spare)) << (63 - spare) : 0;
        const uint64_t ones = sign ? UINT64_MAX : 0;
        result = (((a | sign) ^ ones) >> (b & (63 - spare))) ^ ones;
        flag = result << spare;
        break;
    }
    }
    write_scalar(&words[of->saved], of->saved_words, b);
    write_scalar(&words[of->result], of->result_words, result);
    if (of->sets_scc)
        *scc = flag;
}

#endif
