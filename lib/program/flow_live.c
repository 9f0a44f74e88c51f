/* Live registers: those that may still be read, and that something may have written. */
#include "flow_uses.h"

#define MAX_TABLE_BYTES (UINT64_C(1) << 30)

enum {
    PRELOADED_VECTORS = 3 /* an AMD kernel starts with its work-item's coordinates in v0 to v2 */
};

/* A set has a bit for each register. A table has a set for each instruction, or for each block. */
struct gpusem_liveness {
    const gpusem_flow *flow;
    function_uses listed;
    size_t words; /* of a set */
    uint64_t *before;
    uint64_t *at_end;
};

enum block_table {
    READS,      /* live at its start whatever follows it */
    KEEPS,      /* live at its start if live at its end */
    CALL_KEEPS, /* the same two from its start to a return, for a block that is called */
    CALL_READS,
    AT_START,
    WRITTEN, /* on some way to its start */
    BLOCK_TABLES,
};

typedef struct analysis {
    gpusem_liveness *result;
    uint64_t *tables;
    uint64_t *live, *conditional, *at_return, *everything;
    uint32_t *conditions; /* of each register in `conditional`: it is live only where that holds */
} analysis;

static bool has(const uint64_t *set, size_t number)
{
    return set[number / 64] >> number % 64 & 1;
}

static void put(uint64_t *set, size_t number, bool is_in)
{
    set[number / 64] = (set[number / 64] & ~(UINT64_C(1) << number % 64)) | (uint64_t)is_in << number % 64;
}

static uint64_t *set_of(const analysis *work, enum block_table table, size_t block)
{
    return work->tables + (block * BLOCK_TABLES + table) * work->result->words;
}

/* Adds what is in both. Returns whether anything was new. */
static bool add_common(const analysis *work, uint64_t *to, const uint64_t *a, const uint64_t *b)
{
    uint64_t added = 0;
    for (size_t i = 0; i < work->result->words; i++) {
        added |= a[i] & b[i] & ~to[i];
        to[i] |= a[i] & b[i];
    }
    return added != 0;
}

static bool add(const analysis *work, uint64_t *to, const uint64_t *more)
{
    return add_common(work, to, more, more);
}

/* NULL empties it. */
static void assign(const analysis *work, uint64_t *to, const uint64_t *from)
{
    for (size_t i = 0; i < work->result->words; i++)
        to[i] = from ? from[i] : 0;
}

/* Before a guard is written, a condition on it means nothing. */
static void forget_conditions_on(analysis *work, uint32_t number)
{
    const function_uses *listed = &work->result->listed;
    const uint32_t condition =
        condition_on(number >= listed->exec && number < listed->exec_end ? listed->exec : number, true);
    for (size_t i = 0; i < work->result->words; i++) {
        for (uint64_t bits = work->conditional[i]; bits; bits &= bits - 1) {
            const size_t each = 64 * i + (size_t)__builtin_ctzll(bits);
            put(work->conditional, each, (work->conditions[each] | 1) != condition);
        }
    }
}

static uint32_t live_when(const analysis *work, uint32_t number)
{
    return has(work->conditional, number) ? work->conditions[number] : ALWAYS;
}

static void make_live(analysis *work, uint32_t number, uint32_t condition)
{
    put(work->live, number, true);
    put(work->conditional, number, condition != ALWAYS);
    work->conditions[number] = condition;
}

static void undo_write(analysis *work, const register_use *use)
{
    if (use->condition == ALWAYS || use->condition == live_when(work, use->number)) {
        put(work->live, use->number, false);
        put(work->conditional, use->number, false);
    } else if (has(work->live, use->number) && live_when(work, use->number) == ALWAYS) {
        make_live(work, use->number, use->condition ^ 1);
    }
}

/* From what is live after an instruction to what is live before it. */
static void step_back(analysis *work, size_t index)
{
    const function_uses *listed = &work->result->listed;
    const register_use *first = listed->uses + listed->starts[index];
    const register_use *end = listed->uses + listed->starts[index + 1];
    for (const register_use *use = first; use < end; use++) {
        if (use->kind != USE_READ)
            forget_conditions_on(work, use->number);
    }
    for (const register_use *use = first; use < end; use++) {
        if (use->kind == USE_REPLACE)
            undo_write(work, use);
    }
    for (const register_use *use = first; use < end; use++) {
        if (use->kind == USE_READ)
            make_live(work, use->number,
                      has(work->live, use->number) && live_when(work, use->number) != use->condition
                          ? ALWAYS
                          : use->condition);
    }
    if (listed->is_indexed[index]) {
        assign(work, work->live, work->everything);
        assign(work, work->conditional, NULL);
    }
}

/* Fills in `before` for a block's instructions, and returns the first's. Conditions last only within a block.
 */
static const uint64_t *walk_back(analysis *work, size_t block, const uint64_t *at_end)
{
    const gpusem_liveness *result = work->result;
    const gpusem_basic_block *shown = &result->flow->blocks[block].shown;
    assign(work, work->live, at_end);
    assign(work, work->conditional, NULL);
    for (size_t i = shown->first + shown->count; i-- > shown->first;) {
        step_back(work, i);
        assign(work, result->before + i * result->words, work->live);
    }
    return work->live;
}

/* Machine code does not say which registers another function uses. PTX's functions share none. */
static bool meets_unknown_code(const gpusem_flow *flow, const flow_block *block)
{
    return block->shown.is_open || (block->calls && block->subroutine == NO_BLOCK && !flow->program->module);
}

static void find_end(analysis *work, enum block_table table, size_t index, uint64_t *at_end)
{
    const gpusem_flow *flow = work->result->flow;
    const flow_block *block = &flow->blocks[index];
    assign(work, at_end,
           meets_unknown_code(flow, block) ? work->everything
           : block->returns                ? work->at_return
                                           : NULL);
    if (block->subroutine == NO_BLOCK || flow->program->module) {
        for (size_t i = 0; i < block->shown.successor_count; i++) {
            if (!block->calls || block->shown.successors[i] == index + 1)
                add(work, at_end, set_of(work, table, block->shown.successors[i]));
        }
        return;
    }
    add(work, at_end, set_of(work, CALL_READS, block->subroutine));
    if (index + 1 == flow->block_count)
        return;
    /* A call that reads a predicate may not happen. */
    const function_uses *listed = &work->result->listed;
    const size_t last = block->shown.first + block->shown.count - 1;
    const bool may_be_skipped = listed->starts[last] < listed->starts[last + 1];
    add_common(work, at_end, set_of(work, table, index + 1),
               may_be_skipped ? work->everything : set_of(work, CALL_KEEPS, block->subroutine));
}

/* Grows a table of what is live at each block's start until it is steady. */
static void solve_backward(analysis *work, enum block_table table)
{
    const gpusem_liveness *result = work->result;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = result->flow->block_count; i-- > 0;) {
            uint64_t *at_end = result->at_end + i * result->words;
            find_end(work, table, i, at_end);
            has_grown |= add(work, set_of(work, table, i), set_of(work, READS, i));
            has_grown |= add_common(work, set_of(work, table, i), at_end, set_of(work, KEEPS, i));
            /* A return may go back to any call. */
            if (table == AT_START && i > 0 && result->flow->blocks[i - 1].subroutine != NO_BLOCK &&
                !result->flow->program->module)
                has_grown |= add(work, work->at_return, set_of(work, table, i));
        }
    }
}

static void add_writes(const analysis *work, size_t index, uint64_t *written)
{
    const function_uses *listed = &work->result->listed;
    for (size_t i = listed->starts[index]; i < listed->starts[index + 1]; i++) {
        if (listed->uses[i].kind != USE_READ)
            put(written, listed->uses[i].number, true);
    }
    if (listed->is_indexed[index])
        assign(work, written, work->everything);
}

static void find_written(analysis *work, bool has_caller)
{
    const gpusem_flow *flow = work->result->flow;
    const function_uses *listed = &work->result->listed;
    for (size_t i = 0; i < listed->register_count; i++) {
        const gpusem_live_register *each = &listed->registers[i];
        put(set_of(work, WRITTEN, 0), i,
            has_caller || each->file == GPUSEM_FILE_SCALAR ||
                (each->file == GPUSEM_FILE_VECTOR && each->number < PRELOADED_VECTORS));
    }
    bool is_entered_anywhere = false;
    for (size_t i = 0; i < flow->block_count; i++)
        is_entered_anywhere |=
            flow->blocks[i].shown.is_open &&
            (i + 1 < flow->block_count || ends_block(flow->insns[flow->insn_count - 1].insn));
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < flow->block_count; i++) {
            const flow_block *block = &flow->blocks[i];
            if (is_entered_anywhere || (i > 0 && flow->blocks[i - 1].calls && !flow->program->module))
                add(work, set_of(work, WRITTEN, i), work->everything);
            assign(work, work->live, set_of(work, WRITTEN, i));
            for (size_t k = 0; k < block->shown.count; k++)
                add_writes(work, block->shown.first + k, work->live);
            for (size_t k = 0; k < block->shown.successor_count; k++)
                has_grown |= add(work, set_of(work, WRITTEN, block->shown.successors[k]), work->live);
        }
    }
}

/* Otherwise a register whose first write has a guard would be live from the kernel's start. */
static void drop_unwritten(analysis *work, size_t block)
{
    const gpusem_liveness *result = work->result;
    const gpusem_basic_block *shown = &result->flow->blocks[block].shown;
    uint64_t *written = set_of(work, WRITTEN, block);
    for (size_t i = shown->first; i < shown->first + shown->count; i++) {
        for (size_t k = 0; k < result->words; k++)
            result->before[i * result->words + k] &= written[k];
        add_writes(work, i, written);
    }
    for (size_t k = 0; k < result->words; k++)
        result->at_end[block * result->words + k] &= written[k];
}

static void analyse(analysis *work)
{
    const gpusem_liveness *result = work->result;
    const gpusem_flow *flow = result->flow;
    const bool has_caller =
        !flow->program->module && !flow->program->functions[flow->function].shown.is_kernel;
    for (size_t i = 0; i < result->listed.register_count; i++)
        put(work->everything, i, true);
    for (size_t i = 0; i < flow->block_count; i++) {
        assign(work, set_of(work, READS, i), walk_back(work, i, NULL));
        assign(work, set_of(work, KEEPS, i), walk_back(work, i, work->everything));
    }
    assign(work, work->at_return, work->everything);
    solve_backward(work, CALL_KEEPS);
    assign(work, work->at_return, NULL);
    solve_backward(work, CALL_READS);
    assign(work, work->at_return, has_caller ? work->everything : NULL);
    solve_backward(work, AT_START);
    find_written(work, has_caller);
    for (size_t i = 0; i < flow->block_count; i++) {
        walk_back(work, i, result->at_end + i * result->words);
        drop_unwritten(work, i);
    }
}

static gpusem_status find_liveness(gpusem_liveness *result, gpusem_error *error)
{
    const gpusem_flow *flow = result->flow;
    if (!gpusem_list_uses(flow, &result->listed))
        return FAIL_MEMORY(error);
    const size_t words = result->words = result->listed.register_count / 64 + 1;
    const size_t set_bytes = words * sizeof(uint64_t);
    if (flow->insn_count + (BLOCK_TABLES + 1) * flow->block_count > MAX_TABLE_BYTES / set_bytes)
        return FAIL(error, GPUSEM_ERROR_LIMIT,
                    "the live registers of %s would take more than the limit of 1 GiB",
                    flow->program->functions[flow->function].shown.name);
    result->before = allocate(flow->insn_count, set_bytes);
    result->at_end = allocate(flow->block_count, set_bytes);
    uint64_t *tables = allocate(BLOCK_TABLES * flow->block_count, set_bytes);
    uint64_t *sets = allocate(4, set_bytes);
    uint32_t *conditions = allocate(result->listed.register_count, sizeof *conditions);
    const bool has_room = result->before && result->at_end && tables && sets && conditions;
    if (has_room && flow->block_count)
        analyse(
            &(analysis){result, tables, sets, sets + words, sets + 2 * words, sets + 3 * words, conditions});
    free(tables);
    free(sets);
    free(conditions);
    return has_room ? GPUSEM_OK : FAIL_MEMORY(error);
}

gpusem_status gpusem_liveness_create(const gpusem_flow *flow, gpusem_liveness **liveness, gpusem_error *error)
{
    if (liveness)
        *liveness = NULL;
    if (!flow || !liveness)
        return FAIL_NULL(error);
    gpusem_liveness *made = allocate(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    made->flow = flow;
    const gpusem_status status = find_liveness(made, error);
    if (status == GPUSEM_OK)
        *liveness = made;
    else
        gpusem_liveness_free(made);
    return status;
}

void gpusem_liveness_free(gpusem_liveness *liveness)
{
    if (!liveness)
        return;
    gpusem_free_uses(&liveness->listed);
    free(liveness->before);
    free(liveness->at_end);
    free(liveness);
}

/* NULL if there is no such instruction. */
static const uint64_t *set_at(const gpusem_liveness *liveness, size_t index, bool is_after)
{
    if (!liveness || index >= liveness->flow->insn_count)
        return NULL;
    const flow_insn *insns = liveness->flow->insns;
    const bool is_last = index + 1 == liveness->flow->insn_count || insns[index + 1].starts_block;
    return is_after && is_last ? liveness->at_end + insns[index].block * liveness->words
                               : liveness->before + (index + is_after) * liveness->words;
}

size_t gpusem_liveness_registers(const gpusem_liveness *liveness, size_t index, bool is_after,
                                 gpusem_live_register *registers, size_t capacity)
{
    const uint64_t *set = set_at(liveness, index, is_after);
    size_t count = 0;
    for (size_t i = 0; set && i < liveness->listed.register_count; i++) {
        if (has(set, i) && registers && count < capacity)
            registers[count] = liveness->listed.registers[i];
        count += has(set, i);
    }
    return count;
}

size_t gpusem_liveness_count(const gpusem_liveness *liveness, size_t index, bool is_after,
                             gpusem_register_file file)
{
    const uint64_t *set = set_at(liveness, index, is_after);
    size_t count = 0;
    for (size_t i = 0; set && i < liveness->listed.register_count; i++)
        count += has(set, i) && liveness->listed.registers[i].file == file;
    return count;
}
