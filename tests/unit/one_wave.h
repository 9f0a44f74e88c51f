/* Helpers for the tests that step one of AMD's waves. */
#ifndef TESTS_UNIT_ONE_WAVE_H
#define TESTS_UNIT_ONE_WAVE_H

#include "one_warp.h"

enum {
    BASE = 0x100, /* of the buffer */
};

static inline void set_exec(uint64_t lanes)
{
    memcpy(&on->files.u[GPUSEM_SCALAR_EXEC], &lanes, sizeof lanes);
}

static inline void set_buffer(uint32_t stride, uint32_t records, uint32_t flags)
{
    memcpy(on->files.u, (const uint32_t[]){BASE, stride << 16, records, flags}, 16);
}

#endif
