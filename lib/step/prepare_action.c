/* Prepares an instruction that has an action, from the instruction set's description of it. */
#include "lib/step/prepared.h"

/* A register's word, or a constant that is read. 0 if it is neither. */
static uintptr_t row_of(builder *of, location place, unsigned word, bool is_read)
{
    if (place.home == HOME_LANES && place.value == 0 && 32 * word < place.bits)
        return register_row(of, place.number + word);
    return place.home == HOME_NONE && is_read ? gpusem_pool_row(of, place.value >> 32 * word & UINT32_MAX, 4)
                                              : 0;
}

/* A store takes the low bits of any register. A load has to fill its registers, or be narrow. */
static bool add_data(builder *of, record *made, const pieces *registers, bool is_store)
{
    const unsigned words = (registers->bytes + 3) / 4;
    if (registers->count * words > ACCESS_WORDS_AT_MOST || (registers->bytes < 4 && registers->count > 1))
        return false;
    for (unsigned i = 0; i < registers->count * words; i++) {
        const location piece = registers->of[i / words];
        made->rows[ROW_DATA + i] = row_of(of, piece, i % words, is_store);
        made->access.kept = (uint32_t)sem_ones(piece.bits);
        const bool fills = registers->bytes < 4 ? piece.bits <= 32 : piece.bits == 32 * words;
        if (!made->rows[ROW_DATA + i] || !(fills || (is_store && piece.bits >= 8 * registers->bytes)))
            return false;
    }
    return true;
}

static bool are_consecutive_uniforms(const pieces *registers)
{
    for (unsigned i = 0; i < registers->count; i++) {
        const location piece = registers->of[i];
        if (piece.home != HOME_UNIFORM || piece.bits != 32 || piece.number != registers->of->number + i)
            return false;
    }
    return registers->count > 0 && registers->bytes == 4;
}

static access_record describe_access(const plain_action *plain, bool is_store)
{
    const address_form *address = &plain->address;
    const uint32_t bytes = plain->registers.count * plain->registers.bytes;
    const uint32_t parts = plain->second_half ? 2 : bytes == 12 && !is_store ? 3 : 1;
    const uint32_t step = plain->second_half ? plain->second_half : bytes / parts;
    return (access_record){
        .offset = (address->base.value << address->shift) + address->uniform.value,
        .uniform = address->uniform.number,
        .bank = plain->bank,
        .to_uniform = UINT32_MAX,
        .span = (parts - 1) * step + bytes / parts,
        .part_step = step,
        .parts = (uint8_t)parts,
        .part_bytes = (uint8_t)(bytes / parts),
        .uniform_bits = address->uniform.home == HOME_UNIFORM ? (uint8_t)address->uniform.bits : 0,
        .shift = address->shift,
        .space = (uint8_t)plain->space,
        .alignment = (uint8_t)plain->alignment,
        .extends = plain->registers.extends,
        .is_32_bit = address->is_32_bit,
        .is_in_frame = plain->is_in_frame,
        .ends_at_m0 = plain->ends_at_m0,
        .is_high_half = plain->is_high_half,
        .keeps_other_half = plain->keeps_other_half,
        .shape = (address->base.number + address->base.number / 2) % BASE_SHAPES,
    };
}

/* It moves whole words in shared or global memory, and no lane's store can meet another's. */
static bool may_be_regular(const access_record *access, bool is_store)
{
    return (access->space == SPACE_SHARED || access->space == SPACE_GLOBAL ||
            access->space == SPACE_GENERIC) &&
           access->part_bytes >= 4 && !(is_store && access->parts > 1) &&
           (access->part_bytes > 4 || access->alignment <= 4);
}

static enum record_kind prepare_access(builder *of, record *made, const plain_action *plain)
{
    const meaning *does = &made->insn->meaning;
    const bool is_store = does->effects & EFFECT_STORE;
    location base = plain->address.base;
    base.value = 0;
    made->access = describe_access(plain, is_store);
    if (does->uniform || does->schedule == GPUSEM_SCHEDULE_SCALAR_MEMORY) {
        if (base.home == HOME_UNIFORM && !made->access.uniform_bits && !plain->address.shift) {
            made->access.uniform = base.number;
            made->access.uniform_bits = (uint8_t)base.bits;
            base.home = HOME_NONE;
        }
        made->access.to_uniform = plain->registers.of->number;
        return !is_store && base.home == HOME_NONE && plain->space != SPACE_LOCAL &&
                       are_consecutive_uniforms(&plain->registers)
                   ? RECORD_LOAD_ONCE
                   : RECORD_GENERAL;
    }
    made->rows[ROW_BASE_LOW] = row_of(of, base, 0, true);
    made->rows[ROW_BASE_HIGH] = base.bits > 32 ? row_of(of, base, 1, true) : gpusem_pool_row(of, 0, 4);
    if (!made->rows[ROW_BASE_LOW] || (base.home && base.bits < 32) ||
        (plain->address.shift && !plain->address.is_32_bit) || plain->registers.count == 0 ||
        !add_data(of, made, &plain->registers, is_store))
        return RECORD_GENERAL;
    made->needs = may_be_regular(&made->access, is_store) ? NEEDS_MAPPING : NEEDS_MORE;
    if (is_store)
        return RECORD_STORE;
    const bool is_broadcast = base.home == HOME_NONE && plain->registers.bytes >= 4 && !plain->second_half &&
                              plain->space != SPACE_LOCAL && plain->space != SPACE_GENERIC &&
                              !plain->ends_at_m0;
    made->needs = is_broadcast ? 0 : made->needs;
    return is_broadcast ? RECORD_LOAD_ONCE : RECORD_LOAD;
}

static enum record_kind prepare_copy(builder *of, record *made, const plain_action *plain)
{
    for (unsigned word = 0; word < 2; word++) {
        made->rows[word] = row_of(of, plain->address.base, word, true);
        made->rows[ROW_DATA + word] = row_of(of, plain->registers.of[0], word, false);
        if (!made->rows[word] || !made->rows[ROW_DATA + word])
            return RECORD_GENERAL;
    }
    return RECORD_COPY;
}

/* An instruction that reads and writes no register has one outcome for any warp, which a trial shows. */
static bool prepare_stop(const builder *of, record *made)
{
    if (made->insn->meaning.reduction || gpusem_insn_accesses(made->insn, GPUSEM_VIEW_ALL, NULL, 0))
        return false;
    uint32_t uniforms[GPUSEM_UNIFORM_WORDS] = {0};
    const uint64_t all = sem_ones(of->block->lanes);
    const gpusem_warp warp = {
        .size = sizeof warp, .lanes = of->block->lanes, .active = all, .live = all, .uniforms = uniforms};
    gpusem_outcome outcome = {.size = sizeof outcome};
    step_state step = {.insn = made->insn, .warp = &warp, .outcome = &outcome};
    gpusem_step_generally(&step);
    made->stop = (stop_record){outcome.votes, outcome.number, outcome.count, outcome.kind};
    return step.status == GPUSEM_OK && outcome.kind != GPUSEM_OUTCOME_NEXT && outcome.lanes == all;
}

enum record_kind gpusem_prepare_action(builder *of, record *made)
{
    const gpusem_insn *insn = made->insn;
    const unsigned action = insn->meaning.action;
    if (action == ACTION_IDLE)
        return RECORD_IDLE;
    if ((action == ACTION_EXIT || is_released(action)) && prepare_stop(of, made))
        return RECORD_STOP;
    if (action == ACTION_EXIT)
        return RECORD_EXIT;
    if (action == ACTION_WAIT || action == ACTION_COMMIT)
        return passes_wait(of->block, insn) ? RECORD_WAIT : RECORD_GENERAL;
    if (arch_of(insn)->isa == GPUSEM_ISA_PTX && !insn->module)
        return RECORD_GENERAL;
    uint32_t uniforms[GPUSEM_UNIFORM_WORDS] = {0};
    const gpusem_warp zeros = {.size = sizeof zeros, .lanes = of->block->lanes, .uniforms = uniforms};
    plain_action plain = {0};
    insn->target->isa->describe_action(&(step_state){.insn = insn, .warp = &zeros}, &plain);
    if (plain.kind == PLAIN_BRANCH) {
        made->branch = (branch_record){gpusem_prepared_find(of->block, plain.target), plain.condition,
                                       plain.is_inverted};
        return RECORD_BRANCH;
    }
    return plain.kind == PLAIN_NONE
               ? RECORD_GENERAL
               : (plain.kind == PLAIN_COPY ? prepare_copy : prepare_access)(of, made, &plain);
}
