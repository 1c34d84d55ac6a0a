"""The core inside a design of your own, run in Amaranth's simulator.

A picture in a ROM stands in for a camera, and four LEDs show the digit that the core sees.
"""

from pathlib import Path

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator, SimulatorContext
from PIL import Image

import rin_hw


class DigitLamp(wiring.Component):
    leds: wiring.Out(4)
    answered: wiring.Out(1)

    def __init__(self, pixels: bytes) -> None:
        self._pixels = pixels
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = rin_hw.make_core("mnist")
        m.submodules.picture = picture = Memory(shape=8, depth=len(self._pixels), init=self._pixels)
        pixel, index = picture.read_port(domain="comb"), Signal(range(len(self._pixels) + 1))
        m.d.comb += [
            pixel.addr.eq(index),
            core.pixels.valid.eq(index < len(self._pixels)),
            core.pixels.payload.data.eq(pixel.data),
            core.pixels.payload.last.eq(index == len(self._pixels) - 1),
            core.results.ready.eq(1),
        ]
        with m.If(core.pixels.valid & core.pixels.ready):
            m.d.sync += index.eq(index + 1)
        with m.If(core.results.valid & ~core.results.payload.rejected[0]):
            m.d.sync += [self.leds.eq(core.results.payload.class_index), self.answered.eq(1)]
        return m


if __name__ == "__main__":
    lamp = DigitLamp(Image.open(Path(__file__).with_name("digit.png")).tobytes())

    async def watch(context: SimulatorContext) -> None:
        await context.posedge(lamp.answered)
        print("The LEDs show", context.get(lamp.leds))

    simulator = Simulator(lamp)
    simulator.add_clock(1e-6)
    simulator.add_testbench(watch)
    simulator.run()
