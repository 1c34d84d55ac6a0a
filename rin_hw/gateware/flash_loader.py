"""Reads weights that outgrow the block RAM from the configuration flash at power-up."""

import zlib

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.link.deframer import CRC32
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import States, flow, register, select

FLASH_OFFSET = 0x20000
"""The first erase block past an iCE40UP5K bitstream, which has 104,090 bytes."""
FLASH_PINS = wiring.Signature({"select": Out(1), "clock": Out(1), "copi": Out(1), "cipo": In(1)})
_WAKE, _READ = 0xAB, 0x03
_CYCLES_PER_BIT = 4
_WAKE_BYTES = 128
"""85 microseconds at 48 MHz. The chip leaves the flash powered down, and it needs 3 to wake."""


def flash_contents(bitstream: bytes, image: bytes) -> bytes:
    return bitstream.ljust(FLASH_OFFSET, b"\xff") + image if image else bitstream


def boot_cycles(image: bytes) -> int:
    return (len(image) + _WAKE_BYTES + 8) * 8 * _CYCLES_PER_BIT if image else 0


class FlashLoader(wiring.Component):
    """SPI mode 0. Streams the image again and again until its CRC is that of `image`."""

    def __init__(self, image: bytes) -> None:
        self._image = image
        super().__init__(
            {"flash": Out(FLASH_PINS), "bytes": Out(flow(8)), "done": Out(1), "failed": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        state = States(m, "rest", "wake", "sleep", "ask", "read", "check", "done")
        timing = Loops(m, ~state["done"], [_CYCLES_PER_BIT, 8])
        phase, bit = timing.index
        request = [_READ, *FLASH_OFFSET.to_bytes(3, "big")]
        sleeping, asking, reading = (
            Loops(m, timing.done & state[name], [count])
            for name, count in (
                ("sleep", _WAKE_BYTES),
                ("ask", len(request)),
                ("read", len(self._image)),
            )
        )
        m.submodules.crc = crc = CRC32.create()
        intact = register(m, crc.crc == zlib.crc32(self._image), "intact")
        state.move("rest", "wake", timing.done)
        state.move("wake", "sleep", timing.done)
        state.move("sleep", "ask", sleeping.done)
        state.move("ask", "read", asking.done)
        state.move("read", "check", reading.done)
        state.move("check", "done", timing.done & intact)
        with m.If(state.move("check", "wake", timing.done & ~intact)):
            m.d.sync += self.failed.eq(1)

        selected = state["wake"] | state["ask"] | state["read"]
        sending = Signal(8)
        m.d.comb += sending.eq(Mux(state["wake"], _WAKE, select(asking.index[0], request)))
        m.d.sync += [
            self.flash.select.eq(selected),
            self.flash.clock.eq(selected & (phase[0] ^ phase[1])),
            self.flash.copi.eq(select(bit, list(sending[::-1]))),
            self.bytes.valid.eq(timing.done & state["read"]),
        ]
        # Taken just as the clock falls, when the bit has been steady for longest.
        with m.If(timing.wraps[0]):
            m.d.sync += self.bytes.payload.eq(Cat(self.flash.cipo, self.bytes.payload))
        m.d.comb += [
            crc.start.eq(state["ask"]),
            crc.data.eq(self.bytes.payload),
            crc.valid.eq(self.bytes.valid),
            self.done.eq(state["done"]),
        ]
        return m
