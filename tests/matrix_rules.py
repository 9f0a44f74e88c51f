"""Each chip's sum of products in exact fractions, for finite values. It shares nothing with the library.

A rule takes pairs of Numbers and a Number c, and gives the bits of the result."""

import functools
import math
from fractions import Fraction
from typing import NamedTuple

# The bits of exponent and of fraction, and the bias.
FORMATS = {
    "f64": (11, 52, 1023),
    "f32": (8, 23, 127),
    "tf32": (8, 23, 127),
    "f16": (5, 10, 15),
    "bf16": (8, 7, 127),
    "e4m3": (4, 3, 7),
    "e5m2": (5, 2, 15),
    "e4m3fnuz": (4, 3, 8),
    "e5m2fnuz": (5, 2, 16),
    "e3m2": (3, 2, 3),
    "e2m3": (2, 3, 1),
    "e2m1": (2, 1, 1),
}


class Number(NamedTuple):
    value: Fraction
    exponent: int  # as encoded, so a subnormal has the least normal number's
    negative: bool

    def __mul__(self, other):
        return Number(
            self.value * other.value, self.exponent + other.exponent, self.negative != other.negative
        )


@functools.cache
def power(exponent):
    return Fraction(2) ** exponent


@functools.cache
def decode(name, bits):
    if name == "ue8m0":
        return Number(power(bits - 127), bits - 127, False)
    width, digits, bias = FORMATS[name]
    bits &= ~0x1FFF if name == "tf32" else -1
    negative, field, fraction = bits >> width + digits & 1, bits >> digits & 2**width - 1, bits % 2**digits
    exponent = max(field, 1) - bias
    value = (Fraction(fraction, 2**digits) + (field > 0)) * power(exponent)
    return Number(-value if negative else value, exponent, bool(negative))


def leading(value):
    """floor(log2 |value|)"""
    guess = abs(value.numerator).bit_length() - value.denominator.bit_length()
    return guess - (abs(value) < power(guess))


def to_multiple(value, exponent, rounding=math.trunc):
    return rounding(value / power(exponent)) * power(exponent)


def encode(name, value, rounding=round):
    """Python rounds ties to even."""
    width, digits, bias = FORMATS[name]
    exponent = max(leading(Fraction(value)), 1 - bias) if value else 1 - bias
    magnitude = (exponent + bias - 1 << digits) + rounding(abs(value) / power(exponent - digits))
    assert name[0] == "e" or magnitude < 2**width - 1 << digits
    return (value < 0) << width + digits | magnitude


def top(terms):
    return max((term.exponent for term in terms if term.value), default=-1000)


def in_blocks(length, step, name="f32"):
    def rule(pairs, c):
        for first in range(0, len(pairs), length):
            bits = step([a * b for a, b in pairs[first : first + length]], c)
            c = decode(name, bits)
        return bits

    return rule


def aligned(terms, highest, c, kept):
    unit = max(highest, top([c])) - kept
    return encode("f32", sum(to_multiple(value, unit) for value in [*terms, c.value]), math.trunc)


def mxfp8(products, c):
    return aligned([each.value for each in products], top(products), c, 25)


def fp4(pairs, scales, c):
    """One instruction, with the product of the two scales for each 16 pairs."""
    groups = [[(a * b).value for a, b in pairs[i : i + 16]] for i in range(0, len(pairs), 16)]
    highest = top(scale for scale, group in zip(scales, groups, strict=True) if any(group))
    return aligned([sum(g) * scale.value for scale, g in zip(scales, groups, strict=True)], highest, c, 35)


def exact(products, c, name="f32"):
    return encode(name, sum(each.value for each in products) + c.value)


def gfx90a(products, c):
    """Without subnormals."""
    values = [decode("f32", encode("f32", each.value)).value for each in products]
    while len(values) > 1:
        values = [
            decode("f32", encode("f32", x + y)).value for x, y in zip(values[::2], values[1::2], strict=True)
        ]
    return encode("f32", values[0] + c.value)


def gfx942(products, c):
    is_fp8, p = len(products) == 16, top(products)
    halves = [products[::2], products[1::2]] if is_fp8 else [products]
    parts = [sum(to_multiple(each.value, top(half) - 24) for each in half) for half in halves]
    m = max(p, c.exponent)
    total = to_multiple(sum(to_multiple(part, p - 24, math.floor) for part in parts), m - 32, math.floor)
    if not (is_fp8 and c.exponent < m - 25):
        total += to_multiple(c.value, m - 24, math.floor)
    return encode("f32", total and to_multiple(total, leading(total) - 31, math.floor))


def narrowed(name, value):
    return encode("f32", value) >> 16 if name == "bf16" else encode(name, value)


def gfx11(products, c, name="f32"):
    """Without subnormals in bf16 and f32."""
    highest = [leading(each.value) for each in [c, *products] if each.value]
    if not highest:
        return 0
    unit = max(top(products) - 24, max(highest + [-14] * (name == "f16")) - 26)
    counts = [(abs(each.value) // power(unit), each.negative == c.negative) for each in [c, *products]]
    total = sum(n if agrees else -n - 1 for n, agrees in counts) * power(unit) * (-1 if c.negative else 1)
    bits = narrowed(name, total)
    return bits if decode(name, bits).value else 0


def gfx12(products, c, name="f32", group=2):
    unit = max(top(products) - 24, c.exponent - 26)
    groups = [products[i : i + group] for i in range(0, len(products), group)]
    terms = [sum(to_multiple(each.value, top(own) - 24, math.floor) for each in own) for own in groups]
    if abs(c.value) >= power(unit) or unit <= 1 - FORMATS[name][2]:
        terms.append(c.value)
    bits = narrowed(name, sum(to_multiple(term, unit, math.floor) for term in terms))
    return bits if decode(name, bits).value else 0


def random_bits(generator, name, spread=4):
    """Of a finite number within `spread` binades of 1, or a zero."""
    if name == "ue8m0":
        return 127 + generator.randint(-spread, spread)
    width, digits, bias = FORMATS[name]
    field = min(max(bias + generator.randint(-spread, spread), 0), 2**width - 1 - (width > 3))
    magnitude = (field << digits | generator.getrandbits(digits)) * (generator.random() > 0.1)
    return (generator.random() < 0.5 and (magnitude > 0 or "fnuz" not in name)) << width + digits | magnitude
