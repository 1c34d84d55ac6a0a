"""From pixels to the features of each pass, up to two passes ahead of the predictor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.common.loops import Loops
from rin_hw.gateware.common.pipeline import flow, split
from rin_hw.gateware.front_end.feature_banks import FeatureBanks
from rin_hw.gateware.front_end.gabor import GaborUnit
from rin_hw.gateware.front_end.loader import PIXEL
from rin_hw.gateware.front_end.reorientation import Planes, Reorientation
from rin_hw.gateware.front_end.row_buffer import RowBuffer, row_shape
from rin_hw.gateware.memory.layout import RamLayout
from rin_hw.gateware.memory.loan import loan
from rin_hw.gateware.memory.ram import write_channel
from rin_hw.golden.arithmetic import ACTIVATION_BITS
from rin_hw.golden.model import GaborTaps


class _Destination(NamedTuple):
    """Where the features of some samplers go."""

    place: Value
    lanes: Value
    """A write enable for each of their lanes."""
    done: Value
    """The strobe of the last write of a pass."""


def _destination(m: Module, planes: Planes, valid: Value, *, backwards: bool) -> _Destination:
    network, share = planes.network, planes.lanes_per_sampler
    responses, (side, channels) = network.gabor.planes, network.features
    counts = {"response": responses, "position": side**2, "colour": network.colours, "lane": share}
    loops = Loops(m, valid, counts)
    place = loops.address(
        response=1, position=-channels if backwards else channels, colour=responses
    )
    lanes = Cat(loops["lane"].index == lane % share for lane in range(planes.readers * share))
    return _Destination(place, Mux(valid, lanes, 0), loops.done)


class FrontEnd(wiring.Component):
    """Starts a pass whenever it has a picture and a free bank of features.

    Ports:
        pixels: the picture.
        features: the loan of one pass's features, with a field for each lane.
        sampled, filtered: what the samplers and the filters put out, for the probe.
        busy: a pass is under way.
        collision: of any of its memories.

    Latency: `pass_cycles`, from the start of a pass to its last write.
    Throughput: the next pass may start HANDOVER_CYCLES after that.
    """

    def __init__(
        self,
        planes: Planes,
        taps: GaborTaps,
        *,
        picture: RamLayout,
        lines: RamLayout,
        features: Sequence[RamLayout],
        twin_row: RamLayout | None,
    ) -> None:
        self._planes, self._taps, self._twin_row = planes, taps, twin_row
        self._picture, self._lines, self._features = picture, lines, features
        super().__init__(
            {
                "pixels": In(stream.Signature(PIXEL)),
                "features": Out(loan(features[0].shape)),
                "sampled": Out(flow(data.ArrayLayout(8, planes.samplers))),
                "filtered": Out(flow(data.ArrayLayout(signed(ACTIVATION_BITS), planes.samplers))),
                "busy": Out(1),
                "collision": Out(1),
            }
        )

    @staticmethod
    def pass_cycles(planes: Planes) -> int:
        last_sample = Reorientation.scan_cycles(planes) + Reorientation.latency(planes)
        replay = planes.twins * RowBuffer.latency(row_shape(planes.network, planes.readers))
        return last_sample + GaborUnit.latency(planes.network.gabor) + replay

    def elaborate(self, platform: object) -> Module:
        m = Module()
        planes, network, filtered = self._planes, self._planes.network, self.filtered
        m.submodules.reorientation = reorientation = Reorientation(planes, bank=self._picture)
        m.submodules.banks = banks = FeatureBanks(self._features)
        wiring.connect(m, wiring.flipped(self.pixels), reorientation.pixels)
        wiring.connect(m, reorientation.samples, wiring.flipped(self.sampled))
        wiring.connect(m, banks.features, wiring.flipped(self.features))
        backwards = replace(self._taps, taps=self._taps.taps[..., ::-1])
        filters = [
            GaborUnit(network.gabor, taps, lines=self._lines)
            for taps in [self._taps, backwards][: 1 + planes.twins]
            for _ in range(planes.readers)
        ]
        for index, unit in enumerate(filters):
            m.submodules[f"gabor{index}"] = unit
            m.d.comb += [
                unit.samples.valid.eq(reorientation.samples.valid),
                unit.samples.payload.eq(reorientation.samples.payload[index]),
                filtered.payload[index].eq(unit.features.payload),
            ]
        m.d.comb += filtered.valid.eq(filters[0].features.valid)

        with_memory: list[wiring.Component] = [reorientation, *filters, banks]
        values = list(filtered.payload)[: planes.readers]
        place, lanes, done = _destination(m, planes, filtered.valid, backwards=False)
        if self._twin_row:
            m.submodules.twin_row = row = RowBuffer(self._twin_row)
            m.d.comb += [
                row.features.valid.eq(filtered.valid),
                row.features.payload.eq(Cat(list(filtered.payload)[planes.readers :])),
            ]
            with_memory.append(row)
            values += split(row.replayed.payload, ACTIVATION_BITS)
            twins = _destination(m, planes, row.replayed.valid, backwards=True)
            place = Mux(filtered.valid, place, twins.place)
            lanes, done = Cat(lanes, twins.lanes), twins.done
        by_lane = [value for value in values for _ in range(planes.lanes_per_sampler)]
        write_channel(m, banks.write, place, by_lane, lanes)

        start = Signal(name="start")
        with m.FSM():
            with m.State("waiting"), m.If(reorientation.control.loaded & banks.filling.free):
                m.d.comb += start.eq(1)
                m.next = "working"
            with m.State("working"):
                m.d.comb += self.busy.eq(1)
                with m.If(done):
                    m.next = "waiting"

        m.d.comb += [
            reorientation.control.start.eq(start),
            banks.filling.start.eq(start),
            banks.filling.bad.eq(reorientation.control.bad),
            banks.filling.finish.eq(done),
            self.collision.eq(Cat(unit.collision for unit in with_memory).any()),
        ]
        return m
