/* Steps SASS's instructions for the asynchronous units: finds their operands, and calls lib/step. What each
 * register of a block holds is read off ptxas's code. */
#include "lib/isa/sass/step.h"
#include "lib/step/async.h"

static const table_parameter *named(const step_state *step, char name)
{
    const gpusem_form *form = step->insn->chosen.form;
    for (size_t i = 0; i < form->parameter_count; i++) {
        if (*parameter_name(&form_parameters(form)[i]) == name)
            return &form_parameters(form)[i];
    }
    return NULL;
}

/* One of the uniform registers that a block or a wide operand has. An absent operand reads as zero. */
static uint32_t word(const step_state *step, char name, unsigned index)
{
    const table_parameter *parameter = named(step, name);
    if (!parameter || !gpusem_sass_locate(step, parameter).home)
        return 0;
    const uint32_t number = block_at(&step->insn->code.bits, parameter_field(parameter)) + index;
    return number < arch_of(step->insn)->registers[GPUSEM_FILE_UNIFORM] ? step->warp->uniforms[number] : 0;
}

static uint64_t pair(const step_state *step, char name, unsigned index)
{
    return (uint64_t)word(step, name, index + 1) << 32 | word(step, name, index);
}

static uint32_t with_offset(const step_state *step, char name)
{
    return word(step, name, 0) +
           (uint32_t)offset_at(&step->insn->code.bits, parameter_field(named(step, name)));
}

/* Of a number or a predicate. */
static uint32_t value(const step_state *step, char name)
{
    return (uint32_t)gpusem_read_lane(step, gpusem_sass_locate(step, named(step, name)), 0);
}

static register_list list_of(const step_state *step, char name)
{
    const location first = gpusem_sass_locate(step, named(step, name));
    return (register_list){first.number, first.home, false};
}

static void cancel(step_state *step, unsigned lane)
{
    gpusem_refuse_to_cancel(step, lane, word(step, 'a', 0), word(step, 'b', 0));
}

/* UTCBAR is the warp's, and ARRIVES each lane's. */
static void signal_mbarrier(step_state *step, unsigned lane)
{
    if (step->insn->meaning.uniform) {
        if (word(step, 'b', 0))
            unsupported_mode(step, "no compiler gives UTCBAR a second operand other than zero");
        else
            gpusem_start_work(step, lane,
                              &(work){.mbarrier = word(step, 'a', 0),
                                      .ranks = (uint16_t)word(step, 'c', 0),
                                      .signals = true});
        return;
    }
    lane_words addresses;
    gpusem_sass_read_address(step, in_role(step, ROLE_A), false, addresses);
    EACH_LANE (each, step->lanes) {
        if (!gpusem_start_work(step, (unsigned)each,
                               &(work){.mbarrier = (uint32_t)addresses[each], .signals = true}))
            return;
    }
}

/* The address's high word is the mbarrier's. */
static void send_value(step_state *step, unsigned lane)
{
    (void)lane;
    const sass_view view = view_of(step->insn);
    const table_parameter *data = in_role(step, ROLE_B);
    const gpusem_type *type = gpusem_sass_type(&view, data);
    const unsigned element = type->bits == 64                   ? SEM_TYPE_U64
                             : type->kind == GPUSEM_TYPE_SIGNED ? SEM_TYPE_S32
                                                                : SEM_TYPE_U32;
    lane_words addresses;
    gpusem_sass_read_address(step, in_role(step, ROLE_A), true, addresses);
    EACH_LANE (each, step->lanes) {
        work begun = {.mbarrier = (uint32_t)(addresses[each] >> 32), .signals = true};
        begun.sent = (send_work){.to = (uint32_t)addresses[each],
                                 .bytes = (uint8_t)(type->bits / 8),
                                 .reduced = (uint8_t)(step->insn->meaning.atomic ? element : SEM_TYPE_NONE)};
        for (size_t i = 0; i < words_of(step, data); i++)
            element_store(
                begun.sent.data + 4 * i, 4,
                gpusem_read_lane(step, register_in(step, list_of(step, 'b'), (unsigned)i), (unsigned)each));
        if (!gpusem_start_work(step, (unsigned)each, &begun))
            return;
    }
}

static void clear(step_state *step, unsigned lane)
{
    (void)lane;
    gpusem_clear_shared(step, with_offset(step, 'a'), (uint64_t)8 * word(step, 'e', 0));
}

/* The third register has the count of chunks, and above it a mask of blocks or of bytes. */
static void copy_bulk(step_state *step, unsigned lane)
{
    const uint8_t to = named(step, 'a')->space;
    const uint8_t from = named(step, 'b')->space;
    const uint16_t mask = (uint16_t)(word(step, 'e', 0) >> 16);
    work begun = {.mbarrier = to == SPACE_GLOBAL ? 0 : word(step, 'a', 1),
                  .ranks = mask,
                  .signals = to != SPACE_GLOBAL};
    begun.copy = (copy_work){.to = to == SPACE_GLOBAL ? pair(step, 'a', 0) : word(step, 'a', 0),
                             .from = from == SPACE_GLOBAL ? pair(step, 'b', 0) : word(step, 'b', 0),
                             .bytes = (word(step, 'e', 0) & 0xffff) * CHUNK,
                             .byte_mask = mask,
                             .to_space = to,
                             .from_space = from};
    gpusem_start_work(step, lane, &begun);
}

/* The third register has im2col's offsets, and above them the mask of blocks. */
static void copy_tensor(step_state *step, unsigned lane)
{
    const bool is_load = named(step, 'a')->space == SPACE_CLUSTER;
    const unsigned before = 1U + is_load;
    work begun = {.mbarrier = is_load ? word(step, 'a', 1) : 0,
                  .ranks = (uint16_t)(word(step, 'e', 0) >> 16),
                  .signals = is_load};
    begun.tensor = (tensor_copy_work){.map = pair(step, 'b', 0),
                                      .shared = word(step, 'a', 0),
                                      .coordinate_count = (uint8_t)(step->insn->meaning.repeats - before),
                                      .offsets = (uint16_t)word(step, 'e', 0),
                                      .is_store = !is_load};
    for (unsigned i = 0; i < begun.tensor.coordinate_count; i++)
        begun.tensor.coordinates[i] = (int32_t)word(step, 'a', before + i);
    gpusem_start_work(step, lane, &begun);
}

static void multiply_in_warpgroup(step_state *step, unsigned lane)
{
    (void)lane;
    static const table_name plain;
    const table_name *part = name_at(&step->insn->code.bits, parameter_field(named(step, 'b')));
    const table_parameter *a = named(step, 'a');
    part = part ? part : &plain;
    work begun = {0};
    begun.warpgroup = (warpgroup_work){
        .descriptors = {a ? 0 : pair(step, 'b', 0), pair(step, 'b', 2)},
        .is_transposed = {part->transposes_a, part->transposes_b},
        .is_negated = {a ? has_bit(&step->insn->code.bits, parameter_field(a)->neg) : part->negates_a,
                       part->negates_b},
        .has_a_in_registers = a,
        .a = list_of(step, 'a'),
        .c = list_of(step, 'c'),
        .d = list_of(step, 'd'),
        .metadata = gpusem_sass_locate(step, named(step, 'e')),
        .selector = (uint8_t)value(step, 'm'),
        .columns = (uint16_t)(8 * step->insn->meaning.repeats),
    };
    if (!value(step, 'p'))
        begun.warpgroup.c.home = HOME_NONE;
    gpusem_step_warpgroup(step, &begun);
}

/* It waits for free columns here, where a GPU fails and ptxas's loop tries again. */
static void allocate(step_state *step, unsigned lane)
{
    (void)lane;
    uint32_t first = 0;
    if (!gpusem_allocate_columns(step, word(step, 'b', 0), &first))
        return;
    gpusem_write_all(step, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT)), 1);
    gpusem_write_all(step, gpusem_sass_locate(step, in_role(step, ROLE_D)), first);
}

/* The mask has a zero for each unit of columns that is freed. */
static void deallocate(step_state *step, unsigned lane)
{
    (void)lane;
    if (list_of(step, 'd').home)
        unsupported_mode(step, "no source says what UTCATOMSWS.AND returns");
    else
        gpusem_free_columns(step, ~word(step, 'b', 0) & 0xffff);
}

static void relinquish(step_state *step, unsigned lane)
{
    (void)lane;
    gpusem_relinquish(step);
}

static void move_tensor(step_state *step, unsigned lane)
{
    (void)lane;
    const char data = step->insn->meaning.effects & EFFECT_STORE ? 'b' : 'd';
    gpusem_move_tensor(step, with_offset(step, 'a'), 0, list_of(step, data),
                       words_of(step, named(step, data)), gpusem_sass_locate(step, named(step, 'e')));
}

static void fill_tensor(step_state *step, unsigned lane)
{
    work begun = {0};
    begun.fill = (fill_work){.address = with_offset(step, 'a'), .descriptor = pair(step, 'b', 0)};
    gpusem_start_work(step, lane, &begun);
}

/* The operand e is the addresses of the scales, the mask of columns, or the mask of lanes. */
static void multiply_in_tensor_memory(step_state *step, unsigned lane)
{
    const meaning *of = &step->insn->meaning;
    const bool is_in_tensor_memory = named(step, 'a')->space == SPACE_TENSOR;
    work begun = {0};
    begun.mma = (tensor_mma_work){
        .descriptors = {is_in_tensor_memory ? 0 : pair(step, 'a', 0), pair(step, 'b', 0)},
        .has_a_in_tensor_memory = is_in_tensor_memory,
        .a = word(step, 'a', 0),
        .d = word(step, 'd', 0),
        .metadata = word(step, 'm', 0),
        .scales = {word(step, 'e', 0), word(step, 'e', 1)},
        .instruction = word(step, 'i', 0),
        .zero_columns = of->stationary ? pair(step, 'e', 0) : 0,
        .accumulates = value(step, 'p') != 0,
        .input_shift = (uint8_t)value(step, 's'),
    };
    for (unsigned i = 0; !of->stationary && !of->op.scale_block && i < words_of(step, named(step, 'e')); i++)
        begun.mma.disabled_lanes[i] = word(step, 'e', i);
    gpusem_start_work(step, lane, &begun);
}

void gpusem_sass_act_async(step_state *step)
{
    static void (*const actions[])(step_state *, unsigned) = {
        [ACTION_CANCEL] = cancel,
        [ACTION_NOTIFY] = signal_mbarrier,
        [ACTION_ASYNC_STORE] = send_value,
        [ACTION_CLEAR] = clear,
        [ACTION_BULK_COPY] = copy_bulk,
        [ACTION_TENSOR_COPY] = copy_tensor,
        [ACTION_WARPGROUP_MMA] = multiply_in_warpgroup,
        [ACTION_ALLOCATE] = allocate,
        [ACTION_DEALLOCATE] = deallocate,
        [ACTION_RELINQUISH] = relinquish,
        [ACTION_MOVE_TENSOR] = move_tensor,
        [ACTION_FILL_TENSOR] = fill_tensor,
        [ACTION_SHIFT_TENSOR] = fill_tensor,
        [ACTION_TENSOR_MMA] = multiply_in_tensor_memory,
    };
    /* A uniform instruction runs once, as the first lane's. */
    if (step->lanes)
        actions[step->insn->meaning.action](step, first_lane(step->lanes));
}
