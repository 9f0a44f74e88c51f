/* DPP: which lane each lane takes its first source from. */
#include "semantics/reference/instruction.h"

enum {
    QUAD = 4,
    ROW = 16,
    WAVE = 64,
    OUTSIDE = -1,
};

/* Position `wanted` of the group of `size` lanes that this lane is in. */
static int within(int lane, int size, int wanted)
{
    return wanted >= 0 && wanted < size ? lane - lane % size + wanted : OUTSIDE;
}

/* The _dpp form of every VOP1 and VOP2 instruction. The Vega manual, 13.3.9. A shift to the left
 * reads from a higher lane. */
int gpusem_ref_dpp_source(const sem_dpp *dpp, int lane)
{
    switch ((enum sem_dpp_kind)dpp->kind) {
    case SEM_DPP_QUAD_PERM:
        return within(lane, QUAD, dpp->argument >> 2 * (lane % QUAD) & 3);
    case SEM_DPP_ROW_SHL:
        return within(lane, ROW, lane % ROW + (int)dpp->argument);
    case SEM_DPP_ROW_SHR:
        return within(lane, ROW, lane % ROW - (int)dpp->argument);
    case SEM_DPP_ROW_ROR:
        return within(lane, ROW, (lane + ROW - (int)dpp->argument) % ROW);
    case SEM_DPP_WAVE_SHL:
        return within(lane, WAVE, lane + 1);
    case SEM_DPP_WAVE_ROL:
        return within(lane, WAVE, (lane + 1) % WAVE);
    case SEM_DPP_WAVE_SHR:
        return within(lane, WAVE, lane - 1);
    case SEM_DPP_WAVE_ROR:
        return within(lane, WAVE, (lane + WAVE - 1) % WAVE);
    case SEM_DPP_ROW_MIRROR:
        return within(lane, ROW, ROW - 1 - lane % ROW);
    case SEM_DPP_ROW_HALF_MIRROR:
        return within(lane, ROW / 2, ROW / 2 - 1 - lane % (ROW / 2));
    case SEM_DPP_ROW_BCAST15:
        return lane < ROW ? OUTSIDE : within(lane - ROW, ROW, ROW - 1);
    case SEM_DPP_ROW_BCAST31:
        return lane < 2 * ROW ? OUTSIDE : 2 * ROW - 1;
    default:
        return OUTSIDE;
    }
}

bool gpusem_ref_dpp_enables(const sem_dpp *dpp, unsigned lane)
{
    const unsigned row = lane / ROW;
    const unsigned bank = lane % ROW / QUAD;
    return (dpp->row_mask >> row & 1) && (dpp->bank_mask >> bank & 1);
}
