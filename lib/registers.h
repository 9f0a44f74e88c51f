/* The names of numbered registers. Files are gpusem_register_file. */
#ifndef LIB_REGISTERS_H
#define LIB_REGISTERS_H

#include "lib/text.h"

/* The number of RZ, PT and their uniform twins, which is the highest. UINT32_MAX if the file has none. */
uint32_t gpusem_constant_register(unsigned file);

/* NULL if there is no such register. */
const char *gpusem_register_name(unsigned file, size_t number);

bool gpusem_read_register(span name, unsigned file, uint32_t *number);

#endif
