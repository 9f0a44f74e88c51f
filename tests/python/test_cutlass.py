"""CUTLASS's tutorial programs for Hopper and Blackwell, unchanged, on a stand-in for the CUDA runtime."""

import importlib.util
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from package import np
from support import BUILD, ROOT, cuda_tool, run

EXAMPLES = {"90a": "hopper/wgmma_tma_sm90.cu", "100a": "blackwell/04_mma_tma_2sm_sm100.cu"}
each_way = pytest.mark.parametrize("way", ["ptx", "sass", "sass late"])


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    package = importlib.util.find_spec("cutlass_library") or pytest.skip("nvidia-cutlass is not installed")
    source, folder = Path(package.origin).parent / "source", tmp_path_factory.mktemp("cutlass")
    options = [
        "-std=c++17",
        "--expt-relaxed-constexpr",
        "-O1",
        "-w",
        "-cudart=none",
        "-cudadevrt=none",
        "--no-device-link",
    ]
    options += [f"-I{each}" for each in (source / "include", source / "tools/util/include", ROOT / "include")]
    for library in (BUILD / "lib", BUILD / "lib" / "program"):
        options += [f"-L{library}", f"-Xlinker=-rpath={library}"]
    nvcc, runtime = cuda_tool("nvcc"), Path(__file__).with_name("cuda_runtime.cpp")

    def build(chip):
        code = f"-gencode=arch=compute_{chip},code=[sm_{chip},compute_{chip}]"
        example = source / "examples/cute/tutorial" / EXAMPLES[chip]
        run(nvcc, *options, code, example, runtime, "-lgpusem", "-lgpusem-program", "-o", folder / chip)
        return folder / chip

    with ThreadPoolExecutor(2) as pool:
        return dict(zip(EXAMPLES, pool.map(build, EXAMPLES), strict=True))


def launch(programs, chip, way, *arguments):
    settings = {"TARGET": f"{way.split()[0]}:sm_{chip}"} | ({"LATE": 1} if "late" in way else {})
    return run(programs[chip], *arguments, env=settings).stdout


def saved(number, dtype, *shape):
    return np.fromfile(f"{number}.bin", dtype).reshape(shape).astype(float)


@each_way
def test_wgmma_with_tensor_copies(programs, way):
    """Five tiles along k go round its three stages."""
    launch(programs, "90a", way, 256, 128, 320)
    a, b = saved(0, np.float16, 320, 256), saved(1, np.float16, 320, 128)
    assert set(np.unique(a)) == set(np.unique(b)) == {-1, 1}
    np.testing.assert_array_equal(saved(2, np.float16, 128, 256), b.T @ a)


@each_way
def test_pairs_of_blocks_with_multicasts(programs, way):
    """One cluster of 16 blocks."""
    assert launch(programs, "100a", way, 512, 1024, 128).endswith("Execution is successful.\n")
    a, b = saved(1, np.float16, 512, 128), saved(2, np.float16, 1024, 128)
    assert a.std() > 0.5 and b.std() > 0.5
    np.testing.assert_array_equal(saved(0, np.float32, 512, 1024), a @ b.T)
