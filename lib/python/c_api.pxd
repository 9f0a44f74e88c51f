# What the package uses of the two libraries' public headers.
from libc.stdint cimport uint32_t, uint64_t

cdef extern from "gpusem/gpusem.h" nogil:
    enum:
        GPUSEM_OK
        GPUSEM_INPUT
        GPUSEM_OUTPUT
        GPUSEM_SLOT_UNIFORM
        GPUSEM_VIEW_ALL
        GPUSEM_ENGINE_NATIVE
        GPUSEM_ENGINE_REFERENCE
        GPUSEM_MATRIX_A
        GPUSEM_USUAL_MODE

    ctypedef struct gpusem_target
    ctypedef struct gpusem_insn
    ctypedef struct gpusem_form
    ctypedef struct gpusem_type

    ctypedef struct gpusem_error:
        size_t size
        char *message
        size_t capacity, line, column

    ctypedef struct gpusem_target_options:
        size_t size
        int cpu
        const char *sfu_table

    ctypedef struct gpusem_architecture:
        size_t size
        uint32_t lanes
        bint has_mode

    ctypedef struct gpusem_slot:
        size_t size
        const char *name
        const char *high_name
        const gpusem_type *type
        int kind
        uint32_t bits, element

    ctypedef struct gpusem_operand:
        size_t size
        int kind
        uint32_t flags
        const char *name
        const char *selector
        uint64_t value

    ctypedef struct gpusem_access:
        const char *name
        int file
        uint32_t flags

    ctypedef struct gpusem_bound:
        size_t size
        int measure
        double error
        double start "from"
        double to

    ctypedef struct gpusem_source:
        const void *base
        ptrdiff_t stride
        const void *high

    ctypedef struct gpusem_destination:
        void *base
        ptrdiff_t stride
        void *high

    ctypedef struct gpusem_matrix:
        void *base
        ptrdiff_t row_stride, column_stride

    ctypedef struct gpusem_matrix_options:
        size_t size, jobs
        gpusem_matrix scale_a, scale_b
        const char *a_type
        const char *b_type
        const char *d_type
        const char *scale_type
        uint32_t k
        bint saturates

    ctypedef struct gpusem_fragment:
        size_t size
        uint32_t columns

    const char *gpusem_status_text(int)
    const char *gpusem_version()
    unsigned gpusem_semantics_revision()
    const char *gpusem_known_target(size_t)
    int gpusem_target_open(const char *, const gpusem_target_options *, gpusem_target **, gpusem_error *)
    void gpusem_target_free(gpusem_target *)
    const char *gpusem_target_name(const gpusem_target *)
    int gpusem_target_architecture(const gpusem_target *, gpusem_architecture *)
    const char *gpusem_target_intrinsic(const gpusem_target *, size_t)

    const gpusem_form *gpusem_target_form(const gpusem_target *, size_t)
    const gpusem_form *gpusem_target_form_by_id(const gpusem_target *, uint32_t)
    uint32_t gpusem_form_id(const gpusem_form *)
    const char *gpusem_form_mnemonic(const gpusem_form *)
    const char *gpusem_form_name(const gpusem_form *)
    const char *gpusem_form_syntax(const gpusem_form *)
    const char *gpusem_form_modifier(const gpusem_form *, const gpusem_target *, size_t)
    size_t gpusem_form_variant_count(const gpusem_form *, const gpusem_target *)
    const char *gpusem_type_name(const gpusem_type *)
    int gpusem_type_kind_of(const gpusem_type *)
    unsigned gpusem_type_bits(const gpusem_type *)
    unsigned gpusem_type_elements(const gpusem_type *)

    int gpusem_insn_parse(const gpusem_target *, const char *, gpusem_insn **, gpusem_error *)
    int gpusem_insn_from_intrinsic(const gpusem_target *, const char *, gpusem_insn **, gpusem_error *)
    int gpusem_insn_decode(const gpusem_target *, const void *, size_t, uint64_t, gpusem_insn **, gpusem_error *)
    int gpusem_insn_sample(const gpusem_target *, const gpusem_form *, size_t, uint64_t, gpusem_insn **)
    void gpusem_insn_free(gpusem_insn *)
    const char *gpusem_insn_text(const gpusem_insn *)
    size_t gpusem_insn_bytes(const gpusem_insn *, void *, size_t)
    const gpusem_form *gpusem_insn_form(const gpusem_insn *)
    const char *gpusem_insn_modifier(const gpusem_insn *, size_t)
    const char *gpusem_insn_measured_on(const gpusem_insn *, size_t)
    size_t gpusem_insn_operand_count(const gpusem_insn *)
    int gpusem_insn_operand(const gpusem_insn *, size_t, gpusem_operand *)
    bint gpusem_insn_guard(const gpusem_insn *, gpusem_operand *)
    int gpusem_insn_attribute(const gpusem_insn *, int)
    int gpusem_insn_bound(const gpusem_insn *, size_t, gpusem_bound *)
    size_t gpusem_insn_accesses(const gpusem_insn *, int, gpusem_access *, size_t)
    const char *gpusem_access_name(const gpusem_access *, size_t)
    size_t gpusem_insn_slot_count(const gpusem_insn *, int)
    int gpusem_insn_slot(const gpusem_insn *, int, size_t, gpusem_slot *)
    int gpusem_insn_fragment(const gpusem_insn *, int, gpusem_fragment *)

    int gpusem_eval(const gpusem_insn *, int, const uint64_t *, uint64_t *)
    int gpusem_eval_array(const gpusem_insn *, int, const gpusem_source *, const gpusem_destination *, size_t)
    int gpusem_eval_matrix_with(const gpusem_insn *, int, const gpusem_matrix *, size_t, size_t, size_t,
                                const gpusem_matrix_options *, gpusem_error *)
    int gpusem_guaranteed_lanes(const gpusem_insn *, const uint64_t *, uint64_t *, unsigned, uint64_t)
    int gpusem_cases(const gpusem_insn *, uint64_t, uint64_t, size_t, uint64_t *)
    uint64_t gpusem_case_count(const gpusem_insn *)

cdef extern from "gpusem/program.h" nogil:
    enum:
        GPUSEM_ARGUMENT_VALUE
        GPUSEM_ARGUMENT_BUFFER
        GPUSEM_ARGUMENT_READ_ONLY

    ctypedef bint c_bool "bool"
    ctypedef struct gpusem_file
    ctypedef struct gpusem_program
    ctypedef struct gpusem_device

    ctypedef struct gpusem_member:
        size_t size
        const char *target

    ctypedef struct gpusem_program_options:
        size_t size
        const char *target
        const gpusem_target_options *target_options

    ctypedef struct gpusem_function:
        size_t size
        const char *name
        c_bool is_kernel
        uint32_t registers, parameter_count
        uint64_t parameter_bytes, shared_bytes, local_bytes
        uint32_t cluster[3]

    ctypedef struct gpusem_kernel_parameter:
        size_t size
        const char *name
        uint64_t offset, length

    ctypedef struct gpusem_global:
        size_t size
        const char *name
        uint64_t address, length

    ctypedef struct gpusem_argument:
        int kind
        void *bytes
        size_t length

    ctypedef struct gpusem_launch:
        size_t size, kernel
        uint32_t grid[3]
        uint32_t block[3]
        uint32_t cluster[3]
        uint32_t shared_bytes
        const gpusem_argument *arguments
        size_t argument_count
        int engine
        uint32_t jobs, stack_bytes
        uint64_t limit, heap_bytes
        c_bool is_cooperative, is_late
        void (*print_text "print")(void *, const char *, size_t) noexcept
        c_bool (*progress)(void *, uint64_t, uint64_t) noexcept
        void *context

    enum: GPUSEM_TENSOR_MAP_BYTES

    ctypedef struct gpusem_tensor:
        size_t size
        int type, interleave, swizzle
        uint32_t rank, l2_promotion
        uint64_t address
        uint64_t sizes[5]
        uint64_t strides[4]
        uint32_t box[5]
        uint32_t element_strides[5]
        c_bool fills_with_nan, is_im2col
        int lower_corner[3]
        int upper_corner[3]

    ctypedef struct gpusem_report:
        size_t size
        uint64_t instructions

    int gpusem_file_from_memory(const void *, size_t, const char *, gpusem_file **, gpusem_error *)
    void gpusem_file_free(gpusem_file *)
    int gpusem_file_member(const gpusem_file *, size_t, gpusem_member *)
    int gpusem_file_select(const gpusem_file *, const char *, size_t *, size_t *, gpusem_error *)
    int gpusem_program_load(
        const gpusem_file *, size_t, const gpusem_program_options *, gpusem_program **, gpusem_error *)
    void gpusem_program_free(gpusem_program *)
    const gpusem_target *gpusem_program_target(const gpusem_program *)
    int gpusem_program_function(const gpusem_program *, size_t, gpusem_function *)
    int gpusem_program_find_kernel(const gpusem_program *, const char *, size_t *, gpusem_error *)
    int gpusem_program_parameter(const gpusem_program *, size_t, size_t, gpusem_kernel_parameter *)
    int gpusem_program_global(const gpusem_program *, size_t, gpusem_global *)
    int gpusem_device_create(const gpusem_program *, gpusem_device **, gpusem_error *)
    void gpusem_device_free(gpusem_device *)
    int gpusem_device_map(gpusem_device *, void *, size_t, c_bool, uint64_t *)
    int gpusem_device_unmap(gpusem_device *, uint64_t)
    int gpusem_tensor_map_encode(const gpusem_tensor *, void *, gpusem_error *)
    void *gpusem_device_memory(gpusem_device *, uint64_t, size_t)
    int gpusem_device_launch(gpusem_device *, const gpusem_launch *, gpusem_report *, gpusem_error *)
