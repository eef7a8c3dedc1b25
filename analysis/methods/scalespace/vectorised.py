"""A logarithm and a bit count that the compiler can vectorise. A call to `math.log` would prevent that."""

import math
from typing import Any

import numba
import numpy as np

# Not full fastmath, which assumes that no value is infinite: a class with no trials has −inf.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
kernel = numba.njit(nogil=True, cache=True, **_OPTIONS)
inlined = numba.njit(forceinline=True, **_OPTIONS)

_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_MANTISSA_BITS = 52
_ATANH_SERIES = tuple((2 / power, 2 / (power + 2)) for power in range(17, 0, -4))
_PAIRS, _FOURS, _BYTES, _ONES = (np.uint64(0x0101010101010101 * byte) for byte in (0x55, 0x33, 0x0F, 0x01))


@inlined
def log(value: float) -> float:
    """ln of a positive number m·2ᵉ, as e·ln 2 + 2·atanh((m − 1) / (m + 1)). Relative error: under 1e-15."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    square, series = ratio * ratio, 0.0
    for low, high in _ATANH_SERIES:  # two terms a step, so that fewer steps depend on each other
        series = series * (square * square) + (low + high * square)
    return float(np.int32(exponent) * math.log(2) + ratio * series)


@inlined
def bit_count(bits: np.uint64) -> np.int32:
    """The number of set bits. The compiler turns this pattern into the processor's own instruction."""
    bits -= (bits >> np.uint64(1)) & _PAIRS
    bits = (bits & _FOURS) + ((bits >> np.uint64(2)) & _FOURS)
    return np.int32((((bits + (bits >> np.uint64(4))) & _BYTES) * _ONES) >> np.uint64(56))
