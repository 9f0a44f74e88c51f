"""Other libraries' arrays as NumPy's, and the dtypes of the library's types."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from gpusem import _core

Array = NDArray[Any]

FLOATS: dict[str, np.dtype[Any]] = {
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "tf32": np.dtype(np.float32),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "e5m2": np.dtype(ml_dtypes.float8_e5m2),
}
# The DLDataTypeCodes that NumPy does not import.
DLPACK_FLOATS = {4: FLOATS["bf16"], 10: FLOATS["e4m3"], 12: FLOATS["e5m2"]}
DLPACK_FLOATS |= {11: np.dtype(ml_dtypes.float8_e4m3fnuz), 13: np.dtype(ml_dtypes.float8_e5m2fnuz)}
DLPACK_FLOATS |= {14: np.dtype(ml_dtypes.float8_e8m0fnu)}


def unsigned(size: int) -> np.dtype[Any]:
    return np.dtype(f"u{size}")


class _AsIntegers:
    """Exports a tensor's narrow floats as unsigned integers, and remembers what they were."""

    def __init__(self, tensor: Any) -> None:
        self.tensor, self.code, self.is_versioned = tensor, 0, False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.tensor.__dlpack__(**options)
        self.code = _core.retype_dlpack(capsule, DLPACK_FLOATS)
        self.is_versioned = options.get("max_version") is not None
        return capsule


class _Writable:
    def __init__(self, array: Array) -> None:
        self.array = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def _from_dlpack(tensor: Any) -> Array:
    exporter = _AsIntegers(tensor)
    array = np.from_dlpack(exporter)
    # DLPack before 1.0 has no read-only tensors, but NumPy marks them all so.
    if not exporter.is_versioned:
        array = np.asarray(_Writable(array))
    return array.view(DLPACK_FLOATS.get(exporter.code, array.dtype))


def as_array(name: str, value: Any, *, in_place: bool = False) -> Array:
    """With `in_place`, the result shares the value's memory."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would be ignored")
    try:
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
            return _from_dlpack(value)
        return np.asarray(value, copy=False if in_place else None)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise TypeError(
            f"{name}, a {type(value).__name__}, is no array in the CPU's memory: {error}"
        ) from None
