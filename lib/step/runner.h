/* The state of a prepared block's run, and how it runs the records that compute: it stages their sources,
 * sets the host's floating-point state, calls the kernel and stores the results. Only prepared_run.c includes
 * it. */
#ifndef LIB_STEP_RUNNER_H
#define LIB_STEP_RUNNER_H

#include "lib/step/fast.h"
#include "lib/step/regular.h"
#include "semantics/native/float_scope.h"

typedef struct runner {
    _Alignas(64) void *rows[RECORD_ROWS];
    buffer staged[RECORD_STAGES], results[RECORD_RESULTS];
    base_shape shapes[BASE_SHAPES];
    const gpusem_prepared *block;
    const char *first_bank; /* the host's address of its offset 0 */
    uint64_t first_bank_bytes;
    float_scope callers_scope;
    uint32_t scope; /* its bit of record_needs, or 0 while the host has the caller's state */
    step_state step;
} runner;

/* The state stays until a record needs another, since changing it costs more than an instruction does. */
static __attribute__((noinline)) void enter_scope(runner *own, const sem_op *op)
{
    const float_scope before = enter_floats(op->rounding, op->flush);
    own->callers_scope = own->scope ? own->callers_scope : before;
    own->scope = scope_bit(op);
}

/* The caller's code, in a callback or afterwards, has to find its own floating-point state. */
INLINE void leave_scope(runner *own)
{
    if (own->scope)
        leave_floats(&own->callers_scope);
    own->scope = 0;
}

INLINE void find_rows(runner *own, const record *of, register_file file)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < sizeof of->rows; at += sizeof(doubles)) {
        doubles rows;
        memcpy(&rows, (const char *)of->rows + at, sizeof rows);
        rows += -(rows & 1) & ((uintptr_t)file.registers - 1);
        memcpy((char *)own->rows + at, &rows, sizeof rows);
    }
}

INLINE void fill_row(void *row, unsigned lanes, vec value)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < lanes; i += LANES)
        store_at(row, i, 4, value);
}

static __attribute__((noinline)) bool stage_special(runner *own, const gpusem_special *special, buffer *to)
{
    lane_words values;
    leave_scope(own);
    if (!gpusem_read_special(&own->step, *special, values))
        return false;
    for (size_t i = 0; i < own->block->lanes; i += LANES) {
        vec halves[2];
        separate(load_at(values, 2 * i, 4), load_at(values, 2 * i + LANES, 4), halves);
        store_at(to, i, 4, halves[0]);
    }
    return true;
}

INLINE bool stage_scalar(runner *own, register_file file, stage what, const insn_port *port, buffer *to)
{
    uint64_t value = 0;
    if (what.kind == STAGE_UNIFORM || !read_mapped_bank(file.warp, port, &value)) {
        if (what.kind == STAGE_BANK)
            leave_scope(own);
        if (!read_uniform(file.warp, port, &value))
            return false;
    }
    value = port->is_plain ? value : port_input(port, value);
    fill_row(to, file.lanes, splat((lane)value));
    if (port->bits > 32) {
        own->rows[what.row + 1] = to->bytes + sizeof *to / 2;
        fill_row(own->rows[what.row + 1], file.lanes, splat((lane)(value >> 32)));
    }
    return true;
}

INLINE bool run_stage(runner *own, register_file file, const gpusem_insn *insn, stage what, buffer *to)
{
    const insn_port *port = &insn->inputs[what.port];
    const void *const given = own->rows[what.row];
    own->rows[what.row] = to;
    if (what.kind <= STAGE_UNIFORM_WORD) {
        const char *words =
            what.kind == STAGE_BANK_WORD ? own->first_bank : (const char *)file.warp->uniforms;
        if (what.kind == STAGE_BANK_WORD && (uintptr_t)given > own->first_bank_bytes)
            return false;
        fill_row(to, file.lanes, splat((lane)element_load(words + (uintptr_t)given - 4, 4)));
        return true;
    }
    if (what.kind == STAGE_MASK) {
        element_store(to, sizeof(uint64_t),
                      element_load(mask_of(file.warp, port), mask_bytes(file.lanes)) ^ -port->flip);
        return true;
    }
    if (what.kind == STAGE_UNIFORM_MASK) {
        uint64_t value = 0;
        read_uniform(file.warp, port, &value);
        element_store(to, sizeof value, -port_input(port, value));
        return true;
    }
    if (what.kind == STAGE_BANK || what.kind == STAGE_UNIFORM)
        return stage_scalar(own, file, what, port, to);
    if (what.kind == STAGE_SIGNS) {
        const vec kept = splat(~(lane)port->clear);
        const vec flip = splat((lane)port->flip);
        const vec addend = splat((lane)port->addend);
#pragma GCC unroll 8
        for (size_t i = 0; i < file.lanes; i += LANES)
            store_at(to, i, 4, ((load_at(given, i, 4) & kept) ^ flip) + addend);
        return true;
    }
    if (what.kind == STAGE_PAIR_SIGNS) {
        const void *const high = own->rows[what.row + 1];
        own->rows[what.row + 1] = to->bytes + sizeof *to / 2;
        for (size_t i = 0; i < file.lanes; i += LANES) {
            store_at(to, i, 4, load_at(given, i, 4) ^ (lane)port->flip);
            store_at(to->bytes + sizeof *to / 2, i, 4, load_at(high, i, 4) ^ (lane)(port->flip >> 32));
        }
        return true;
    }
    if (what.kind == STAGE_SPECIAL)
        return stage_special(own, given, to);
    if (port->home == HOME_BANK && !read_mapped_bank(file.warp, port, &(uint64_t){0}))
        leave_scope(own);
    return read_input(file, port, to);
}

/* Under a partial mask, the results go to buffers first. */
INLINE void run_on_rows(runner *own, register_file file, const record *each, uint64_t active)
{
    const operation_record *of = &each->operation;
    const unsigned merged = active == sem_ones(file.lanes) ? 0 : of->in_place;
    void *registers[RECORD_RESULTS] = {0};
    for (unsigned i = 0; i < merged; i++) {
        registers[i] = own->rows[i];
        own->rows[i] = &own->results[i];
    }
    const uint64_t flags = of->on_rows(of->op, own->rows, file.lanes);
    for (unsigned i = 0; i < merged; i++)
        store_words(registers[i], file.lanes, active, &own->results[i]);
    if (of->flag) {
        const insn_port *port = &each->insn->outputs[of->flag - 1];
        store_mask_bits(port, (void *)mask_of(file.warp, port), file.lanes, active, flags);
    }
}

/* The lanes differ only in a special register, of which the first active lane's counts. */
INLINE void run_once_on_rows(runner *own, const gpusem_warp *warp, const record *each, uint64_t active)
{
    const operation_record *of = &each->operation;
    const insn_port *const outputs = each->insn->outputs;
    const unsigned first = first_lane(active) % SEM_WARP;
    own->rows[0] = of->in_place ? own->results : own->rows[0];
    own->rows[1] = of->in_place > 1 ? own->results + 1 : own->rows[1];
    const uint64_t flags = of->on_rows(of->op, own->rows, SEM_WARP);
    for (unsigned i = 0; i < of->in_place; i++)
        warp->uniforms[outputs->number + i] =
            (uint32_t)element_load((const lane *)&own->results[i] + first, 4);
    if (of->flag)
        element_store(&warp->uniforms[outputs[of->flag - 1].number], outputs[of->flag - 1].slot_bytes,
                      flags >> first & 1);
}

INLINE void run_on_arrays(runner *own, register_file file, const record *each, uint64_t active)
{
    const operation_record *of = &each->operation;
    const bool is_whole = active == sem_ones(file.lanes);
    void **const out = own->rows + of->inputs;
    void *const first = *out;
    for (unsigned i = is_whole ? of->in_place : 0; i < of->in_place + of->outputs; i++)
        out[i] = &own->results[i];
    of->on_arrays(of->op, (const void *const *)own->rows, out, file.lanes);
    if (!is_whole && of->in_place)
        store_words(first, file.lanes, active, own->results);
    for (unsigned i = of->in_place; i < of->in_place + of->outputs; i++)
        write_output(file, &each->insn->outputs[i], active, is_whole, &own->results[i]);
}

INLINE bool run_operation(runner *own, register_file file, const record *each, uint64_t active)
{
    const operation_record *of = &each->operation;
    for (unsigned i = 0; i < of->stage_count; i++) {
        if (!run_stage(own, file, each->insn, of->stages[i], &own->staged[i]))
            return false;
    }
    if (each->needs & NEEDS_SCOPE & ~own->scope)
        enter_scope(own, of->op);
    if (each->kind == RECORD_ROWS_KERNEL)
        run_on_rows(own, file, each, active);
    else if (each->kind == RECORD_ONCE_ON_ROWS)
        run_once_on_rows(own, file.warp, each, active);
    else
        run_on_arrays(own, file, each, active);
    return true;
}

/* Without the caller's function, which may be called only outside the scope. */
INLINE bool run_once(runner *own, const gpusem_warp *warp, const gpusem_insn *insn)
{
    for (const insn_port *port = insn->inputs; port < insn->outputs; port++) {
        if (port->home == HOME_BANK && !read_mapped_bank(warp, port, &(uint64_t){0}))
            leave_scope(own);
    }
    return step_once(warp, insn);
}

#endif
