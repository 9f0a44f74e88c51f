/* The highest CPU level against the baseline, which uses no floating-point instruction, and against the
 * reference engine if the build has it: on large matrices, the approximate functions, flushing and prepared
 * blocks. That level runs under a hostile floating-point state, which has to come back unchanged. Prints
 * TAP. */
#include <gpusem/gpusem.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

#if defined(__x86_64__)
#include <xmmintrin.h>
#define HOSTILE_STATE 0xc040 /* upward, both flushes, and every trap */
#define host_state _mm_getcsr
#define set_host_state _mm_setcsr
#elif defined(__aarch64__)
#define HOSTILE_STATE 0x7400000 /* upward, flushing, the default NaN, and the alternative half */
static unsigned host_state(void)
{
    uint64_t control = 0;
    uint64_t status = 0;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
    return (unsigned)(control | status);
}

static void set_host_state(uint64_t state)
{
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(state & ~0xffU), "r"(state & 0xff));
}
#else
#define HOSTILE_STATE 0
#define host_state() 0U
#define set_host_state(state) (void)(state)
#endif

enum {
    SIDE = 112,
    BYTES = 8 * SIDE * SIDE,
    TRIALS = 16,
    LANES = 1 << 12,
};

static uint64_t state = 1;
static unsigned tests, failures;

static uint32_t below(uint64_t limit)
{
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((state >> 32) % limit);
}

static void report(bool holds, const char *target, const char *text)
{
    printf("%sok %u - %s %s\n", holds ? "" : "not ", ++tests, target, text);
    failures += !holds;
}

static gpusem_insn *parse(const char *name, gpusem_cpu cpu, const char *text, gpusem_target **target)
{
    const gpusem_target_options options = {.size = sizeof options, .cpu = cpu};
    gpusem_insn *insn = NULL;
    if (gpusem_target_open(name, &options, target, NULL) != GPUSEM_OK ||
        gpusem_insn_parse(*target, text, &insn, NULL) != GPUSEM_OK) {
        printf("Bail out! %s %s\n", name, text);
        fflush(stdout);
        abort();
    }
    return insn;
}

typedef struct format {
    unsigned bytes, exponent_bits, digits;
    bool has_negative_zero;
} format;

static const format f32 = {4, 8, 23, true}, f16 = {2, 5, 10, true}, bf16 = {2, 8, 7, true},
                    e4m3 = {1, 4, 3, true}, e5m2 = {1, 5, 2, true}, e2m1 = {1, 2, 1, true},
                    e4m3fnuz = {1, 4, 3, false}, e5m2fnuz = {1, 5, 2, false};

/* By `trial`: near 1, spread over many exponents, tiny, all as large as their exponent allows, or any bits
 * now and then. */
static uint32_t some_float(format of, unsigned trial)
{
    const int bias = (1 << (of.exponent_bits - 1)) - 1;
    const int tops[] = {1, bias < 12 ? bias : 4,      bias < 50 ? 3 - bias / 2 : -44, 0,
                        2, bias < 50 ? 2 - bias : -48};
    const unsigned spreads[] = {3, 20, 6, 1, 5, 4};
    const unsigned kind = trial % LENGTH(tops);
    const int field = bias + tops[kind] - (int)below(spreads[kind]);
    const uint32_t fraction = (1U << of.digits) - 1;
    if (kind == 3)
        return (uint32_t)field << of.digits | (fraction - (below(64) == 0));
    if (kind == 4 && below(400) == 0)
        return below(2) ? below(UINT64_C(1) << 32) : UINT32_MAX << below(of.digits + 1);
    const uint32_t magnitude =
        below(8) ? (uint32_t)(field < 0 ? 0 : field) << of.digits | below(fraction + 1) : 0;
    return below(magnitude || of.has_negative_zero ? 2 : 1) << (of.exponent_bits + of.digits) | magnitude;
}

/* Row-major, column-major, or with gaps and the rows reversed. */
static gpusem_matrix some_layout(unsigned char *bytes, format of, size_t rows, size_t columns)
{
    const ptrdiff_t size = of.bytes;
    switch (below(3)) {
    case 0:
        return (gpusem_matrix){bytes, size * (ptrdiff_t)columns, size};
    case 1:
        return (gpusem_matrix){bytes + 1, size, size * (ptrdiff_t)rows};
    default:
        return (gpusem_matrix){bytes + 2 * size * (ptrdiff_t)(columns * (rows - 1)),
                               -2 * size * (ptrdiff_t)columns, 2 * size};
    }
}

static gpusem_matrix some_matrix(unsigned char *bytes, format of, size_t rows, size_t columns, unsigned trial,
                                 bool is_sparse)
{
    const gpusem_matrix made = some_layout(bytes, of, rows, columns);
    for (size_t i = 0; i < rows * columns; i++) {
        const uint32_t value = is_sparse && (i / columns + i % columns) % 2 ? 0 : some_float(of, trial);
        memcpy((char *)made.base + (ptrdiff_t)(i / columns) * made.row_stride +
                   (ptrdiff_t)(i % columns) * made.column_stride,
               &value, of.bytes);
    }
    return made;
}

typedef struct product {
    const char *target, *text;
    const format *a, *b, *sum;
} product;

/* Powers of two near 1 as ue8m0, or in every other trial far from it; now and then any bits. */
static gpusem_matrix some_scales(unsigned char *bytes, const product *of, unsigned trial)
{
    const bool is_power = !strstr(of->text, "ue4m3");
    const unsigned spread = trial % 2 ? 60 : 8;
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        bytes[i] = (unsigned char)(trial % 3 == 1 && below(100) == 0 ? below(256)
                                   : is_power                        ? 127 - spread / 2 + below(spread)
                                                                     : below(0x7f));
    return (gpusem_matrix){strstr(of->text, "scale") ? bytes : NULL, SIDE, 1};
}

/* The last trial is large enough for threads. */
static bool products_agree(const product *of, gpusem_insn *const *insns, unsigned trial)
{
    static unsigned char factors[2][BYTES], c[BYTES], expected[BYTES], found[BYTES], scales[2][SIDE * SIDE];
    const bool is_large = trial == TRIALS - 1;
    const size_t rows = is_large ? 80 + below(SIDE - 80) : 1 + below(20);
    const size_t columns = is_large ? 80 + below(SIDE - 80) : 1 + below(trial % 4 ? 20 : SIDE);
    const size_t depth = is_large ? SIDE : below(SIDE);
    const unsigned kind = is_large ? 0 : trial;
    gpusem_matrix all[4] = {
        some_matrix(factors[0], *of->a, rows, depth, kind, strstr(of->text, ".sp")),
        some_matrix(factors[1], *of->b, depth + !depth, columns, kind, false),
        some_matrix(c, *of->sum, rows, columns, kind + trial / 6 * (kind % 6 != 3), false)};
    const ptrdiff_t offset = (unsigned char *)all[GPUSEM_MATRIX_C].base - c;
    const bool by_reference = gpusem_engine_available(GPUSEM_ENGINE_REFERENCE) && !is_large;
    gpusem_matrix_options options = {.size = sizeof options,
                                     .scale_a = some_scales(scales[0], of, trial),
                                     .scale_b = some_scales(scales[1], of, trial)};
    bool agree = true;
    for (unsigned way = 0; way < 3U + by_reference; way++) {
        unsigned char *const d = memcpy(way ? found : expected, c, BYTES);
        all[GPUSEM_MATRIX_D] = all[GPUSEM_MATRIX_C];
        all[GPUSEM_MATRIX_D].base = d + offset;
        all[GPUSEM_MATRIX_C].base = (way == 2 ? d : c) + offset;
        const gpusem_engine engine = way == 3 ? GPUSEM_ENGINE_REFERENCE : GPUSEM_ENGINE_NATIVE;
        options.jobs = way == 2 ? 5 : 1;
        const unsigned usual = host_state();
        set_host_state(HOSTILE_STATE);
        const gpusem_status status =
            way == 2 || options.scale_a.base
                ? gpusem_eval_matrix_with(insns[way > 0], engine, all, rows, columns, depth, &options, NULL)
                : gpusem_eval_matrix(insns[way > 0], engine, all, rows, columns, depth);
        agree &= host_state() == HOSTILE_STATE && status == GPUSEM_OK;
        set_host_state(usual);
        agree &= memcmp(d, expected, BYTES) == 0;
    }
    return agree;
}

/* In every other trial, products lie next to the least normal number, where flushing before and after
 * rounding differ. */
static bool lanes_agree(gpusem_insn *const *insns, unsigned trial)
{
    static uint32_t in[3][LANES], out[2][LANES];
    const bool is_unary = gpusem_insn_slot_count(insns[0], GPUSEM_INPUT) == 1;
    for (size_t i = 0; i < LANES; i++) {
        in[0][i] = trial % 2  ? below(UINT64_C(1) << 32)
                   : is_unary ? some_float(f32, 1) + (6 << 23)
                              : 0x3f7ffffc + below(8);
        in[1][i] = trial % 2 ? some_float(f32, trial / 2) : (0x007ffffc + below(8)) | below(2) << 31;
        in[2][i] = below(4) ? below(2) << 31 : some_float(f32, trial);
    }
    const gpusem_source sources[] = {{in[0], 4, NULL}, {in[1], 4, NULL}, {in[2], 4, NULL}};
    const unsigned usual = host_state();
    bool agree = true;
    set_host_state(HOSTILE_STATE);
    for (size_t i = 0; i < 2; i++)
        agree &= gpusem_eval_array(insns[i], GPUSEM_ENGINE_NATIVE, sources,
                                   &(gpusem_destination){out[i], 4, NULL}, LANES) == GPUSEM_OK;
    agree &= host_state() == HOSTILE_STATE;
    set_host_state(usual);
    return agree && memcmp(out[0], out[1], sizeof out[0]) == 0;
}

typedef struct warp_state {
    uint32_t registers[8][32], predicates[8], uniforms[GPUSEM_UNIFORM_WORDS], shared[256];
} warp_state;

static bool step_prepared(const gpusem_insn *insn, warp_state *files, uint32_t active)
{
    const gpusem_memory memory = {.size = sizeof memory,
                                  .shared = {0, sizeof files->shared, files->shared, false}};
    const gpusem_warp warp = {.size = sizeof warp,
                              .lanes = 32,
                              .active = active,
                              .live = active,
                              .registers = files->registers,
                              .register_stride = sizeof *files->registers,
                              .lane_stride = 4,
                              .predicates = files->predicates,
                              .uniforms = files->uniforms,
                              .memory = &memory};
    const gpusem_prepare_options options = {sizeof options, 32, warp.register_stride, 4, 0, false, false};
    gpusem_outcome outcome = {.size = sizeof outcome};
    gpusem_prepared *block = NULL;
    /* The gaps give the block room for its constants. */
    gpusem_prepare((const gpusem_insn *[8]){insn}, 8, &options, &block);
    const unsigned usual = host_state();
    set_host_state(HOSTILE_STATE);
    const bool has_stepped =
        gpusem_prepared_step(block, 0, 1, &warp, &outcome) == GPUSEM_OK && host_state() == HOSTILE_STATE;
    set_host_state(usual);
    gpusem_prepared_free(block);
    return has_stepped && outcome.kind == GPUSEM_OUTCOME_NEXT;
}

/* R7 has addresses, which are equal, consecutive or further apart. */
static bool blocks_agree(gpusem_insn *const *insns, unsigned trial)
{
    static warp_state files[2];
    for (uint32_t lane = 0; lane < 32; lane++) {
        for (size_t i = 0; i < 7; i++)
            files->registers[i][lane] = below(4) ? below(UINT64_C(1) << 32) : below(4) << 30 | below(40);
        files->registers[7][lane] = 16 + lane * (trial % 3 * (trial % 3) * 4);
        files->predicates[lane % 8] = below(UINT64_C(1) << 32);
    }
    for (size_t i = 0; i < LENGTH(files->shared); i++)
        files->shared[i] = below(UINT64_C(1) << 32);
    files[1] = files[0];
    const uint32_t active = trial % 4 ? UINT32_MAX : below(UINT64_C(1) << 32) | 1;
    return step_prepared(insns[0], &files[0], active) && step_prepared(insns[1], &files[1], active) &&
           memcmp(files, files + 1, sizeof *files) == 0;
}

/* It may not be the one that GPUSEM_CPU_BEST picks, which the other tests use. */
static gpusem_cpu highest_level(void)
{
    gpusem_cpu highest = GPUSEM_CPU_BASELINE;
    for (gpusem_cpu cpu = highest; gpusem_cpu_name(cpu); cpu++)
        highest = gpusem_cpu_available(cpu) ? cpu : highest;
    return highest;
}

#define MMA(shape, types) "mma.sync.aligned." shape ".row.col." types

static const product cases[] = {
    {"ptx:sm_70", MMA("m8n8k4", "f32.f16.f16.f32"), &f16, &f16, &f32},
    {"ptx:sm_70", MMA("m8n8k4", "f16.f16.f16.f16"), &f16, &f16, &f16},
    {"ptx:sm_86", MMA("m16n8k16", "f32.f16.f16.f32"), &f16, &f16, &f32},
    {"ptx:sm_86", MMA("m16n8k16", "f16.f16.f16.f16"), &f16, &f16, &f16},
    {"ptx:sm_86", MMA("m16n8k8", "f32.bf16.bf16.f32"), &bf16, &bf16, &f32},
    {"ptx:sm_86", MMA("m16n8k8", "f32.tf32.tf32.f32"), &f32, &f32, &f32},
    {"ptx:sm_86", "mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32", &f16, &f16, &f32},
    {"ptx:sm_89", MMA("m16n8k32", "f32.e4m3.e5m2.f32"), &e4m3, &e5m2, &f32},
    {"ptx:sm_89", MMA("m16n8k32", "f16.e4m3.e4m3.f16"), &e4m3, &e4m3, &f16},
    {"ptx:sm_90", MMA("m16n8k16", "f32.bf16.bf16.f32"), &bf16, &bf16, &f32},
    {"ptx:sm_90", MMA("m16n8k16", "f16.f16.f16.f16"), &f16, &f16, &f16},
    {"ptx:sm_90", MMA("m16n8k32", "f32.e4m3.e4m3.f32"), &e4m3, &e4m3, &f32},
    {"ptx:sm_90", MMA("m16n8k16", "f16.e5m2.e4m3.f16"), &e5m2, &e4m3, &f16},
    {"ptx:sm_90", "mma.sp.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32", &bf16, &bf16, &f32},
    {"ptx:sm_120a", MMA("m16n8k32", "f32.e4m3.e4m3.f32"), &e4m3, &e4m3, &f32},
    {"ptx:sm_120a", MMA("m16n8k32", "kind::f8f6f4.f32.e2m1.e4m3.f32"), &e2m1, &e4m3, &f32},
    {"ptx:sm_120a", MMA("m16n8k32", "kind::mxf8f6f4.block_scale.f32.e5m2.e2m1.f32.ue8m0"), &e5m2, &e2m1,
     &f32},
    {"ptx:sm_120a", MMA("m16n8k64", "kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0"), &e2m1, &e2m1, &f32},
    {"ptx:sm_120a", MMA("m16n8k64", "kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3"),
     &e2m1, &e2m1, &f32},
    {"gfx908", "v_mfma_f32_16x16x8bf16 a[0:3], v0, v1, a[0:3]", &bf16, &bf16, &f32},
    {"gfx90a", "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], 0", &f16, &f16, &f32},
    {"gfx90a", "v_mfma_f32_16x16x8bf16 a[0:3], v0, v1, 0", &bf16, &bf16, &f32},
    {"gfx942", "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, 0", &f32, &f32, &f32},
    {"gfx942", "v_mfma_f32_16x16x8_xf32 a[0:3], v[0:1], v[2:3], 0", &f32, &f32, &f32},
    {"gfx942", "v_mfma_f32_16x16x16_bf16 a[0:3], v[0:1], v[2:3], 0", &bf16, &bf16, &f32},
    {"gfx942", "v_mfma_f32_16x16x32_bf8_fp8 a[0:3], v[0:1], v[2:3], 0", &e5m2fnuz, &e4m3fnuz, &f32},
    {"gfx950", "v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[4:7], 0", &f16, &f16, &f32},
    {"gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4 a[0:15], v[0:7], v[8:11], 0, v12, v13 blgp:4", &e4m3, &e2m1,
     &f32},
    {"gfx1100", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], 0", &f16, &f16, &f32},
    {"gfx1100", "v_wmma_f32_16x16x16_bf16 v[0:7], v[8:15], v[16:23], 0", &bf16, &bf16, &f32},
    {"gfx1201", "v_wmma_f32_16x16x16_bf16 v[0:7], v[8:11], v[12:15], 0", &bf16, &bf16, &f32},
    {"gfx1201", "v_wmma_f32_16x16x16_bf8_fp8 v[0:7], v[8:9], v[10:11], 0", &e5m2, &e4m3, &f32},
    {.target = "ptx:sm_90", .text = "ex2.approx.f32"},
    {.target = "ptx:sm_90", .text = "lg2.approx.f32"},
    {.target = "ptx:sm_90", .text = "rsqrt.approx.f32"},
    {.target = "ptx:sm_90", .text = "sin.approx.f32"},
    {.target = "ptx:sm_90", .text = "cos.approx.ftz.f32"},
    {.target = "ptx:sm_90", .text = "tanh.approx.f32"},
    {.target = "ptx:sm_90", .text = "ex2.approx.f16x2"},
    {.target = "ptx:sm_90", .text = "fma.rn.ftz.f32"},
    {.target = "ptx:sm_90", .text = "mul.rp.ftz.f32"},
    {.target = "ptx:sm_90", .text = "fma.rm.f32"},
    {.target = "ptx:sm_90", .text = "div.rn.ftz.f32"},
    {.target = "ptx:sm_90", .text = "fma.rn.f16x2"},
    {.target = "sass:sm_86", .text = "FFMA.FTZ.RM R0, R0, R1, R2"},
    {.target = "sass:sm_86", .text = "FMUL.SAT R0, R1, R2"},
    {.target = "sass:sm_86", .text = "FMNMX R0, R0, R1, !PT"},
    {.target = "sass:sm_86", .text = "ISETP.GE.AND P0, PT, R0, R1, !P1"},
    {.target = "sass:sm_86", .text = "IADD3 R0, P0, R0, R1, R2"},
    {.target = "sass:sm_86", .text = "LEA.HI.X R0, R1, R2, R3, 0x2, P0"},
    {.target = "sass:sm_86", .text = "SHF.R.S32.HI R0, RZ, R1, R2"},
    {.target = "sass:sm_86", .text = "IMAD.WIDE R0, R0, R1, R2"},
    {.target = "sass:sm_86", .text = "LDS R0, [R7+0x4]"},
    {.target = "sass:sm_86", .text = "STS [R7], R0"},
};

int main(void)
{
    printf("1..%zu\n", LENGTH(cases));
    for (const product *each = cases; each < cases + LENGTH(cases); each++) {
        gpusem_target *targets[2];
        gpusem_insn *insns[] = {parse(each->target, GPUSEM_CPU_BASELINE, each->text, &targets[0]),
                                parse(each->target, highest_level(), each->text, &targets[1])};
        bool agree = true;
        for (unsigned trial = 0; trial < TRIALS; trial++)
            agree &= each->a                  ? products_agree(each, insns, trial)
                     : each->target[0] == 's' ? blocks_agree(insns, trial)
                                              : lanes_agree(insns, trial);
        report(agree, each->target, each->text);
        for (size_t i = 0; i < 2; i++) {
            gpusem_insn_free(insns[i]);
            gpusem_target_free(targets[i]);
        }
    }
    return failures != 0;
}
