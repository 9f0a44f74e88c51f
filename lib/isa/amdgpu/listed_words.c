/* Builds a statement's instruction, and holds it against the words that llvm-objdump lists beside it. */
#include "lib/isa/amdgpu/assembler.h"

enum {
    MAX_WORDS = 6 /* one more than an instruction has */
};

static size_t hex_digits_at(const char *text)
{
    return strspn(text + strspn(text, BLANKS), "0123456789ABCDEFabcdef");
}

/* llvm-objdump's comment has the address and the words. Returns their bytes. */
static size_t take_encoding(char *comment, uint64_t *address, uint32_t *words)
{
    size_t count = 0;
    const bool is_there = comment && hex_digits_at(comment) >= 8 && take_hex(&comment, "", ":", address);
    for (uint64_t word = 0; is_there && count < MAX_WORDS && hex_digits_at(comment) == 8; count++) {
        take_hex(&comment, "", "", &word);
        words[count] = (uint32_t)word;
    }
    return 4 * count;
}

/* Values are compared and not bits, since the text may not say that a small constant is a literal. LLVM's
 * spelling of a field drops any bits that mean nothing, and the library then spells a plain number. */
static bool operands_agree(const gpusem_insn *text, const gpusem_insn *words, size_t index)
{
    const table_parameter *parameter = &form_parameters(gpusem_insn_form(text))[index];
    const table_field *place = parameter_field(parameter);
    const gcn_view view = view_of(words);
    const insn_operand *a = &text->operands[index];
    const insn_operand *b = &words->operands[index];
    if (a->kind == GPUSEM_OPERAND_SYMBOL)
        return b->kind == GPUSEM_OPERAND_IMMEDIATE || b->kind == GPUSEM_OPERAND_TARGET;
    if (a->kind != b->kind || a->flags != b->flags)
        return false;
    if (place->style == STYLE_WAITS)
        return ((a->value ^ b->value) & waits_for_nothing(place)) == 0;
    if (place->style == STYLE_SWIZZLE && a->value < SWIZZLE_QUAD && b->value < SWIZZLE_QUAD)
        return gpusem_gcn_swizzle_masks((uint32_t)a->value) == gpusem_gcn_swizzle_masks((uint32_t)b->value);
    /* LLVM lists the float constant of a 16-bit integer as an f16's bits. */
    const uint32_t code = (uint32_t)get_field(&words->code.bits, place->at);
    if (place->kind == FIELD_CODED && b->kind == GPUSEM_OPERAND_IMMEDIATE && is_inline_float(code) &&
        parameter_type(parameter)->bits == 16)
        return a->value == b->value || a->value == gpusem_gcn_constant(gpusem_gcn_type("f16"), code, 0);
    /* And the literal of an f64 as its upper word, however small that is. */
    if (b->kind == GPUSEM_OPERAND_IMMEDIATE && (place->takes & TAKES_LITERAL) && code == CODE_LITERAL &&
        a->value == literal_of(&view))
        return true;
    if (place->kind != FIELD_CODED || a->kind == GPUSEM_OPERAND_IMMEDIATE)
        return a->value == b->value;
    return a->kind == GPUSEM_OPERAND_KEYWORD || get_field(&text->code.bits, place->at) == code;
}

static bool agree(const gpusem_insn *text, const gpusem_insn *words)
{
    const gpusem_form *form = gpusem_insn_form(text);
    /* LLVM lists no suffix for an instruction without operands. */
    bool is_same = form->explicit_count
                       ? form == gpusem_insn_form(words)
                       : strcmp(form_mnemonic(form), form_mnemonic(gpusem_insn_form(words))) == 0;
    for (size_t i = 0; is_same && i < form->explicit_count; i++)
        is_same = operands_agree(text, words, i);
    return is_same;
}

/* The instruction becomes that of the words, unless they are the text's own: the text also has the size of
 * an image address. */
static gpusem_status follow_words(const uint32_t *words, size_t size, gpusem_insn **insn, gpusem_error *error)
{
    const gpusem_insn *text = *insn;
    if (!text->code.hidden && size == text->code.size && memcmp(words, &text->code, size) == 0)
        return GPUSEM_OK;
    gpusem_insn *decoded = NULL;
    gpusem_status status = gpusem_insn_decode(text->target, words, size, text->code.address, &decoded, error);
    if (decoded && (decoded->code.size != size || !agree(text, decoded)))
        status =
            FAIL(error, GPUSEM_ERROR_TARGET, 1, "the words of this line are not its text on %s, but %s'%s'",
                 text->target->arch->chip, decoded->code.size != size ? "more than " : "", decoded->text);
    else if (!decoded && status != GPUSEM_ERROR_MEMORY)
        status = FAIL(error, GPUSEM_ERROR_TARGET, 1, "the words of this line are not its text on %s",
                      text->target->arch->chip);
    gpusem_insn_free(*insn);
    *insn = status == GPUSEM_OK ? decoded : NULL;
    if (status != GPUSEM_OK)
        gpusem_insn_free(decoded);
    return status;
}

gpusem_status gpusem_gcn_build_statement(const assembler *state, const char *statement, gpusem_insn **insn,
                                         gpusem_error *error)
{
    uint32_t words[MAX_WORDS];
    uint64_t address = 0;
    const size_t size = state->depth ? 0 : take_encoding(state->lines.current->comment, &address, words);
    draft written;
    gpusem_status status =
        gpusem_gcn_parse_statement(state->lines.base.target, statement, &state->symbols, &written, error);
    written.code.address = address;
    status = status == GPUSEM_OK ? gpusem_draft_finish(&written, insn, error) : status;
    status = status == GPUSEM_OK && size > 0 ? follow_words(words, size, insn, error) : status;
    if (status == GPUSEM_OK)
        gpusem_error_begin(error, 1);
    return status;
}
