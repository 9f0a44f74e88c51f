/* Which registers an instruction reads and writes. */
#ifndef GPUSEM_ACCESS_H
#define GPUSEM_ACCESS_H

#include <gpusem/insn.h>

typedef enum gpusem_register_file {
    GPUSEM_FILE_GENERAL = 0,
    GPUSEM_FILE_PREDICATE = 1,
    GPUSEM_FILE_FLAG = 2,    /* PTX's CC.CF */
    GPUSEM_FILE_SPECIAL = 3, /* special registers, such as %tid.x */
    GPUSEM_FILE_UNIFORM = 4,
    GPUSEM_FILE_UNIFORM_PREDICATE = 5,
    GPUSEM_FILE_BARRIER = 6,    /* SASS's convergence barriers, such as B0 */
    GPUSEM_FILE_SCOREBOARD = 7, /* a scoreboard that an operand names, such as SB0 */
    GPUSEM_FILE_CONSTANT = 8,   /* `first` is the bank, and `count` the words from the address in the name */
    GPUSEM_FILE_MEMORY = 9,     /* `first` is a gpusem_space */
    GPUSEM_FILE_VECTOR = 10,    /* GCN's v0 to v255 */
    GPUSEM_FILE_SCALAR = 11,    /* GCN's numbered ones, and those of gpusem_scalar_register */
    GPUSEM_FILE_ACCUMULATOR = 12, /* CDNA's a0 to a255. Since 1.1 */
} gpusem_register_file;

typedef enum gpusem_space {
    GPUSEM_SPACE_NONE = 0,
    GPUSEM_SPACE_GLOBAL = 1,
    GPUSEM_SPACE_SHARED = 2,
    GPUSEM_SPACE_LOCAL = 3,
    GPUSEM_SPACE_GENERIC = 4,
    GPUSEM_SPACE_TEXTURE = 5,
    GPUSEM_SPACE_SURFACE = 6,
    GPUSEM_SPACE_CONST = 7,
    GPUSEM_SPACE_PARAM = 8,
    GPUSEM_SPACE_CLUSTER = 9, /* the shared memory of any block in the cluster */
    GPUSEM_SPACE_TENSOR = 10, /* tcgen05's tensor memory */
} gpusem_space;

/* Numbers of GCN's named scalar registers. They are the same on gfx6 to gfx8, whatever the encoding. Two
 * move on later chips, where other registers take their numbers. */
enum gpusem_scalar_register {
    GPUSEM_SCALAR_FLAT_SCRATCH = 104,
    GPUSEM_SCALAR_VCC = 106,
    GPUSEM_SCALAR_TBA = 108,
    GPUSEM_SCALAR_TMA = 110,
    GPUSEM_SCALAR_TTMP = 112,
    GPUSEM_SCALAR_M0 = 124,
    GPUSEM_SCALAR_EXEC = 126,
    GPUSEM_SCALAR_SCC = 128,
    GPUSEM_SCALAR_MODE = 129,
    GPUSEM_SCALAR_XNACK_MASK = 130,     /* Since 1.1. gfx8 and gfx9; instructions that name it do not step */
    GPUSEM_SCALAR_TTMP_FROM_GFX9 = 108, /* Since 1.1, as are the rest. There are 16, and no TBA or TMA */
    GPUSEM_SCALAR_FLAT_SCRATCH_FROM_GFX10 = 132, /* 104 and 105 are s104 and s105 there */
    /* From gfx9, src_shared_base and its kin: pairs that hold the first and the last address of the warp's
     * windows. No instruction writes them. */
    GPUSEM_SCALAR_SHARED_BASE = 134,
    GPUSEM_SCALAR_SHARED_LIMIT = 136,
    GPUSEM_SCALAR_PRIVATE_BASE = 138,
    GPUSEM_SCALAR_PRIVATE_LIMIT = 140,
    GPUSEM_SCALAR_POPS_WAVE = 142, /* src_pops_exiting_wave_id; instructions that name it do not step */
};

enum gpusem_access_flags {
    GPUSEM_ACCESS_READ = 1 << 0,
    GPUSEM_ACCESS_WRITE = 1 << 1,
    GPUSEM_ACCESS_CONDITIONAL = 1 << 2, /* happens only if the guard holds, or in the lanes of EXEC */
    GPUSEM_ACCESS_PARTIAL = 1 << 3,     /* a write that leaves part of the register as it was */
    GPUSEM_ACCESS_IMPLICIT = 1 << 4,    /* the text does not name the register */
    GPUSEM_ACCESS_UNKNOWN = 1 << 5,     /* only the encoding tells which registers; the name is "UR?" */
    GPUSEM_ACCESS_INDIRECT = 1 << 6,    /* M0 is added to `first` */
};

/* The `operand` of the guard's access. */
#define GPUSEM_GUARD_OPERAND UINT32_MAX

/* `count` consecutive registers from number `first`. In PTX `count` is 1, and `first` is the operand's
 * `index`. This struct will not grow. */
typedef struct gpusem_access {
    const char *name; /* of the first register */
    gpusem_register_file file;
    uint32_t first;
    uint32_t count;
    uint32_t operand; /* its index, or GPUSEM_GUARD_OPERAND */
    uint32_t flags;   /* gpusem_access_flags */
} gpusem_access;

typedef enum gpusem_access_view {
    GPUSEM_VIEW_ALL = 0,
    GPUSEM_VIEW_OVERWRITTEN = 1, /* only writes that always replace the whole register (kills) */
} gpusem_access_view;

/* Stores up to `capacity` accesses, the guard first and then by operand, and returns how many there are.
 * A register that stands in two operands is listed twice. RZ, PT and their uniform twins are never listed. */
GPUSEM_API size_t gpusem_insn_accesses(const gpusem_insn *insn, gpusem_access_view view,
                                       gpusem_access *accesses, size_t capacity);

/* The same as decoding and then asking for GPUSEM_VIEW_ALL, but several times faster: it builds no
 * instruction and no text, and allocates nothing. `count` gives the capacity, and receives how many there
 * are. `length` receives the instruction's size. A constant's name is only "c". */
GPUSEM_API gpusem_status gpusem_decode_accesses(const gpusem_target *target, const void *bytes, size_t size,
                                                size_t *length, gpusem_access *accesses, size_t *count);

/* The name of register `first + index` of an access, or NULL past the last that has a name of its own. */
GPUSEM_API const char *gpusem_access_name(const gpusem_access *access, size_t index);

#endif
