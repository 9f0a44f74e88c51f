"""Matrix instructions through the API."""

import ctypes as c

from support import Lanes, library

A, B, C, D = range(4)


class Fragment(c.Structure):
    _fields_ = [("size", c.c_size_t), ("type", c.c_void_p)] + [
        (name, c.c_uint32) for name in ("rows", "columns", "products", "lanes", "elements")
    ]


class Matrix(c.Structure):
    _fields_ = [("base", c.c_void_p), ("row_stride", c.c_ssize_t), ("column_stride", c.c_ssize_t)]


def fragment(insn, role):
    found = Fragment(c.sizeof(Fragment))
    return found if library().gpusem_insn_fragment(insn.handle, role, c.byref(found)) == 0 else None


def place(insn, role, lane, element):
    """The product, row and column."""
    found = (c.c_uint32 * 3)()
    assert library().gpusem_insn_place(insn.handle, role, lane, element, found) == 0
    return tuple(found)


def multiply(insn, engine, a, b, c_rows):
    """On lists of rows of bits. None if the call refuses."""
    arrays = [
        (c.c_uint64 * max(1, len(m) * len(m[0])))(*(x for row in m for x in row)) for m in (a, b, c_rows)
    ]
    arrays.append((c.c_uint64 * len(arrays[C]))())
    columns = len(c_rows[0])
    lengths = [len(b), columns, columns, columns]
    matrices = (Matrix * 4)(*(Matrix(c.addressof(m), 8 * n, 8) for m, n in zip(arrays, lengths, strict=True)))
    if library().gpusem_eval_matrix(insn.handle, engine, matrices, len(a), columns, len(b)) != 0:
        return None
    return [arrays[D][i * columns : (i + 1) * columns] for i in range(len(a))]


def run_warp(insn, engine, registers):
    """From 32 values for each input slot, to 32 for each output slot."""
    arrays = [(c.c_uint64 * 32)(*lanes) for lanes in registers]
    results = [(c.c_uint64 * 32)() for _ in insn.outputs]
    sources, destinations = (
        (Lanes * len(m))(*(Lanes(c.addressof(x), 8) for x in m)) for m in (arrays, results)
    )
    assert library().gpusem_eval_lanes(insn.handle, engine, sources, destinations, 32, 2**32 - 1) == 0
    return [list(lanes) for lanes in results]


def guaranteed(insn, registers):
    inputs = (c.c_uint64 * (32 * len(registers)))(*(lanes[i] for i in range(32) for lanes in registers))
    masks = (c.c_uint64 * (32 * len(insn.outputs)))()
    assert library().gpusem_guaranteed_lanes(insn.handle, inputs, masks, 32, 2**32 - 1) == 0
    return [masks[slot :: len(insn.outputs)] for slot in range(len(insn.outputs))]
