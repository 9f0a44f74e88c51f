/* Where a warp's lanes stand. The lanes at one position are a group. */
#ifndef LIB_PROGRAM_GROUPS_H
#define LIB_PROGRAM_GROUPS_H

#include "run.h"

static inline bool is_same(position one, position other)
{
    return one.insn == other.insn && one.depth == other.depth && one.frame == other.frame;
}

static inline void leave_groups(warp *of, uint64_t lanes)
{
    for (unsigned i = of->group_count; i-- > 0;) {
        of->groups[i].lanes &= ~lanes;
        if (!of->groups[i].lanes)
            of->groups[i] = of->groups[--of->group_count];
    }
}

static inline void move(warp *of, uint64_t lanes, position to)
{
    if (!lanes)
        return;
    if (of->group_count == 1 && of->groups->lanes == lanes) {
        of->groups->at = to;
        return;
    }
    leave_groups(of, lanes);
    unsigned i = 0;
    while (i < of->group_count && !is_same(of->groups[i].at, to))
        i++;
    if (i == of->group_count)
        of->groups[of->group_count++] = (group){0, to};
    of->groups[i].lanes |= lanes;
}

static inline position at_index(position from, size_t insn)
{
    return (position){(uint32_t)insn, from.depth, from.frame};
}

static inline group group_of(const warp *of, unsigned lane)
{
    const group *found = of->groups;
    while (!(found->lanes >> lane & 1))
        found++;
    return *found;
}

#endif
