"""Runs, on one lane, the float SASS that ptxas puts around the special-function unit.

IEEE steps go through the library's PTX instructions, which other tests hold against MPFR."""

import ctypes as c
import re
import struct

from integer_sass import Machine
from sfu import unit
from support import NATIVE


class FloatMachine(Machine):
    def __init__(self, target, memory):
        super().__init__(memory, 1)
        self.target = target

    def run(self, lines):
        position = returns_to = 0
        while lines[position] != "EXIT":
            line, position = lines[position], position + 1
            guard, jump = re.fullmatch(r"(?:@(\S+) )?(BRA|CALL|RET)?.*", line).groups()
            if not jump:
                super().run([line])
            elif jump == "RET":
                position = returns_to
            elif self.read(guard or "PT")[0]:
                returns_to = position if jump == "CALL" else returns_to
                position = lines.index(re.search(r"`\((.*)\)", line)[1] + ":")

    def real(self, text, bits):
        text, sign = text.strip(), 1 << bits - 1
        if re.match(r"[-+]?(\d|INF)", text):
            return int.from_bytes(struct.pack("<f" if bits == 32 else "<d", float(text)), "little")
        if text[0] in "-|":
            value = self.real(text[1:].removesuffix("|" * (text[0] == "|")), bits)
            return value ^ sign if text[0] == "-" else value & sign - 1
        return self.read(text, bits)[0]

    def ptx(self, mnemonic, modifiers, bits, *sources):
        spelling = ".".join([mnemonic, *(m.lower() for m in modifiers if m != "AND"), f"f{bits}"])
        return self.target.parse(spelling).evaluate([self.real(source, bits) for source in sources])

    def fmul(self, modifiers, d, *sources):
        self.write(d, self.ptx("mul", modifiers, 32, *sources))

    def fadd(self, modifiers, d, *sources):
        self.write(d, self.ptx("add", modifiers, 32, *sources))

    def dmul(self, modifiers, d, *sources):
        self.write(d, self.ptx("mul", modifiers, 64, *sources), 64)

    def dadd(self, modifiers, d, *sources):
        self.write(d, self.ptx("add", modifiers, 64, *sources), 64)

    def dfma(self, modifiers, d, *sources):
        self.write(d, self.ptx("fma.rn", modifiers, 64, *sources), 64)

    def fsetp(self, modifiers, p, _, a, b, __):
        self.write(p, self.ptx("setp", modifiers, 32, a, b))

    def dsetp(self, modifiers, p, _, a, b, __):
        self.write(p, self.ptx("setp", modifiers, 64, a, b))

    def fsel(self, _, d, a, b, p):
        self.write(d, [self.real(a if self.read(p)[0] else b, 32)])

    def mufu(self, modifiers, d, a):
        words = (c.c_uint32 * 8)(self.real(a, 32))
        self.write(d, unit(self.target, NATIVE, modifiers[0].lower(), words)[:1])
