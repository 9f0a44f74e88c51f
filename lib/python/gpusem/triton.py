"""Compiles a Triton kernel for a named chip, and runs the compiled code on arrays. It needs no GPU
or torch."""

import contextlib
import copy
import functools
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np

from gpusem._arrays import FLOATS, Array, as_array
from gpusem._errors import Error
from gpusem._program import Dimensions, Program, Strided, dimensions
from gpusem._targets import FilePath, find_chip, open_target, read_sfu_table, targets
from gpusem._tensor_map import SWIZZLES, TYPES, TensorMap

try:
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST
    from triton.compiler import ASTSource, make_backend
    from triton.experimental.gluon._runtime import GluonASTSource
    from triton.runtime.jit import JITFunction, compute_cache_key, create_function_from_signature
except ImportError as error:
    raise ImportError(f"gpusem.triton needs Triton: pip install 'gpusem[triton]' ({error})") from None

__all__ = ["compile", "launch", "tensor"]

KEPT = 32  # kernels, and loaded programs
PTX_VERSION = 90  # the library's
MOST_SHARED_BYTES = 227 * 1024  # of a block, on any GPU
_driver_lock = threading.RLock()

# NumPy's dtypes by Triton's names for them.
DTYPES = {"fp16": FLOATS["f16"], "bf16": FLOATS["bf16"], "fp32": FLOATS["f32"], "fp64": FLOATS["f64"]}
DTYPES |= {"fp8e4nv": FLOATS["e4m3"], "fp8e5": FLOATS["e5m2"], "int1": np.dtype(bool)}
DTYPES |= {name: np.dtype(name) for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")}
SCALARS = {name.replace("uint", "u").replace("int", "i"): dtype for name, dtype in DTYPES.items()}
SCALARS["u1"] = SCALARS["i1"]
DTYPES |= {"fp8e4b8": np.dtype(ml_dtypes.float8_e4m3fnuz), "fp8e5b16": np.dtype(ml_dtypes.float8_e5m2fnuz)}
AMD_CHIPS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201")


class _Tensor:
    """What Triton asks of a tensor."""

    def __init__(self, label: str, value: Any) -> None:
        self.array = as_array(label, value, in_place=True)
        name = next((name for name, dtype in DTYPES.items() if dtype == self.array.dtype), None)
        if name is None:
            raise TypeError(f"{label} has the dtype {self.array.dtype}, which Triton lacks")
        if any(stride < 0 for stride in self.array.strides):
            raise ValueError(f"{label} has a negative stride")
        self.dtype = triton.language.dtype(name)
        self.dtype.is_floating_point = self.dtype.is_floating()
        self.shape = self.array.shape

    def stride(self) -> tuple[int, ...]:
        return tuple(each // self.array.itemsize for each in self.array.strides)

    def data_ptr(self) -> int:
        """Every array starts at an aligned address on the device, wherever it is on the host."""
        return 0

    def ptr_range(self) -> int:
        """The bytes that it spans. Within 2 GiB, AMD's code reaches it as a buffer."""
        steps = zip(self.array.shape, self.array.strides, strict=True)
        return self.array.itemsize + sum(max(length - 1, 0) * stride for length, stride in steps)


def tensor(array: Any) -> Any:
    """The array in a form that Triton's `TensorDescriptor` takes as its tensor."""
    return _Tensor("array", array)


def _is_descriptor(value: Any) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


def _for_triton(label: str, value: Any) -> Any:
    if _is_descriptor(value):
        value = copy.copy(value)
        value.base = _for_triton(label, value.base)
        return value
    if isinstance(value, tuple):
        items = [_for_triton(label, each) for each in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list):
        raise TypeError(f"{label} is a list, which a kernel cannot use in place")
    protocols = ("__array__", "__array_interface__", "__dlpack__")
    is_array = isinstance(value, memoryview | bytearray) or any(hasattr(value, name) for name in protocols)
    return _Tensor(label, value) if is_array else value


def _tensor_map(descriptor: Any, facts: dict[str, Any]) -> TensorMap:
    """As Triton's launcher encodes it, from what the compiler chose."""
    *outer, inner = descriptor.shape
    is_im2col = facts.get("is_im2col")
    return TensorMap(
        descriptor.base.array,
        facts["block_size"],
        type="tf32" if descriptor.round_f32_to_tf32 else TYPES[TMA_DTYPE_DEVICE_TO_HOST[facts["elem_type"]]],
        shape=[*outer, 2 * inner if facts["fp4_padded"] else inner],
        strides=[each * facts["elem_size"] for each in descriptor.strides],
        element_strides=descriptor.element_strides if is_im2col else None,
        swizzle=SWIZZLES[facts["swizzle"]],
        fill=descriptor.padding,
        lower_corner=descriptor.pixel_box_lower_corner if is_im2col else None,
        upper_corner=descriptor.pixel_box_upper_corner if is_im2col else None,
    )


def _descriptor_parameters(descriptor: Any, facts: dict[str, Any] | None) -> Iterator[Any]:
    """A chip without tensor maps gets the descriptor's parts in place of one."""
    if facts:
        yield _tensor_map(descriptor, facts)
    else:
        yield Strided(descriptor.base.array)
        yield from map(np.int64, (*descriptor.shape, *descriptor.strides))
        yield from map(np.bool_, (descriptor.padding == "nan", descriptor.round_f32_to_tf32))
    yield from map(np.int32, descriptor.shape)
    yield from map(np.int64, descriptor.strides)


def _parameters(kind: Any, value: Any, map_facts: Iterator[dict[str, Any]]) -> Iterator[Any]:
    """What the compiled kernel is passed for one argument."""
    if isinstance(kind, tuple):
        for pair in zip(kind, value, strict=True):
            yield from _parameters(*pair, map_facts)
    elif _is_descriptor(value):
        yield from _descriptor_parameters(value, next(map_facts, None))
    elif isinstance(value, _Tensor) and kind != "constexpr":
        yield Strided(value.array)
    elif kind in SCALARS:
        yield SCALARS[kind].type(value)
    elif kind != "constexpr":
        raise Error(f"arguments of Triton's type {kind} are not supported")


def _target(chip: str) -> Any:
    if chip.startswith("sm_"):
        return GPUTarget("cuda", int(chip.removeprefix("sm_").rstrip("af")), open_target(f"ptx:{chip}").lanes)
    if chip not in AMD_CHIPS:
        raise Error(f"Triton does not compile for {chip}; of AMD's chips it does for {', '.join(AMD_CHIPS)}")
    return GPUTarget("hip", chip, open_target(chip).lanes)


@dataclass
class _Compiler:
    """What is kept of one kernel for one chip, so that a second launch starts at once."""

    target: Any
    backend: Any
    bind: Callable[..., Any]
    compiled: dict[tuple[str, str], Any] = field(default_factory=dict)


@functools.lru_cache(KEPT)
def _compiler(kernel: Any, chip: str) -> _Compiler:
    target = _target(chip)
    backend = make_backend(target)
    return _Compiler(
        target, backend, create_function_from_signature(kernel.signature, kernel.params, backend)
    )


@functools.lru_cache(KEPT)
def _program(code: bytes, sfu_table: str | None, table_text: str | None) -> Program:
    """The table's text is part of the key, since its file may change."""
    return Program(code, sfu_table=sfu_table)


@contextlib.contextmanager
def _as_current_target(target: Any) -> Iterator[None]:
    """`tl.target_info`, and some of Triton's own checks, ask the driver for the target."""
    with _driver_lock:
        before = triton.runtime.driver._active
        triton.runtime.driver.set_active(SimpleNamespace(get_current_target=lambda: target))
        try:
            yield
        finally:
            triton.runtime.driver.set_active(before)


def _compile(kernel: Any, args: tuple[Any, ...], chip: str, named: dict[str, Any]) -> tuple[Any, Any, Any]:
    """The compiled kernel, its arguments by name, and their types. This follows JITFunction.run."""
    if not isinstance(kernel, JITFunction):
        raise TypeError(
            f"kernel is a {type(kernel).__name__}, not a plain @triton.jit function. Autotuning needs a GPU: "
            "pass kernel.fn with one configuration. TRITON_INTERPRET has to be unset"
        )
    own = _compiler(kernel, chip)
    labels = [*kernel.arg_names, *map(str, range(len(kernel.arg_names) + 1, len(args) + 1))]
    args = tuple(
        _for_triton(f"argument '{label}'", value) for label, value in zip(labels, args, strict=False)
    )
    named = {name: _for_triton(f"argument '{name}'", value) for name, value in named.items()}
    named.setdefault("debug", bool(kernel.debug))
    # Triton's ptxas for Blackwell has later conversions, which it would use between bf16 and fp8 or fp4.
    if own.target.backend == "cuda" and own.target.arch >= 100:
        named.setdefault("ptx_version", PTX_VERSION)
    try:
        bound, specialization, options = own.bind(*args, **named)
        options, signature, constants, attributes = kernel._pack_args(
            own.backend, named, bound, specialization, options
        )
    except (KeyError, TypeError) as error:
        raise TypeError(str(error.args[0]).replace("dynamic_func", kernel.__name__)) from None
    key = kernel.cache_key, compute_cache_key({}, specialization, options)
    if key not in own.compiled:
        source = (GluonASTSource if kernel.is_gluon() else ASTSource)(
            kernel, signature, constants, attributes
        )
        with _as_current_target(own.target):
            own.compiled[key] = triton.compile(source, target=own.target, options=options.__dict__)
    return own.compiled[key], bound, signature


def compile(kernel: Any, /, *args: Any, chip: str, **constants: Any) -> Any:
    """Triton's compiled kernel, as `launch` would run it. Its `asm` has the "ptx" and the "cubin", or the
    "amdgcn" and the "hsaco"."""
    return _compile(kernel, args, find_chip(chip), constants)[0]


def launch(
    kernel: Any,
    grid: Dimensions | Callable[[dict[str, Any]], Dimensions],
    /,
    *args: Any,
    chip: str,
    code: str = "machine",
    engine: str = "native",
    jobs: int = 1,
    late: bool = False,
    sfu_table: FilePath | None = None,
    **constants: Any,
) -> int:
    """Does what `kernel[grid](*args, **constants)` would on the chip, to arrays in place.

    `code` is "machine", or "ptx" for NVIDIA's chips. Triton's options, such as `num_warps`, go among the
    constants. Arguments are specialised and typed as Triton does it, so a float becomes an f32 unless the
    kernel annotates it. The other options and the result are those of `Program`.
    """
    if code not in ("machine", "ptx"):
        raise ValueError(f"code has to be 'machine' or 'ptx', not {code!r}")
    chip = find_chip(chip)
    if code == "machine" and chip.startswith("sm_") and f"sass:{chip}" not in targets():
        raise Error(f"this library does not have the machine code of {chip}; try code='ptx'")
    if code == "ptx" and not chip.startswith("sm_"):
        raise Error(f"{chip} has no PTX; leave out code='ptx'")
    compiled, bound, signature = _compile(kernel, args, chip, constants)
    blocks = dimensions("grid", grid(bound) if callable(grid) else grid, least=0)
    facts = compiled.metadata
    if facts.shared > MOST_SHARED_BYTES:
        raise Error(
            f"the kernel needs {facts.shared} bytes of shared memory, and no GPU gives a block more than "
            f"{MOST_SHARED_BYTES}; use smaller tiles or fewer stages"
        )
    if 0 in blocks:
        return 0
    blocks = (blocks[0] * facts.num_ctas, *blocks[1:])
    map_facts = iter(getattr(facts, "tensordesc_meta", None) or ())
    values = [each for name, kind in signature.items() for each in _parameters(kind, bound[name], map_facts)]
    for size in (facts.global_scratch_size, facts.profile_scratch_size):
        scratch: Array = np.zeros(size * blocks[0] * blocks[1] * blocks[2], np.uint8)
        values.append(scratch if size else np.uint64(0))
    source = compiled.kernel if code == "machine" else compiled.asm["ptx"].encode()
    table = None if sfu_table is None else os.fspath(sfu_table)
    return _program(source, table, read_sfu_table(table)).launch(
        facts.name,
        blocks,
        facts.num_warps * facts.target.warp_size,
        *values,
        cluster=facts.num_ctas if facts.num_ctas > 1 else None,
        shared=facts.shared,
        engine=engine,
        jobs=jobs,
        late=late,
        cooperative=facts.launch_cooperative_grid,
    )
