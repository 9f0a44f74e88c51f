/* The stand-in driver's kernel interpreter. */
#ifndef TESTS_DOUBLE_INTERPRETER_H
#define TESTS_DOUBLE_INTERPRETER_H

#include <gpusem/gpusem.h>

/* Runs a straight-line kernel, which has two 64-bit parameters. False if it cannot. */
bool interpret(const gpusem_target *target, const char *kernel, unsigned blocks, unsigned threads,
               const uint64_t arguments[2]);

#endif
