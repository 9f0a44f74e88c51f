/* What each directive means for a list of instructions: it is followed, passed over, or refused by name. */
#include "lib/isa/amdgpu/assembler.h"

enum {
    MAX_PUSHED_SECTIONS = 31
};

/* Directives that are ignored, since they neither emit nor select instructions. The padding of an alignment
 * is not listed. */
static const char idle[] =
    " .loc .p2align .file .globl .type .size .protected .hidden .weak .ident .addrsig .addrsig_sym .global .local"
    " .internal .extern .comm .common .lcomm .weakref .symver .version .no_dead_strip .cg_profile .memtag .line"
    " .loc_label .pseudoprobe .lto_discard .gnu_attribute .reloc .subsection .align .align32 .balign .balignw"
    " .balignl .p2alignw .p2alignl .print .warning .noaltmacro .macros_on ... ";
static const char *const idle_families[] = {".amd", ".hsa_", ".cfi_", ".cv_", ".end_amdhsa_kernel"};

static const char data[] =
    " .byte .short .long .quad .zero .ascii .asciz .uleb128 .sleb128 .string .int .word .hword .value .2byte .4byte"
    " .8byte .octa .single .float .double .fill .space .skip .org .incbin .base64 .dc .dc.a .dc.b .dc.d .dc.l .dc.s"
    " .dc.w .dcb .dcb.b .dcb.d .dcb.l .dcb.s .dcb.w .ds .ds.b .ds.d .ds.l .ds.p .ds.s .ds.w .ds.x ";

static const char *const metadata_blocks[] = {".amdgpu_metadata", ".amdgpu_pal_metadata",
                                              ".amd_kernel_code_t", ".amd_amdgpu_hsa_metadata"};

gpusem_status gpusem_gcn_directive_value(const assembler *state, span name, span rest, int64_t *value,
                                         gpusem_error *error)
{
    const expression found = gpusem_gcn_take_expression(&rest, &state->symbols);
    *value = found.value;
    if (found.fault || trimmed(rest).length > 0)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "%.*s: %s", SPAN_ARGUMENTS(name),
                    found.fault ? found.fault : "there is text after the expression");
    if (found.unknown.text)
        return FAIL(error, GPUSEM_ERROR_OPERAND, 1, "%.*s: '%.*s' has no known value here",
                    SPAN_ARGUMENTS(name), SPAN_ARGUMENTS(found.unknown));
    return GPUSEM_OK;
}

/* Compilers end the code with words of s_nop or s_code_end, for the prefetcher to run into. */
static bool is_padding(const assembler *state, span rest)
{
    const int64_t s_nop = 0xbf800000;
    const int64_t s_code_end = 0xbf9f0000;
    expression given[3] = {0};
    for (size_t i = 0; i < 3 && (i == 0 || take_mark(&rest, ",")); i++)
        given[i] = gpusem_gcn_take_expression(&rest, &state->symbols);
    return given[1].value == 4 && (given[2].value == s_nop || given[2].value == s_code_end);
}

static gpusem_status refuse_data(const assembler *state, span name, gpusem_error *error)
{
    if ((state->data_sections & 1) || state->lines.is_foreign)
        return GPUSEM_OK;
    return FAIL(
        error, GPUSEM_ERROR_UNSUPPORTED, 1,
        "%.*s puts data among the code, and any instruction in it is not listed; assemble the file and "
        "read the object",
        SPAN_ARGUMENTS(name));
}

gpusem_status gpusem_gcn_assign(assembler *state, span symbol_name, span rest, gpusem_error *error)
{
    if (span_is(symbol_name, "."))
        return refuse_data(state, span_of("setting '.'"), error);
    const expression found = gpusem_gcn_take_expression(&rest, &state->symbols);
    symbol *set = gpusem_gcn_add_symbol(&state->symbols, symbol_name);
    if (!set)
        return FAIL_MEMORY(error);
    const bool is_whole = !found.fault && trimmed(rest).length == 0;
    /* LLVM raises these at each instruction. */
    const bool is_counter = is_among(
        symbol_name, " .amdgcn.next_free_vgpr .amdgcn.next_free_sgpr .kernel.vgpr_count .kernel.sgpr_count ");
    set->value = found.value;
    set->has_value = is_whole && !found.unknown.text && !is_counter;
    set->is_label = false;
    return is_whole
               ? GPUSEM_OK
               : FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "the value of '%.*s': %s", SPAN_ARGUMENTS(symbol_name),
                      found.fault ? found.fault : "there is text after the expression");
}

static gpusem_status follow_set(assembler *state, span name, span rest, gpusem_error *error)
{
    const span set = take_name(&rest);
    if (set.length == 0 || !take_mark(&rest, ","))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "%.*s takes a name, a comma and an expression",
                    SPAN_ARGUMENTS(name));
    if (span_is(name, ".equiv") && gpusem_gcn_find_symbol(&state->symbols, set))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "'%.*s' is already defined", SPAN_ARGUMENTS(set));
    return gpusem_gcn_assign(state, set, rest, error);
}

static void enter_section(assembler *state, bool holds_code)
{
    state->data_sections =
        (state->data_sections & ~UINT64_C(3)) | (state->data_sections & 1) << 1 | !holds_code;
}

/* A section holds code by its name or by its flags, which need not be given again. */
static gpusem_status follow_section(assembler *state, span rest, gpusem_error *error)
{
    rest = trimmed(rest);
    span name = first_of(rest) == '"' ? take_name(&rest) : cut_at(&rest, "," BLANKS);
    symbol *section = gpusem_gcn_add_symbol(&state->sections, name);
    if (!section)
        return FAIL_MEMORY(error);
    section->value |= is_among(name, " .text .init .fini .hsatext ") || skip(&name, ".text.");
    while (take_mark(&rest, ",")) {
        const span flags = trimmed(cut_at(&rest, ","));
        section->value |=
            span_is(flags, "#execinstr") || (first_of(flags) == '"' && memchr(flags.text, 'x', flags.length));
        if (first_of(flags) == '"')
            break;
    }
    enter_section(state, section->value);
    return GPUSEM_OK;
}

static gpusem_status change_section(assembler *state, span name, span rest, gpusem_error *error)
{
    if (span_is(name, ".pushsection")) {
        if (state->pushed_sections == MAX_PUSHED_SECTIONS)
            return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 1, ".pushsection is nested more than %d deep",
                        MAX_PUSHED_SECTIONS);
        state->pushed_sections++;
        state->data_sections = state->data_sections << 2 | (state->data_sections & 3);
    }
    if (is_among(name, " .section .pushsection "))
        return follow_section(state, rest, error);
    if (!span_is(name, ".popsection")) {
        enter_section(state, span_is(name, ".previous") ? !(state->data_sections & 2)
                                                        : is_among(name, " .text .hsatext "));
        return GPUSEM_OK;
    }
    if (state->pushed_sections == 0)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, ".popsection has no .pushsection");
    state->pushed_sections--;
    state->data_sections >>= 2;
    return GPUSEM_OK;
}

static gpusem_status follow_chip(assembler *state, span rest, gpusem_error *error)
{
    char *chip = strstr(state->text + (rest.text - state->text), "-gfx");
    if (!chip)
        return GPUSEM_OK;
    chip++;
    chip[strcspn(chip, ":+\"")] = '\0';
    /* The name does not have the wave size, and a chip's waves of 64 are the target after it. */
    const architecture *own = state->lines.base.target->arch;
    own -= strchr(own->chip, ':') != NULL;
    return gpusem_lines_enter_chip(&state->lines, span_of(chip), gpusem_find_alias(chip) == own, error);
}

static gpusem_status check_wave_size(const assembler *state, span rest, gpusem_error *error)
{
    const architecture *own = state->lines.base.target->arch;
    const expression is_32 = gpusem_gcn_take_expression(&rest, &state->symbols);
    const unsigned lanes = is_32.value ? 32 : 64;
    if (lanes == own->lanes || state->lines.is_foreign || is_32.unknown.text)
        return GPUSEM_OK;
    return FAIL(error, GPUSEM_ERROR_TARGET, 1, "this kernel is for waves of %u, but %s has %u lanes", lanes,
                own->chip, own->lanes);
}

static gpusem_status purge_macro(assembler *state, span rest, gpusem_error *error)
{
    const span name = take_name(&rest);
    symbol *found = gpusem_gcn_find_symbol(&state->macro_names, name);
    if (!found || !found->has_value)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, ".purgem: there is no macro '%.*s'", SPAN_ARGUMENTS(name));
    found->has_value = false;
    return GPUSEM_OK;
}

static bool is_idle(span name)
{
    for (size_t i = 0; i < sizeof idle_families / sizeof *idle_families; i++) {
        if (skip(&name, idle_families[i]))
            return true;
    }
    return is_among(name, idle);
}

static gpusem_status refuse(span name, span rest, gpusem_error *error)
{
    if (is_among(name, " .error .err .abort "))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "the file stops itself with %.*s%.*s",
                    SPAN_ARGUMENTS(name), SPAN_ARGUMENTS(rest));
    if (is_among(name, " .endm .endmacro .endr "))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "%.*s ends no block", SPAN_ARGUMENTS(name));
    if (is_among(name, " .include .altmacro .macros_off "))
        return FAIL(
            error, GPUSEM_ERROR_UNSUPPORTED, 1,
            "%.*s is not followed, so what comes after may be misread; pass the file through llvm-mc first",
            SPAN_ARGUMENTS(name));
    return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "unknown directive or macro '%.*s'", SPAN_ARGUMENTS(name));
}

gpusem_status gpusem_gcn_follow_directive(assembler *state, span name, span rest, gpusem_error *error)
{
    for (size_t i = 0; i < sizeof metadata_blocks / sizeof *metadata_blocks; i++) {
        if (span_is(name, metadata_blocks[i])) {
            state->metadata = metadata_blocks[i];
            state->metadata_origin = statement_position(state);
        }
    }
    if (is_among(name, " .amdgcn_target .amd_amdgpu_isa "))
        return follow_chip(state, rest, error);
    if (span_is(name, ".amdhsa_wavefront_size32"))
        return check_wave_size(state, rest, error);
    if (is_idle(name) || (span_is(name, ".fill") && is_padding(state, rest)))
        return GPUSEM_OK;
    if (is_among(name, data))
        return refuse_data(state, name, error);
    if (state->is_cut)
        return FAIL_LONG_LINE(error);
    if (is_among(name, " .set .equ .equiv "))
        return follow_set(state, name, rest, error);
    if (is_among(name,
                 " .section .text .data .rodata .bss .tdata .tbss .data.rel .data.rel.ro .eh_frame .hsatext"
                 " .previous .pushsection .popsection "))
        return change_section(state, name, rest, error);
    if (is_among(name, " .macro .rept .rep .irp .irpc "))
        return gpusem_gcn_begin_block(state, name, rest, error);
    if (span_is(name, ".exitm"))
        return gpusem_gcn_exit_macro(state, error);
    if (span_is(name, ".purgem"))
        return purge_macro(state, rest, error);
    state->has_ended = span_is(name, ".end");
    return state->has_ended ? GPUSEM_OK : refuse(name, rest, error);
}
