/* A prepared block on mapped memory gives what the reference engine gives through the callback. */
#include "warp.h"

#include <fenv.h>

enum {
    TRIALS = 14,
    PADDING = 16, /* copies of an instruction, which give its block's pool some room */
};

static test_warp *plain, *fast;
static gpusem_memory_range global[2], banks[32];
static gpusem_memory map;
static uint64_t state;
static size_t without_callback;

static gpusem_prepared *prepare(const gpusem_insn *const *insns, size_t count, uint32_t mode,
                                bool passes_waits)
{
    const gpusem_warp *view = &fast->view;
    const gpusem_prepare_options options = {
        sizeof options, view->lanes, view->register_stride, view->lane_stride, mode, passes_waits, false};
    gpusem_prepared *block = NULL;
    REQUIRE(gpusem_prepare(insns, count, &options, &block) == GPUSEM_OK, "cannot prepare");
    REQUIRE(gpusem_prepared_bytes(block) <= (strstr(gpusem_insn_text(*insns), "::") ? 512 : 256) * count,
            "%zu bytes", gpusem_prepared_bytes(block));
    return block;
}

/* Global memory has two ranges and an unmapped end, so that some warps are in one range and some are not. */
static void open_warps(void)
{
    plain = new_warp();
    fast = new_warp();
    global[0] = (gpusem_memory_range){0, 2048, fast->memory[GPUSEM_SPACE_GLOBAL], false};
    global[1] = (gpusem_memory_range){2048, 1024, fast->memory[GPUSEM_SPACE_GLOBAL] + 2048, false};
    for (size_t i = 0; i < LENGTH(banks); i++)
        banks[i] = (gpusem_memory_range){0, MEMORY_BYTES, fast->memory[GPUSEM_SPACE_CONST], true};
    /* Where stores may be misaligned, a mapped and an unmapped lane could overlap, and either may win. */
    const size_t first = target_is("gcn:gfx9") || target_is("gcn:gfx1") ? 0 : 64;
    map = (gpusem_memory){
        .size = sizeof map,
        .global = global,
        .global_count = LENGTH(global),
        .banks = banks,
        .bank_count = LENGTH(banks),
        .shared = {first, MEMORY_BYTES - first, fast->memory[GPUSEM_SPACE_SHARED] + first, false},
        .parameters = {0, MEMORY_BYTES, fast->memory[GPUSEM_SPACE_PARAM], true}};
    fast->view.memory = &map;
}

static void close_warps(void)
{
    free(plain);
    free(fast);
}

static uint32_t some_word(void)
{
    static const uint32_t edges[] = {0,          1,          31,         32,         33,
                                     63,         64,         0x7fffffff, 0x80000000, 0xffffffff,
                                     0x7f800000, 0x7fc00001, 0x3f800000, 0x00800000, 0xfff00000};
    const uint64_t random = next_random(&state);
    return random % 2 ? (uint32_t)(random >> 32) : edges[(random >> 32) % LENGTH(edges)];
}

/* Even trials give numbers. Odd ones give addresses that are contiguous, equal, scattered or misaligned. */
static void fill(uint32_t *lanes, bool is_high_word, unsigned trial)
{
    static const uint32_t steps[] = {4, 0, 8, 16, 2, 32, 1};
    const uint32_t first = (uint32_t)(next_random(&state) % (trial == 7 ? 250 : 64)) * 16;
    const uint32_t window = trial == 3 ? SHARED_WINDOW >> 32 : 0;
    for (uint32_t lane = 0; lane < 64; lane++) {
        const uint32_t place = trial == 11 ? (uint32_t)next_random(&state) % 32 : lane;
        lanes[lane] = trial % 2 == 0 ? some_word() : is_high_word ? window : first + place * steps[trial / 2];
    }
}

static void begin_trial(const gpusem_insn *insn, unsigned trial)
{
    register_files *files = &plain->files;
    gpusem_access accesses[512];
    gpusem_operand operand = {.size = sizeof operand};
    for (size_t i = gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, accesses, LENGTH(accesses)); i-- > 0;) {
        const gpusem_access *each = &accesses[i];
        operand.bits = 0;
        gpusem_insn_operand(insn, each->operand, &operand);
        const size_t words = operand.bits > 32 ? operand.bits / 32 : each->count;
        for (size_t k = 0; k < words; k++) {
            if (has_lanes(each))
                fill(files->r[first_word_of(each) + k], k == 1, trial);
            else if (each->file == GPUSEM_FILE_UNIFORM || each->file == GPUSEM_FILE_SCALAR)
                files->u[each->first + k] = trial % 2 == 0 ? some_word() : k % 2 ? 0 : some_word() & 0x1f0;
            else if (each->file == GPUSEM_FILE_UNIFORM_PREDICATE)
                files->u[GPUSEM_UNIFORM_PREDICATE + each->first + k] = next_random(&state) % 2;
        }
    }
    const bool is_whole = next_random(&state) % 2;
    for (size_t i = 0; i < PREDICATES; i++)
        files->p[i] =
            is_whole && trial % 3 ? -(uint32_t)(next_random(&state) % 2) : (uint32_t)next_random(&state);
    const uint64_t active = is_whole ? UINT64_MAX : trial == 12 ? 0 : next_random(&state);
    if (target_is("gcn")) {
        memcpy(&files->u[GPUSEM_SCALAR_EXEC], &active, sizeof active);
        files->u[GPUSEM_SCALAR_M0] = trial % 4 == 3 ? 700 : UINT32_MAX;
        files->u[GPUSEM_SCALAR_MODE] =
            trial % 4 == 2 ? (uint32_t)next_random(&state) % 0x400 : GPUSEM_USUAL_MODE;
    }
    plain->view.active = fast->view.active = active;
    fast->files = *files;
}

static void require_same_outcome(const char *text)
{
    const gpusem_outcome *a = &plain->outcome;
    const gpusem_outcome *b = &fast->outcome;
    REQUIRE(a->kind == b->kind && a->next == b->next &&
                (a->kind == GPUSEM_OUTCOME_NEXT ||
                 (a->lanes == b->lanes && a->target == b->target && a->fault == b->fault &&
                  a->address == b->address && a->number == b->number && a->count == b->count &&
                  a->votes == b->votes)),
            "%s: the outcomes are %d and %d", text, a->kind, b->kind);
}

static void compare(const gpusem_insn *insn)
{
    const char *text = gpusem_insn_text(insn);
    const gpusem_insn *copies[PADDING];
    for (size_t i = 0; i < PADDING; i++)
        copies[i] = insn;
    /* Nothing here is prepared, and the reference takes long over a matrix. */
    const unsigned trials = gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_CROSS_LANE) ? 1 : TRIALS;
    for (unsigned trial = 0; trial < trials; trial++) {
        begin_trial(insn, trial);
        const uint32_t mode = trial == 6 ? GPUSEM_USUAL_MODE : fast->files.u[GPUSEM_SCALAR_MODE];
        gpusem_prepared *block = prepare(copies, trial == 4 ? 1 : PADDING, mode, false);
        plain->outcome = fast->outcome = (gpusem_outcome){.size = sizeof fast->outcome};
        plain->transfers = fast->transfers = 0;
        /* A second access finds what the first left of its base, which it may have overwritten. */
        const size_t count = trial % 4 == 1 ? 2 : 1;
        const gpusem_status status =
            gpusem_step_block(copies, count, GPUSEM_ENGINE_REFERENCE, &plain->view, &plain->outcome);
        REQUIRE(gpusem_prepared_step(block, 0, count, &fast->view, &fast->outcome) == status,
                "%s: the status", text);
        gpusem_prepared_free(block);
        if (status != GPUSEM_OK)
            return;
        require_same_outcome(text);
        REQUIRE(memcmp(&plain->files, &fast->files, sizeof fast->files) == 0, "%s: the registers in trial %u",
                text, trial);
        REQUIRE(!plain->transfers || memcmp(plain->memory, fast->memory, sizeof fast->memory) == 0,
                "%s: the memory in trial %u", text, trial);
        without_callback += plain->transfers && !fast->transfers;
        compared++;
    }
}

static void compare_in_module(const gpusem_insn *insn)
{
    visit_in_module(insn, compare);
}

START_TEST(every_form_steps_as_on_the_reference)
{
    static const size_t least[ALL_FAMILIES] = {27000, 15000, 12000, 13500, 17500, 25000, 23000, 21000, 22000};
    use_target(full_targets[_i]);
    open_warps();
    for_each_sample(target, target_is("ptx") ? 29 : 101, 1, false,
                    target_is("ptx") ? compare_in_module : compare);
    require_compared(least[_i]);
    ck_assert_uint_gt(without_callback, 60);
    close_warps();
}
END_TEST

static const char *const usual_lines[][40] = {
    {"ptx:sm_86",
     "ld.global.u32 r1, [w0+4]",
     "ld.global.s8 r1, [w0+3]",
     "ld.u16 r1, [w0]",
     "ld.u64 w0, [w0]",
     "ld.global.v4.u32 {r4,r1,r3,r2}, [w0+-16]",
     "ld.shared.v2.u32 {r0,r1}, [r0+64]",
     "ld.const.u64 w1, [w0]",
     "st.global.u32 [w0], r1",
     "st.u8 [w0+1], r1",
     "st.global.u16 [w0], w1",
     "st.shared.u64 [r0], w1",
     "st.global.v4.u32 [w0], {r1,7,r3,r2}",
     "st.global.u32 [w0], w1",
     "ld.global.s32 w1, [w0]",
     "cvta.to.global.u64 w1, w0",
     "@!p1 mad.wide.s32 w0, r1, r2, w0",
     "mul.wide.u32 w1, r1, 12",
     "add.s64 w1, w1, -4",
     "sub.s64 w1, 5, w2",
     "mad.lo.s64 w1, w1, w2, w3",
     "shl.b64 w1, w1, r1",
     "shr.s64 w1, w2, r1",
     "shr.u64 w1, w2, 33",
     "mov.b64 {r2,r1}, w1",
     "mov.b64 w1, {r2,r1}",
     "cvt.s64.s32 w1, r1",
     "cvt.u64.s32 w1, r1",
     "cvt.s64.u32 w1, r1",
     "cvt.u32.u64 r1, w1",
     "mov.u32 r1, %tid.y",
     "mov.u32 r1, %ctaid.y"},
    {"ptx:sm_86",
     "and.b32 r0, r0, r1",
     "or.b32 r0, r1, 5",
     "xor.b32 r1, r0, r1",
     "lop3.b32 r0, r1, r2, r3, 0x96",
     "not.b32 r0, r1",
     "shl.b32 r0, r1, r2",
     "shr.s32 r0, r1, r2",
     "shr.u32 r0, r1, 7",
     "sub.s32 r0, r1, r0",
     "addc.cc.u32 r0, r1, r2",
     "madc.lo.u32 r0, r1, r2, r3",
     "selp.b32 r0, r1, r2, p1",
     "setp.eq.s32 p1, r0, r1",
     "setp.ne.and.u32 p1, r0, r1, !p1",
     "setp.le.or.s32 p1, r0, r1, p2",
     "setp.gt.xor.u32 p1, r0, r1, p2",
     "setp.ge.u32 p1, r0, r1",
     "setp.lt.s32 p1, r0, r1",
     "setp.ltu.ftz.f32 p1, r0, r1",
     "min.f32 r0, r1, r2",
     "max.ftz.f32 r0, r1, r2",
     "neg.f32 r0, r1",
     "abs.ftz.f32 r0, r1",
     "cvt.sat.f32.f32 r0, r1",
     "fma.rm.sat.f32 r0, r1, r2, r0",
     "sub.rz.ftz.f32 r0, r1, r2",
     "mul.rp.f32 r0, r1, r2",
     "div.rn.f32 r0, r1, r2",
     "cvt.s32.u32 r0, r1",
     "ld.shared.u32 r0, [r0]",
     "ld.shared.v4.u32 {r0,r1,r2,r3}, [r4]",
     "st.shared.u32 [r0+64], r1",
     "bar.sync 3, 64"},
    {"sass:sm_86",
     "LOP3.LUT R0, R0, 0xff, RZ, 0xc0, !PT",
     "LOP3.LUT R0, R0, R1, RZ, 0x33, !PT",
     "SHF.R.U32.HI R0, R2, R1, R0",
     "SHF.R.S32.HI R0, RZ, R1, R2",
     "SHF.L.U32 R0, R0, R1, R2",
     "SHF.L.W.U32 R0, R0, R1, R2",
     "IADD3 R0, P0, R0, R1, R2",
     "IADD3.X R0, R0, R1, R2, P0, !P1",
     "IMAD.X R0, R1, R2, R0, !P0",
     "LEA R0, P0, -R1, R0, 0x2",
     "LEA.HI.X R0, R1, c[0x0][0x16c], R2, 0x1f, P0",
     "LEA.HI.X.SX32 R0, R1, R2, 0x1, P0",
     "SEL R0, R0, R1, !P0",
     "FMNMX R0, R0, R1, !PT",
     "FMNMX.FTZ R0, -R0, R1, PT",
     "FSETP.GEU.OR P0, PT, |R0|, R1, P1",
     "ISETP.LE.U32.XOR P0, PT, R0, UR4, P0",
     "FFMA.SAT R0, R0, R1, 0.5",
     "ULDC UR4, c[0x3][0x8]",
     "ULDC.64 UR4, c[0x0][0x2000]",
     "LDS R1, [R0+-0x10]",
     "BAR.SYNC 0x1",
     "EXIT"},
    {"sass:sm_86",
     "LDS R1, [R0.X4+0x40]",
     "LDS.128 R4, [R4+UR4]",
     "LDS.U16 R1, [UR4+0x40]",
     "STS.64 [R0+0x48], R2",
     "STS [R0], RZ",
     "LDC R1, c[0x3][R0+0x4]",
     "LDC.64 R2, c[0x0][0x160]",
     "ULDC.64 UR4, c[0x0][0x118]",
     "IMAD.WIDE R2, R2, R3, c[0x0][0x160]",
     "IMAD.WIDE.U32 R2, R4, UR4, R2",
     "FFMA R0, -|R0|, c[0x0][0x164], -R1",
     "@P1 FADD R0, -R0, 1.5",
     "IADD3 R0, P0, P1, -R0, c[0x0][0x10], R1",
     "IADD3.X R0, ~R0, UR4, RZ, P0, !PT",
     "DFMA R2, -R2, c[0x0][0x10], R4",
     "ISETP.GE.AND P0, PT, R0, c[0x0][0x10], !P0",
     "S2R R0, SR_TID.X",
     "@!PT MOV R0, R1",
     "@P0 EXIT",
     "MOV R0, c[0x0][0x2000]"},
    {"sass:sm_100", "UIADD3 UR5, UPT, UPT, -UR5, 0x4, URZ", "UIADD3 UR4, UP0, UPT, UR4, UR5, URZ",
     "UIADD3.X UR5, UPT, UPT, UR5, URZ, URZ, UP0, !UPT", "UISETP.NE.AND UP1, UPT, UR5, URZ, UPT",
     "UISETP.GE.OR UP0, UPT, UR4, UR5, !UP0", "USEL UR4, UR4, UR5, !UP1", "UIMAD.WIDE UR4, UR4, UR5, UR6",
     "S2UR UR4, SR_CTAID.X", "LDCU.64 UR4, c[0x0][0x358]", "HFMA2 R0, -RZ, RZ, 1.5, 2", "BRA.U UP1, 0x140",
     "BRA.U !UP1, 0x140", "@P0 BRA.U !P1, UP1, 0x140", "LDS R1, [R0+UR4]"},
    {"gfx803",
     "flat_load_dword v0, v[0:1]",
     "flat_load_dwordx3 v[0:2], v[0:1]",
     "flat_load_sshort v2, v[0:1]",
     "flat_store_dwordx2 v[0:1], v[2:3]",
     "flat_store_dwordx3 v[0:1], v[2:4]",
     "ds_read_b32 v1, v0 offset:64",
     "ds_read2_b32 v[0:1], v0 offset0:16 offset1:19",
     "ds_read2st64_b64 v[0:3], v0 offset0:1 offset1:2",
     "ds_read2_b32 v[0:1], v0 offset0:19 offset1:16",
     "ds_write2_b64 v0, v[1:2], v[4:5] offset0:8 offset1:11",
     "ds_read_b96 v[0:2], v0 offset:64",
     "ds_write_b128 v0, v[2:5] offset:64",
     "s_load_dwordx8 s[0:7], s[0:1], 0x10",
     "s_load_dword s0, s[0:1], s2",
     "v_add_u32 v0, s[0:1], s0, v1",
     "v_addc_u32 v0, vcc, -1, v1, vcc",
     "v_lshlrev_b64 v[1:2], v0, v[0:1]",
     "v_fma_f32 v0, -s0, |v1|, v0",
     "v_mul_f32 v0, v1, v2 mul:2",
     "v_add_f64 v[0:1], v[1:2], s[0:1]",
     "v_cmp_le_i32 s[0:1], s0, v1",
     "v_cndmask_b32 v0, v1, v2, vcc",
     "v_subrev_f32 v0, s0, v1",
     "s_addc_u32 s0, s0, s1",
     "s_cselect_b32 s0, s1, s2",
     "s_cmp_lt_i32 s0, s1",
     "s_barrier",
     "s_endpgm",
     "s_cbranch_execz 1",
     "s_cbranch_vccnz 1",
     "s_cbranch_scc0 1",
     "s_cbranch_scc1 1"},
    {"gfx1100",
     "s_add_i32 s0, s0, s1",
     "s_sub_i32 s0, -5, s1",
     "s_addc_u32 s1, s1, -1",
     "s_mul_i32 s0, s0, 0x12345",
     "s_and_saveexec_b32 s0, s0",
     "s_or_saveexec_b64 s[0:1], -1",
     "s_and_not1_b32 exec_lo, exec_lo, s0",
     "s_xnor_b32 s0, s1, s1",
     "s_not_b64 s[0:1], s[0:1]",
     "s_ashr_i32 s0, s0, s1",
     "s_ashr_i64 s[0:1], s[0:1], s2",
     "s_lshr_b64 s[0:1], s[0:1], s2",
     "s_lshl_b32 s0, s0, s1",
     "s_lshl_b64 s[0:1], s[0:1], s1",
     "s_cmp_ge_i32 s0, s1",
     "s_cmpk_lt_u32 s0, 0x8000",
     "s_cmp_lg_u64 s[0:1], 0",
     "s_cselect_b64 s[0:1], -1, s[2:3]",
     "s_cmovk_i32 s0, 0x8001",
     "ds_load_b32 v0, v0"},
    {"gfx942",
     "global_load_dwordx4 v[0:3], v0, s[0:1] offset:-16",
     "global_load_dwordx2 a[0:1], v[0:1], off nt",
     "global_store_dwordx3 v0, v[2:4], s[0:1] offset:4",
     "global_load_sbyte_d16_hi v0, v0, s[0:1]",
     "ds_read_u16_d16 v1, v0 offset:65",
     "ds_read_b128 a[0:3], v0 offset:68",
     "ds_write_b16_d16_hi v0, v1 offset:64",
     "ds_read2_b64 v[0:3], v0 offset0:8 offset1:11",
     "s_load_dwordx4 s[0:3], s[0:1], -0x10",
     "s_load_dword s0, s[0:1], s2 offset:0x8",
     "flat_load_dword v0, v[0:1] offset:8",
     "v_mad_u64_u32 v[0:1], s[0:1], v1, v0, v[0:1]",
     "v_lshl_add_u64 v[0:1], v[0:1], 2, s[0:1]",
     "v_add3_u32 v0, v0, s0, v1",
     "v_lshl_or_b32 v0, v1, 3, v0",
     "v_pk_fma_f32 v[0:1], v[0:1], v[2:3], v[0:1] op_sel:[1,0,1] op_sel_hi:[0,1,0] neg_lo:[0,1,0]",
     "v_pk_mul_f32 v[0:1], s[0:1], v[0:1] op_sel_hi:[0,1]",
     "v_fma_f16 v0, v0, v1, v2 op_sel:[1,0,0,1]",
     "v_fma_mixhi_f16 v0, v0, v1, v0 op_sel_hi:[1,0,1]",
     "v_max3_f32 v0, v0, v1, v2",
     "v_accvgpr_write_b32 a0, v0"},
    {"gfx1201",
     "global_load_b96 v[0:2], v0, s[0:1] offset:-4",
     "global_store_b32 v[0:1], v2, off scope:SCOPE_DEV",
     "global_store_d16_hi_b8 v0, v1, s[0:1]",
     "global_load_d16_i8 v1, v0, s[0:1]",
     "ds_load_u16_d16_hi v0, v0 offset:64",
     "ds_store_2addr_b32 v0, v1, v2 offset0:16 offset1:19",
     "s_load_b96 s[0:2], s[0:1], 0x10",
     "s_load_u8 s0, s[0:1], 0x3",
     "s_barrier_signal -1",
     "s_barrier_wait -1",
     "s_cbranch_execz 1",
     "s_cbranch_vccnz 1",
     "v_add_co_ci_u32_e64 v0, null, v1, v0, vcc_lo",
     "v_mad_co_u64_u32 v[0:1], s0, v0, v1, v[0:1]",
     "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0",
     "v_dual_mul_f32 v0, v2, v3 :: v_dual_fmac_f32 v1, v0, v2",
     "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_add_nc_u32 v1, 5, v3",
     "v_add_f16 v0.h, v0.l, v1.h",
     "v_cmpx_lt_u32 v0, v1",
     "v_maximum_f32 v0, v0, v1",
     "s_fmac_f32 s0, s0, s1",
     "s_add_nc_u64 s[0:1], s[0:1], s[2:3]"},
};

/* Samples seldom have an address that is in range, or operands that overlap. */
START_TEST(usual_instructions_step_as_on_the_reference)
{
    for (gpusem_cpu cpu = next_cpu(GPUSEM_CPU_BEST); cpu != GPUSEM_CPU_BEST; cpu = next_cpu(cpu)) {
        gpusem_target_free(target);
        target = open_target(usual_lines[_i][0], cpu);
        open_warps();
        for (const char *const *line = &usual_lines[_i][1];
             line < usual_lines[_i] + LENGTH(*usual_lines) && *line; line++) {
            gpusem_module *module = target_is("ptx") ? kernel_of(*line) : NULL;
            gpusem_insn *own = module ? NULL : parse(*line);
            for (unsigned turn = 0; turn < 12; turn++)
                compare(module ? gpusem_module_insn(module, 1) : own);
            require_compared((size_t)12 * TRIALS);
            gpusem_insn_free(own);
            gpusem_module_free(module);
        }
        close_warps();
    }
    static const size_t least_mapped[LENGTH(usual_lines)] = {1000, 250, 60, 1000, 100, 1000, 20, 1400, 1100};
    ck_assert_uint_gt(without_callback, least_mapped[_i]);
}
END_TEST

typedef struct whole_kernel {
    gpusem_module *module;
    const gpusem_insn *insns[16];
    size_t count;
    gpusem_prepared *block;
} whole_kernel;

static whole_kernel open_kernel(const char *statements, bool passes_waits)
{
    whole_kernel made = {.module = kernel_of(statements)};
    while (gpusem_module_insn(made.module, made.count + 1)) {
        made.insns[made.count] = gpusem_module_insn(made.module, made.count + 1);
        made.count++;
    }
    open_warps();
    made.block = prepare(made.insns, made.count, 0, passes_waits);
    return made;
}

static void close_kernel(whole_kernel *done)
{
    gpusem_prepared_free(done->block);
    gpusem_module_free(done->module);
    close_warps();
}

START_TEST(a_run_follows_the_branches_that_all_lanes_take)
{
    whole_kernel loop = open_kernel(
        "mov.u32 r0, 0; L: add.u32 r0, r0, 1; cp.async.wait_all; setp.lt.u32 p1, r0, r1; @p1 bra L; exit",
        true);
    const gpusem_outcome *outcome = &fast->outcome;
    fill_register(fast, 1, 10, 0);
    ck_assert_int_eq(gpusem_prepared_run(loop.block, 0, 100, &fast->view, &fast->outcome), GPUSEM_OK);
    ck_assert(outcome->kind == GPUSEM_OUTCOME_EXIT && outcome->index == 5 && outcome->branches == 9 &&
              outcome->steps == 41);
    gpusem_prepared_run(loop.block, 0, 3, &fast->view, &fast->outcome);
    ck_assert(outcome->kind == GPUSEM_OUTCOME_BRANCH && outcome->index == 4 && outcome->target == 2 &&
              outcome->steps == 16);
    fill_register(fast, 1, 10, 1);
    gpusem_prepared_run(loop.block, 1, 100, &fast->view, &fast->outcome);
    ck_assert(outcome->kind == GPUSEM_OUTCOME_BRANCH && outcome->lanes == 0xfffffffe &&
              fast->files.r[0][31] == 10);
    gpusem_prepared_step(loop.block, 1, 2, &fast->view, &fast->outcome);
    ck_assert(outcome->kind == GPUSEM_OUTCOME_NEXT && outcome->index == 2 && outcome->next == 4);
    close_kernel(&loop);
}
END_TEST

START_TEST(local_memory_is_interleaved)
{
    whole_kernel spill =
        open_kernel("st.local.v2.u32 [r1], {r2, r3}; ld.local.u8 r4, [r1+5]; ld.local.u64 w0, [r1]", false);
    uint32_t words[16][32] = {0};
    map.local = (gpusem_memory_range){8, 64, words, false};
    fill_register(fast, 2, 0x100, 1);
    fill_register(fast, 3, 0x700, 0x100);
    for (uint32_t step = 0; step < 2; step++) {
        fast->view.active = step ? 0x7e : 0xfffffffe;
        fill_register(fast, 1, 16, 8 * step);
        ck_assert_int_eq(gpusem_prepared_step(spill.block, 0, 3, &fast->view, &fast->outcome), GPUSEM_OK);
        ck_assert(words[2 + 10 * step][5] == 0x105 && words[3 + 10 * step][5] == 0xc00 && words[2][0] == 0);
        ck_assert(fast->files.r[4][5] == 0xc && fast->files.r[9][5] == 0xc00 && fast->transfers == 0);
    }
    close_kernel(&spill);
}
END_TEST

START_TEST(what_is_not_mapped_faults_in_its_lane)
{
    whole_kernel copy =
        open_kernel("ld.global.u32 r1, [w0]; atom.global.add.u32 r2, [w0], 1; st.global.u32 [w0], r1", false);
    const gpusem_outcome *outcome = &fast->outcome;
    fill_register(fast, 8, 0, 4);
    gpusem_prepared_step(copy.block, 0, 3, &fast->view, &fast->outcome);
    ck_assert(outcome->kind == GPUSEM_OUTCOME_NEXT && fast->transfers >= 2);

    fast->view.transfer = NULL;
    fill_register(fast, 8, 3072 - 4 * 20, 4);
    fill_register(fast, 1, 7, 0);
    gpusem_prepared_step(copy.block, 0, 3, &fast->view, &fast->outcome);
    ck_assert(outcome->kind == GPUSEM_OUTCOME_FAULT && outcome->lane == 20 && outcome->address == 3072 &&
              fast->files.r[1][0] == 7);

    fill_register(fast, 8, 2048, 4);
    global[1].is_read_only = true;
    gpusem_prepared_step(copy.block, 2, 1, &fast->view, &fast->outcome);
    ck_assert(outcome->kind == GPUSEM_OUTCOME_FAULT && outcome->index == 2 &&
              fast->memory[GPUSEM_SPACE_GLOBAL][2048] == 2048 % 251);
    close_kernel(&copy);
}
END_TEST

static bool note_rounding(void *context, const gpusem_special *special, uint64_t *values)
{
    const volatile float third = 1.0F / 3;
    const volatile float three = 3;
    (void)special;
    *(bool *)context = 1 / three < third;
    memset(values, 0, 32 * sizeof *values);
    return true;
}

START_TEST(callbacks_find_the_callers_rounding)
{
    whole_kernel mixed = open_kernel(
        "add.rn.f32 r0, r0, 0f33c00000; mov.u32 r1, %tid.x; add.rn.f32 r2, r2, 0f33c00000", false);
    bool rounded_down = false;
    fast->view.special = note_rounding;
    fast->view.context = &rounded_down;
    fill_register(fast, 0, 0x3f800000, 0);
    fill_register(fast, 2, 0x3f800000, 0);
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_DOWNWARD);
    gpusem_prepared_step(mixed.block, 0, 1, &fast->view, &fast->outcome);
    const int flags = fetestexcept(FE_ALL_EXCEPT);
    gpusem_prepared_step(mixed.block, 0, 3, &fast->view, &fast->outcome);
    const int rounding = fegetround();
    fesetround(FE_TONEAREST);
    ck_assert(rounded_down && rounding == FE_DOWNWARD && flags == 0);
    ck_assert(fast->files.r[0][0] == 0x3f800002 && fast->files.r[2][31] == 0x3f800001);
    close_kernel(&mixed);
}
END_TEST

START_TEST(an_address_gives_its_index)
{
    use_target("gfx942");
    const uint32_t nop = 0xbf800000;
    const uint64_t addresses[] = {0, 0x100, 0x104, 0x10c, 0x200};
    gpusem_insn *at[LENGTH(addresses)];
    for (size_t i = 0; i < LENGTH(addresses); i++)
        ck_assert_int_eq(gpusem_insn_decode(target, &nop, sizeof nop, addresses[i], &at[i], NULL), GPUSEM_OK);
    const gpusem_insn *insns[] = {NULL, at[0], at[1], NULL, NULL, at[2], at[3], NULL, at[4], NULL};
    const size_t count = 10;
    const gpusem_prepare_options options = {
        .size = sizeof options, .lanes = 64, .register_stride = 256, .lane_stride = 4};
    gpusem_prepared *block = NULL;
    ck_assert_int_eq(gpusem_prepare(insns, count, &options, &block), GPUSEM_OK);
    for (uint64_t address = 0; address < 0x210; address++) {
        size_t expected = GPUSEM_NO_INDEX;
        for (size_t i = 0; i < count; i++)
            expected = insns[i] && gpusem_insn_address(insns[i]) == address ? i : expected;
        ck_assert_uint_eq(gpusem_prepared_find(block, address), expected);
    }
    gpusem_prepared_free(block);
    insns[count - 1] = at[4];
    ck_assert_int_eq(gpusem_prepare(insns, count, &options, &block), GPUSEM_OK);
    ck_assert_uint_eq(gpusem_prepared_find(block, 0x100), GPUSEM_NO_INDEX);
    gpusem_prepared_free(block);
    for (size_t i = 0; i < LENGTH(addresses); i++)
        gpusem_insn_free(at[i]);
}
END_TEST

START_TEST(wrong_arguments_are_refused)
{
    whole_kernel one = open_kernel("add.u32 r0, r0, 1", false);
    gpusem_outcome *outcome = &fast->outcome;
    gpusem_warp other = fast->view;
    other.register_stride /= 2;
    ck_assert_int_eq(gpusem_prepared_step(one.block, 0, 1, &other, outcome), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_prepared_step(one.block, 0, 0, &fast->view, outcome), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_prepared_step(one.block, 1, SIZE_MAX, &fast->view, outcome),
                     GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_prepared_run(one.block, one.count, 1, &fast->view, outcome),
                     GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_prepared_run(NULL, 0, 1, &fast->view, outcome), GPUSEM_ERROR_ARGUMENT);

    gpusem_prepared *gap = prepare((const gpusem_insn *[]){one.insns[0], NULL}, 2, 0, false);
    ck_assert_int_eq(gpusem_prepared_step(gap, 0, 2, &fast->view, outcome), GPUSEM_ERROR_ARGUMENT);
    ck_assert(outcome->index == 1 && fast->files.r[0][0] == 1);
    gpusem_prepared_free(gap);

    gpusem_insn *loose = parse("add.u32 a, b, c");
    const gpusem_prepare_options options = {sizeof options, 32, 128, 4, 0, false, false};
    ck_assert_int_eq(gpusem_prepare((const gpusem_insn *[]){one.insns[0], loose}, 2, &options, &gap),
                     GPUSEM_ERROR_ARGUMENT);
    ck_assert_ptr_null(gap);
    gpusem_insn_free(loose);
    close_kernel(&one);
}
END_TEST

void add_prepared_tests(TCase *tests)
{
    tcase_add_test(tests, a_run_follows_the_branches_that_all_lanes_take);
    tcase_add_test(tests, local_memory_is_interleaved);
    tcase_add_test(tests, what_is_not_mapped_faults_in_its_lane);
    tcase_add_test(tests, callbacks_find_the_callers_rounding);
    tcase_add_test(tests, an_address_gives_its_index);
    tcase_add_test(tests, wrong_arguments_are_refused);
    if (!gpusem_engine_available(GPUSEM_ENGINE_REFERENCE))
        return;
    tcase_add_loop_test(tests, every_form_steps_as_on_the_reference, 0, ALL_FAMILIES);
    tcase_add_loop_test(tests, usual_instructions_step_as_on_the_reference, 0, LENGTH(usual_lines));
}
