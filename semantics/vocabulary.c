#include "semantics/vocabulary.h"

/* clang-format off */
const sem_format gpusem_sem_formats[] = {
    /*                  storage bits pad signed exponent fraction specials */
    [SEM_TYPE_NONE]  = { 0,  0,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_PRED]  = { 8,  1,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U2]    = { 2,  2,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S2]    = { 2,  2,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U4]    = { 4,  4,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S4]    = { 4,  4,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U8]    = { 8,  8,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S8]    = { 8,  8,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U16]   = {16, 16,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S16]   = {16, 16,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U24]   = {32, 24,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S24]   = {32, 24,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U32]   = {32, 32,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S32]   = {32, 32,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U64]   = {64, 64,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S64]   = {64, 64,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_F16]   = {16, 16,  0, true,   5, 10, SEM_SPECIALS_IEEE},
    [SEM_TYPE_BF16]  = {16, 16,  0, true,   8,  7, SEM_SPECIALS_IEEE},
    [SEM_TYPE_TF32]  = {32, 19, 13, true,   8, 10, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F32]   = {32, 32,  0, true,   8, 23, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F64]   = {64, 64,  0, true,  11, 52, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F64_TOP]  = {64, 32, 32, true, 11, 20, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F64_HIGH] = {32, 32,  0, true, 11, 20, SEM_SPECIALS_IEEE},
    [SEM_TYPE_E4M3]  = { 8,  8,  0, true,   4,  3, SEM_SPECIALS_NAN_ONLY},
    [SEM_TYPE_E5M2]  = { 8,  8,  0, true,   5,  2, SEM_SPECIALS_IEEE},
    [SEM_TYPE_E2M3]  = { 8,  6,  0, true,   2,  3, SEM_SPECIALS_NONE},
    [SEM_TYPE_E3M2]  = { 8,  6,  0, true,   3,  2, SEM_SPECIALS_NONE},
    [SEM_TYPE_E2M1]  = { 4,  4,  0, true,   2,  1, SEM_SPECIALS_NONE},
    [SEM_TYPE_UE8M0] = { 8,  8,  0, false,  8,  0, SEM_SPECIALS_NAN_ONLY},
    [SEM_TYPE_E2M1_BYTE] = {8, 4, 2, true,  2,  1, SEM_SPECIALS_NONE},
    [SEM_TYPE_B1]    = { 1,  1,  0, false,  0,  0, SEM_SPECIALS_NONE},
};

const uint16_t gpusem_sem_permutations[][4] = {
    [SEM_PATTERN_FORWARD]     = {0x3210, 0x4321, 0x5432, 0x6543},
    [SEM_PATTERN_BACKWARD]    = {0x5670, 0x6701, 0x7012, 0x0123},
    [SEM_PATTERN_REPLICATE8]  = {0x0000, 0x1111, 0x2222, 0x3333},
    [SEM_PATTERN_CLAMP_LEFT]  = {0x3210, 0x3211, 0x3222, 0x3333},
    [SEM_PATTERN_CLAMP_RIGHT] = {0x0000, 0x1110, 0x2210, 0x3210},
    [SEM_PATTERN_REPLICATE16] = {0x1010, 0x3232, 0x1010, 0x3232},
};
/* clang-format on */
