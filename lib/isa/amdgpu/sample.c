/* Operands for a form, written straight into its bits. */
#include "lib/isa/amdgpu/gcn.h"
#include "lib/util/random.h"

typedef struct sampler {
    gcn_view view;
    machine_code *code;
    encoding *bits;
    bool is_plain;
    uint64_t state;
} sampler;

static bool by_chance(sampler *with, unsigned one_in)
{
    return !with->is_plain && random_below(&with->state, one_in) == 0;
}

static uint32_t any_field(sampler *with, const table_field *field)
{
    uint32_t value = (uint32_t)random_word(&with->state);
    switch (field->style) {
    case STYLE_WAITS:
    case STYLE_DEPENDENCIES:
        return value & waits_for_nothing(field);
    case STYLE_DELAY:
        return value % 12 | value / 12 % 6 << 4 | value / 72 % 12 << 7;
    case STYLE_VERSION:
        return value & 0xe00f;
    case STYLE_MESSAGE_ID:
        return value & 0x87;
    case STYLE_LIST:
        return by_chance(with, 2) ? field->omitted : field->allowed ? value & field->allowed : value;
    case STYLE_LANES:
        return value;
    case STYLE_MESSAGE:
        return value & (by_chance(with, 2) ? 0x33 : 0x37f);
    case STYLE_HWREG:
        return by_chance(with, 4) ? value & ~0x30U : (value & ~0x3fU) | 1;
    case STYLE_SWIZZLE:
        return by_chance(with, 2)
                   ? 0x8000 | (value & 0xff)
                   : (value & 31) | (value >> 5 & ~value & 31) << 5 | (value >> 10 & value & 31) << 10;
    case STYLE_DPP:
        if (by_chance(with, 4))
            return value & 0xff;
        break;
    case STYLE_NAMED:
    case STYLE_BARE:
    case STYLE_HINT:
        break;
    case STYLE_FLAG:
        return (field->flags & FIELD_IS_REAL) || by_chance(with, 3);
    case STYLE_ATTRIBUTE:
        return value % 128;
    default:
        return (uint32_t)random_immediate(&with->state);
    }
    while (!name_of(field, value = random_below(&with->state, (unsigned)field->name_count)))
        continue;
    return value;
}

static uint32_t plain_field(const table_field *field)
{
    const uint32_t all_of_mode = 0xf801;
    const uint32_t to_own_lane = 0xe4;
    const uint32_t to_own_of_eight = 076543210;
    if (field->style == STYLE_LANES)
        return to_own_of_eight;
    if (field->name_count && (field->flags & FIELD_IS_REAL) && field->style != STYLE_DPP &&
        !name_of(field, 1))
        return field->name_count - 1;
    if (field->style == STYLE_HWREG || field->style == STYLE_DPP)
        return field->style == STYLE_HWREG ? all_of_mode : to_own_lane;
    if (field->kind == FIELD_NUMBER && field->style <= STYLE_SMALL_LITERAL &&
        !(field->flags & FIELD_IS_OPTIONAL))
        return field->style == STYLE_LITERAL ? 0x4200 : 3;
    return field->flags & FIELD_IS_REAL ? 1 : field->omitted;
}

static void sample_field(sampler *with, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    const table_parameter *first = form_parameters(with->view.form);
    uint64_t value = with->is_plain ? plain_field(field) : any_field(with, field);
    /* A gather takes one channel, and an atomic as many as it has words. */
    const bool is_fixed =
        parameter_type(first)->bits > 32 || (parameter_field(first)->flags & FIELD_IS_RETURNS);
    if (parameter->role == ROLE_DMASK && (is_fixed || with->is_plain))
        value = parameter_type(first)->bits == 64 ? 3 : 1;
    /* Without an offset, a scalar load's other forms have the same bits. */
    if (field->style == STYLE_HEX && (parameter->role == ROLE_IMMEDIATE || parameter->role == ROLE_OFFSET))
        value |= 4;
    if (field->kind == FIELD_TARGET)
        set_field(with->bits, field->offset, value);
    else
        set_number(with->bits, field, value & sem_ones(parameter_type(parameter)->bits));
}

/* Matrices and blocks of small floats take up to 32 registers, and must not overlap in part. */
static bool is_spread(const meaning *of)
{
    return of->packing == PACKING_BLOCK ||
           (of->crossing == SEM_CROSSING_WARP && of->schedule < GPUSEM_SCHEDULE_SCALAR);
}

static uint32_t plain_code(const sampler *with, const table_parameter *parameter, size_t index)
{
    const table_field *field = parameter_field(parameter);
    const unsigned step = is_spread(with->view.meaning) ? 32 : parameter_type(parameter)->bits > 128 ? 16 : 4;
    if (field->takes & TAKES_M0)
        return CODE_ZERO + 65;
    /* The second half of a dual instruction takes other banks. */
    if (with->view.meaning->packing == PACKING_DUAL)
        return CODE_VECTOR + step * (uint32_t)index +
               (parameter >= parameter_in_role(with->view.form, ROLE_E));
    return (field->takes & TAKES_VECTOR ? CODE_VECTOR : 0) + step * (uint32_t)index +
           (index && step == 4 && field->scale > 1 ? 16 : 0);
}

/* All sources share the one literal. */
static unsigned literal_bits(const gpusem_form *form)
{
    for (size_t i = 0; i < form->explicit_count; i++) {
        const table_parameter *each = &form_parameters(form)[i];
        if ((parameter_field(each)->takes & TAKES_LITERAL) && parameter_type(each)->bits == 16)
            return 16;
    }
    return 32;
}

static uint32_t any_code(sampler *with, const table_parameter *parameter, size_t index)
{
    static const uint32_t scalars[] = {GPUSEM_SCALAR_FLAT_SCRATCH, GPUSEM_SCALAR_VCC, GPUSEM_SCALAR_TBA,
                                       GPUSEM_SCALAR_TTMP + 4, GPUSEM_SCALAR_M0};
    const unsigned takes = parameter_field(parameter)->takes;
    if ((takes & TAKES_INLINE) && by_chance(with, 6))
        return by_chance(with, 2) ? CODE_ZERO + random_below(&with->state, 81)
                                  : 240 + random_below(&with->state, 9);
    if ((takes & TAKES_LITERAL) && by_chance(with, 6)) {
        set_field(with->bits, literal_field(&with->view),
                  random_immediate(&with->state) & sem_ones(literal_bits(with->view.form)));
        return CODE_LITERAL;
    }
    if ((takes & TAKES_STATUS) && by_chance(with, 24))
        return CODE_VCCZ + random_below(&with->state, 3);
    if ((takes & TAKES_SCALAR) && by_chance(with, 8))
        return by_chance(with, 2)
                   ? 4 * (uint32_t)index
                   : gpusem_gcn_scalar_code(with->view.arch, scalars[random_below(&with->state, 5)]);
    if (parameter_field(parameter)->off && by_chance(with, 2))
        return parameter_field(parameter)->off;
    if ((takes & TAKES_STATUS) && with->view.arch->has_apertures && by_chance(with, 24))
        return CODE_FIRST_APERTURE + random_below(&with->state, 4);
    if ((takes & TAKES_SCALAR) && with->view.arch->has_null && parameter->role != ROLE_SCALAR_OFFSET &&
        by_chance(with, 16))
        return null_code(with->view.arch);
    return plain_code(with, parameter, index);
}

static void sample_coded(sampler *with, const table_parameter *parameter, size_t index)
{
    const table_field *field = parameter_field(parameter);
    set_field(
        with->bits, field->part,
        !(field->part.width && with->view.meaning->schedule != GPUSEM_SCHEDULE_EXPORT && by_chance(with, 3)));
    if (field->counted == COUNTED_IMAGE_LIST) {
        coded members[MAX_IMAGE_ADDRESSES];
        for (unsigned i = 0, count = gpusem_gcn_image_list(&with->view, field, members); i < count; i++)
            gpusem_gcn_set_image_address(with->code, field, i, 16 + 4 * i);
        return;
    }
    if (field->at.width == 0 || gpusem_gcn_register_count(&with->view, parameter) == 0)
        return;
    const uint32_t code = any_code(with, parameter, index);
    gpusem_gcn_set_code(with->bits, field, field->scalar ? code % NO_CODE : code);
    if (code >= CODE_VECTOR && code < NO_CODE && (field->accumulator || has_half_in_number(field)) &&
        by_chance(with, 3))
        set_bit(with->bits, field->accumulator ? field->accumulator : field->half);
    const uint8_t modifiers[] = {field->neg, field->abs, field->extend, field->shown};
    for (size_t i = 0; i < sizeof modifiers; i++)
        set_bit(with->bits, by_chance(with, 3) ? modifiers[i] : 0);
    if (field->shown && gpusem_gcn_coded(&with->view, parameter).kind == TAKES_LITERAL)
        set_field(with->bits, literal_field(&with->view), literal_of(&with->view) | 0x100);
}

static void sample_once(sampler *with)
{
    const gpusem_form *form = with->view.form;
    for (size_t i = 0; i < form->explicit_count; i++) {
        if (parameter_field(&form_parameters(form)[i])->kind != FIELD_CODED)
            sample_field(with, &form_parameters(form)[i]);
    }
    for (size_t i = 0; i < form->explicit_count; i++) {
        if (parameter_field(&form_parameters(form)[i])->kind == FIELD_CODED)
            sample_coded(with, &form_parameters(form)[i], i);
    }
    /* Scalar sources beyond the one that a vector instruction takes become constants. */
    size_t index = 0;
    if (with->is_plain && gpusem_gcn_fault(&with->view, &index))
        set_field(with->bits, parameter_field(&form_parameters(form)[index + 1])->at, CODE_ZERO + 3);
}

void gpusem_gcn_sample(draft *written, const variant *chosen, uint64_t seed)
{
    const int tries = 8;
    sampler with = {view_from(written->target, chosen, &written->code), &written->code, &written->code.bits,
                    false, seed};
    written->is_encoded = true;
    size_t unused = 0;
    for (int attempt = 0; !with.is_plain && (attempt == 0 || gpusem_gcn_fault(&with.view, &unused));
         attempt++) {
        with.is_plain = seed == 0 || attempt == tries;
        written->code.bits = row_bits(chosen->row)->value;
        written->code.fifth_word = 0;
        sample_once(&with);
    }
}
