"""From Verilog to a routed design and a bitstream. Each stage is cached on its own inputs."""

import inspect
import json
from pathlib import Path
from typing import NamedTuple

from rin_hw.boards import Board
from rin_hw.boards.family import Resources
from rin_hw.boards.sensors.wiring import Wiring
from rin_hw.flow import timing
from rin_hw.flow.memory_files import with_memory_files
from rin_hw.flow.tools import run_tool, run_yosys, tool_version
from rin_hw.flow.verilog import explicit_names_only
from rin_hw.gateware.chip.top import Top
from rin_hw.support.cache import cached_folder
from rin_hw.support.errors import JobError
from rin_hw.support.files import write_sources
from rin_hw.support.progress import report


class Netlist(NamedTuple):
    folder: Path
    """Holds top.json, which goes to nextpnr, and the pin constraints."""
    clock_hz: float


class Routed(NamedTuple):
    folder: Path
    seed: int
    fmax_mhz: float
    used: Resources

    def slack_ns(self, clock_hz: float) -> float:
        return 1e9 / clock_hz - 1e3 / self.fmax_mhz


def synthesise(
    board: Board, verilog: str, clock_hz: float, *, flash: bool, camera: Wiring | None = None
) -> Netlist:
    family = board.family
    with explicit_names_only():
        top = Top(board, clock_hz, flash=flash, camera=camera)
        plan = board.platform().prepare(top, name="top", emit_src=False)
    sources = {
        name: text for name, text in plan.files.items() if name in ("top.il", "top.pcf", "top.lpf")
    }
    sources |= {"serial.v": verilog} | with_memory_files("quick.v", verilog)
    script = [
        "read_verilog quick.v",
        "read_rtlil top.il",
        f"{family.synthesis} -top top -json top.json",
    ]

    def fill(folder: Path) -> None:
        report("Synthesising")
        write_sources(folder, sources)
        run_yosys(script, folder)
        design = json.loads((folder / "top.json").read_bytes())
        family.improve_netlist(design["modules"]["top"])
        (folder / "top.json").write_text(json.dumps(design))
        if unregistered := family.unregistered_cells(design["modules"]["top"]["cells"]):
            raise JobError(
                f"{unregistered[0]} lacks its registers, so its timing cannot be checked"
            )

    improver = Path(inspect.getfile(family.improve_netlist)).read_bytes()
    inputs = [tool_version("yosys"), script, sources, improver]
    return Netlist(cached_folder("netlist", inputs, fill), clock_hz)


def place_and_route(board: Board, netlist: Netlist, seed: int) -> Routed:
    family = board.family
    tool = f"nextpnr-{family.name}"
    mhz = netlist.clock_hz / 1e6
    arguments = [*family.place_arguments(board.platform()), "routed", "--json", "top.json"]
    arguments += ["--freq", str(mhz), "--seed", str(seed), "--timing-allow-fail"]
    arguments += ["--quiet", "--log", "nextpnr.log", "--report", "nextpnr.json"]
    if family.untimed_cell:
        arguments += ["--sdf", "delays.sdf"]

    def fill(folder: Path) -> None:
        report(f"Placing and routing for {mhz:g} MHz with seed {seed}")
        run_tool(tool, arguments, folder, borrowing=netlist.folder.glob("top.*"))
        findings = json.loads((folder / "nextpnr.json").read_bytes())
        # The oscillator clocks nothing but the PLL, so every figure is for the one real clock.
        fmax = min(clock["achieved"] for clock in findings["fmax"].values())
        if family.untimed_cell:
            sdf = folder / "delays.sdf"
            path_ns = timing.longest_path_ns(
                sdf.read_text(), family.untimed_cell, family.untimed_cell_ns
            )
            fmax = min(fmax, 1000 / path_ns)
            sdf.unlink()
        used = [findings["utilization"][cell]["used"] for cell in family.nextpnr_cells]
        (folder / "outcome.json").write_text(json.dumps([fmax, used]))

    correction = [family.untimed_cell, family.untimed_cell_ns, inspect.getsource(timing)]
    inputs = [tool_version(tool), arguments, correction, netlist.folder.name]
    folder = cached_folder("routed", inputs, fill)
    fmax, used = json.loads((folder / "outcome.json").read_bytes())
    return Routed(folder, seed, fmax, Resources(*used))


def pack(board: Board, routed: Routed) -> bytes:
    family = board.family
    arguments = family.pack_arguments("routed", "bitstream")

    def fill(folder: Path) -> None:
        report("Packing the bitstream")
        run_tool(family.pack_tool, arguments, folder, borrowing=[routed.folder / "routed"])

    inputs = [tool_version(family.pack_tool), arguments, routed.folder.name]
    return (cached_folder("bitstream", inputs, fill) / "bitstream").read_bytes()
