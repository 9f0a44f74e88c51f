"""Tensor maps of arrays, for the tensor copies of sm_90 and later."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpusem import _core
from gpusem._arrays import FLOATS, as_array
from gpusem._errors import whole_number

# Each in the order of the driver's enumeration.
TYPES = "u8 u16 u32 s32 u64 s64 f16 f32 f64 bf16 f32_ftz tf32 tf32_ftz b4 b4_padded b6_padded".split()
SWIZZLES = (0, 32, 64, 128, "128_atom_32", "128_atom_32_flip_8", "128_atom_64")
INTERLEAVES = (0, 16, 32)
PROMOTIONS = (0, 64, 128, 256)
FILLS = ("zero", "nan")

MAX_RANK = 5
USUAL_TYPES = {FLOATS[name]: name for name in ("f16", "f32", "f64", "bf16")}
USUAL_TYPES |= {np.dtype(np.int32): "s32", np.dtype(np.int64): "s64"}


def _number_of(name: str, value: object, choices: Sequence[object]) -> int:
    if value not in choices:
        raise ValueError(f"{name} has to be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def _innermost_first(name: str, values: Sequence[int], count: int, least: int, most: int) -> list[int]:
    if len(values) != count:
        raise ValueError(f"{name} needs {count} numbers, not {len(values)}")
    return [whole_number(name, each, least, most) for each in reversed(values)]


class TensorMap:
    """What `cuTensorMapEncodeTiled` makes of an array, or with corners `cuTensorMapEncodeIm2col`.

    Dimensions are in NumPy's order, with the contiguous one last. `shape` is in elements and `strides` in
    bytes; both default to the array's. `type` defaults to that of its dtype, and may be "tf32", "f32_ftz",
    "tf32_ftz", or for packed bytes "b4", "b4_padded" or "b6_padded". `swizzle`, `interleave` and
    `l2_promotion` are in bytes. An im2col map's `box` is the pixels of a column and the channels of a pixel.

    A launch takes it as an argument, and uses the array in place. What the driver refuses raises `Error`.
    """

    __module__ = "gpusem"

    def __init__(
        self,
        array: Any,
        box: Sequence[int],
        *,
        type: str | None = None,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
        element_strides: Sequence[int] | None = None,
        swizzle: int | str = 0,
        interleave: int = 0,
        l2_promotion: int = 0,
        fill: str = "zero",
        lower_corner: Sequence[int] | None = None,
        upper_corner: Sequence[int] | None = None,
    ) -> None:
        self.array = as_array("array", array, in_place=True)
        dtype = self.array.dtype
        type = type or USUAL_TYPES.get(dtype, f"u{8 * dtype.itemsize}")
        number = _number_of("type", type, TYPES)
        if any(stride < 0 for stride in self.array.strides):
            raise ValueError("the array has a negative stride")
        if strides is None and self.array.ndim and self.array.strides[-1] != dtype.itemsize:
            raise ValueError("the array's last dimension is not contiguous")
        strides = self.array.strides if strides is None else strides
        if shape is None:
            bits = int("".join(filter(str.isdigit, type)))
            shape = [*self.array.shape[:-1], *(8 * dtype.itemsize * n // bits for n in self.array.shape[-1:])]
        rank = whole_number("the rank", len(shape), 1, MAX_RANK)
        is_im2col = lower_corner is not None or upper_corner is not None
        spatial = max(rank - 2, 0)
        self._parameters = {
            "type": number,
            "sizes": _innermost_first("shape", shape, rank, 0, 2**64 - 1),
            "strides": _innermost_first("strides", strides, rank, 0, 2**64 - 1)[1:],
            "box": _innermost_first("box", box, 2 if is_im2col else rank, 0, 2**32 - 1),
            "element_strides": _innermost_first(
                "element_strides", element_strides or [1] * rank, rank, 0, 255
            ),
            "interleave": _number_of("interleave", interleave, INTERLEAVES),
            "swizzle": _number_of("swizzle", swizzle, SWIZZLES),
            "l2_promotion": _number_of("l2_promotion", l2_promotion, PROMOTIONS),
            "fills_with_nan": _number_of("fill", fill, FILLS),
            "is_im2col": is_im2col,
            "corners": [
                _innermost_first(name, corner or [0] * spatial, spatial, -(2**31), 2**31 - 1)
                for name, corner in (("lower_corner", lower_corner), ("upper_corner", upper_corner))
            ],
        }
        self.encode(0)

    def encode(self, address: int) -> bytes:
        """Its 128 bytes, for the array at an address that `Program.mapped` gave."""
        return _core.encode_tensor_map(whole_number("address", address, 0, 2**64 - 1), **self._parameters)
