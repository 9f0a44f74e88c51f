/* A program is one member of a file, read for a target: its functions, their parameters, and its variables.
 * It is immutable, so threads may share it. */
#ifndef GPUSEM_PROGRAM_CODE_H
#define GPUSEM_PROGRAM_CODE_H

#include <gpusem/module.h>
#include <gpusem/program/file.h>

typedef struct gpusem_program gpusem_program;

typedef struct gpusem_program_options {
    size_t size;
    const char *target; /* NULL for the member's own */
    const gpusem_target_options *target_options;
    /* Where its variables start in global memory: a multiple of 4 GiB below 2^40, or 0 for the default. */
    uint64_t base;
} gpusem_program_options;

/* `options` may be NULL, here and below. An error in PTX has its line and column. */
GPUSEM_API gpusem_status gpusem_program_load(const gpusem_file *file, size_t member,
                                             const gpusem_program_options *options, gpusem_program **program,
                                             gpusem_error *error);

/* Loads the first member that gpusem_file_select() picks and that has the kernel, as
 * gpusem_program_find_kernel() finds it. */
GPUSEM_API gpusem_status gpusem_program_load_kernel(const gpusem_file *file, const char *kernel,
                                                    const gpusem_program_options *options,
                                                    gpusem_program **program, gpusem_error *error);

/* Free its devices first. NULL is allowed. */
GPUSEM_API void gpusem_program_free(gpusem_program *program);

GPUSEM_API const gpusem_target *gpusem_program_target(const gpusem_program *program);

/* NULL unless it is PTX. */
GPUSEM_API const gpusem_module *gpusem_program_module(const gpusem_program *program);

typedef struct gpusem_function {
    size_t size;
    const char *name;
    const char *section; /* NULL in PTX */
    /* Of its first instruction, as the vendor's disassembler counts: from the section's start in a cubin, and
     * in the image in a code object. In PTX it is the module's. */
    uint64_t address;
    uint64_t length;   /* in bytes, or for PTX in instructions */
    const void *bytes; /* as the file has them, without relocations; NULL for PTX */
    bool is_kernel;
    uint32_t registers; /* of each thread, in words; 0 if the file does not say */
    /* Of a kernel. */
    uint32_t parameter_count;
    uint64_t parameter_bytes;
    uint64_t parameter_address; /* a cubin: where they start in constant bank 0. Otherwise 0 */
    uint64_t shared_bytes;      /* without dynamic shared memory */
    uint64_t local_bytes;       /* of each thread, as far as the compiler knows them */
    uint32_t cluster[3];        /* the blocks that its clusters have to have, or zeros */
    bool counts_clusters;       /* its grid is given in clusters, and not in blocks */
} gpusem_function;

/* Those that the program defines, by index from 0; GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_program_function(const gpusem_program *program, size_t index,
                                                 gpusem_function *function);

/* By its whole name, or else by the plain name within a C++ symbol if only one kernel has it. Otherwise
 * GPUSEM_ERROR_UNKNOWN, with the kernels in the message. */
GPUSEM_API gpusem_status gpusem_program_find_kernel(const gpusem_program *program, const char *name,
                                                    size_t *index, gpusem_error *error);

typedef struct gpusem_kernel_parameter {
    size_t size;
    const char *name; /* NULL if the file does not say */
    uint64_t offset;  /* from the start of the kernel's parameters */
    uint64_t length;  /* in bytes */
} gpusem_kernel_parameter;

/* By index from 0; GPUSEM_END past the last. AMD's hidden arguments are the launch's, and are not listed. */
GPUSEM_API gpusem_status gpusem_program_parameter(const gpusem_program *program, size_t kernel, size_t index,
                                                  gpusem_kernel_parameter *parameter);

/* The contents of a constant bank of a cubin's kernel, without relocations, or NULL if it has no such bank.
 * Bank 0 has room for the parameters and for what gpusem_target_driver_constant() lists. */
GPUSEM_API const void *gpusem_program_bank(const gpusem_program *program, size_t kernel, uint32_t bank,
                                           uint64_t *length);

/* A variable that outlives a launch. */
typedef struct gpusem_global {
    size_t size;
    const char *name;
    gpusem_space space; /* global or constant */
    uint64_t address;   /* in a device's global memory, where a constant can be read too */
    uint64_t length;
} gpusem_global;

/* By index from 0; GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_program_global(const gpusem_program *program, size_t index,
                                               gpusem_global *global);

/* The source line of the instruction at an address of a function. False if the file does not say. */
GPUSEM_API bool gpusem_program_source(const gpusem_program *program, size_t function, uint64_t address,
                                      const char **path, uint32_t *line);

#endif
