/* Derives from an instruction's bits its registers, its size and whether it is legal. */
#include "lib/isa/amdgpu/gcn.h"

enum {
    HARDWARE_REGISTER_MODE = 1
};

uint32_t gpusem_gcn_setting(const gcn_view *view, enum role role)
{
    const table_parameter *setting = parameter_in_role(view->form, role);
    return setting ? number_at(view->bits, parameter_field(setting)) : 0;
}

static inline unsigned count_by_type(const architecture *arch, const gpusem_type *type)
{
    return type->is_lane_mask ? mask_words(arch) : (type->bits + 31U) / 32;
}

static bool has_scalar_base(const gcn_view *view)
{
    const table_field *base = parameter_field(parameter_in_role(view->form, ROLE_SCALAR_OFFSET));
    return get_field(view->bits, base->at) != base->off;
}

/* Two 8-bit types, two of 6 bits and one of 4. LLVM takes any other for 8 bits. */
static unsigned count_by_format(uint32_t format)
{
    return format == 4 ? 4 : format / 2 == 1 ? 6 : 8;
}

unsigned gpusem_gcn_register_count(const gcn_view *view, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    const unsigned by_type = count_by_type(view->arch, parameter_type(parameter));
    switch (field->counted) {
    case COUNTED_BUFFER_DATA:
        return by_type + gpusem_gcn_setting(view, ROLE_TFE);
    case COUNTED_BUFFER_ADDRESS:
        return gpusem_gcn_setting(view, ROLE_ADDR64)
                   ? 2
                   : gpusem_gcn_setting(view, ROLE_IDXEN) + gpusem_gcn_setting(view, ROLE_OFFEN);
    case COUNTED_IMAGE_DATA:
        return gpusem_gcn_image_data_words(view, by_type);
    case COUNTED_IMAGE_ADDRESS: {
        const unsigned written = (unsigned)get_field(view->bits, field->second);
        return written > view->meaning->extras ? written : 1U + view->meaning->extras;
    }
    case COUNTED_BY_DIMENSION: {
        const unsigned words = gpusem_gcn_image_address_words(view);
        return words > 12 ? 16 : words;
    }
    case COUNTED_IMAGE_LIST: {
        coded members[MAX_IMAGE_ADDRESSES];
        gpusem_gcn_image_list(view, field, members);
        return members->count;
    }
    case COUNTED_BY_LANES:
        return mask_words(view->arch);
    case COUNTED_GLOBAL_ADDRESS:
        return 2U - has_scalar_base(view);
    case COUNTED_SCRATCH_ADDRESS:
        return !has_scalar_base(view);
    case COUNTED_BY_CBSZ:
        return count_by_format(gpusem_gcn_setting(view, ROLE_CBSZ));
    case COUNTED_BY_BLGP:
        return count_by_format(gpusem_gcn_setting(view, ROLE_BLGP));
    default:
        return field->part.width && !get_field(view->bits, field->part) ? 0 : by_type;
    }
}

uint32_t gpusem_gcn_scalar_code(const architecture *arch, uint32_t number)
{
    const uint32_t numbered = arch->registers[GPUSEM_FILE_SCALAR];
    const uint32_t pair = number & ~1U;
    if (number < numbered || number < GPUSEM_SCALAR_FLAT_SCRATCH)
        return number < numbered ? number : NO_CODE;
    if (pair == GPUSEM_SCALAR_XNACK_MASK)
        return arch->has_xnack_mask ? CODE_XNACK_MASK + number - pair : NO_CODE;
    if (pair == GPUSEM_SCALAR_FLAT_SCRATCH)
        return arch->has_flat_scratch ? numbered + number - pair : NO_CODE;
    if (pair == GPUSEM_SCALAR_M0)
        return number == pair ? arch->m0_code : NO_CODE;
    if (number >= GPUSEM_SCALAR_SHARED_BASE && number <= GPUSEM_SCALAR_POPS_WAVE)
        return arch->has_apertures && (number < GPUSEM_SCALAR_POPS_WAVE || arch->has_zero_tests)
                   ? CODE_FIRST_APERTURE + (number - GPUSEM_SCALAR_SHARED_BASE) / 2
                   : NO_CODE;
    return number < CODE_ZERO ? number : NO_CODE;
}

static coded special_scalar(const architecture *arch, uint32_t code, unsigned count)
{
    const uint32_t pair = code & ~1U;
    uint32_t number = code;
    if (code == null_code(arch))
        return (coded){TAKES_NULL, !arch->has_null, code, 0, 0};
    if (code >= CODE_FIRST_APERTURE)
        number = GPUSEM_SCALAR_SHARED_BASE + 2 * (code - CODE_FIRST_APERTURE);
    else if (pair == CODE_M0_OR_NULL)
        number = GPUSEM_SCALAR_M0;
    else if (arch->has_xnack_mask && pair == CODE_XNACK_MASK)
        number = GPUSEM_SCALAR_XNACK_MASK + code % 2;
    else if (pair < GPUSEM_SCALAR_VCC)
        number = GPUSEM_SCALAR_FLAT_SCRATCH + code % 2;
    return (coded){TAKES_SCALAR, gpusem_gcn_scalar_code(arch, number) != code, code, number, count};
}

static inline coded source_of(const architecture *arch, uint32_t code, unsigned count)
{
    static const uint32_t tested[] = {GPUSEM_SCALAR_VCC, GPUSEM_SCALAR_EXEC, GPUSEM_SCALAR_SCC};
    if (code >= CODE_VECTOR)
        return (coded){TAKES_VECTOR, false, code, code - CODE_VECTOR, count};
    if (code < arch->registers[GPUSEM_FILE_SCALAR])
        return (coded){TAKES_SCALAR, false, code, code, count};
    if (code < CODE_ZERO || (code >= CODE_FIRST_APERTURE && code <= CODE_POPS_WAVE))
        return special_scalar(arch, code, count);
    if (code == CODE_LITERAL)
        return (coded){.kind = TAKES_LITERAL, .code = code};
    if (code == CODE_LDS)
        return (coded){TAKES_LDS, count != 1 || !arch->has_lds_direct, code, GPUSEM_SCALAR_M0, 1};
    if (code >= CODE_VCCZ)
        return (coded){TAKES_STATUS, code != CODE_SCC && !arch->has_zero_tests, code,
                       tested[code - CODE_VCCZ], code == CODE_SCC ? 1 : mask_words(arch)};
    const bool is_known =
        code <= CODE_LAST_INTEGER ||
        (code >= CODE_FIRST_FLOAT && code < CODE_INVERSE_TWO_PI + (uint32_t)arch->has_inverse_two_pi);
    return (coded){.kind = TAKES_INLINE, .is_reserved = !is_known, .code = code};
}

static inline bool is_taken(const table_field *field, coded found)
{
    if (found.kind == TAKES_NULL)
        return (field->takes & TAKES_SCALAR) && !(field->flags & FIELD_IS_REAL);
    return (found.kind & field->takes) ||
           ((field->takes & TAKES_M0) && found.kind == TAKES_SCALAR && found.first == GPUSEM_SCALAR_M0);
}

/* For the fields whose code has bits elsewhere, or shares one with a half. */
static uint32_t complete_code(const encoding *bits, const table_field *field, uint32_t code)
{
    if (field->opposite)
        return code + !has_bit(bits, field->opposite);
    if (has_bit(bits, field->scalar))
        return code % CODE_VECTOR;
    if (field->scalar && !(field->takes & TAKES_VECTOR))
        return GPUSEM_SCALAR_VCC;
    return has_half_in_number(field) && code >= CODE_VECTOR ? code & ~128U : code;
}

static inline __attribute__((always_inline)) coded read_coded(const gcn_view *view,
                                                              const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    if (field->at.width == 0)
        return (coded){TAKES_SCALAR, false, field->omitted, field->omitted,
                       field->counted ? mask_words(view->arch)
                                      : count_by_type(view->arch, parameter_type(parameter))};
    const uint32_t stored = (uint32_t)(view->bits->words[field->at.first / 64] >> field->at.first % 64) &
                            ((1U << field->at.width) - 1);
    const unsigned count = field->counted || field->part.width
                               ? gpusem_gcn_register_count(view, parameter)
                               : count_by_type(view->arch, parameter_type(parameter));
    if (count == 0 || has_bit(view->bits, field->shown) || (field->off && stored == field->off))
        return (coded){.code = stored};
    const bool lacks_top_bit = (field->takes & TAKES_VECTOR) && field->at.width <= 8;
    uint32_t code = stored * field->scale + (lacks_top_bit ? CODE_VECTOR : 0);
    if (field->opposite | field->scalar | field->half)
        code = complete_code(view->bits, field, code);
    coded found = source_of(view->arch, code, count);
    if (found.kind == TAKES_VECTOR &&
        ((field->takes & TAKES_ACCUMULATOR) || has_bit(view->bits, field->accumulator)))
        found.first += FIRST_ACCUMULATOR;
    found.is_reserved |=
        !is_taken(field, found) || (is_inline_float(found.code) && parameter_type(parameter)->bits == 16 &&
                                    !view->arch->has_inline_halves);
    return found;
}

coded gpusem_gcn_coded(const gcn_view *view, const table_parameter *parameter)
{
    return read_coded(view, parameter);
}

void gpusem_gcn_set_code(encoding *bits, const table_field *field, uint32_t code)
{
    /* A comparison's result in SDWA is VCC without its bit. */
    if (field->scalar && !(field->takes & TAKES_VECTOR) && code == GPUSEM_SCALAR_VCC)
        return;
    set_field(bits, field->at, code / field->scale);
    set_bit(bits, code < CODE_VECTOR ? field->scalar : 0);
}

bool gpusem_gcn_is_in_use(const gcn_view *view, const table_parameter *parameter)
{
    if (parameter_field(parameter)->flags & FIELD_IS_FOR_GDS)
        return gpusem_gcn_setting(view, ROLE_GDS);
    const bool is_mode = parameter_field(parameter)->at.width == 0 &&
                         parameter_field(parameter)->omitted == GPUSEM_SCALAR_MODE;
    if (is_mode && view->meaning->mode_for_omod)
        return gpusem_gcn_setting(view, ROLE_OMOD) != 0;
    for (const table_parameter *each = form_parameters(view->form); is_mode && each < parameter; each++) {
        if (parameter_field(each)->style == STYLE_HWREG)
            return number_at(view->bits, parameter_field(each)) % 64 == HARDWARE_REGISTER_MODE;
    }
    return true;
}

static bool is_literal(const table_field *field, coded found)
{
    if (field->kind == FIELD_CODED)
        return field->takes & found.kind & TAKES_LITERAL;
    return field->style == STYLE_LITERAL || field->style == STYLE_SMALL_LITERAL;
}

static const char *fault_of_scalars(const gcn_view *view, const table_parameter *parameter, coded found)
{
    const uint32_t numbered = view->arch->registers[GPUSEM_FILE_SCALAR];
    if (found.first >= GPUSEM_SCALAR_SHARED_BASE)
        return found.count > 2 || (parameter->flags & GPUSEM_PARAMETER_WRITE) ? "has a reserved value" : NULL;
    uint32_t end = found.first == GPUSEM_SCALAR_M0 ? GPUSEM_SCALAR_M0 + 1 : (found.first | 1) + 1;
    if (found.first < numbered)
        end = numbered;
    else if (found.first >= first_trap_temporary(view->arch) && found.first < GPUSEM_SCALAR_M0)
        end = GPUSEM_SCALAR_M0;
    if (found.code & (found.count > 2 ? 3 : found.count - 1))
        return found.count == 2 ? "is a pair, which has to start at an even register"
                                : "has more than two registers, which have to start at a multiple of 4";
    if (found.first + found.count > end)
        return "runs past the last register";
    return (parameter_field(parameter)->flags & FIELD_IS_DATA) && found.code >= CODE_M0_OR_NULL
               ? "cannot be m0 or exec"
               : NULL;
}

static const char *fault_of_vectors(const gcn_view *view, const table_parameter *parameter, coded found)
{
    const table_field *field = parameter_field(parameter);
    if (found.first % FIRST_ACCUMULATOR + found.count > view->arch->registers[GPUSEM_FILE_VECTOR])
        return "runs past the last register";
    if (view->arch->aligns_vectors && found.count > 1 && found.first % 2 && view->meaning->transposes != 6)
        return "has several registers, which have to start at an even one on this chip";
    if (field->counted == COUNTED_IMAGE_LIST)
        return gpusem_gcn_image_list_fault(view, field);
    const unsigned both = GPUSEM_PARAMETER_READ | GPUSEM_PARAMETER_WRITE;
    return (parameter->flags & both) == both && parameter_in_role(view->form, ROLE_DST_SEL) &&
                   gpusem_gcn_selection(view, parameter).width
               ? "is also a source, so dst_sel has to be DWORD"
               : NULL;
}

static const char *fault_of_field(const gcn_view *view, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    const uint32_t value = number_at(view->bits, field);
    const bool is_named = field->style == STYLE_NAMED || field->style == STYLE_BARE ||
                          (field->style == STYLE_DPP && value > UINT8_MAX);
    if ((is_named && !name_of(field, value)) || (field->allowed && (value & ~(uint32_t)field->allowed)) ||
        (field->style == STYLE_FLAG && (field->flags & FIELD_IS_REAL) && !value))
        return "has a reserved value";
    if (field->style == STYLE_HINT && !name_of(field, value) &&
        !name_of(field, value + HINTS_PER_SCOPE * gpusem_gcn_setting(view, ROLE_SCOPE)))
        return "has a value that is reserved in this scope";
    if (value && field->style == STYLE_FLAG && parameter->role == ROLE_ADDR64 &&
        (gpusem_gcn_setting(view, ROLE_IDXEN) || gpusem_gcn_setting(view, ROLE_OFFEN)))
        return "excludes idxen and offen";
    return NULL;
}

static const char *fault_of_operand(const gcn_view *view, const table_parameter *parameter, coded found)
{
    const table_field *field = parameter_field(parameter);
    if (field->kind != FIELD_CODED)
        return fault_of_field(view, parameter);
    if (found.is_reserved)
        return "has a reserved value";
    if (found.kind == TAKES_SCALAR && field->at.width)
        return fault_of_scalars(view, parameter, found);
    return found.kind == TAKES_VECTOR ? fault_of_vectors(view, parameter, found) : NULL;
}

/* What the operand takes from the scalar side of a vector instruction, as a number; 0 for nothing. */
static uint32_t scalar_source(const gcn_view *view, const table_parameter *parameter, coded found)
{
    if (is_literal(parameter_field(parameter), found))
        return CODE_LITERAL + (gpusem_gcn_constant_type(parameter_type(parameter))->bits > 32 ? NO_CODE : 0U);
    if (parameter_field(parameter)->kind != FIELD_CODED || !(parameter->flags & GPUSEM_PARAMETER_READ))
        return 0;
    const bool is_implicit = parameter->flags & GPUSEM_PARAMETER_IMPLICIT;
    if ((is_implicit && found.first >= GPUSEM_SCALAR_EXEC) ||
        (view->meaning->crossing == SEM_CROSSING_WRITE && parameter->role == ROLE_LANE &&
         found.first == GPUSEM_SCALAR_M0))
        return 0;
    return found.kind & (TAKES_SCALAR | TAKES_STATUS) ? found.count * NO_CODE + found.code : 0;
}

static unsigned most_scalars(const gcn_view *view)
{
    return view->meaning->one_scalar ? 1 : view->arch->scalar_sources;
}

static const char *too_many_scalars(const gcn_view *view)
{
    return most_scalars(view) == 1
               ? "is one scalar source too many: a vector instruction takes one scalar register or literal"
               : "is one scalar source too many: a vector instruction takes two";
}

const char *gpusem_gcn_read_operands(const gcn_view *view, coded *operands, size_t *size, size_t *index)
{
    const gpusem_form *form = view->form;
    const bool is_vector = view->meaning->schedule < GPUSEM_SCHEDULE_SCALAR;
    const char *fault = NULL;
    const char *excess = NULL;
    size_t more_words = 0;
    /* From the end, so that the blame for a second scalar falls on an operand that the text has. */
    uint32_t taken[2] = {0};
    unsigned taken_count = 0;
    for (size_t i = form->parameter_count; i-- > 0;) {
        const table_parameter *parameter = &form_parameters(form)[i];
        const coded found =
            parameter_field(parameter)->kind == FIELD_CODED ? read_coded(view, parameter) : (coded){0};
        operands[i] = found;
        const char *own = i < form->explicit_count ? fault_of_operand(view, parameter, found) : NULL;
        if (found.kind != TAKES_VECTOR) {
            const uint32_t source = is_vector ? scalar_source(view, parameter, found) : 0;
            if (source && source != taken[0] && source != taken[1]) {
                taken[taken_count++ % 2] = source;
                if (taken_count > most_scalars(view) && !excess && !fault) {
                    excess = too_many_scalars(view);
                    *index = i;
                }
            }
            more_words |= is_literal(parameter_field(parameter), found);
        } else if (parameter_field(parameter)->counted == COUNTED_IMAGE_LIST) {
            more_words = get_field(view->bits, parameter_field(parameter)->second);
        }
        if (own) {
            fault = own;
            *index = i;
        }
    }
    *size = 4 * (view->meaning->words + more_words);
    if (view->meaning->packing == PACKING_DUAL && !fault && !excess)
        return gpusem_gcn_dual_fault(view, operands, index);
    return fault ? fault : excess;
}

const char *gpusem_gcn_fault(const gcn_view *view, size_t *index)
{
    coded operands[TABLE_MAX_FIELDS];
    size_t size = 0;
    return gpusem_gcn_read_operands(view, operands, &size, index);
}

uint8_t gpusem_gcn_size(const gcn_view *view)
{
    coded operands[TABLE_MAX_FIELDS];
    size_t size = 0;
    size_t index = 0;
    gpusem_gcn_read_operands(view, operands, &size, &index);
    return (uint8_t)size;
}
