/* Tensor maps, which steer the tensor copies of sm_90 and later. The parameters, their numbers and their
 * limits are those of the driver's cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col. Since 1.1. */
#ifndef GPUSEM_TENSOR_MAP_H
#define GPUSEM_TENSOR_MAP_H

#include <gpusem/base.h>

#define GPUSEM_TENSOR_MAP_BYTES 128
#define GPUSEM_TENSOR_MAX_RANK 5

typedef enum gpusem_tensor_type {
    GPUSEM_TENSOR_U8 = 0,
    GPUSEM_TENSOR_U16 = 1,
    GPUSEM_TENSOR_U32 = 2,
    GPUSEM_TENSOR_S32 = 3,
    GPUSEM_TENSOR_U64 = 4,
    GPUSEM_TENSOR_S64 = 5,
    GPUSEM_TENSOR_F16 = 6,
    GPUSEM_TENSOR_F32 = 7,
    GPUSEM_TENSOR_F64 = 8,
    GPUSEM_TENSOR_BF16 = 9,
    GPUSEM_TENSOR_F32_FTZ = 10,
    GPUSEM_TENSOR_TF32 = 11,
    GPUSEM_TENSOR_TF32_FTZ = 12,
    /* Packed in global memory. In shared memory each 16 of the last two are padded to 16 bytes. */
    GPUSEM_TENSOR_B4 = 13,
    GPUSEM_TENSOR_B4_PADDED = 14,
    GPUSEM_TENSOR_B6_PADDED = 15,
} gpusem_tensor_type;

typedef enum gpusem_interleave {
    GPUSEM_INTERLEAVE_NONE = 0,
    GPUSEM_INTERLEAVE_16B = 1,
    GPUSEM_INTERLEAVE_32B = 2,
} gpusem_interleave;

typedef enum gpusem_swizzle {
    GPUSEM_SWIZZLE_NONE = 0,
    GPUSEM_SWIZZLE_32B = 1,
    GPUSEM_SWIZZLE_64B = 2,
    GPUSEM_SWIZZLE_128B = 3,
    GPUSEM_SWIZZLE_128B_ATOM_32B = 4,
    GPUSEM_SWIZZLE_128B_ATOM_32B_FLIP_8B = 5,
    GPUSEM_SWIZZLE_128B_ATOM_64B = 6,
} gpusem_swizzle;

/* Each array starts with the innermost dimension. */
typedef struct gpusem_tensor {
    size_t size;
    gpusem_tensor_type type;
    uint32_t rank;
    uint64_t address;                             /* on the device, as gpusem_device_map() gives it */
    uint64_t sizes[GPUSEM_TENSOR_MAX_RANK];       /* in elements */
    uint64_t strides[GPUSEM_TENSOR_MAX_RANK - 1]; /* in bytes, from the second dimension */
    /* For im2col, only the channels of a pixel and then the pixels of a column. */
    uint32_t box[GPUSEM_TENSOR_MAX_RANK];
    uint32_t element_strides[GPUSEM_TENSOR_MAX_RANK];
    gpusem_interleave interleave;
    gpusem_swizzle swizzle;
    uint32_t l2_promotion; /* 0 for none, and 1, 2 or 3 for 64, 128 or 256 bytes */
    bool fills_with_nan;   /* what lies outside the tensor; otherwise with zeros */
    bool is_im2col;
    int32_t lower_corner[GPUSEM_TENSOR_MAX_RANK - 2], upper_corner[GPUSEM_TENSOR_MAX_RANK - 2];
} gpusem_tensor;

/* Fills GPUSEM_TENSOR_MAP_BYTES of `map`. What the driver refuses is GPUSEM_ERROR_ARGUMENT, with the
 * parameter in the message. A kernel needs the map at a multiple of 64 bytes. Since 1.1. */
GPUSEM_API gpusem_status gpusem_tensor_map_encode(const gpusem_tensor *tensor, void *map,
                                                  gpusem_error *error);

#endif
