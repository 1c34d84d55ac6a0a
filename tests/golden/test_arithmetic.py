import math
from fractions import Fraction

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from rin_hw.golden.arithmetic import FEATURE_RANGE, requantise, signed_bits, signed_range

sums = st.integers(*signed_range(24))


def test_ties_round_up_and_extremes_saturate():
    values = np.array([-1000, -6, -3, -2, -1, 1, 2, 6, 1000])
    assert requantise(values, 2, FEATURE_RANGE).tolist() == [-128, -1, -1, 0, 0, 0, 1, 2, 127]


@given(sums, st.integers(0, 20))
def test_numpy_and_torch_round_like_exact_fractions(value, shift):
    expected = math.floor(Fraction(value, 2**shift) + Fraction(1, 2))
    limits = signed_range(25)
    assert requantise(np.array([value]), shift, limits).item() == expected
    assert requantise(torch.tensor([float(value)]), shift, limits).item() == expected


@given(sums, sums)
def test_signed_bits_is_the_narrowest_width(one, other):
    low, high = sorted((one, other))

    def holds(bits):
        return bits > 0 and signed_range(bits)[0] <= low and high <= signed_range(bits)[1]

    assert holds(signed_bits(low, high)) and not holds(signed_bits(low, high) - 1)
