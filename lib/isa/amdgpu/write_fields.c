/* Numbers and settings, as LLVM spells them. */
#include "lib/isa/amdgpu/gcn.h"

enum {
    FIRST_NUMBER_FORMAT = 16,
    OLD_RESERVED_FORMAT = 24,
};

static void write_waits(writer *out, const table_field *field, uint32_t value)
{
    const char *lead = "";
    for (const table_name *counter = field_names(field); counter < field_names(field) + field->name_count;
         counter++) {
        if (name_text(counter) && ((~value & counter_mask(counter)) || value == waits_for_nothing(field))) {
            gpusem_write(out, "%s%s(%u)", lead, name_text(counter), count_in(counter, value));
            lead = " ";
        }
    }
}

static void write_delay(writer *out, const table_field *field, uint32_t value)
{
    static const char *const calls[] = {"instid0", "instskip", "instid1"};
    const uint32_t parts[] = {value % 16, value >> 4 & 7, value >> 7 & 15};
    const char *lead = "";
    for (size_t i = 0; i < 3; i++) {
        const table_name *named = name_of(field, parts[i] + (i == 1 ? FIRST_SKIP_NAME : 0));
        if (parts[i] && named) {
            gpusem_write(out, "%s%s(%s)", lead, calls[i], name_text(named));
            lead = " | ";
        }
    }
}

/* As LLVM prints the expression: each OR but the last has parentheses. */
static void write_version(writer *out, const table_field *field, uint32_t value)
{
    const uint32_t flags = value >> FIRST_VERSION_BIT;
    const uint32_t number = value % (1U << FIRST_VERSION_BIT);
    if (number > UINT8_MAX) {
        put_hex(out, value);
        return;
    }
    for (int more = __builtin_popcount(flags); more > 1; more--)
        put(out, "(");
    if (number < FIRST_VERSION_BIT_NAME && name_of(field, number))
        put(out, name_text(name_of(field, number)));
    else
        gpusem_write(out, "%u", number);
    for (uint32_t left = flags; left; left &= left - 1)
        gpusem_write(out, "|%s%s",
                     name_text(name_of(field, FIRST_VERSION_BIT_NAME + (uint32_t)__builtin_ctz(left))),
                     left & (left - 1) ? ")" : "");
}

static void write_list(writer *out, uint32_t value, unsigned count, unsigned bits)
{
    for (unsigned i = 0; i < count; i++)
        gpusem_write(out, "%s%u", i ? "," : "[", value >> i * bits & (unsigned)sem_ones(bits));
    put(out, "]");
}

static void write_hardware_register(writer *out, const table_field *field, uint32_t value)
{
    const table_name *named = name_of(field, value % 64);
    if (named)
        gpusem_write(out, "hwreg(%s", name_text(named));
    else
        gpusem_write(out, "hwreg(%u", value % 64);
    if (value >> 6 != 31 << 5)
        gpusem_write(out, ", %u, %u", value >> 6 & 31, (value >> 11) + 1);
    put(out, ")");
}

static void write_message(writer *out, const table_field *field, uint32_t value)
{
    const bool is_plain = field->style == STYLE_MESSAGE_ID;
    const table_name *named = name_of(field, is_plain ? value : value % 128);
    const unsigned stream = value >> 8;
    if (is_plain && !named) {
        gpusem_write(out, "sendmsg(%u, 0, 0)", value % 256);
        return;
    }
    if (!named || (stream && !named->has_stream)) {
        gpusem_write(out, "sendmsg(%u, %u, %u)", value % 16, value >> 4 & 7, stream % 4);
        return;
    }
    span operation = span_of(name_text(named));
    put(out, "sendmsg(");
    gpusem_write_span(out, cut_at(&operation, ","));
    put(out, skip(&operation, ",") ? ", " : "");
    gpusem_write_span(out, operation);
    if (named->has_stream)
        gpusem_write(out, ", %u", stream % 4);
    put(out, ")");
}

static bool is_power_of_two(unsigned value)
{
    return __builtin_popcount(value) == 1;
}

static void write_swizzle(writer *out, const table_field *field, uint32_t value)
{
    const unsigned kept = value & 31;
    const unsigned set = value >> 5 & 31;
    const unsigned flipped = value >> 10 & 31;
    if (value >= SWIZZLE_FFT && name_of(field, SWIZZLE_NAME_FFT)) {
        gpusem_write(out, "swizzle(FFT,%u)", kept);
    } else if (value >= SWIZZLE_ROTATE && name_of(field, SWIZZLE_NAME_ROTATE)) {
        gpusem_write(out, "swizzle(ROTATE,%u,%u)", flipped % 2, set);
    } else if (value >> 15) {
        gpusem_write(out, "swizzle(QUAD_PERM,%u,%u,%u,%u)", value & 3, value >> 2 & 3, value >> 4 & 3,
                     value >> 6 & 3);
    } else if (kept == 31 && !set && is_power_of_two(flipped)) {
        gpusem_write(out, "swizzle(SWAP,%u)", flipped);
    } else if (kept == 31 && !set && flipped && is_power_of_two(flipped + 1)) {
        gpusem_write(out, "swizzle(REVERSE,%u)", flipped + 1);
    } else if (kept < 31 && is_power_of_two(32 - kept) && set < 32 - kept && !flipped) {
        gpusem_write(out, "swizzle(BROADCAST,%u,%u)", 32 - kept, set);
    } else {
        put(out, "swizzle(BITMASK_PERM,\"");
        for (int bit = 4; bit >= 0; bit--)
            gpusem_write(out, "%c", kept >> bit & 1 ? "pi"[flipped >> bit & 1] : "01"[set >> bit & 1]);
        put(out, "\")");
    }
}

static void write_format(writer *out, const architecture *arch, const table_field *field, uint32_t value)
{
    const bool has_data = value % 16 != field->omitted;
    const size_t number =
        value / 16 == 6 && arch->has_snorm_ogl ? OLD_RESERVED_FORMAT : FIRST_NUMBER_FORMAT + value / 16;
    put(out, "[");
    if (has_data)
        gpusem_write(out, "BUF_DATA_FORMAT_%s", name_text(&field_names(field)[value % 16]));
    if (value / 16)
        gpusem_write(out, "%sBUF_NUM_FORMAT_%s", has_data ? "," : "", name_text(&field_names(field)[number]));
    put(out, "]");
}

static void write_index_mode(writer *out, const table_field *field, uint32_t value)
{
    put(out, "gpr_idx(");
    for (unsigned bit = 0; bit < field->name_count; bit++) {
        if (value >> bit & 1)
            gpusem_write(out, "%s%s", value & sem_ones(bit) ? "," : "", name_text(&field_names(field)[bit]));
    }
    put(out, ")");
}

/* A plain number where the spelling would lose bits. */
static void write_if_whole(writer *out, const table_parameter *parameter, uint32_t value)
{
    char text[160] = "offset:";
    const table_field *field = parameter_field(parameter);
    const size_t start = field->style == STYLE_SWIZZLE ? strlen(text) : 0;
    writer trial = {text, sizeof text, start};
    if (field->style == STYLE_SWIZZLE)
        write_swizzle(&trial, field, value);
    else if (field->style == STYLE_DELAY)
        write_delay(&trial, field, value);
    else if (field->style == STYLE_WAITS || field->style == STYLE_DEPENDENCIES)
        write_waits(&trial, field, value);
    else
        write_message(&trial, field, value);
    int64_t again = 0;
    if (gpusem_gcn_read_field((span){text, trial.length}, parameter, &again) && again == value)
        put(out, text + start);
    else if (field->style == STYLE_DEPENDENCIES)
        put_hex(out, value);
    else
        gpusem_write(out, "%u", value);
}

static void write_small(writer *out, const architecture *arch, const table_parameter *parameter,
                        uint32_t value)
{
    const uint32_t code = gpusem_gcn_inline_code(arch, parameter_type(parameter), value);
    if (code == NO_CODE)
        put_hex(out, value);
    else
        gpusem_gcn_write_inline(out, parameter_type(parameter), code);
}

static void write_value(writer *out, const architecture *arch, const table_parameter *parameter,
                        uint32_t value)
{
    const table_field *field = parameter_field(parameter);
    const int64_t number = value_of_number(field, value);
    switch (field->style) {
    case STYLE_HEX:
    case STYLE_LITERAL:
        put(out, number < 0 ? "-" : "");
        put_hex(out, (uint64_t)(number < 0 ? -number : number));
        break;
    case STYLE_DECIMAL:
        gpusem_write(out, "%d", (int)number);
        break;
    case STYLE_TRUTH_TABLE:
        gpusem_write(out, value > 10 ? "0x%x" : "%u", value);
        break;
    case STYLE_LIST:
        write_list(out, value, number_width(field), 1);
        break;
    case STYLE_LANES:
        write_list(out, value, 8, 3);
        break;
    case STYLE_VERSION:
        write_version(out, field, value);
        break;
    case STYLE_HINT:
        put(out, name_text(name_of(field, name_of(field, value) ? value : value % HINTS_PER_SCOPE)));
        break;
    case STYLE_UNIFIED_FORMAT:
        if (name_of(field, value))
            gpusem_write(out, "[BUF_FMT_%s]", name_text(name_of(field, value)));
        else
            gpusem_write(out, "%u", value);
        break;
    case STYLE_SMALL:
    case STYLE_SMALL_LITERAL:
        write_small(out, arch, parameter, value);
        break;
    case STYLE_HWREG:
        write_hardware_register(out, field, value);
        break;
    case STYLE_INDEX_MODE:
        write_index_mode(out, field, value);
        break;
    case STYLE_ATTRIBUTE:
        gpusem_write(out, "attr%u.%c", value / 4, "xyzw"[value % 4]);
        break;
    case STYLE_FORMAT:
        write_format(out, arch, field, value);
        break;
    case STYLE_WAITS:
    case STYLE_DEPENDENCIES:
    case STYLE_DELAY:
    case STYLE_MESSAGE:
    case STYLE_MESSAGE_ID:
    case STYLE_SWIZZLE:
        write_if_whole(out, parameter, value);
        break;
    default:
        if (name_of(field, value))
            put(out, name_text(name_of(field, value)));
        else
            gpusem_write(out, "quad_perm:[%u,%u,%u,%u]", value & 3, value >> 2 & 3, value >> 4 & 3,
                         value >> 6 & 3);
    }
}

void gpusem_gcn_write_field(writer *out, const architecture *arch, const table_parameter *parameter,
                            uint32_t value)
{
    const table_field *field = parameter_field(parameter);
    const uint32_t own = field->style == STYLE_HINT ? value % HINTS_PER_SCOPE : value;
    if ((field->flags & FIELD_IS_OPTIONAL) && own == field->omitted)
        return;
    if (field->kind == FIELD_SETTING && field->style != STYLE_BARE && field->style != STYLE_DPP)
        gpusem_write(out, "%s%s", parameter_name(parameter), field->style == STYLE_FLAG ? "" : ":");
    if (field->style != STYLE_FLAG)
        write_value(out, arch, parameter, value);
}
