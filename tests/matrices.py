"""Matrix instructions through the API."""

import ctypes as c

from support import Lanes, library

A, B, C, D, SCALE_A, SCALE_B = range(6)


class Fragment(c.Structure):
    _fields_ = [("size", c.c_size_t), ("type", c.c_void_p)] + [
        (name, c.c_uint32) for name in ("rows", "columns", "products", "lanes", "elements")
    ]


class Matrix(c.Structure):
    _fields_ = [("base", c.c_void_p), ("row_stride", c.c_ssize_t), ("column_stride", c.c_ssize_t)]


class Options(c.Structure):
    _fields_ = [("size", c.c_size_t), ("jobs", c.c_size_t), ("scale_a", Matrix), ("scale_b", Matrix)]
    _fields_ += [(name, c.c_char_p) for name in ("a_type", "b_type", "d_type", "scale_type")]
    _fields_ += [("k", c.c_uint32), ("saturates", c.c_bool)]


def fragment(insn, role):
    found = Fragment(c.sizeof(Fragment))
    return found if library().gpusem_insn_fragment(insn.handle, role, c.byref(found)) == 0 else None


def place(insn, role, lane, element):
    """The product, row and column."""
    found = (c.c_uint32 * 3)()
    assert library().gpusem_insn_place(insn.handle, role, lane, element, found) == 0
    return tuple(found)


def multiply(insn, engine, a, b, c_rows, scales=(), **described):
    """On lists of rows of bits. `described` has options for tcgen05. None if the call refuses."""
    given = a, b, c_rows, c_rows, *scales
    arrays = [(c.c_uint64 * max(1, len(m) * len(m[0])))(*(x for row in m for x in row)) for m in given]
    arrays[D] = (c.c_uint64 * len(arrays[C]))()
    views = [Matrix(c.addressof(array), 8 * len(m[0]), 8) for array, m in zip(arrays, given, strict=True)]
    described = {name: each.encode() if isinstance(each, str) else each for name, each in described.items()}
    columns, options = len(c_rows[0]), Options(c.sizeof(Options), 1, *views[SCALE_A:], **described)
    arguments = insn.handle, engine, (Matrix * 4)(*views[:SCALE_A]), len(a), columns, len(b)
    if (
        library().gpusem_eval_matrix_with(*arguments, c.byref(options), None)
        if scales or described
        else library().gpusem_eval_matrix(*arguments)
    ):
        return None
    return [arrays[D][i * columns : (i + 1) * columns] for i in range(len(a))]


def run_warp(insn, engine, registers, mask=2**64 - 1):
    """From a value for each lane of each input slot, to the same for each output slot."""
    count = len(registers[0])
    arrays = [(c.c_uint64 * count)(*lanes) for lanes in registers]
    results = [(c.c_uint64 * count)() for _ in insn.outputs]
    sources, destinations = (
        (Lanes * len(m))(*(Lanes(c.addressof(x), 8) for x in m)) for m in (arrays, results)
    )
    assert library().gpusem_eval_lanes(insn.handle, engine, sources, destinations, count, mask) == 0
    return [list(lanes) for lanes in results]


def guaranteed(insn, registers):
    count = len(registers[0])
    inputs = (c.c_uint64 * (count * len(registers)))(*(lanes[i] for i in range(count) for lanes in registers))
    masks = (c.c_uint64 * (count * len(insn.outputs)))()
    assert library().gpusem_guaranteed_lanes(insn.handle, inputs, masks, count, 2**64 - 1) == 0
    return [masks[slot :: len(insn.outputs)] for slot in range(len(insn.outputs))]
