"""Special-function tables for the tests, and the unit at the level of the operation."""

import ctypes as c
import functools
import math
import re

from support import BUILD, ROOT, needs_reference

TANH_BITS = dict(zip(range(-8, 3), [17, 17, 17, 18, 18, 19, 19, 19, 20, 21, 20]))


def _root_argument(t):
    return 1 + 2 * t if t < 0.5 else 4 * t


# Name: the function on [0, 1), segments, bits of k, the shifts of C0 and C2, the offset, and the point.
PIECES = {
    "rcp": (lambda t: 1 / (1 + t), 128, 16, 13, 0, 0x47E7, 39),
    "rsq": (lambda t: _root_argument(t) ** -0.5, 128, 17, 14, 2, 0x7FFF, 40),
    "sqrt": (lambda t: _root_argument(t) ** 0.5, 128, 17, 15, 1, 0x7FFF, 40),
    "ex2": (lambda t: 2**t, 64, 17, 13, 0, 0x77E2, 38),
    "lg2": (lambda t: math.log2(1 + t), 64, 17, 12, 1, 0x3345, 38),
    "sin": (lambda t: math.sin(t * math.pi / 2), 64, 17, 11, 0, 0, 37),
} | {
    f"tanh{e:+d}": (lambda t, e=e: math.tanh((1 + t) * 2**e), 1 << bits - 17, 17, 0, 0, 0, 40 - e)
    for e, bits in TANH_BITS.items()
}


@functools.cache
def fitted_table():
    """Parabolas through both ends and the middle of each segment: close to a GPU's, but not its own."""
    rows = []
    for name, (function, segments, step_bits, c0_shift, c2_shift, offset, point) in PIECES.items():
        for segment in range(segments):
            first, middle, last = (function((segment + t) / segments) * 2**point for t in (0, 0.5, 1))
            bend = 2 * (last - 2 * middle + first)
            # The margin keeps every sum positive, and those of lg2 below 1.
            c0 = max(round((first - offset) / 2**c0_shift) - 64 * (name == "lg2"), 0)
            c1, c2 = round((last - first - bend) / 2**step_bits), round(bend / 2 ** (15 + c2_shift))
            rows.append(f"{name} {segment} {c0} {c1} {c2}\n")
    return "".join(rows)


def altered(table):
    """Every row of the table, changed by a few units."""
    rows = [line.split() for line in table.splitlines() if not line.startswith("#")]
    return "".join(
        f"{name} {segment} {int(c0) + 1 + i % 3} {int(c1) - i % 2} {int(c2) + i % 5 - 2}\n"
        for i, (name, segment, c0, c1, c2) in enumerate(rows)
    )


def _enumerator(prefix, name):
    names = re.findall(rf"^ +{prefix}(\w+)", (ROOT / "semantics" / "vocabulary.h").read_text(), re.M)
    return names.index(name.upper())


@functools.cache
def probe():
    needs_reference()
    lib = c.CDLL(str(BUILD / "tests" / "libsfu-probe.so"))
    lib.fnv1a64.restype, lib.worst_share_of_bound.restype = c.c_uint64, c.c_double
    return lib


def counting(first, count):
    words = (c.c_uint32 * count)()
    probe().count_up(first, words, c.c_size_t(count))
    return words


@functools.cache
def _operation(function):
    curve, is_high_word = function.removesuffix("64h"), function.endswith("64h")
    return _enumerator("SEM_CURVE_", curve), _enumerator("SEM_TYPE_", "f64_high" if is_high_word else "f32")


def unit(target, engine, function, words):
    """The bare unit, by a name such as `sin` or `rsq64h`, on an array of a multiple of eight words."""
    results = (c.c_uint32 * len(words))()
    probe().run_unit(target.handle, engine, *_operation(function), words, results, c.c_size_t(len(words)))
    return results
