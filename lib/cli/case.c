/* Parses a case's NAME=VALUE assignments, evaluates it, and prints its registers. */
#include "case.h"

#include "batch.h"
#include "describe.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

case_register *find_register(test_case *current, const char *name)
{
    for (size_t i = 0; i < current->register_count; i++) {
        if (strcmp(current->registers[i].name, name) == 0)
            return &current->registers[i];
    }
    return NULL;
}

case_register *add_register(test_case *current, const char *name)
{
    case_register *found = find_register(current, name);
    if (found)
        return found;
    /* Field by field, since the lane arrays are large and need no clearing. */
    found = &current->registers[current->register_count++];
    found->name = name;
    found->source_type = found->result_type = NULL;
    found->high = NULL;
    found->is_guard = found->is_word = found->is_shared = found->is_optional = found->widens = false;
    found->before.count = found->expected.count = 0;
    return found;
}

static void add_slots(test_case *made, gpusem_direction direction)
{
    for (size_t i = 0; i < gpusem_insn_slot_count(made->insn, direction); i++) {
        gpusem_slot slot = slot_of(made->insn, direction, i);
        case_register *added = add_register(made, slot.name);
        *(direction == GPUSEM_INPUT ? &added->source_type : &added->result_type) = slot.type;
        added->widens |=
            (parameter_of(gpusem_insn_form(made->insn), slot.operand).flags & GPUSEM_PARAMETER_WIDENS) != 0;
        added->is_word |= slot.bits == 32 && gpusem_type_bits(slot.type) < 32;
        if (!slot.high_name)
            continue;
        added->high = add_register(made, slot.high_name);
        *(direction == GPUSEM_INPUT ? &added->high->source_type : &added->high->result_type) = slot.type;
        added->is_word = added->high->is_word = true;
    }
}

unsigned result_bits(const case_register *result)
{
    return result->is_word ? 32 : gpusem_type_bits(result->result_type);
}

/* SASS may spell out the guard that is always true. */
static bool is_constant_predicate(const gpusem_insn *insn)
{
    gpusem_access first;
    return gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, &first, 1) == 0 ||
           first.operand != GPUSEM_GUARD_OPERAND;
}

void begin_case(test_case *made, const gpusem_insn *insn)
{
    made->insn = insn;
    made->lanes = 1;
    made->register_count = 0;
    add_slots(made, GPUSEM_OUTPUT);
    add_slots(made, GPUSEM_INPUT);
    gpusem_operand guard = {.size = sizeof guard};
    if (gpusem_insn_guard(insn, &guard) && !is_constant_predicate(insn))
        add_register(made, guard.name)->is_guard = true;
    made->is_wave = runs_under_exec(insn);
    if (made->is_wave)
        begin_wave_case(made);
}

__attribute__((format(printf, 2, 3))) static bool refuse(gpusem_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, error->capacity, format, arguments);
    va_end(arguments);
    return false;
}

/* The number of significant bits, or -1 if the text is not "0x" and hex digits. */
static int read_hex(const char *text, wide_value *value)
{
    if (text[0] != '0' || tolower((unsigned char)text[1]) != 'x' || !text[2])
        return -1;
    int length = 0;
    uint64_t low = 0;
    uint64_t high = 0;
    for (text += 2; *text; text++) {
        if (!isxdigit((unsigned char)*text))
            return -1;
        unsigned digit = (unsigned)(isdigit((unsigned char)*text) ? *text - '0' : tolower(*text) - 'a' + 10);
        high = high * 16 + low / (UINT64_C(1) << 60);
        low = low * 16 + digit;
        if (length > 0)
            length += length <= 128 ? 4 : 0;
        else if (digit != 0)
            length = 32 - __builtin_clz(digit);
    }
    *value = (wide_value){{low, high}};
    return length;
}

/* A signed result that the case shows in a wider register, sign-extended as the hardware leaves it. */
static bool is_sign_extension(const gpusem_type *type, uint64_t value, int length)
{
    unsigned bits = gpusem_type_bits(type);
    return gpusem_type_kind_of(type) == GPUSEM_TYPE_SIGNED &&
           (length == 16 || length == 32 || length == 64) &&
           (value | low_bits(bits - 1)) == low_bits((unsigned)length);
}

static bool read_value(const case_register *to, const char *text, enum value_role role, wide_value *value,
                       gpusem_error *error)
{
    const gpusem_type *type = role == EXPECTED_BITS || !to->source_type ? to->result_type : to->source_type;
    int bits = type ? (int)gpusem_type_bits(type) : 1;
    int length = read_hex(text, value);
    /* On the command line, the first register of a pair can stand for both. */
    if (to->is_word)
        bits = role == ARGUMENT_VALUE && to->high ? 64 : 32;
    if (length > bits && length <= 64 && to->widens && role != EXPECTED_BITS)
        return true;
    if (length > bits && to->widens && is_sign_extension(type, value->words[0], length)) {
        value->words[0] &= low_bits((unsigned)bits);
        return true;
    }
    if (length >= 0)
        return length <= bits ||
               refuse(error, "%.40s does not fit %s, which has %d bits", text, to->name, bits);

    *value = (wide_value){{strcmp(text, "1") == 0, 0}};
    if (strcmp(text, "0") == 0 || (bits == 1 && value->words[0]))
        return true;
    if (bits == 1)
        return refuse(error, "%s is a predicate: write 0 or 1, not '%.40s'", to->name, text);
    if (role != ARGUMENT_VALUE || !type || gpusem_type_bits(type) == 1 ||
        bits < (int)gpusem_type_bits(type) || bits > 64)
        return refuse(error, "write the bits of %s in 0x hex, not '%.40s'", to->name, text);
    size_t column = error->column;
    bool is_valid = gpusem_value_parse(type, text, &value->words[0], error) == GPUSEM_OK;
    error->column = column;
    return is_valid;
}

static bool refuse_name(const test_case *current, const char *name, enum value_role role, gpusem_error *error)
{
    return refuse(error, "'%s' %s '%.40s'", gpusem_insn_text(current->insn),
                  role == EXPECTED_BITS ? "does not write" : "neither reads nor writes", name);
}

/* Gives the second register of a pair the high words, if the first was given a number or more than 32 bits.
 */
static bool split_into_pair(case_register *low, bool is_number, gpusem_error *error)
{
    bool is_whole =
        is_number && gpusem_type_bits(low->source_type ? low->source_type : low->result_type) == 64;
    for (unsigned lane = 0; lane < low->before.count; lane++)
        is_whole |= low->before.lanes[lane].words[0] > UINT32_MAX;
    if (!is_whole)
        return true;
    if (low->high->before.count > 0)
        return refuse(error, "%s is given twice: the value of %s covers it", low->high->name, low->name);
    low->high->before = low->before;
    for (unsigned lane = 0; lane < low->before.count; lane++) {
        low->before.lanes[lane].words[0] &= UINT32_MAX;
        low->high->before.lanes[lane].words[0] >>= 32;
    }
    return true;
}

static bool may_take_value(const test_case *current, const case_register *given)
{
    return strcmp(given->name, "m0") != 0 || given->before.lanes[0].words[0] == 0 ||
           accessed_names(current->insn, GPUSEM_ACCESS_INDIRECT, REGISTER_FILES).count == 0;
}

bool assign(test_case *current, char *text, enum value_role role, gpusem_error *error)
{
    error->column = 1;
    char *item = strchr(text, '=');
    if (!item)
        return refuse(error, "expected NAME=VALUE, but found '%.40s'", text);
    *item++ = '\0';
    case_register *to = find_register(current, text);
    if (!to || (role == EXPECTED_BITS && !to->result_type))
        return refuse_name(current, text, role, error);
    lane_values *values = role == EXPECTED_BITS ? &to->expected : &to->before;
    if (values->count > 0)
        return refuse(error, "%s is given twice", to->name);

    values->anything = 0;
    const bool is_number =
        read_hex(item, &values->lanes[0]) < 0 && (strncmp(item, "0x", 2) != 0 || strchr(item, 'p'));
    for (char *next = NULL; item; item = next, values->count++) {
        next = strchr(item, ',');
        if (next)
            *next++ = '\0';
        error->column = (size_t)(item - text) + 1;
        if (values->count == (current->is_wave ? wave_lanes(current->insn) : MAX_LANES))
            return refuse(error, "more than %u lanes", values->count);
        if (role == EXPECTED_BITS && strcmp(item, "?") == 0)
            values->anything |= UINT64_C(1) << values->count;
        else if (!read_value(to, item, role, &values->lanes[values->count], error))
            return false;
    }
    error->column = 1;
    if (role == ARGUMENT_VALUE && to->high && !split_into_pair(to, is_number, error))
        return false;
    if (current->is_wave && role != EXPECTED_BITS && !may_take_value(current, to))
        return refuse(error, "m0 has to be 0 here: it would pick registers that a case cannot name");
    if (values->count == 1) {
        values->anything = -values->anything;
        return true;
    }
    if (to->is_shared)
        return refuse(error, "%s has one value for all lanes, not a list", to->name);
    if (current->lanes > 1 && values->count != current->lanes)
        return refuse(error, "%s has %u lanes, but an earlier list has %u", to->name, values->count,
                      current->lanes);
    current->lanes = values->count;
    return true;
}

wide_value value_in_lane(const lane_values *values, unsigned lane)
{
    return values->count == 1 || lane < values->count ? values->lanes[values->count > 1 ? lane : 0]
                                                      : (wide_value){{0, 0}};
}

uint64_t value_of_slot(test_case *current, const gpusem_slot *slot, unsigned lane)
{
    const wide_value low = value_before(current, find_register(current, slot->name), lane);
    if (!slot->high_name)
        return low.words[slot->element];
    return low.words[0] | value_before(current, find_register(current, slot->high_name), lane).words[0] << 32;
}

void inputs_of_lane(test_case *current, unsigned lane, uint64_t *inputs)
{
    for (size_t i = 0; i < gpusem_insn_slot_count(current->insn, GPUSEM_INPUT); i++) {
        gpusem_slot slot = slot_of(current->insn, GPUSEM_INPUT, i);
        inputs[i] = value_of_slot(current, &slot, lane) >>
                    (current->is_wave && slot.kind == GPUSEM_SLOT_LANE_MASK ? lane : 0);
    }
}

static bool guard_holds(test_case *current, unsigned lane)
{
    gpusem_operand guard = {.size = sizeof guard};
    if (!gpusem_insn_guard(current->insn, &guard))
        return true;
    bool is_set = is_constant_predicate(current->insn) ||
                  value_in_lane(&find_register(current, guard.name)->before, lane).words[0] != 0;
    return is_set != ((guard.flags & GPUSEM_OPERAND_NOT) != 0);
}

/* With no value, the register keeps its old one. */
static void store(case_register *to, const gpusem_slot *slot, unsigned lane, const uint64_t *value)
{
    const uint64_t word = value ? *value : value_in_lane(&to->before, lane).words[slot->element];
    if (slot->element == 0)
        to->after[lane].words[1] = 0;
    to->after[lane].words[slot->element] = word & low_bits(slot->high_name ? 32 : slot->bits);
}

unsigned inputs_of_case(test_case *current, uint64_t *inputs)
{
    const unsigned together = current->is_wave ? wave_lanes(current->insn) : lanes_together(current->insn);
    const unsigned lanes = (current->lanes + together - 1) / together * together;
    for (unsigned lane = 0; lane < lanes; lane++)
        inputs_of_lane(current, lane, inputs + lane * gpusem_insn_slot_count(current->insn, GPUSEM_INPUT));
    return lanes;
}

void run_case(test_case *current, gpusem_engine engine)
{
    if (current->is_wave) {
        run_wave_case(current, engine);
        return;
    }
    uint64_t inputs[MAX_LANES * MAX_SLOTS];
    uint64_t outputs[MAX_LANES * MAX_SLOTS];
    current->active = 0;
    for (unsigned lane = 0; lane < current->lanes; lane++)
        current->active |= (uint64_t)guard_holds(current, lane) << lane;
    evaluate_lanes(current->insn, engine, inputs, outputs, inputs_of_case(current, inputs), current->active);
    const size_t count = gpusem_insn_slot_count(current->insn, GPUSEM_OUTPUT);
    for (size_t i = 0; i < count; i++) {
        const gpusem_slot slot = slot_of(current->insn, GPUSEM_OUTPUT, i);
        for (unsigned lane = 0; lane < current->lanes; lane++) {
            const bool is_active = current->active >> lane & 1;
            store(find_register(current, slot.name), &slot, lane,
                  is_active ? &outputs[lane * count + i] : NULL);
            const uint64_t high = outputs[lane * count + i] >> 32;
            if (slot.high_name)
                store(find_register(current, slot.high_name), &slot, lane, is_active ? &high : NULL);
        }
    }
}

void print_bits(FILE *out, wide_value value, unsigned bits)
{
    if (bits == 1)
        fprintf(out, "%" PRIu64, value.words[0]);
    else if (bits > 64)
        fprintf(out, "0x%016" PRIx64 "%016" PRIx64, value.words[1], value.words[0]);
    else
        fprintf(out, "0x%0*" PRIx64, (int)bits / 4, value.words[0]);
}

static void print_register(FILE *out, const char *name, const uint64_t *values, size_t stride, unsigned lanes,
                           unsigned shift, unsigned bits)
{
    fputs(name, out);
    for (unsigned lane = 0; lane < lanes; lane++, values += stride) {
        fputc(lane ? ',' : '=', out);
        print_bits(out, (wide_value){{values[0] >> shift & low_bits(bits), bits > 64 ? values[1] : 0}}, bits);
    }
}

void print_registers(FILE *out, const gpusem_insn *insn, gpusem_direction direction, const uint64_t *values)
{
    const size_t count = gpusem_insn_slot_count(insn, direction);
    const unsigned lanes = lanes_together(insn);
    for (size_t i = 0; i < count; i++) {
        const gpusem_slot slot = slot_of(insn, direction, i);
        const unsigned bits =
            gpusem_type_bits(slot.type) < slot.bits ? slot.bits : gpusem_type_bits(slot.type);
        if (slot.element > 0 && !slot.high_name)
            continue;
        fputs(i > 0 ? " " : "", out);
        print_register(out, slot.name, values + i, count, lanes, 0, slot.high_name ? 32 : bits);
        if (slot.high_name) {
            fputc(' ', out);
            print_register(out, slot.high_name, values + i, count, lanes, 32, 32);
        }
    }
}
