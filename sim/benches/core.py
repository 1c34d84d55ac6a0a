"""The whole core, under random stalls on both sides, bad frames and resets."""

import random

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge

from rin_hw.golden.decision import BAD_FRAME
from rin_hw.golden.random_model import random_pictures
from rin_hw.golden.reference import score_tables
from rin_hw.sim.benches.common import MODEL, NETWORK, Dut, receive_answer, reset, send_frame, start
from rin_hw.sim.compare import output_difference


async def _start(dut: Dut) -> None:
    async def forbid_collisions() -> None:
        await RisingEdge(dut.collision)
        raise AssertionError("a memory was read while it was written")

    await start(dut, dut.pixels__valid, dut.results__ready, dut.tap__hold)
    cocotb.start_soon(forbid_collisions())


async def _check(dut: Dut, frames: list[bytes], idle: float, stall: float, pause: int = 1) -> None:
    async def send() -> None:
        for frame in frames:
            await send_frame(dut, frame, idle)

    cocotb.start_soon(send())
    dut.tap__hold.value = 1
    await _wait(dut, pause)
    for frame in frames:
        scores, result = await receive_answer(dut, stall)
        if len(frame) == NETWORK.picture_bytes:
            picture = np.frombuffer(frame, np.uint8).reshape(1, *NETWORK.picture_shape)
            assert output_difference(MODEL, score_tables(MODEL, picture)[0], scores, result) is None
        else:
            assert result == BAD_FRAME
    await _wait(dut, 10)
    assert not int(dut.busy.value), "something is left over"


async def _wait(dut: Dut, cycles: int) -> None:
    await ClockCycles(dut.clk, cycles, FallingEdge)


def _frames(count: int, seed: int) -> list[bytes]:
    return [picture.tobytes() for picture in random_pictures(NETWORK, count, seed)]


@cocotb.test(timeout_time=2, timeout_unit="ms")
@cocotb.parametrize(idle=[0, 0.7], stall=[0, 0.9])
async def answers_survive_stalls(dut: Dut, idle: float, stall: float) -> None:
    await _start(dut)
    await _check(dut, _frames(4, 1), idle, stall)


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def a_long_stall_fills_every_stage_and_loses_nothing(dut: Dut) -> None:
    await _start(dut)
    await _check(dut, _frames(6, 2), 0, 0, pause=20_000)


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def a_frame_of_the_wrong_length_is_flagged_and_the_next_is_right(dut: Dut) -> None:
    await _start(dut)
    a, b, c, d = _frames(4, 3)
    await _check(dut, [a[:-1], a, b + b"\1", b, c + c, c, d[:1], d], 0.1, 0.1)


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def one_cycle_of_reset_clears_any_state(dut: Dut) -> None:
    await _start(dut)
    for seed in range(12):
        first, second = _frames(2, seed)
        dut.tap__hold.value = 0
        await send_frame(dut, first)
        await _wait(dut, random.randrange(1, 1500))
        if seed % 2:
            await send_frame(dut, second[: random.randrange(len(second))], end=False)
        await reset(dut)
        await _check(dut, [second], 0, 0)
