/* Lanes and arrays, in any memory layout, give what the scalar call gives and touch nothing else. */
#include "unit.h"

enum {
    MAX_LANES = 150
};

typedef struct call {
    const gpusem_insn *insn;
    bool as_lanes;
    bool plain; /* contiguous and unmasked: the short path */
    size_t count;
    uint64_t mask;
    uint64_t state;
} call;

/* One slot's memory. It is exactly as large as the lanes need, so that a sanitizer sees any overrun. */
typedef struct layout {
    unsigned char *memory;
    size_t size;
    size_t low;
    size_t high; /* 0 unless the slot is split */
    ptrdiff_t stride;
    size_t bytes;
    bool is_bit_mask;
} layout;

static layout make_layout(call *trial, gpusem_slot slot, bool may_broadcast)
{
    uint64_t choice = trial->plain ? 0 : next_random(&trial->state);
    bool split = slot.bits == 64 && choice % 3 == 1;
    layout made = {.bytes = split ? 4 : (slot.bits + 7) / 8,
                   .is_bit_mask = slot.kind == GPUSEM_SLOT_LANE_MASK && trial->as_lanes};
    size_t step = made.bytes + (choice % 5 < 2 ? 0 : choice % 11);
    if (may_broadcast && (choice % 7 == 1 || (trial->as_lanes && strcmp(slot.name, "mode") == 0)))
        step = 0;
    size_t span = (trial->count - 1) * step;
    bool backward = choice % 13 == 1 && !made.is_bit_mask;
    size_t misalignment = next_random(&trial->state) % 4;
    made.stride = backward ? -(ptrdiff_t)step : (ptrdiff_t)step;
    made.low = misalignment + (backward ? span : 0);
    made.high = split ? made.low + span + made.bytes : 0;
    made.size = misalignment + (span + made.bytes) * (split ? 2 : 1);
    if (made.is_bit_mask)
        made.size = misalignment + (trial->count > 32 ? 8 : 4);
    made.memory = malloc(made.size);
    for (size_t i = 0; i < made.size; i++)
        made.memory[i] = (unsigned char)next_random(&trial->state);
    return made;
}

static void put(const layout *where, unsigned char *memory, size_t lane, uint64_t value)
{
    if (where->is_bit_mask) {
        unsigned char *byte = &memory[where->low + lane / 8];
        *byte = (unsigned char)((*byte & ~(1U << lane % 8)) | value << lane % 8);
        return;
    }
    ptrdiff_t offset = (ptrdiff_t)lane * where->stride;
    memcpy(memory + where->low + offset, &value, where->bytes);
    value >>= 32;
    if (where->high)
        memcpy(memory + where->high + offset, &value, where->bytes);
}

static gpusem_destination pointers_of(const layout *where)
{
    return (gpusem_destination){where->memory + where->low, where->stride,
                                where->high ? where->memory + where->high : NULL};
}

static void lay_out_inputs(call *trial, uint64_t *cases, layout *layouts, gpusem_source *sources)
{
    size_t slots = gpusem_insn_slot_count(trial->insn, GPUSEM_INPUT);
    gpusem_cases(trial->insn, trial->state, 0, trial->count, cases);
    for (size_t i = 0; i < slots; i++) {
        layouts[i] = make_layout(trial, slot_of(trial->insn, GPUSEM_INPUT, i), true);
        for (size_t lane = 0; lane < trial->count; lane++) {
            if (layouts[i].stride == 0)
                cases[lane * slots + i] = cases[i];
            put(&layouts[i], layouts[i].memory, lane, cases[lane * slots + i]);
        }
        gpusem_destination pointers = pointers_of(&layouts[i]);
        sources[i] = (gpusem_source){pointers.base, pointers.stride, pointers.high};
    }
}

static void run_trial(call *trial, gpusem_engine engine)
{
    const gpusem_insn *insn = trial->insn;
    size_t input_count = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
    size_t output_count = gpusem_insn_slot_count(insn, GPUSEM_OUTPUT);
    uint64_t cases[MAX_LANES * MAX_SLOTS];
    layout in[MAX_SLOTS] = {0};
    layout out[MAX_SLOTS] = {0};
    unsigned char *expected[MAX_SLOTS];
    gpusem_source sources[MAX_SLOTS];
    gpusem_destination destinations[MAX_SLOTS];
    lay_out_inputs(trial, cases, in, sources);

    bool in_place = input_count > 0 && output_count > 0 && in[0].stride != 0 &&
                    next_random(&trial->state) % 2 &&
                    slot_of(insn, GPUSEM_INPUT, 0).kind == slot_of(insn, GPUSEM_OUTPUT, 0).kind &&
                    slot_of(insn, GPUSEM_INPUT, 0).bits == slot_of(insn, GPUSEM_OUTPUT, 0).bits;
    for (size_t i = 0; i < output_count; i++) {
        out[i] = i == 0 && in_place ? in[0] : make_layout(trial, slot_of(insn, GPUSEM_OUTPUT, i), false);
        destinations[i] = pointers_of(&out[i]);
        expected[i] = memcpy(malloc(out[i].size), out[i].memory, out[i].size);
    }
    const bool clears_masks = gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_SCHEDULE) != GPUSEM_NOT_APPLICABLE;
    for (size_t lane = 0; lane < trial->count; lane++) {
        const bool is_active = !trial->as_lanes || (trial->mask >> lane & 1);
        uint64_t results[MAX_SLOTS];
        gpusem_eval(insn, GPUSEM_ENGINE_NATIVE, &cases[lane * input_count], results);
        for (size_t i = 0; i < output_count; i++) {
            if (is_active || (clears_masks && out[i].is_bit_mask))
                put(&out[i], expected[i], lane, is_active ? results[i] : 0);
        }
    }

    gpusem_status status =
        trial->as_lanes
            ? gpusem_eval_lanes(insn, engine, sources, destinations, (unsigned)trial->count, trial->mask)
            : gpusem_eval_array(insn, engine, sources, destinations, trial->count);
    for (size_t i = 0; i < output_count; i++) {
        REQUIRE(status == GPUSEM_OK && memcmp(expected[i], out[i].memory, out[i].size) == 0,
                "%s: output %zu, engine %d, %zu %s, stride %td", gpusem_insn_text(insn), i, engine,
                trial->count, trial->as_lanes ? "lanes" : "elements", out[i].stride);
        free(expected[i]);
        if (i > 0 || !in_place)
            free(out[i].memory);
    }
    for (size_t i = 0; i < input_count; i++)
        free(in[i].memory);
}

static void try_layouts(const gpusem_insn *insn)
{
    if (gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_CROSS_LANE))
        return;
    compared++;
    call trial = {.insn = insn, .state = gpusem_form_id(gpusem_insn_form(insn))};
    for (unsigned round = 0; round < 16; round++) {
        uint64_t choice = next_random(&trial.state);
        trial.as_lanes = round % 2;
        trial.plain = round % 8 < 2;
        trial.count = 1 + (choice >> 8) % (trial.as_lanes ? 64 : MAX_LANES);
        if (round % 4 == 1)
            trial.count = (trial.count + 7) / 8 * 8;
        trial.mask = trial.plain || choice % 3 == 0 ? UINT64_MAX : next_random(&trial.state);
        bool on_reference = round >= 14 && gpusem_engine_available(GPUSEM_ENGINE_REFERENCE);
        run_trial(&trial, on_reference ? GPUSEM_ENGINE_REFERENCE : GPUSEM_ENGINE_NATIVE);
    }
}

START_TEST(every_form_at_every_level)
{
    static const size_t least[ALL_FAMILIES] = {2050, 1300, 750, 770, 1050, 1251, [ALL_FAMILIES - 1] = 1139};
    for (gpusem_cpu cpu = GPUSEM_CPU_BASELINE; cpu != GPUSEM_CPU_BEST; cpu = next_cpu(cpu)) {
        gpusem_target *at_level = open_target(full_targets[_i], cpu);
        for_each_variant(at_level, 7, cpu, try_layouts);
        require_compared(least[_i]);
        gpusem_target_free(at_level);
    }
}
END_TEST

START_TEST(immediates_sinks_and_offsets)
{
    static const char *const texts[] = {
        "fma.rn.f32 d, a, 2.5, c",
        "add.u16 d, 300, b",
        "mad.wide.s32 d, a, -3, 0x100000000",
        "mov.b64 {_, e}, a",
        "setp.lt.or.f64 _|q, a, 1.0, !c",
        "add.s64 d, a+-8, b+1",
        "mov.pred d, 1",
        "mov.b32 d, {a, 255, c, 1}",
        "selp.f64 d, 1.0, 2.0, c",
    };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        gpusem_insn *insn = parse(texts[i]);
        try_layouts(insn);
        require_compared(1);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(a_vector_move_swaps_in_place)
{
    gpusem_insn *insn = parse("mov.v2.u32 {a, b}, {b, a}");
    uint32_t a[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t b[8] = {2, 2, 2, 2, 2, 2, 2, 2};
    const gpusem_source in[] = {{b, 4, NULL}, {a, 4, NULL}};
    const gpusem_destination out[] = {{a, 4, NULL}, {b, 4, NULL}};
    ck_assert_int_eq(gpusem_eval_lanes(insn, GPUSEM_ENGINE_NATIVE, in, out, 8, 0xff), GPUSEM_OK);
    ck_assert(a[7] == 2 && b[7] == 1);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(any_non_zero_byte_is_true)
{
    gpusem_insn *insn = parse("not.pred");
    const uint8_t flags[8] = {0, 1, 2, 0x80, 0, 0xfe, 0xff, 0};
    uint8_t results[8];
    const gpusem_source in = {flags, 1, NULL};
    const gpusem_destination out = {results, 1, NULL};
    ck_assert_int_eq(gpusem_eval_array(insn, GPUSEM_ENGINE_NATIVE, &in, &out, 8), GPUSEM_OK);
    ck_assert_mem_eq(results, "\1\0\0\0\1\0\0\1", 8);
    gpusem_insn_free(insn);
}
END_TEST

void add_shape_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_form_at_every_level, 0, FULL_TARGETS + 1);
    tcase_add_loop_test(tests, every_form_at_every_level, ALL_FAMILIES - 1, ALL_FAMILIES);
    tcase_add_test(tests, immediates_sinks_and_offsets);
    tcase_add_test(tests, a_vector_move_swaps_in_place);
    tcase_add_test(tests, any_non_zero_byte_is_true);
}
