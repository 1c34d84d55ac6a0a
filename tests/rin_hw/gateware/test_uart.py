import pytest
from amaranth.sim import Simulator

from rin_hw.gateware.link.uart import UartReceiver, UartTransmitter

MESSAGE = [0x00, 0xFF, 0x55, 0x80, 0x7F, 0x01, 0xAA, 0x00, 0x00, 0xA5] * 2
LEVELS = [level for byte in MESSAGE for level in (0, *(byte >> bit & 1 for bit in range(8)), 1)]
RATIOS = [4, 4.2, 4.5, 5, 45 / 8, 75 / 12, 100 / 12, 100 / 3]


def simulate(unit, bench):
    simulator = Simulator(unit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize("error", [-0.02, 0, 0.02])
@pytest.mark.parametrize("cycles_per_bit", RATIOS)
def test_the_receiver_bears_two_percent_of_baud_error(cycles_per_bit, error):
    unit, got = UartReceiver(cycles_per_bit), []
    line = [1, *LEVELS, 1, 1]

    async def bench(context):
        bit_cycles = cycles_per_bit / (1 + error)
        for cycle in range(int(len(line) * bit_cycles)):
            context.set(unit.rx, line[int(cycle / bit_cycles)])
            await context.tick()
            if context.get(unit.bytes.valid):
                got.append(context.get(unit.bytes.payload))

    simulate(unit, bench)
    assert got == MESSAGE


@pytest.mark.parametrize("cycles_per_bit", RATIOS)
def test_the_transmitter_keeps_each_edge_within_a_cycle(cycles_per_bit):
    unit, line = UartTransmitter(cycles_per_bit), []

    async def bench(context):
        context.set(unit.bytes.payload, 0x55)
        for cycle in range(int(12 * cycles_per_bit)):
            context.set(unit.bytes.valid, cycle == 0)
            await context.tick()
            line.append(context.get(unit.tx))

    simulate(unit, bench)
    edges = [cycle for cycle in range(1, len(line)) if line[cycle] != line[cycle - 1]]
    assert len(edges) == 10
    assert all(abs(edge - edges[0] - bit * cycles_per_bit) <= 1.2 for bit, edge in enumerate(edges))
