/* The command line, files and trace of `gpusem run`, which the example minisim shares. Whatever fails here
 * prints a message and ends the program: with status 2 for wrong usage, and otherwise 1. */
#ifndef CLI_RUN_REQUEST_H
#define CLI_RUN_REQUEST_H

#include <gpusem/program.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUN_HELP                                                                                           \
    "An ARGUMENT is a number: u8:N, u16:N, u32:N, u64:N, f32:X or f64:X; or value:PATH, a file's bytes;\n" \
    "or the address of a buffer: in:PATH, inout:PATH, or out:BYTES:PATH, which starts as zeros.\n\n"       \
    "  -t TARGET          which code to run, if FILE has several targets\n"                                \
    "  --grid X[,Y[,Z]]   blocks; the default is 1\n"                                                      \
    "  --block X[,Y[,Z]]  threads in each; the default is 32\n"                                            \
    "  --shared BYTES     dynamic shared memory\n"                                                         \
    "  --stack BYTES      of each thread, for recursion and alloca\n"                                      \
    "  --heap BYTES       for malloc; the default is 8 MiB\n"                                              \
    "  --cooperative      runs all blocks at once, for a grid-wide barrier\n"                              \
    "  --cluster X,Y,Z    blocks in a cluster; the default is the kernel's own, or no clusters\n"          \
    "  --late             asynchronous work ends only when something waits for it\n"                       \
    "  --jobs N           threads that run blocks; the default is 1\n"                                     \
    "  --engine NAME      native or reference\n"                                                           \
    "  --cpu LEVEL        the host instructions that the native engine may use\n"                          \
    "  --sfu-table PATH   the special-function unit's coefficients, or 'none'\n"                           \
    "  --limit N          gives up after N warp instructions; the default is 1e9\n"                        \
    "  --lane-major       keeps each lane's registers together\n"                                          \
    "  --trace            prints each instruction, with its first lane's registers\n"                      \
    "  --count            prints how many warp instructions ran\n"

typedef struct bytes {
    unsigned char *data;
    size_t size;
} bytes;

/* A number or a file that the command line gives. */
typedef struct given_value {
    const char *global; /* the variable that it is for; NULL for an argument and for the run's own files */
    const char *path;   /* NULL for a number */
    bool is_read, is_written;
    bytes contents;
} given_value;

typedef struct request {
    const char *name; /* of the command, for messages */
    bool takes_globals;

    const char *path, *kernel;
    const char *sfu_path;
    gpusem_target_options target_options;
    gpusem_program_options options;
    gpusem_launch launch; /* with all but the kernel's index */
    bool counts;
    given_value *values;
    size_t value_count;
} request;

/* Fills in a request that has its first two members, and reads its input files. `words` ends with NULL. */
void read_request(request *made, char **words, const char *usage);

/* After a whole run: writes the outputs and any count, and frees the request. */
void finish_request(request *done, uint64_t instructions);

_Noreturn void fail(const request *of, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Zeroed. */
void *allocate(const request *of, size_t count, size_t size);

/* files.c. A NUL follows the contents. */
bytes read_file(const request *of, const char *path);

/* Fails if an output would overwrite another of the files. */
void check_files(const request *of);
void write_outputs(const request *of);

/* Fails if standard output could not be written. */
void flush_printed(const request *of);

/* trace.c. The context is the request. */
gpusem_instruction_hook trace_reads, trace_writes;

#endif
