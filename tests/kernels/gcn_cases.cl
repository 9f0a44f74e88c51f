/* Cases that are compiled both as GCN kernels and as functions for the host, which calls them for each of 64
 * lanes. A lane has 64 bytes of each buffer to itself, and may read any of `in`. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))
#define PARAMETERS global uint *out, global const uint *in, constant uint *fixed

#ifdef __AMDGCN__
#define CASE(name) \
    INLINE void name##_lane(PARAMETERS, local uint *near, uint i); \
    kernel void name(PARAMETERS) \
    { \
        local uint16 near[64]; \
        const uint i = __builtin_amdgcn_workitem_id_x(); \
        name##_lane(out + 16 * i, in, fixed, (local uint *)(near + i), i); \
    } \
    INLINE void name##_lane(PARAMETERS, local uint *near, uint i)
#define EITHER(on_gcn, on_host) (on_gcn)
#else
#define CASE(name) void name(PARAMETERS, local uint *near, uint i)
#define EITHER(on_gcn, on_host) (on_host)
#endif

#if defined(__GFX6__)
#define GENERIC private
#else
#define GENERIC generic
#endif

#define OWN(type, k) (((global const type *)(in + 16 * i))[k])
#define OUT(type, k) (((global type *)out)[k])

/* Alignment: a load and a store of each size and alignment, in each space. */

#define MOVE(type, alignment, from, from_space, to, to_space) \
    { \
        typedef type __attribute__((aligned(alignment))) loose; \
        const uint at = i * alignment % 16; \
        *(to_space loose *)((to_space char *)(to) + (at + alignment) % 16) = \
            *(from_space const loose *)((from_space const char *)(from) + at); \
    }
#define THROUGH(type, alignment, space, place) \
    for (int k = 0; k < 8; k++) \
        (place)[k] = OWN(uint, k), (place)[8 + k] = 0; \
    MOVE(type, alignment, place, space, (place) + 8, space) \
    for (int k = 0; k < 8; k++) \
        out[k] = (place)[8 + k];
#define ALIGNED(type, alignment) \
    CASE(global_##type##_##alignment) MOVE(type, alignment, in + i, global, out, global) \
    CASE(constant_##type##_##alignment) { \
        typedef type __attribute__((aligned(alignment))) loose; \
        MOVE(type, alignment, fixed + i, constant, out, global) \
        OUT(loose, 32 / sizeof(type)) = *(constant loose *)((constant char *)fixed + alignment * (1 + fixed[0] % 2 * 2)); \
    } \
    CASE(local_##type##_##alignment) { THROUGH(type, alignment, local, near) } \
    CASE(private_##type##_##alignment) { uint own[16] __attribute__((aligned(16))); THROUGH(type, alignment, private, own) } \
    CASE(generic_##type##_##alignment) { \
        uint own[16] __attribute__((aligned(16))); \
        GENERIC uint *place = ANY_OF(own, near, out); \
        THROUGH(type, alignment, GENERIC, place) \
    }
#ifdef __GFX6__
#define ANY_OF(own, near, far) own
#else
#define ANY_OF(own, near, far) (i % 3 == 0 ? (generic uint *)own : i % 3 == 1 ? (generic uint *)near : (generic uint *)far)
#endif

#ifdef ALIGNMENTS
ALIGNED(ushort, 1)
ALIGNED(uint, 1)
ALIGNED(uint, 2)
ALIGNED(ulong, 1)
ALIGNED(ulong, 4)
ALIGNED(uint4, 1)
ALIGNED(uint4, 2)
ALIGNED(uint4, 4)
ALIGNED(uint4, 8)

typedef struct __attribute__((packed)) {
    uchar tag;
    uint value;
    short small;
    double wide;
} packed;

CASE(packed_structs)
{
    packed one = ((global const packed *)in)[i];
    one.value += (uint)(one.small * one.tag);
    OUT(packed, 1) = one;
}

#else

/* Integers. */

#define INTEGER(type) \
    CASE(arithmetic_##type) \
    { \
        const type a = OWN(type, 0), b = (type)(OWN(type, 1) >> i % (8 * sizeof(type) - 1)); \
        const type divisor = b == 0 || b == (type)-1 ? 3 : b; \
        OUT(type, 0) = a / divisor; \
        OUT(type, 1) = a % divisor; \
        OUT(type, 2) = (type)((ulong)a * (ulong)b + (ulong)(a / 7)); \
        OUT(type, 3) = (type)((ulong)a << i % (8 * sizeof(type))); \
        OUT(type, 4) = __builtin_elementwise_min(a, b) ^ __builtin_elementwise_max(a, (type)77); \
        OUT(type, 5) = __builtin_elementwise_add_sat(a, b); \
        OUT(type, 6) = __builtin_elementwise_sub_sat(a, b); \
        type product; \
        OUT(type, 7) = (type)(__builtin_mul_overflow(a, b, &product) + 2 * (a < b)); \
    } \
    CASE(vectors_##type) \
    { \
        const type##4 a = OWN(type##4, 0), b = OWN(type##4, 1); \
        type##4 c = (a > b ? a.wzyx >> (b & (type)7) : a ^ b.yyxz); \
        c[i % 4] = a[i / 4 % 4]; \
        OUT(type##4, 0) = c; \
        OUT(type##3, 1).xy = (c.xyz & b.zyx).zx; \
    } \
    CASE(uniform_##type) \
    { \
        const type a = ((constant type *)fixed)[1], b = ((constant type *)fixed)[2 + (a & 3)]; \
        OUT(type, 0) = a / (type)((b & 0x3f) + 1); \
        OUT(type, 1) = (type)((ulong)a * (ulong)b); \
        OUT(type, 2) = a < b ? a >> (b & 7) : (type)(~a & b); \
        OUT(type, 3) = (type)(__builtin_popcountl((ulong)a) + __builtin_clzl((ulong)b | 1)); \
    }
INTEGER(char)
INTEGER(uchar)
INTEGER(short)
INTEGER(ushort)
INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)

CASE(bits)
{
    const ulong a = OWN(ulong, 0) >> i | 1UL << i;
    OUT(ulong, 0) = __builtin_bitreverse64(a);
    OUT(ulong, 1) = __builtin_bswap64(a);
    OUT(ulong, 2) = __builtin_rotateleft64(a, i);
    OUT(ulong, 3) = (ulong)((unsigned __int128)a * OWN(ulong, 1) >> 64);
    out[8] = __builtin_rotateright32((uint)a, i);
    out[9] = (uint)(__builtin_clzl(a) + 100 * __builtin_ctzl(a) + 10000 * __builtin_popcountl(a));
    out[10] = (OWN(uint, 4) & 0xffffff) * (OWN(uint, 5) >> 8) + i;
    out[11] = OWN(uint, 4) >> i % 16 & ((1U << i % 13) - 1);
    out[12] = __builtin_bswap16((ushort)a);
}

/* Floats, far from overflow and underflow, and with operations that have one right answer. */

#define REAL(type, suffix) \
    CASE(arithmetic_##type) \
    { \
        const type a = (type)OWN(int, 0) / 65536, b = (type)(OWN(short, 2) | 1) / 64; \
        OUT(type, 0) = a / b; \
        OUT(type, 1) = __builtin_sqrt##suffix(__builtin_fabs##suffix(a)); \
        OUT(type, 2) = __builtin_fma##suffix(a, b, -a * b); \
        OUT(type, 3) = __builtin_floor##suffix(a) + __builtin_ceil##suffix(b) * 3; \
        OUT(type, 4) = __builtin_rint##suffix(b) + __builtin_trunc##suffix(a) * 3; \
        OUT(type, 5) = __builtin_copysign##suffix(__builtin_round##suffix(b), a); \
        OUT(type, 6) = __builtin_fmin##suffix(a, b) - __builtin_fmax##suffix(a, 2); \
        OUT(type, 7) = __builtin_ldexp##suffix(a, (int)i - 32); \
    } \
    CASE(conversions_##type) \
    { \
        const type a = (type)(OWN(long, 0) >> (2 + i % 60)); \
        OUT(type, 0) = a; \
        OUT(type, 1) = (type)OWN(ulong, 1) + (type)OWN(uchar, 17) + (type)OWN(uint, 5); \
        OUT(long, 2) = (long)(a / 3); \
        OUT(ulong, 3) = (ulong)__builtin_fabs##suffix(a); \
        OUT(float, 8) = (float)((double)a * 1.1); \
        out[9] = (uint)__builtin_fpclassify(0, 1, 2, 2, 4, a) + 8 * __builtin_isnan(OWN(type, 3)); \
    }
REAL(float, f)
REAL(double, )

/* Control flow, calls and registers that are indexed or spilt. */

APART uint16 mixed(uint16 value, uint by)
{
    value[by % 16] += value[by / 4 % 16];
    return value.s123456789abcdef0 ^ value;
}

typedef struct {
    uint words[9];
    uchar tail[3];
} record;

APART record doubled(record given, uint which)
{
    given.words[which % 9] *= 2;
    given.tail[which % 3]++;
    return given;
}

CASE(indexed_registers)
{
    OUT(uint16, 0) = mixed(mixed(OWN(uint16, 0), i), fixed[3]);
}

CASE(structs_by_value)
{
    const record result = doubled(doubled(OWN(record, 0), i), i / 2);
    for (uint k = 0; k < 9; k++)
        out[k] = result.words[k] + result.tail[k % 3];
}

CASE(branches)
{
    uint sum = 0;
    for (uint k = 0; k < i; k++) {
        switch (in[k + i] % 7) {
        case 0:
            continue;
        case 1:
            sum ^= k;
        case 2:
            sum += 5;
            break;
        case 3:
            while (sum % 5 != 0)
                sum += in[sum % 512] % 4 + 1;
            break;
        case 4:
            if (sum % 16 == 3)
                goto done;
        default:
            sum = 3 * sum + 1;
        }
    }
done:
    out[0] = sum;
}

constant ushort primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

CASE(large_arrays)
{
    uchar bytes[5000];
    __builtin_memset(bytes + 4090, (int)i, 200);
    __builtin_memcpy(bytes + 4093 + i, (global const uchar *)in + i, 37);
    for (uint k = 0; k < 64; k++)
        OUT(uchar, k) = (uchar)(bytes[4090 + k + i] + primes[(k + i) % 8]);
}

/* Atomics, each lane on words of its own. */

#define ATOMICS(type, space, place) \
    CASE(atomics_##space##_##type) \
    { \
        space type *word = (space type *)(place); \
        const type by = OWN(type, 1); \
        type sum = 0, old = *word = OWN(type, 0); \
        __atomic_compare_exchange_n(word, &old, by / 3, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        sum ^= __atomic_fetch_add(word, by, __ATOMIC_RELAXED); \
        sum ^= __atomic_fetch_min(word, by / 2, __ATOMIC_ACQUIRE) / 2; \
        sum ^= __atomic_fetch_nand(word, by, __ATOMIC_RELEASE) / 3; \
        sum ^= __atomic_fetch_sub(word, 77, __ATOMIC_RELAXED) / 4; \
        sum ^= __atomic_fetch_max(word, by / 5, __ATOMIC_RELAXED) / 5; \
        sum ^= __atomic_fetch_or(word, 0x11, __ATOMIC_RELAXED) / 6; \
        sum ^= __atomic_fetch_and(word, ~by, __ATOMIC_RELAXED) / 7; \
        sum ^= __atomic_exchange_n(word, sum, __ATOMIC_RELAXED) / 8; \
        OUT(type, 1) = sum; \
        OUT(type, 2) = __atomic_load_n(word, __ATOMIC_ACQUIRE); \
    }
#define FLOAT_ATOMICS(type, space, place) \
    CASE(atomics_##space##_##type) \
    { \
        space type *word = (space type *)(place); \
        *word = OWN(short, 0); \
        OUT(type, 1) = __atomic_fetch_add(word, (type)OWN(int, 1) / 1000, __ATOMIC_RELAXED); \
        OUT(type, 2) = __atomic_fetch_min(word, (type)OWN(short, 4), __ATOMIC_RELAXED); \
        OUT(type, 3) = __atomic_fetch_max(word, (type)OWN(short, 5), __ATOMIC_RELAXED); \
        OUT(type, 4) = *word; \
    }
#define IN_BOTH_SPACES(cases, type) cases(type, global, out) cases(type, local, near)
IN_BOTH_SPACES(ATOMICS, short)
IN_BOTH_SPACES(ATOMICS, int)
IN_BOTH_SPACES(ATOMICS, uint)
IN_BOTH_SPACES(ATOMICS, long)
IN_BOTH_SPACES(ATOMICS, ulong)
IN_BOTH_SPACES(FLOAT_ATOMICS, float)
FLOAT_ATOMICS(double, local, near) /* in global memory, LLVM 22 crashes on it for gfx7 */

/* Builtins, each beside what it is documented to give. */

INLINE uint lanes_with_bit(global const uint *in, uint below)
{
    uint count = 0;
    for (uint lane = 0; lane < below; lane++)
        count += in[16 * lane] & 1;
    return count;
}

CASE(wave)
{
    const uint own = OWN(uint, 0);
    uint greatest = 0;
    for (uint lane = 0; lane < 64; lane++)
        greatest = in[16 * lane] > greatest ? in[16 * lane] : greatest;
    const ulong odd = EITHER(__builtin_amdgcn_ballot_w64(own & 1), 0);
    out[0] = EITHER(__builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0)), lanes_with_bit(in, i));
    out[1] = EITHER(__builtin_amdgcn_readlane(own, 37), in[16 * 37]);
    out[3] = EITHER(__builtin_amdgcn_ds_swizzle(own, 0x041f), in[16 * (i ^ 1)]);
    if (i > 9)
        out[4] = EITHER(__builtin_amdgcn_readfirstlane(own), in[16 * 10]);
#if defined(__GFX8__) || defined(__GFX9__)
    out[2] = __builtin_amdgcn_wave_reduce_max_u32(own, 1);
    out[5] = __builtin_amdgcn_ds_swizzle(own, 0xc060);
    out[6] = __builtin_amdgcn_ds_permute(4 * (63 - i), own);
    out[7] = __builtin_amdgcn_update_dpp(7, own, 0x111, 15, 15, false);
#else
    out[2] = greatest;
    out[5] = in[16 * (i / 32 * 32 + (i + 3) % 32)];
    out[6] = in[16 * (63 - i)];
    out[7] = i % 16 ? in[16 * (i - 1)] : 7;
#endif
}

CASE(counters)
{
    local int *counter = (local int *)(near - EITHER(16 * i, 0)) + 3;
    *counter = 5;
    if (OWN(uint, 0) & 1)
        out[0] = EITHER(__builtin_amdgcn_ds_append(counter), 5);
    out[1] = EITHER(__builtin_amdgcn_ds_consume(counter), 5 + lanes_with_bit(in, 64));
    out[2] = EITHER(*(volatile local int *)counter, 5 + lanes_with_bit(in, 64) - 64);
    near[0] = i;
    EITHER(__builtin_amdgcn_atomic_inc32(near, 40, __ATOMIC_RELAXED, "workgroup"), near[0] = i >= 40 ? 0 : i + 1);
    out[3] = near[0];
    out[4] = i;
    EITHER(__builtin_amdgcn_atomic_dec32(out + 4, 40, __ATOMIC_RELAXED, "agent"), out[4] = i == 0 || i > 40 ? 40 : i - 1);
}

#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define RAW_BUFFER 0x31016000
#else
#define RAW_BUFFER 0x27000
#endif

CASE(buffers)
{
#ifdef __AMDGCN__
    const __amdgpu_buffer_rsrc_t buffer = __builtin_amdgcn_make_buffer_rsrc((global void *)in, 0, 200, RAW_BUFFER);
    OUT(uint4, 0) = __builtin_amdgcn_raw_buffer_load_b128(buffer, 4 * i, 0, 0);
    out[4] = __builtin_amdgcn_raw_buffer_load_b8(buffer, 5 * i, 0, 0);
#else
    for (uint k = 0; k < 4; k++)
        out[k] = i + k < 50 ? in[i + k] : 0;
    out[4] = 5 * i < 200 ? ((global const uchar *)in)[5 * i] : 0;
#endif
}

CASE(hints_and_modes)
{
#ifdef __AMDGCN__
    __builtin_amdgcn_s_sleep(1);
    __builtin_amdgcn_s_setprio(1);
    __builtin_amdgcn_s_dcache_inv();
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    __builtin_amdgcn_s_waitcnt(0);
    __builtin_amdgcn_s_incperflevel(1);
    __builtin_amdgcn_wave_barrier();
    const ulong start = __builtin_readcyclecounter();
    __builtin_amdgcn_s_setreg(1 | 1 << 11, 3);
    out[0] = __builtin_amdgcn_s_getreg(1 | 1 << 11) + ((uint)(__builtin_readcyclecounter() - start) % 0x100000 > 1000);
#else
    out[0] = 3;
#endif
}
#endif
