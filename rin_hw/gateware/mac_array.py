"""The multipliers and accumulators. All lanes share each weight."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.boards.primitives import Primitives
from rin_hw.gateware.design import Design
from rin_hw.gateware.pipeline import delay
from rin_hw.golden.arithmetic import ACTIVATION_BITS


class MacArray(wiring.Component):
    """One tap a cycle for every lane and channel, with `first` and `last` marking each sum.

    LATENCY cycles after `last`, the sums start to leave on `sums`, channel by channel and within
    that lane by lane, while the next ones build up. They take `drain_cycles`, and `last` must not
    come sooner than that again. Accumulators are as wide as the model's weights can ever need.
    """

    LATENCY = Primitives.MULTIPLIER_LATENCY + 2

    def __init__(self, design: Design) -> None:
        self._design = design
        folding = design.folding
        weight = signed(folding.network.weight_bits)
        super().__init__(
            {
                "activations": In(data.ArrayLayout(signed(ACTIVATION_BITS), folding.lanes)),
                "weights": In(data.ArrayLayout(weight, folding.multipliers_per_lane)),
                "first": In(1),
                "last": In(1),
                "sums": Out(
                    data.ArrayLayout(signed(design.accumulator_bits), folding.requantisers)
                ),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        design, folding = self._design, self._design.folding
        channels, share = range(folding.multipliers_per_lane), folding.lanes_per_requantiser
        pairs = [
            (self.activations[lane], self.weights[channel])
            for channel in channels
            for lane in range(folding.lanes)
        ]
        first = delay(m, self.first, Primitives.MULTIPLIER_LATENCY, "first")
        capture = delay(m, self.last, Primitives.MULTIPLIER_LATENCY + 1, "capture")
        totals = []
        for product in design.primitives.multiply(m, pairs):
            total = Signal(signed(design.accumulator_bits), reset_less=True)
            m.d.sync += total.eq(Mux(first, product, total + product))
            totals.append(total)

        for drain in range(folding.requantisers):
            queue = [
                totals[channel * folding.lanes + drain * share + lane]
                for channel in channels
                for lane in range(share)
            ]
            behind = queue[-1]
            for total in reversed(queue):
                held = Signal.like(total, name="held", reset_less=True)
                m.d.sync += held.eq(Mux(capture, total, behind))
                behind = held
            m.d.comb += self.sums[drain].eq(behind)
        return m
