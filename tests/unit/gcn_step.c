/* GCN's alignment, buffer ranges, swizzles and special updates of shared memory. */
#include "one_wave.h"

enum {
    SWIZZLED = 1 << 15, /* beside the stride */
    WORD_ELEMENTS = 1 << 19,
    ADDS_LANE = 1 << 23,
    HEAP = 1 << 26,
    OUT = -1,
};

static void set_shared(size_t address, uint32_t word)
{
    memcpy(on->memory[GPUSEM_SPACE_SHARED] + address, &word, sizeof word);
}

START_TEST(global_memory_alone_is_unaligned_and_not_on_gfx6)
{
    static const struct {
        const char *chip, *line;
        uint64_t window;
        uint32_t stride;
        bool works;
    } rows[] = {
        {"gfx700", "flat_load_dword v2, v[0:1]", 0, 0, true},
        {"gfx803", "flat_load_dwordx4 v[2:5], v[0:1]", 0, 0, true},
        {"gfx803", "flat_load_ushort v2, v[0:1]", 0, 0, true},
        {"gfx700", "buffer_load_dwordx2 v[2:3], v[0:1], s[0:3], 0 addr64", 0, 0, true},
        {"gfx803", "buffer_load_dword v2, v0, s[0:3], 0 offen", 0, 0, true},
        {"gfx600", "buffer_load_dword v2, v0, s[0:3], 0 offen", 0, 0, false},
        {"gfx803", "buffer_load_dword v2, v0, s[0:3], 0 offen", 0, SWIZZLED, false},
        {"gfx803", "flat_load_dword v2, v[0:1]", SHARED_WINDOW, 0, false},
        {"gfx803", "flat_store_dword v[0:1], v2", 2 * SHARED_WINDOW, 0, false},
        {"gfx803", "flat_atomic_add v[0:1], v2", 0, 0, false},
        {"gfx803", "ds_read_b32 v2, v0", 0, 0, false},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        begin(rows[i].chip);
        set_buffer(rows[i].stride, 1024, WORD_ELEMENTS);
        fill_register(on, 0, 1, 2);
        fill_register(on, 1, (uint32_t)(rows[i].window >> 32), 0);
        const gpusem_outcome_kind kind = step_line(on, rows[i].line);
        const uint32_t word = word_in(GPUSEM_SPACE_GLOBAL, 7 + (rows[i].line[0] == 'b' ? BASE : 0));
        const uint32_t expected = strstr(rows[i].line, "ushort") ? word & 0xffff : word;
        ck_assert_msg(rows[i].works
                          ? kind == GPUSEM_OUTCOME_NEXT && on->files.r[2][3] == expected
                          : kind == GPUSEM_OUTCOME_FAULT && on->outcome.fault == GPUSEM_FAULT_MISALIGNED,
                      "%s on %s", rows[i].line, rows[i].chip);
    }
}
END_TEST

START_TEST(a_scalar_buffer_counts_strides_and_checks_each_word)
{
    begin(full_targets[_i]);
    const char *line = "s_buffer_load_dwordx4 s[8:11], s[0:3], s4";
    on->files.u[4] = 56;
    for (uint32_t stride = 0; stride <= 16; stride += 16) {
        set_buffer(stride, stride ? 4 : 64, 0);
        memset(&on->files.u[8], 0xff, 16);
        step_line(on, line);
        ck_assert_uint_eq(on->files.u[9], word_in(GPUSEM_SPACE_GLOBAL, BASE + 60));
        ck_assert(on->files.u[10] == 0 && on->files.u[11] == 0);
    }
}
END_TEST

/* Lane 1 loads a word with the index 2, if it has one, and the offset 8. */
START_TEST(a_vector_buffer_follows_its_generation)
{
    static const struct {
        const char *address;
        uint32_t stride, records, flags;
        int before_gfx8, on_gfx8; /* where the word comes from */
    } rows[] = {
        {"v1, s[0:3], 0 offen", 0, 12, 0, 8, 8},
        {"v1, s[0:3], 0 offen", 0, 8, 0, OUT, OUT},
        {"v1, s[0:3], 4 offen", 0, 12, 0, OUT, OUT},
        {"v1, s[0:3], 4 offen", 0, 16, 0, 12, 12},
        {"v[0:1], s[0:3], 0 idxen offen", 16, 3, 0, 40, OUT},
        {"v[0:1], s[0:3], 0 idxen offen", 16, 2, 0, OUT, OUT},
        {"v[0:1], s[0:3], 0 idxen offen", 16, 44, 0, 40, 40},
        {"v[0:1], s[0:3], 0 idxen offen", 8, 44, 0, OUT, 24},
        {"v1, s[0:3], 0 offen", 8, 1, 0, 8, OUT},
        {"v[0:1], s[0:3], 0 idxen offen", SWIZZLED | 16, 3, WORD_ELEMENTS, 72, 72},
        {"v[0:1], s[0:3], 0 idxen offen", SWIZZLED | 16, 2, WORD_ELEMENTS, OUT, OUT},
        {"v1, s[0:3], 0 offen", SWIZZLED | 8, 3, WORD_ELEMENTS, 64, OUT},
        {"v1, s[0:3], 0 offen", SWIZZLED, 72, WORD_ELEMENTS | ADDS_LANE, 68, 68},
        {"v1, s[0:3], 0 offen", SWIZZLED, 68, WORD_ELEMENTS | ADDS_LANE, OUT, OUT},
        {"v1, s[0:3], 0 offen", 16, 1024, ADDS_LANE, 24, 24},
        {"v1, s[0:3], 0 offen", 16, 1024, ADDS_LANE | 1 << 15, 24, OUT},
        {"v1, s[0:3], 0 offen", 0, 12, HEAP, 8, 8},
        {"off, s[0:3], 0", 0, 12, HEAP, OUT, OUT},
    };
    begin(full_targets[_i]);
    set_exec(2);
    fill_register(on, 0, 2, 0);
    fill_register(on, 1, 8, 0);
    for (size_t i = 0; i < LENGTH(rows); i++) {
        char line[64];
        snprintf(line, sizeof line, "buffer_load_dword v2, %s", rows[i].address);
        set_buffer(rows[i].stride, rows[i].records, rows[i].flags);
        fill_register(on, 2, 1, 0);
        step_line(on, line);
        const int from = target_is("gcn:gfx803") ? rows[i].on_gfx8 : rows[i].before_gfx8;
        ck_assert_msg(on->files.r[2][1] ==
                          (from == OUT ? 0 : word_in(GPUSEM_SPACE_GLOBAL, BASE + (size_t)from)),
                      "row %zu on %s", i, full_targets[_i]);
    }
}
END_TEST

/* The examples of AMD's RDNA4 manual, in which the lanes hold 1 to 0x20. */
START_TEST(swizzles_rotate_and_decompose_on_gfx8)
{
    static const struct {
        const char *chip, *offset, *lanes;
    } rows[] = {
        {"gfx803", "0xe000",
         "1 11 9 19 5 15 d 1d 3 13 b 1b 7 17 f 1f 2 12 a 1a 6 16 e 1e 4 14 c 1c 8 18 10 20"},
        {"gfx803", "0xe010",
         "1 9 5 d 3 b 7 f 2 a 6 e 4 c 8 10 11 19 15 1d 13 1b 17 1f 12 1a 16 1e 14 1c 18 20"},
        {"gfx803", "0xc020",
         "2 3 4 5 6 7 8 9 a b c d e f 10 11 12 13 14 15 16 17 18 19 1a 1b 1c 1d 1e 1f 20 1"},
        {"gfx803", "0xc420",
         "20 1 2 3 4 5 6 7 8 9 a b c d e f 10 11 12 13 14 15 16 17 18 19 1a 1b 1c 1d 1e 1f"},
        {"gfx803", "0xc021",
         "1 4 3 6 5 8 7 a 9 c b e d 10 f 12 11 14 13 16 15 18 17 1a 19 1c 1b 1e 1d 20 1f 2"},
        {"gfx803", "0xc421",
         "1f 2 1 4 3 6 5 8 7 a 9 c b e d 10 f 12 11 14 13 16 15 18 17 1a 19 1c 1b 1e 1d 20"},
        /* Before gfx8, the top bit always means a quad's pattern. */
        {"gfx700", "0xc01b",
         "4 3 2 1 8 7 6 5 c b a 9 10 f e d 14 13 12 11 18 17 16 15 1c 1b 1a 19 20 1f 1e 1d"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        char line[64];
        begin(rows[i].chip);
        fill_register(on, 0, 1, 1);
        snprintf(line, sizeof line, "ds_swizzle_b32 v1, v0 offset:%s", rows[i].offset);
        step_line(on, line);
        const char *next = rows[i].lanes;
        for (unsigned lane = 0; lane < 32; lane++) {
            char *end = NULL;
            const unsigned long expected = strtoul(next, &end, 16);
            next = end;
            ck_assert_msg(on->files.r[1][lane] == expected && on->files.r[1][lane + 32] == expected + 32,
                          "%s, lane %u", line, lane);
        }
    }
}
END_TEST

START_TEST(append_and_consume_count_the_active_lanes_once)
{
    begin(full_targets[_i]);
    set_shared(24, 100);
    on->files.u[GPUSEM_SCALAR_M0] = 16;
    set_exec(0x7000000000000010);
    step_line(on, "ds_append v1 offset:8");
    ck_assert(on->files.r[1][4] == 100 && on->files.r[1][62] == 100 && on->files.r[1][0] == 0);
    ck_assert(word_in(GPUSEM_SPACE_SHARED, 24) == 104 && on->transfers == 2);
    set_exec(UINT64_MAX);
    step_line(on, "ds_consume v1 offset:8");
    ck_assert(on->files.r[1][63] == 104 && word_in(GPUSEM_SPACE_SHARED, 24) == 40);
    set_exec(0);
    step_line(on, "ds_append v1 offset:8");
    ck_assert(word_in(GPUSEM_SPACE_SHARED, 24) == 40 && on->transfers == 4);
}
END_TEST

START_TEST(two_addresses_are_exchanged_or_combined)
{
    begin(full_targets[_i]);
    set_exec(2);
    for (uint32_t i = 0; i < 8; i++)
        set_shared((size_t)4 * i, 10 + i);
    fill_register(on, 0, 8, 0);
    fill_register(on, 1, 100, 0);
    fill_register(on, 2, 200, 0);
    step_line(on, "ds_wrxchg2_rtn_b32 v[2:3], v0, v1, v2 offset0:1 offset1:3");
    ck_assert(on->files.r[2][1] == 13 && on->files.r[3][1] == 15);
    ck_assert(word_in(GPUSEM_SPACE_SHARED, 12) == 100 && word_in(GPUSEM_SPACE_SHARED, 20) == 200);
    step_line(on, "ds_rsub_src2_u32 v0 offset:1");
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 8), 100 - 12);
    step_line(on, "ds_add_src2_u64 v0 offset:0x7ffe");
    ck_assert(word_in(GPUSEM_SPACE_SHARED, 8) == 88 + 10 && word_in(GPUSEM_SPACE_SHARED, 12) == 100 + 11);
    fill_register(on, 0, 5 << 17 | 8, 0);
    step_line(on, "ds_write_src2_b32 v0 offset:0x8000");
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 8), 17);
}
END_TEST

START_TEST(a_float_add_in_shared_memory_flushes_as_mode_says)
{
    begin("gfx803");
    set_exec(1);
    set_shared(0, 1);
    fill_register(on, 1, 2, 0);
    step_line(on, "ds_add_f32 v0, v1");
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 0), 3);
    on->files.u[GPUSEM_SCALAR_MODE] &= ~0x30U;
    step_line(on, "ds_add_f32 v0, v1");
    ck_assert_uint_eq(word_in(GPUSEM_SPACE_SHARED, 0), 0);
}
END_TEST

START_TEST(what_a_warp_has_no_value_for_does_not_step)
{
    static const char *const lines[] = {"s_mov_b64 xnack_mask, 0", "v_mov_b32 v0, xnack_mask_hi",
                                        "s_load_dword xnack_mask_lo, s[0:1], 0", "s_mov_b32 s0, 4+elsewhere"};
    begin("gfx801");
    set_exec(1);
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        ck_assert_int_eq(try_line(on, lines[i]), GPUSEM_ERROR_UNSUPPORTED);
}
END_TEST

void add_gcn_step_tests(TCase *tests)
{
    enum {
        FIRST_GCN = 2 /* of full_targets */
    };
    tcase_add_test(tests, global_memory_alone_is_unaligned_and_not_on_gfx6);
    tcase_add_loop_test(tests, a_scalar_buffer_counts_strides_and_checks_each_word, FIRST_GCN, FULL_TARGETS);
    tcase_add_loop_test(tests, a_vector_buffer_follows_its_generation, FIRST_GCN, FULL_TARGETS);
    tcase_add_test(tests, swizzles_rotate_and_decompose_on_gfx8);
    tcase_add_loop_test(tests, append_and_consume_count_the_active_lanes_once, FIRST_GCN, FULL_TARGETS);
    tcase_add_loop_test(tests, two_addresses_are_exchanged_or_combined, FIRST_GCN, FULL_TARGETS);
    tcase_add_test(tests, a_float_add_in_shared_memory_flushes_as_mode_says);
    tcase_add_test(tests, what_a_warp_has_no_value_for_does_not_step);
}
