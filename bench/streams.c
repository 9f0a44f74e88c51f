/* Times gpusem_step_block() and a prepared block on the arithmetic instructions of compiled kernels, in
 * program order. */
#include "bench.h"

enum {
    MAX_INSNS = 1024,
    WORDS = 512,
};

typedef struct stream {
    _Alignas(64) uint32_t registers[WORDS * 64];
    uint32_t predicates[WORDS], uniforms[GPUSEM_UNIFORM_WORDS];
    gpusem_warp warp;
    const gpusem_insn *insns[MAX_INSNS];
    size_t count;
    gpusem_prepared *block;
} stream;

static uint64_t transfer(void *context, const gpusem_transfer *request)
{
    (void)context;
    const uint64_t constant = 0x3f800003;
    if (request->bytes == 4)
        memcpy(request->data, &constant, 4);
    else
        memcpy(request->data, &constant, request->bytes);
    return 0;
}

/* A special register is the caller's work. What changes EXEC is control flow, and would leave no lane to
 * compute. */
static bool computes(const gpusem_insn *insn)
{
    gpusem_slot slot = {.size = sizeof slot};
    gpusem_access accesses[32];
    for (size_t i = gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, accesses, LENGTH(accesses)); i-- > 0;) {
        if (accesses[i % LENGTH(accesses)].file == GPUSEM_FILE_SPECIAL)
            return false;
    }
    for (size_t i = 0; gpusem_insn_slot(insn, GPUSEM_OUTPUT, i, &slot) == GPUSEM_OK; i++) {
        if (strstr(slot.name, "exec"))
            return false;
    }
    return gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE) == GPUSEM_GRADE_EXACT &&
           !gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_CROSS_LANE) &&
           !gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_MAY_STORE);
}

static void run(void *context, long calls)
{
    const stream *own = context;
    gpusem_outcome outcome = {.size = sizeof outcome};
    while (calls-- > 0)
        require(gpusem_step_block(own->insns, own->count, GPUSEM_ENGINE_NATIVE, &own->warp, &outcome) ==
                        GPUSEM_OK &&
                    outcome.index + 1 == own->count,
                "it stops", "stream");
}

static void run_prepared(void *context, long calls)
{
    const stream *own = context;
    static uint32_t constants[1 << 14];
    const gpusem_memory_range bank = {0, sizeof constants, constants, true};
    const gpusem_memory memory = {.size = sizeof memory, .banks = &bank, .bank_count = 1};
    gpusem_warp warp = own->warp;
    gpusem_outcome outcome = {.size = sizeof outcome};
    warp.memory = &memory;
    while (calls-- > 0)
        require(gpusem_prepared_step(own->block, 0, own->count, &warp, &outcome) == GPUSEM_OK &&
                    outcome.index + 1 == own->count,
                "it stops", "prepared stream");
}

static void time_stream(const char *name, stream *own, unsigned lanes)
{
    static stream lane_major;
    uint64_t state = 1;
    for (size_t i = 0; i < LENGTH(own->registers); i++)
        own->registers[i] = (uint32_t)next_random(&state);
    own->uniforms[GPUSEM_SCALAR_EXEC] = own->uniforms[GPUSEM_SCALAR_EXEC + 1] = UINT32_MAX;
    own->uniforms[GPUSEM_SCALAR_MODE] = GPUSEM_USUAL_MODE;
    own->warp = (gpusem_warp){.size = sizeof own->warp,
                              .lanes = lanes,
                              .active = UINT64_MAX,
                              .live = UINT64_MAX,
                              .registers = own->registers,
                              .register_stride = 4 * (ptrdiff_t)lanes,
                              .lane_stride = 4,
                              .predicates = own->predicates,
                              .uniforms = own->uniforms,
                              .transfer = transfer};
    lane_major = *own;
    lane_major.warp.register_stride = 4;
    lane_major.warp.lane_stride = 4 * (ptrdiff_t)260;
    run(own, 1);
    const gpusem_prepare_options options = {
        sizeof options, lanes, own->warp.register_stride, 4, GPUSEM_USUAL_MODE, false, false};
    require(gpusem_prepare(own->insns, own->count, &options, &own->block) == GPUSEM_OK, "cannot prepare",
            name);
    run_prepared(own, 1);

    gpusem_target *target = open_target("ptx:sm_86", GPUSEM_CPU_BEST);
    gpusem_insn *fma = parse(target, "fma.rn.f32");
    contender all[] = {{"gpusem", run, own, (double)own->count, 0},
                       {"lane-major", run, &lane_major, (double)own->count, 0},
                       {"fma.rn.f32", run_call, prepare_call(fma, 32), 1, 0},
                       {"prepared", run_prepared, own, (double)own->count, 0}};
    time_and_print(name, all, LENGTH(all));
    goal_at_most(&all[3], 2, &all[2]);
    gpusem_prepared_free(own->block);
    free(all[2].context);
    gpusem_insn_free(fma);
    gpusem_target_free(target);
}

static void time_encoded(const char *name, const char *chip, const char *file)
{
    static stream own;
    gpusem_target *target = open_target(chip, GPUSEM_CPU_BEST);
    size_t size = 0;
    unsigned char *code = read_hex_data(file, &size);
    gpusem_insn *owned[MAX_INSNS];
    size_t count = own.count = 0;
    for (size_t at = 0; at < size && count < MAX_INSNS; at += gpusem_insn_bytes(owned[count++], NULL, 0)) {
        require(gpusem_insn_decode(target, code + at, size - at, at, &owned[count], NULL) == GPUSEM_OK,
                "cannot decode", file);
        if (computes(owned[count]))
            own.insns[own.count++] = owned[count];
    }
    gpusem_architecture arch = {.size = sizeof arch};
    gpusem_target_architecture(target, &arch);
    time_stream(name, &own, arch.lanes);
    while (count > 0)
        gpusem_insn_free(owned[--count]);
    free(code);
    gpusem_target_free(target);
}

static size_t read_text(void *context, char *buffer, size_t capacity)
{
    const char **rest = context;
    const size_t length = strnlen(*rest, capacity);
    memcpy(buffer, *rest, length);
    *rest += length;
    return length;
}

void time_streams(void)
{
    static stream own;
    gpusem_target *target = open_target("ptx:sm_86", GPUSEM_CPU_BEST);
    char *text = read_data("kernels.ptx");
    const char *rest = text;
    gpusem_module *module = NULL;
    require(gpusem_module_read(target, NULL, read_text, &rest, &module, NULL) == GPUSEM_OK, "cannot read it",
            "kernels.ptx");
    for (uint64_t address = 1; gpusem_module_insn(module, address) && own.count < MAX_INSNS; address++) {
        if (computes(gpusem_module_insn(module, address)))
            own.insns[own.count++] = gpusem_module_insn(module, address);
    }
    time_stream("stream of PTX/32", &own, 32);
    gpusem_module_free(module);
    gpusem_target_free(target);
    free(text);
    time_encoded("stream of SASS/32", "sass:sm_86", "sm_86.hex");
    time_encoded("stream of GCN/64", "gfx803", "gfx803.hex");
}
