/* Which lane each lane of a DPP instruction takes its first source from. */
#include "lib/gcn/gcn.h"

enum route_kind {
    QUAD_PERMUTE,
    ROW_LEFT,
    ROW_RIGHT,
    ROW_ROTATE_RIGHT,
    WAVE_LEFT,
    WAVE_ROTATE_LEFT,
    WAVE_RIGHT,
    WAVE_ROTATE_RIGHT,
    ROW_MIRROR,
    HALF_ROW_MIRROR,
    BROADCAST_15,
    BROADCAST_31,
};

static unsigned origin_of(unsigned kind, unsigned control, unsigned lane)
{
    const unsigned row = lane & ~15U;
    const unsigned count = control % 16;
    switch (kind) {
    case QUAD_PERMUTE:
        return (lane & ~3U) | (control >> 2 * (lane % 4) & 3);
    case ROW_LEFT:
        return lane % 16 + count < 16 ? lane + count : NO_LANE;
    case ROW_RIGHT:
        return lane % 16 >= count ? lane - count : NO_LANE;
    case ROW_ROTATE_RIGHT:
        return row | (lane - count) % 16;
    case WAVE_LEFT:
        return lane + 1;
    case WAVE_ROTATE_LEFT:
        return (lane + 1) % WAVE_LANES;
    case WAVE_RIGHT:
        return lane - 1;
    case WAVE_ROTATE_RIGHT:
        return (lane - 1) % WAVE_LANES;
    case ROW_MIRROR:
        return lane ^ 15;
    case HALF_ROW_MIRROR:
        return lane ^ 7;
    case BROADCAST_15:
        return row - 1;
    default:
        return lane >= 32 ? 31 : NO_LANE;
    }
}

void gpusem_gcn_plan_route(const gcn_view *view, wave_plan *plan)
{
    const uint32_t control = gpusem_gcn_setting(view, "route");
    const table_name *named = name_of(gpusem_gcn_parameter(view->form, "route")->place, control);
    const uint32_t rows = gpusem_gcn_setting(view, "row_mask");
    const uint32_t banks = gpusem_gcn_setting(view, "bank_mask");
    plan->reads_zero = gpusem_gcn_setting(view, "bound_ctrl");
    for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
        const unsigned origin = origin_of(named ? named->meaning : QUAD_PERMUTE, control, lane);
        plan->origins[lane] = (uint8_t)(origin < WAVE_LANES ? origin : NO_LANE);
        plan->enabled |= (uint64_t)(rows >> lane / 16 & banks >> lane / 4 % 4 & 1) << lane;
    }
}
