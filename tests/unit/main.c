/* The unit tests' entry point, and the helpers that unit.h declares. */
#include "unit.h"

gpusem_target *target;
size_t compared;
const char *const full_targets[] = {"ptx:sm_100a",        "sass:sm_86",  "gcn:gfx600",
                                    "gcn:gfx700",         "gcn:gfx803",  "gcn:gfx950",
                                    "gcn:gfx1010:wave64", "gcn:gfx1100", "gcn:gfx1201"};

gpusem_target *open_target(const char *name, gpusem_cpu cpu)
{
    const gpusem_target_options options = {sizeof options, cpu, ""};
    gpusem_target *opened = NULL;
    ck_assert_int_eq(gpusem_target_open(name, &options, &opened, NULL), GPUSEM_OK);
    return opened;
}

void use_target(const char *name)
{
    gpusem_target_free(target);
    target = open_target(name, GPUSEM_CPU_BEST);
}

gpusem_insn *parse(const char *text)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_insn *insn = NULL;
    REQUIRE(gpusem_insn_parse(target, text, &insn, &error) == GPUSEM_OK, "%s: %s", text, error.message);
    return insn;
}

void for_each_sample(const gpusem_target *of, size_t step, uint64_t seed, bool evaluated_only,
                     variant_visitor *visit)
{
    const gpusem_form *form = NULL;
    size_t visited = 0;
    for (size_t i = 0; (form = gpusem_target_form(of, i)); i++) {
        for (size_t variant = 0; variant < gpusem_form_variant_count(form, of); variant += step) {
            gpusem_insn *insn = NULL;
            REQUIRE(gpusem_insn_sample(of, form, variant, seed * ++visited, &insn) == GPUSEM_OK, "%s",
                    gpusem_form_name(form));
            if (!evaluated_only ||
                gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE) != GPUSEM_GRADE_DESCRIBED)
                visit(insn);
            gpusem_insn_free(insn);
        }
    }
    ck_assert_uint_gt(visited, 900);
}

void for_each_variant(const gpusem_target *of, size_t step, uint64_t seed, variant_visitor *visit)
{
    for_each_sample(of, step, seed, true, visit);
}

void require_compared(size_t least)
{
    ck_assert_uint_ge(compared, least);
    compared = 0;
}

uint64_t evaluate(const gpusem_insn *insn, const uint64_t *inputs)
{
    uint64_t outputs[MAX_SLOTS];
    REQUIRE(gpusem_eval(insn, GPUSEM_ENGINE_NATIVE, inputs, outputs) == GPUSEM_OK, "%s",
            gpusem_insn_text(insn));
    return outputs[0];
}

bool read_row(FILE *file, char (*line)[512], const char **fields, size_t count)
{
    ck_assert_ptr_nonnull(file);
    if (!fgets(*line, sizeof *line, file))
        return false;
    char *at = *line;
    for (size_t i = 0; i < count; i++) {
        fields[i] = at;
        at += strcspn(at, "\t\n");
        if (*at)
            *at++ = '\0';
    }
    return true;
}

uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return *state ^ *state >> 29;
}

static void set_up(void)
{
    target = open_target("ptx:sm_100a", GPUSEM_CPU_BEST);
}

static void tear_down(void)
{
    gpusem_target_free(target);
}

/* Runs the group that argv[1] names, or all, and reports in TAP. */
int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*add)(TCase *tests);
    } groups[] = {
        {"api", add_api_tests},
        {"errors", add_error_tests},
        {"host_state", add_host_state_tests},
        {"properties", add_property_tests},
        {"sass", add_sass_tests},
        {"sfu", add_sfu_tests},
        {"shapes", add_shape_tests},
        {"short_paths", add_short_path_tests},
        {"step", add_step_tests},
        {"gcn_step", add_gcn_step_tests},
        {"amd_step", add_amd_step_tests},
        {"module", add_module_tests},
        {"names", add_name_tests},
        {"operands", add_operand_tests},
        {"prepared", add_prepared_tests},
        {"step_sets", add_step_set_tests},
        {"async", add_async_tests},
#ifdef WITH_PROGRAM
        {"launch", add_launch_tests},
#endif
#ifdef WITH_MPFR
        {"mpfr", add_mpfr_tests},
#endif
    };
    Suite *suite = suite_create("unit");
    for (size_t i = 0; i < LENGTH(groups); i++) {
        TCase *tests = tcase_create(groups[i].name);
        tcase_set_timeout(tests, 600);
        tcase_add_checked_fixture(tests, set_up, tear_down);
        groups[i].add(tests);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_set_tap(runner, "-");
    srunner_run(runner, NULL, argc > 1 ? argv[1] : NULL, CK_SILENT);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? 0 : 1;
}
