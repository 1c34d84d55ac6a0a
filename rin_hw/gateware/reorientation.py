"""Turns the stored picture: walks the address map and blends four neighbours for each sample."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import Design
from rin_hw.gateware.loader import PIXEL, Loader
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import States, delay, delay_strobe, flow, lookup, register
from rin_hw.golden.arithmetic import rounding_offset
from rin_hw.golden.reorientation import (
    BLEND_BITS,
    COORDINATE_FRACTION_BITS,
    SAMPLE_SHIFT,
    disc,
    walk,
)

_READ_LATENCY = 2
"""An ECP5 block RAM takes half a cycle to answer, which leaves no time for an adder."""
_BLEND_LATENCY = 2


def _blend(m: Module, even: Value, odd: Value, odd_share: Value) -> Value:
    """(15 - share) x even + share x odd. Each bit of the share picks one or the other."""
    picks = [Mux(bit, odd, even) for bit in odd_share]
    low, high = (register(m, picks[bit] + (picks[bit + 1] << 1), "part") for bit in (0, 2))
    return register(m, low + (high << 2), "blend", len(even) + BLEND_BITS)


class Reorientation(wiring.Component):
    """After `start`, each sampler emits the planes of one pass: lane by lane, colour by colour.

    A plane takes SETUP_CYCLES + grid^2 x sample_cycles, and each sample LATENCY more.
    """

    SETUP_CYCLES = 3
    LATENCY = _READ_LATENCY + 2 * _BLEND_LATENCY + 1

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "pixels": In(stream.Signature(PIXEL)),
                "loaded": Out(1),
                "bad": Out(1),
                "start": In(1),
                "samples": Out(flow(data.ArrayLayout(8, design.folding.samplers))),
                "collision": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        design, folding = self._design, self._design.folding
        network, share = folding.network, folding.lanes_per_sampler
        m.submodules.loader = loader = Loader(design)
        wiring.connect(m, wiring.flipped(self.pixels), loader.pixels)

        state = States(m, "idle", "fetch", "origin", "prime", "scan")
        counts = [folding.sample_cycles, network.grid, network.grid, network.colours, share]
        scan = Loops(m, state["scan"], [*counts, folding.passes])
        tick, row_end, plane_end, orientation_end, pass_end, picture_end = scan.wraps
        _, column, row, colour, _, _ = scan.index
        visit = Loops(m, orientation_end, [share * folding.passes]).index[0]
        state.move("idle", "fetch", self.start)
        state.move("fetch", "origin")
        state.move("origin", "prime")
        state.move("prime", "scan")
        state.move("scan", "fetch", plane_end & ~pass_end)
        state.move("scan", "idle", pass_end)
        m.d.comb += [
            loader.release.eq(picture_end),
            self.loaded.eq(loader.full),
            self.bad.eq(loader.bad),
        ]

        margins = (~disc(network)).sum(1) // 2
        margins[~disc(network).any(1)] = network.grid
        from_edge = [min(index, network.grid - 1 - index) for index in range(network.grid)]
        inside = lookup(m, column, from_edge, "from_edge") >= lookup(m, row, margins, "margin")
        inside = delay(m, inside, self.LATENCY - 2, "inside")
        m.d.comb += self.samples.valid.eq(delay_strobe(m, tick, self.LATENCY, "sampled"))

        collisions = []
        for sampler in range(folding.samplers):
            walks = [
                walk(network, (sampler * share + lane) * folding.passes + turn)
                for turn in range(folding.passes)
                for lane in range(share)
            ]
            x, y, step_x, step_y = zip(*walks, strict=True)
            across, down = (
                self._coordinate(
                    m, state, tick, row_end, *(lookup(m, visit, t, "walk") for t in tables)
                )
                for tables in ((x, step_x, [-step for step in step_y]), (y, step_y, step_x))
            )
            corners = []
            for bank in range(4):
                m.submodules[f"picture{sampler}_{bank}"] = ram = design.ram("picture")
                m.d.comb += [
                    ram.write.address.eq(loader.address),
                    ram.write.data.eq(loader.data),
                    ram.write.lanes.eq(loader.banks[bank]),
                    ram.read.address.eq(Cat(across[bank % 2], down[bank // 2], colour)),
                    ram.read.wanted.eq(tick),
                ]
                corners.append(register(m, ram.read.data, "corner"))
                collisions.append(ram.collision)
            share_x = delay(m, across[2], _READ_LATENCY, "share_x")
            share_y = delay(m, down[2], _READ_LATENCY + _BLEND_LATENCY, "share_y")
            even, odd = [_blend(m, corners[bank], corners[bank + 1], share_x) for bank in (0, 2)]
            rounded = (
                _blend(m, even, odd, share_y) + rounding_offset(SAMPLE_SHIFT)
            ) >> SAMPLE_SHIFT
            m.d.comb += self.samples.payload[sampler].eq(
                register(m, Mux(inside, rounded, 0), "sample", 8)
            )
        m.d.comb += self.collision.eq(Cat(collisions).any())
        return m

    def _coordinate(
        self,
        m: Module,
        state: States,
        tick: Value,
        row_end: Value,
        origin: Value,
        step: Value,
        row_step: Value,
    ) -> tuple[Value, Value, Value]:
        """One axis: the index in the even bank and in the odd bank, and the odd pixel's share.

        Coordinates wrap outside the picture, where samples are masked anyway.
        """
        index_bits = self._design.picture_index_bits
        here = Signal(COORDINATE_FRACTION_BITS + 1 + index_bits, reset_less=True)
        next_row = Signal.like(here, reset_less=True)
        new_row = state["prime"] | row_end
        with m.If(state["origin"] | new_row):
            m.d.sync += next_row.eq(Mux(state["origin"], origin, next_row + row_step))
        with m.If(state["prime"] | tick):
            m.d.sync += here.eq(Mux(new_row, next_row, here + step))
        fraction = here[:COORDINATE_FRACTION_BITS][-BLEND_BITS:]
        odd, pair = here[COORDINATE_FRACTION_BITS], here[-index_bits:]
        return (pair + odd)[:index_bits], pair, fraction ^ odd.replicate(BLEND_BITS)
