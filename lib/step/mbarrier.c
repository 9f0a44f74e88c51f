/* mbarriers. Their state is the word in shared memory, since compiled SASS reads and writes parts of it. The
 * layouts are those that ptxas's code for mbarrier.init, pending_count and arrive_drop shows. */
#include "lib/step/async.h"

typedef struct mbarrier_state {
    bool phase;
    uint32_t pending, expected; /* arrivals: in this phase, and in each later one */
    uint32_t bytes;             /* that this phase still waits for. It may wrap below zero */
} mbarrier_state;

/* Both counts of arrivals are stored negated, so that an arrival adds 1. The phase is bit 63. */
typedef struct word_layout {
    bit_field pending, expected, bytes;
} word_layout;

static const word_layout *layout_of(const step_state *step)
{
    /* No source places the count of bytes, so it takes the bits that are left. */
    static const word_layout layouts[] = {{{32, 31}, {0, 30}, {0, 0}}, {{43, 20}, {1, 20}, {21, 21}}};
    return &layouts[arch_of(step->insn)->mbarrier_counts_bytes];
}

static mbarrier_state unpack(const word_layout *in, uint64_t word)
{
    return (mbarrier_state){word >> 63,
                            (uint32_t)(-(word >> in->pending.first) & sem_ones(in->pending.width)),
                            (uint32_t)(-(word >> in->expected.first) & sem_ones(in->expected.width)),
                            (uint32_t)(word >> in->bytes.first & sem_ones(in->bytes.width))};
}

static uint64_t pack(const word_layout *in, mbarrier_state state)
{
    return (uint64_t)state.phase << 63 |
           (-(uint64_t)state.pending & sem_ones(in->pending.width)) << in->pending.first |
           (-(uint64_t)state.expected & sem_ones(in->expected.width)) << in->expected.first |
           (state.bytes & sem_ones(in->bytes.width)) << in->bytes.first;
}

/* The PTX manual, 9.7.13.15: a phase ends when no arrival and no byte is pending. False after a fault. */
static bool update_word(step_state *step, unsigned kind, uint64_t *word, uint32_t count, uint64_t address)
{
    const word_layout *in = layout_of(step);
    mbarrier_state state =
        kind == MBARRIER_INIT ? (mbarrier_state){false, count, count, 0} : unpack(in, *word);
    const uint32_t arrivals = kind == MBARRIER_ARRIVE ? count : kind == MBARRIER_ARRIVE_EXPECT;
    /* A GB300 fails the launch (ptxv). */
    if (arrivals > state.pending && arch_of(step->insn)->mbarrier_counts_bytes) {
        invalid(step, "the mbarrier gets more arrivals than its phase expects");
        step->outcome->space = GPUSEM_SPACE_SHARED;
        step->outcome->address = address;
        return false;
    }
    if (kind == MBARRIER_ARRIVE_EXPECT || kind == MBARRIER_EXPECT || kind == MBARRIER_COMPLETE)
        state.bytes += kind == MBARRIER_COMPLETE ? -count : count;
    state.pending += (kind == MBARRIER_HOLD ? count : 0) - arrivals;
    state.expected -= step->insn->meaning.drops ? arrivals : 0;
    if (kind != MBARRIER_INIT && state.pending == 0 && (state.bytes & sem_ones(in->bytes.width)) == 0)
        state = (mbarrier_state){!state.phase, state.expected, state.expected, 0};
    *word = pack(in, state);
    return true;
}

bool gpusem_signal_mbarrier(step_state *step, uint64_t address, unsigned kind, uint32_t count)
{
    const uint32_t flags = GPUSEM_TRANSFER_ATOMIC | GPUSEM_TRANSFER_ASYNC;
    const unsigned space = arch_of(step->insn)->has_clusters ? SPACE_CLUSTER : SPACE_SHARED;
    uint64_t word = 0;
    return check_alignment(step, space, address, sizeof word) &&
           gpusem_transfer_bytes(step, space, address, &word, sizeof word, flags) &&
           update_word(step, kind, &word, count, address) &&
           gpusem_transfer_bytes(step, space, address, &word, sizeof word, flags | GPUSEM_TRANSFER_STORE);
}

/* Of a lane, in the cluster's shared memory. */
static uint64_t address_of(const step_state *step, const memory_access *access, uint64_t lane)
{
    return access->addresses[lane] - (access->space == SPACE_GENERIC ? step->warp->windows.shared : 0);
}

/* Lanes with one address take their turns between one load and one store. */
static bool update_in_turn(step_state *step, memory_access *access, const uint64_t *operands,
                           uint64_t *results)
{
    for (uint64_t left = step->lanes; left;) {
        const unsigned leader = first_lane(left);
        unsigned char *const place = access->data + leader * sizeof(uint64_t);
        access->mask = UINT64_C(1) << leader;
        if (!gpusem_transfer_data(step, access, GPUSEM_TRANSFER_ATOMIC))
            return false;
        uint64_t word = element_load(place, sizeof word);
        EACH_LANE (lane, left) {
            if (access->addresses[lane] != access->addresses[leader])
                continue;
            results[lane] = word;
            if (!update_word(step, step->insn->meaning.mbarrier, &word, (uint32_t)operands[lane],
                             address_of(step, access, lane))) {
                step->outcome->lane = (uint32_t)lane;
                return false;
            }
            left &= ~(UINT64_C(1) << lane);
        }
        element_store(place, sizeof word, word);
        if (!gpusem_transfer_data(step, access, GPUSEM_TRANSFER_ATOMIC | GPUSEM_TRANSFER_STORE))
            return false;
    }
    return true;
}

/* A lane whose phase has not ended is most likely spinning, so it yields. */
static bool test_phase(step_state *step, memory_access *access, const uint64_t *operands, uint64_t *results)
{
    if (!gpusem_transfer_data(step, access, 0))
        return false;
    const unsigned kind = step->insn->meaning.mbarrier;
    const unsigned parity_bit = kind == MBARRIER_TEST ? 63 : kind == MBARRIER_TEST_TOP ? 31 : 0;
    uint64_t waiting = 0;
    EACH_LANE (lane, step->lanes) {
        const uint64_t asked = operands[lane] >> parity_bit & 1;
        results[lane] = element_load(access->data + lane * sizeof(uint64_t), sizeof(uint64_t)) >> 63 != asked;
        waiting |= (results[lane] ^ 1) << lane;
    }
    step->outcome->kind = waiting ? GPUSEM_OUTCOME_YIELD : GPUSEM_OUTCOME_NEXT;
    step->outcome->lanes = waiting;
    if (waiting) {
        const unsigned lane = first_lane(waiting);
        const word_layout *in = layout_of(step);
        const mbarrier_state state =
            unpack(in, element_load(access->data + lane * sizeof(uint64_t), sizeof(uint64_t)));
        const uint32_t sign = UINT32_C(1) << in->bytes.width >> 1;
        step->outcome->space = GPUSEM_SPACE_SHARED;
        step->outcome->address = address_of(step, access, lane);
        step->outcome->count = state.pending;
        step->outcome->pending_bytes = (int32_t)((state.bytes ^ sign) - sign);
    }
    return true;
}

void gpusem_step_mbarrier(step_state *step, memory_access *access, location operand, location result)
{
    const unsigned kind = step->insn->meaning.mbarrier;
    lane_words operands;
    lane_words results = {0};
    gpusem_read_lanes(step, operand, operands);
    if (kind == MBARRIER_PENDING_COUNT) {
        EACH_LANE (lane, step->lanes)
            results[lane] = unpack(layout_of(step), operands[lane]).pending;
    } else if (!(kind >= MBARRIER_TEST ? test_phase : update_in_turn)(step, access, operands, results)) {
        return;
    }
    EACH_LANE (lane, step->lanes)
        gpusem_write_lane(step, result, (unsigned)lane, results[lane]);
}
