/* What is asked of wgmma and of tensor copies: each type and layout, and the choices of docs/asynchronous.md.
 */
#include "units.h"

/* Random bits that give finite numbers of like sizes, whether they are read as factors or as sums. */
#define HALVES .random_bits = 0x8fff8fff, .set_bits = 0x30003000
#define BYTES .random_bits = 0x9f9f9f9f, .set_bits = 0x20202020
#define TINY .random_bits = 0x80ff87ff
#define ANY_BITS .random_bits = 0xffffffff

/* A and B overlap. Their descriptors have a leading offset of 128 bytes, and these strides and swizzles. */
#define PLAIN "0x0000002000080000"
#define SWIZZLED_32 "0xc000001000080000"
#define SWIZZLED_64 "0x8000002000080000"
#define SWIZZLED_128 "0x4000004000080000"
#define SECOND_SLICE "0x4000004000080002"
#define SUMS "{r0, r1, r2, r3, r4, r5, r6, r7}"
#define HALF_SUMS "{r0, r1, r2, r3}"
#define IN_REGISTERS "{r8, r9, r10, r11}"
#define TWO_OF_FOUR "and.b32 r12, r12, 0x55555555; or.b32 r12, r12, 0x88888888; "
#define ONE_OF_TWO "and.b32 r12, r12, 0x11111111; mad.lo.u32 r12, r12, 10, 0x44444444; "
#define AFTER(before, layout, mma)                                                                    \
    "{ " before "shr.u64 x, s, 4; and.b64 x, x, 0x3fff; add.u64 x, x, " layout "; add.u64 y, x, 64; " \
    "wgmma.fence.sync.aligned; wgmma.mma_async." mma                                                  \
    "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"
#define DENSE(layout, mma) AFTER("", layout, "sync.aligned.m64n16" mma)
#define SPARSE(metadata, mma) AFTER(metadata, SWIZZLED_128, "sp.sync.aligned.m64n16" mma)
#define OF_F16(layout, more) DENSE(layout, "k16.f32.f16.f16 " SUMS ", x, y, " more)

/* The box starts where no swizzle's pattern does. */
#define LOAD_AS(mode, bytes, coordinates, more)                                                          \
    "{ mov.b16 h0, 1; mov.b16 h1, 2; @first mbarrier.arrive.expect_tx.shared.b64 _, [bar], " #bytes "; " \
    "@first cp.async.bulk.tensor." mode ".shared::cluster.global.mbarrier::complete_tx::bytes "          \
    "[s+384], [map, {" coordinates "}], [bar]" more "; "                                                 \
    "again: mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @!p bra again; }"
#define LOAD(bytes, coordinates) LOAD_AS("2d", bytes, coordinates, "")
#define SEND(copy)   \
    "{ @first " copy \
    ".bulk_group [map, {4, 20}], [s+384]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; }"
#define REDUCE(operation) SEND("cp.reduce.async.bulk.tensor.2d.global.shared::cta." operation)

/* 32 rows of 112 bytes, and a box of 16 rows. */
#define MATRIX(element, bytes, row_bytes)                                                       \
    .type = GPUSEM_TENSOR_##element, .rank = 2, .sizes = {112 / (bytes), 32}, .strides = {128}, \
    .box = {(row_bytes) / (bytes), 16}

/* clang-format off */
const question unit_questions[] = {
    {.topic = "wgmma of f16 without a swizzle", OF_F16(PLAIN, "1, 1, 1, 0, 0"), HALVES},
    {.topic = "wgmma with the 32-byte swizzle, and A negated", OF_F16(SWIZZLED_32, "1, -1, 1, 0, 0"), HALVES},
    {.topic = "wgmma with the 64-byte swizzle, from zero", OF_F16(SWIZZLED_64, "0, 1, 1, 0, 0"), HALVES},
    {.topic = "wgmma on the second slice of the 128-byte swizzle", OF_F16(SECOND_SLICE, "1, 1, -1, 0, 0"), HALVES},
    {.topic = "wgmma transposed, without a swizzle", OF_F16(PLAIN, "1, 1, 1, 1, 1"), HALVES},
    {.topic = "wgmma transposed, with the 128-byte swizzle", OF_F16(SWIZZLED_128, "1, 1, 1, 1, 1"), HALVES},
    {.topic = "wgmma with NaNs and infinities", OF_F16(PLAIN, "1, 1, 1, 0, 0"), ANY_BITS},
    {.topic = "wgmma with subnormal factors and sums", OF_F16(PLAIN, "1, 1, 1, 0, 0"), TINY},
    {.topic = "wgmma into f16, with A in registers", DENSE(PLAIN, "k16.f16.f16.f16 " HALF_SUMS ", " IN_REGISTERS ", y, 1, 1, 1, 0"), HALVES},
    {.topic = "wgmma of bf16 that overflows and underflows", DENSE(PLAIN, "k16.f32.bf16.bf16 " SUMS ", x, y, 1, 1, 1, 0, 0"), ANY_BITS},
    {.topic = "wgmma of tf32", DENSE(PLAIN, "k8.f32.tf32.tf32 " SUMS ", x, y, 1, 1, 1"), HALVES},
    {.topic = "wgmma of fp8 onto a sum", DENSE(PLAIN, "k32.f32.e4m3.e5m2 " SUMS ", x, y, 1, 1, 1"), BYTES},
    {.topic = "wgmma of fp8 into f16", DENSE(PLAIN, "k32.f16.e4m3.e4m3 " HALF_SUMS ", x, y, 1, 1, 1"), BYTES},
    {.topic = "wgmma of bytes that saturates", DENSE(PLAIN, "k32.satfinite.s32.u8.u8 " SUMS ", x, y, 1"), .random_bits = 0x000fffff, .set_bits = 0x7ff00000},
    {.topic = "wgmma of bits", DENSE(PLAIN, "k256.s32.b1.b1.and.popc " SUMS ", x, y, 1"), ANY_BITS},
    {.topic = "sparse wgmma of f16: one block or two?", SPARSE(TWO_OF_FOUR, "k32.f32.f16.f16 " SUMS ", x, y, r12, 1, 1, 1, 1, 0, 0"), HALVES},
    {.topic = "sparse wgmma of tf32", SPARSE(ONE_OF_TWO, "k16.f32.tf32.tf32 " SUMS ", x, y, r12, 0, 1, 1, 1"), HALVES},
    {.topic = "sparse wgmma of fp8", SPARSE(TWO_OF_FOUR, "k64.f32.e4m3.e4m3 " SUMS ", " IN_REGISTERS ", y, r12, 0, 1, 1, 1"), BYTES},
    {.topic = "sparse wgmma of bytes", SPARSE(TWO_OF_FOUR, "k64.s32.s8.s8 " SUMS ", x, y, r12, 0, 1"), ANY_BITS},

    {.topic = "a tile over a tensor's first corner", LOAD(768, "-16, -3"), ANY_BITS, .tensor = {MATRIX(U8, 1, 48)}},
    {.topic = "a tile with the 32-byte swizzle", LOAD(512, "8, 1"), ANY_BITS, .tensor = {MATRIX(U16, 2, 32), .swizzle = GPUSEM_SWIZZLE_32B}},
    {.topic = "a tile with the 64-byte swizzle", LOAD(1024, "8, 20"), ANY_BITS, .tensor = {MATRIX(U64, 8, 64), .swizzle = GPUSEM_SWIZZLE_64B}},
    {.topic = "a tile with the 128-byte swizzle", LOAD(2048, "0, 0"), ANY_BITS, .tensor = {MATRIX(U32, 4, 128), .swizzle = GPUSEM_SWIZZLE_128B}},
    {.topic = "rows that are narrower than their swizzle", LOAD(512, "0, 0"), ANY_BITS, .tensor = {MATRIX(U32, 4, 32), .swizzle = GPUSEM_SWIZZLE_128B}},
    {.topic = "every third row", LOAD(192, "0, 1"), ANY_BITS, .tensor = {MATRIX(U32, 4, 32), .element_strides = {1, 3}}},
    {.topic = "which NaN fills f16?", LOAD(512, "48, 20"), ANY_BITS, .tensor = {MATRIX(F16, 2, 32), .fills_with_nan = true}},
    {.topic = "which NaN fills f64?", LOAD(512, "12, 20"), ANY_BITS, .tensor = {MATRIX(F64, 8, 32), .fills_with_nan = true}},
    {.topic = "does a load round to tf32?", LOAD(1024, "0, 0"), ANY_BITS, .tensor = {MATRIX(TF32, 4, 64)}},
    {.topic = "does a load flush?", LOAD(1024, "0, 0"), TINY, .tensor = {MATRIX(F32_FTZ, 4, 64)}},
    {.topic = "a box of five dimensions", LOAD_AS("5d", 576, "0, 1, -1, 0, 1", ""), ANY_BITS,
     .tensor = {.type = GPUSEM_TENSOR_U32, .rank = 5, .sizes = {8, 4, 4, 4, 2}, .strides = {32, 128, 512, 2048}, .box = {4, 2, 3, 3, 2}}},
    {.topic = "im2col", LOAD_AS("4d.im2col", 640, "0, 1, -1, 0", ", {h0, h1}"), ANY_BITS,
     .tensor = {.type = GPUSEM_TENSOR_U16, .rank = 4, .sizes = {8, 5, 4, 4}, .strides = {16, 128, 1024}, .box = {8, 40},
                .element_strides = {1, 2}, .is_im2col = true, .lower_corner = {-1, -1}, .upper_corner = {-1, -1}}},
    {.topic = "a store over a tensor's last corner", SEND("cp.async.bulk.tensor.2d.global.shared::cta"), ANY_BITS,
     .tensor = {MATRIX(U32, 4, 128), .swizzle = GPUSEM_SWIZZLE_128B}},
    {.topic = "does a tensor reduction of f32 keep subnormals?", REDUCE("add"), TINY, .tensor = {MATRIX(F32, 4, 64)}},
    {.topic = "does one of f32_ftz flush?", REDUCE("add"), TINY, .tensor = {MATRIX(F32_FTZ, 4, 64)}},
    {.topic = "a tensor reduction's NaNs", REDUCE("add"), .random_bits = 0x81ffffff, .set_bits = 0x7e000000, .tensor = {MATRIX(F32, 4, 64)}},
    {.topic = "a tensor reduction of signed integers", REDUCE("min"), ANY_BITS, .tensor = {MATRIX(S32, 4, 64)}},
    {0},
};
/* clang-format on */
