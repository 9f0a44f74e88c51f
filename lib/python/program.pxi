# Files, the programs in them, and launches.

cdef class File:
    cdef gpusem_file *handle
    cdef readonly bytes contents

    def __cinit__(self, bytes contents not None, str name not None):
        cdef Failure failure = Failure()
        self.contents = contents
        failure.check(gpusem_file_from_memory(
            <const char *>contents, len(contents), c_string(name), &self.handle, &failure.error))

    def __dealloc__(self):
        gpusem_file_free(self.handle)

    def targets(self):
        cdef gpusem_member member
        member.size = sizeof(member)
        found = []
        while gpusem_file_member(self.handle, len(found), &member) == GPUSEM_OK:
            found.append(text(member.target))
        return found

    def select(self, str target):
        cdef Failure failure = Failure()
        cdef size_t count = len(self.targets())
        cdef bytearray room = bytearray(count * sizeof(size_t))
        cdef size_t *indices = <size_t *><char *>room
        cdef bytes name = c_string(target or "")
        failure.check(gpusem_file_select(
            self.handle, <const char *>name if target else <const char *>NULL, indices, &count, &failure.error))
        return [indices[i] for i in range(count)]


cdef class Callbacks:
    """Keeps the exception that a callback met, which stops the launch."""

    cdef object write, exception


cdef void print_text(void *context, const char *printed, size_t length) noexcept with gil:
    cdef Callbacks callbacks = <Callbacks>context
    try:
        callbacks.write(printed[:length].decode("utf-8", "replace"))
    except BaseException as exception:
        callbacks.exception = exception


cdef c_bool goes_on(void *context, uint64_t blocks, uint64_t instructions) noexcept with gil:
    cdef Callbacks callbacks = <Callbacks>context
    try:
        PyErr_CheckSignals()
    except BaseException as exception:
        callbacks.exception = exception
    return callbacks.exception is None


cdef size_t extent(cnp.ndarray array):
    """The bytes from the first element to the end of the last, if no stride is negative."""
    cdef size_t last = 0
    cdef int axis
    for axis in range(array.ndim):
        last += (array.shape[axis] - 1) * array.strides[axis]
    return last + cnp.PyArray_ITEMSIZE(array) if cnp.PyArray_SIZE(array) else 0


def encode_tensor_map(address, *, type, sizes, strides, box, element_strides, interleave, swizzle, l2_promotion,
                      fills_with_nan, is_im2col, corners):
    cdef Failure failure = Failure()
    cdef gpusem_tensor tensor
    cdef char encoded[GPUSEM_TENSOR_MAP_BYTES]
    memset(&tensor, 0, sizeof(tensor))
    tensor.size, tensor.type, tensor.rank, tensor.address = sizeof(tensor), type, len(sizes), address
    tensor.interleave, tensor.swizzle, tensor.l2_promotion = interleave, swizzle, l2_promotion
    tensor.fills_with_nan, tensor.is_im2col = fills_with_nan, is_im2col
    for i in range(len(sizes)):
        tensor.sizes[i], tensor.element_strides[i] = sizes[i], element_strides[i]
    for i in range(len(strides)):
        tensor.strides[i] = strides[i]
    for i in range(len(box)):
        tensor.box[i] = box[i]
    for i in range(len(corners[0])):
        tensor.lower_corner[i], tensor.upper_corner[i] = corners[0][i], corners[1][i]
    failure.check(gpusem_tensor_map_encode(&tensor, encoded, &failure.error))
    return encoded[:GPUSEM_TENSOR_MAP_BYTES]


cdef class Module:
    """One member of a file, with its device. One thread may use it at a time."""

    cdef gpusem_program *program
    cdef gpusem_device *device

    def __cinit__(self, File file not None, size_t member, str target, str sfu_table):
        cdef Failure failure = Failure()
        cdef bytes name = c_string(target or ""), table = c_string(sfu_table or "")
        cdef gpusem_target_options target_options = gpusem_target_options(sizeof(gpusem_target_options), 0, NULL)
        cdef gpusem_program_options options
        cdef int status
        memset(&options, 0, sizeof(options))
        options.size, options.target_options = sizeof(options), &target_options
        if target:
            options.target = name
        if sfu_table is not None:
            target_options.sfu_table = table
        with nogil:
            status = gpusem_program_load(file.handle, member, &options, &self.program, &failure.error)
        failure.check(status)

    def __dealloc__(self):
        gpusem_device_free(self.device)
        gpusem_program_free(self.program)

    cdef create_device(self):
        cdef Failure failure = Failure()
        if not self.device:
            failure.check(gpusem_device_create(self.program, &self.device, &failure.error))

    def target(self):
        return text(gpusem_target_name(gpusem_program_target(self.program)))

    def kernels(self):
        cdef gpusem_function function
        cdef gpusem_kernel_parameter parameter
        cdef size_t index = 0
        function.size, parameter.size = sizeof(function), sizeof(parameter)
        found = {}
        while gpusem_program_function(self.program, index, &function) == GPUSEM_OK:
            if function.is_kernel:
                parameters = []
                while gpusem_program_parameter(self.program, index, len(parameters), &parameter) == GPUSEM_OK:
                    parameters.append((text(parameter.name), parameter.offset, parameter.length))
                found[index] = (text(function.name), parameters, function.parameter_bytes, function.registers,
                                function.shared_bytes, function.local_bytes,
                                tuple(function.cluster) if function.cluster[0] else None)
            index += 1
        return found

    def find_kernel(self, str name not None):
        cdef Failure failure = Failure()
        cdef size_t index = 0
        failure.check(gpusem_program_find_kernel(self.program, c_string(name), &index, &failure.error))
        return index

    def variables(self):
        cdef gpusem_global variable
        variable.size = sizeof(variable)
        found = []
        while gpusem_program_global(self.program, len(found), &variable) == GPUSEM_OK:
            found.append((text(variable.name), variable.address, variable.length))
        return found

    def memory(self, uint64_t address, cnp.npy_intp length):
        self.create_device()
        cdef void *start = gpusem_device_memory(self.device, address, length)
        if not start:
            raise Error(f"the device has no {length} bytes at {address:#x}")
        cdef cnp.ndarray view = cnp.PyArray_SimpleNewFromData(1, &length, cnp.NPY_UINT8, start)
        cnp.set_array_base(view, self)
        return view

    def map(self, cnp.ndarray array not None):
        """The caller keeps the array alive until it unmaps it."""
        cdef uint64_t address = 0
        self.create_device()
        if gpusem_device_map(
                self.device, cnp.PyArray_DATA(array), extent(array), not array.flags.writeable, &address) != GPUSEM_OK:
            raise MemoryError
        return address

    def unmap(self, uint64_t address):
        gpusem_device_unmap(self.device, address)

    def launch(self, size_t kernel, grid, block, tuple values, write, *, cluster, shared, engine, jobs, limit, stack,
               heap, cooperative, late):
        """Each value is bytes, or an array without negative strides."""
        cdef Failure failure = Failure()
        cdef Callbacks callbacks = Callbacks()
        cdef bytearray room = bytearray(len(values) * sizeof(gpusem_argument))
        cdef gpusem_argument *arguments = <gpusem_argument *><char *>room
        cdef gpusem_launch launch
        cdef gpusem_report report
        cdef int i, status
        for i, value in enumerate(values):
            if isinstance(value, bytes):
                arguments[i] = gpusem_argument(GPUSEM_ARGUMENT_VALUE, <char *>value, len(value))
            else:
                arguments[i] = gpusem_argument(
                    GPUSEM_ARGUMENT_BUFFER if value.flags.writeable else GPUSEM_ARGUMENT_READ_ONLY,
                    cnp.PyArray_DATA(value), extent(value))
        memset(&launch, 0, sizeof(launch))
        launch.size, report.size = sizeof(launch), sizeof(report)
        for i in range(3):
            launch.grid[i], launch.block[i], launch.cluster[i] = grid[i], block[i], cluster[i]
        launch.kernel, launch.arguments, launch.argument_count = kernel, arguments, len(values)
        launch.shared_bytes, launch.stack_bytes, launch.heap_bytes = shared, stack, heap
        launch.engine, launch.jobs, launch.limit = engine_number(engine), jobs, limit
        launch.is_cooperative, launch.is_late = cooperative, late
        launch.print_text, launch.progress, launch.context = print_text, goes_on, <void *>callbacks
        callbacks.write = write
        self.create_device()
        with nogil:
            status = gpusem_device_launch(self.device, &launch, &report, &failure.error)
        if callbacks.exception is not None:
            raise callbacks.exception
        failure.check(status)
        return report.instructions
