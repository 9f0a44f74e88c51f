/* Steps any code on files that are only as large as they have to be, and holds the short paths and prepared
 * blocks against the reference engine, which takes none. An input is a seed of eight bytes, and then code or
 * a PTX module. What is left after machine code gives the bytes that loads find, and then the first uniform
 * registers: so a tensor map or a descriptor can be valid. */
#include "fuzz.h"

enum {
    MAX_INSNS = 24,
    MAX_WORDS = 512,
    MAPPED_WORDS = 64,
    PATTERN_BYTES = 64,
    GIVEN_UNIFORMS = 32,
};

typedef struct program {
    const gpusem_insn *insns[MAX_INSNS];
    size_t count, words, predicates;
    unsigned lanes;
    bool has_exec, has_tensor_memory;
    bool is_steered; /* by the two members below */
    unsigned char pattern[PATTERN_BYTES];
    uint32_t uniforms[GIVEN_UNIFORMS];
} program;

typedef struct observer {
    const program *code;
    uint64_t seen;
} observer;

static uint64_t next(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return *state >> 32;
}

static uint64_t transfer(void *context, const gpusem_transfer *request)
{
    const program *code = ((observer *)context)->code;
    uint64_t *seen = &((observer *)context)->seen;
    uint64_t refused = 0;
    for (size_t lane = 0; lane < 64; lane++) {
        unsigned char *data = (unsigned char *)request->data + lane * request->bytes;
        for (size_t i = 0; i < request->bytes && request->mask >> lane & 1; i++) {
            if (request->flags & GPUSEM_TRANSFER_STORE)
                *seen = *seen * 31 + data[i] + request->addresses[lane];
            else
                data[i] = code->pattern[(request->addresses[lane] + i) % PATTERN_BYTES];
            refused |= (uint64_t)(request->addresses[lane] % 4096 == 64 && !code->is_steered) << lane;
        }
    }
    return refused;
}

static bool read_special(void *context, const gpusem_special *special, uint64_t *values)
{
    (void)context;
    for (unsigned lane = 0; lane < 32; lane++)
        values[lane] = lane;
    return special->axis != 2;
}

/* Returns a hash of the outcomes. */
static uint64_t step_all(const program *code, const gpusem_warp *warp, gpusem_engine engine, bool is_prepared)
{
    const gpusem_prepare_options options = {sizeof options,
                                            warp->lanes,
                                            warp->register_stride,
                                            warp->lane_stride,
                                            warp->uniforms[GPUSEM_SCALAR_MODE],
                                            false,
                                            warp->rank != 0};
    gpusem_prepared *block = NULL;
    require(!is_prepared || gpusem_prepare(code->insns, code->count, &options, &block) == GPUSEM_OK,
            "it is prepared", code->insns[0]);
    gpusem_outcome outcome = {.size = sizeof outcome};
    uint64_t seen = 0;
    for (size_t at = 0; at < code->count; at++) {
        const gpusem_status status =
            block ? gpusem_prepared_step(block, at, code->count - at, warp, &outcome)
                  : gpusem_step_block(code->insns + at, code->count - at, engine, warp, &outcome);
        at = outcome.index + (block ? 0 : at);
        if (status == GPUSEM_OK && outcome.kind == GPUSEM_OUTCOME_BARRIER)
            gpusem_step_release(code->insns[at], warp, 64, 3);
        seen = seen * 31 + (status == GPUSEM_OK ? outcome.kind + outcome.next : status);
    }
    gpusem_prepared_free(block);
    return seen;
}

/* Returns a hash of all that it did. */
static uint64_t run(const program *code, uint64_t seed, gpusem_engine engine, bool is_prepared)
{
    static const uint32_t kept[] = {UINT32_MAX, 0xffffff00, 0xf0, 0x3f80003f};
    const size_t sizes[] = {code->words * code->lanes, code->predicates, GPUSEM_UNIFORM_WORDS, MAPPED_WORDS};
    uint32_t *files[4];
    uint64_t state = seed;
    observer all = {code, 0};
    for (size_t i = 0; i < 4; i++) {
        files[i] = malloc(4 * sizes[i] + !sizes[i]);
        for (size_t k = 0; k < sizes[i]; k++)
            files[i][k] = (uint32_t)next(&state) & kept[i == 1 ? 0 : (seed >> 2 * i) % 4];
    }
    memcpy(files[2], code->uniforms, code->is_steered ? sizeof code->uniforms : 0);
    for (size_t i = 0; !code->has_exec && i < 7; i++)
        files[2][GPUSEM_UNIFORM_PREDICATE + i] &= 1;
    files[2][GPUSEM_SCALAR_SCC] &= 1;
    const uint64_t active = seed >> 8 & 1 ? UINT64_MAX : next(&state);
    files[2][GPUSEM_SCALAR_EXEC] = files[2][GPUSEM_SCALAR_EXEC + 1] = (uint32_t)active;
    const gpusem_memory_range mapped = {0, 4 * sizes[3], files[3], false};
    const gpusem_memory memory = {.size = sizeof memory,
                                  .global = &mapped,
                                  .global_count = 1,
                                  .banks = &mapped,
                                  .bank_count = 1,
                                  .shared = mapped};
    gpusem_tensor_memory *tensors = code->has_tensor_memory ? calloc(2, sizeof *tensors) : NULL;
    for (size_t i = 0; tensors && i < 2; i++) {
        tensors[i].size = sizeof *tensors;
        tensors[i].allocated = seed >> 12 & 3 ? 0xffff : (uint16_t)next(&state);
    }
    const gpusem_warp warp = {
        .size = sizeof warp,
        .lanes = code->lanes,
        .active = active,
        .live = seed >> 9 & 1 ? active : UINT64_MAX,
        .registers = files[0],
        .register_stride = 4 * (ptrdiff_t)code->lanes,
        .lane_stride = 4,
        .predicates = files[1],
        .uniforms = files[2],
        .windows = {seed >> 10 & 0x10, 1ULL << 40, 2ULL << 40, 3ULL << 40},
        .transfer = transfer,
        .special = read_special,
        .context = &all,
        .memory = seed >> 11 & 1 ? &memory : NULL,
        .number = seed >> 16 & 7,
        .rank = seed >> 19 & 1,
        .cluster_blocks = 2,
        .tensor_memory = tensors,
        .peer_tensor_memory = tensors ? tensors + 1 : NULL,
    };
    const uint64_t outcomes = step_all(code, &warp, engine, is_prepared);
    uint64_t seen = all.seen * 31 + outcomes;
    for (size_t i = 0; tensors && i < (size_t)GPUSEM_TENSOR_LANES * GPUSEM_TENSOR_COLUMNS; i += 37)
        seen = seen * 31 + tensors->words[i / GPUSEM_TENSOR_COLUMNS][i % GPUSEM_TENSOR_COLUMNS];
    free(tensors);
    for (size_t i = 0; i < 4; i++) {
        for (size_t k = 0; k < sizes[i]; k++)
            seen = seen * 31 + files[i][k];
        free(files[i]);
    }
    return seen;
}

static void load_function(const gpusem_module *module, program *code)
{
    gpusem_symbol symbol = {.size = sizeof symbol};
    for (size_t i = 0; !code->count && gpusem_module_symbol(module, i, &symbol) == GPUSEM_OK; i++) {
        if (symbol.kind != GPUSEM_SYMBOL_KERNEL || symbol.registers > MAX_WORDS ||
            symbol.predicates > MAX_WORDS)
            continue;
        code->words = symbol.registers;
        code->predicates = symbol.predicates;
        for (; code->count < symbol.length && code->count < MAX_INSNS; code->count++)
            code->insns[code->count] = gpusem_module_insn(module, symbol.address + code->count);
    }
}

static void steer(program *code, unread rest)
{
    for (size_t i = 0; i < code->count; i++) {
        const char *text = gpusem_insn_text(code->insns[i]);
        code->has_tensor_memory |= strstr(text, "tcgen05") || strstr(text, "UTC") || strstr(text, "tmem");
    }
    for (size_t i = 0; i < PATTERN_BYTES; i++)
        code->pattern[i] = (unsigned char)i;
    code->is_steered = rest.size >= sizeof code->pattern + sizeof code->uniforms;
    if (code->is_steered) {
        const char *const end = rest.data + rest.size;
        memcpy(code->pattern, end - sizeof code->uniforms - sizeof code->pattern, sizeof code->pattern);
        memcpy(code->uniforms, end - sizeof code->uniforms, sizeof code->uniforms);
    }
}

void fuzz_step(const gpusem_target *target, const char *data, size_t size)
{
    uint64_t seed = 0;
    if (size < sizeof seed)
        return;
    memcpy(&seed, data, sizeof seed);
    unread rest = {data + sizeof seed, size - sizeof seed};
    const char set = gpusem_target_name(target)[0];
    gpusem_architecture facts = {.size = sizeof facts};
    gpusem_target_architecture(target, &facts);
    program code = {.words = facts.general_registers + facts.vector_registers + facts.accumulator_registers,
                    .predicates = 7,
                    .lanes = facts.lanes,
                    .has_exec = facts.has_exec};
    gpusem_insn *decoded[MAX_INSNS];
    gpusem_module *module = NULL;
    if (set == 'p' && gpusem_module_read(target, NULL, read_some, &rest, &module, NULL) == GPUSEM_OK)
        load_function(module, &code);
    while (set != 'p' && code.count < MAX_INSNS &&
           gpusem_insn_decode(target, rest.data, rest.size, 0, &decoded[code.count], NULL) == GPUSEM_OK) {
        const size_t length = gpusem_insn_bytes(decoded[code.count], NULL, 0);
        rest = (unread){rest.data + length, rest.size - length};
        code.insns[code.count] = decoded[code.count];
        code.count++;
    }
    steer(&code, rest);
    const uint64_t expected = code.count ? run(&code, seed, GPUSEM_ENGINE_REFERENCE, false) : 0;
    for (int is_prepared = 0; code.count && is_prepared < 2; is_prepared++)
        require(run(&code, seed, GPUSEM_ENGINE_NATIVE, is_prepared) == expected, "the engines step alike",
                code.insns[0]);
    while (set != 'p' && code.count > 0)
        gpusem_insn_free(decoded[--code.count]);
    gpusem_module_free(module);
}
