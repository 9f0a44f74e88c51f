# Targets and instructions, and the queries on them.

cdef class Target:
    cdef gpusem_target *handle
    cdef readonly object name, lanes, has_mode

    def __cinit__(self, str name not None, str sfu_table):
        cdef Failure failure = Failure()
        cdef gpusem_target_options options = gpusem_target_options(sizeof(gpusem_target_options), 0, NULL)
        cdef gpusem_architecture chip
        cdef bytes table
        if sfu_table is not None:
            table = c_string(sfu_table)
            options.sfu_table = table
        failure.check(gpusem_target_open(c_string(name), &options, &self.handle, &failure.error))
        chip.size = sizeof(chip)
        check(gpusem_target_architecture(self.handle, &chip))
        self.name, self.lanes, self.has_mode = text(gpusem_target_name(self.handle)), chip.lanes, chip.has_mode

    def __dealloc__(self):
        gpusem_target_free(self.handle)

    def form_ids(self):
        ids = []
        while gpusem_target_form(self.handle, len(ids)):
            ids.append(gpusem_form_id(gpusem_target_form(self.handle, len(ids))))
        return ids

    def form(self, uint32_t form_id):
        cdef const gpusem_form *form = gpusem_target_form_by_id(self.handle, form_id)
        modifiers = []
        while gpusem_form_modifier(form, self.handle, len(modifiers)):
            modifiers.append(text(gpusem_form_modifier(form, self.handle, len(modifiers))))
        return (text(gpusem_form_mnemonic(form)), text(gpusem_form_name(form)), text(gpusem_form_syntax(form)),
                tuple(modifiers), gpusem_form_variant_count(form, self.handle))

    def intrinsics(self):
        names = []
        while gpusem_target_intrinsic(self.handle, len(names)):
            names.append(text(gpusem_target_intrinsic(self.handle, len(names))))
        return names


cdef tuple operand_fields(const gpusem_operand *operand):
    return operand.kind, text(operand.name), text(operand.selector), operand.value, operand.flags


@cython.no_gc_clear
cdef class Insn:
    """From text, an intrinsic's name, bytes, or a form's id and the number of a variant."""

    cdef gpusem_insn *handle
    cdef readonly Target target

    def __cinit__(self, Target target not None, source, uint64_t address=0):
        cdef Failure failure = Failure()
        cdef int status
        self.target = target
        if isinstance(source, bytes):
            status = gpusem_insn_decode(
                target.handle, <const char *>source, len(source), address, &self.handle, &failure.error)
        elif isinstance(source, tuple):
            status = gpusem_insn_sample(
                target.handle, gpusem_target_form_by_id(target.handle, source[0]), source[1], 0, &self.handle)
        elif source.startswith("llvm."):
            status = gpusem_insn_from_intrinsic(target.handle, c_string(source), &self.handle, &failure.error)
        else:
            status = gpusem_insn_parse(target.handle, c_string(source), &self.handle, &failure.error)
        failure.check(status)

    def __dealloc__(self):
        gpusem_insn_free(self.handle)

    def text(self):
        return text(gpusem_insn_text(self.handle))

    def encoding(self):
        cdef char encoded[64]
        return encoded[:gpusem_insn_bytes(self.handle, encoded, sizeof(encoded))]

    def form_id(self):
        return gpusem_form_id(gpusem_insn_form(self.handle))

    def attribute(self, int number):
        return gpusem_insn_attribute(self.handle, number)

    def modifiers(self):
        names = []
        while gpusem_insn_modifier(self.handle, len(names)):
            names.append(text(gpusem_insn_modifier(self.handle, len(names))))
        return names

    def measured_on(self):
        names = []
        while gpusem_insn_measured_on(self.handle, len(names)):
            names.append(text(gpusem_insn_measured_on(self.handle, len(names))))
        return names

    def bounds(self):
        cdef gpusem_bound bound
        bound.size = sizeof(bound)
        found = []
        while gpusem_insn_bound(self.handle, len(found), &bound) == GPUSEM_OK:
            found.append((bound.measure, bound.error, bound.start, bound.to))
        return found

    def operands(self):
        cdef gpusem_operand operand
        operand.size = sizeof(operand)
        found = []
        for index in range(gpusem_insn_operand_count(self.handle)):
            check(gpusem_insn_operand(self.handle, index, &operand))
            found.append(operand_fields(&operand))
        return found

    def guard(self):
        cdef gpusem_operand operand
        operand.size = sizeof(operand)
        return operand_fields(&operand) if gpusem_insn_guard(self.handle, &operand) else None

    def accesses(self):
        cdef size_t count = gpusem_insn_accesses(self.handle, GPUSEM_VIEW_ALL, NULL, 0), index, register
        cdef bytearray room = bytearray(count * sizeof(gpusem_access))
        cdef gpusem_access *accesses = <gpusem_access *><char *>room
        gpusem_insn_accesses(self.handle, GPUSEM_VIEW_ALL, accesses, count)
        found = []
        for index in range(count):
            register = 0
            while gpusem_access_name(&accesses[index], register):
                name = text(gpusem_access_name(&accesses[index], register))
                found.append((name, accesses[index].file, accesses[index].flags))
                register += 1
        return found

    def slots(self, bint of_outputs):
        cdef int direction = GPUSEM_OUTPUT if of_outputs else GPUSEM_INPUT
        cdef gpusem_slot slot
        slot.size = sizeof(slot)
        found = []
        for index in range(gpusem_insn_slot_count(self.handle, direction)):
            check(gpusem_insn_slot(self.handle, direction, index, &slot))
            found.append((text(slot.name), text(slot.high_name), slot.element, slot.kind, slot.bits,
                          text(gpusem_type_name(slot.type)), gpusem_type_kind_of(slot.type),
                          gpusem_type_bits(slot.type), gpusem_type_elements(slot.type)))
        return found

    def case_count(self):
        return gpusem_case_count(self.handle)

    def cases(self, uint64_t seed, uint64_t first, cnp.npy_intp count):
        cdef cnp.npy_intp shape[2]
        cdef int status
        shape[:] = [count, gpusem_insn_slot_count(self.handle, GPUSEM_INPUT)]
        cdef cnp.ndarray cases = cnp.PyArray_ZEROS(2, shape, cnp.NPY_UINT64, 0)
        with nogil:
            status = gpusem_cases(self.handle, seed, first, count, <uint64_t *>cnp.PyArray_DATA(cases))
        check(status)
        return cases

    def matrix_depth(self):
        cdef gpusem_fragment fragment
        fragment.size = sizeof(fragment)
        check(gpusem_insn_fragment(self.handle, GPUSEM_MATRIX_A, &fragment))
        return fragment.columns

    def multiply(self, engine, list factors, cnp.ndarray sums, list types, uint32_t k):
        """sums += A x B. `factors` has A, B and any scales; `types` and `k` are MatmulPlan's. The
        caller has checked the shapes and the dtypes."""
        cdef gpusem_matrix matrices[6]
        cdef gpusem_matrix_options options
        cdef const char *names[4]
        cdef cnp.ndarray each
        cdef int number = engine_number(engine), role, status
        memset(matrices, 0, sizeof(matrices))
        memset(names, 0, sizeof(names))
        for role, each in enumerate((*factors[:2], sums, sums, *factors[2:4])):
            matrices[role] = gpusem_matrix(cnp.PyArray_DATA(each), each.strides[0], each.strides[1])
        for role, name in enumerate(types[:4]):
            names[role] = name
        options = gpusem_matrix_options(sizeof(options), 1, matrices[4], matrices[5], names[0], names[1],
                                        names[2], names[3], k if types else 0, False)
        cdef size_t rows = sums.shape[0], columns = sums.shape[1], depth = factors[0].shape[1]
        cdef Failure failure = Failure()
        with nogil:
            status = gpusem_eval_matrix_with(self.handle, number, matrices, rows, columns, depth, &options,
                                             &failure.error)
        failure.check(status)
