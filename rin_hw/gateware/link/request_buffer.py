"""Holds requests until their CRC is known and the core is free."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from rin_hw.gateware.common.pipeline import register, storage
from rin_hw.gateware.common.states import OneHotStates
from rin_hw.gateware.front_end.loader import PIXEL
from rin_hw.gateware.link.deframer import frame_signature, offset_bits
from rin_hw.gateware.link.run_decoder import RunDecoder
from rin_hw.gateware.memory.layout import RamLayout, RamShape
from rin_hw.gateware.memory.ram import Ram
from rin_hw.link import protocol

TAG = data.StructLayout({"kind": 2, "sequence": 8})
_BYTES_PER_WORD = 2
"""The width of a large block."""


def request_memory_shape(picture_bytes: int, slots: int) -> RamShape:
    depth = (slots << offset_bits(picture_bytes)) // _BYTES_PER_WORD
    return RamShape(depth, 8, _BYTES_PER_WORD, single_port=True)


class RequestBuffer(wiring.Component):
    """A ring of slots. Only a good frame keeps its slot, and one that finds no room is lost.

    Ports:
        frame: from the deframer.
        tags: each request's kind and sequence number, ahead of its pixels.
        pixels: to the core.
        collision: of the memory.

    Latency: a request starts to leave once its verdict is in.
    Throughput: a byte out in five cycles, or six when a write takes the memory's one port.
    """

    def __init__(self, *, picture_bytes: int, slots: int, memory: RamLayout) -> None:
        self._picture_bytes, self._slots, self._memory = picture_bytes, slots, memory
        super().__init__(
            {
                "frame": In(frame_signature(picture_bytes)),
                "tags": Out(stream.Signature(TAG)),
                "pixels": Out(stream.Signature(PIXEL)),
                "collision": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Ram(self._memory)
        # One bit more than the slot number tells a full ring from an empty one.
        head, tail = (Signal(exact_log2(self._slots) + 1, name=name) for name in ("head", "tail"))
        self._store(m, ram, head, tail)
        self._send(m, ram, head, tail)
        m.d.comb += self.collision.eq(ram.collision)
        return m

    def _store(self, m: Module, ram: Ram, head: Signal, tail: Signal) -> None:
        frame, writing = self.frame, self.frame.bytes.valid
        room, had_room = register(m, (head ^ tail) != self._slots, "room"), Signal(name="had_room")
        with m.If(writing & register(m, frame.offset == 0, "is_first")):
            m.d.sync += had_room.eq(room)
        with m.If(frame.good & had_room):
            m.d.sync += head.eq(head + 1)
        m.d.comb += [
            ram.write.address.eq(Cat(frame.offset[1:], head[:-1])),
            ram.write.data.eq(frame.bytes.payload.replicate(_BYTES_PER_WORD)),
            ram.write.enables.eq((writing & room) << frame.offset[0]),
        ]

    def _send(self, m: Module, ram: Ram, head: Signal, tail: Signal) -> None:
        m.submodules.decoder = decoder = RunDecoder()
        wiring.connect(m, decoder.pixels, wiring.flipped(self.pixels))
        offset = Signal(len(self.frame.offset), name="read_offset")
        byte, kind, last = storage("byte", 8), storage("kind", 3), storage("last")
        waiting = register(m, head != tail, "waiting")
        places = {"kind": 0, "sequence": 1, "end": protocol.HEADER_BYTES + self._picture_bytes - 1}
        at = {name: register(m, offset == place, f"at_{name}") for name, place in places.items()}
        no_pixels = kind == protocol.Kind.IDENTIFY
        m.d.comb += [
            ram.read.address.eq(Cat(offset[1:], tail[:-1])),
            self.tags.p.kind.eq(kind),
            self.tags.p.sequence.eq(byte),
            decoder.bytes.p.data.eq(byte),
            decoder.bytes.p.last.eq(last),
            decoder.coded.eq((kind & protocol.RUNS).any()),
        ]
        # A `ready` may come from across the chip, which leaves no time to decode a state.
        states = OneHotStates(
            m, "idle", "fetch", "read", "latch", "route", "offer_tag", "offer_pixel", "rewind"
        )
        states.move("idle", "fetch", waiting)
        m.d.comb += ram.read.wanted.eq(states.move("fetch", "read", ~self.frame.bytes.valid))
        states.move("read", "latch")
        word = register(m, ram.read.data, "word")
        with m.If(states.move("latch", "route")):
            m.d.sync += [byte.eq(word.word_select(offset[0], 8)), offset.eq(offset + 1)]
        with m.If(states["route"]):
            m.d.sync += last.eq(at["end"] | decoder.wants_last | at["sequence"] & no_pixels)
        with m.If(states.move("route", "fetch", at["kind"])):
            m.d.sync += kind.eq(byte)
        states.move("route", "offer_tag", at["sequence"])
        states.move("route", "offer_pixel", ~at["kind"] & ~at["sequence"])
        for name, port in (("offer_tag", self.tags), ("offer_pixel", decoder.bytes)):
            m.d.comb += port.valid.eq(states[name])
            states.move(name, "fetch", port.ready & ~last)
            with m.If(states.move(name, "rewind", port.ready & last)):
                m.d.sync += tail.eq(tail + 1)
        # This also gives `waiting` a cycle to see the new tail.
        with m.If(states.move("rewind", "idle")):
            m.d.sync += offset.eq(0)
