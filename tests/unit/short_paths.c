/* Some kernels have a short path for a vector or a matrix whose values are all usual. Mixed cases seldom take
 * it. */
#include "unit.h"

enum {
    CASES = 160,
    LANES = 8,
    WARP = 32,
};

static void fill_vectors_with_one_case(const gpusem_insn *insn)
{
    const size_t inputs = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
    const size_t outputs = gpusem_insn_slot_count(insn, GPUSEM_OUTPUT);
    if (!is_per_thread(insn) || outputs == 0 ||
        gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE) != GPUSEM_GRADE_EXACT ||
        gpusem_type_kind_of(slot_of(insn, inputs ? GPUSEM_INPUT : GPUSEM_OUTPUT, 0).type) !=
            GPUSEM_TYPE_FLOAT)
        return;
    compared++;
    const uint64_t step = gpusem_case_count(insn) / CASES | 1;
    for (uint64_t number = 0; number < CASES; number++) {
        uint64_t in[MAX_SLOTS];
        uint64_t expected[MAX_SLOTS];
        uint64_t found[MAX_SLOTS][LANES] = {0};
        gpusem_source sources[MAX_SLOTS];
        gpusem_destination destinations[MAX_SLOTS];
        gpusem_cases(insn, 3, number * step, 1, in);
        for (size_t i = 0; i < MAX_SLOTS; i++) {
            sources[i] = (gpusem_source){&in[i], 0, NULL};
            destinations[i] = (gpusem_destination){found[i], sizeof(uint64_t), NULL};
        }
        gpusem_eval(insn, GPUSEM_ENGINE_REFERENCE, in, expected);
        gpusem_eval_array(insn, GPUSEM_ENGINE_NATIVE, sources, destinations, LANES);
        for (size_t i = 0; i < outputs; i++)
            REQUIRE(found[i][LANES - 1] == expected[i], "%s, case %" PRIu64, gpusem_insn_text(insn),
                    number * step);
    }
}

START_TEST(vectors_of_one_case)
{
    static const size_t least[ALL_FAMILIES] = {3997, 4505, 363, 371, 446, 483, [ALL_FAMILIES - 1] = 578};
    use_target(full_targets[_i]);
    for_each_variant(target, 1, 0, fill_vectors_with_one_case);
    require_compared(least[_i]);
}
END_TEST

/* A float with an exponent up to `spread` below `top`; now and then zero, or with every bit of its fraction.
 */
static uint32_t some_float(uint64_t *state, unsigned exponent_bits, unsigned digits, int top, unsigned spread,
                           bool is_large)
{
    const uint64_t random = next_random(state);
    const int field = top - (int)((random >> 32) % (spread + 1)) + (int)low_bits(exponent_bits - 1);
    const int kept = field < 0                              ? 0
                     : field < (int)low_bits(exponent_bits) ? field
                                                            : (int)low_bits(exponent_bits) - 1;
    const uint32_t fraction = (uint32_t)((is_large ? UINT64_MAX : random) & low_bits(digits));
    if (is_large)
        return (uint32_t)kept << digits | fraction;
    return random >> 61 == 0 ? 0
                             : (uint32_t)(random >> 60 & 1) << (exponent_bits + digits) |
                                   (uint32_t)kept << digits | fraction;
}

static void multiply_finite_matrices(const gpusem_insn *insn, bool is_bfloat, uint64_t seed)
{
    const size_t inputs = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
    const size_t outputs = gpusem_insn_slot_count(insn, GPUSEM_OUTPUT);
    const bool is_large = seed % 8 == 0;
    uint64_t state = seed;
    const int top = (int)(next_random(&state) % (is_bfloat ? 120 : 36)) - (is_bfloat ? 60 : 20);
    const unsigned spread = is_large ? 0 : (unsigned)(next_random(&state) % 16);
    const int sum_top =
        2 * top + (is_large ? 0 : (int)(next_random(&state) % 61) - 30) * (seed % 8 == 1 ? 4 : 1);
    uint32_t in[MAX_SLOTS][WARP];
    uint32_t out[2][MAX_SLOTS][WARP] = {0};
    gpusem_source sources[MAX_SLOTS];
    gpusem_destination destinations[2][MAX_SLOTS];
    for (size_t i = 0; i < inputs * WARP; i++) {
        uint32_t halves[2];
        for (size_t k = 0; k < 2; k++)
            halves[k] = some_float(&state, is_bfloat ? 8 : 5, is_bfloat ? 7 : 10, top, spread, is_large);
        in[i / WARP][i % WARP] = i / WARP + outputs < inputs
                                     ? halves[0] << 16 | halves[1]
                                     : some_float(&state, 8, 23, sum_top, spread, is_large);
        sources[i / WARP] = (gpusem_source){in[i / WARP], 4, NULL};
    }
    for (gpusem_engine engine = GPUSEM_ENGINE_NATIVE; engine <= GPUSEM_ENGINE_REFERENCE; engine++) {
        for (size_t i = 0; i < outputs; i++)
            destinations[engine][i] = (gpusem_destination){out[engine][i], 4, NULL};
        REQUIRE(gpusem_eval_lanes(insn, engine, sources, destinations[engine], WARP, UINT32_MAX) == GPUSEM_OK,
                "engine %d", engine);
    }
    REQUIRE(memcmp(out[0], out[1], sizeof out[0]) == 0, "%s on %s, seed %" PRIu64, gpusem_insn_text(insn),
            gpusem_target_name(target), seed);
}

START_TEST(finite_matrices)
{
    static const char *const texts[] = {
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32",
        "wmma.mma.sync.aligned.row.col.m8n32k16.f32.bf16.bf16.f32",
    };
    use_target(_i ? "ptx:sm_90" : "ptx:sm_86");
    for (size_t i = 0; i < LENGTH(texts); i++) {
        gpusem_insn *insn = parse(texts[i]);
        for (uint64_t seed = 0; seed < 400; seed++)
            multiply_finite_matrices(insn, strstr(texts[i], "bf16"), seed);
        gpusem_insn_free(insn);
    }
}
END_TEST

static void scan_as_well(const gpusem_insn *insn)
{
    unsigned char bytes[20];
    gpusem_access expected[32];
    gpusem_access found[32];
    size_t length = 0;
    size_t count = LENGTH(found);
    const size_t size = gpusem_insn_bytes(insn, bytes, sizeof bytes);
    const char *text = gpusem_insn_text(insn);
    REQUIRE(gpusem_decode_accesses(target, bytes, size, &length, found, &count) == GPUSEM_OK &&
                length == size &&
                count == gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, expected, LENGTH(expected)),
            "%s", text);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(found[i].file == expected[i].file && found[i].first == expected[i].first &&
                    found[i].count == expected[i].count && found[i].operand == expected[i].operand &&
                    found[i].flags == expected[i].flags &&
                    strcmp(found[i].name, found[i].file == GPUSEM_FILE_CONSTANT ? "c" : expected[i].name) ==
                        0,
                "%s: access %zu", text, i);
    }
    /* With a bit changed or a byte missing, gpusem_decode_accesses() and a full decode have to agree. */
    static uint64_t state;
    const uint64_t bit = next_random(&state) % (8 * size);
    bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    gpusem_insn *changed = NULL;
    const size_t given = size - (next_random(&state) % 8 == 0);
    count = 0;
    REQUIRE(gpusem_decode_accesses(target, bytes, given, &length, NULL, &count) ==
                    gpusem_insn_decode(target, bytes, given, 0, &changed, NULL) &&
                count == gpusem_insn_accesses(changed, GPUSEM_VIEW_ALL, NULL, 0),
            "%s, bit %" PRIu64, text, bit);
    gpusem_insn_free(changed);
    compared++;
}

START_TEST(decoding_only_the_accesses)
{
    static const size_t least[ALL_FAMILIES] = {0, 112000, 3300, 3600, 4800, 6600, 6900, 8800, 8800};
    use_target(full_targets[_i]);
    for (uint64_t seed = 0; seed < 3; seed++)
        for_each_sample(target, 3, seed, false, scan_as_well);
    require_compared(least[_i]);
}
END_TEST

void add_short_path_tests(TCase *tests)
{
    tcase_add_loop_test(tests, decoding_only_the_accesses, 1, ALL_FAMILIES);
    if (!gpusem_engine_available(GPUSEM_ENGINE_REFERENCE))
        return;
    tcase_add_loop_test(tests, vectors_of_one_case, 0, FULL_TARGETS + 1);
    tcase_add_loop_test(tests, vectors_of_one_case, ALL_FAMILIES - 1, ALL_FAMILIES);
    tcase_add_loop_test(tests, finite_matrices, 0, 2);
}
