"""The backbone and cyclic predictor, with one requantiser, from features to the score table."""

import cocotb
import numpy as np
from cocotb.triggers import FallingEdge

from rin_hw.golden.arithmetic import SCORE_BITS
from rin_hw.golden.random_model import random_pictures
from rin_hw.sim.benches.common import (
    NETWORK,
    SETTINGS,
    Dut,
    golden_stages,
    pack,
    serve_reads,
    start,
    unpack,
)


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def scores_equal_the_golden_model(dut: Dut) -> None:
    lanes, stride = SETTINGS["lanes"], SETTINGS["score_stride"]
    passes = NETWORK.orientations // lanes
    await start(dut, dut.features__full, dut.scores__release)
    words: list[int] = []
    cocotb.start_soon(serve_reads(dut, "features__read", words))
    golden = golden_stages(random_pictures(NETWORK, 3))
    for features, expected in zip(golden["gabor"], golden["scores"], strict=True):
        for one_pass in features.reshape(lanes, passes, -1).transpose(1, 2, 0):
            words[:] = [pack(word, 8) for word in one_pass]
            dut.features__full.value = 1
            while not dut.features__release.value:
                await FallingEdge(dut.clk)
                assert not dut.collision.value
            await FallingEdge(dut.clk)
            dut.features__full.value = 0
        while not dut.scores__full.value:
            await FallingEdge(dut.clk)
        table = np.zeros((lanes, passes, NETWORK.classes), int)
        for lane, pass_index, index in np.ndindex(table.shape):
            dut.scores__read__address.value = (pass_index * stride + index) * lanes + lane
            await FallingEdge(dut.clk)
            (table[lane, pass_index, index],) = unpack(dut.scores__read__data.value, 1, SCORE_BITS)
        np.testing.assert_array_equal(table.ravel(), expected.ravel())
        dut.scores__release.value = 1
        await FallingEdge(dut.clk)
        dut.scores__release.value = 0
