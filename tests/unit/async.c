/* The asynchronous units as a simulator steps them, without the vendor's tools. */
#include "warp.h"

static gpusem_work kept;

static void keep(void *context, const gpusem_work *work)
{
    (void)context;
    kept = *work;
}

static const gpusem_tensor matrix = {.size = sizeof matrix,
                                     .type = GPUSEM_TENSOR_U8,
                                     .rank = 2,
                                     .address = 0x200,
                                     .sizes = {48, 5},
                                     .strides = {64},
                                     .box = {32, 6},
                                     .element_strides = {1, 1},
                                     .swizzle = GPUSEM_SWIZZLE_32B};

START_TEST(a_map_has_its_fields_where_ptxas_puts_them)
{
    GPUSEM_DECLARE_ERROR(error);
    static const unsigned char wanted[64] = {
        [1] = 2, [8] = 0x10, 0x20, [12] = 4, [32] = 47, [36] = 4, [55] = 31, 5};
    unsigned char map[GPUSEM_TENSOR_MAP_BYTES];
    gpusem_tensor tensor = matrix;
    ck_assert_int_eq(gpusem_tensor_map_encode(&tensor, map, &error), GPUSEM_OK);
    ck_assert_mem_eq(map, wanted, sizeof wanted);
    tensor.strides[0] = 72;
    ck_assert_int_eq(gpusem_tensor_map_encode(&tensor, map, &error), GPUSEM_ERROR_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(error.message, "strides"));
}
END_TEST

/* The box starts at column 32 of 48, and has a row more than the tensor. */
START_TEST(deferred_work_is_done_when_it_is_finished)
{
    use_target("ptx:sm_90a");
    test_warp *on = new_warp();
    const unsigned char *shared = on->memory[GPUSEM_SPACE_SHARED];
    gpusem_tensor_map_encode(&matrix, on->memory[GPUSEM_SPACE_GLOBAL], NULL);
    on->view.active = on->view.live = 1;
    on->view.defer = keep;
    step_line(on, "mbarrier.init.shared.b64 [r0+1024], 1");
    step_line(on, "mbarrier.arrive.expect_tx.shared.b64 _, [r0+1024], 192");
    gpusem_module *module =
        kernel_of("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                  "[r0], [w0, {32, 0}], [r0+1024]");
    ck_assert_int_eq(
        gpusem_step(gpusem_module_insn(module, 1), GPUSEM_ENGINE_NATIVE, &on->view, &on->outcome), GPUSEM_OK);
    const char *const test = "mbarrier.test_wait.parity.shared.b64 p1, [r0+1024], 0";
    ck_assert_int_eq(step_line(on, test), GPUSEM_OUTCOME_YIELD);
    ck_assert(on->outcome.address == kept.mbarrier && on->outcome.count == 0 &&
              on->outcome.pending_bytes == 192 && shared[17] == 17);

    ck_assert_int_eq(gpusem_step_finish(&kept, GPUSEM_ENGINE_NATIVE, &on->view, &on->outcome), GPUSEM_OK);
    ck_assert_int_eq(step_line(on, test), GPUSEM_OUTCOME_NEXT);
    for (unsigned row = 0; row < 6; row++) {
        for (unsigned column = 0; column < 32; column++)
            ck_assert_uint_eq(shared[32 * row + (column ^ row / 4 * 16)],
                              row < 5 && column < 16 ? (0x220 + 64 * row + column) % 251 : 0);
    }
    gpusem_module_free(module);
    free(on);
}
END_TEST

/* Every descriptor is zero, so row r of A and column r of B are both the 16 bytes at 16 * (r % 8), twice. */
START_TEST(a_warp_has_its_rows_of_a_wgmma)
{
    use_target("ptx:sm_90a");
    test_warp *on = new_warp();
    step_line(on, "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {r0, r1, r2, r3}, w0, w0, 0");
    for (unsigned lane = 0; lane < 32; lane++) {
        for (unsigned i = 0; i < 4; i++) {
            unsigned sum = 0;
            for (unsigned k = 0; k < 16; k++)
                sum += 2 * (lane / 4 * 16 + k) * ((lane % 4 * 2 + i % 2) * 16 + k);
            ck_assert_uint_eq(on->files.r[i][lane], sum);
        }
    }
    free(on);
}
END_TEST

void add_async_tests(TCase *tests)
{
    tcase_add_test(tests, a_map_has_its_fields_where_ptxas_puts_them);
    tcase_add_test(tests, deferred_work_is_done_when_it_is_finished);
    tcase_add_test(tests, a_warp_has_its_rows_of_a_wgmma);
}
