"""The kernels of idioms.cu, as each family's machine code, against plain arithmetic."""

import struct
from pathlib import Path

import pytest
from simulation import HERE
from support import cuda_tool, gpusem, run


@pytest.fixture(scope="module", params=["sm_75", "sm_86", "sm_90", "sm_100", "sm_120"])
def cubin(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("idioms") / request.param
    run(cuda_tool("nvcc"), "-cubin", f"-arch={request.param}", HERE / "idioms.cu", "-o", path)
    return path


def updated(cubin, kernel, code, values, *more, threads=1):
    layout = f"<{len(values)}{code}"
    Path("x").write_bytes(struct.pack(layout, *values))
    gpusem("run", "--limit", 1000000, "--block", threads, cubin, kernel, "inout:x", *more)
    return list(struct.unpack(layout, Path("x").read_bytes()))


def test_a_complex_product_and_a_magnitude_of_halves(cubin):
    product = (1 + 2j) * (3 + 4j) + (7 + 6j)
    found = updated(cubin, "complex_halves", "e", [1, 2, 3, 4, 7, 6, -9, -2])
    assert found[:4] == [product.real, product.imag, 9, 6]


@pytest.mark.parametrize("cubin", ["sm_100", "sm_120"], indirect=True)
def test_one_float_of_a_pair_may_be_negated(cubin):
    wanted = [-2 * 3 + 50, 1 * 4 + 60, 3 * 50 + 2, 4 * 60 - 1, 1 - 3, -2 + 4]
    assert updated(cubin, "signs_in_pairs", "f", [1, 2, 3, 4, 50, 60]) == wanted


def test_parameters_beyond_4_kib(cubin):
    Path("table").write_bytes(struct.pack("<1500i", *range(1500)))
    assert updated(cubin, "large_parameter", "i", [0, 0], "value:table", threads=2) == [1499, 1498]


def test_a_lock_that_sleeps_while_it_spins(cubin):
    assert updated(cubin, "sleeping_lock", "i", [0], threads=40) == [40]
