from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from rin_hw.boards import ECP5, ICE40
from rin_hw.gateware.ram import rows_of
from rin_hw.gateware.tiling import RamShape, count_blocks


@given(st.integers(1, 9000), st.integers(1, 50), st.integers(1, 6), st.sampled_from([ICE40, ECP5]))
def test_tiles_cover_each_bit_once_and_fit_their_blocks(depth, bits, lanes, family):
    covered = 0
    for row in rows_of(RamShape(depth, bits, lanes), family, large=False):
        assert row.start == covered < depth and row.start % row.depth == 0
        covered += row.depth
        held = Counter((lane, bit) for lanes, bits in row.columns for lane in lanes for bit in bits)
        assert len(held) == held.total() == lanes * bits
        assert (
            max(len(lanes) * len(bits) for lanes, bits in row.columns)
            <= dict(family.block_modes)[row.depth]
        )
    assert covered >= depth


def test_a_short_tail_uses_wide_blocks():
    rows = rows_of(RamShape(1102, 48), ICE40, large=False)
    assert (count_blocks(rows), [row.depth for row in rows]) == (15, [1024, 256])
