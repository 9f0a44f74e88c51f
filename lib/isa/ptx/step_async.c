/* Steps PTX's instructions for clusters and the asynchronous units: finds their operands by the names that
 * the tables give them, and calls lib/step. */
#include "lib/core/tensor_map.h"
#include "lib/isa/ptx/step.h"
#include "lib/step/async.h"

typedef struct operands {
    size_t first; /* past the last if there are none */
    unsigned count;
} operands;

/* Those of one name, which in a vector is followed by a digit. */
static operands find(const step_state *step, const char *name)
{
    const gpusem_form *form = step->insn->chosen.form;
    const size_t length = strlen(name);
    const size_t listed = step->insn->operand_count - form->explicit_count;
    operands found = {step->insn->operand_count, 0};
    for (size_t i = 0; i < form->explicit_count; i++) {
        const char *own = parameter_name(&form_parameters(form)[i]);
        if (*own != *name || strncmp(own, name, length) != 0 || own[length] > '9')
            continue;
        if (!found.count)
            found.first = i > form->list ? i + listed : i;
        found.count += i == form->list ? (unsigned)listed + 1 : 1;
    }
    return found;
}

static uint64_t read_at(const step_state *step, size_t index, unsigned lane)
{
    return gpusem_read_lane(step, gpusem_ptx_locate(step, index), lane);
}

/* An absent operand reads as zero. */
static uint64_t operand(const step_state *step, const char *name, unsigned lane)
{
    return read_at(step, find(step, name).first, lane);
}

static void set_operand(const step_state *step, size_t index, unsigned lane, uint64_t value)
{
    gpusem_write_lane(step, gpusem_ptx_locate(step, index), lane, value);
}

static unsigned space_of(const step_state *step, const char *name)
{
    const size_t index = find(step, name).first;
    const unsigned own = parameter_behind(step->insn, index)->space;
    return gpusem_ptx_space_at(step, index, own ? own : step->insn->meaning.space);
}

/* An address in the cluster's shared memory, which the operand may give as a generic one. */
static uint32_t read_shared(const step_state *step, const char *name, unsigned lane)
{
    const bool is_generic = space_of(step, name) == SPACE_GENERIC;
    return (uint32_t)(operand(step, name, lane) - (is_generic ? step->warp->windows.shared : 0));
}

/* The low 32 bits of an address in shared memory count, and all of any other. */
static uint64_t read_address(const step_state *step, const char *name, unsigned lane)
{
    const unsigned space = space_of(step, name);
    return operand(step, name, lane) & sem_ones(space == SPACE_SHARED || space == SPACE_CLUSTER ? 32 : 64);
}

static register_list list_of(operands found)
{
    return (register_list){(uint32_t)found.first, found.count ? HOME_LANES : HOME_NONE, true};
}

static work begin(const step_state *step, const char *mbarrier, unsigned lane)
{
    const bool signals = find(step, mbarrier).count;
    return (work){.mbarrier = signals ? read_shared(step, mbarrier, lane) : 0,
                  .ranks = (uint16_t)operand(step, "cta_mask", lane),
                  .signals = signals};
}

static bool map_address(step_state *step, unsigned lane)
{
    const uint32_t address = read_shared(step, "a", lane);
    const uint64_t window = step->insn->meaning.space == SPACE_GENERIC ? step->warp->windows.shared : 0;
    set_operand(step, 0, lane,
                step->insn->meaning.action == ACTION_GET_RANK
                    ? rank_of(address)
                    : window + in_block(address, operand(step, "b", lane)));
    return true;
}

static bool cancel(step_state *step, unsigned lane)
{
    return gpusem_refuse_to_cancel(step, lane, read_shared(step, "a", lane), read_shared(step, "mbar", lane));
}

/* The answer's fields are where ptxas's code takes them from. */
static bool read_cancelled(step_state *step, unsigned lane)
{
    location response = gpusem_ptx_locate(step, find(step, "response").first);
    const uint64_t low = gpusem_read_lane(step, response, lane);
    const uint32_t first_block[] = {(uint32_t)low, low >> 32 & 0xffff, (uint32_t)(low >> 48), 0};
    const unsigned count = find(step, "d").count;
    response.number += 2;
    if (count == 0)
        set_operand(step, 0, lane, response.home ? gpusem_read_lane(step, response, lane) & 1 : 0);
    for (unsigned i = 0; i < count; i++)
        set_operand(step, i, lane, first_block[step->insn->meaning.selector + i]);
    return true;
}

static bool signal_mbarrier(step_state *step, unsigned lane)
{
    const work begun = begin(step, find(step, "mbar").count ? "mbar" : "a", lane);
    return gpusem_start_work(step, lane, &begun);
}

static bool send_value(step_state *step, unsigned lane)
{
    const operands data = find(step, "b");
    const unsigned bytes = parameter_type(parameter_behind(step->insn, data.first))->bits / 8U;
    work begun = begin(step, "mbar", lane);
    begun.sent = (send_work){.to = read_shared(step, "a", lane),
                             .bytes = (uint8_t)(data.count * bytes),
                             .reduced = step->insn->meaning.atomic_count ? step->insn->meaning.op.d : 0};
    for (size_t i = 0; i < data.count; i++)
        element_store(begun.sent.data + i * bytes, bytes, read_at(step, data.first + i, lane));
    return gpusem_start_work(step, lane, &begun);
}

static bool clear(step_state *step, unsigned lane)
{
    return gpusem_clear_shared(step, read_shared(step, "a", lane), operand(step, "size", lane));
}

static bool copy_bulk(step_state *step, unsigned lane)
{
    work begun = begin(step, "mbar", lane);
    begun.copy = (copy_work){.to = read_address(step, "dst", lane),
                             .from = read_address(step, "src", lane),
                             .bytes = (uint32_t)operand(step, "size", lane),
                             .byte_mask = (uint16_t)operand(step, "byte_mask", lane),
                             .to_space = (uint8_t)space_of(step, "dst"),
                             .from_space = (uint8_t)space_of(step, "src")};
    return gpusem_start_work(step, lane, &begun);
}

static bool copy_tensor(step_state *step, unsigned lane)
{
    const operands coordinates = find(step, "x");
    const operands offsets = find(step, "offset");
    const size_t map = find(step, "map").first;
    work begun = begin(step, "mbar", lane);
    begun.tensor = (tensor_copy_work){
        .map = read_at(step, map, lane) +
               window_of(&step->warp->windows, gpusem_ptx_space_at(step, map, SPACE_GENERIC)),
        .shared = (uint32_t)operand(step, begun.signals ? "dst" : "src", lane),
        .coordinate_count = (uint8_t)coordinates.count,
        .is_store = !begun.signals};
    for (unsigned i = 0; i < coordinates.count; i++)
        begun.tensor.coordinates[i] = (int32_t)read_at(step, coordinates.first + i, lane);
    for (unsigned i = 0; step->insn->meaning.walk == WALK_IM2COL && i < offsets.count; i++) {
        const unsigned bits = im2col_bits(coordinates.count);
        begun.tensor.offsets |=
            (uint16_t)((read_at(step, offsets.first + i, lane) & sem_ones(bits)) << i * bits);
    }
    return gpusem_start_work(step, lane, &begun);
}

static bool edit_map(step_state *step, unsigned lane)
{
    unsigned char map[MAP_READ_BYTES];
    const unsigned space = space_of(step, "a");
    const uint64_t address = read_address(step, "a", lane);
    if (!check_alignment(step, space, address, sizeof(uint64_t)) ||
        !gpusem_transfer_bytes(step, space, address, map, sizeof map, 0))
        return false;
    gpusem_set_map_field(map, step->insn->meaning.map_field, (unsigned)operand(step, "ord", lane),
                         operand(step, "value", lane));
    return gpusem_transfer_bytes(step, space, address, map, sizeof map, GPUSEM_TRANSFER_STORE);
}

static bool publish_map(step_state *step, unsigned lane)
{
    unsigned char map[GPUSEM_TENSOR_MAP_BYTES];
    return gpusem_transfer_bytes(step, SPACE_SHARED, read_address(step, "src", lane), map, sizeof map, 0) &&
           gpusem_transfer_bytes(step, SPACE_GLOBAL, operand(step, "dst", lane), map, sizeof map,
                                 GPUSEM_TRANSFER_STORE);
}

static bool multiply_in_warpgroup(step_state *step, unsigned lane)
{
    const operands a = find(step, "a");
    const operands d = find(step, "d");
    work begun = {0};
    begun.warpgroup = (warpgroup_work){
        .descriptors = {operand(step, "a_desc", lane), operand(step, "b_desc", lane)},
        .is_transposed = {operand(step, "transpose_a", lane), operand(step, "transpose_b", lane)},
        .is_negated = {(int32_t)operand(step, "scale_a", lane) < 0,
                       (int32_t)operand(step, "scale_b", lane) < 0},
        .has_a_in_registers = a.count,
        .a = list_of(a),
        .c = list_of(operand(step, "scale_d", lane) ? d : (operands){0}),
        .d = list_of(d),
        .metadata = gpusem_ptx_locate(step, find(step, "e").first),
        .selector = (uint8_t)operand(step, "f", lane),
        .columns = step->insn->meaning.op.n,
    };
    gpusem_step_warpgroup(step, &begun);
    return true;
}

/* A count of columns that is no multiple of 32 gives 0, which is refused. */
static uint32_t read_units(const step_state *step, unsigned lane)
{
    const uint32_t columns = (uint32_t)operand(step, "columns", lane);
    return columns % 32 || columns > GPUSEM_TENSOR_COLUMNS ? 0 : columns / 32;
}

static bool allocate(step_state *step, unsigned lane)
{
    uint32_t first = 0;
    return gpusem_allocate_columns(step, read_units(step, lane), &first) &&
           gpusem_transfer_bytes(step, SPACE_SHARED, read_shared(step, "dst", lane), &(uint32_t){32 * first},
                                 sizeof first, GPUSEM_TRANSFER_STORE);
}

static bool deallocate(step_state *step, unsigned lane)
{
    const uint32_t column = operand(step, "address", lane) & 0xffff;
    const uint32_t units = read_units(step, lane);
    return gpusem_free_columns(step, !units || column % 32 || column >= GPUSEM_TENSOR_COLUMNS
                                         ? UINT32_MAX
                                         : (uint32_t)sem_ones(units) << column / 32);
}

static bool relinquish(step_state *step, unsigned lane)
{
    (void)lane;
    gpusem_relinquish(step);
    return true;
}

static bool move_tensor(step_state *step, unsigned lane)
{
    const operands registers = find(step, step->insn->meaning.effects & EFFECT_STORE ? "b" : "d");
    gpusem_move_tensor(step, (uint32_t)operand(step, "a", lane), (uint32_t)operand(step, "offset", lane),
                       list_of(registers), registers.count,
                       gpusem_ptx_locate(step, find(step, "reduced").first));
    return true;
}

static bool fill_tensor(step_state *step, unsigned lane)
{
    work begun = {0};
    begun.fill =
        (fill_work){.address = (uint32_t)operand(step, "a", lane), .descriptor = operand(step, "desc", lane)};
    return gpusem_start_work(step, lane, &begun);
}

static bool multiply_in_tensor_memory(step_state *step, unsigned lane)
{
    const operands disabled = find(step, "disabled");
    work begun = {0};
    begun.mma = (tensor_mma_work){
        .descriptors = {operand(step, "a_desc", lane), operand(step, "b_desc", lane)},
        .has_a_in_tensor_memory = find(step, "a").count != 0,
        .a = (uint32_t)operand(step, "a", lane),
        .d = (uint32_t)operand(step, "d", lane),
        .metadata = (uint32_t)operand(step, "e", lane),
        .scales = {(uint32_t)operand(step, "scale_a", lane), (uint32_t)operand(step, "scale_b", lane)},
        .instruction = (uint32_t)operand(step, "idesc", lane),
        .zero_columns = operand(step, "zero_columns", lane),
        .accumulates = operand(step, "accumulate", lane) != 0,
        .input_shift = (uint8_t)operand(step, "scale", lane),
    };
    for (unsigned i = 0; i < disabled.count; i++)
        begun.mma.disabled_lanes[i] = (uint32_t)read_at(step, disabled.first + i, lane);
    return gpusem_start_work(step, lane, &begun);
}

void gpusem_ptx_act_async(step_state *step)
{
    static bool (*const actions[])(step_state *, unsigned) = {
        [ACTION_MAP_TO_BLOCK] = map_address,
        [ACTION_GET_RANK] = map_address,
        [ACTION_CANCEL] = cancel,
        [ACTION_READ_CANCELLED] = read_cancelled,
        [ACTION_NOTIFY] = signal_mbarrier,
        [ACTION_ASYNC_STORE] = send_value,
        [ACTION_CLEAR] = clear,
        [ACTION_BULK_COPY] = copy_bulk,
        [ACTION_TENSOR_COPY] = copy_tensor,
        [ACTION_EDIT_MAP] = edit_map,
        [ACTION_PUBLISH_MAP] = publish_map,
        [ACTION_WARPGROUP_MMA] = multiply_in_warpgroup,
        [ACTION_ALLOCATE] = allocate,
        [ACTION_DEALLOCATE] = deallocate,
        [ACTION_RELINQUISH] = relinquish,
        [ACTION_MOVE_TENSOR] = move_tensor,
        [ACTION_FILL_TENSOR] = fill_tensor,
        [ACTION_SHIFT_TENSOR] = fill_tensor,
        [ACTION_TENSOR_MMA] = multiply_in_tensor_memory,
    };
    const meaning *of = &step->insn->meaning;
    /* What a whole warp does together takes the operands of its first lane. */
    const bool is_collective = of->convergent || of->crossing;
    if (is_collective && !gpusem_have_converged(step, UINT64_MAX, GPUSEM_OUTCOME_CONVERGE))
        return;
    EACH_LANE (lane, is_collective ? step->lanes & -step->lanes : step->lanes) {
        if (!actions[of->action](step, (unsigned)lane))
            return;
    }
}
