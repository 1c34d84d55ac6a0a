"""Number formats, and the one definition of rounding and saturation.

The functions take NumPy arrays and PyTorch tensors alike.
"""

from typing import Any

ACTIVATION_BITS = 8
SCORE_BITS = 12
SCORE_UNIT = 64
"""Score steps in one unit of log-odds."""
MAX_ACCUMULATOR_BITS = 24
"""Sums this wide are exact in float32, so BLAS and PyTorch give true integer results."""


def signed_range(bits: int) -> tuple[int, int]:
    return -(1 << bits - 1), (1 << bits - 1) - 1


def signed_bits(low: int, high: int) -> int:
    """The narrowest two's complement width that holds both."""
    return max((value if value >= 0 else ~value).bit_length() for value in (low, high)) + 1


SAMPLE_RANGE = (0, 255)
FEATURE_RANGE = signed_range(ACTIVATION_BITS)
RELU_RANGE = (0, FEATURE_RANGE[1])
SCORE_RANGE = signed_range(SCORE_BITS)


def rounding_offset(shift: int) -> int:
    """What to add before dropping `shift` bits, so that ties round towards plus infinity."""
    return (1 << shift) >> 1


def requantise(value: Any, shift: int, limits: tuple[int, int], shortcut: Any = None) -> Any:
    """Divide integers by 2**shift, round to nearest with ties up, add any shortcut, saturate."""
    value = value + rounding_offset(shift)
    # Tensors hold their integers as floats, which have no shift operator.
    value = (value * 2.0**-shift).floor() if hasattr(value, "floor") else value >> shift
    return (value if shortcut is None else value + shortcut).clip(*limits)
