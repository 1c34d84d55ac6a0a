"""The Gabor or steerable filter at 0 degrees: down the columns, then along the rows."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import Design
from rin_hw.gateware.fir import fir, fir_latency
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import delay_strobe, flow, lookup, register
from rin_hw.golden.arithmetic import ACTIVATION_BITS, FEATURE_RANGE, SAMPLE_RANGE
from rin_hw.golden.description import Gabor


class GaborUnit(wiring.Component):
    """Planes in, row by row; for each output position, the response of each row filter out.

    Samples may come as often as every `sample_cycles`.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "samples": In(flow(8)),
                "features": Out(flow(signed(ACTIVATION_BITS))),
                "collision": Out(1),
            }
        )

    @staticmethod
    def latency(gabor: Gabor) -> int:
        """From the sample that completes a window to the last of its features."""
        return 2 + 2 * fir_latency(gabor.kernel) + gabor.planes

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network, gabor = self._design.folding.network, self._design.model.gabor
        kernel, stride = network.gabor.kernel, network.gabor.stride
        column, row = Loops(m, self.samples.valid, [network.grid, network.grid]).index

        # One word for each column holds its last kernel - 1 samples, oldest lowest.
        m.submodules.lines = lines = self._design.ram("lines")
        arrived = delay_strobe(m, self.samples.valid, 1, "arrived")
        history = Cat(lines.read.data, register(m, self.samples.payload, "newest"))
        m.d.comb += [
            lines.read.address.eq(column),
            lines.read.wanted.eq(self.samples.valid),
            lines.write.address.eq(register(m, column, "column")),
            lines.write.data.eq(history[8:]),
            lines.write.lanes.eq(arrived),
            self.collision.eq(lines.collision),
        ]
        vertical = [register(m, history.word_select(index, 8), "row") for index in range(kernel)]

        column_ready = delay_strobe(m, arrived, 1 + fir_latency(kernel), "column_ready")
        responses = []
        for taps, shifts in zip(gabor.taps.tolist(), gabor.shifts.tolist(), strict=True):
            window = [Signal(8, name="window", reset_less=True) for _ in range(kernel - 1)]
            window.append(fir(m, vertical, taps[0], shifts[0], SAMPLE_RANGE))
            with m.If(column_ready):
                m.d.sync += Cat(window[:-1]).eq(Cat(window[1:]))
            responses += [
                fir(m, window, row_taps, shift, FEATURE_RANGE)
                for row_taps, shift in zip(taps[1:], shifts[1:], strict=True)
            ]

        ends_window = [
            index in range(kernel - 1, network.grid, stride) for index in range(network.grid)
        ]
        wanted = (
            arrived & lookup(m, column, ends_window, "across") & lookup(m, row, ends_window, "down")
        )
        complete = delay_strobe(m, wanted, 1 + 2 * fir_latency(kernel), "complete")
        queue = Signal(len(Cat(responses)), reset_less=True)
        queued = Signal(len(responses))
        m.d.sync += queue.eq(Mux(complete, Cat(responses), queue >> ACTIVATION_BITS))
        m.d.sync += queued.eq(Mux(complete, -1, queued >> 1))
        m.d.comb += [self.features.payload.eq(queue), self.features.valid.eq(queued[0])]
        return m
