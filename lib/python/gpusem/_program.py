"""The kernels of a file, and launches on arrays in place."""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from gpusem import _core
from gpusem._arrays import Array, as_array
from gpusem._errors import Error, string, whole_number
from gpusem._targets import FilePath, find_chip, read_sfu_table
from gpusem._tensor_map import TensorMap

Dimensions = SupportsIndex | Sequence[SupportsIndex]
WORD = 2**32 - 1
POINTER_BYTES = 8


@dataclass(frozen=True)
class Parameter:
    """A kernel's parameter. Its offset and size are in bytes."""

    name: str | None
    offset: int
    size: int


@dataclass(frozen=True)
class Kernel:
    """`registers` and `local_bytes` are each thread's, and 0 if the file does not say. `cluster` is the
    size in blocks that the kernel requires of its clusters, if any."""

    name: str
    parameters: tuple[Parameter, ...]
    parameter_bytes: int = field(repr=False)
    registers: int
    shared_bytes: int
    local_bytes: int
    cluster: tuple[int, int, int] | None


@dataclass(frozen=True)
class Strided:
    """An argument whose strides the kernel is told, so that it need not be contiguous."""

    array: Array


def dimensions(name: str, given: Dimensions, least: int = 1) -> tuple[int, ...]:
    sizes = list(given) if isinstance(given, Sequence) else [given]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{name} needs one to three sizes, not {len(sizes)}")
    return (*(whole_number(name, size, least, WORD) for size in sizes), 1, 1)[:3]


def _argument(label: str, value: Any) -> bytes | Array:
    if isinstance(value, Strided):
        return value.array
    if isinstance(value, bytes):
        return value
    if isinstance(value, int | float) and not isinstance(value, np.generic):
        raise TypeError(
            f"{label} is a Python {type(value).__name__}: give it a type, as numpy.int32({value}) does"
        )
    array = np.asarray(value) if isinstance(value, np.generic) else as_array(label, value, in_place=True)
    if array.dtype.hasobject or not array.dtype.isnative or array.dtype.kind in "UT":
        raise TypeError(f"{label} has the dtype {array.dtype}, which a kernel cannot use")
    if not array.flags.c_contiguous:
        raise ValueError(f"{label} is not C-contiguous, and the kernel gets only its address")
    return array.tobytes() if isinstance(value, np.generic) else array


def _arguments(kernel: Kernel, given: Sequence[Any]) -> tuple[bytes | Array, ...]:
    # An AMD kernel without metadata lists no parameters. The library then checks the total size.
    is_listed = kernel.parameters or not kernel.parameter_bytes
    if is_listed and len(given) != len(kernel.parameters):
        raise TypeError(f"{kernel.name} takes {len(kernel.parameters)} arguments, not {len(given)}")
    values = []
    for index, each in enumerate(given):
        parameter = kernel.parameters[index] if is_listed else None
        name = f" ({parameter.name})" if parameter and parameter.name else ""
        label = f"argument {index + 1}{name} of {kernel.name}"
        values.append(value := _argument(label, each))
        size, what = (
            (len(value), "the value") if isinstance(value, bytes) else (POINTER_BYTES, "an array's address")
        )
        if parameter and size != parameter.size:
            raise TypeError(f"{label} has {parameter.size} bytes, but {what} has {size}")
    return tuple(values)


def _print(text: str) -> None:
    sys.stdout.write(text)


class Program:
    """The GPU code of a file: PTX, a cubin, an AMDGPU code object, or anything that holds them.

    `source` is a path, or the file's bytes. Where it has code for several targets, name a `target` such as
    "ptx:sm_86", or a `chip` such as "a100", which prefers machine code to PTX. `sfu_table` is as for
    `Instruction`.

    The program's variables and heap last from one launch to the next. A pickle has the code and not that
    state.
    """

    __module__ = "gpusem"

    def __init__(
        self,
        source: FilePath | bytes,
        target: str | None = None,
        *,
        chip: str | None = None,
        sfu_table: FilePath | None = None,
    ) -> None:
        if target is not None and chip is not None:
            raise TypeError("give a target or a chip, not both")
        if isinstance(source, bytes | bytearray | memoryview):
            contents, name = bytes(source), "<bytes>"
        else:
            name = os.fspath(source)
            try:
                contents = Path(name).read_bytes()
            except OSError as error:
                hint = "; give PTX text as bytes" if "\n" in name else ""
                raise Error(f"cannot read {name[:200]!r}: {error.strerror}{hint}") from None
        if chip is not None:
            target = self._target_for(_core.File(contents, name), find_chip(chip))
        self.__setstate__((contents, name, target and string("target", target), read_sfu_table(sfu_table)))

    @staticmethod
    def _target_for(file: _core.File, chip: str) -> str:
        if not chip.startswith("sm_"):
            return f"gcn:{chip}"
        try:
            file.select(f"sass:{chip}")
        except Error:
            if any(target.startswith("ptx:") for target in file.targets()):
                return f"ptx:{chip}"
        return f"sass:{chip}"

    def __getstate__(self) -> tuple[bytes, str, str | None, str | None]:
        return self._file.contents, self._name, self._target, self._sfu

    def __setstate__(self, state: tuple[bytes, str, str | None, str | None]) -> None:
        contents, self._name, self._target, self._sfu = state
        self._file = _core.File(contents, self._name)
        self._members = self._file.select(self._target)
        self._loaded: dict[int, _core.Module] = {}
        self._lock = threading.Lock()
        self._described = functools.cache(_describe)
        self.target: str = next(self._modules()).target()

    def __repr__(self) -> str:
        return f"Program({self._name!r}, {self.target!r})"

    def _modules(self) -> Iterator[_core.Module]:
        """Each is loaded when it is first needed, since a library may have hundreds."""
        for member in self._members:
            if member not in self._loaded:
                try:
                    self._loaded.setdefault(member, _core.Module(self._file, member, self._target, self._sfu))
                except Error as error:
                    place = f"{self._name}:{error.line}:{error.column}: " if error.line else ""
                    raise Error(f"{place}{error}", error.line, error.column) from None
            yield self._loaded[member]

    @property
    def kernels(self) -> dict[str, Kernel]:
        """Every kernel, by its symbol."""
        return {each.name: each for module in self._modules() for each in self._described(module).values()}

    def _find(self, name: str) -> tuple[_core.Module, int]:
        refusals = []
        for module in self._modules():
            try:
                return module, module.find_kernel(string("kernel", name))
            except Error as error:
                refusals.append(error)
        raise refusals[0] if len(refusals) == 1 else Error(f"{self._name} has no one kernel named '{name}'")

    def kernel(self, name: str) -> Kernel:
        """By its symbol, or by the plain name in a C++ symbol if only one kernel has it."""
        module, index = self._find(name)
        return self._described(module)[index]

    @property
    def variables(self) -> dict[str, Array]:
        """The bytes of each global and constant variable, in place: `.view()` one to read or set it."""
        with self._lock:
            return {
                name: each.memory(*place) for each in self._modules() for name, *place in each.variables()
            }

    @contextlib.contextmanager
    def _mapped(self, module: _core.Module, array: Array) -> Iterator[int]:
        with self._lock:
            address = module.map(array)
        try:
            yield address
        finally:
            with self._lock:
                module.unmap(address)

    def mapped(self, kernel: str, array: Any) -> contextlib.AbstractContextManager[int]:
        """Within a `with` statement, the address at which the kernel finds the array.

        That serves pointers and tensor maps that lie inside a struct or inside another array.
        """
        value = _argument("array", array)
        if isinstance(value, bytes):
            raise TypeError("a value has no address; give an array")
        return self._mapped(self._find(kernel)[0], value)

    def launch(
        self,
        kernel: str,
        grid: Dimensions,
        block: Dimensions,
        *arguments: Any,
        cluster: Dimensions | None = None,
        shared: int = 0,
        engine: str = "native",
        jobs: int = 1,
        limit: int | None = None,
        cooperative: bool = False,
        late: bool = False,
        stack: int = 0,
        heap: int = 8 << 20,
    ) -> int:
        """Runs a kernel to its end, and returns how many warp instructions that took.

        An array is passed by its address and used in place; a read-only one cannot be stored to. A NumPy
        scalar, `bytes` or a `TensorMap` is passed by value. `shared` is the dynamic shared memory, `stack`
        is added to each thread's, and `heap` is for malloc, all in bytes. `cluster` is in blocks, and
        defaults to the kernel's own. `jobs` threads run the blocks; with one, every run gives the same
        result. With `late`, asynchronous work ends only when something waits for it. `limit` caps the warp
        instructions. printf writes to `sys.stdout`.

        A fault, a trap or a deadlock raises `Error` with its place. Arrays keep what had been written.
        """
        module, index = self._find(kernel)
        with contextlib.ExitStack() as held:
            encoded = [
                each.encode(held.enter_context(self._mapped(module, each.array)))
                if isinstance(each, TensorMap)
                else each
                for each in arguments
            ]
            values = _arguments(self._described(module)[index], encoded)
            held.enter_context(self._lock)
            return module.launch(
                index,
                dimensions("grid", grid),
                dimensions("block", block),
                values,
                _print,
                cluster=(0, 0, 0) if cluster is None else dimensions("cluster", cluster),
                shared=whole_number("shared", shared, 0, WORD),
                engine=engine,
                jobs=whole_number("jobs", jobs, 1, 1024),
                limit=0 if limit is None else whole_number("limit", limit, 1, 2**64 - 1),
                stack=whole_number("stack", stack, 0, WORD),
                heap=whole_number("heap", heap, 1, WORD),
                cooperative=bool(cooperative),
                late=bool(late),
            )


def _describe(module: _core.Module) -> dict[int, Kernel]:
    return {
        index: Kernel(kernel[0], tuple(Parameter(*each) for each in kernel[1]), *kernel[2:])
        for index, kernel in module.kernels().items()
    }
