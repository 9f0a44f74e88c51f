/* The names of numbered registers. Files are gpusem_register_file. */
#ifndef LIB_CORE_REGISTERS_H
#define LIB_CORE_REGISTERS_H

#include "lib/util/text.h"
#include "tables/architecture.h"

typedef struct register_file {
    const char *names; /* each `width` bytes from the last */
    uint32_t width, count;
    const char *zero; /* the name of RZ or its like */
} register_file;

extern const register_file gpusem_register_files[REGISTER_FILES] __attribute__((visibility("hidden")));

/* NULL if no chip has such a register. The number of a zero register depends on the chip. */
static inline const char *gpusem_register_name(unsigned file, size_t number)
{
    if (file >= REGISTER_FILES || number >= gpusem_register_files[file].count)
        return NULL;
    const char *name = gpusem_register_files[file].names + number * gpusem_register_files[file].width;
    return *name ? name : NULL;
}

/* As on the chips that have s104, s105 and 16 trap temporaries. */
const char *gpusem_later_scalar_name(size_t number);

/* A numbered register or the zero register; NULL if this chip has neither. */
static inline const char *register_name_on(const architecture *arch, unsigned file, size_t number)
{
    if (number < arch->registers[file])
        return gpusem_register_name(file, number);
    return number == arch->zero_registers[file] ? gpusem_register_files[file].zero : NULL;
}

bool gpusem_read_register(const architecture *arch, span name, unsigned file, uint32_t *number);

#endif
