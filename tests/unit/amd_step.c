/* What is new in stepping from gfx9: addresses, buffer checks, halves, loads into LDS, atomics, barriers and
 * waits. The expected values are worked out from AMD's manuals. */
#include "one_wave.h"

enum {
    SWIZZLED_4 = 1 << 14, /* these two are beside the stride; before gfx11 only the upper bit counts */
    SWIZZLED_16 = 3 << 14,
    STRIDE_TIMES_4 = 1 << 18,
    ADDS_LANE = 1 << 23,
    BY_INDEX = 1 << 28,
    UNLESS_EMPTY = 2 << 28,
    RAW = 3 << 28,
    OUT = -1,
    FIRST_ACCUMULATOR = 256,
};

/* In lane 3, v0 is 0x20c, v[0:1] the same, s[0:1] 0x100, s4 0x40, and M0 0x30. */
START_TEST(each_kind_of_address)
{
    static const struct {
        const char *chip, *line;
        gpusem_space space;
        size_t address;
    } rows[] = {
        {"gfx900", "global_load_dword v2, v[0:1], off offset:-13", GPUSEM_SPACE_GLOBAL, 0x1ff},
        {"gfx1030", "global_load_dword v2, v0, s[0:1] offset:-8", GPUSEM_SPACE_GLOBAL, 0x304},
        {"gfx1201", "global_load_b32 v2, v0, s[0:1] offset:-512", GPUSEM_SPACE_GLOBAL, 0x10c},
        {"gfx1100", "global_load_addtid_b32 v2, s[0:1] offset:16", GPUSEM_SPACE_GLOBAL, 0x11c},
        {"gfx906", "flat_load_dword v2, v[0:1] offset:5", GPUSEM_SPACE_GLOBAL, 0x211},
        {"gfx900", "scratch_load_dword v2, off, s4 offset:4", GPUSEM_SPACE_LOCAL, 0x44},
        {"gfx900", "scratch_load_dword v2, v0, off offset:-3", GPUSEM_SPACE_LOCAL, 0x209},
        {"gfx942", "scratch_load_dword v2, v0, s4 offset:4", GPUSEM_SPACE_LOCAL, 0x250},
        {"gfx1030", "scratch_load_dword v2, off, off offset:12", GPUSEM_SPACE_LOCAL, 12},
        {"gfx1201", "scratch_load_b32 v2, v0, s4 offset:-4", GPUSEM_SPACE_LOCAL, 0x248},
        {"gfx900", "ds_read_b32 v2, v0 offset:1", GPUSEM_SPACE_SHARED, 0x20d},
        {"gfx1100", "ds_load_addtid_b32 v2 offset:64", GPUSEM_SPACE_SHARED, 0x7c},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        begin(rows[i].chip);
        for (size_t at = 0; at < MEMORY_BYTES; at++)
            on->memory[rows[i].space][at] ^= 0x55;
        fill_register(on, 0, 0x200, 4);
        on->files.u[0] = BASE;
        on->files.u[4] = 0x40;
        on->files.u[GPUSEM_SCALAR_M0] = 0x30;
        ck_assert_msg(step_line(on, rows[i].line) == GPUSEM_OUTCOME_NEXT &&
                          on->files.r[2][3] == word_in(rows[i].space, rows[i].address),
                      "%s", rows[i].line);
    }
}
END_TEST

START_TEST(scalar_memory_adds_a_register_and_a_signed_number)
{
    begin("gfx942");
    on->files.u[0] = BASE;
    on->files.u[4] = 0x43;
    step_line(on, "s_load_dword s8, s[0:1], s4 offset:-0x10");
    const uint32_t old = word_in(GPUSEM_SPACE_GLOBAL, BASE + 0x30);
    ck_assert_uint_eq(on->files.u[8], old);
    on->files.u[9] = 5;
    step_line(on, "s_atomic_add s9, s[0:1], 0x30 glc");
    ck_assert(on->files.u[9] == old && word_in(GPUSEM_SPACE_GLOBAL, BASE + 0x30) == old + 5);
    on->files.u[10] = 77;
    on->files.u[11] = old + 5;
    step_line(on, "s_atomic_cmpswap s[10:11], s[0:1], 0x30");
    ck_assert(on->files.u[10] == 77 && word_in(GPUSEM_SPACE_GLOBAL, BASE + 0x30) == 77);

    begin("gfx1201");
    step_line(on, "s_load_i8 s8, s[0:1], 0x83");
    ck_assert_uint_eq(on->files.u[8], 0xffffff83);
    step_line(on, "s_load_u16 s8, s[0:1], 0x83");
    ck_assert_uint_eq(on->files.u[8], 0x8382);
}
END_TEST

/* Lane 1 loads a word with the index 2, if it has one, and the offset 8. */
START_TEST(a_buffer_follows_its_generation)
{
    static const char *const chips[] = {"gfx942", "gfx1030", "gfx1100", "gfx1201"};
    static const struct {
        const char *address;
        uint32_t stride, records, flags;
        int from[LENGTH(chips)];
    } rows[] = {
        {"v1, s[0:3], s5 offen", 0, 12, RAW, {8, 8, 8, 8}},
        {"v1, s[0:3], s5 offen", 0, 8, RAW, {OUT, OUT, OUT, OUT}},
        {"v1, s[0:3], s5 offen", 0, 10, RAW, {8, 8, OUT, OUT}},
        {"v1, s[0:3], s4 offen", 0, 12, RAW, {12, OUT, OUT, OUT}},
        {"v1, s[0:3], s5 offen", 0, 1, UNLESS_EMPTY, {OUT, 8, 8, 8}},
        {"v1, s[0:3], s5 offen", 0, 0, UNLESS_EMPTY, {OUT, OUT, OUT, OUT}},
        {"v[0:1], s[0:3], s5 idxen offen", 16, 3, 0, {40, 40, 40, 40}},
        {"v[0:1], s[0:3], s5 idxen offen", 16, 2, BY_INDEX, {OUT, OUT, OUT, OUT}},
        {"v[0:1], s[0:3], s5 idxen offen", 8, 3, 0, {24, OUT, OUT, OUT}},
        {"v[0:1], s[0:3], s5 idxen offen", 8, 3, BY_INDEX, {24, 24, 24, 24}},
        {"v[0:1], s[0:3], s5 idxen offen", 8, 3, BY_INDEX | STRIDE_TIMES_4, {24, 24, 24, 72}},
        {"v1, s[0:3], s5 offen", 16, 1, ADDS_LANE | BY_INDEX, {24, OUT, OUT, OUT}},
        {"v[0:1], s[0:3], s5 idxen offen", SWIZZLED_4 | 16, 3, BY_INDEX, {40, 40, 72, 72}},
        {"v[0:1], s[0:3], s5 idxen offen", SWIZZLED_16 | 16, 3, BY_INDEX, {72, 72, 40, 40}},
    };
    begin(chips[_i]);
    set_exec(2);
    on->files.u[4] = 4;
    fill_register(on, 0, 2, 0);
    fill_register(on, 1, 8, 0);
    for (size_t i = 0; i < LENGTH(rows); i++) {
        char line[64];
        snprintf(line, sizeof line, "buffer_load_dword v2, %s", rows[i].address);
        set_buffer(rows[i].stride, rows[i].records, rows[i].flags);
        fill_register(on, 2, 1, 0);
        step_line(on, line);
        const int from = rows[i].from[_i];
        ck_assert_msg(on->files.r[2][1] ==
                          (from == OUT ? 0 : word_in(GPUSEM_SPACE_GLOBAL, BASE + (size_t)from)),
                      "row %zu on %s", i, chips[_i]);
    }
}
END_TEST

START_TEST(a_load_of_a_half_keeps_the_other_but_under_ecc)
{
    static const struct {
        const char *chip, *line;
        uint32_t result;
    } rows[] = {
        {"gfx900", "global_load_sbyte_d16 v2, v[0:1], off offset:0x83", 0x1234ff83},
        {"gfx942", "global_load_sbyte_d16 v2, v[0:1], off offset:0x83", 0x0000ff83},
        {"gfx1030", "ds_read_u8_d16_hi v2, v0 offset:0x83", 0x00835678},
        {"gfx90a", "ds_read_u16_d16_hi v2, v0 offset:0x83", 0x84830000},
        {"gfx1201", "scratch_load_d16_hi_b16 v2, v0, off offset:0x83", 0x84835678},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        begin(rows[i].chip);
        fill_register(on, 2, 0x12345678, 0);
        step_line(on, rows[i].line);
        ck_assert_msg(on->files.r[2][3] == rows[i].result, "%s on %s", rows[i].line, rows[i].chip);
    }
    step_line(on, "global_store_d16_hi_b8 v[0:1], v2, off");
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_GLOBAL, 0), 0x03020183);
}
END_TEST

START_TEST(accumulators_follow_the_vector_registers)
{
    begin("gfx90a");
    step_line(on, "global_load_dwordx2 a[2:3], v[0:1], off offset:8");
    ck_assert_uint_eq(on->files.r[FIRST_ACCUMULATOR + 3][63], 0x0f0e0d0c);
    step_line(on, "v_accvgpr_read_b32 v7, a2");
    ck_assert_uint_eq(on->files.r[7][63], 0x0b0a0908);
}
END_TEST

START_TEST(a_load_into_lds_writes_from_m0_by_lane)
{
    begin("gfx950");
    on->files.u[GPUSEM_SCALAR_M0] = 0x400;
    fill_register(on, 0, 0x300, (uint32_t)-12);
    set_exec(5);
    step_line(on, "global_load_lds_dwordx3 v[0:1], off offset:4");
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 0x404 + 32 + 8),
                      word_in(GPUSEM_SPACE_GLOBAL, 0x304 - 24 + 8));
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 0x404 + 12), word_in(GPUSEM_SPACE_GLOBAL, 0x404 + 12));
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 0x404 + 16), word_in(GPUSEM_SPACE_GLOBAL, 0x404 + 16));

    fill_register(on, 0, 0, 8);
    set_buffer(0, 9, 0);
    set_exec(7);
    step_line(on, "buffer_load_ubyte v0, s[0:3], 0 offen lds");
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 0x404), (BASE + 8) % 251);
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 0x408), 0);
}
END_TEST

/* The lanes read a matrix of 16 columns that is stored row by row, so lane 5 gets its column 5. */
START_TEST(a_transposing_read_gives_each_lane_a_column)
{
    begin("gfx950");
    fill_register(on, 0, 0, 8);
    step_line(on, "ds_read_b64_tr_b16 v[2:3], v0");
    ck_assert(on->files.r[2][5] == 0x2b2a0b0a && on->files.r[3][5] == 0x6b6a4b4a);
    step_line(on, "ds_read_b64_tr_b8 v[2:3], v0");
    ck_assert(on->files.r[2][16 + 5] == 0xb5a59585 && on->files.r[3][16 + 5] == 0xf5e5d5c5);
    step_line(on, "ds_read_b64_tr_b4 v[2:3], v0");
    ck_assert(on->files.r[2][5] == 0x33221100 && on->files.r[2][4] == 0xa2a2a2a2);
    set_exec(UINT32_MAX);
    ck_assert_int_eq(try_line(on, "ds_read_b64_tr_b8 v[2:3], v0"), GPUSEM_ERROR_UNSUPPORTED);
}
END_TEST

/* Lane 0 has `source` in v2 and `other` in v3. */
START_TEST(the_new_atomics)
{
    static const struct {
        const char *chip, *line;
        uint32_t before, source, other, after;
    } rows[] = {
        {"gfx942", "global_atomic_pk_add_f16 v4, v[0:1], v2, off sc0", 0x3c004000, 0x40003800, 0, 0x42004100},
        {"gfx942", "ds_pk_add_rtn_bf16 v4, v0, v2", 0x3f804000, 0x40003f00, 0, 0x40404020},
        {"gfx90a", "global_atomic_add_f32 v4, v[0:1], v2, off glc", 1, 2, 0, 0},
        {"gfx942", "global_atomic_add_f32 v4, v[0:1], v2, off sc0", 1, 2, 0, 3},
        {"gfx1030", "global_atomic_csub v4, v[0:1], v2, off glc", 5, 7, 0, 0},
        {"gfx1201", "global_atomic_cond_sub_u32 v4, v[0:1], v2, off th:TH_ATOMIC_RETURN", 5, 7, 0, 5},
        {"gfx1201", "ds_cond_sub_rtn_u32 v4, v0, v2", 7, 7, 0, 0},
        {"gfx1201", "ds_max_num_rtn_f32 v4, v0, v2", 0x3f800000, 0x7fa00000, 0, 0x3f800000},
        {"gfx1030", "ds_cmpst_rtn_b32 v4, v0, v2, v3", 5, 5, 9, 9},
        {"gfx1100", "ds_cmpstore_rtn_b32 v4, v0, v2, v3", 5, 9, 5, 9},
        {"gfx1100", "global_atomic_cmpswap_b32 v4, v[0:1], v[2:3], off glc", 5, 9, 5, 9},
    };
    for (size_t i = 0; i < LENGTH(rows) * 2; i++) {
        const gpusem_engine engine = i % 2 ? GPUSEM_ENGINE_REFERENCE : GPUSEM_ENGINE_NATIVE;
        const char *line = rows[i / 2].line;
        const gpusem_space space = line[0] == 'd' ? GPUSEM_SPACE_SHARED : GPUSEM_SPACE_GLOBAL;
        if (!gpusem_engine_available(engine))
            continue;
        begin(rows[i / 2].chip);
        set_exec(1);
        memcpy(on->memory[space], &rows[i / 2].before, 4);
        on->files.r[2][0] = rows[i / 2].source;
        on->files.r[3][0] = rows[i / 2].other;
        gpusem_insn *insn = parse(line);
        ck_assert_int_eq(gpusem_step(insn, engine, &on->view, &on->outcome), GPUSEM_OK);
        ck_assert_msg(word_in(space, 0) == rows[i / 2].after && on->files.r[4][0] == rows[i / 2].before,
                      "%s gives %#x", line, word_in(space, 0));
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(a_permute_stays_in_its_half_on_gfx10_and_gfx11)
{
    static const struct {
        const char *chip;
        uint32_t in_lane_1;
    } rows[] = {{"gfx942", 41}, {"gfx1100", 9}, {"gfx1100:wave64", 9}, {"gfx1201:wave64", 41}};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        begin(rows[i].chip);
        fill_register(on, 0, 160, 4);
        fill_register(on, 1, 0, 1);
        step_line(on, "ds_bpermute_b32 v2, v0, v1");
        ck_assert_uint_eq(on->files.r[2][1], rows[i].in_lane_1);
    }
    set_exec(2);
    step_line(on, "ds_bpermute_b32 v2, v0, v1");
    step_line(on, "ds_bpermute_fi_b32 v3, v0, v1");
    ck_assert(on->files.r[2][1] == 0 && on->files.r[3][1] == 41);
}
END_TEST

START_TEST(a_split_barrier_arrives_and_then_waits)
{
    begin("gfx1201");
    ck_assert_int_eq(step_line(on, "s_barrier_signal -1"), GPUSEM_OUTCOME_ARRIVE);
    ck_assert_int_eq(step_line(on, "s_barrier_wait -1"), GPUSEM_OUTCOME_BARRIER_WAIT);
    ck_assert(on->outcome.number == 0 && on->outcome.count == 0);
    ck_assert_int_eq(try_line(on, "s_barrier_signal 1"), GPUSEM_ERROR_UNSUPPORTED);
    gpusem_insn *insn = parse("s_barrier_signal_isfirst -1");
    for (uint32_t earlier = 0; earlier <= 32; earlier += 32) {
        ck_assert_int_eq(gpusem_step_release(insn, &on->view, earlier, 0), GPUSEM_OK);
        ck_assert_uint_eq(on->files.u[GPUSEM_SCALAR_SCC], earlier == 0);
    }
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(a_wave_of_32_ignores_the_upper_halves)
{
    begin("gfx1100");
    set_exec(UINT64_C(1) << 32);
    on->files.u[GPUSEM_SCALAR_VCC + 1] = 1;
    ck_assert_int_eq(step_line(on, "s_cbranch_execz 4"), GPUSEM_OUTCOME_BRANCH);
    ck_assert_int_eq(step_line(on, "s_cbranch_vccnz 4"), GPUSEM_OUTCOME_NEXT);
    step_line(on, "v_cmp_eq_u32 vcc_lo, v0, v0");
    ck_assert_uint_eq(on->files.u[GPUSEM_SCALAR_VCC + 1], 1);
}
END_TEST

START_TEST(indexing_displaces_the_registers_of_a_move)
{
    begin("gfx942");
    on->files.u[0] = 0x103;
    fill_register(on, 5, 7, 1);
    step_line(on, "s_set_gpr_idx_on s0, gpr_idx(SRC0)");
    ck_assert_uint_eq(on->files.u[GPUSEM_SCALAR_M0], 0xffff1f03);
    step_line(on, "v_mov_b32 v0, v2");
    step_line(on, "s_set_gpr_idx_mode gpr_idx(DST)");
    step_line(on, "s_set_gpr_idx_idx 9");
    step_line(on, "v_mov_b32 v1, v0");
    ck_assert(on->files.r[0][1] == 8 && on->files.r[10][1] == 8 && on->files.r[1][1] == 0);
    ck_assert_int_eq(try_line(on, "v_mov_b32 v250, v0"), GPUSEM_ERROR_UNSUPPORTED);
    ck_assert_int_eq(try_line(on, "v_add_u32 v1, v0, v0"), GPUSEM_ERROR_UNSUPPORTED);
    step_line(on, "s_set_gpr_idx_off");
    step_line(on, "v_mov_b32 v1, v0");
    ck_assert_uint_eq(on->files.r[1][1], 8);
}
END_TEST

START_TEST(a_wait_tells_its_counters)
{
    static const struct {
        const char *chip, *line;
        int counts[8]; /* from GPUSEM_ATTRIBUTE_VMCNT */
    } rows[] = {
        {"gfx803", "s_waitcnt vmcnt(3) lgkmcnt(0)", {3, -1, -1, 0, -1, -1, -1, -1}},
        {"gfx942", "s_waitcnt vmcnt(47) expcnt(2)", {47, -1, 2, -1, -1, -1, -1, -1}},
        {"gfx1100", "s_waitcnt vmcnt(47) lgkmcnt(33)", {47, -1, -1, 33, -1, -1, -1, -1}},
        {"gfx1030", "s_waitcnt_vscnt null, 0x5", {-1, 5, -1, -1, -1, -1, -1, -1}},
        {"gfx1030", "s_waitcnt_vscnt s0, 0x5", {-1, -1, -1, -1, -1, -1, -1, -1}},
        {"gfx1201", "s_wait_storecnt_dscnt 0x302", {-1, 3, -1, -1, -1, -1, 2, -1}},
        {"gfx1201", "s_wait_kmcnt 0x0", {-1, -1, -1, -1, -1, -1, -1, 0}},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        begin(rows[i].chip);
        ck_assert_int_eq(step_line(on, rows[i].line), GPUSEM_OUTCOME_WAIT);
        gpusem_insn *insn = parse(rows[i].line);
        for (unsigned k = 0; k < LENGTH(rows->counts); k++)
            ck_assert_msg(gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_VMCNT + k) == rows[i].counts[k],
                          "%s: counter %u", rows[i].line, k);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(only_some_messages_and_hardware_registers_step)
{
    begin("gfx1100");
    ck_assert_int_eq(step_line(on, "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"), GPUSEM_OUTCOME_NEXT);
    ck_assert_int_eq(step_line(on, "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s0"), GPUSEM_OUTCOME_NEXT);
    /* The test warp has no clock to give. */
    ck_assert_int_eq(step_line(on, "s_sendmsg_rtn_b64 s[0:1], sendmsg(MSG_RTN_GET_REALTIME)"),
                     GPUSEM_OUTCOME_FAULT);
    ck_assert_int_eq(step_line(on, "s_getreg_b32 s0, hwreg(HW_REG_SHADER_CYCLES)"), GPUSEM_OUTCOME_FAULT);
    ck_assert_int_eq(try_line(on, "s_sendmsg sendmsg(MSG_INTERRUPT)"), GPUSEM_ERROR_UNSUPPORTED);
    ck_assert_int_eq(try_line(on, "s_sendmsghalt sendmsg(MSG_DEALLOC_VGPRS)"), GPUSEM_ERROR_UNSUPPORTED);
    ck_assert_int_eq(try_line(on, "s_getreg_b32 s0, hwreg(HW_REG_FLAT_SCR_LO)"), GPUSEM_ERROR_UNSUPPORTED);
}
END_TEST

void add_amd_step_tests(TCase *tests)
{
    tcase_add_test(tests, each_kind_of_address);
    tcase_add_test(tests, scalar_memory_adds_a_register_and_a_signed_number);
    tcase_add_loop_test(tests, a_buffer_follows_its_generation, 0, 4);
    tcase_add_test(tests, a_load_of_a_half_keeps_the_other_but_under_ecc);
    tcase_add_test(tests, accumulators_follow_the_vector_registers);
    tcase_add_test(tests, a_load_into_lds_writes_from_m0_by_lane);
    tcase_add_test(tests, a_transposing_read_gives_each_lane_a_column);
    tcase_add_test(tests, the_new_atomics);
    tcase_add_test(tests, a_permute_stays_in_its_half_on_gfx10_and_gfx11);
    tcase_add_test(tests, a_split_barrier_arrives_and_then_waits);
    tcase_add_test(tests, a_wave_of_32_ignores_the_upper_halves);
    tcase_add_test(tests, indexing_displaces_the_registers_of_a_move);
    tcase_add_test(tests, a_wait_tells_its_counters);
    tcase_add_test(tests, only_some_messages_and_hardware_registers_step);
}
