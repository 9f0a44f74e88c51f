"""Writes the benchmark's instruction streams from the project's own kernels. Needs CUDA 13.0 and clang 22."""

import re
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
KERNELS = HERE.parent.parent / "tests" / "kernels"
# None of them calls a vendor's library.
NAMES = "saxpy shuffle_sum shared_sum prefix_sum histogram insertion_sort transpose tiled_gemm".split()


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, check=True, text=True).stdout


def write_hex(name: str, words: list[list[str]]) -> None:
    lines = ["".join(bytes.fromhex(word)[::-1].hex() for word in each) + "\n" for each in words]
    (HERE / name).write_text("".join(lines))


def write_nvidia(folder: str) -> None:
    ptx = ".version 9.0\n.target sm_86\n.address_size 64\n"
    for source in ("kernels.cu", "tensor.cu"):
        text = output_of("nvcc", "-arch=sm_86", "-ptx", KERNELS / source, "-o", "-")
        ptx += "".join(
            re.findall(rf"^\.visible \.entry (?:{'|'.join(NAMES)})\(.*?\n\}}\n", text, re.M | re.S)
        )
    (HERE / "kernels.ptx").write_text(re.sub(r"^\s*(//.*)?\n", "", ptx, flags=re.M))
    output_of("ptxas", "-arch=sm_86", HERE / "kernels.ptx", "-o", f"{folder}/cubin")
    listing = output_of("cuobjdump", "-sass", f"{folder}/cubin")
    pairs = re.findall(r"(?<!NOP); */\* 0x(\w{16}) \*/\s*/\* 0x(\w{16})", listing)
    write_hex("sm_86.hex", [list(pair) for pair in pairs])


def write_amd(folder: str) -> None:
    options = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx803", "-nogpulib", "-cl-std=CL2.0", "-O2", "-c"]
    output_of("clang-22", *options, KERNELS / "kernels.cl", "-o", f"{folder}/object")
    listing = output_of(
        "llvm-objdump-22", f"--disassemble-symbols={','.join(NAMES[:-1])}", f"{folder}/object"
    )
    rows = re.findall(r"^\t(?!s_nop).*// \w+: (\w{8}(?: \w{8})?)", listing, re.M)
    write_hex("gfx803.hex", [row.split() for row in rows])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write_nvidia(temporary)
        write_amd(temporary)
