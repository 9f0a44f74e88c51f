/* Reads the name of a numbered register, such as R12 or UP0. */
#include "lib/core/registers.h"

#define TEN(stem) \
    stem "0", stem "1", stem "2", stem "3", stem "4", stem "5", stem "6", stem "7", stem "8", stem "9"
#define FIFTY(stem) TEN(stem "1"), TEN(stem "2"), TEN(stem "3"), TEN(stem "4"), TEN(stem "5")
#define NINETY(stem) FIFTY(stem), TEN(stem "6"), TEN(stem "7"), TEN(stem "8"), TEN(stem "9")
#define FIRST_255(stem)                                                                                 \
    TEN(stem), NINETY(stem), TEN(stem "10"), NINETY(stem "1"), TEN(stem "20"), TEN(stem "21"),          \
        TEN(stem "22"), TEN(stem "23"), TEN(stem "24"), stem "250", stem "251", stem "252", stem "253", \
        stem "254"

typedef char register_name[sizeof "UR254"];

static const register_name general[] = {FIRST_255("R")};
static const register_name uniform[] = {FIRST_255("UR")};
static const register_name predicates[] = {"P0", "P1", "P2", "P3", "P4", "P5", "P6"};
static const register_name uniform_predicates[] = {"UP0", "UP1", "UP2", "UP3", "UP4", "UP5", "UP6"};
static const register_name barriers[16] = {TEN("B"), "B10", "B11", "B12", "B13", "B14", "B15"};

static const register_name vectors[] = {FIRST_255("v"), "v255"};
static const register_name accumulators[] = {FIRST_255("a"), "a255"};
static const char scalars[][sizeof "src_pops_exiting_wave_id"] = {TEN("s"),
                                                                  NINETY("s"),
                                                                  "s100",
                                                                  "s101",
                                                                  "s102",
                                                                  "s103",
                                                                  "flat_scratch_lo",
                                                                  "flat_scratch_hi",
                                                                  "vcc_lo",
                                                                  "vcc_hi",
                                                                  "tba_lo",
                                                                  "tba_hi",
                                                                  "tma_lo",
                                                                  "tma_hi",
                                                                  TEN("ttmp"),
                                                                  "ttmp10",
                                                                  "ttmp11",
                                                                  "m0",
                                                                  "",
                                                                  "exec_lo",
                                                                  "exec_hi",
                                                                  "scc",
                                                                  "mode",
                                                                  "xnack_mask_lo",
                                                                  "xnack_mask_hi",
                                                                  "flat_scratch_lo",
                                                                  "flat_scratch_hi",
                                                                  "src_shared_base_lo",
                                                                  "src_shared_base_hi",
                                                                  "src_shared_limit_lo",
                                                                  "src_shared_limit_hi",
                                                                  "src_private_base_lo",
                                                                  "src_private_base_hi",
                                                                  "src_private_limit_lo",
                                                                  "src_private_limit_hi",
                                                                  "src_pops_exiting_wave_id"};

const char *gpusem_later_scalar_name(size_t number)
{
    static const char names[][sizeof "ttmp15"] = {"s104",      "s105",   "vcc_lo", "vcc_hi",
                                                  TEN("ttmp"), "ttmp10", "ttmp11", "ttmp12",
                                                  "ttmp13",    "ttmp14", "ttmp15"};
    return number >= GPUSEM_SCALAR_FLAT_SCRATCH && number < GPUSEM_SCALAR_M0
               ? names[number - GPUSEM_SCALAR_FLAT_SCRATCH]
               : gpusem_register_name(GPUSEM_FILE_SCALAR, number);
}

#define FILE_OF(names, zero)                                                          \
    {                                                                                 \
        (const char *)(names), sizeof *(names), sizeof(names) / sizeof *(names), zero \
    }

const register_file gpusem_register_files[] = {
    [GPUSEM_FILE_GENERAL] = FILE_OF(general, "RZ"),
    [GPUSEM_FILE_PREDICATE] = FILE_OF(predicates, "PT"),
    [GPUSEM_FILE_UNIFORM] = FILE_OF(uniform, "URZ"),
    [GPUSEM_FILE_UNIFORM_PREDICATE] = FILE_OF(uniform_predicates, "UPT"),
    [GPUSEM_FILE_BARRIER] = FILE_OF(barriers, NULL),
    [GPUSEM_FILE_VECTOR] = FILE_OF(vectors, NULL),
    [GPUSEM_FILE_SCALAR] = FILE_OF(scalars, NULL),
    [GPUSEM_FILE_ACCUMULATOR] = FILE_OF(accumulators, NULL),
};

bool gpusem_read_register(const architecture *arch, span name, unsigned file, uint32_t *number)
{
    if (name.length < 2 || name.length >= sizeof(register_name))
        return false;
    *number = is_digit(name.text[name.length - 1]) ? 0 : arch->zero_registers[file];
    for (size_t i = 0; i < name.length; i++)
        *number = is_digit(name.text[i]) ? 10 * *number + digit_value(name.text[i]) : *number;
    const char *known = register_name_on(arch, file, *number);
    return known && span_is(name, known);
}
