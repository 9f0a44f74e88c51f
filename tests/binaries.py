"""libgpusem-program's files, programs and flows, through ctypes."""

import ctypes as c
import functools
import itertools

import pytest
from support import BUILD

PTX, CUBIN, AMDGPU = range(3)
SIZE, TEXT, WORD, NUMBER = c.c_size_t, c.c_char_p, c.c_uint64, c.c_uint32


def struct(**fields):
    return type("Struct", (c.Structure,), {"_fields_": [("size", SIZE), *fields.items()]})


Error = struct(message=c.c_void_p, capacity=SIZE, line=SIZE, column=SIZE)
Member = struct(kind=c.c_int, name=TEXT, target=TEXT, length=WORD)
Options = struct(target=TEXT)
Function = struct(name=TEXT, section=TEXT, address=WORD, length=WORD)
Place = struct(address=WORD, insn=c.c_void_p, block=SIZE, callee=TEXT)
Block = struct(first=SIZE, count=SIZE, successors=c.POINTER(SIZE), successor_count=SIZE, is_open=c.c_bool)


class Register(c.Structure):
    _fields_ = [("name", TEXT), ("file", c.c_int), ("number", NUMBER)]


class Failure(Exception):
    pass


@functools.cache
def library():
    path = BUILD / "lib" / "program" / "libgpusem-program.so.1"
    return c.CDLL(str(path)) if path.exists() else pytest.skip("libgpusem-program is not built")


def call(name, *arguments):
    return getattr(library(), f"gpusem_{name}")(*(SIZE(a) if isinstance(a, int) else a for a in arguments))


def checked(name, *arguments):
    text = c.create_string_buffer(1024)
    error = Error(c.sizeof(Error), c.addressof(text), len(text))
    if call(name, *arguments, c.byref(error)):
        raise Failure(text.value.decode(errors="replace"))


def listed(name, kind, *owner):
    items = (kind(c.sizeof(kind)) for _ in itertools.count())
    pairs = itertools.takewhile(
        lambda pair: call(name, *owner, pair[0], c.byref(pair[1])) == 0, enumerate(items)
    )
    return [item for _, item in pairs]


class Handle:
    def __init__(self, kind, verb, *arguments):
        self.kind, self.handle = kind, c.c_void_p()
        checked(f"{kind}_{verb}", *arguments, c.byref(self.handle))

    def __del__(self):
        if self.handle:
            call(f"{self.kind}_free", self.handle)


class File(Handle):
    def __init__(self, source):
        self.source = source
        if isinstance(source, bytes):
            super().__init__("file", "from_memory", source, len(source), b"memory")
        else:
            super().__init__("file", "open", str(source).encode())
        self.members = listed("file_member", Member, self.handle)
        self.targets = [each.target.decode() for each in self.members]

    def unpack(self, index):
        buffer = c.create_string_buffer(self.members[index].length)
        checked("file_unpack", self.handle, index, buffer)
        return buffer.raw.rstrip(b"\0") if self.members[index].kind == PTX else buffer.raw

    def select(self, target):
        indices, count = (SIZE * len(self.members))(), SIZE(len(self.members))
        checked("file_select", self.handle, target and target.encode(), indices, c.byref(count))
        return indices[: count.value]


class Program(Handle):
    def __init__(self, file, member=0, target=None):
        super().__init__(
            "program",
            "load",
            file.handle,
            member,
            c.byref(Options(c.sizeof(Options), target and target.encode())),
        )
        self.functions = {
            each.name.decode(): index
            for index, each in enumerate(listed("program_function", Function, self.handle))
        }

    def source(self, function, address):
        path, line = TEXT(), NUMBER()
        found = call(
            "program_source", self.handle, self.functions[function], address, c.byref(path), c.byref(line)
        )
        return (path.value.decode(), line.value) if found & 0xFF else None


class Flow(Handle):
    def __init__(self, program, function):
        self.program = program
        super().__init__("flow", "create", program.handle, program.functions[function])
        self.places = listed("flow_insn", Place, self.handle)
        self.blocks = listed("flow_block", Block, self.handle)
        self.edges = [each.successors[: each.successor_count] for each in self.blocks]

    def text(self, index):
        library().gpusem_insn_text.restype = TEXT
        return call("insn_text", c.c_void_p(self.places[index].insn)).decode()

    @functools.cached_property
    def liveness(self):
        return Handle("liveness", "create", self.handle)

    def live(self, index, after=False):
        registers = (Register * 512)()
        count = call("liveness_registers", self.liveness.handle, index, int(after), registers, len(registers))
        return {each.name.decode() for each in registers[:count]}
