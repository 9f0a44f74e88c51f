/* The targets of libFuzzer. Each takes any bytes, and aborts if a law does not hold. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <gpusem/gpusem.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bytes have a NUL after them. */
typedef void fuzz_function(const gpusem_target *target, const char *data, size_t size);
fuzz_function fuzz_text, fuzz_bytes, fuzz_listing, fuzz_vectors, fuzz_step, fuzz_binary, fuzz_launch;

static inline void require(bool holds, const char *law, const gpusem_insn *insn)
{
    if (holds)
        return;
    /* Standard error is closed, for the sake of the command's messages. */
    FILE *log = fopen("broken-law.txt", "a");
    fprintf(log, "%s: %s\n", insn ? gpusem_insn_text(insn) : "", law);
    fclose(log);
    abort();
}

typedef struct unread {
    const char *data;
    size_t size;
} unread;

gpusem_read_function read_some;

#endif
