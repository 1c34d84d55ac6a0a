"""Takes a picture from the pixel stream into the picture banks."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import Design
from rin_hw.gateware.loops import Loops

PIXEL = data.StructLayout({"data": 8, "last": 1})


class Loader(wiring.Component):
    """One byte a cycle, row by row, colours interleaved. `full` rises a cycle after `last`.

    A frame always ends at `last`, so one of the wrong length is `bad` but leaves the next intact.
    The four banks split pixels by the parity of column and row: any 2 x 2 block is one read.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "pixels": In(stream.Signature(PIXEL)),
                "full": Out(1),
                "bad": Out(1),
                "release": In(1),
                "address": Out(range(design.memories["picture"].depth)),
                "data": Out(8),
                "banks": Out(4),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network = self._design.folding.network
        m.d.comb += self.pixels.ready.eq(~self.full)
        taken = self.pixels.valid & ~self.full
        place = Loops(m, taken, [network.colours, network.size, network.size], restart=self.full)
        colour, column, row = place.index

        too_long = Signal()
        with m.If(taken & self.pixels.p.last):
            m.d.sync += [self.full.eq(1), too_long.eq(0)]
            m.d.sync += self.bad.eq(too_long | ~Cat(place.last).all())
        with m.Elif(place.done):
            m.d.sync += too_long.eq(1)
        with m.If(self.release):
            m.d.sync += self.full.eq(0)

        m.d.sync += [
            self.address.eq(Cat(column[1:], row[1:], colour)),
            self.data.eq(self.pixels.p.data),
            self.banks.eq(taken << Cat(column[0], row[0])),
        ]
        return m
