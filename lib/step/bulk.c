/* Asynchronous work on consecutive bytes: cp.async, bulk copies and reductions, st.async, red.async, st.bulk,
 * and the answer to a request to cancel a cluster. */
#include "lib/step/async.h"

enum {
    BULK_BYTES_LIMIT = 1 << 20, /* SASS has 16 bits for the count of chunks */
    CLEARED_BYTES_LIMIT = 1 << 24,
    PIECE_BYTES = 2048,
};

bool gpusem_finish_copy(step_state *step, const work *begun)
{
    const unsigned lane = first_lane(step->lanes);
    lane_words to;
    lane_words lengths;
    memory_access from;
    begin_access(step, &from, SPACE_GLOBAL, begun->copy.bytes);
    from.addresses[lane] = begun->copy.from;
    to[lane] = begun->copy.to;
    lengths[lane] = begun->copy.read_bytes;
    gpusem_step_copy(step, &from, to, lengths);
    return step->outcome->kind != GPUSEM_OUTCOME_FAULT;
}

static bool store_masked(step_state *step, const copy_work *copy, uint64_t to, unsigned char *data,
                         size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        if ((copy->byte_mask >> i % CHUNK & 1) &&
            !move_bytes(step, copy->to_space, to + i, data + i, 1, true))
            return false;
    }
    return true;
}

bool gpusem_finish_bulk_copy(step_state *step, const work *begun)
{
    const meaning *of = &step->insn->meaning;
    const copy_work *copy = &begun->copy;
    const sem_op op = gpusem_reduction_of(of, of->op.d);
    if (copy->bytes % CHUNK || copy->bytes >= BULK_BYTES_LIMIT)
        return invalid(step, "a bulk copy's size is a multiple of 16 bytes, and below 1 MiB");
    if (of->op.d && !op.code)
        return unsupported_mode(step, "no compiler emits that reduction of that type");
    if (!check_alignment(step, copy->from_space, copy->from, CHUNK) ||
        !check_alignment(step, copy->to_space, copy->to, CHUNK))
        return false;
    for (size_t done = 0, bytes = 0; done < copy->bytes; done += bytes) {
        unsigned char data[PIECE_BYTES];
        bytes = copy->bytes - done < sizeof data ? copy->bytes - done : sizeof data;
        if (!move_bytes(step, copy->from_space, copy->from + done, data, bytes, false))
            return false;
        EACH_LANE (bit, receivers_of(step, begun)) {
            const uint64_t to = at_receiver(step, copy->to, bit) + done;
            if (!(op.code           ? gpusem_reduce_bytes(step, &op, copy->to_space, to, data, bytes)
                  : of->masks_bytes ? store_masked(step, copy, to, data, bytes)
                                    : move_bytes(step, copy->to_space, to, data, bytes, true)))
                return false;
        }
    }
    return gpusem_complete_bytes(step, begun, copy->bytes);
}

bool gpusem_finish_send(step_state *step, const work *begun)
{
    send_work sent = begun->sent;
    const sem_op op = gpusem_reduction_of(&step->insn->meaning, sent.reduced);
    if (sent.reduced && !op.code)
        return unsupported_mode(step, "no compiler emits that reduction of that type");
    if (!check_alignment(step, SPACE_CLUSTER, sent.to, sent.bytes))
        return false;
    EACH_LANE (bit, receivers_of(step, begun)) {
        const uint64_t to = at_receiver(step, sent.to, bit);
        if (!(sent.reduced ? gpusem_reduce_bytes(step, &op, SPACE_CLUSTER, to, sent.data, sent.bytes)
                           : move_bytes(step, SPACE_CLUSTER, to, sent.data, sent.bytes, true)))
            return false;
    }
    return gpusem_complete_bytes(step, begun, sent.bytes);
}

bool gpusem_refuse_to_cancel(step_state *step, unsigned lane, uint32_t response, uint32_t mbarrier)
{
    const uint32_t blocks = step->warp->cluster_blocks;
    const work refusal = {mbarrier, (uint16_t)sem_ones(blocks < 16 ? blocks + !blocks : 16), true,
                          .sent = {.to = response, .bytes = CHUNK}};
    return gpusem_start_work(step, lane, &refusal);
}

bool gpusem_clear_shared(step_state *step, uint64_t address, uint64_t bytes)
{
    unsigned char zeros[PIECE_BYTES] = {0};
    if (bytes % 8 || bytes > CLEARED_BYTES_LIMIT)
        return invalid(step, "st.bulk's size is a multiple of 8 bytes, and at most 16 MiB");
    bool is_done = check_alignment(step, SPACE_SHARED, address, 8);
    for (uint64_t done = 0; is_done && done < bytes; done += sizeof zeros)
        is_done = move_bytes(step, SPACE_SHARED, address + done, zeros,
                             bytes - done < sizeof zeros ? bytes - done : sizeof zeros, true);
    return is_done;
}
