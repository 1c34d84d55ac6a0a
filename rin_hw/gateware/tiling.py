"""Cutting a memory into pieces of one block each, so that the planner can count blocks exactly."""

from functools import cache
from typing import NamedTuple

from rin_hw.boards.primitives import RamMode


class RamShape(NamedTuple):
    depth: int
    bits: int
    """Width of one lane."""
    lanes: int = 1
    """Parts of a word that can be written on their own."""
    single_port: bool = False
    """Whether it is never read and written in the same cycle, and starts empty."""


class Column(NamedTuple):
    """The bits of a word that one block holds: the same bits of each of some lanes."""

    lanes: range
    bits: range


class Row(NamedTuple):
    """Blocks side by side that hold the words from `start`, which is a multiple of `depth`."""

    start: int
    depth: int
    columns: tuple[Column, ...]


def _columns(shape: RamShape, width: int, byte: int) -> tuple[Column, ...]:
    lanes = max(1, width // byte // -(-shape.bits // byte))
    return tuple(
        Column(
            range(lane, min(lane + lanes, shape.lanes)), range(bit, min(bit + width, shape.bits))
        )
        for lane in range(0, shape.lanes, lanes)
        for bit in range(0, shape.bits, width)
    )


def count_blocks(rows: tuple[Row, ...]) -> int:
    return sum(len(row.columns) for row in rows)


@cache
def tile(shape: RamShape, modes: tuple[RamMode, ...], byte: int) -> tuple[Row, ...]:
    """The fewest blocks and, of those, the fewest rows, since each row widens the read mux."""
    deepest, *shallower = sorted(modes, reverse=True)
    columns = _columns(shape, deepest.width, byte)
    rows = tuple(
        Row(start, deepest.depth, columns) for start in range(0, shape.depth, deepest.depth)
    )
    choices = [rows]
    for kept in (0, shape.depth // deepest.depth) if shallower else ():
        start = kept * deepest.depth
        rest = tile(shape._replace(depth=shape.depth - start), tuple(shallower), byte)
        choices.append(rows[:kept] + tuple(row._replace(start=row.start + start) for row in rest))
    return min(choices, key=lambda choice: (count_blocks(choice), len(choice)))
