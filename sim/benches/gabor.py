"""The Gabor unit, on planes that reach both ends of every sum."""

import random

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, FallingEdge

from rin_hw.golden.reference import gabor_features
from rin_hw.sim.benches.common import MODEL, NETWORK, SETTINGS, Dut, start


@cocotb.test(timeout_time=2, timeout_unit="ms")
@cocotb.parametrize(idle=[0, 0.3])
async def features_equal_the_golden_model(dut: Dut, idle: float) -> None:
    await start(dut, dut.samples__valid)
    shape = (1, 1, NETWORK.grid, NETWORK.grid, NETWORK.colours)
    rng = np.random.default_rng(0)
    stripes = [
        np.broadcast_to(255 * rng.integers(0, 2, (NETWORK.grid, 1)), shape) for _ in range(3)
    ]
    planes = np.concatenate([rng.integers(0, 256, shape), np.full(shape, 255), *stripes])
    got = []

    async def collect() -> None:
        while True:
            await FallingEdge(dut.clk)
            assert not dut.collision.value
            if dut.features__valid.value:
                got.append(dut.features__payload.value.to_signed())

    cocotb.start_soon(collect())
    for sample in np.moveaxis(planes, -1, 1).ravel().tolist():
        dut.samples__valid.value, dut.samples__payload.value = 1, sample
        for _ in range(SETTINGS["sample_cycles"] + (random.random() < idle)):
            await FallingEdge(dut.clk)
            dut.samples__valid.value = 0
    await ClockCycles(dut.clk, 50)
    features = gabor_features(NETWORK, MODEL.gabor, planes)
    by_colour = features.reshape(len(planes), NETWORK.features.side**2, NETWORK.colours, -1)
    assert got == by_colour.swapaxes(1, 2).ravel().tolist()
