import pytest

from rin_hw.flow.random_check import check_random_design


@pytest.mark.parametrize("seed", range(8))
def test_a_random_network_and_folding_is_bit_exact_and_on_time(seed):
    assert check_random_design(seed) is None
