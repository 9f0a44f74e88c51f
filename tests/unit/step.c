/* What the compiled kernels do not reach: faults, range checks, outcomes and layouts. */
#include "one_warp.h"

START_TEST(the_core_forms_of_sass_step)
{
    begin("sass:sm_86");
    FILE *file = fopen(TEST_DATA "/sass-sets.tsv", "r");
    char line[512];
    const char *row[2];
    size_t count = 0;
    while (read_row(file, &line, row, 2)) {
        if (row[0][0] == '#')
            continue;
        memset(&on->files, 0, sizeof on->files);
        /* A label has no address outside its listing. */
        ck_assert_int_ne(step_line(on, strchr(row[0], '`') ? "BRA 0x40" : row[0]), GPUSEM_OUTCOME_FAULT);
        count++;
    }
    ck_assert_uint_ge(count, 40);
    fclose(file);
}
END_TEST

START_TEST(a_fault_names_lane_and_address_and_changes_no_register)
{
    static const char *const rows[][2] = {
        {"ptx:sm_86", "ld.shared.v2.u32 {r0, r1}, [r0+8]"},
        {"ptx:sm_86", "atom.shared.add.u32 r0, [r0+8], r1"},
        {"sass:sm_86", "LDS.64 R0, [R0+0x8]"},
        {"gfx803", "ds_read_b64 v[0:1], v0 offset:8"},
        {"gfx803", "flat_atomic_add_x2 v[0:1], v[0:1], v[2:3] glc"},
    };
    begin(rows[_i][0]);
    const uint32_t offset = strchr(rows[_i][1], '8') ? 8 : 0;
    for (gpusem_fault fault = GPUSEM_FAULT_MISALIGNED; fault <= GPUSEM_FAULT_REFUSED; fault++) {
        fill_register(on, 0, 0, 8);
        on->files.r[0][5] = on->files.r[0][9] = fault == GPUSEM_FAULT_MISALIGNED ? 0x102 : 0x8000;
        static register_files before;
        before = on->files;
        ck_assert_int_eq(step_line(on, rows[_i][1]), GPUSEM_OUTCOME_FAULT);
        ck_assert(on->outcome.fault == fault && on->outcome.lane == 5 && on->outcome.lanes == 0x220);
        ck_assert_uint_eq(on->outcome.address, before.r[0][5] + offset);
        ck_assert_mem_eq(&before, &on->files, sizeof before);
    }
}
END_TEST

START_TEST(loads_extend_under_the_guard_with_one_transfer)
{
    begin("ptx:sm_86");
    fill_register(on, 0, 126, 1);
    on->files.p[1] = 0x2;
    step_line(on, "@!p1 ld.shared.s8 w0, [r0]");
    ck_assert(on->files.r[8][0] == 126 && on->files.r[9][0] == 0 && on->files.r[8][1] == 0);
    ck_assert(on->files.r[8][2] == 0xffffff80 && on->files.r[9][2] == UINT32_MAX && on->transfers == 1);
    step_line(on, "mov.u32 r1, %tid.y");
    ck_assert_uint_eq(on->files.r[1][7], 107);
    ck_assert_int_eq(step_line(on, "mov.u32 r1, %smid"), GPUSEM_OUTCOME_FAULT);
}
END_TEST

START_TEST(narrow_loads_extend_as_they_are_spelt)
{
    static const struct {
        const char *target, *line;
        uint32_t expected;
    } rows[] = {
        {"sass:sm_86", "LDS.U8 R1, [0x80]", 0x80},
        {"sass:sm_86", "LDS.S8 R1, [0x80]", 0xffffff80},
        {"sass:sm_86", "LDS.U16 R1, [0x80]", 0x8180},
        {"sass:sm_86", "LDS.S16 R1, [0x80]", 0xffff8180},
        {"sass:sm_86", "LDC.U8 R1, c[0x0][0x80]", 0x80},
        {"sass:sm_86", "LDC.S8 R1, c[0x0][0x80]", 0xffffff80},
        {"sass:sm_86", "LDC.U16 R1, c[0x0][0x80]", 0x8180},
        {"sass:sm_86", "LDC.S16 R1, c[0x0][0x80]", 0xffff8180},
        {"gfx803", "ds_read_u8 v1, v0 offset:128", 0x80},
        {"gfx803", "ds_read_i8 v1, v0 offset:128", 0xffffff80},
        {"gfx803", "ds_read_u16 v1, v0 offset:128", 0x8180},
        {"gfx803", "ds_read_i16 v1, v0 offset:128", 0xffff8180},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        begin(rows[i].target);
        step_line(on, rows[i].line);
        ck_assert_msg(on->files.r[1][0] == rows[i].expected, "%s", rows[i].line);
    }
}
END_TEST

START_TEST(what_does_not_step_says_so)
{
    static const char *const rows[][2] = {
        {"ptx:sm_90a", "tex.1d.v4.f32.s32 {r0, r1, r2, r3}, [w0, {r4}]"},
        {"ptx:sm_90a", "suld.b.1d.b32.trap {r0}, [w0, {r4}]"},
        {"ptx:sm_90a", "multimem.st.u32 [w0], r0"},
        {"ptx:sm_100a", "tcgen05.ld.sync.aligned.32x32b.x1.b32 {r0}, [r1]"}, /* without tensor memory */
        {"sass:sm_86", "ATOMS.INC.S32 R0, [R4], R8"},
        {"sass:sm_86", "ATOMS.DEC.64 R0, [R4], R8"},
        {"gfx803", "image_load v0, v1, s[0:7] dmask:0x1"},
        {"gfx803", "ds_write_b32 v0, v1 gds"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        begin(rows[i][0]);
        ck_assert_msg(try_line(on, rows[i][1]) == GPUSEM_ERROR_UNSUPPORTED && on->transfers == 0, "%s",
                      rows[i][1]);
    }
    begin("ptx:sm_86");
    gpusem_insn *loose = parse("neg.s32 d, a");
    ck_assert_int_eq(gpusem_step(loose, GPUSEM_ENGINE_NATIVE, &on->view, &on->outcome),
                     GPUSEM_ERROR_ARGUMENT);
    gpusem_insn_free(loose);
}
END_TEST

/* Lane l has halves 2 * (l % 4) and the next of row l / 4. */
START_TEST(rows_of_matrices_come_and_go)
{
    begin("ptx:sm_90");
    fill_register(on, 7, 0, 32);
    step_line(on, "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r0, r1}, [r7]");
    for (size_t lane = 0; lane < 32; lane++)
        ck_assert_uint_eq(on->files.r[1][lane],
                          word_in(GPUSEM_SPACE_SHARED, 32 * (8 + lane / 4) + 4 * (lane % 4)));
    step_line(on, "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [r7+1024], {r0}");
    for (size_t row = 0; row < 8; row++) {
        for (size_t column = 0; column < 8; column++)
            ck_assert_mem_eq(&on->memory[GPUSEM_SPACE_SHARED][1024 + 32 * row + 2 * column],
                             &on->memory[GPUSEM_SPACE_SHARED][32 * column + 2 * row], 2);
    }
}
END_TEST

START_TEST(a_short_copy_fills_with_zeros_and_reads_no_more)
{
    begin("ptx:sm_86");
    on->view.active = 1;
    on->files.r[8][0] = MEMORY_BYTES - 16;
    step_line(on, "cp.async.cg.shared.global [r0], [w0], 16, 5");
    ck_assert_mem_eq(on->memory[GPUSEM_SPACE_SHARED], &on->memory[GPUSEM_SPACE_GLOBAL][MEMORY_BYTES - 16], 5);
    ck_assert_mem_eq(on->memory[GPUSEM_SPACE_SHARED] + 5, "\0\0\0\0\0\0\0\0\0\0\0\20", 12);
    on->files.r[8][0] = 0x100000;
    ck_assert_int_eq(step_line(on, "cp.async.cg.shared.global [r0], [w0], 16, 0"), GPUSEM_OUTCOME_NEXT);
    ck_assert_int_eq(step_line(on, "cp.async.commit_group"), GPUSEM_OUTCOME_COMMIT);
    ck_assert(step_line(on, "cp.async.wait_group 2") == GPUSEM_OUTCOME_WAIT && on->outcome.count == 2);
}
END_TEST

START_TEST(gcn_checks_ranges)
{
    begin("gfx803");
    memcpy(on->files.u, (const uint32_t[]){0x100, 0, 20, 0}, 16);
    fill_register(on, 0, 0, 8);
    fill_register(on, 3, 1, 0);
    step_line(on, "buffer_load_dwordx2 v[2:3], v0, s[0:3], 0 offen");
    ck_assert(on->files.r[3][1] == word_in(GPUSEM_SPACE_GLOBAL, 0x10c) &&
              on->files.r[2][2] == word_in(GPUSEM_SPACE_GLOBAL, 0x110));
    ck_assert(on->files.r[3][2] == 0 && on->files.r[2][3] == 0);
    step_line(on, "buffer_store_dword v1, v0, s[0:3], 0 offen");
    ck_assert(word_in(GPUSEM_SPACE_GLOBAL, 0x110) == 0 && word_in(GPUSEM_SPACE_GLOBAL, 0x118) != 0);
    on->files.u[GPUSEM_SCALAR_M0] = 16;
    step_line(on, "ds_read_b32 v2, v0");
    ck_assert(on->files.r[2][1] == word_in(GPUSEM_SPACE_SHARED, 8) && on->files.r[2][2] == 0);
}
END_TEST

START_TEST(gcn_moves_values_between_lanes)
{
    begin("gfx803");
    fill_register(on, 0, 4, 4);
    fill_register(on, 1, 100, 1);
    step_line(on, "ds_bpermute_b32 v2, v0, v1");
    step_line(on, "ds_permute_b32 v3, v0, v1");
    step_line(on, "ds_swizzle_b32 v4, v1 offset:swizzle(SWAP,16)");
    step_line(on, "ds_swizzle_b32 v5, v1 offset:swizzle(QUAD_PERM,3,3,0,1)");
    for (unsigned lane = 0; lane < 64; lane++) {
        ck_assert(on->files.r[2][lane] == 100 + (lane + 1) % 64 &&
                  on->files.r[3][lane] == 100 + (lane + 63) % 64);
        ck_assert(on->files.r[4][lane] == 100 + (lane ^ 16) &&
                  on->files.r[5][lane] == 100 + lane / 4 * 4 + (0x1033U >> lane % 4 * 4 & 3));
    }
}
END_TEST

START_TEST(sass_lanes_part_and_meet)
{
    begin("sass:sm_86");
    on->files.p[0] = 0xff;
    step_line(on, "BSSY B1, 0x80");
    ck_assert(step_line(on, "@P0 BRA 0x40") == GPUSEM_OUTCOME_BRANCH && on->outcome.lanes == 0xff &&
              on->outcome.target == 0x40);
    on->view.active = 0xff;
    ck_assert(step_line(on, "BSYNC B1") == GPUSEM_OUTCOME_SYNC && on->outcome.awaited == 0xffffff00);
    ck_assert_int_eq(step_line(on, "HMMA.16816.F32 R0, R4, R8, R0"), GPUSEM_OUTCOME_CONVERGE);
    on->view.live = 0xffff;
    on->view.yielded = 0xff00;
    ck_assert_int_eq(step_line(on, "BSYNC B1"), GPUSEM_OUTCOME_NEXT);
    ck_assert_uint_eq(on->files.u[GPUSEM_UNIFORM_BARRIER + 1] & 0xffff, 0xff00);
    fill_register(on, 9, 96 << 16 | 5, 0);
    ck_assert(step_line(on, "BAR.ARV R9, R9") == GPUSEM_OUTCOME_ARRIVE && on->outcome.number == 5 &&
              on->outcome.count == 96);
    ck_assert(step_line(on, "BAR.SYNC 0x3, 0x40") == GPUSEM_OUTCOME_BARRIER && on->outcome.number == 3 &&
              on->outcome.count == 64);
}
END_TEST

START_TEST(two_results_in_one_register_leave_the_same_on_both_layouts)
{
    uint32_t left[2];
    for (size_t i = 0; i < 2; i++) {
        begin("sass:sm_86");
        on->view.lane_stride *= (ptrdiff_t)i + 1;
        on->files.u[1] = on->files.u[2] = 0x80000000;
        step_line(on, "UIADD3 UR0, UP1, UP1, UR1, UR2, URZ");
        left[i] = on->files.u[GPUSEM_UNIFORM_PREDICATE + 1];
    }
    ck_assert_uint_eq(left[0], left[1]);
}
END_TEST

static test_warp *after_atomic(const gpusem_insn *insn, gpusem_engine engine)
{
    test_warp *own = new_warp();
    fill_register(own, 8, 0x7000000f, 0x11111111);
    fill_register(own, 9, 0xf0000001, 0x0f0f0f0f);
    fill_register(own, 4, 0, 8);
    gpusem_step(insn, engine, &own->view, &own->outcome);
    return own;
}

/* `diff` does not reach these: SASS's atomics only step. */
START_TEST(the_engines_agree_on_each_atomic_of_sass)
{
    static const size_t least[] = {7, 4, 4, 1, 1, 4, 4, 4, 4};
    static const char *const operations[] = {"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR", "EXCH"};
    static const char *const types[] = {"", ".S32", ".64", ".S64", ".F32.FTZ.RN", ".F16x2.RN", ".F64.RN"};
    use_target("sass:sm_86");
    for (size_t i = 0; i < LENGTH(types); i++) {
        char text[64];
        snprintf(text, sizeof text, "ATOMG.%s%s PT, R0, [R4], R8", operations[_i], types[i]);
        gpusem_insn *insn = parse(text);
        test_warp *native = after_atomic(insn, GPUSEM_ENGINE_NATIVE);
        test_warp *reference = after_atomic(insn, GPUSEM_ENGINE_REFERENCE);
        ck_assert_msg(i > 0 || native->transfers == 2, "%s does not step", text);
        compared += native->transfers == 2;
        ck_assert_msg(memcmp(native->memory, reference->memory, sizeof native->memory) == 0, "%s", text);
        free(native);
        free(reference);
        gpusem_insn_free(insn);
    }
    require_compared(least[_i]);
}
END_TEST

START_TEST(a_block_stops_at_the_first_outcome)
{
    begin("ptx:sm_86");
    gpusem_module *module =
        kernel_of("mov.u32 r0, %laneid; setp.lt.u32 p1, r0, 4; @p2 exit; @p1 exit; mov.u32 r1, 1");
    const gpusem_insn *insns[5];
    for (size_t i = 0; i < 5; i++)
        insns[i] = gpusem_module_insn(module, i + 1);
    ck_assert_int_eq(gpusem_step_block(insns, 5, GPUSEM_ENGINE_NATIVE, &on->view, &on->outcome), GPUSEM_OK);
    ck_assert(on->outcome.kind == GPUSEM_OUTCOME_EXIT && on->outcome.index == 3 && on->outcome.lanes == 0xf);
    ck_assert(on->outcome.next == 5 && on->files.r[1][31] == 0);
    gpusem_module_free(module);
}
END_TEST

void add_step_tests(TCase *tests)
{
    tcase_add_test(tests, the_core_forms_of_sass_step);
    tcase_add_loop_test(tests, a_fault_names_lane_and_address_and_changes_no_register, 0, 5);
    tcase_add_test(tests, loads_extend_under_the_guard_with_one_transfer);
    tcase_add_test(tests, narrow_loads_extend_as_they_are_spelt);
    tcase_add_test(tests, what_does_not_step_says_so);
    tcase_add_test(tests, rows_of_matrices_come_and_go);
    tcase_add_test(tests, a_short_copy_fills_with_zeros_and_reads_no_more);
    tcase_add_test(tests, gcn_checks_ranges);
    tcase_add_test(tests, gcn_moves_values_between_lanes);
    tcase_add_test(tests, sass_lanes_part_and_meet);
    tcase_add_test(tests, two_results_in_one_register_leave_the_same_on_both_layouts);
    tcase_add_test(tests, a_block_stops_at_the_first_outcome);
    if (gpusem_engine_available(GPUSEM_ENGINE_REFERENCE))
        tcase_add_loop_test(tests, the_engines_agree_on_each_atomic_of_sass, 0, 9);
}
