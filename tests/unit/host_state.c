/* The host's floating-point state never shows in a result, and is left as it was found. */
#include "unit.h"

#include <fenv.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum {
    CASES = 48
};

typedef struct host_state {
    int rounding;
    int flags;
    bool flushes;
    bool traps;
} host_state;

static const host_state states[] = {
    {FE_TONEAREST, 0, false, true},  {FE_TONEAREST, FE_ALL_EXCEPT, true, false},
    {FE_UPWARD, 0, true, true},      {FE_DOWNWARD, FE_INEXACT, false, false},
    {FE_TOWARDZERO, 0, true, false},
};

static void enter(const host_state *state)
{
    fesetround(state->rounding);
    feraiseexcept(state->flags);
#ifdef __x86_64__
    const unsigned ftz_and_daz = 0x8040;
    _mm_setcsr((_mm_getcsr() | (state->flushes ? ftz_and_daz : 0)) &
               ~(state->traps ? (unsigned)_MM_MASK_MASK : 0));
#endif
}

static uint64_t snapshot(void)
{
    uint64_t state = (uint64_t)fegetround() << 48 | (uint64_t)fetestexcept(FE_ALL_EXCEPT) << 32;
#ifdef __x86_64__
    state |= _mm_getcsr();
#endif
    return state;
}

typedef uint64_t observation(const gpusem_insn *insn);

static void require_independence(const gpusem_insn *insn, observation *observe)
{
    fesetenv(FE_DFL_ENV);
    uint64_t expected = observe(insn);
    for (size_t i = 0; i < LENGTH(states); i++) {
        fesetenv(FE_DFL_ENV);
        enter(&states[i]);
        uint64_t before = snapshot();
        uint64_t found = observe(insn);
        uint64_t after = snapshot();
        fesetenv(FE_DFL_ENV);
        REQUIRE(found == expected, "%s: other results in host state %zu", gpusem_insn_text(insn), i);
        REQUIRE(after == before, "%s: host state %zu changed", gpusem_insn_text(insn), i);
    }
}

static uint64_t digest(uint64_t so_far, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        so_far ^= words[i];
        so_far = next_random(&so_far);
    }
    return so_far;
}

static uint64_t all_results(const gpusem_insn *insn)
{
    size_t slots = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
    uint64_t inputs[CASES * MAX_SLOTS];
    uint64_t outputs[MAX_SLOTS * CASES] = {0};
    gpusem_source sources[MAX_SLOTS];
    gpusem_destination destinations[MAX_SLOTS];
    gpusem_cases(insn, 1, 0, CASES, inputs);
    for (size_t i = 0; i < MAX_SLOTS; i++) {
        sources[i] = (gpusem_source){&inputs[i], (ptrdiff_t)(slots * sizeof *inputs), NULL};
        destinations[i] = (gpusem_destination){&outputs[i * CASES], sizeof *outputs, NULL};
    }
    uint64_t result = 0;
    for (gpusem_engine engine = GPUSEM_ENGINE_NATIVE; gpusem_engine_available(engine); engine++) {
        gpusem_eval_array(insn, engine, sources, destinations, CASES);
        result = digest(result, outputs, CASES * gpusem_insn_slot_count(insn, GPUSEM_OUTPUT));
        gpusem_eval(insn, engine, inputs, outputs);
        result = digest(result, outputs, 1);
    }
    gpusem_guaranteed(insn, inputs, outputs);
    return digest(result, outputs, 1);
}

static void check_variant(const gpusem_insn *insn)
{
    require_independence(insn, all_results);
    compared++;
}

START_TEST(evaluation)
{
    static const size_t least[ALL_FAMILIES] = {8572, 6548, 773, 789, 1178, 1397, [ALL_FAMILIES - 1] = 2222};
    for (gpusem_cpu cpu = GPUSEM_CPU_BASELINE; cpu != GPUSEM_CPU_BEST; cpu = next_cpu(cpu)) {
        gpusem_target *at_level = open_target(full_targets[_i], cpu);
        for_each_variant(at_level, 1, 0, check_variant);
        require_compared(least[_i]);
        gpusem_target_free(at_level);
    }
}
END_TEST

static void check_if_approximate(const gpusem_insn *insn)
{
    if (strstr(gpusem_insn_text(insn), ".approx") || strstr(gpusem_insn_text(insn), ".full"))
        check_variant(insn);
}

START_TEST(evaluation_on_the_special_function_unit)
{
    char *table = noise_table();
    for (gpusem_cpu cpu = GPUSEM_CPU_BASELINE; cpu != GPUSEM_CPU_BEST; cpu = next_cpu(cpu)) {
        const gpusem_target_options options = {sizeof options, cpu, table};
        gpusem_target *with_table = NULL;
        ck_assert_int_eq(gpusem_target_open("ptx:sm_100a", &options, &with_table, NULL), GPUSEM_OK);
        for_each_variant(with_table, 1, 0, check_if_approximate);
        require_compared(30);
        gpusem_target_free(with_table);
    }
    free(table);
}
END_TEST

static uint64_t numbers_in_text(const gpusem_insn *model)
{
    const gpusem_type *type = slot_of(model, GPUSEM_INPUT, 0).type;
    gpusem_insn *insn = parse("add.f32 d, 0.1 / 3.0, 1e-40");
    uint64_t results[3] = {evaluate(insn, NULL)};
    gpusem_insn_free(insn);
    gpusem_value_parse(type, "0.3e-39", &results[1], NULL);
    double number = gpusem_value_number(type, 1, 0);
    memcpy(&results[2], &number, sizeof number);
    return digest(0, results, LENGTH(results));
}

START_TEST(reading_numbers)
{
    gpusem_insn *insn = parse("neg.f32");
    require_independence(insn, numbers_in_text);
    gpusem_insn_free(insn);
}
END_TEST

void add_host_state_tests(TCase *tests)
{
    tcase_add_loop_test(tests, evaluation, 0, FULL_TARGETS + 1);
    tcase_add_loop_test(tests, evaluation, ALL_FAMILIES - 1, ALL_FAMILIES);
    tcase_add_test(tests, evaluation_on_the_special_function_unit);
    tcase_add_test(tests, reading_numbers);
}
