"""The Gabor or steerable filter at 0 degrees: down the columns, then along the rows."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.common.loops import Loops
from rin_hw.gateware.common.pipeline import (
    REGISTER,
    delay,
    delay_strobe,
    flow,
    lookup,
    register,
    storage,
)
from rin_hw.gateware.front_end.fir import fir, fir_latency
from rin_hw.gateware.memory.layout import RamLayout, RamShape
from rin_hw.gateware.memory.ram import BLOCK_LATENCY, Ram
from rin_hw.golden.arithmetic import ACTIVATION_BITS, FEATURE_RANGE, SAMPLE_RANGE
from rin_hw.golden.description import Gabor
from rin_hw.golden.model import GaborTaps


def line_memory_shape(gabor: Gabor, grid: int) -> RamShape:
    """One word for each column holds its last kernel - 1 samples, oldest lowest."""
    return RamShape(grid, 8 * (gabor.kernel - 1))


def _column_latency(kernel: int) -> int:
    """From the line memory's answer to the vertical filter's."""
    return REGISTER + fir_latency(kernel)


def _window_latency(kernel: int) -> int:
    """From the line memory's answer to the row filters'."""
    return _column_latency(kernel) + fir_latency(kernel)


class GaborUnit(wiring.Component):
    """A separable filter whose taps are constants, so that it needs no multiplier.

    Ports:
        samples: planes, row by row.
        features: for each output position, the response of each row filter in turn.
        collision: of the line memory.

    Latency: `latency`, from the sample that completes a window to the last of its features.
    Throughput: a sample every `sample_cycles`.
    """

    def __init__(self, gabor: Gabor, taps: GaborTaps, *, lines: RamLayout) -> None:
        self._gabor, self._taps, self._lines = gabor, taps, lines
        super().__init__(
            {
                "samples": In(flow(8)),
                "features": Out(flow(signed(ACTIVATION_BITS))),
                "collision": Out(1),
            }
        )

    @staticmethod
    def latency(gabor: Gabor) -> int:
        queue = gabor.planes * REGISTER
        return BLOCK_LATENCY + _window_latency(gabor.kernel) + queue

    @staticmethod
    def sample_cycles(gabor: Gabor) -> int:
        """The features of one position must all leave before those of the next arrive."""
        return -(-gabor.planes // gabor.stride)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        kernel, stride, grid = self._gabor.kernel, self._gabor.stride, self._lines.shape.depth
        place = Loops(m, self.samples.valid, {"column": grid, "row": grid})
        column, row = place["column"].index, place["row"].index

        m.submodules.lines = lines = Ram(self._lines)
        arrived = delay_strobe(m, self.samples.valid, BLOCK_LATENCY, "arrived")
        history = Cat(lines.read.data, delay(m, self.samples.payload, BLOCK_LATENCY, "newest"))
        vertical = [register(m, history.word_select(line, 8), "line") for line in range(kernel)]
        # Written back from the registers, so that nothing else hangs on a slow block's answer.
        m.d.comb += [
            lines.read.address.eq(column),
            lines.read.wanted.eq(self.samples.valid),
            lines.write.address.eq(delay(m, column, BLOCK_LATENCY + REGISTER, "held_column")),
            lines.write.data.eq(Cat(vertical[1:])),
            lines.write.enables.eq(delay_strobe(m, arrived, REGISTER, "held")),
            self.collision.eq(lines.collision),
        ]

        column_ready = delay_strobe(m, arrived, _column_latency(kernel), "column_ready")
        responses = []
        for taps, shifts in zip(self._taps.taps.tolist(), self._taps.shifts.tolist(), strict=True):
            window = [storage("window", 8) for _ in range(kernel - 1)]
            window.append(fir(m, vertical, taps[0], shifts[0], SAMPLE_RANGE))
            with m.If(column_ready):
                m.d.sync += Cat(window[:-1]).eq(Cat(window[1:]))
            responses += [
                fir(m, window, row_taps, shift, FEATURE_RANGE)
                for row_taps, shift in zip(taps[1:], shifts[1:], strict=True)
            ]

        ends_window = [index in range(kernel - 1, grid, stride) for index in range(grid)]
        wanted = arrived & lookup(m, column, ends_window, "ends_across")
        wanted &= lookup(m, row, ends_window, "ends_down")
        complete = delay_strobe(m, wanted, _window_latency(kernel), "complete")
        queue, queued = storage("queue", len(Cat(responses))), Signal(len(responses), name="queued")
        m.d.sync += queue.eq(Mux(complete, Cat(responses), queue >> ACTIVATION_BITS))
        m.d.sync += queued.eq(Mux(complete, -1, queued >> 1))
        m.d.comb += [self.features.payload.eq(queue), self.features.valid.eq(queued[0])]
        return m
