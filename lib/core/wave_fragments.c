/* The layouts are those of AMD's matrix instruction calculator. It lacks gfx950, whose layouts are
 * rocjitsu's. In all of them the low bits of a lane's number are a row of A, or a column of B, C and D. */
#include "lib/core/wave_fragments.h"

#include "semantics/matrix.h"

enum {
    WMMA_SIDE = 16
};

/* The remainder by a power of two. The quotient stays in `number`. */
static unsigned take(unsigned *number, unsigned count)
{
    const unsigned taken = *number & (count - 1);
    *number >>= __builtin_ctz(count);
    return taken;
}

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

wave_fragment gpusem_wave_fragment(const meaning *of, unsigned lanes, gpusem_matrix_role role)
{
    const sem_op *op = &of->op;
    const sem_format *format = sem_format_of(element_type_of(op, role));
    const bool is_factor = role <= GPUSEM_MATRIX_B;
    const bool is_repeated = of->fragments == FRAGMENTS_REPEATED;
    wave_fragment made = {of, role, lanes, lanes, of->blocks ? of->blocks : 1, 0, format->storage};
    const unsigned all = made.products * op->m *
                         (role == GPUSEM_MATRIX_A ? sem_products(op)
                          : is_factor             ? op->k
                                                  : op->n);
    if (format->bits == 6)
        made.element_bits = 6;
    if (is_repeated && !is_factor)
        made.element_bits = 32;
    /* No lane has less than a register. */
    made.distinct_lanes = smaller(is_repeated && is_factor ? WMMA_SIDE : lanes, all * made.element_bits / 32);
    made.elements = all >> __builtin_ctz(made.distinct_lanes);
    return made;
}

/* On gfx12 in a wave of 64, the lanes from 32 up come before those from 16 up. */
static unsigned with_halves_first(unsigned group)
{
    return group / 2 + group % 2 * 2;
}

/* The groups of lanes take turns along k, each with a run of its elements. */
static unsigned k_of(const wave_fragment *fragment, unsigned group, unsigned groups, unsigned element)
{
    const meaning *of = fragment->of;
    const bool has_halves = fragment->element_bits == 16;
    unsigned run = fragment->elements;
    if (of->fragments == FRAGMENTS_BLOCKS && fragment->element_bits != 6)
        run = smaller(run, 128U >> __builtin_ctz(fragment->element_bits));
    else if (of->fragments == FRAGMENTS_SHARED && has_halves)
        run = fragment->role == GPUSEM_MATRIX_B && of->op.sparse ? 8 : 4;
    else if (of->fragments == FRAGMENTS_SHARED && groups == 4)
        group = with_halves_first(group);
    const unsigned within = take(&element, run);
    return (element * groups + group) * run + within;
}

static gpusem_place place_in_factor(const wave_fragment *fragment, unsigned lane, unsigned element)
{
    const unsigned side = take(&lane, fragment->of->op.m);
    const unsigned product = take(&lane, fragment->products);
    const unsigned groups =
        fragment->distinct_lanes >> __builtin_ctz(fragment->of->op.m * fragment->products);
    const unsigned k = k_of(fragment, take(&lane, groups), groups, element);
    return fragment->role == GPUSEM_MATRIX_A ? (gpusem_place){product, side, k}
                                             : (gpusem_place){product, k, side};
}

gpusem_place gpusem_wave_place(const wave_fragment *fragment, unsigned lane, unsigned element)
{
    const meaning *of = fragment->of;
    if (fragment->role <= GPUSEM_MATRIX_B)
        return place_in_factor(fragment, lane, element);
    const unsigned groups = fragment->lanes >> __builtin_ctz(of->op.n);
    const unsigned column = take(&lane, of->op.n);
    if (of->fragments == FRAGMENTS_SHARED)
        return (gpusem_place){
            0, (groups == 4 ? with_halves_first(lane) : lane) * fragment->elements + element, column};
    if (of->fragments == FRAGMENTS_REPEATED || of->op.d == SEM_TYPE_F64) {
        const unsigned product = take(&lane, fragment->products);
        return (gpusem_place){product, element * groups + lane, column};
    }
    /* The groups of lanes take turns with four rows each, through one product after the other. */
    unsigned row = (element / 4 * groups + lane) * 4 + element % 4;
    const unsigned own = take(&row, of->op.m);
    return (gpusem_place){row, own, column};
}
