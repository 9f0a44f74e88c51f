"""Times Triton's f16 matmul with tensor descriptors against gpusem.matmul, both on one thread."""

import sys
import time
from collections.abc import Callable
from functools import partial

import gpusem
import gpusem.triton
import numpy as np
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

SIDE, TILE, DEPTH, RUNS = 512, 128, 64, 15


def matmul(
    a: tl.tensor_descriptor,
    b: tl.tensor_descriptor,
    out: tl.tensor_descriptor,
    k: tl.int32,
    TILE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, k, DEPTH):
        total = tl.dot(a.load([row, first]), b.load([first, column]), total)
    out.store([row, column], total)


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def main() -> None:
    a, b = np.random.default_rng(1).standard_normal((2, SIDE, SIDE)).astype(np.float16)
    out = np.zeros((SIDE, SIDE), np.float32)
    boxes = [(a, [TILE, DEPTH]), (b, [DEPTH, TILE]), (out, [TILE, TILE])]
    maps = [TensorDescriptor.from_tensor(gpusem.triton.tensor(array), box) for array, box in boxes]
    launch = partial(gpusem.triton.launch, triton.jit(matmul), (SIDE // TILE,) * 2, *maps, SIDE, TILE, DEPTH)
    for chip in ("h100", "b200", "rtx5090"):
        for code in ("ptx", "machine"):
            calls = partial(launch, chip=chip, code=code), partial(gpusem.matmul, a, b, chip=chip, jobs=1)
            out[...] = 0
            calls[0]()
            if not np.array_equal(out, calls[1]()):
                sys.exit(f"the kernel for {chip} differs from the matrix call")
            kernel, call = np.min([[seconds(each) for each in calls] for _ in range(RUNS)], axis=0) * 1e3
            print(f"{chip:8} {code:8} {kernel:6.1f} ms against {call:5.1f} ms: {kernel / call:.2f}x")


if __name__ == "__main__":
    main()
