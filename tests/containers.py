"""Makes small binaries and containers, with the vendors' tools where they are installed."""

import ctypes as c
import hashlib
import struct
from pathlib import Path

from support import ROOT, cuda_tool, run, tool

JUMPS = ROOT / "tests" / "data" / "jumps.ptx"
OPENCL = """kernel void fill(global int *p, int n) {
    for (int i = 0; i < n; i++)
        p[i] = p[i + n] * i;
}
"""


def cubin(chip="sm_86", *options):
    Path("any.ptx").write_text(JUMPS.read_text().replace("sm_86", "sm_75"))
    run(cuda_tool("ptxas"), f"-arch={chip}", *options, "any.ptx", "-o", "made.cubin")
    return Path("made.cubin").read_bytes()


def with_function_length(image, length):
    """The ELF file with that size in the symbol of each function."""
    table, count = struct.unpack_from("<Q12xH", image, 0x28)
    patched = bytearray(image)
    for header in range(table, table + 64 * count, 64):
        kind, offset, size = struct.unpack_from("<4xI16xQQ", image, header)
        for symbol in range(offset, offset + size, 24) if kind == 2 else ():
            if image[symbol + 4] & 15 == 2:
                struct.pack_into("<Q", patched, symbol + 16, length)
    return bytes(patched)


def fatbin(images, mode="none"):
    """`images` has the bytes for each (kind, chip), such as ("elf", "86")."""
    for index, image in enumerate(images.values()):
        Path(f"image{index}").write_bytes(image)
    named = [f"--image3=kind={kind},sm={chip},file=image{i}" for i, (kind, chip) in enumerate(images)]
    packing = ["--compress=false"] if mode == "none" else ["--compress-all", f"--compress-mode={mode}"]
    run(cuda_tool("nvcc").removesuffix("nvcc") + "fatbinary", "--create=made.fatbin", *packing, *named)
    return Path("made.fatbin").read_bytes()


def code_object(chip="gfx803", *options, source=OPENCL):
    Path("fill.cl").write_text(source)
    run(
        tool("clang-22"),
        "--target=amdgcn-amd-amdhsa",
        f"-mcpu={chip}",
        "-nogpulib",
        "-O1",
        "fill.cl",
        *options,
        "-o",
        "made.co",
    )
    return Path("made.co").read_bytes()


def bundle(images):
    """`images` has the bytes for each chip. The host's entry is empty, and no offset is aligned."""
    entries = {f"hipv4-amdgcn-amd-amdhsa--{chip}": image for chip, image in images.items()}
    entries["host-x86_64-unknown-linux-gnu-"] = b""
    table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
    offset = len(table) + sum(24 + len(name) for name in entries)
    for name, image in entries.items():
        table += struct.pack("<3Q", offset, len(image), len(name)) + name.encode()
        offset += len(image)
    return table + b"".join(entries.values())


def compressed(plain, version=3):
    room = c.create_string_buffer(2 * len(plain) + 100)
    size = c.CDLL("libzstd.so.1").ZSTD_compress(room, c.c_size_t(len(room)), plain, c.c_size_t(len(plain)), 3)
    header = struct.Struct("<4s2H2Q8s" if version == 3 else "<4s2H2I8s")
    return (
        header.pack(b"CCOB", version, 1, header.size + size, len(plain), hashlib.md5(plain).digest())
        + room.raw[:size]
    )


def host_object(sections, path="host.o"):
    lines = []
    for index, (name, contents) in enumerate(sections.items()):
        Path(f"section{index}").write_bytes(contents)
        lines.append(f'.section {name},"a"\n.incbin "section{index}"\n')
    run(tool("cc"), "-c", "-x", "assembler", "-", "-o", path, stdin="".join(lines))
    return Path(path).read_bytes()


def archive(*paths):
    run(tool("ar"), "rc", "made.a", *paths)
    return Path("made.a").read_bytes()
