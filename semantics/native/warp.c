/* The operations across a warp. Each reads all of a warp before it writes, and no lane past the count. */
#include "semantics/native/element.h"
#include "semantics/native/families.h"

typedef struct warp {
    uint64_t a[SEM_WARP];
    uint32_t b[SEM_WARP], c[SEM_WARP], members[SEM_WARP];
    uint32_t d[SEM_WARP];
    uint8_t flags[SEM_WARP];
} warp;

static void shuffle(const sem_op *op, warp *now)
{
    for (uint32_t lane = 0; lane < SEM_WARP; lane++) {
        const uint32_t kept = now->c[lane] >> 8 & 31;
        const uint32_t edge = (lane & kept) | (now->c[lane] & 31 & ~kept);
        const uint32_t b = now->b[lane] & 31;
        uint32_t source = op->route == SEM_ROUTE_BUTTERFLY ? lane ^ b : (lane & kept) | (b & ~kept);
        source = op->route == SEM_ROUTE_DOWN ? lane + b : op->route == SEM_ROUTE_UP ? lane - b : source;
        now->flags[lane] = op->route == SEM_ROUTE_UP ? lane >= edge + b : source <= edge;
        now->d[lane] = (uint32_t)now->a[now->flags[lane] ? source : lane];
    }
}

static void vote(const sem_op *op, warp *now)
{
    uint32_t ballot = op->inputs == 1 ? UINT32_MAX : 0;
    for (unsigned lane = 0; lane < SEM_WARP; lane++)
        ballot |= (uint32_t)(now->a[lane] & 1) << lane;
    for (unsigned lane = 0; lane < SEM_WARP; lane++) {
        const uint32_t own = ballot & now->members[lane];
        now->flags[lane] = op->tally == SEM_TALLY_ANY
                               ? own != 0
                               : own == now->members[lane] || (op->tally == SEM_TALLY_SAME && own == 0);
        now->d[lane] = op->d == SEM_TYPE_PRED ? now->flags[lane] : own;
    }
}

static void match(const sem_op *op, warp *now)
{
    for (unsigned lane = 0; lane < SEM_WARP; lane++) {
        uint32_t same = 0;
        for (unsigned other = 0; other < SEM_WARP; other++)
            same |= (uint32_t)(now->a[other] == now->a[lane]) << other;
        same &= now->members[lane];
        now->flags[lane] = same == now->members[lane];
        now->d[lane] = op->tally == SEM_TALLY_ANY || now->flags[lane] ? same : 0;
    }
}

/* Flips bits so that unsigned order is the operation's, with the winner lowest. */
static uint32_t ranked(const sem_op *op, uint32_t value, bool is_negative_float)
{
    value ^= op->a == SEM_TYPE_U32 ? 0 : is_negative_float ? UINT32_MAX : UINT32_C(1) << 31;
    return op->function == SEM_FUNCTION_MAX ? ~value : value;
}

static uint32_t extreme(const sem_op *op, const warp *now, uint32_t members)
{
    const bool is_float = op->a == SEM_TYPE_F32;
    uint64_t lowest = UINT64_MAX;
    uint32_t winner = INT32_MAX;
    for (; members; members &= members - 1) {
        const uint32_t value =
            (uint32_t)now->a[__builtin_ctz(members)] & (op->magnitude ? INT32_MAX : UINT32_MAX);
        const bool is_nan = is_float && (value & INT32_MAX) > 0x7f800000;
        if (is_nan && op->nan_wins)
            return INT32_MAX;
        const uint32_t rank = ranked(op, value, is_float && value >> 31);
        if (!is_nan && rank < lowest) {
            lowest = rank;
            winner = value;
        }
    }
    return winner;
}

static uint32_t total(const sem_op *op, const warp *now, uint32_t members)
{
    uint32_t by_combine[] = {
        [SEM_COMBINE_NONE] = 0, [SEM_COMBINE_AND] = UINT32_MAX, [SEM_COMBINE_OR] = 0, [SEM_COMBINE_XOR] = 0};
    for (; members; members &= members - 1) {
        const uint32_t value = (uint32_t)now->a[__builtin_ctz(members)];
        by_combine[SEM_COMBINE_NONE] += value;
        by_combine[SEM_COMBINE_AND] &= value;
        by_combine[SEM_COMBINE_OR] |= value;
        by_combine[SEM_COMBINE_XOR] ^= value;
    }
    return by_combine[op->combine];
}

static void reduce(const sem_op *op, warp *now)
{
    for (unsigned lane = 0; lane < SEM_WARP; lane++) {
        if (lane > 0 && now->members[lane] == now->members[lane - 1])
            now->d[lane] = now->d[lane - 1];
        else
            now->d[lane] = (op->function > SEM_FUNCTION_ADD ? extreme : total)(op, now, now->members[lane]);
    }
}

static void elect(const sem_op *op, warp *now)
{
    (void)op;
    for (unsigned lane = 0; lane < SEM_WARP; lane++) {
        now->d[lane] = (uint32_t)__builtin_ctz(now->members[lane] | UINT32_C(1) << lane);
        now->flags[lane] = now->d[lane] == lane;
    }
}

static void transpose(const sem_op *op, warp *now)
{
    (void)op;
    for (unsigned lane = 0; lane < SEM_WARP; lane++) {
        const uint64_t *pair = &now->a[lane % 4 * 8 + lane / 8];
        const unsigned shift = lane & 4 ? 16 : 0;
        now->d[lane] = (uint32_t)((pair[0] >> shift & 0xffff) | pair[4] >> shift << 16);
    }
}

static void warp_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    static void (*const functions[])(const sem_op *, warp *) = {shuffle, vote,  match,
                                                                reduce,  elect, transpose};
    const size_t a_bytes = (sem_format_of(op->a)->storage + 7U) / 8;
    const size_t d_bytes = (sem_format_of(op->d)->storage + 7U) / 8;
    for (size_t first = 0; first < count; first += SEM_WARP) {
        const size_t lanes = count - first < SEM_WARP ? count - first : SEM_WARP;
        warp now = {0};
        for (size_t lane = 0; op->inputs > 1 && lane < lanes; lane++)
            now.a[lane] = element_load((const char *)in[0] + (first + lane) * a_bytes, a_bytes);
        if (op->code == SEM_CODE_SHUFFLE) {
            memcpy(now.b, (const char *)in[1] + 4 * first, 4 * lanes);
            memcpy(now.c, (const char *)in[2] + 4 * first, 4 * lanes);
        }
        memcpy(now.members, (const char *)in[op->inputs - 1] + 4 * first, 4 * lanes);
        functions[op->code - SEM_CODE_SHUFFLE](op, &now);
        for (size_t lane = 0; lane < lanes; lane++)
            element_store((char *)out[0] + (first + lane) * d_bytes, d_bytes, now.d[lane]);
        if (op->outputs > 1)
            memcpy((char *)out[1] + first, now.flags, lanes);
    }
}

native_kernel *gpusem_native_warp(const sem_op *op)
{
    return sem_is_warp_wide(op) ? warp_kernel : NULL;
}
