"""The built command and library, and the outside tools, as the Python tests reach them."""

import ctypes as c
import functools
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GPUSEM_BUILD", ROOT / "build")).resolve()
MAIN_TARGETS = ["sm_86", "sm_90a", "sm_100a", "sm_120a"]
GENERATIONS = ["gfx600", "gfx700", "gfx803"]
CDNA = ["gfx908", "gfx90a", "gfx942", "gfx950"]
RDNA = ["gfx1010", "gfx1012", "gfx1030", "gfx1100", "gfx1151", "gfx1201"]
LATER_CHIPS = ["gfx900", "gfx904", "gfx906", *CDNA, *RDNA]
WAVE64 = [f"{chip}:wave64" for chip in RDNA]
IS_THOROUGH = "GPUSEM_GCN_SAMPLES" in os.environ
KERNEL_CHIPS = ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
INPUT, OUTPUT = 0, 1
NATIVE, REFERENCE = 0, 1
GRADE, ISA_VERSION, MAY_STORE, CROSS_LANE, SCHEDULE = 0, 2, 16, 30, 32
LANE_MASK = 2
SCALAR_UNIT = 5


def run(*command, stdin=None, check=True, env=None):
    # Not a pipe: ptxas writes its messages in small pieces, and each would wake the reader.
    with tempfile.TemporaryFile() as errors:
        result = subprocess.run(
            list(map(str, command)),
            input=None if stdin is None else stdin.encode(errors="surrogateescape"),
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        )
        errors.seek(0)
        result.stderr = errors.read().decode(errors="replace")
    result.stdout = result.stdout.decode(errors="replace")
    assert not check or result.returncode == 0, result.stderr[:2000] + result.stdout[:2000]
    return result


def gpusem(*arguments, stdin=None, check=True):
    return run(BUILD / "gpusem", *arguments, stdin=stdin, check=check)


def tool(name):
    """The tool's path. Without it the test is skipped."""
    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin"
    return shutil.which(name) or shutil.which(name, path=cuda) or pytest.skip(f"{name} is not installed")


@functools.cache
def cuda_tool(name):
    """Other CUDA releases know other instructions, so they are no oracle for these tables."""
    if "release 13.0" not in run(tool(name), "--version").stdout:
        pytest.skip(f"{name} is not from CUDA 13.0")
    return tool(name)


def outside_data(name):
    """A file of other people's recordings, which the project lacks. Without it the test is skipped."""
    path = Path(os.environ.get("GPUSEM_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    return path if path.exists() else pytest.skip(f"GPUSEM_TEST_DATA has no {name}")


class TargetOptions(c.Structure):
    _fields_ = [("size", c.c_size_t), ("cpu", c.c_int), ("sfu_table", c.c_char_p)]


class Lanes(c.Structure):
    _fields_ = [("base", c.c_void_p), ("stride", c.c_ssize_t), ("high", c.c_void_p)]


class Slot(c.Structure):
    _fields_ = (
        [("size", c.c_size_t), ("name", c.c_char_p), ("type", c.c_void_p)]
        + [(name, c.c_uint32) for name in ("kind", "bits", "operand", "element")]
        + [("high_name", c.c_char_p)]
    )


class Operand(c.Structure):
    _fields_ = (
        [("size", c.c_size_t), ("kind", c.c_int), ("flags", c.c_uint32)]
        + [("name", c.c_char_p), ("selector", c.c_char_p), ("value", c.c_uint64)]
        + [(name, c.c_uint32) for name in ("parameter", "index", "bits")]
    )


class Parameter(c.Structure):
    _fields_ = [("size", c.c_size_t), ("name", c.c_char_p), ("type", c.c_void_p), ("flags", c.c_uint32)]


@functools.cache
def library():
    lib = c.CDLL(str(BUILD / "lib" / "libgpusem.so.1"))
    pointer, size, word = c.c_void_p, c.c_size_t, c.c_uint64
    for name, result, *arguments in [
        ("known_target", c.c_char_p, size),
        ("known_intrinsic", c.c_char_p, size),
        ("target_intrinsic", c.c_char_p, pointer, size),
        ("target_form", pointer, pointer, size),
        ("form_variant_count", size, pointer, pointer),
        ("insn_parse", c.c_int, pointer, c.c_char_p, pointer, pointer),
        ("insn_from_intrinsic", c.c_int, pointer, c.c_char_p, pointer, pointer),
        ("insn_sample", c.c_int, pointer, pointer, size, word, pointer),
        ("insn_decode", c.c_int, pointer, c.c_char_p, size, word, pointer, pointer),
        ("insn_bytes", size, pointer, pointer, size),
        ("insn_free", None, pointer),
        ("insn_text", c.c_char_p, pointer),
        ("insn_attribute", c.c_int, pointer, c.c_int),
        ("insn_slot_count", size, pointer, c.c_int),
        ("insn_slot", c.c_int, pointer, c.c_int, size, pointer),
        ("insn_form", pointer, pointer),
        ("insn_operand", c.c_int, pointer, size, pointer),
        ("form_parameter", c.c_int, pointer, size, pointer),
        ("form_mnemonic", c.c_char_p, pointer),
        ("type_bits", c.c_uint, pointer),
        ("insn_fragment", c.c_int, pointer, c.c_int, pointer),
        ("insn_place", c.c_int, pointer, c.c_int, c.c_uint, c.c_uint, pointer),
        ("eval_matrix", c.c_int, pointer, c.c_int, pointer, size, size, size),
        ("eval_matrix_with", c.c_int, pointer, c.c_int, pointer, size, size, size, pointer, pointer),
        ("guaranteed_lanes", c.c_int, pointer, pointer, pointer, c.c_uint, word),
        ("type_name", c.c_char_p, pointer),
        ("cases", c.c_int, pointer, word, word, size, pointer),
        ("eval", c.c_int, pointer, c.c_int, pointer, pointer),
        ("eval_lanes", c.c_int, pointer, c.c_int, pointer, pointer, c.c_uint, word),
        ("eval_array", c.c_int, pointer, c.c_int, pointer, pointer, size),
        ("guaranteed", c.c_int, pointer, pointer, pointer),
    ]:
        function = getattr(lib, f"gpusem_{name}")
        function.restype, function.argtypes = result, arguments
    return lib


def until_null(function, *arguments):
    index = 0
    while item := function(*arguments, index):
        yield item
        index += 1


def known_targets():
    names = [name.decode() for name in until_null(library().gpusem_known_target)]
    return [name.removeprefix("ptx:") for name in names if name.startswith("ptx:")]


def known_intrinsics():
    return [name.decode() for name in until_null(library().gpusem_known_intrinsic)]


def clang_for(chip):
    """The command that compiles for an AMD chip, without its device libraries."""
    cpu, _, wave = chip.partition(":")
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-nogpulib"]
    return [tool("clang-22"), *target, *["-mwavefrontsize64"] * bool(wave)]


def needs_reference():
    if "unsupported" in gpusem("diff", "-t", "ptx:sm_86", "not.pred", check=False).stderr:
        pytest.skip("this build has no reference engine")


class Insn:
    def __init__(self, handle):
        self.handle = handle
        self.text = library().gpusem_insn_text(handle).decode()
        self.spelling = self.text.split()[0]

    def __del__(self):
        library().gpusem_insn_free(self.handle)

    def attribute(self, number):
        return library().gpusem_insn_attribute(self.handle, number)

    @property
    def computes_per_thread(self):
        return self.attribute(GRADE) and not self.attribute(CROSS_LANE) and not self.attribute(MAY_STORE)

    @property
    def bytes(self):
        """Its encoding, which is empty if there is none."""
        encoded = c.create_string_buffer(20)
        size = library().gpusem_insn_bytes(self.handle, encoded, 20)
        return encoded.raw[:size]

    @property
    def form(self):
        return library().gpusem_insn_form(self.handle)

    @property
    def word(self):
        return int.from_bytes(self.bytes, "little")

    @property
    def operands(self):
        """Each with its parameter's `width` and `traits`."""
        found, form = [], library().gpusem_insn_form(self.handle)
        operand, parameter = Operand(c.sizeof(Operand)), Parameter(c.sizeof(Parameter))
        while library().gpusem_insn_operand(self.handle, len(found), c.byref(operand)) == 0:
            assert library().gpusem_form_parameter(form, operand.parameter, c.byref(parameter)) == 0
            operand.width, operand.traits = library().gpusem_type_bits(parameter.type), parameter.flags
            found.append(operand)
            operand = Operand(c.sizeof(Operand))
        return found

    def _slots(self, direction):
        count = library().gpusem_insn_slot_count(self.handle, direction)
        slots = [Slot(c.sizeof(Slot)) for _ in range(count)]
        for index, slot in enumerate(slots):
            assert library().gpusem_insn_slot(self.handle, direction, index, c.byref(slot)) == 0
            slot.type_name = library().gpusem_type_name(slot.type).decode()
        return slots

    @functools.cached_property
    def inputs(self):
        return self._slots(INPUT)

    @functools.cached_property
    def outputs(self):
        return self._slots(OUTPUT)

    def cases(self, count, seed=1, first=0):
        width = len(self.inputs)
        values = (c.c_uint64 * (count * width))()
        assert library().gpusem_cases(self.handle, seed, first, count, values) == 0
        return [tuple(values[i * width : (i + 1) * width]) for i in range(count)]

    def _call(self, function, case, *arguments):
        results = (c.c_uint64 * len(self.outputs))()
        assert function(self.handle, *arguments, (c.c_uint64 * len(case))(*case), results) == 0
        return list(results)

    def evaluate(self, case, engine=NATIVE):
        return self._call(library().gpusem_eval, case, engine)

    def guaranteed(self, case):
        return self._call(library().gpusem_guaranteed, case)


class Target:
    def __init__(self, chip, sfu_table="", cpu=0):
        self.handle = c.c_void_p()
        options = c.byref(TargetOptions(c.sizeof(TargetOptions), cpu, sfu_table.encode()))
        assert (
            library().gpusem_target_open(
                (f"ptx:{chip}" if chip.startswith("sm_") else chip).encode(),
                options,
                c.byref(self.handle),
                None,
            )
            == 0
        )

    def _build(self, function, *arguments):
        insn = c.c_void_p()
        return Insn(insn) if function(self.handle, *arguments, c.byref(insn), None) == 0 else None

    def parse(self, text):
        return self._build(library().gpusem_insn_parse, text.encode())

    def decode(self, code, address=0):
        """From bytes, or from a SASS word."""
        code = code if isinstance(code, bytes) else code.to_bytes(16, "little")
        return self._build(library().gpusem_insn_decode, code, len(code), address)

    def intrinsic(self, name):
        return self._build(library().gpusem_insn_from_intrinsic, name.encode())

    def variants(self, seed=0, most_per_form=None):
        for number, form in enumerate(until_null(library().gpusem_target_form, self.handle)):
            indices = range(library().gpusem_form_variant_count(form, self.handle))
            if most_per_form and len(indices) > most_per_form:
                indices = random.Random(seed).sample(indices, most_per_form)
            for index in indices:
                insn = c.c_void_p()
                operand_seed = seed and seed + hash((number, index))
                assert (
                    library().gpusem_insn_sample(self.handle, form, index, operand_seed, c.byref(insn)) == 0
                )
                yield Insn(insn)
