"""The shared backbone and the cyclic predictor: from Gabor features to the score table."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import FEATURE_BANKS, WORK_BANKS, Design
from rin_hw.gateware.folding import Folding
from rin_hw.gateware.front_end import handover
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.mac_array import MacArray
from rin_hw.gateware.pipeline import delay, delay_strobe, flow, lookup, register, select
from rin_hw.gateware.ram import Ram
from rin_hw.gateware.requantiser import Requantiser
from rin_hw.gateware.sequencer import Sequencer
from rin_hw.golden.arithmetic import ACTIVATION_BITS, SCORE_BITS

_FETCH_LATENCY = 3
"""Memory, the choice of bank, and the ring."""


def _tail(folding: Folding) -> int:
    """From a layer's last address to its last write."""
    return _FETCH_LATENCY + MacArray.LATENCY + folding.drain_cycles - 1 + Requantiser.LATENCY


class Predictor(wiring.Component):
    """Borrows the features of each pass in turn, then lends out the picture's scores."""

    def __init__(self, design: Design) -> None:
        self._design = design
        outputs = data.ArrayLayout(signed(SCORE_BITS), design.folding.requantisers)
        super().__init__(
            {
                "features": In(handover(design.memories[FEATURE_BANKS[0]])),
                "scores": Out(handover(design.memories["scores"])),
                "boot": In(flow(8)),
                "outputs": Out(flow(outputs)),
                "busy": Out(1),
                "collision": Out(1),
            }
        )

    @staticmethod
    def layer_cycles(folding: Folding) -> list[int]:
        return [Sequencer.layer_cycles(folding, step, _tail(folding)) for step in folding.steps]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        design, folding = self._design, self._design.folding
        m.submodules.sequencer = tap = Sequencer(design, tail=_tail(folding))
        m.submodules.array = array = MacArray(design)
        m.submodules.requantiser = requantiser = Requantiser(design)
        m.submodules.weights = weights = self._weight_memory(m)
        banks = {name: design.ram(name) for name in (*WORK_BANKS, "scores")}

        sources = {"features": self.features.read} | {name: banks[name].read for name in WORK_BANKS}
        reads = [list(sources).index(step.source.bank) for step in folding.steps]
        source = lookup(m, tap.layer, reads, "source")
        for index, port in enumerate(sources.values()):
            m.d.comb += [
                port.address.eq(tap.address),
                port.wanted.eq(tap.valid & (source == index)),
            ]
        read = select(source, [port.data for port in sources.values()])
        word = register(m, Mux(delay(m, tap.padding, 1, "padding"), 0, read), "word")
        ring = Signal.like(word, reset_less=True)
        from_ring, next_lane = (
            delay(m, flag, 2, "turn") for flag in (tap.from_ring, tap.next_lane)
        )
        turned = Mux(from_ring, ring, word).rotate_right(ACTIVATION_BITS)
        m.d.sync += ring.eq(Mux(from_ring | next_lane, turned, word))

        last = delay_strobe(m, tap.last, _FETCH_LATENCY, "last")
        m.d.comb += [
            weights.read.address.eq(
                delay(m, tap.weight_address, _FETCH_LATENCY - 2, "weight_address")
            ),
            array.weights.eq(register(m, weights.read.data, "weights")),
            weights.read.wanted.eq(delay(m, tap.valid, _FETCH_LATENCY - 2, "wanted")),
            array.activations.eq(ring),
            array.first.eq(delay(m, tap.first, _FETCH_LATENCY, "first")),
            array.last.eq(last),
            requantiser.coming.eq(
                delay_strobe(m, last, MacArray.LATENCY - Requantiser.LEAD, "coming")
            ),
            requantiser.sums.eq(array.sums),
            requantiser.layer.eq(tap.layer),
            requantiser.turn.eq(tap.turn),
            requantiser.preparing.eq(tap.preparing),
        ]
        wiring.connect(m, requantiser.outputs, wiring.flipped(self.outputs))

        outputs = [
            requantiser.outputs.payload[lane // folding.lanes_per_requantiser]
            for lane in range(folding.lanes)
        ]
        for name, bank in banks.items():
            m.submodules[name] = bank
            chosen = lookup(
                m, tap.layer, [step.target.bank == name for step in folding.steps], "target"
            )
            m.d.comb += [
                bank.write.address.eq(requantiser.address),
                bank.write.data.eq(Cat(output[: design.memories[name].bits] for output in outputs)),
                bank.write.lanes.eq(Mux(chosen, requantiser.lanes, 0)),
            ]
        wiring.connect(m, wiring.flipped(self.scores.read), banks["scores"].read)

        bad = Signal()
        with m.If(tap.features_done):
            m.d.sync += bad.eq(self.features.bad)
        with m.If(tap.scores_done):
            m.d.sync += [self.scores.full.eq(1), self.scores.bad.eq(bad)]
        with m.If(self.scores.release):
            m.d.sync += self.scores.full.eq(0)
        m.d.comb += [
            tap.features_full.eq(self.features.full),
            tap.scores_full.eq(self.scores.full),
            self.features.release.eq(tap.features_done),
            self.busy.eq(tap.valid),
            self.collision.eq(Cat(bank.collision for bank in (weights, *banks.values())).any()),
        ]
        return m

    def _weight_memory(self, m: Module) -> Ram:
        design = self._design
        if not design.weights_in_flash:
            return design.ram("weights", design.weight_words())
        weights, shape = design.ram("weights"), design.memories["weights"]
        lane, word = Loops(m, self.boot.valid, [shape.lanes, shape.depth]).index
        m.d.comb += [
            weights.write.address.eq(word),
            weights.write.data.eq(self.boot.payload.replicate(shape.lanes)),
            weights.write.lanes.eq(self.boot.valid << lane),
        ]
        return weights
