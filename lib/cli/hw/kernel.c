#include "kernel.h"

void write_module_head(FILE *out, ptx_dialect dialect)
{
    fprintf(out, ".version %d.%d\n.target %s\n.address_size 64\n", dialect.version / 10, dialect.version % 10,
            dialect.chip);
}

static bool is_carry(const gpusem_slot *slot)
{
    return strcmp(slot->name, "CC.CF") == 0;
}

/* Such a register is two slots. */
static bool is_128_bits(const gpusem_slot *slot)
{
    return gpusem_type_bits(slot->type) > 64;
}

static void declare(FILE *out, const slot_list *list)
{
    for (const gpusem_slot *slot = list->slots; slot < list->slots + list->count; slot++) {
        if (slot->bits == 1 && !is_carry(slot))
            fprintf(out, "    .reg .pred %s;\n", slot->name);
        if (slot->bits > 1 && slot->element == 0)
            fprintf(out, "    .reg .b%u %s;\n", is_128_bits(slot) ? 128 : slot->bits, slot->name);
    }
}

static void next_cell(FILE *out, const gpusem_slot *slot)
{
    fprintf(out,
            "    mad.wide.u32 %%cell, %%case, %zu, %%column;\n    add.u64 %%column, %%column, %%stride;\n",
            slot_bytes(slot));
}

static void load(FILE *out, const gpusem_slot *slot)
{
    next_cell(out, slot);
    if (slot->bits == 1) {
        fputs("    ld.global.u8 %word, [%cell];\n", out);
        if (is_carry(slot))
            fputs("    add.cc.u32 %word, %word, 0xffffffff;\n", out);
        else
            fprintf(out, "    setp.ne.u32 %s, %%word, 0;\n", slot->name);
    } else if (is_128_bits(slot)) {
        fprintf(out, "    ld.global.b64 %%half%u, [%%cell];\n", slot->element);
        if (slot->element == 1)
            fprintf(out, "    mov.b128 %s, {%%half0, %%half1};\n", slot->name);
    } else {
        fprintf(out, "    ld.global.b%u %s, [%%cell];\n", slot->bits, slot->name);
    }
}

static void store(FILE *out, const gpusem_slot *slot)
{
    next_cell(out, slot);
    if (slot->bits == 1) {
        if (is_carry(slot))
            fputs("    addc.u32 %word, 0, 0;\n", out);
        else
            fprintf(out, "    selp.u32 %%word, 1, 0, %s;\n", slot->name);
        fputs("    st.global.u8 [%cell], %word;\n", out);
    } else if (is_128_bits(slot)) {
        if (slot->element == 0)
            fprintf(out, "    mov.b128 {%%half0, %%half1}, %s;\n", slot->name);
        fprintf(out, "    st.global.b64 [%%cell], %%half%u;\n", slot->element);
    } else {
        fprintf(out, "    st.global.b%u [%%cell], %s;\n", slot->bits, slot->name);
    }
}

void write_kernel(FILE *out, size_t number, const char *statement, const slot_list *inputs,
                  const slot_list *outputs)
{
    fprintf(out, "\n.visible .entry k%zu(.param .u64 columns, .param .u64 stride)\n{\n", number);
    fputs("    .reg .b32 %case, %word;\n    .reg .b64 %column, %stride, %cell, %half<2>;\n", out);
    declare(out, inputs);
    declare(out, outputs);
    fprintf(out,
            "    mov.u32 %%word, %%ctaid.x;\n"
            "    mov.u32 %%case, %%tid.x;\n"
            "    mad.lo.u32 %%case, %%word, %d, %%case;\n"
            "    ld.param.u64 %%column, [columns];\n"
            "    ld.param.u64 %%stride, [stride];\n"
            "    cvta.to.global.u64 %%column, %%column;\n",
            WARP);
    for (size_t i = 0; i < inputs->count; i++)
        load(out, &inputs->slots[i]);
    fprintf(out, "    %s%s // under test\n", statement, statement[0] == '{' ? "" : ";");
    for (size_t i = 0; i < outputs->count; i++)
        store(out, &outputs->slots[i]);
    fputs("    ret;\n}\n", out);
}

void write_instruction_kernel(FILE *out, size_t number, const gpusem_insn *insn)
{
    const slot_list inputs = slots_of(insn, GPUSEM_INPUT);
    const slot_list outputs = slots_of(insn, GPUSEM_OUTPUT);
    write_kernel(out, number, gpusem_insn_text(insn), &inputs, &outputs);
}
