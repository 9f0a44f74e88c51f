"""Matrix products as a chip's tensor cores compute them."""

import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gpusem._arrays import Array, as_array
from gpusem._errors import whole_number
from gpusem._matmul_plan import MatmulPlan, matmul_plan, scale_type

# One call into the library takes a tile of this side, and so much of k: a multiple of every instruction's.
# That bounds the wait for Ctrl-C.
TILE = {"native": (256, 1024), "reference": (16, 256)}
LEAST_PRODUCTS_FOR_THREADS = 1 << 18
MOST_THREADS = 1024


def _run_on_threads(work: Callable[[Any], Iterator[None]], tiles: Iterator[Any], threads: int) -> None:
    """Runs each tile's steps, which all threads give up at the first exception or Ctrl-C."""
    lock, is_cancelled = threading.Lock(), threading.Event()

    def take() -> Any:
        with lock:
            return next(tiles, None)

    def run() -> None:
        for _ in itertools.chain.from_iterable(map(work, iter(take, None))):
            if is_cancelled.is_set():
                return

    if threads == 1:
        return run()
    with ThreadPoolExecutor(threads - 1) as pool:
        try:
            helpers = [pool.submit(run) for _ in range(threads - 1)]
            run()
            for helper in helpers:
                helper.result()
        finally:
            is_cancelled.set()


def _accumulate(
    plan: MatmulPlan, engine: str, factors: list[Array], block: int, sums: Array, threads: int
) -> None:
    """`factors` has A and B, and then any scales of theirs."""
    side, step = TILE[engine]
    *batch, rows, columns = sums.shape
    depth = factors[0].shape[-1]
    counts = (*batch, -(-rows // side), -(-columns // side))
    multiply, types = plan.evaluated_as._insn.multiply, [name.encode() for name in plan._types]

    def work(tile: tuple[int, ...]) -> Iterator[None]:
        index, (down, across) = tile[:-2], (slice(i * side, (i + 1) * side) for i in tile[-2:])
        for k in range(0, depth, step):
            parts = []
            for left, right, unit in zip(factors[::2], factors[1::2], (1, block), strict=False):
                along = slice(k // unit, (k + step) // unit)
                parts += [left[index][down, along], right[index][along, across]]
            multiply(engine, parts, sums[index][down, across], types, plan.k)
            yield

    is_large = sums.size * depth >= LEAST_PRODUCTS_FOR_THREADS
    _run_on_threads(work, iter(np.ndindex(counts)), min(threads, math.prod(counts)) if is_large else 1)


def _as_matrices(a: Array, b: Array, has_vector: tuple[bool, bool]) -> list[Array]:
    return [a[..., None, :] if has_vector[0] else a, b[..., None] if has_vector[1] else b]


def _block_scales(scale_a: Any, scale_b: Any, a: Array, b: Array) -> tuple[list[Array], int]:
    """The two arrays, and how many k share a scale."""
    if scale_a is None or scale_b is None:
        raise TypeError("scale_a and scale_b go together")
    scales = [as_array("scale_a", scale_a), as_array("scale_b", scale_b)]
    if scale_type(scales[0].dtype) != scale_type(scales[1].dtype):
        raise TypeError(f"scale_a is {scales[0].dtype} and scale_b is {scales[1].dtype}")
    fitting = []
    for block in scale_type(scales[0].dtype)[1]:
        count = -(-a.shape[-1] // block)
        shapes = (*a.shape[:-1], count), (*b.shape[:-2], count, *b.shape[1:][-1:])
        if (scales[0].shape, scales[1].shape) == shapes:
            return scales, block
        fitting.append(f"{shapes[0]} and {shapes[1]} for blocks of {block}")
    raise ValueError(
        f"the scales have shapes {scales[0].shape} and {scales[1].shape}, not {', or '.join(fitting)}"
    )


def matmul(
    a: Any,
    b: Any,
    c: Any = None,
    *,
    chip: str,
    family: str | None = None,
    engine: str = "native",
    jobs: int | None = None,
    scale_a: Any = None,
    scale_b: Any = None,
) -> Any:
    """a @ b + c, with the bits that the chip's tensor cores give when they run through k in ascending order.

    `chip` is a product such as "h100" or "mi300x", or a chip such as "sm_90a". Shapes and batches follow
    `numpy.matmul`, and c broadcasts to the result. The factors are float16, bfloat16, float32 (of which
    NVIDIA's tf32 uses the top 19 bits), float64, int8, uint8, or ml_dtypes' floats of 8, 6 or 4 bits;
    `matmul_dtypes` lists a chip's. The sums have c's dtype; without c they are float32, or int32 for integers
    and float64 for float64.

    `scale_a` and `scale_b` have the shapes of a and b, with one scale for each block of k. They are
    float8_e8m0fnu or its bytes, for blocks of 32 (MXFP8, MXFP6 and MXFP4) or 16, or float8_e4m3fn for blocks
    of 16 (NVFP4).

    The instruction is the one that the vendor's fastest kernels use, unless `family` names another: "mma",
    "wmma", "wgmma", "tcgen05", "mfma" or "xf32". `matmul_plan` tells which it is. `jobs` threads compute, by
    default one for each CPU, which does not affect the result.
    """
    if engine not in TILE:
        raise ValueError(f"unknown engine {engine!r}; the engines are 'native' and 'reference'")
    threads = whole_number("jobs", len(os.sched_getaffinity(0)) if jobs is None else jobs, 1, MOST_THREADS)
    a, b, c = as_array("a", a), as_array("b", b), None if c is None else as_array("c", c)
    shapes = f"a has shape {a.shape} and b has shape {b.shape}"
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError(f"{shapes}: each needs an axis")
    has_vector = a.ndim == 1, b.ndim == 1
    dropped = (-2,) * has_vector[0] + (-1,) * has_vector[1]
    given, (a, b) = (a, b), _as_matrices(a, b, has_vector)
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"{shapes}: a's {a.shape[-1]} columns do not match b's {b.shape[-2]} rows")
    try:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(f"{shapes}: their batches do not broadcast") from None
    factors, scale, block = [a, b], None, None
    if scale_a is not None or scale_b is not None:
        scales, block = _block_scales(scale_a, scale_b, *given)
        factors, scale = factors + _as_matrices(scales[0], scales[1], has_vector), scales[0].dtype
    c_type = None if c is None else c.dtype
    plan = matmul_plan(a.dtype, b.dtype, c_type, chip=chip, family=family, scale=scale, block=block)
    sums = np.zeros((*batch, a.shape[-2], b.shape[-1]), plan.dtype)
    result = sums.squeeze(dropped)
    if c is not None:
        try:
            result[...] = np.broadcast_to(c, result.shape)
        except ValueError:
            raise ValueError(f"c has shape {c.shape}, which does not broadcast to {result.shape}") from None
    factors = [np.broadcast_to(each, batch + each.shape[-2:]) for each in factors]
    _accumulate(plan, engine, factors, block or 1, sums, threads)
    return result if result.ndim else result[()]
