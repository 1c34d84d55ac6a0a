"""Sends a camera board's messages, and takes its commands."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.camera.ports import RECORD
from rin_hw.gateware.common.checksum import CRC32
from rin_hw.gateware.common.pipeline import REGISTER, delay_strobe, flow, register
from rin_hw.gateware.front_end.loader import PIXEL
from rin_hw.gateware.link.field_sender import FieldSender
from rin_hw.gateware.memory.layout import RamLayout
from rin_hw.gateware.memory.ram import Ram
from rin_hw.link.camera import ATTENTION, START, Command


class Reporter(wiring.Component):
    """A message is the start byte, then a record or the answer to a command, and a CRC.

    Ports:
        commands: bytes from the computer.
        records, dump: from the pipeline.
        capture, pattern: a frame is wanted, and whether of the test pattern.
        bytes: to the transmitters.
        in_record: those are of a record. `past_start` is set from its second byte.

    Latency: a message leaves once the one before it has.
    Throughput: a FieldSender's.
    """

    def __init__(self, card: bytes, *, memory: RamLayout) -> None:
        self._card, self._memory = card, memory
        super().__init__(
            {
                "commands": In(flow(8)),
                "records": In(stream.Signature(RECORD)),
                "dump": In(stream.Signature(PIXEL)),
                "bytes": Out(stream.Signature(8)),
                **dict.fromkeys(("capture", "pattern", "in_record", "past_start"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32.create()
        m.submodules.card = card = Ram(self._memory, self._card)
        identify, of_frame = Signal(name="identify"), Signal(name="of_frame")
        fields = {
            "start": Const(START, 8),
            "record": self.records.payload.as_value(),
            "command": Cat(Mux(of_frame, Command.CAPTURE, Command.IDENTIFY), Const(0, 8))[:8],
            "card": card.read.data,
            "pixel": self.dump.p.data,
            "check": crc.crc,
        }
        lengths = {name: len(contents) // 8 for name, contents in fields.items()}
        m.submodules.sender = sender = FieldSender(lengths)
        wiring.connect(m, sender.bytes, wiring.flipped(self.bytes))
        m.d.comb += sender.contents.eq(Cat(fields.values()))
        card_ends = register(m, card.read.address == len(self._card) - 1, "card_ends")
        # A record comes from across the chip, which leaves no time to choose a state by it.
        has_record = delay_strobe(m, self.records.valid & ~self.records.ready, REGISTER, "waiting")

        # A state with the name of a field sends that field.
        with m.FSM() as machine:
            with m.State("idle"):
                m.d.comb += crc.start.eq(1)
                m.d.sync += [card.read.address.eq(0), of_frame.eq(self.dump.valid)]
                m.d.sync += self.in_record.eq(has_record & ~identify)
                with m.If(has_record | self.dump.valid | identify):
                    m.next = "start"
            with m.State("start"), m.If(sender.done):
                m.next = "command"
                with m.If(self.in_record):
                    m.next = "record"
            with m.State("record"), m.If(sender.done):
                m.next = "check"
            with m.State("command"), m.If(sender.done):
                m.next = "await_card"
                with m.If(of_frame):
                    m.next = "await_pixel"
            with m.State("await_card"):
                m.d.sync += identify.eq(0)
                m.next = "card"
            with m.State("card"), m.If(sender.done):
                m.d.sync += card.read.address.eq(card.read.address + 1)
                m.next = "await_card"
                with m.If(card_ends):
                    m.next = "check"
            with m.State("await_pixel"), m.If(self.dump.valid):
                m.next = "pixel"
            with m.State("pixel"), m.If(sender.done):
                m.d.comb += self.dump.ready.eq(1)
                m.next = "await_pixel"
                with m.If(self.dump.p.last):
                    m.d.sync += [self.capture.eq(0), self.pattern.eq(0)]
                    m.next = "check"
            with m.State("check"), m.If(sender.done):
                m.next = "finish"
            with m.State("finish"):
                m.d.comb += self.records.ready.eq(self.in_record)
                m.next = "idle"
        m.d.comb += [sender.wanted[name].eq(machine.ongoing(name)) for name in fields]
        m.d.comb += self.past_start.eq(sender.wanted.record | sender.wanted.check)

        covered = ~sender.wanted.start & ~sender.wanted.check
        m.d.sync += crc.valid.eq(self.bytes.valid & self.bytes.ready & covered)
        m.d.comb += crc.data.eq(self.bytes.payload)
        self._obey(m, identify)
        return m

    def _obey(self, m: Module, identify: Value) -> None:
        """Any command ends the test pattern, in case the program that asked for it has gone."""
        byte, attentive = self.commands.payload, Signal(name="attentive")
        with m.If(self.commands.valid):
            m.d.sync += attentive.eq(byte == ATTENTION)
            with m.If(attentive & byte.matches(*map(int, Command))):
                m.d.sync += [
                    identify.eq(byte == Command.IDENTIFY),
                    self.capture.eq(byte != Command.IDENTIFY),
                    self.pattern.eq(byte == Command.CAPTURE_PATTERN),
                ]
