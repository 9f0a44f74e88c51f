/* A variable's initial value. */
#include "lib/number.h"
#include "lib/ptx/reader.h"
#include "lib/ptx/scanner.h"

#define MAX_INITIAL_BYTES (UINT64_C(1) << 30)

typedef struct filling {
    ptx_reader *reader;
    const declared *variable;
    uint32_t index;
    size_t element;                       /* bytes */
    uint64_t strides[MAX_DIMENSIONS + 2]; /* the bytes that each depth of braces fills; 0 if that is open */
    uint64_t at, capacity;
    unsigned char *bytes;
} filling;

static gpusem_status reach(filling *state, uint64_t end, gpusem_error *error)
{
    if (end <= state->capacity)
        return GPUSEM_OK;
    if (end > MAX_INITIAL_BYTES || (state->strides[0] && end > state->strides[0]))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "there are too many initial values");
    const uint64_t capacity = state->strides[0] ? state->strides[0] : 2 * end;
    unsigned char *larger = capacity <= 2 * MAX_INITIAL_BYTES ? realloc(state->bytes, capacity) : NULL;
    if (!larger)
        return FAIL_MEMORY(error);
    memset(larger + state->capacity, 0, capacity - state->capacity);
    state->bytes = larger;
    state->capacity = capacity;
    return GPUSEM_OK;
}

/* name, generic(name), either with an offset, or one byte of that as in 0xff00(name). */
static gpusem_status read_address(filling *state, scanner *in, uint64_t byte_mask)
{
    gpusem_module *module = state->reader->module;
    relocation made = {.variable = state->index,
                       .offset = state->at,
                       .bytes = (uint8_t)(state->element < 8 ? state->element : 8)};
    made.shift = byte_mask ? (uint8_t)__builtin_ctzll(byte_mask) : 0;
    made.is_generic = take(in, "generic(");
    peek(in);
    const span name = {in->at, name_length(in->at)};
    in->at += name.length;
    binding found;
    if (!gpusem_ptx_find(state->reader, name, &found) || found.bits)
        return FAIL(in->error, GPUSEM_ERROR_UNKNOWN, 1, "'%.*s' is not declared", SPAN_ARGUMENTS(name));
    made.symbol = found.index;
    constant offset = {0};
    if ((made.is_generic && !take(in, ")")) ||
        (take(in, "+") && gpusem_ptx_read_constant(in, &offset) != GPUSEM_OK) ||
        (byte_mask && !take(in, ")")))
        return FAIL(in->error, GPUSEM_ERROR_SYNTAX, 1, "the address of '%.*s' is malformed",
                    SPAN_ARGUMENTS(name));
    made.addend = offset.bits;
    if (!MAKE_ROOM(module->relocations, sizeof made))
        return FAIL_MEMORY(in->error);
    module->relocations.items[module->relocations.count++] = made;
    return GPUSEM_OK;
}

static gpusem_status read_value(filling *state, scanner *in)
{
    const gpusem_type *type = state->variable->type;
    peek(in);
    if (name_length(in->at) > 0 && !take(&(scanner){in->start, in->at, NULL}, "WARP_SZ"))
        return read_address(state, in, 0);
    constant value;
    const gpusem_status status = gpusem_ptx_read_constant(in, &value);
    if (status != GPUSEM_OK || take(in, "("))
        return status == GPUSEM_OK ? read_address(state, in, value.bits) : status;
    if (type->kind == GPUSEM_TYPE_FLOAT && value.kind != LITERAL_INTEGER) {
        const unsigned written = value.kind == LITERAL_SINGLE ? SEM_TYPE_F32 : SEM_TYPE_F64;
        value.bits = written == type->element
                         ? value.bits
                         : gpusem_convert_element(type->element, written, value.bits, false);
    }
    if (state->bytes)
        memcpy(state->bytes + state->at, &value.bits, state->element < 8 ? state->element : 8);
    return GPUSEM_OK;
}

static gpusem_status read_element(filling *state, gpusem_error *error)
{
    ptx_reader *reader = state->reader;
    reader->length = 0;
    while (!at_statement_end(reader) && reader->in.current != ',' && reader->in.current != '}')
        keep(reader);
    scanner in = {reader->text, kept_text(reader).text, error};
    gpusem_status status = reach(state, state->at + state->element, error);
    if (status == GPUSEM_OK)
        status = read_value(state, &in);
    state->at += state->element;
    return status == GPUSEM_OK && peek(&in) ? unexpected(&in, "',' or '}'") : status;
}

static gpusem_status read_values(filling *state, gpusem_error *error)
{
    stream *in = &state->reader->in;
    const size_t deepest = state->variable->dimension_count + (state->variable->components > 1);
    uint64_t starts[MAX_DIMENSIONS + 2] = {0};
    size_t depth = 0;
    gpusem_status status = GPUSEM_OK;
    while (status == GPUSEM_OK && !at_statement_end(state->reader) && (depth > 0 || in->current != ',')) {
        if (in->current == '{' ? depth == deepest : in->current == '}' && depth == 0)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "the braces do not fit the variable's dimensions");
        if (in->current == '{')
            starts[depth++] = state->at;
        /* What a row leaves out is zero. */
        if (in->current == '}' && --depth > 0)
            state->at = starts[depth] + state->strides[depth];
        if (is_space((char)in->current) || (in->current && strchr("{},", in->current)))
            gpusem_stream_advance(in);
        else
            status = read_element(state, error);
    }
    return status == GPUSEM_OK ? reach(state, state->at ? state->at : 1, error) : status;
}

gpusem_status gpusem_ptx_read_initial(ptx_reader *reader, const declared *variable, uint32_t index,
                                      gpusem_error *error)
{
    filling state = {
        .reader = reader, .variable = variable, .index = index, .element = (variable->type->bits + 7U) / 8};
    state.strides[variable->dimension_count] = state.element * variable->components;
    for (unsigned i = variable->dimension_count; i-- > 0;)
        state.strides[i] = state.strides[i + 1] * variable->dimensions[i];
    gpusem_symbol *symbol = &reader->module->symbols.items[index].shown;
    if (symbol->initial || !symbol->is_defined || !variable->symbol.shown.is_defined)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "only a definition takes an initial value");
    const gpusem_status status = read_values(&state, error);
    symbol->initial = state.bytes;
    symbol->length = symbol->length ? symbol->length : state.at;
    if (usable_error(error) && status != GPUSEM_OK)
        error->column = 1;
    return status;
}
