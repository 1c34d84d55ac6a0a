"""The exported core, driven by cocotbext-axi."""

import random
from collections.abc import Iterator

import cocotb
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from rin_hw.golden.decision import BAD_FRAME, decide
from rin_hw.golden.random_model import random_pictures
from rin_hw.golden.reference import score_tables
from rin_hw.sim.benches.common import MODEL, NETWORK, Dut, start


def _pauses(longest: int) -> Iterator[bool]:
    while True:
        yield from [True] * random.randint(0, longest)
        yield False


@cocotb.test(timeout_time=5, timeout_unit="ms")
@cocotb.parametrize(idle=[0, 3], back_pressure=[0, 4000])
async def every_frame_gets_its_result(dut: Dut, idle: int, back_pressure: int) -> None:
    await start(dut, dut.s_axis_tvalid)
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk)
    source.log.disabled = sink.log.disabled = True
    source.set_pause_generator(_pauses(idle))
    sink.set_pause_generator(_pauses(back_pressure))

    pictures = random_pictures(NETWORK, 3)
    a, b, c = (picture.tobytes() for picture in pictures)
    good = decide(MODEL.readout, score_tables(MODEL, pictures))
    for frame in (a, b[:-1], b, c + b"\0", c):
        await source.send(frame)
    for expected in (good[0], BAD_FRAME, good[1], BAD_FRAME, good[2]):
        assert bytes((await sink.recv()).tdata) == expected.tobytes()
    await ClockCycles(dut.clk, 3000)
    assert source.idle() and sink.empty() and not dut.m_axis_tvalid.value
