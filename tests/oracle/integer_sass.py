"""Runs the integer SASS that ptxas emits for sm_86, on many lanes at once, with forward branches only."""

import re

WORD = 0xFFFFFFFF


def signed(value, bits=32):
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits)


def lookup(table, a, b, c, ones):
    result = 0
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result & ones


def permute(a, control, b):
    result = 0
    for i in range(4):
        byte = (b << 32 | a) >> 8 * (control >> 4 * i & 7) & 0xFF
        result |= (-(byte >> 7) & 0xFF if control >> 4 * i & 8 else byte) << 8 * i
    return result


PERMUTE_MODES = {
    "F4E": lambda s: [s, s + 1, s + 2, s + 3],
    "B4E": lambda s: [s, (s - 1) % 8, (s - 2) % 8, (s - 3) % 8],
    "RC8": lambda s: [s] * 4,
    "ECL": lambda s: [max(i, s) for i in range(4)],
    "ECR": lambda s: [min(i, s) for i in range(4)],
    "RC16": lambda s: [s % 2 * 2 + i % 2 for i in range(4)],
}
COMPARISONS = {
    "LT": int.__lt__,
    "LE": int.__le__,
    "GT": int.__gt__,
    "GE": int.__ge__,
    "EQ": int.__eq__,
    "NE": int.__ne__,
}
COMBINATIONS = {"AND": int.__and__, "OR": int.__or__, "XOR": int.__xor__}


def elements(value, kind):
    bits = int(kind[1:])
    return [
        signed(value >> i, bits) if kind[0] == "S" else value >> i & (1 << bits) - 1
        for i in range(0, 32, bits)
    ]


def clamp(value, kind):
    bits = int(kind[1:]) - (kind[0] == "S")
    return max(-(1 << bits) if kind[0] == "S" else 0, min(value, (1 << bits) - 1))


class Machine:
    """`memory` maps a byte offset to a column of 64-bit words, one per lane."""

    def __init__(self, memory, lanes):
        self.memory, self.lanes = memory, lanes
        self.registers = {}
        self.active = self.guard = [1] * lanes
        self.waiting = {}

    def read(self, text, bits=32):
        """A negated register is its complement plus one, unwrapped, so that it makes the right carry."""
        ones = (1 << bits) - 1
        if re.match(r"-?(0x|\d)", text):
            return [int(text, 0) & ones] * self.lanes
        if text[0] in "-~!":
            flip, add = 1 if text[0] == "!" else ones, text[0] == "-"
            return [(value ^ flip) + add for value in self.read(text[1:], bits)]
        if text.endswith(".SIGN"):
            return [value >> 31 for value in self.read(text[:-5])]
        if text[0] == "|":
            return [abs(signed(value)) for value in self.read(text[1:-1])]
        if text in ("RZ", "URZ", "PT", "UPT", "SRZ"):
            return [int("PT" in text)] * self.lanes
        if bits == 64:
            return [
                high << 32 | low for low, high in zip(self.read(text), self.read(self.next_register(text)))
            ]
        assert re.fullmatch(r"U?[RP]\d+", text), f"unknown operand {text}"
        # ptxas reads registers that it never wrote where their bits do not matter.
        return self.registers.get(text, [0xA5C3965A if "R" in text else 1] * self.lanes)

    @staticmethod
    def next_register(name):
        return re.sub(r"\d+", lambda number: str(int(number[0]) + 1), name)

    def write(self, name, values, bits=32):
        if bits == 64:
            self.write(self.next_register(name), [value >> 32 for value in values])
        values = [value & WORD for value in values]
        if not all(self.guard):
            values = [new if on else old for new, old, on in zip(values, self.read(name), self.guard)]
        self.registers[name] = values

    def apply(self, function, *sources):
        return list(map(function, *(self.read(s) if isinstance(s, str) else s for s in sources)))

    def run(self, lines):
        for line in lines:
            if line.endswith(":"):
                self.active = self.apply(int.__or__, self.active, self.waiting.pop(line[:-1], "RZ"))
                continue
            guard, name, operands = re.fullmatch(
                r"(?:@(\S+) )?(\S+) ?(.*)", line.replace(".reuse", "")
            ).groups()
            self.guard = self.apply(int.__and__, self.active, guard) if guard else self.active
            opcode, *modifiers = name.split(".")
            if opcode == "EXIT":
                return
            # The kernel's parameter is only ever an address, and the offset alone tells its place.
            if opcode not in ("NOP", "BSSY", "BSYNC") and "c[0x0]" not in operands:
                method = getattr(self, opcode.lower(), None) or getattr(
                    self, opcode.lower().removeprefix("u"), None
                )
                assert method, f"unknown instruction {line}"
                method(modifiers, *operands.split(", "))

    def bra(self, _, label):
        label = label.strip("`()")
        self.waiting[label] = self.apply(int.__or__, self.waiting.get(label, "RZ"), self.guard)
        self.active = self.apply(int.__xor__, self.active, self.guard)

    @staticmethod
    def access(modifiers, address):
        kind = next((m for m in modifiers if re.fullmatch(r"[US]?\d+", m)), "32")
        offset = int((re.search(r"\+(0x\w+)", address) or [0, "0"])[1], 16)
        return offset & ~7, offset % 8 * 8, int(kind.lstrip("US")), kind[0] == "S"

    def ldg(self, modifiers, d, address):
        word, shift, bits, is_signed = self.access(modifiers, address)
        values = [value >> shift & (1 << bits) - 1 for value in self.memory[word]]
        self.write(d, [signed(value, bits) for value in values] if is_signed else values, max(bits, 32))

    def stg(self, modifiers, address, source):
        word, _, bits, _ = self.access(modifiers, address)
        self.memory[word] = [value & (1 << bits) - 1 for value in self.read(source, max(bits, 32))]

    def mov(self, _, d, a):
        self.write(d, self.read(a))

    def cs2r(self, _, d, a):
        self.write(d, self.read(a), 64)

    def sel(self, _, d, a, b, p):
        self.write(d, self.apply(lambda a, b, p: a if p else b, a, b, p))

    def add_with_carries(self, d, carries, totals, bits=32):
        self.write(d, totals, bits)
        for index, carry in enumerate(carries):
            self.write(carry, [int(total >> bits > index) for total in totals])

    @staticmethod
    def split_carries(operands):
        count = next(i for i, operand in enumerate(operands) if not re.fullmatch(r"U?P[\dT]", operand))
        return operands[:count], operands[count:]

    def iadd3(self, _, d, *operands):
        carries, terms = self.split_carries(operands)
        self.add_with_carries(d, carries, self.apply(lambda *values: sum(values), *terms))

    def imad(self, modifiers, d, *operands):
        carries, (a, b, c, *carry_in) = self.split_carries(operands)
        bits = 64 if "WIDE" in modifiers or "HI" in modifiers else 32
        factor = int if "U32" in modifiers else signed
        totals = self.apply(
            lambda a, b, c, carry: (factor(a) * factor(b) & (1 << bits) - 1) + c + carry,
            a, b, self.read(c, bits), *carry_in or ["RZ"],
        )  # fmt: skip
        if "HI" in modifiers:
            totals, bits = [total >> 32 for total in totals], 32
        self.add_with_carries(d, carries, totals, bits)

    def lea(self, modifiers, d, *operands):
        carries, operands = self.split_carries(operands)
        carry_in = operands[-1] if "X" in modifiers else "RZ"
        a, b, *high, count = operands[:-1] if "X" in modifiers else operands

        def total(a, b, high, count, carry):
            whole = signed(a) if "SX32" in modifiers else high << 32 | a & WORD
            shifted = (whole << count >> (32 if "HI" in modifiers else 0)) & WORD
            return shifted + b + carry

        assert a[0] != "-", "a negated LEA is not modelled"
        self.add_with_carries(d, carries, self.apply(total, a, b, *high or ["RZ"], count, carry_in))

    def isetp(self, modifiers, p, q, a, b, c, low="PT"):
        number = int if "U32" in modifiers else signed
        compare = COMPARISONS[modifiers[0]]
        combine = next(COMBINATIONS[m] for m in modifiers if m in COMBINATIONS)
        extended = "EX" in modifiers
        holds = self.apply(
            lambda a, b, low: low if extended and a == b else int(compare(number(a), number(b))), a, b, low
        )
        results = self.apply(combine, holds, c), self.apply(lambda value, c: combine(1 - value, c), holds, c)
        self.write(p, results[0])
        self.write(q, results[1])

    def lop3(self, modifiers, *operands):
        *flag, d, a, b, c, table, p = operands
        results = self.apply(lambda *abc: lookup(int(table, 16), *abc, WORD), a, b, c)
        combine = int.__and__ if "PAND" in modifiers else int.__or__
        flags = self.apply(lambda value, p: combine(int(value != 0), p), results, p)
        self.write(d, results)
        for name in flag:
            self.write(name, flags)

    def plop3(self, _, p, q, a, b, c, *tables):
        results = [self.apply(lambda *abc, t=int(table, 16): lookup(t, *abc, 1), a, b, c) for table in tables]
        self.write(p, results[0])
        self.write(q, results[1])

    def shf(self, modifiers, d, low, count, high):
        kind = next(m for m in modifiers if m[0] in "US")
        bits = int(kind[1:])

        def shift(low, count, high):
            whole = (signed(high) if kind[0] == "S" else high) << 32 | low
            count = count % bits if "W" in modifiers else min(count, bits)
            return (whole << count if "L" in modifiers else whole >> count) >> (
                32 if "HI" in modifiers else 0
            )

        self.write(d, self.apply(shift, low, count, high))

    def prmt(self, modifiers, d, a, control, b):
        controls = self.read(control)
        if modifiers:
            controls = [
                sum(n << 4 * i for i, n in enumerate(PERMUTE_MODES[modifiers[0]](c % 4))) for c in controls
            ]
        self.write(d, self.apply(permute, a, controls, b))

    def imnmx(self, modifiers, d, a, b, p):
        key = int if "U32" in modifiers else signed
        self.write(d, self.apply(lambda a, b, p: (min if p else max)(a, b, key=key), a, b, p))

    def iabs(self, _, d, a):
        self.write(d, self.apply(lambda a: abs(signed(a)), a))

    def popc(self, _, d, a):
        self.write(d, self.apply(int.bit_count, a))

    def brev(self, _, d, a):
        self.write(d, self.apply(lambda a: int(f"{a:032b}"[::-1], 2), a))

    def flo(self, modifiers, d, *operands):
        *found, a = operands
        lengths = self.apply(
            lambda a: (a if "U32" in modifiers or a >> 31 == 0 else a ^ WORD).bit_length(), a
        )
        self.write(d, [32 - n if n and "SH" in modifiers else n - 1 for n in lengths])
        for name in found:
            self.write(name, [int(n > 0) for n in lengths])

    def sgxt(self, modifiers, d, a, length):
        def extend(a, length):
            length = length % 32 if "W" in modifiers else min(length, 32)
            return a & (1 << length) - 1 if "U32" in modifiers or length == 0 else signed(a, length)

        self.write(d, self.apply(extend, a, length))

    def bmsk(self, modifiers, d, start, length):
        limit = (lambda n: n % 32) if "W" in modifiers else (lambda n: min(n, 32))
        self.write(
            d, self.apply(lambda start, length: (1 << limit(length)) - 1 << limit(start), start, length)
        )

    def vabsdiff(self, modifiers, d, a, b, c):
        number = int if "U32" in modifiers else signed
        self.write(d, self.apply(lambda a, b, c: abs(number(a) - number(b)) + c, a, b, c))

    def vabsdiff4(self, modifiers, d, a, b, c):
        kind = "U8" if "U8" in modifiers else "S8"

        def differences(a, b, c):
            each = [abs(x - y) for x, y in zip(elements(a, kind), elements(b, kind))]
            return c + sum(each) if "ACC" in modifiers else sum(n << 8 * i for i, n in enumerate(each))

        self.write(d, self.apply(differences, a, b, c))

    def idp(self, modifiers, d, a, b, c):
        a_kind, b_kind = modifiers[-2:]
        first = 2 if "HI" in modifiers else 0

        def dot(a, b, c):
            return c + sum(x * y for x, y in zip(elements(a, a_kind), elements(b, b_kind)[first:]))

        self.write(d, self.apply(dot, a, b, c))

    def i2i(self, modifiers, d, a):
        self.write(d, self.apply(lambda a: clamp(signed(a), modifiers[0]), a))

    def i2ip(self, modifiers, d, a, b, c):
        bits = int(modifiers[0][1:])

        def pack(a, b, c):
            high, low = (clamp(signed(value), modifiers[0]) & (1 << bits) - 1 for value in (a, b))
            return (c << bits | high) << bits | low

        self.write(d, self.apply(pack, a, b, c.split(".")[0]))
