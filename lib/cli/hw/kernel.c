/* Writes the PTX kernel around an instruction: declarations, loads of the inputs, and stores of the
 * results. */
#include "kernel.h"

#include <stdlib.h>

ptx_dialect plain_dialect(ptx_dialect dialect)
{
    dialect.chip[strcspn(dialect.chip, "af")] = '\0';
    return dialect;
}

void write_module_head(FILE *out, ptx_dialect dialect)
{
    fprintf(out, ".version %d.%d\n.target %s\n.address_size 64\n", dialect.version / 10, dialect.version % 10,
            dialect.chip);
}

void write_entry(FILE *out, size_t number, const char *directives)
{
    fprintf(out, "\n.visible .entry k%zu(.param .u64 columns, .param .u64 stride)%s\n{\n", number,
            directives);
}

char *empty_module(ptx_dialect dialect)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = begin_text(&text, &length);
    write_module_head(out, dialect);
    write_entry(out, 0, "");
    fputs("    ret;\n}\n", out);
    end_text(out);
    return text;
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

static bool is_in_memory(const gpusem_slot *slot)
{
    return slot->name[0] == '[';
}

static void declare(FILE *out, const slot_list *list)
{
    for (const gpusem_slot *slot = list->slots; slot < list->slots + list->count; slot++) {
        if (is_in_memory(slot))
            continue;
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

/* Copies between a column's cell and the memory that an atomic works on, through the generic address of that
 * memory. */
static void move_memory(FILE *out, const gpusem_slot *slot, bool is_result)
{
    const char *dot = strstr(slot->name, "].");
    const size_t offset = (slot->element + (dot ? strtoul(dot + 2, NULL, 10) : 0)) * slot_bytes(slot);
    if (is_result)
        fprintf(out, "    ld.b%u %%half0, [%%generic%u+%zu];\n    st.global.b%u [%%cell], %%half0;\n",
                slot->bits, slot->operand, offset, slot->bits);
    else
        fprintf(out, "    ld.global.b%u %%half0, [%%cell];\n    st.b%u [%%generic%u+%zu], %%half0;\n",
                slot->bits, slot->bits, slot->operand, offset);
}

static void load(FILE *out, const gpusem_slot *slot)
{
    next_cell(out, slot);
    if (is_in_memory(slot)) {
        move_memory(out, slot, false);
    } else if (slot->bits == 1) {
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
    if (is_in_memory(slot)) {
        move_memory(out, slot, true);
    } else if (slot->bits == 1) {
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

/* What a kernel has to do around its statement. */
typedef struct frame {
    const char *directives, *start, *before, *after, *end;
} frame;

#define CLUSTER_SYNC "    barrier.cluster.arrive;\n    barrier.cluster.wait;\n"

static const frame plain_frame = {"", "", "", "", ""};

static const frame bulk_frame = {"", "", "    fence.proxy.async;\n",
                                 "    cp.async.bulk.commit_group;\n    cp.async.bulk.wait_group 0;\n", ""};

/* Each block reduces into the other, and waits for what the other sends. Neither ends while the other may
 * still reach its memory. */
static const frame pair_frame = {
    " .explicitcluster .reqnctapercluster 2",
    "    .reg .b32 %peer, size;\n    .reg .pred %holds;\n    .shared .align 8 .b64 full;\n"
    "    not.b32 %peer, %word;\n    and.b32 %peer, %peer, 1;\n    shr.u32 %word, %word, 1;\n"
    "    setp.eq.u32 %holds, %case, 0;\n    @%holds mbarrier.init.shared.b64 [full], 32;\n" CLUSTER_SYNC,
    "    mbarrier.arrive.expect_tx.shared.b64 _, [full], size;\n    fence.proxy.async;\n" CLUSTER_SYNC,
    "again:\n    mbarrier.try_wait.parity.acquire.cluster.shared.b64 %holds, [full], 0;\n    @!%holds bra again;\n" CLUSTER_SYNC,
    CLUSTER_SYNC,
};

static void begin_kernel(FILE *out, size_t number, const frame *around, const slot_list *inputs,
                         const slot_list *outputs)
{
    write_entry(out, number, around->directives);
    fputs("    .reg .b32 %case, %word;\n    .reg .b64 %column, %stride, %cell, %half<2>;\n", out);
    declare(out, inputs);
    declare(out, outputs);
    fprintf(out,
            "    mov.u32 %%word, %%ctaid.x;\n"
            "    mov.u32 %%case, %%tid.x;\n%s"
            "    mad.lo.u32 %%case, %%word, %d, %%case;\n"
            "    ld.param.u64 %%column, [columns];\n"
            "    ld.param.u64 %%stride, [stride];\n"
            "    cvta.to.global.u64 %%column, %%column;\n",
            around->start, WARP);
}

static void end_kernel(FILE *out, const char *statement, const frame *around, const slot_list *inputs,
                       const slot_list *outputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        load(out, &inputs->slots[i]);
    fprintf(out, "%s    %s%s // under test\n%s", around->before, statement, statement[0] == '{' ? "" : ";",
            around->after);
    for (size_t i = 0; i < outputs->count; i++)
        store(out, &outputs->slots[i]);
    fprintf(out, "%s    ret;\n}\n", around->end);
}

void write_kernel(FILE *out, size_t number, const char *statement, const slot_list *inputs,
                  const slot_list *outputs)
{
    begin_kernel(out, number, &plain_frame, inputs, outputs);
    end_kernel(out, statement, &plain_frame, inputs, outputs);
}

/* Each thread has 16 bytes of its own in the address's space. */
static void point_at_scratch(FILE *out, const char *name, const gpusem_access *memory, size_t used)
{
    const unsigned number = memory->operand;
    fprintf(out, "    .reg .b64 %s, %%generic%u;\n", name, number);
    if (memory->first == GPUSEM_SPACE_SHARED || memory->first == GPUSEM_SPACE_CLUSTER)
        fprintf(
            out,
            "    .shared .align 16 .b8 scratch[%d];\n    mov.u64 %s, scratch;\n    mov.u32 %%word, %%tid.x;\n"
            "    mad.wide.u32 %s, %%word, 16, %s;\n    cvta.shared.u64 %%generic%u, %s;\n",
            16 * WARP, name, name, name, number, name);
    else
        fprintf(out,
                "    mad.lo.u64 %s, %%stride, %zu, %%column;\n    mad.wide.u32 %s, %%case, 16, %s;\n"
                "    cvta.global.u64 %%generic%u, %s;\n",
                name, used, name, name, number, name);
}

/* The variable, at so many bytes for each thread, in the other block. */
static void point_at_peer(FILE *out, const char *name, unsigned number, const char *variable, int bytes,
                          bool is_generic)
{
    fprintf(out,
            "    .reg .b64 %s, %%generic%u;\n    mov.u64 %s, %s;\n    mov.u32 %%word, %%tid.x;\n"
            "    mad.wide.u32 %s, %%word, %d, %s;\n    cvta.shared.u64 %%generic%u, %s;\n"
            "    mapa.u64 %%generic%u, %%generic%u, %%peer;\n",
            name, number, name, variable, name, bytes, name, number, name, number, number);
    if (is_generic)
        fprintf(out, "    mov.u64 %s, %%generic%u;\n", name, number);
    else
        fprintf(out, "    mapa.shared::cluster.u64 %s, %s, %%peer;\n", name, name);
}

/* Declares and sets the operands of an atomic that have no slot. */
static void prepare_atomic(FILE *out, const gpusem_insn *insn, const slot_list *inputs, size_t used)
{
    gpusem_access accesses[MAX_SLOTS];
    const size_t count = gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, accesses, MAX_SLOTS);
    const bool is_pair = cluster_blocks_of(insn) > 1;
    if (is_pair) {
        const bool is_generic = accesses[1].first == GPUSEM_SPACE_GENERIC;
        fprintf(out, "    .shared .align 16 .b8 reduced[%d];\n    mov.u32 size, %zu;\n", 16 * WARP,
                strstr(gpusem_insn_text(insn), ".bulk") ? 16 : slot_bytes(inputs->slots));
        point_at_peer(out, accesses[0].name, 0, "reduced", 16, is_generic);
        point_at_peer(out, "mbar", MAX_SLOTS, "full", 0, is_generic);
    }
    for (size_t i = is_pair ? 2 : 0; i < count && i < MAX_SLOTS; i++) {
        if (i > 0 && accesses[i].file == GPUSEM_FILE_MEMORY && strcmp(accesses[i - 1].name, "mbar") != 0)
            point_at_scratch(out, accesses[i - 1].name, &accesses[i], used);
        else if (strcmp(accesses[i].name, "policy") == 0)
            fputs("    .reg .b64 policy;\n    createpolicy.fractional.L2::evict_normal.b64 policy;\n", out);
        else if (strcmp(accesses[i].name, "size") == 0 && !is_pair)
            fputs("    .reg .b32 size;\n    mov.u32 size, 16;\n", out);
    }
}

static const frame *frame_of(const gpusem_insn *insn)
{
    const char *text = gpusem_insn_text(insn);
    return strstr(text, ".mbarrier::")   ? &pair_frame
           : strstr(text, ".bulk_group") ? &bulk_frame
                                         : &plain_frame;
}

bool has_kernel(const gpusem_insn *insn)
{
    return !strstr(gpusem_insn_text(insn), ".async") || frame_of(insn) != &plain_frame;
}

unsigned cluster_blocks_of(const gpusem_insn *insn)
{
    return frame_of(insn) == &pair_frame ? 2 : 1;
}

void write_instruction_kernel(FILE *out, size_t number, const gpusem_insn *insn)
{
    const slot_list inputs = slots_of(insn, GPUSEM_INPUT);
    const slot_list outputs = slots_of(insn, GPUSEM_OUTPUT);
    begin_kernel(out, number, frame_of(insn), &inputs, &outputs);
    if (gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_MAY_STORE))
        prepare_atomic(out, insn, &inputs, inputs.count + outputs.count);
    end_kernel(out, gpusem_insn_text(insn), frame_of(insn), &inputs, &outputs);
}
