/* Reads numbers and settings in LLVM's syntax. */
#include "lib/isa/amdgpu/gcn.h"
#include "lib/util/number.h"

enum {
    MAX_ARGUMENTS = 8,
    FIRST_NUMBER_FORMAT = 16,
    OUT_OF_RANGE = INT32_MIN,
};

typedef struct arguments {
    size_t count;
    span items[MAX_ARGUMENTS];
} arguments;

bool gpusem_gcn_read_integer(span text, int64_t *value)
{
    text = trimmed(text);
    const bool negative = skip(&text, "-");
    unsigned base = text.length > 1 && text.text[0] == '0' ? 8 : 10;
    base = skip(&text, "0x") || skip(&text, "0X") ? 16 : skip(&text, "0b") ? 2 : base;
    uint64_t magnitude = 0;
    bool overflow = false;
    const bool is_read =
        text.length > 0 && gpusem_read_digits(text.text, base, &magnitude, &overflow) == text.length;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return is_read && !overflow;
}

/* The text is the opening, arguments between commas, and one closing character. */
static bool split(span text, const char *opening, arguments *found)
{
    if (!skip(&text, opening) || text.length == 0 || !strchr(")]", text.text[--text.length]))
        return false;
    for (found->count = 0; trimmed(text).length > 0 && found->count < MAX_ARGUMENTS; skip(&text, ","))
        found->items[found->count++] = trimmed(cut_at(&text, ","));
    return trimmed(text).length == 0;
}

static int64_t index_of(span text, const table_field *field, size_t first)
{
    for (size_t i = first; i < field->name_count; i++) {
        if (name_of(field, i) && span_is(text, name_text(&field_names(field)[i])))
            return (int64_t)i;
    }
    return OUT_OF_RANGE;
}

/* Any sum of these with one that is out of range stays far below zero. */
static int64_t bounded(span text, int64_t lowest, int64_t highest)
{
    int64_t value = 0;
    return gpusem_gcn_read_integer(text, &value) && value >= lowest && value <= highest ? value
                                                                                        : OUT_OF_RANGE;
}

static int64_t read_quad(const span *lanes, size_t count)
{
    int64_t value = count == 4 ? 0 : OUT_OF_RANGE;
    for (size_t i = 0; i < count; i++)
        value += bounded(lanes[i], 0, 3) * (1 << 2 * i);
    return value;
}

/* Takes the next of some calls with one argument each, and what separates it from another. */
static bool take_call(span *text, span *name, span *argument)
{
    *name = trimmed(cut_at(text, "("));
    if (!skip(text, "("))
        return false;
    *argument = trimmed(cut_at(text, ")"));
    if (!skip(text, ")"))
        return false;
    while (skip(text, " ") || skip(text, "\t") || skip(text, "&") || skip(text, ",") || skip(text, "|"))
        continue;
    return true;
}

static bool read_waits(span text, const table_field *field, int64_t *value)
{
    encoding bits = {{waits_for_nothing(field)}};
    bool is_in_range = true;
    do {
        span name;
        span count;
        if (!take_call(&text, &name, &count))
            return false;
        const bool saturates = name.length > 4 && memcmp(name.text + name.length - 4, "_sat", 4) == 0;
        name.length -= saturates ? 4 : 0;
        const int64_t index = index_of(name, field, 0);
        if (index < 0)
            return false;
        const table_name *counter = &field_names(field)[index];
        const int64_t most = (int64_t)sem_ones((unsigned)counter->bits.width + counter->top_bits.width);
        int64_t given = bounded(count, 0, most);
        given = saturates && count.length > 0 && given < 0 ? most : given;
        is_in_range &= given >= 0;
        set_field(&bits, counter->bits, (uint64_t)given);
        set_field(&bits, counter->top_bits, (uint64_t)given >> counter->bits.width);
    } while (text.length > 0);
    *value = is_in_range ? (int64_t)bits.words[0] : OUT_OF_RANGE;
    return true;
}

static bool read_delay(span text, const table_field *field, int64_t *value)
{
    *value = 0;
    do {
        span name;
        span argument;
        if (!take_call(&text, &name, &argument) || !is_among(name, " instid0 instskip instid1 "))
            return false;
        const bool is_skip = span_is(name, "instskip");
        const int64_t index = index_of(argument, field, 0);
        *value |= index < 0 || is_skip != (index >= FIRST_SKIP_NAME)
                      ? OUT_OF_RANGE
                      : index % FIRST_SKIP_NAME << (is_skip                    ? 4
                                                    : span_is(name, "instid1") ? 7
                                                                               : 0);
    } while (text.length > 0);
    return true;
}

/* Names and numbers that are joined by OR, in any parentheses. */
static bool read_version(span text, const table_field *field, int64_t *value)
{
    *value = 0;
    do {
        while (take_mark(&text, "("))
            continue;
        const span word = take_word(&text);
        int64_t part = index_of(word, field, 0);
        if (part >= FIRST_VERSION_BIT_NAME)
            part = 1 << (part - FIRST_VERSION_BIT_NAME + FIRST_VERSION_BIT);
        else if (part < 0 && !gpusem_gcn_read_integer(word, &part))
            return false;
        *value |= part;
        while (take_mark(&text, ")"))
            continue;
    } while (take_mark(&text, "|"));
    return text.length == 0;
}

/* gfx12 also takes the older names, which lack the WAVE_. */
static int64_t hardware_register_index(span name, const table_field *field)
{
    const int64_t index = index_of(name, field, 0);
    for (size_t i = 0; index < 0 && i < field->name_count; i++) {
        span own = span_of(name_of(field, i) ? name_text(name_of(field, i)) : "");
        span rest = name;
        if (skip(&own, "HW_REG_WAVE_") && skip(&rest, "HW_REG_") && spans_match(own, rest))
            return (int64_t)i;
    }
    return index;
}

static int64_t read_hardware_register(const arguments *given, const table_field *field)
{
    if (given->count != 1 && given->count != 3)
        return OUT_OF_RANGE;
    const int64_t named = hardware_register_index(given->items[0], field);
    const int64_t part = given->count == 1
                             ? 31 << 5
                             : bounded(given->items[1], 0, 31) + (bounded(given->items[2], 1, 32) - 1) * 32;
    return (named < 0 ? bounded(given->items[0], 0, 63) : named) + part * 64;
}

/* A table name is a message, a comma and an operation. Gives that part of the value, if the text names it. */
static int64_t message_part(span text, const table_field *field, bool is_operation)
{
    for (size_t i = 0; i < field->name_count; i++) {
        span operation = span_of(name_of(field, i) ? name_text(&field_names(field)[i]) : "");
        const span message = cut_at(&operation, ",");
        skip(&operation, ",");
        const span part = is_operation ? operation : message;
        if (part.length && part.length == text.length && memcmp(part.text, text.text, text.length) == 0)
            return (int64_t)(is_operation ? i / 16 : i % 16);
    }
    return bounded(text, 0, is_operation ? 7 : 15);
}

static int64_t read_message(const arguments *given, const table_field *field)
{
    if (given->count < 1 || given->count > 3)
        return OUT_OF_RANGE;
    return message_part(given->items[0], field, false) +
           (given->count > 1 ? 16 * message_part(given->items[1], field, true) : 0) +
           (given->count > 2 ? 256 * bounded(given->items[2], 0, 3) : 0);
}

static int64_t read_message_id(const arguments *given, const table_field *field)
{
    int64_t value =
        given->count == 1 || given->count == 3 ? index_of(given->items[0], field, 0) : OUT_OF_RANGE;
    if (given->count > 0 && value < 0)
        value = bounded(given->items[0], 0, UINT8_MAX);
    for (size_t i = 1; i < given->count; i++)
        value += bounded(given->items[i], 0, 0);
    return value;
}

/* A list of bits may be cut short, and the rest are then 0. */
static int64_t read_list(const arguments *given, const table_field *field)
{
    const bool is_bits = field->style == STYLE_LIST;
    int64_t value = (is_bits ? given->count > 0 && given->count <= 4 : given->count == 8) ? 0 : OUT_OF_RANGE;
    for (size_t i = 0; value >= 0 && i < given->count; i++)
        value += bounded(given->items[i], 0, is_bits ? 1 : 7) * (1 << (is_bits ? i : 3 * i));
    return value;
}

static int64_t read_bit_pattern(span pattern)
{
    static const char letters[] = "01pi";
    static const int64_t fields[] = {0, 1 << 5, 1, 1 | 1 << 10};
    int64_t value = pattern.length == 7 ? 0 : OUT_OF_RANGE;
    for (size_t i = 1; value >= 0 && i <= 5; i++) {
        const char *letter = strchr(letters, pattern.text[i]);
        value = letter ? 2 * value + fields[letter - letters] : OUT_OF_RANGE;
    }
    return value;
}

static int64_t read_swizzle(const arguments *given, const table_field *field)
{
    const int64_t kind = given->count > 1 ? index_of(given->items[0], field, 0) : OUT_OF_RANGE;
    if (kind == SWIZZLE_NAME_QUAD_PERM)
        return 0x8000 + read_quad(given->items + 1, given->count - 1);
    if (kind < 0 || given->count != (kind == SWIZZLE_NAME_BROADCAST || kind == SWIZZLE_NAME_ROTATE ? 3 : 2))
        return OUT_OF_RANGE;
    if (kind == SWIZZLE_NAME_FFT)
        return SWIZZLE_FFT + bounded(given->items[1], 0, 31);
    if (kind == SWIZZLE_NAME_ROTATE)
        return SWIZZLE_ROTATE + 1024 * bounded(given->items[1], 0, 1) + 32 * bounded(given->items[2], 0, 31);
    if (kind == SWIZZLE_NAME_BITMASK_PERM)
        return read_bit_pattern(given->items[1]);
    const int64_t size =
        kind == SWIZZLE_NAME_SWAP ? bounded(given->items[1], 1, 16) : bounded(given->items[1], 2, 32);
    if (size < 0 || (size & (size - 1)))
        return OUT_OF_RANGE;
    return kind == SWIZZLE_NAME_BROADCAST ? 32 - size + 32 * bounded(given->items[2], 0, size - 1)
                                          : 31 + 1024 * (size - (kind == SWIZZLE_NAME_REVERSE));
}

static int64_t read_format(const arguments *given, const table_field *field)
{
    int64_t data = field->omitted;
    int64_t number = 0;
    for (size_t i = 0; i < given->count; i++) {
        span name = given->items[i];
        if (skip(&name, "BUF_DATA_FORMAT_"))
            data = index_of(name, field, 0) < FIRST_NUMBER_FORMAT ? index_of(name, field, 0) : OUT_OF_RANGE;
        else
            number = skip(&name, "BUF_NUM_FORMAT_")
                         ? index_of(name, field, FIRST_NUMBER_FORMAT) - FIRST_NUMBER_FORMAT
                         : OUT_OF_RANGE;
    }
    /* The last name is the older one of format 6. */
    return data + 16 * (number == 8 ? 6 : number);
}

/* The older pair of names is taken too. */
static int64_t read_unified_format(const arguments *given, const table_field *field)
{
    span parts[] = {span_of("8"), span_of("UNORM")};
    for (size_t i = 0; i < given->count; i++) {
        span name = given->items[i];
        if (given->count == 1 && skip(&name, "BUF_FMT_"))
            return index_of(name, field, 0);
        const bool is_data = skip(&name, "BUF_DATA_FORMAT_");
        if (!is_data && !skip(&name, "BUF_NUM_FORMAT_"))
            return OUT_OF_RANGE;
        parts[!is_data] = name;
    }
    char joined[64];
    writer out = {joined, sizeof joined, 0};
    gpusem_write(&out, "%.*s_%.*s", SPAN_ARGUMENTS(parts[0]), SPAN_ARGUMENTS(parts[1]));
    return index_of(span_of(joined), field, 0);
}

static int64_t read_index_mode(const arguments *given, const table_field *field)
{
    int64_t value = 0;
    for (size_t i = 0; i < given->count; i++) {
        const int64_t index = index_of(given->items[i], field, 0);
        value |= index < 0 ? OUT_OF_RANGE : 1 << index;
    }
    return value;
}

static bool read_attribute(span text, int64_t *value)
{
    static const char channels[] = "xyzw";
    if (!skip(&text, "attr"))
        return false;
    *value = 4 * bounded(cut_at(&text, "."), 0, 63);
    const char *channel = text.length == 2 ? strchr(channels, text.text[1]) : NULL;
    *value += channel ? channel - channels : OUT_OF_RANGE;
    return true;
}

static bool read_bare(span text, const table_field *field, int64_t *value)
{
    /* Older assemblers spell the set bit with a 0. A factor of 1 is none. */
    if (span_is(text, "bound_ctrl:0"))
        text = span_of("bound_ctrl:1");
    if ((span_is(text, "mul:1") || span_is(text, "div:1")) && index_of(span_of("mul:2"), field, 0) > 0)
        text = span_of("");
    if (span_is(text, "fi:0") && index_of(span_of("fi:1"), field, 0) > 0)
        text = span_of("");
    *value = index_of(text, field, 0);
    return *value >= 0;
}

static bool read_call(span text, const table_field *field, int64_t *value)
{
    static const struct {
        const char *opening;
        int64_t (*read)(const arguments *given, const table_field *field);
    } calls[] = {
        [STYLE_HWREG] = {"hwreg(", read_hardware_register},
        [STYLE_MESSAGE] = {"sendmsg(", read_message},
        [STYLE_INDEX_MODE] = {"gpr_idx(", read_index_mode},
        [STYLE_SWIZZLE] = {"swizzle(", read_swizzle},
        [STYLE_FORMAT] = {"[", read_format},
        [STYLE_UNIFIED_FORMAT] = {"[", read_unified_format},
        [STYLE_LIST] = {"[", read_list},
        [STYLE_LANES] = {"[", read_list},
        [STYLE_MESSAGE_ID] = {"sendmsg(", read_message_id},
    };
    arguments given;
    if (field->style >= sizeof calls / sizeof *calls || !calls[field->style].opening ||
        !split(text, calls[field->style].opening, &given))
        return false;
    *value = calls[field->style].read(&given, field);
    return true;
}

bool gpusem_gcn_read_field(span text, const table_parameter *parameter, int64_t *value)
{
    const table_field *field = parameter_field(parameter);
    arguments lanes;
    *value = 1;
    if (field->style == STYLE_FLAG) {
        *value = !skip(&text, "no");
        return span_is(text, parameter_name(parameter));
    }
    if (field->style == STYLE_DPP && split(text, "quad_perm:[", &lanes)) {
        *value = read_quad(lanes.items, lanes.count);
        return true;
    }
    if (field->style == STYLE_DPP || field->style == STYLE_BARE)
        return read_bare(text, field, value);
    if (field->style == STYLE_ATTRIBUTE)
        return read_attribute(text, value);
    const bool is_setting = field->kind == FIELD_SETTING;
    if (is_setting && !(skip(&text, parameter_name(parameter)) && skip(&text, ":")))
        return false;
    if (field->style == STYLE_NAMED || field->style == STYLE_HINT) {
        *value = index_of(trimmed(text), field, 0);
        *value = field->style == STYLE_HINT && *value > 0 ? *value % HINTS_PER_SCOPE : *value;
        return true;
    }
    const bool is_list = field->style == STYLE_LIST || field->style == STYLE_LANES;
    const bool has_counters = field->style == STYLE_WAITS || field->style == STYLE_DEPENDENCIES;
    if ((!is_list && gpusem_gcn_read_integer(text, value)) || read_call(text, field, value) ||
        (has_counters && read_waits(text, field, value)) ||
        (field->style == STYLE_DELAY && read_delay(text, field, value)) ||
        (field->style == STYLE_VERSION && read_version(text, field, value)))
        return true;
    *value = OUT_OF_RANGE;
    return is_setting;
}

bool gpusem_gcn_is_keyword(span word, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    int64_t unused = 0;
    if (field->kind == FIELD_CODED)
        return (field->counted == COUNTED_BUFFER_ADDRESS || field->part.width || field->off) &&
               span_is(word, "off");
    return field->kind != FIELD_TARGET && gpusem_gcn_read_field(word, parameter, &unused);
}

bool gpusem_gcn_is_argument(span word, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    if (field->style == STYLE_FORMAT || field->style == STYLE_UNIFIED_FORMAT)
        return skip(&word, "BUF_DATA_FORMAT_") || skip(&word, "BUF_NUM_FORMAT_") || skip(&word, "BUF_FMT_");
    if (field->style == STYLE_HWREG)
        return hardware_register_index(word, field) >= 0;
    if (field->style == STYLE_MESSAGE)
        return message_part(word, field, false) >= 0 || message_part(word, field, true) >= 0;
    return index_of(word, field, 0) >= 0;
}
