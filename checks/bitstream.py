"""Takes the finished iCEBreaker bitstream apart, runs it through its serial pins, and times it.

python -m checks.bitstream [--model mnist] [--pictures examples/digits.npz] [--count 8]
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from checks.disassembly import disassemble, icestorm
from rin_hw.boards import BOARDS
from rin_hw.flow.builder import build, close_timing
from rin_hw.flow.emulator import through_pins
from rin_hw.flow.netlist import compile_netlist, harness
from rin_hw.flow.verilog import cell_models
from rin_hw.golden.model import Model
from rin_hw.golden.model_file import load_model
from rin_hw.golden.reference import score_tables
from rin_hw.planner.search import best_plan
from rin_hw.planner.targets import Wish
from rin_hw.sim.compare import output_difference
from rin_hw.support.errors import Mismatch

BOARD, WISH = BOARDS["icebreaker"], Wish(mode="multiplexed")
_PLL = re.compile(r"SB_PLL40_PAD #\(.*?\);", re.S)


def _without_pll(chip: str, clock_pin: str) -> tuple[str, float]:
    """The driver supplies the clock itself. Also gives the frequency that the PLL was set to."""
    (pll,) = _PLL.findall(chip)
    setting = dict(re.findall(r"\.(\w+)\((?:\d+'b)?(\w+)\)", pll))
    divr, divf, divq = (int(setting[name], 2) for name in ("DIVR", "DIVF", "DIVQ"))
    clock_hz = BOARD.platform().default_clk_frequency / (divr + 1) * (divf + 1) / 2**divq
    stand_in = f"assign {setting['PLLOUTGLOBAL']} = {clock_pin}, {setting['LOCK']} = 1;"
    return chip.replace(pll, stand_in), clock_hz


def check_bitstream(model: Model, pictures: np.ndarray) -> float:
    """Returns icetime's slack in ns. Any difference from the golden model is a Mismatch."""
    plan, package = best_plan(model, BOARD, WISH), BOARD.platform.package.lower()
    link, netlist, _ = close_timing(plan, None)
    with TemporaryDirectory() as scratch:
        asc, pins = Path(scratch, "rin.asc"), netlist.folder / "top.pcf"
        bitstream = Path(build(model, BOARD, WISH, None, Path(scratch))["bitstream"])
        flash = bitstream.read_bytes()
        icestorm("iceunpack", bitstream, asc)
        chip = disassemble(asc, pins, package)
        timing = icestorm("icetime", "-d", "up5k", "-P", package, "-t", asc)

    chip, clock_hz = _without_pll(chip, f"{BOARD.platform.default_clk}_0__io")
    if clock_hz != link.clock_hz:
        raise Mismatch(f"the PLL makes {clock_hz:g} Hz, and the design needs {link.clock_hz:g}")
    outside = harness("chip", BOARD, flash=plan.design.weights_in_flash)
    verilog = cell_models(BOARD.family) + chip + outside
    program = compile_netlist("serial_driver", verilog)
    answers = through_pins(program, plan, link, pictures, flash)
    for index, each in enumerate(zip(score_tables(model, pictures), *answers, strict=True)):
        if difference := output_difference(model, *each):
            raise Mismatch(f"picture {index}: {difference}")
    (delay_ns,) = re.findall(r"Total path delay: ([\d.]+) ns", timing)
    return 1e9 / clock_hz - float(delay_ns)


def main(
    model: str = "mnist", pictures: Path = Path("examples/digits.npz"), count: int = 8
) -> None:
    """PICTURES is an .npz whose `x` is at the model's own size."""
    loaded = load_model(model)
    pixels = np.load(pictures)["x"][:count].reshape(-1, *loaded.network.picture_shape)
    slack_ns = check_bitstream(loaded, pixels)
    print(f"{len(pixels)} pictures agree; icetime leaves {slack_ns:.2f} ns to spare")
    raise typer.Exit(slack_ns < 0)


if __name__ == "__main__":
    typer.run(main)
