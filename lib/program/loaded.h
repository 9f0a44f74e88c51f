/* A program as its readers leave it. */
#ifndef LIB_PROGRAM_LOADED_H
#define LIB_PROGRAM_LOADED_H

#include "descriptor.h"
#include "elf_image.h"
#include "places.h"

/* Global memory is handed out in slots of 4 GiB. Four of them are the windows of other spaces. */
#define SLOT_BYTES (UINT64_C(1) << 32)
#define WINDOWS \
    ((gpusem_windows){0x100 * SLOT_BYTES, 0x101 * SLOT_BYTES, 0x102 * SLOT_BYTES, 0x103 * SLOT_BYTES})

enum {
    FIRST_WINDOW_SLOT = 0x100,
    SLOT_AFTER_WINDOWS = 0x104,
    MAX_PARAMETER_BYTES = 1 << 16,
    MAX_SHARED_BYTES = 1 << 24,
    RESERVED_SHARED_BYTES = 1024, /* from sm_90, the driver's part of a cubin's shared memory */
};

typedef struct loaded_function {
    gpusem_function shown;
    gpusem_kernel_parameter *parameters; /* owned */
    size_t section;
    size_t symbol;
    uint64_t header_bytes;        /* between its symbol and its code */
    uint64_t entry;               /* its address in a launch */
    bool uses_pairs;              /* cubin: of cta_group::2 */
    kernel_descriptor descriptor; /* AMD: all zeros if it has none */
    bytes metadata;               /* AMD: the kernel's entry in the note, or empty */
} loaded_function;

typedef struct jump_note jump_note;
typedef struct line_row line_row;

struct gpusem_program {
    gpusem_member_kind kind;
    char *name;
    bytes file;
    elf_image elf;
    uint64_t *section_addresses; /* of a cubin's sections in a launch */
    gpusem_target *target;
    gpusem_module *module;
    uint64_t base;
    uint64_t constants; /* the address of the user's constant variables, in PTX and cubins */
    loaded_function *functions;
    size_t function_count;
    gpusem_global *globals;
    size_t global_count;
    const loaded_function **by_address; /* the functions, by section and address */
    gpusem_code_range *ranges;
    jump_note *notes;
    line_row *rows;
    char **paths; /* of the source files and their folders */
    size_t range_count, note_count, row_count, path_count;
};

/* Each lists the functions and the globals of a program that has its file and its target. */
gpusem_status gpusem_read_ptx(gpusem_program *program, gpusem_error *error);
gpusem_status gpusem_read_cubin(gpusem_program *program, gpusem_error *error);
gpusem_status gpusem_read_code_object(gpusem_program *program, gpusem_error *error);

/* Gives a code object the target of its kernels' wave size. One that the options name has to have that size.
 */
gpusem_status gpusem_settle_wave_size(gpusem_program *program, const gpusem_program_options *options,
                                      gpusem_error *error);

/* Each adds to a program that has its functions. */
gpusem_status gpusem_list_ranges(gpusem_program *program, gpusem_error *error);
gpusem_status gpusem_note_jumps(gpusem_program *program, gpusem_error *error);
gpusem_status gpusem_read_lines(gpusem_program *program, gpusem_error *error);

/* False for a NULL instruction too. */
static inline bool has_attribute(const gpusem_insn *insn, gpusem_attribute attribute)
{
    return gpusem_insn_attribute(insn, attribute) > 0;
}

/* Makes room for a function and a global for each of so many symbols. */
gpusem_status gpusem_reserve_symbols(gpusem_program *program, size_t count, gpusem_error *error);

/* Appends the function that starts `skipped` bytes into an ELF symbol. NULL if it is not within its section.
 */
loaded_function *gpusem_add_elf_function(gpusem_program *program, size_t symbol, uint64_t skipped);

/* The address of the program's own slot number `index`. */
static inline uint64_t program_slot(const gpusem_program *program, size_t index)
{
    const uint64_t slot = program->base / SLOT_BYTES + index;
    const bool passes_windows = program->base / SLOT_BYTES < FIRST_WINDOW_SLOT && slot >= FIRST_WINDOW_SLOT;
    return (slot + (passes_windows ? SLOT_AFTER_WINDOWS - FIRST_WINDOW_SLOT : 0)) * SLOT_BYTES;
}

#define FAIL_DAMAGED(error, program, cause) \
    FAIL(error, GPUSEM_ERROR_FORMAT, "%s is damaged: %s", (program)->name, cause)

/* The number of a cubin's section .nv.constantN or .nv.constantN.KERNEL, or -1. */
int gpusem_bank_of(const elf_section *section);

/* Whether a cubin's section belongs to one kernel, whose code section its sh_info then names. */
static inline bool is_of_a_function(const elf_section *section)
{
    return strchr(section->name + strlen(".nv."), '.') && section->header.sh_info;
}

#endif
