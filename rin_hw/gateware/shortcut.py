"""The other input of a residual addition, fetched while the sums drain."""

from amaranth import Module, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import Design
from rin_hw.gateware.folding import Folding
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import delay, register, select
from rin_hw.gateware.ram import read_latency, read_port
from rin_hw.golden.arithmetic import ACTIVATION_BITS


class Shortcut(wiring.Component):
    """Puts out `drain_cycles` of values, starting `latency` cycles after `coming`.

    A shortcut is laid out like the output that it joins, so it is read in order from the start of
    its bank. The address restarts while `preparing`.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        folding = design.folding
        deepest = max(design.memories[name] for name in folding.work_banks)
        values = data.ArrayLayout(signed(ACTIVATION_BITS), folding.requantisers)
        super().__init__(
            {
                "preparing": In(1),
                "coming": In(1),
                "read": Out(read_port(deepest)),
                "values": Out(values),
            }
        )

    @staticmethod
    def latency(folding: Folding) -> int:
        """The start, memory, and the choices of bank and lane."""
        return 1 + read_latency(folding.sprawls) + 2

    def elaborate(self, platform: object) -> Module:
        m = Module()
        folding = self._design.folding
        share, address = folding.lanes_per_requantiser, self.read.address
        reading = Signal()
        place = Loops(m, reading, [share, folding.multipliers_per_lane])
        m.d.sync += reading.eq(self.coming | reading & ~place.done)
        m.d.comb += self.read.wanted.eq(reading)
        with m.If(self.preparing):
            m.d.sync += address.eq(0)
        with m.Elif(place.wraps[0]):
            m.d.sync += address.eq(address + 1)

        word = register(m, self.read.data, "word")
        lane = delay(m, place.index[0], read_latency(folding.sprawls) + 1, "lane")
        for drain, output in enumerate(self.values):
            lanes = [
                word.word_select(drain * share + each, ACTIVATION_BITS) for each in range(share)
            ]
            m.d.comb += output.eq(register(m, select(lane, lanes), "value"))
        return m
