"""gpusem.Program on compiled kernels."""

import pickle

import pytest
from package import DLPackOnly, gpusem, interrupt, np
from support import cuda_tool, run

SOURCE = r"""
#include <cstdio>
__device__ int calls = 5;
__global__ void saxpy(float *y, const float *x, float a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += a * x[i];
}
extern "C" __global__ void count() { printf("call %d\n", calls++); }
extern "C" __global__ void spin(volatile int *flag) { while (!*flag) {} }
"""
f32 = np.float32


@pytest.fixture(scope="module")
def fatbin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    (folder / "k.cu").write_text(SOURCE)
    run(cuda_tool("nvcc"), "-arch=sm_86", "-fatbin", folder / "k.cu", "-o", folder / "k.fatbin")
    return folder / "k.fatbin"


@pytest.fixture(params=["ptx:sm_86", "sass:sm_86"])
def program(fatbin, request):
    return gpusem.Program(fatbin, request.param)


def test_listing(program):
    assert program.kernels.keys() == {"_Z5saxpyPfPKff", "count", "spin"}
    assert [(each.offset, each.size) for each in program.kernel("saxpy").parameters] == [
        (0, 8),
        (8, 8),
        (16, 4),
    ]


def test_a_chip_picks_the_code(fatbin):
    assert gpusem.Program(fatbin, chip="rtx3090").target == "sass:sm_86"
    assert gpusem.Program(fatbin.read_bytes(), chip="h100").target == "ptx:sm_90a"


def test_arrays_change_in_place(program):
    x, y = np.arange(128, dtype=f32), np.ones(128, f32)
    x.flags.writeable = False
    assert program.launch("saxpy", 2, 64, y, x, f32(2)) > 0
    pickle.loads(pickle.dumps(program)).launch("saxpy", (4, 1), [32], DLPackOnly(y), x, f32(1), jobs=2)
    np.testing.assert_array_equal(y, 3 * x + 1)


def test_a_tensor_of_the_older_dlpack_changes_in_place(program):
    y = np.ones(32, f32)

    class Older:
        def __dlpack__(self, stream=None):
            return y.__dlpack__()

    program.launch("saxpy", 1, 32, Older(), y.copy(), f32(2))
    assert (y == 3).all()


def test_variables_last_and_printf_prints(program, capsys):
    calls = program.variables["calls"].view(np.int32)
    program.launch("count", 1, 1)
    calls += 10
    program.launch("count", 1, 1)
    assert (capsys.readouterr().out, calls[0]) == ("call 5\ncall 16\n", 17)


X = np.ones(32, f32)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (["saxpy", 1, 64, X, X, f32(0)], gpusem.Error, "thread"),
        (["saxpy", 1, 32, np.frombuffer(X.tobytes(), f32), X, f32(0)], gpusem.Error, "thread"),
        (["saxpy", 1, 32, X, X, 2.0], TypeError, "argument 3.*Python float"),
        (["saxpy", 1, 32, X, X, np.float64(2)], TypeError, "argument 3.*4 bytes"),
        (["saxpy", 1, 32, X, X], TypeError, "takes 3"),
        (["saxpy", 1, 32, [1.0], X, f32(0)], TypeError, "argument 1"),
        (["saxpy", 1, 32, X.astype(object), X, f32(0)], TypeError, "argument 1"),
        (["saxpy", 1, 8, X, X[::2], f32(0)], ValueError, "argument 2.*contiguous"),
        (["count", 0, 1], ValueError, "grid"),
        (["count", 1, 2000], gpusem.Error, "1024"),
        (["absent", 1, 1], gpusem.Error, "spin"),
    ],
)
def test_refusals(fatbin, arguments, error, message):
    with pytest.raises(error, match=message):
        gpusem.Program(fatbin, "sass:sm_86").launch(*arguments)


def test_bad_files():
    with pytest.raises(gpusem.Error, match="absent"):
        gpusem.Program("absent.cubin")
    with pytest.raises(gpusem.Error, match="<bytes>:3:") as caught:
        gpusem.Program(b".version 8.0\n.target sm_86\n.entry k() { nonsense; }")
    assert pickle.loads(pickle.dumps(caught.value)).line == 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_endless_kernel_stops(fatbin, jobs):
    program, flag = gpusem.Program(fatbin, "sass:sm_86"), np.zeros(1, np.int32)
    interrupt(lambda: program.launch("spin", 2, 32, flag, jobs=jobs))
    with pytest.raises(gpusem.Error, match="limit"):
        program.launch("spin", 2, 32, flag, jobs=jobs, limit=1000)


def test_a_kernel_tells_its_cluster():
    text = (
        b".version 8.0\n.target sm_90\n.entry pair() .reqnctapercluster 2, 3 { ret; } .entry free() { ret; }"
    )
    kernels = gpusem.Program(text).kernels
    assert (kernels["pair"].cluster, kernels["free"].cluster) == ((2, 3, 1), None)
