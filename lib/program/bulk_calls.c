/* sm_120 has no instruction for a bulk or tensor load into another block. ptxas calls functions of the driver
 * instead, and these serve them by stepping the instruction that sm_90 has for it. */
#include "run.h"

#include <stdio.h>

/* The uniform registers that the instructions below name. */
enum {
    DESTINATION = 0,
    MBARRIER = 1,
    COORDINATES = 2,
    SOURCE = 8,
    SIZE_AND_MASK = 10,
};

static bool step_load(warp *caller, unsigned lane, const char *mnemonic, bool is_multicast,
                      uint32_t *uniforms)
{
    char text[64];
    snprintf(text, sizeof text, "%s%s [UR0], [UR8], UR10", mnemonic, is_multicast ? ".MULTICAST" : "");
    gpusem_insn *insn = NULL;
    gpusem_outcome outcome = {.size = sizeof outcome};
    gpusem_warp view = gpusem_view_of(caller, (position){0}, UINT64_C(1) << lane);
    view.uniforms = uniforms;
    view.defer = NULL;
    gpusem_status status = gpusem_insn_parse(caller->block->run->device->program->target, text, &insn, NULL);
    if (status == GPUSEM_OK)
        status = gpusem_step(insn, caller->block->run->given.engine, &view, &outcome);
    gpusem_insn_free(insn);
    return gpusem_check_step(caller, view.active, status, &outcome);
}

/* Takes the destination, the source, the size, the mask of blocks and the mbarrier. */
static bool load_bulk(warp *caller, unsigned lane, const uint64_t *arguments, bool is_multicast)
{
    uint32_t uniforms[GPUSEM_UNIFORM_WORDS] = {
        [DESTINATION] = (uint32_t)arguments[0],
        [MBARRIER] = (uint32_t)arguments[4],
        [SOURCE] = (uint32_t)arguments[1],
        [SOURCE + 1] = (uint32_t)(arguments[1] >> 32),
        [SIZE_AND_MASK] = (uint32_t)(arguments[3] << 16 | (arguments[2] / 16 & 0xffff)),
    };
    return step_load(caller, lane, "UBLKCP.S.G", is_multicast, uniforms);
}

/* Takes the destination, the map, five coordinates, the mask of blocks and the mbarrier. */
static bool load_tile(warp *caller, unsigned lane, const uint64_t *arguments, char rank, bool is_multicast)
{
    char mnemonic[16];
    snprintf(mnemonic, sizeof mnemonic, "UTMALDG.%cD", rank);
    uint32_t uniforms[GPUSEM_UNIFORM_WORDS] = {
        [DESTINATION] = (uint32_t)arguments[0],
        [MBARRIER] = (uint32_t)arguments[8],
        [SOURCE] = (uint32_t)arguments[1],
        [SOURCE + 1] = (uint32_t)(arguments[1] >> 32),
        [SIZE_AND_MASK] = (uint32_t)(arguments[7] << 16),
    };
    for (unsigned i = 0; i < 5; i++)
        uniforms[COORDINATES + i] = (uint32_t)arguments[2 + i];
    return step_load(caller, lane, mnemonic, is_multicast, uniforms);
}

bool gpusem_serve_bulk_load(warp *caller, unsigned lane, const char *name, const uint64_t *arguments)
{
    const char *tensor = strstr(name, "tensor_");
    const bool is_multicast = strstr(name, "multicast");
    return tensor ? load_tile(caller, lane, arguments, tensor[strlen("tensor_")], is_multicast)
                  : load_bulk(caller, lane, arguments, is_multicast);
}
