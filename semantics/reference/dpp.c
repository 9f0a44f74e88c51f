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

/* The lane at position `wanted` of the other group in this lane's pair of groups. */
static int across(int lane, int size, int wanted)
{
    return within(lane / size % 2 ? lane - size : lane + size, size, wanted);
}

/* Every _dpp form, and the v_permlane instructions. The Vega manual, 13.3.9; RDNA4 7.9. A shift to the left
 * reads from a higher lane. */
int gpusem_ref_dpp_source(const sem_dpp *dpp, int lane, int selected)
{
    const int argument = (int)dpp->argument;
    switch ((enum sem_dpp_kind)dpp->kind) {
    case SEM_DPP_QUAD_PERM:
        return within(lane, QUAD, argument >> 2 * (lane % QUAD) & 3);
    case SEM_DPP_ROW_SHL:
        return within(lane, ROW, lane % ROW + argument);
    case SEM_DPP_ROW_SHR:
        return within(lane, ROW, lane % ROW - argument);
    case SEM_DPP_ROW_ROR:
        return within(lane, ROW, (lane + ROW - argument) % ROW);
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
    case SEM_DPP_ROW_SHARE:
        return within(lane, ROW, argument);
    case SEM_DPP_ROW_XMASK:
        return within(lane, ROW, lane % ROW ^ argument);
    case SEM_DPP_EIGHT:
        return within(lane, 8, argument >> 3 * (lane % 8) & 7);
    case SEM_DPP_OTHER_ROW:
        return across(lane, ROW, lane % ROW);
    case SEM_DPP_OTHER_HALF:
        return across(lane, WAVE / 2, lane % (WAVE / 2));
    case SEM_DPP_SELECT_IN_ROW:
        return within(lane, ROW, selected);
    case SEM_DPP_SELECT_ACROSS_ROWS:
        return across(lane, ROW, selected);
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
