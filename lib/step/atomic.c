/* Atomics. Lanes with the same address are applied one after another, lowest first, between one load and one
 * store. */
#include "lib/eval/eval.h"
#include "lib/step/step.h"
#include "semantics/native/element.h"

#ifdef GPUSEM_WITH_REFERENCE
#include "semantics/reference/instruction.h"
#include "semantics/reference/reference.h"
#endif

enum {
    MAX_ATOMIC_BYTES = 16
};

typedef struct atomic_state {
    const step_state *step;
    const update *what;
    size_t bytes;                                               /* of each lane */
    unsigned char sources[3][SEM_MAX_LANES * MAX_ATOMIC_BYTES]; /* the old value first */
} atomic_state;

void gpusem_step_under_mode(const step_state *step, sem_op *op)
{
    const uint32_t mode = step->warp->uniforms[GPUSEM_SCALAR_MODE];
#ifdef GPUSEM_WITH_REFERENCE
    if (step->engine == GPUSEM_ENGINE_REFERENCE)
        *op = gpusem_ref_under_mode(op, mode);
#endif
    if (step->engine == GPUSEM_ENGINE_NATIVE)
        gpusem_apply_mode(op, mode);
}

static void compute(const step_state *step, const sem_op *op, size_t width, buffer *in, buffer *out,
                    unsigned count)
{
#ifdef GPUSEM_WITH_REFERENCE
    for (size_t i = 0; step->engine == GPUSEM_ENGINE_REFERENCE && i < count; i++) {
        ref_lane lane = {0};
        for (unsigned k = 0; k < op->inputs; k++)
            lane.in[k] = element_load(in[k].bytes + i * width, width);
        gpusem_ref_evaluate(op, &lane, 1);
        for (unsigned k = 0; k < op->outputs; k++)
            element_store(out[k].bytes + i * width, width, lane.out[k]);
    }
#endif
    const void *const inputs[] = {&in[0], &in[1], &in[2], &in[3], &in[4], &in[5]};
    if (step->engine == GPUSEM_ENGINE_NATIVE)
        gpusem_native_bind(op, step->insn->target->level)(op, inputs, (void *const[]){&out[0], &out[1]},
                                                          count);
    (void)width;
}

void gpusem_combine(const step_state *step, const sem_op *op, buffer *values, unsigned count)
{
    buffer in[6];
    buffer out[2];
    in[0] = values[0];
    in[1] = values[1];
    compute(step, op, sem_format_of(op->d)->storage / 8U, in, out, count);
    values[0] = out[0];
}

/* Applies the operation to each element of these lanes, whose results go to `data`. */
static void apply_to_lanes(const atomic_state *state, const sem_op *op, uint64_t lanes, unsigned char *data)
{
    const size_t width = (size_t)sem_format_of(op->d)->storage / 8 * op->elements;
    const unsigned halves = op->outputs > 1 ? 2 : 1;
    const unsigned sources = op->inputs / halves;
    const bool is_reversed = state->step->insn->meaning.reversed;
    for (size_t at = 0; lanes && at < state->bytes; at += width * halves) {
        buffer in[6] = {0};
        buffer out[2];
        size_t count = 0;
        EACH_LANE (lane, lanes) {
            for (unsigned k = 0; k < op->inputs; k++) {
                const unsigned source = k / halves;
                const unsigned char *from =
                    state->sources[is_reversed && source + 2 >= sources ? 2 * sources - 3 - source : source];
                memcpy(in[k].bytes + count * width, from + lane * state->bytes + at + k % halves * width,
                       width);
            }
            count++;
        }
        compute(state->step, op, width, in, out, (unsigned)count);
        count = 0;
        EACH_LANE (lane, lanes) {
            for (size_t k = 0; k < halves; k++)
                memcpy(data + lane * state->bytes + at + k * width, out[k].bytes + count * width, width);
            count++;
        }
    }
}

static unsigned space_of_lane(const step_state *step, const memory_access *access, uint64_t lane)
{
    return access->space == SPACE_GENERIC ? gpusem_space_at(&step->warp->windows, access->addresses[lane])
                                          : access->space;
}

/* Returns the lanes that come last at their address, and leaves what they store in `data`. */
static uint64_t apply_in_lane_order(atomic_state *state, memory_access *access)
{
    const step_state *step = state->step;
    uint8_t before[SEM_MAX_LANES];
    uint64_t last = access->mask;
    uint64_t in_shared = 0;
    EACH_LANE (lane, access->mask) {
        const unsigned space = space_of_lane(step, access, lane);
        before[lane] = (uint8_t)lane;
        in_shared |= (uint64_t)(space == SPACE_SHARED) << lane;
        EACH_LANE (other, space == SPACE_LOCAL ? 0 : last & sem_ones((unsigned)lane))
            before[lane] =
                access->addresses[other] == access->addresses[lane] ? (uint8_t)other : before[lane];
        last &= before[lane] == lane ? UINT64_MAX : ~(UINT64_C(1) << before[lane]);
    }
    /* PTX's f32 add at a generic address flushes subnormals in global memory, and not in shared. */
    sem_op gradual = state->what->op;
    gradual.flush = step->insn->meaning.doubt_flush ? SEM_FLUSH_NONE : gradual.flush;
    for (uint64_t left = access->mask; left;) {
        uint64_t ready = 0;
        EACH_LANE (lane, left) {
            if (before[lane] != lane && (left >> before[lane] & 1))
                continue;
            ready |= UINT64_C(1) << lane;
            memcpy(state->sources[0] + lane * state->bytes, access->data + before[lane] * state->bytes,
                   state->bytes);
        }
        apply_to_lanes(state, &gradual, ready & in_shared, access->data);
        apply_to_lanes(state, &state->what->op, ready & ~in_shared, access->data);
        left &= ~ready;
    }
    return last;
}

void gpusem_step_update(step_state *step, memory_access *access, const update *what)
{
    atomic_state state = {.step = step, .what = what, .bytes = access->bytes};
    const size_t all = SEM_MAX_LANES * state.bytes;
    memset(access->data, 0, all);
    for (unsigned i = 0; i < what->source_count; i++) {
        gpusem_registers_to_data(step, access, &what->sources[i]);
        memcpy(state.sources[1 + i], access->data, all);
    }
    if (!gpusem_transfer_data(step, access, GPUSEM_TRANSFER_ATOMIC))
        return;
    access->mask = apply_in_lane_order(&state, access);
    if (!gpusem_transfer_data(step, access, GPUSEM_TRANSFER_ATOMIC | GPUSEM_TRANSFER_STORE))
        return;
    memcpy(access->data, state.sources[0], all);
    EACH_LANE (lane, step->insn->meaning.tells_success ? step->lanes : 0) {
        const size_t at = lane * state.bytes;
        element_store(access->data + at, state.bytes,
                      memcmp(state.sources[0] + at, state.sources[1] + at, state.bytes) == 0);
    }
    gpusem_data_to_registers(step, access, &what->result);
}
