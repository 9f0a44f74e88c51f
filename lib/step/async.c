/* Starts, defers and finishes asynchronous work, and moves and reduces its bytes. */
#include "lib/step/async.h"

#include "lib/eval/eval.h"

_Static_assert(sizeof(work) <= sizeof((gpusem_work){0}.operands), "a deferred work has to fit");

bool gpusem_transfer_bytes(step_state *step, unsigned space, uint64_t address, void *data, size_t bytes,
                           uint32_t flags)
{
    const gpusem_windows *windows = &step->warp->windows;
    const unsigned found = space == SPACE_GENERIC ? gpusem_space_at(windows, address) : space;
    const uint64_t offset = space == SPACE_GENERIC ? address - window_of(windows, found) : address;
    const gpusem_transfer transfer = {
        sizeof transfer, (gpusem_space)found, 0, flags, (uint32_t)bytes, 1, &offset, data};
    return !gpusem_make_transfer(step->warp, &transfer) ||
           gpusem_fault_at(step, GPUSEM_FAULT_REFUSED, step->lanes, space, address);
}

/* Under cta_group::2 the mbarrier's own address says which block of each receiver's pair is told (ptxv). */
bool gpusem_complete_bytes(step_state *step, const work *done, uint32_t bytes)
{
    EACH_LANE (bit, done->signals ? receivers_of(step, done) : 0) {
        const uint64_t told = step->insn->meaning.paired ? (bit & ~1U) | (rank_of(done->mbarrier) & 1) : bit;
        if (!gpusem_signal_mbarrier(step, at_receiver(step, done->mbarrier, told), MBARRIER_COMPLETE, bytes))
            return false;
    }
    return true;
}

static bool finish_signal(step_state *step, const work *begun)
{
    const unsigned kind =
        step->insn->meaning.mbarrier == MBARRIER_COMPLETE ? MBARRIER_COMPLETE : MBARRIER_ARRIVE;
    EACH_LANE (bit, receivers_of(step, begun)) {
        if (!gpusem_signal_mbarrier(step, at_receiver(step, begun->mbarrier, bit), kind, 1))
            return false;
    }
    return true;
}

sem_op gpusem_reduction_of(const meaning *of, unsigned element)
{
    sem_op op = of->op;
    const unsigned code = of->atomic ? of->atomic : op.code;
    const bool is_float = sem_is_float(element);
    const bool wraps = code == SEM_CODE_INCREMENT || code == SEM_CODE_DECREMENT;
    op.code = (uint8_t)(!is_float               ? code
                        : code == SEM_CODE_IADD ? SEM_CODE_FADD
                        : code == SEM_CODE_IMIN ? SEM_CODE_FMIN
                        : code == SEM_CODE_IMAX ? SEM_CODE_FMAX
                                                : code);
    if (element == SEM_TYPE_NONE || (wraps && element != SEM_TYPE_U32) ||
        (is_float && code == SEM_CODE_LOGIC))
        op.code = SEM_CODE_NONE;
    op.d = op.a = op.b = (uint8_t)element;
    op.elements = op.outputs = 1;
    op.inputs = 2;
    op.rounding = op.code == SEM_CODE_FADD ? SEM_ROUNDING_RN : SEM_ROUNDING_NONE;
    op.nan = element == SEM_TYPE_F64 ? SEM_NAN_BCA : SEM_NAN_CANONICAL;
    return op;
}

/* Each piece is an atomic of its own, as each element is on a GPU. */
bool gpusem_reduce_bytes(step_state *step, const sem_op *op, unsigned space, uint64_t address,
                         const unsigned char *data, size_t bytes)
{
    const unsigned width = sem_format_of(op->d)->storage / 8U;
    const size_t piece = (address | bytes) % CHUNK ? width : CHUNK;
    for (size_t done = 0, length = 0; done < bytes; done += length) {
        memory_access access;
        buffer values[2] = {0};
        length = bytes - done < SEM_WARP * piece ? bytes - done : SEM_WARP * piece;
        begin_access(step, &access, space, (unsigned)piece);
        access.mask = sem_ones((unsigned)(length / piece));
        EACH_LANE (lane, access.mask)
            access.addresses[lane] = address + done + lane * piece;
        if (!gpusem_transfer_data(step, &access, GPUSEM_TRANSFER_ASYNC | GPUSEM_TRANSFER_ATOMIC))
            return false;
        memcpy(values[0].bytes, access.data, length);
        memcpy(values[1].bytes, data + done, length);
        gpusem_combine(step, op, values, (unsigned)(length / width));
        memcpy(access.data, values[0].bytes, length);
        if (!gpusem_transfer_data(step, &access,
                                  GPUSEM_TRANSFER_ASYNC | GPUSEM_TRANSFER_ATOMIC | GPUSEM_TRANSFER_STORE))
            return false;
    }
    return true;
}

/* A fault is the thread's that began the work, whichever piece of it failed. */
static bool finish(step_state *step, unsigned lane, const work *begun)
{
    static bool (*const finishers[])(step_state *, const work *) = {
        [ACTION_COPY] = gpusem_finish_copy,
        [ACTION_CANCEL] = gpusem_finish_send,
        [ACTION_NOTIFY] = finish_signal,
        [ACTION_ASYNC_STORE] = gpusem_finish_send,
        [ACTION_BULK_COPY] = gpusem_finish_bulk_copy,
        [ACTION_TENSOR_COPY] = gpusem_finish_tensor_copy,
        [ACTION_WARPGROUP_MMA] = gpusem_finish_warpgroup,
        [ACTION_FILL_TENSOR] = gpusem_finish_fill,
        [ACTION_SHIFT_TENSOR] = gpusem_finish_shift,
        [ACTION_TENSOR_MMA] = gpusem_finish_tensor_mma,
    };
    const uint64_t lanes = step->lanes;
    step->lanes = UINT64_C(1) << lane;
    const bool is_done = finishers[step->insn->meaning.action](step, begun);
    if (step->outcome->kind == GPUSEM_OUTCOME_FAULT) {
        step->outcome->lanes = step->lanes;
        step->outcome->lane = lane;
    }
    step->lanes = lanes;
    return is_done;
}

bool gpusem_start_work(step_state *step, unsigned lane, const work *begun)
{
    const meaning *of = &step->insn->meaning;
    if (of->mbarrier == MBARRIER_HOLD && !gpusem_signal_mbarrier(step, begun->mbarrier, MBARRIER_HOLD, 1))
        return false;
    if (!step->warp->defer)
        return finish(step, lane, begun);
    gpusem_work deferred = {step->insn, (gpusem_queue)of->queue, lane, begun->signals, begun->mbarrier, {0}};
    memcpy(deferred.operands, begun, sizeof *begun);
    step->warp->defer(step->warp->context, &deferred);
    return true;
}

gpusem_status gpusem_step_finish(const gpusem_work *deferred, gpusem_engine engine, const gpusem_warp *warp,
                                 gpusem_outcome *outcome)
{
    if (!deferred || !HAS_MEMBER(warp, defer) || !HAS_MEMBER(outcome, cause) ||
        (unsigned)engine > GPUSEM_ENGINE_REFERENCE)
        return GPUSEM_ERROR_ARGUMENT;
    gpusem_warp own_warp = {.size = sizeof own_warp};
    gpusem_outcome own_outcome = {.size = sizeof own_outcome};
    copy_sized(&own_warp, warp);
    if (!is_valid_warp(deferred->insn, &own_warp) || deferred->lane >= warp->lanes)
        return GPUSEM_ERROR_ARGUMENT;
    if (!gpusem_engine_available(engine))
        return GPUSEM_ERROR_UNSUPPORTED;
    work begun;
    memcpy(&begun, deferred->operands, sizeof begun);
    own_warp.defer = NULL;
    step_state step = {.insn = deferred->insn, .engine = engine, .warp = &own_warp, .outcome = &own_outcome};
    finish(&step, deferred->lane, &begun);
    copy_sized(outcome, &own_outcome);
    return step.status;
}
