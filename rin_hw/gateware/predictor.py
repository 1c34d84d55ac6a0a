"""The shared backbone and the cyclic predictor: from Gabor features to the score table."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import Design
from rin_hw.gateware.folding import FEATURE_BANKS, Folding
from rin_hw.gateware.front_end import handover
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.mac_array import MacArray
from rin_hw.gateware.pipeline import delay, delay_strobe, flow, lookup, register, select, whichever
from rin_hw.gateware.pooling import running_maximum, steered_weights
from rin_hw.gateware.ram import Ram, read_latency
from rin_hw.gateware.requantiser import Requantiser
from rin_hw.gateware.sequencer import Sequencer
from rin_hw.gateware.shortcut import Shortcut
from rin_hw.golden.arithmetic import ACTIVATION_BITS, SCORE_BITS

Ports = dict[str, wiring.PureInterface]
"""Read ports, by the name of their bank."""


def _fetch_latency(folding: Folding) -> int:
    """Memory, the choice of bank, the running maximum, and the ring."""
    return read_latency(folding.sprawls) + 1 + folding.has_max_pools + 1


def _tail(folding: Folding) -> int:
    """From a layer's last address to its last write."""
    last_sum = _fetch_latency(folding) + MacArray.LATENCY + folding.drain_cycles - 1
    return last_sum + Requantiser.latency(folding)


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
        tail = _tail(folding)
        return [Sequencer.layer_cycles(folding, step, tail) for step in folding.steps]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        design, folding = self._design, self._design.folding
        m.submodules.sequencer = tap = Sequencer(design, tail=_tail(folding))
        m.submodules.array = array = MacArray(design)
        m.submodules.requantiser = requantiser = Requantiser(design)
        m.submodules.weights = weights = self._weight_memory(m)
        banks = {name: design.ram(name) for name in (*folding.work_banks, "scores")}

        fetch = _fetch_latency(folding)
        ports = {name: banks[name].read for name in folding.work_banks}
        activations = self._activations(m, tap, {"features": self.features.read} | ports)
        last = delay_strobe(m, tap.last, fetch, "last")
        m.d.comb += [
            array.weights.eq(self._weights(m, tap, weights)),
            array.activations.eq(activations),
            array.first.eq(delay(m, tap.first, fetch, "first")),
            array.last.eq(last),
            requantiser.coming.eq(
                delay_strobe(m, last, MacArray.LATENCY - Requantiser.LEAD, "coming")
            ),
            requantiser.sums.eq(array.sums),
            requantiser.layer.eq(tap.layer),
            requantiser.turn.eq(tap.turn),
            requantiser.preparing.eq(tap.preparing),
        ]
        if folding.has_shortcuts:
            m.d.comb += requantiser.shortcuts.eq(self._shortcuts(m, tap, ports))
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

    def _activations(self, m: Module, tap: Sequencer, ports: Ports) -> Value:
        """For each lane, the activation of the tap: read, or handed on by the next lane."""
        folding = self._design.folding
        reads = [list(ports).index(step.source.bank) for step in folding.steps]
        source = lookup(m, tap.layer, reads, "source")
        for index, port in enumerate(ports.values()):
            m.d.comb += [
                port.address.eq(tap.address),
                port.wanted.eq(tap.valid & (source == index)),
            ]
        read = select(source, [port.data for port in ports.values()])
        late = read_latency(folding.sprawls)
        word = register(m, Mux(delay(m, tap.padding, late, "padding"), 0, read), "word")
        if folding.has_max_pools:
            word = running_maximum(m, folding, tap, word, late + 1)
        ring = Signal.like(word, name="ring", reset_less=True)
        from_ring, next_lane = (
            delay(m, flag, _fetch_latency(folding) - 1, "turn")
            for flag in (tap.from_ring, tap.next_lane)
        )
        turned = Mux(from_ring, ring, word).rotate_right(ACTIVATION_BITS)
        m.d.sync += ring.eq(Mux(from_ring | next_lane, turned, word))
        return ring

    def _weights(self, m: Module, tap: Sequencer, memory: Ram) -> Value:
        folding = self._design.folding
        late = _fetch_latency(folding) - 1
        wait = late - read_latency(folding.sprawls)
        m.d.comb += [
            memory.read.address.eq(delay(m, tap.weight_address, wait, "weight_address")),
            memory.read.wanted.eq(delay(m, tap.valid, wait, "wanted")),
        ]
        weights = memory.read.data
        if folding.has_pools:
            weights = steered_weights(m, folding, tap, weights, late)
        return register(m, weights, "weights")

    def _shortcuts(self, m: Module, tap: Sequencer, ports: Ports) -> Value:
        """Takes over the read port of the bank that holds the layer's shortcut. With none, zero."""
        folding = self._design.folding
        m.submodules.shortcut = shortcut = Shortcut(self._design)
        banks = [step.shortcut.bank if step.shortcut else None for step in folding.steps]
        used = [name for name in ports if name in banks]
        chosen = [lookup(m, tap.layer, [bank == name for bank in banks], "adds") for name in used]
        for name, taken in zip(used, chosen, strict=True):
            with m.If(taken):
                m.d.comb += [
                    ports[name].address.eq(shortcut.read.address),
                    ports[name].wanted.eq(shortcut.read.wanted),
                ]
        wait = (
            _fetch_latency(folding)
            + MacArray.LATENCY
            + Requantiser.JOIN
            - Shortcut.latency(folding)
        )
        m.d.comb += [
            shortcut.preparing.eq(tap.preparing),
            shortcut.coming.eq(delay_strobe(m, tap.last, wait, "coming")),
            shortcut.read.data.eq(whichever(chosen, [ports[name].data for name in used])),
        ]
        return shortcut.values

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
