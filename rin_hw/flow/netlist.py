"""The netlist that goes to nextpnr, as Verilog that the serial driver can run."""

from importlib.resources import files
from pathlib import Path

from rin_hw.boards import Board
from rin_hw.boards.sensors.wiring import Wiring
from rin_hw.flow.implement import Netlist
from rin_hw.flow.tools import run_yosys
from rin_hw.flow.verilog import cell_models
from rin_hw.gateware.chip.camera_pins import resource_name
from rin_hw.sim.verilator import compile_driver
from rin_hw.support.cache import cached_folder
from rin_hw.support.errors import InputError

NETLIST_MODULE = "rin_netlist"
TO_VERILOG = [
    # Verilator is slow to compile thousands of instances of a model. So each cell that has one
    # becomes that model's gates, with its constants worked in.
    "proc",
    "flatten",
    "techmap A:top",
    "opt_expr -mux_bool",
    "opt_merge",
    # Names and buses only slow it down.
    "splitnets A:top",
    "opt_clean -purge A:top",
    "rename -hide A:top",
    "write_verilog -noattr netlist.v",
]
_WITH_LOGIC_MODELS = [
    "delete =SB_LUT4 =SB_CARRY =SB_DFF*",
    "read_verilog -defer -DNO_ICE40_DEFAULT_ASSIGNMENTS +/ice40/cells_sim.v",
    "hierarchy -top top",
]
"""Memories and multipliers stay black boxes, whose models Verilator reads itself."""
_SCRIPT = [
    "read_json top.json",
    "hierarchy -top top -purge_lib",
    "chtype -map SB_IO stand_in_pin",
    "chtype -map SB_PLL40_PAD stand_in_pll",
    "chtype -map SB_PLL40_CORE stand_in_pll",
    *_WITH_LOGIC_MODELS,
    *TO_VERILOG,
]


def require_cell_models(board: Board | None) -> Board:
    if board is None:
        raise InputError("--level netlist needs --board, since a netlist is made for one chip")
    if board.family.cell_models is None:
        raise InputError(
            f"--level netlist cannot work on {board.name}: Yosys has no simulation model of the "
            f"{board.family.name} multipliers and block RAM; "
            "--level rtl runs the Verilog that is synthesised"
        )
    return board


def netlist_verilog(
    board: Board, netlist: Netlist, *, flash: bool, camera: Wiring | None = None
) -> str:
    def fill(folder: Path) -> None:
        run_yosys(_SCRIPT, folder, borrowing=[netlist.folder / "top.json"])

    cells = (
        cached_folder("netlist-verilog", [_SCRIPT, netlist.folder.name], fill) / "netlist.v"
    ).read_text()
    stand_ins = files("rin_hw.sim").joinpath(f"{board.family.name}_stand_ins.v").read_text()
    around = camera_harness("top", board, camera) if camera else harness("top", board, flash=flash)
    return cell_models(board.family) + stand_ins + cells + around


def compile_netlist(driver: str, verilog: str) -> Path:
    """The program that runs a netlist in its harness. Optimising gates costs more than it saves."""
    return compile_driver(driver, verilog, NETLIST_MODULE, effort=0, pins_only=True)


def _harness_wires(board: Board, *, flash: bool) -> dict[str, str]:
    """The wire of the harness for each pin that it uses, by Amaranth's name for that pin."""
    clock = f"{board.platform.default_clk}_0"
    wires = {clock: "clock_pin", "uart_0__rx": "rx_pin", "uart_0__tx": "tx"}
    if flash:
        spi = {"cs": "deselect", "clk": "flash__clock", "copi": "flash__copi", "cipo": "cipo_pin"}
        wires |= {f"spi_flash_1x_0__{pin}": wire for pin, wire in spi.items()}
    return wires


def harness(chip: str, board: Board, *, flash: bool) -> str:
    """Gives the module `chip` the ports that the serial driver expects."""
    pins = _harness_wires(board, flash=flash)
    return f"""
module {NETLIST_MODULE}(
    input clk, rst, rx, flash__cipo,
    output tx, flash__select, flash__clock, flash__copi, output [1:0] leds
);
    wire clock_pin = clk, rx_pin = rx, cipo_pin = flash__cipo, deselect;
    {chip} chip({", ".join(f".{pin}__io({wire})" for pin, wire in pins.items())});
    assign flash__select = !deselect;
    assign leds = 0;
endmodule
"""


def camera_harness(chip: str, board: Board, wiring: Wiring) -> str:
    """The same for the camera driver. The I2C wires are pulled up, and either end may pull down."""
    pins = _harness_wires(board, flash=False)
    pins |= {f"{resource_name(signal)}_0": f"{signal}_pin" for signal in wiring.pins}
    widths = {signal: len(names) for signal, names in wiring.pins.items()}
    driven = {"xclk": 0, "records": 1, "strobe": 0, "classes": 0}
    outputs = (
        f"{name} = {f'{name}_pin' if name in widths else idle}" for name, idle in driven.items()
    )
    wires = (f"wire [{width - 1}:0] {signal}_pin;" for signal, width in widths.items())
    return f"""
module {NETLIST_MODULE}(
    input clk, rst, rx, ready, i2c__sda, input [10:0] bus,
    output tx, xclk, records, strobe, i2c__scl_low, i2c__sda_low,
    output [7:0] classes, output [1:0] leds
);
    wire clock_pin = clk, rx_pin = rx;
    {" ".join(wires)}
    pullup(scl_pin), (sda_pin);
    assign sda_pin = i2c__sda ? 1'bz : 1'b0;
    assign {{data_pin, vsync_pin, href_pin, pclk_pin}} = bus;
    {"assign ready_pin = ready;" if wiring.ready else ""}
    {chip} chip({", ".join(f".{pin}__io({wire})" for pin, wire in pins.items())});
    assign i2c__scl_low = !scl_pin, i2c__sda_low = !sda_pin, leds = 0;
    assign {", ".join(outputs)};
endmodule
"""
