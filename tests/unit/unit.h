/* Helpers of the unit tests, which use the public API only. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <gpusem/gpusem.h>

#include <check.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* For loops: ck_assert reports to its parent process even when it holds, which is slow. */
#define REQUIRE(condition, ...)        \
    do {                               \
        if (!(condition))              \
            ck_abort_msg(__VA_ARGS__); \
    } while (0)

enum {
    MAX_SLOTS = 32,
    MAX_OPERANDS = 256,
};

void add_api_tests(TCase *tests);
void add_error_tests(TCase *tests);
void add_gcn_step_tests(TCase *tests);
void add_amd_step_tests(TCase *tests);
void add_host_state_tests(TCase *tests);
void add_mpfr_tests(TCase *tests);
void add_prepared_tests(TCase *tests);
void add_property_tests(TCase *tests);
void add_sass_tests(TCase *tests);
void add_sfu_tests(TCase *tests);
void add_shape_tests(TCase *tests);
void add_short_path_tests(TCase *tests);
void add_step_tests(TCase *tests);
void add_module_tests(TCase *tests);
void add_launch_tests(TCase *tests);
void add_name_tests(TCase *tests);
void add_operand_tests(TCase *tests);
void add_step_set_tests(TCase *tests);
void add_async_tests(TCase *tests);

/* ptx:sm_100a, at the best CPU level. Open during each test. */
extern gpusem_target *target;

gpusem_target *open_target(const char *name, gpusem_cpu cpu);

/* Makes another target the current one for the rest of the test. */
void use_target(const char *name);

/* Targets that together have every variant. A loop test takes one for each `_i`. */
#define FULL_TARGETS 5
/* They are followed by one of each later family of AMD's. */
#define ALL_FAMILIES 9
extern const char *const full_targets[ALL_FAMILIES];

gpusem_insn *parse(const char *text);

typedef void variant_visitor(const gpusem_insn *insn);

/* Visits a sample of every `step`-th variant, and always of each form's first. */
void for_each_sample(const gpusem_target *of, size_t step, uint64_t seed, bool evaluated_only,
                     variant_visitor *visit);

/* The same, for those that are evaluated. */
void for_each_variant(const gpusem_target *of, size_t step, uint64_t seed, variant_visitor *visit);

/* A test that filters or samples adds one here for each comparison that it really makes. */
extern size_t compared;
/* Fails if `compared` is below `least`, and starts the count again. */
void require_compared(size_t least);

static inline gpusem_slot slot_of(const gpusem_insn *insn, gpusem_direction direction, size_t index)
{
    gpusem_slot slot = {.size = sizeof slot};
    if (gpusem_insn_slot(insn, direction, index, &slot) != GPUSEM_OK)
        abort();
    return slot;
}

/* True if the instruction reaches neither other lanes nor memory. */
static inline bool is_per_thread(const gpusem_insn *insn)
{
    return !gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_CROSS_LANE) &&
           !gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_MAY_STORE);
}

/* The next row of a file in tests/data/, split at its tabs. False at the end. */
bool read_row(FILE *file, char (*line)[512], const char **fields, size_t count);

/* Evaluates on the native engine, and returns the first result. */
uint64_t evaluate(const gpusem_insn *insn, const uint64_t *inputs);

/* A whole table of special-function coefficients that approximate nothing, to be freed. */
char *noise_table(void);

uint64_t next_random(uint64_t *state);

static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* The next level that this CPU has, or GPUSEM_CPU_BEST after the last. */
static inline gpusem_cpu next_cpu(gpusem_cpu cpu)
{
    while (gpusem_cpu_name(++cpu)) {
        if (gpusem_cpu_available(cpu))
            return cpu;
    }
    return GPUSEM_CPU_BEST;
}

#endif
