"""The longest path of a routed design, from nextpnr's SDF file, with the DSP's delay put back."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

_CELL = re.compile(r'\(CELLTYPE "([^"]*)"\)\s*\(INSTANCE ([^\n]*)\)\n')
_WORST = r"\(\d+:\d+:(\d+)\)"
_WIRE = re.compile(rf"\(INTERCONNECT (\S+) (\S+) {_WORST}")
_ARC = re.compile(rf"\(IOPATH (\S+) (\S+) {_WORST}")
_SETUP = re.compile(rf"\(SETUPHOLD \(\w+ (\S+)\) \(\w+ (\S+)\) {_WORST}")
_CLOCK_PINS = {"CLK", "RCLK", "WCLK", "CLOCK"}


def longest_path_ns(sdf: str, late_cell: str, late_ns: float) -> float:
    """From register to register, where paths that leave a `late_cell` start `late_ns` later."""
    drivers: dict[str, dict[str, int]] = defaultdict(dict)
    for source, sink, picoseconds in _WIRE.findall(sdf):
        drivers[sink][source] = int(picoseconds)
    arrival: dict[str, float] = {}
    setup = {}
    _, *cells = _CELL.split(sdf)
    for kind, name, body in zip(cells[::3], cells[1::3], cells[2::3], strict=True):
        for source, sink, picoseconds in _ARC.findall(body):
            if source in _CLOCK_PINS:
                arrival[f"{name}/{sink}"] = int(picoseconds) + 1000 * late_ns * (kind == late_cell)
            else:
                drivers[f"{name}/{sink}"][f"{name}/{source}"] = int(picoseconds)
        for pin, _, picoseconds in _SETUP.findall(body):
            setup[f"{name}/{pin}"] = int(picoseconds)

    for pin in TopologicalSorter(drivers).static_order():
        times = [
            arrival[source] + delay for source, delay in drivers[pin].items() if source in arrival
        ]
        if times:
            arrival[pin] = max(*times, arrival.get(pin, 0))
    return max(arrival[pin] + margin for pin, margin in setup.items() if pin in arrival) / 1000
