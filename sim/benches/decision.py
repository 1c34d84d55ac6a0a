"""The decision unit, on tables full of ties, extremes and negative peaks. One requantiser."""

import cocotb
import numpy as np
from cocotb.triggers import FallingEdge, RisingEdge

from rin_hw.golden.arithmetic import SCORE_BITS, SCORE_RANGE
from rin_hw.golden.decision import BAD_FRAME, decide
from rin_hw.sim.benches.common import (
    MODEL,
    NETWORK,
    SETTINGS,
    Dut,
    pack,
    receive_answer,
    serve_reads,
    start,
)


def _tables() -> list[np.ndarray]:
    rng, shape = np.random.default_rng(0), (NETWORK.orientations, NETWORK.classes)
    low, high = SCORE_RANGE
    threshold = MODEL.readout.reject_below
    palettes = [
        [low],
        [high],
        [0],
        [low, high],
        [-2, -1],
        [-1, 0, 1],
        [low, threshold - 1, threshold],
    ]
    tables = [rng.choice(palette, shape) for palette in palettes for _ in palette]
    for place in np.ndindex(shape):
        table = rng.integers(low, 0, shape) // rng.choice([1, 700]) + rng.choice([0, 1000])
        table[place] = rng.choice([table.max(), table.max() + 1, threshold, threshold - 1, high])
        tables.append(table)
    return [*tables, *rng.integers(low, high, (30, *shape))]


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def results_equal_the_golden_model(dut: Dut) -> None:
    lanes, stride = SETTINGS["lanes"], SETTINGS["score_stride"]
    await start(dut, dut.scores__full, dut.results__ready)
    words: list[int] = []
    cocotb.start_soon(serve_reads(dut, "scores__read", words))
    for number, table in enumerate(_tables()):
        padded = np.pad(
            table, [(0, 0), (0, stride - NETWORK.classes)], constant_values=SCORE_RANGE[1]
        )
        words[:] = [pack([score], SCORE_BITS) for score in padded.reshape(lanes, -1).T.ravel()]
        bad = number % 17 == 16
        dut.scores__full.value, dut.scores__bad.value = 1, bad
        answer = cocotb.start_soon(receive_answer(dut, stall=0.3, port="monitor"))
        await RisingEdge(dut.scores__release)
        await FallingEdge(dut.clk)
        dut.scores__full.value = 0
        scores, result = await answer
        np.testing.assert_array_equal(scores, table)
        assert result == (BAD_FRAME if bad else decide(MODEL.readout, table[None])[0]), table
