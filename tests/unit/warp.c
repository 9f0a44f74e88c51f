/* The test warp of warp.h: its memory, its special registers, and stepping a line of text on it. */
#include "warp.h"

static uint64_t transfer(void *context, const gpusem_transfer *request)
{
    test_warp *of = context;
    uint64_t refused = 0;
    /* The cluster is this block alone. */
    unsigned char *memory =
        of->memory[request->space == GPUSEM_SPACE_CLUSTER ? GPUSEM_SPACE_SHARED : request->space];
    of->transfers++;
    for (size_t lane = 0; lane < 64; lane++) {
        if (!(request->mask >> lane & 1))
            continue;
        unsigned char *data = (unsigned char *)request->data + lane * request->bytes;
        const uint64_t address = request->addresses[lane];
        if (address > MEMORY_BYTES - request->bytes)
            refused |= UINT64_C(1) << lane;
        else if (request->flags & GPUSEM_TRANSFER_STORE)
            memcpy(memory + address, data, request->bytes);
        else
            memcpy(data, memory + address, request->bytes);
    }
    return refused;
}

static bool read_special(void *context, const gpusem_special *special, uint64_t *values)
{
    const test_warp *of = context;
    for (unsigned lane = 0; lane < of->view.lanes; lane++)
        values[lane] = 100 * special->axis + lane;
    return special->role == GPUSEM_ROLE_THREAD;
}

test_warp *new_warp(void)
{
    gpusem_architecture chip = {.size = sizeof chip};
    gpusem_target_architecture(target, &chip);
    test_warp *made = calloc(1, sizeof *made);
    made->outcome.size = sizeof made->outcome;
    made->view = (gpusem_warp){
        .size = sizeof made->view,
        .lanes = chip.lanes,
        .active = UINT32_MAX,
        .live = UINT32_MAX,
        .registers = made->files.r,
        .register_stride = sizeof made->files.r[0],
        .lane_stride = sizeof(uint32_t),
        .predicates = made->files.p,
        .uniforms = made->files.u,
        .windows = {SHARED_WINDOW, 2 * SHARED_WINDOW, 3 * SHARED_WINDOW, 4 * SHARED_WINDOW},
        .transfer = transfer,
        .special = read_special,
        .context = made,
    };
    for (size_t i = 0; i < sizeof made->memory; i++)
        made->memory[i / MEMORY_BYTES][i % MEMORY_BYTES] = (unsigned char)(i % MEMORY_BYTES % 251);
    uint32_t *scalars = made->files.u;
    scalars[GPUSEM_SCALAR_EXEC] = scalars[GPUSEM_SCALAR_EXEC + 1] = scalars[GPUSEM_SCALAR_M0] = UINT32_MAX;
    scalars[GPUSEM_SCALAR_MODE] = GPUSEM_USUAL_MODE;
    return made;
}

static size_t read_text(void *context, char *buffer, size_t capacity)
{
    const char **rest = context;
    const size_t length = strnlen(*rest, capacity);
    memcpy(buffer, *rest, length);
    *rest += length;
    return length;
}

gpusem_status read_module(const char *text, gpusem_module **module, gpusem_error *error)
{
    const gpusem_module_options options = {sizeof options, 0x400, {.shared = SHARED_WINDOW}};
    return gpusem_module_read(target, &options, read_text, &text, module, error);
}

gpusem_module *kernel_of(const char *statements)
{
    GPUSEM_DECLARE_ERROR(error);
    char text[1024];
    gpusem_module *module = NULL;
    snprintf(text, sizeof text, ".entry k() { .reg .b32 r<8>; .reg .b64 w<4>; .reg .pred p1, p2; %s; }",
             statements);
    REQUIRE(read_module(text, &module, &error) == GPUSEM_OK, "%s: %s", statements, error.message);
    return module;
}

void visit_in_module(const gpusem_insn *insn, variant_visitor *visit)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    gpusem_operand operand = {.size = sizeof operand};
    gpusem_parameter parameter = {.size = sizeof parameter};
    fputs(".entry k() {\n", out);
    for (size_t i = 0; gpusem_insn_operand(insn, i, &operand) == GPUSEM_OK; i++) {
        gpusem_form_parameter(gpusem_insn_form(insn), operand.parameter, &parameter);
        const unsigned bits = gpusem_type_bits(parameter.type);
        if (operand.kind == GPUSEM_OPERAND_SYMBOL)
            fputs(strcmp(operand.name, "target") == 0      ? "target:\n"
                  : strcmp(operand.name, "targets") == 0   ? "L: targets: .branchtargets L;\n"
                  : strcmp(operand.name, "prototype") == 0 ? "prototype: .calltargets function;\n"
                                                           : "",
                  out);
        else if (operand.name && strcmp(operand.name, "CC.CF") != 0 && operand.kind != GPUSEM_OPERAND_SPECIAL)
            fprintf(out, bits == 1 ? ".reg .pred %.0u%s;\n" : ".reg .b%u %s;\n", bits == 1 ? 0 : bits,
                    operand.name);
    }
    fprintf(out, "%s; } .func function();", gpusem_insn_text(insn));
    fclose(out);
    gpusem_module *module = NULL;
    GPUSEM_DECLARE_ERROR(error);
    REQUIRE(read_module(text, &module, &error) == GPUSEM_OK, "%s: %s", text, error.message);
    /* The registers in a call's lists are read and written by the moves that the module adds around it. */
    if (!strchr(gpusem_insn_text(insn), '('))
        visit(gpusem_module_insn(module, 1));
    gpusem_module_free(module);
    free(text);
}

gpusem_status try_line(test_warp *on, const char *line)
{
    gpusem_module *module = target_is("ptx") ? kernel_of(line) : NULL;
    gpusem_insn *own = module ? NULL : parse(line);
    const gpusem_status status = gpusem_step(module ? gpusem_module_insn(module, 1) : own,
                                             GPUSEM_ENGINE_NATIVE, &on->view, &on->outcome);
    gpusem_insn_free(own);
    gpusem_module_free(module);
    return status;
}

gpusem_outcome_kind step_line(test_warp *on, const char *line)
{
    REQUIRE(try_line(on, line) == GPUSEM_OK, "%s does not step", line);
    return on->outcome.kind;
}

void fill_register(test_warp *on, unsigned number, uint32_t first, uint32_t step)
{
    for (uint32_t lane = 0; lane < 64; lane++)
        on->files.r[number][lane] = first + lane * step;
}
