/* A warp for the tests of step, whose memory and special registers are recorded. */
#ifndef TESTS_UNIT_WARP_H
#define TESTS_UNIT_WARP_H

#include "unit.h"

enum {
    FILE_WORDS = 388, /* up to the accumulators that samples have */
    PREDICATES = 16,
    MEMORY_BYTES = 4096,
};

#define SHARED_WINDOW (UINT64_C(1) << 40)

typedef struct register_files {
    uint32_t r[FILE_WORDS][64];
    uint32_t p[PREDICATES];
    uint32_t u[GPUSEM_UNIFORM_WORDS];
} register_files;

typedef struct test_warp {
    register_files files;
    gpusem_warp view;
    gpusem_outcome outcome;
    unsigned char memory[GPUSEM_SPACE_TENSOR + 1][MEMORY_BYTES]; /* anything beyond is refused */
    unsigned transfers;
} test_warp;

/* For the current target, with every lane active. Byte i of each space is i modulo 251, and the registers
 * are zero, but for EXEC, M0 and MODE. To be freed. */
test_warp *new_warp(void);

gpusem_status read_module(const char *text, gpusem_module **module, gpusem_error *error);

/* A kernel with these statements. Its first registers are r0 to r7, and then the wide w0 to w3; its
 * predicates after the carry are p1 and p2. */
gpusem_module *kernel_of(const char *statements);

/* Visits a PTX instruction as a module has it, with its registers declared and its other names as labels. */
void visit_in_module(const gpusem_insn *insn, variant_visitor *visit);

/* Steps one line of the current target, and returns the kind of its outcome. */
gpusem_outcome_kind step_line(test_warp *on, const char *line);
gpusem_status try_line(test_warp *on, const char *line);

/* Where an access's registers start among the words of `r`. */
static inline size_t first_word_of(const gpusem_access *access)
{
    return access->first + (access->file == GPUSEM_FILE_ACCUMULATOR ? 256 : 0);
}

static inline bool has_lanes(const gpusem_access *access)
{
    return access->file == GPUSEM_FILE_GENERAL || access->file == GPUSEM_FILE_VECTOR ||
           access->file == GPUSEM_FILE_ACCUMULATOR;
}

/* Lane i gets first + i * step. */
void fill_register(test_warp *on, unsigned number, uint32_t first, uint32_t step);

static inline bool target_is(const char *prefix)
{
    return strncmp(gpusem_target_name(target), prefix, strlen(prefix)) == 0;
}

#endif
