"""Nested counters that take one step a cycle."""

from collections.abc import Sequence

from amaranth import Const, Module, Mux, Signal, Value

from rin_hw.gateware.pipeline import lookup, whichever


def jumps(counts: Sequence[int], strides: Sequence[int]) -> list[int]:
    """How far an address moves when each loop steps and those inside it wrap, and when all wrap."""
    moves, travelled = [], 0
    for count, stride in zip(counts, strides, strict=True):
        moves.append(stride - travelled if count > 1 else 0)
        travelled += (count - 1) * stride
    return [*moves, -travelled]


class Loops:
    """Counters, innermost first, that step when `advance` is set and wrap to zero at the end.

    Each `last` flag is a register, so no comparison lies on the path that enables the counters.
    With several `nests` of counts, `choice` picks one; raise `restart` a cycle after it changes.
    """

    def __init__(
        self,
        m: Module,
        advance: Value,
        *nests: Sequence[int],
        choice: Value | None = None,
        restart: Value | int = 0,
    ) -> None:
        self._m, self._counts = m, nests[0]
        self.index: list[Value] = []
        self.last: list[Value] = []
        self.steps: list[Value] = []
        """For each loop, the strobe of a step that does not wrap it."""
        self.wraps: list[Value] = []
        for counts in zip(*nests, strict=True):
            index, last = Const(0, 0), Const(1)
            if max(counts) > 1:
                index = Signal(range(max(counts)), name="index")
                last = Signal(name="last", init=counts[0] == 1)
                single = lookup(m, choice, [count == 1 for count in counts], "single")
                turning = lookup(m, choice, [max(count - 2, 0) for count in counts], "turning")
                with m.If(restart | advance):
                    wrap = restart | last
                    m.d.sync += index.eq(Mux(wrap, 0, index + 1))
                    m.d.sync += last.eq(Mux(wrap, single, index == turning))
            self.index.append(index)
            self.last.append(last)
            self.steps.append(advance & ~last)
            advance = advance & last
            self.wraps.append(advance)
        self.done = self.wraps[-1]

    def address(self, strides: Sequence[int]) -> Value:
        """The sum of each index times its stride, kept with one adder. For a single nest."""
        moves = jumps(self._counts, strides)
        address = Signal(range(1 - moves[-1]))
        self._m.d.sync += address.eq(address + whichever([*self.steps, self.done], moves))
        return address
