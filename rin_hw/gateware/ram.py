"""A memory of any shape, made of the blocks of an FPGA family."""

from collections.abc import Sequence
from itertools import count

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from rin_hw.boards.primitives import Primitives
from rin_hw.gateware.pipeline import delay, whichever
from rin_hw.gateware.tiling import Column, RamShape, Row, tile

RAM_PREFIX, ROM_PREFIX = "ram_tile", "rom_tile"


def read_latency(pipelined: bool) -> int:
    return 3 if pipelined else 1


def write_port(shape: RamShape) -> wiring.Signature:
    return wiring.Signature(
        {
            "address": Out(range(shape.depth)),
            "data": Out(shape.lanes * shape.bits),
            "lanes": Out(shape.lanes),
        }
    )


def read_port(shape: RamShape) -> wiring.Signature:
    """`data` follows `address` by `read_latency`. `wanted` marks the reads that will be used."""
    return wiring.Signature(
        {
            "address": Out(range(shape.depth)),
            "wanted": Out(1),
            "data": In(shape.lanes * shape.bits),
        }
    )


def rows_of(shape: RamShape, primitives: Primitives, *, large: bool) -> tuple[Row, ...]:
    if large:
        return tile(shape, (primitives.large_mode,), 8)
    if primitives.block_modes:
        return tile(shape, primitives.block_modes, primitives.block_byte)
    whole = Column(range(shape.lanes), range(shape.bits))
    return (Row(0, 1 << ceil_log2(shape.depth), (whole,)),)


class Ram(wiring.Component):
    """One write port and one read port, or a ROM if given `contents`.

    If `pipelined`, for blocks that lie far apart, a write lands a cycle later, and a read is
    registered both before and after the choice of block.

    The blocks leave a read undefined if it meets a write, and logic to hide that is costly. So
    users must avoid it, and `collision` lets a simulation check that they do.
    """

    def __init__(
        self,
        shape: RamShape,
        primitives: Primitives,
        *,
        large: bool = False,
        pipelined: bool = False,
        contents: Sequence[int] | None = None,
    ) -> None:
        self._shape, self._primitives = shape, primitives
        self._large, self._pipelined, self._contents = large, pipelined, contents
        super().__init__(
            {"write": In(write_port(shape)), "read": In(read_port(shape)), "collision": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        shape, read, write = self._shape, self.read, self.write
        stages = int(self._pipelined)
        if self._pipelined:
            write = write_port(shape).create(path=("held",))
            for name in write.signature.members:
                m.d.sync += getattr(write, name).eq(getattr(self.write, name))
        self._write = write
        writing = write.lanes.any()
        clash = 1 if shape.single_port else read.address == write.address
        m.d.comb += self.collision.eq(writing & read.wanted & clash)

        self._numbers = count()
        rows = rows_of(shape, self._primitives, large=self._large)
        words = []
        for row in rows:
            word = Signal.like(read.data, name="word")
            for column in row.columns:
                data, loaded = (self._slices(whole, column) for whole in (write.data, word))
                enables = Cat(
                    write.lanes[lane] & self._holds(rows, row, write.address)
                    for lane in column.lanes
                )
                if self._large:
                    stored = self._large_block(m, row, data, enables)
                else:
                    stored = self._block(m, row, column, data, enables)
                m.d.comb += Cat(loaded).eq(stored)
            words.append(delay(m, word, stages, "fetched"))
        chosen = words[0]
        if len(rows) > 1:
            hits = [self._holds(rows, row, read.address) for row in rows]
            chosen = whichever([delay(m, hit, 1 + stages, "hit") for hit in hits], words)
        m.d.comb += read.data.eq(delay(m, chosen, stages, "chosen"))
        return m

    def _slices(self, word: Value, column: Column) -> list[Value]:
        bits = slice(column.bits.start, column.bits.stop)
        return [word.word_select(lane, self._shape.bits)[bits] for lane in column.lanes]

    @staticmethod
    def _holds(rows: Sequence[Row], row: Row, address: Value) -> Value:
        if len(rows) == 1:
            return Const(1)
        return address[ceil_log2(row.depth) :] == row.start // row.depth

    def _block(
        self, m: Module, row: Row, column: Column, data: list[Value], enables: Value
    ) -> Value:
        depth = max(2, min(row.depth, self._shape.depth - row.start))
        attrs: dict[str, object] = {"no_rw_check": 1}
        if self._primitives.block_modes:
            attrs["ram_style"] = "block"
        init = []
        if contents := self._contents:
            # Repeating the contents keeps a short last row from being optimised into constants.
            depth = row.depth if row.start else depth
            words = (contents[(row.start + word) % len(contents)] for word in range(depth))
            init = [word >> column.bits.start & (1 << len(column.bits)) - 1 for word in words]
        memory = Memory(shape=len(Cat(data)), depth=depth, init=init, attrs=attrs)
        m.submodules[f"{ROM_PREFIX if contents else RAM_PREFIX}{next(self._numbers)}"] = memory
        if not contents:
            port = memory.write_port(granularity=len(column.bits))
            m.d.comb += [
                port.addr.eq(self._write.address),
                port.data.eq(Cat(data)),
                port.en.eq(enables),
            ]
        port = memory.read_port()
        m.d.comb += port.addr.eq(self.read.address)
        return port.data

    def _large_block(self, m: Module, row: Row, data: list[Value], enables: Value) -> Value:
        lane_bytes = -(-len(data[0]) // 8)
        address, padded, byte_enables = Signal(range(row.depth)), Signal(16), Signal(2)
        with m.If(self._write.lanes.any()):
            m.d.comb += address.eq(self._write.address)
        with m.Else():
            m.d.comb += address.eq(self.read.address)
        m.d.comb += [
            padded.word_select(lane, 8 * lane_bytes).eq(bits) for lane, bits in enumerate(data)
        ]
        m.d.comb += byte_enables.eq(Cat(enable.replicate(lane_bytes) for enable in enables))
        stored = self._primitives.large_ram(m, address, padded, byte_enables)
        return Cat(stored[8 * lane_bytes * lane :][: len(bits)] for lane, bits in enumerate(data))
