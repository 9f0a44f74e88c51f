"""True values of functions, from MPFR, and errors in units of the last place."""

import ctypes as c
import ctypes.util
import math
from fractions import Fraction

_mpfr = c.CDLL(ctypes.util.find_library("mpfr"))
_mpfr.mpfr_get_d.restype = c.c_double


def true_value(name, *arguments):
    """Two doubles whose sum is within 2^-105 of it."""
    numbers = [c.create_string_buffer(64) for _ in range(len(arguments) + 1)]
    for number, value in zip(numbers, [0.0, *arguments]):
        _mpfr.mpfr_init2(number, c.c_long(200))
        _mpfr.mpfr_set_d(number, c.c_double(value), 0)
    getattr(_mpfr, f"mpfr_{name}")(*numbers, 0)
    high = _mpfr.mpfr_get_d(numbers[0], 0)
    _mpfr.mpfr_sub_d(numbers[0], numbers[0], c.c_double(high), 0)
    low = _mpfr.mpfr_get_d(numbers[0], 0)
    for number in numbers:
        _mpfr.mpfr_clear(number)
    return high, low


def ulps(found, truth, bits):
    digits, lowest, beyond = (24, -149, 2**128) if bits == 32 else (53, -1074, math.inf)
    high, low = truth
    if math.isnan(high) or abs(high) >= beyond:
        return 0 if (math.isnan(found) if math.isnan(high) else found == high * math.inf) else math.inf
    if not math.isfinite(found):
        return math.inf
    unit = Fraction(2) ** max(math.frexp(high)[1] - digits if high else lowest, lowest)
    return float(abs(Fraction(found) - Fraction(high) - Fraction(low)) / unit)
