/* Reads registers and constants in LLVM's syntax. */
#include "lib/isa/amdgpu/gcn.h"
#include "lib/util/number.h"

#define PRINTED_INVERSE_TWO_PI UINT64_C(0x3fc45f306725feed) /* 0.15915494 */

static bool read_index(span text, uint32_t *index)
{
    int64_t value = 0;
    const bool is_read = gpusem_gcn_read_integer(text, &value) && value >= 0;
    *index = value < NO_CODE ? (uint32_t)value : NO_CODE;
    return is_read;
}

/* "5", "[5]" or "[4:7]". */
static bool read_range(span text, named_registers *found)
{
    uint32_t last = 0;
    found->count = 1;
    if (!skip(&text, "[")) {
        /* Decimal, whatever zeros lead. */
        size_t length = 0;
        for (; length < text.length && is_digit(text.text[length]); length++)
            found->first =
                found->first < NO_CODE ? 10 * found->first + digit_value(text.text[length]) : NO_CODE;
        return length > 0 && length == text.length;
    }
    if (!read_index(cut_at(&text, ":]"), &found->first))
        return false;
    if (!skip(&text, ":"))
        return span_is(text, "]");
    const bool is_read = read_index(cut_at(&text, "]"), &last) && span_is(text, "]");
    found->count = last >= found->first ? last - found->first + 1 : NO_CODE;
    return is_read;
}

static bool read_special(span text, named_registers *found)
{
    for (uint32_t number = GPUSEM_SCALAR_FLAT_SCRATCH; number < GPUSEM_SCALAR_XNACK_MASK + 2; number++) {
        number = number == GPUSEM_SCALAR_SCC ? GPUSEM_SCALAR_XNACK_MASK : number;
        span name = span_of(gpusem_register_name(GPUSEM_FILE_SCALAR, number));
        if (name.length < text.length || memcmp(name.text, text.text, text.length) != 0)
            continue;
        *found = (named_registers){TAKES_SCALAR, false, true, 0, number, name.length == text.length ? 1 : 2};
        if (name.length == text.length || strcmp(name.text + text.length, "_lo") == 0)
            return true;
    }
    return false;
}

/* These have no size of their own. No chip here has the source `pc`. */
static bool read_source(span text, named_registers *found)
{
    static const named_registers meanings[] = {
        {.kind = TAKES_STATUS, .first = CODE_VCCZ},
        {.kind = TAKES_STATUS, .first = CODE_EXECZ},
        {.kind = TAKES_STATUS, .first = CODE_SCC},
        {.kind = TAKES_LDS, .first = CODE_LDS},
        {.kind = TAKES_NULL},
        {.kind = TAKES_SCALAR, .is_special = true, .first = GPUSEM_SCALAR_SHARED_BASE},
        {.kind = TAKES_SCALAR, .is_special = true, .first = GPUSEM_SCALAR_SHARED_LIMIT},
        {.kind = TAKES_SCALAR, .is_special = true, .first = GPUSEM_SCALAR_PRIVATE_BASE},
        {.kind = TAKES_SCALAR, .is_special = true, .first = GPUSEM_SCALAR_PRIVATE_LIMIT},
        {.kind = TAKES_SCALAR, .is_special = true, .first = GPUSEM_SCALAR_POPS_WAVE},
        {.kind = TAKES_SCALAR, .first = NO_CODE},
    };
    static const char names[][sizeof "pops_exiting_wave_id"] = {
        "vccz",         "execz",        "scc",           "lds_direct",           "null", "shared_base",
        "shared_limit", "private_base", "private_limit", "pops_exiting_wave_id", "pc"};
    skip(&text, "src_");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        *found = meanings[i];
        if (span_is(text, names[i]))
            return true;
    }
    return false;
}

static bool read_numbered(span text, named_registers *found)
{
    *found = (named_registers){.kind = TAKES_VECTOR};
    if (skip(&text, "v")) {
        const bool has_half = text.length > 2 && is_among((span){text.text + text.length - 2, 2}, " .l .h ");
        found->half = (char)(has_half ? text.text[text.length - 1] : '\0');
        text.length -= has_half ? 2 : 0;
    } else if (skip(&text, "acc") || skip(&text, "a")) {
        found->kind = TAKES_ACCUMULATOR;
    } else {
        found->kind = TAKES_SCALAR;
        found->is_trap = skip(&text, "ttmp");
        if (!found->is_trap && !skip(&text, "s"))
            return false;
    }
    return read_range(text, found);
}

static bool read_single(span text, named_registers *found)
{
    return text.length > 0 &&
           (read_numbered(text, found) || read_special(text, found) || read_source(text, found));
}

bool gpusem_gcn_read_registers(span text, named_registers *found)
{
    if (!skip(&text, "["))
        return read_single(text, found);
    if (text.length == 0 || text.text[--text.length] != ']' || !read_single(cut_at(&text, ","), found))
        return false;
    for (named_registers next; skip(&text, ","); found->count++) {
        skip(&text, " ");
        if (!read_single(cut_at(&text, ","), &next) || next.kind != found->kind || next.count != 1 ||
            next.is_trap != found->is_trap || next.is_special != found->is_special || next.half ||
            next.first != found->first + found->count)
            return false;
    }
    return true;
}

static unsigned float_element(const gpusem_type *type)
{
    return type->element == SEM_TYPE_F16 || type->element == SEM_TYPE_BF16 ? type->element : SEM_TYPE_F32;
}

bool gpusem_gcn_read_float(span text, const gpusem_type *type, uint64_t *bits)
{
    const bool negative = skip(&text, "-");
    real_number number;
    const size_t length = skip(&text, "0x") ? gpusem_read_hex_float(text.text, &number)
                                            : gpusem_read_decimal(text.text, &number);
    if (length == 0 || length != text.length)
        return false;
    *bits = gpusem_number_to_f64(number) | (negative ? F64_SIGN : 0);
    /* The inline 1 / (2 pi) of bf16 is not the nearest one. */
    if (type->bits < 64 && type->element == SEM_TYPE_BF16 && *bits == PRINTED_INVERSE_TWO_PI)
        *bits = gpusem_gcn_constant(type, CODE_INVERSE_TWO_PI, 0);
    else if (type->bits < 64)
        *bits = gpusem_convert_element(float_element(type), SEM_TYPE_F64, *bits, false);
    return true;
}

bool gpusem_gcn_float_fits(span text, const gpusem_type *type)
{
    uint64_t wide = 0;
    uint64_t narrow = 0;
    if (type->bits >= 64 || !gpusem_gcn_read_float(text, type, &narrow))
        return true;
    gpusem_gcn_read_float(text, gpusem_gcn_type("f64"), &wide);
    narrow = gpusem_convert_element(SEM_TYPE_F64, float_element(type), narrow, false) & ~F64_SIGN;
    return narrow != F64_INFINITY && (narrow != 0 || (wide & ~F64_SIGN) == 0);
}

bool gpusem_gcn_is_symbol(span text)
{
    named_registers unused;
    if (text.length == 0 || gpusem_gcn_read_registers(text, &unused))
        return false;
    /* A register within an expression, as in |-v4|, is a mistake and no symbol. */
    const span name = gpusem_gcn_take_expression(&text, NULL).unknown;
    return name.text && trimmed(text).length == 0 && !read_numbered(name, &unused) &&
           !read_special(name, &unused);
}
