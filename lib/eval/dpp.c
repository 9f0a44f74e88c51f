/* The native engine's table of the lane that each lane of a DPP instruction reads. */
#include "lib/eval/eval.h"

/* The lane that `lane` reads, which may be past either end of the wave. Where an operand selects the lane,
 * this is the first of its row. */
static unsigned source_lane(const sem_dpp *dpp, unsigned lane)
{
    const unsigned row = lane & ~15U;
    const unsigned count = dpp->argument;
    switch ((enum sem_dpp_kind)dpp->kind) {
    case SEM_DPP_QUAD_PERM:
        return (lane & ~3U) | (dpp->argument >> 2 * (lane % 4) & 3U);
    case SEM_DPP_ROW_SHL:
        return lane % 16 + count < 16 ? lane + count : NO_LANE;
    case SEM_DPP_ROW_SHR:
        return lane % 16 >= count ? lane - count : NO_LANE;
    case SEM_DPP_ROW_ROR:
        return row | (lane - count) % 16;
    case SEM_DPP_WAVE_SHL:
        return lane + 1;
    case SEM_DPP_WAVE_ROL:
        return (lane + 1) % SEM_MAX_LANES;
    case SEM_DPP_WAVE_SHR:
        return lane - 1;
    case SEM_DPP_WAVE_ROR:
        return (lane - 1) % SEM_MAX_LANES;
    case SEM_DPP_ROW_MIRROR:
        return lane ^ 15;
    case SEM_DPP_ROW_HALF_MIRROR:
        return lane ^ 7;
    case SEM_DPP_ROW_BCAST15:
        return row - 1;
    case SEM_DPP_ROW_BCAST31:
        return lane >= 32 ? 31 : NO_LANE;
    case SEM_DPP_ROW_SHARE:
        return row | count;
    case SEM_DPP_ROW_XMASK:
        return lane ^ count;
    case SEM_DPP_EIGHT:
        return (lane & ~7U) | (dpp->argument >> 3 * (lane % 8) & 7U);
    case SEM_DPP_OTHER_ROW:
        return lane ^ 16;
    case SEM_DPP_OTHER_HALF:
        return lane ^ 32;
    case SEM_DPP_SELECT_IN_ROW:
        return row;
    case SEM_DPP_SELECT_ACROSS_ROWS:
        return row ^ 16;
    default:
        return NO_LANE;
    }
}

void gpusem_plan_dpp(gpusem_insn *insn)
{
    const sem_dpp *dpp = &insn->wave.dpp;
    for (unsigned lane = 0; lane < SEM_MAX_LANES; lane++) {
        const unsigned source = source_lane(dpp, lane);
        insn->dpp_sources[lane] = (uint8_t)(source < SEM_MAX_LANES ? source : NO_LANE);
        insn->dpp_enabled |=
            (uint64_t)(dpp->row_mask >> lane % insn->wave.lanes / 16 & dpp->bank_mask >> lane / 4 % 4 & 1)
            << lane;
    }
}
