/* The record that the generator emits for each target. It is all that C code may ask about a chip. */
#ifndef TABLES_ARCHITECTURE_H
#define TABLES_ARCHITECTURE_H

#include <gpusem/access.h>

#define NO_REGISTER UINT32_MAX

enum {
    REGISTER_FILES = GPUSEM_FILE_ACCUMULATOR + 1,
    TABLE_NAME_SIZE = 24, /* of a target or a type */
};

/* What is known of the special-function unit. */
enum sfu {
    SFU_UNKNOWN,    /* no table of coefficients describes it */
    SFU_UNMODELLED, /* it is of the kind that is modelled, but this chip's results are only bounded */
    SFU_MODELLED,
};

/* Which accesses to a buffer are in range; see lib/isa/amdgpu/step_buffers.c. */
enum buffers {
    BUFFERS_GFX6,
    BUFFERS_GFX8,
    BUFFERS_GFX9,
    BUFFERS_GFX10, /* the descriptor chooses */
    BUFFERS_GFX11, /* and has the element size beside the swizzle bit */
    BUFFERS_GFX12, /* and scales the stride */
};

/* A member whose comment starts with `number` or an enumeration's name is a key of the `target` lines. */
typedef struct architecture {
    char name[TABLE_NAME_SIZE]; /* such as "ptx:sm_90a" */
    char chip[TABLE_NAME_SIZE]; /* "sm_90a" */
    char base[TABLE_NAME_SIZE]; /* the target that has the same hardware: "ptx:sm_90". For most, their own
                                   name */
    /* By gpusem_register_file. The keys are `general_registers=`, `general_zero=` and so on. */
    uint32_t zero_registers[REGISTER_FILES]; /* the number of RZ, PT, URZ or UPT, or NO_REGISTER */
    uint16_t registers[REGISTER_FILES];      /* how many are numbered; 0 if the program declares them */
    uint32_t isa;                            /* gpusem_isa */

    uint8_t lanes;         /* number: of a warp or wave */
    uint8_t has_exec;      /* number: lanes run under EXEC, and not under the caller's mask and a guard */
    uint8_t has_mode;      /* number: the MODE register says how to round and flush */
    uint8_t shortest_insn; /* number: in bytes; 0 without an encoding */
    uint8_t longest_insn;  /* number */
    uint8_t sfu;           /* sfu */
    uint8_t mbarrier_counts_bytes; /* number: and so has another layout; see lib/step/mbarrier.c */
    uint8_t has_clusters;          /* number */
    uint8_t has_tensor_memory;     /* number */

    /* AMD's generations. */
    uint8_t gfx_major;          /* number: for the assembler's predefined symbols, and never for a test */
    uint8_t scalar_sources;     /* number: that a vector instruction may have, 1 or 2 */
    uint8_t has_flat_scratch;   /* number: its codes follow those of the numbered scalar registers */
    uint8_t has_xnack_mask;     /* number */
    uint8_t has_inverse_two_pi; /* number: as an inline constant */
    uint8_t has_inline_halves;  /* number: a 16-bit operand may be an inline float */
    uint8_t has_snorm_ogl;      /* number: the number format */
    uint8_t has_carry_aliases;  /* number: v_add_co_u32 and its kin name the long forms of v_add_i32's */
    uint8_t smem_counts_bytes;  /* number: a scalar load's immediate offset counts bytes, and not words */
    uint8_t buffers;            /* buffers */
    uint8_t has_long_stride;  /* number: a buffer that adds the lane takes its data format for more stride */
    uint8_t trap_temporaries; /* number: they end just below M0 */
    uint8_t m0_code;          /* number: null, if there is one, has the other of 124 and 125 */
    uint8_t has_gpr_index;    /* number: a bit of MODE makes M0 displace vector registers */
    uint8_t has_null;         /* number */
    uint8_t has_apertures;    /* number: src_shared_base and its kin */
    uint8_t has_lds_direct;   /* number: as a source */
    uint8_t has_zero_tests;   /* number: VCCZ and EXECZ as sources */
    uint8_t zero_sets_bound_ctrl;   /* number: bound_ctrl:0 is an older spelling of bound_ctrl:1 */
    uint8_t names_halves;           /* number: a 16-bit operand is written v1.l or v1.h */
    uint8_t aligns_vectors;         /* number: several vector registers start at an even one */
    uint8_t packs_d16;              /* number: an image's 16-bit channels go two to a register */
    uint8_t m0_address_bits;        /* number: where M0 is an address in shared memory */
    uint8_t limits_shared_by_m0;    /* number */
    uint8_t has_unaligned_access;   /* number: to shared and scratch memory too */
    uint8_t permuted_lanes;         /* number: ds_permute and ds_bpermute stay within so many */
    uint8_t has_overflow_mode;      /* number: MODE has FP16_OVFL */
    uint8_t lacks_ieee_mode;        /* number: MODE has neither IEEE nor DX10_CLAMP */
    uint8_t dual_moves_share_banks; /* number: two v_dual_mov_b32 may read one bank, any pair one register */
    uint8_t packs_thread_ids;       /* number: these three as in gpusem_architecture */
    uint8_t has_group_ids_in_ttmp;  /* number */
    uint8_t has_scratch_offset;     /* number */
} architecture;

static inline bool is_encoded(const architecture *arch)
{
    return arch->shortest_insn != 0;
}

/* The scalar registers that hold one bit for each lane. */
static inline unsigned mask_words(const architecture *arch)
{
    return arch->lanes / 32U;
}

#endif
