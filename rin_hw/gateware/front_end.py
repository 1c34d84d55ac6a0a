"""From pixels to the Gabor features of each pass, up to two passes ahead of the predictor."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import Design
from rin_hw.gateware.folding import FEATURE_BANKS, Folding
from rin_hw.gateware.gabor import GaborUnit
from rin_hw.gateware.loader import PIXEL
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import States, flow, select
from rin_hw.gateware.ram import read_port
from rin_hw.gateware.reorientation import Reorientation
from rin_hw.gateware.tiling import RamShape


def handover(shape: RamShape) -> wiring.Signature:
    """A filled memory, lent to the next stage from `full` until it raises `release`."""
    return wiring.Signature(
        {"full": Out(1), "bad": Out(1), "release": In(1), "read": In(read_port(shape))}
    )


class FrontEnd(wiring.Component):
    """Fills two feature banks in turn, so that one is written while the other is read."""

    def __init__(self, design: Design) -> None:
        self._design = design
        lane_bytes = flow(data.ArrayLayout(8, design.folding.samplers))
        super().__init__(
            {
                "pixels": In(stream.Signature(PIXEL)),
                "features": Out(handover(design.memories[FEATURE_BANKS[0]])),
                "sampled": Out(lane_bytes),
                "filtered": Out(lane_bytes),
                "busy": Out(1),
                "collision": Out(1),
            }
        )

    @staticmethod
    def scan_cycles(folding: Folding) -> int:
        """From the start of a pass to its last read of the picture."""
        network = folding.network
        plane = Reorientation.SETUP_CYCLES + network.grid**2 * folding.sample_cycles
        return folding.lanes_per_sampler * network.colours * plane

    @classmethod
    def pass_cycles(cls, folding: Folding) -> int:
        """From the start of a pass until its bank is full and the next pass may start."""
        tail = Reorientation.LATENCY + GaborUnit.latency(folding.network.gabor)
        return cls.scan_cycles(folding) + tail + 1

    def elaborate(self, platform: object) -> Module:
        m = Module()
        design, folding = self._design, self._design.folding
        network, features = folding.network, self.features
        m.submodules.reorientation = reorientation = Reorientation(design)
        wiring.connect(m, wiring.flipped(self.pixels), reorientation.pixels)
        wiring.connect(m, reorientation.samples, wiring.flipped(self.sampled))
        units = [GaborUnit(design) for _ in range(folding.samplers)]
        for index, unit in enumerate(units):
            m.submodules[f"gabor{index}"] = unit
            m.d.comb += [
                unit.samples.valid.eq(reorientation.samples.valid),
                unit.samples.payload.eq(reorientation.samples.payload[index]),
                self.filtered.payload[index].eq(unit.features.payload),
            ]
        m.d.comb += self.filtered.valid.eq(units[0].features.valid)

        parts, share = network.gabor.planes, folding.lanes_per_sampler
        place = Loops(
            m, self.filtered.valid, [parts, network.features.side**2, network.colours, share]
        )
        address = place.address([1, network.features.channels, parts, 0])
        lanes = Cat(place.index[-1] == lane % share for lane in range(folding.lanes))
        word = Cat(self.filtered.payload[lane // share] for lane in range(folding.lanes))

        filling, lent, full, bad = Signal(), Signal(), Signal(2), Signal(2)
        state = States(m, "waiting", "working")
        start = state.move(
            "waiting", "working", reorientation.loaded & ~full.bit_select(filling, 1)
        )
        state.move("working", "waiting", place.done)
        m.d.sync += [filling.eq(filling ^ place.done), lent.eq(lent ^ features.release)]
        banks = [design.ram(name) for name in FEATURE_BANKS]
        for index, bank in enumerate(banks):
            m.submodules[FEATURE_BANKS[index]] = bank
            with m.If(start & (filling == index)):
                m.d.sync += bad[index].eq(reorientation.bad)
            with m.If(place.done & (filling == index)):
                m.d.sync += full[index].eq(1)
            with m.If(features.release & (lent == index)):
                m.d.sync += full[index].eq(0)
            m.d.comb += [
                bank.write.address.eq(address),
                bank.write.data.eq(word),
                bank.write.lanes.eq(Mux(self.filtered.valid & (filling == index), lanes, 0)),
                bank.read.address.eq(features.read.address),
                bank.read.wanted.eq(features.read.wanted & (lent == index)),
            ]
        parts_with_memory: list[wiring.Component] = [reorientation, *units, *banks]
        m.d.comb += [
            reorientation.start.eq(start),
            features.full.eq(select(lent, list(full))),
            features.bad.eq(select(lent, list(bad))),
            features.read.data.eq(select(lent, [bank.read.data for bank in banks])),
            self.busy.eq(state["working"]),
            self.collision.eq(Cat(part.collision for part in parts_with_memory).any()),
        ]
        return m
