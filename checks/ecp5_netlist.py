"""A design as it goes to nextpnr for an ECP5, in Verilog that can be run."""

import json
from pathlib import Path

from rin_hw.boards import ECP5
from rin_hw.boards.ecp5_blocks import Cell
from rin_hw.flow.memory_files import with_memory_files
from rin_hw.flow.netlist import TO_VERILOG
from rin_hw.flow.tools import run_yosys
from rin_hw.support.files import write_sources


def _pins(name: str, count: int) -> str:
    return ", ".join(f"{name}{bit}" for bit in reversed(range(count)))


def _stage(register: str, name: str, bits: int, value: str) -> str:
    return f"""
    parameter REG_{register}_CLK = "NONE", REG_{register}_CE = "CE0", REG_{register}_RST = "RST0";
    reg [{bits - 1}:0] {name}_held;
    always @(posedge CLK0) if (RST0) {name}_held <= 0; else if (CE0) {name}_held <= {value};
    wire [{bits - 1}:0] {name} = REG_{register}_CLK == "CLK0" ? {name}_held : {value};"""


_MULTIPLIER = f"""
module stand_in_multiplier(
    input {_pins("A", 18)}, {_pins("B", 18)}, {_pins("C", 18)},
    input SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, CLK0, CE0, RST0, output {_pins("P", 36)}
);
    {_stage("INPUTA", "a", 18, f"{{{_pins('A', 18)}}}")}
    {_stage("INPUTB", "b", 18, f"{{{_pins('B', 18)}}}")}
    wire signed [35:0] whole = $signed({{SIGNEDA & a[17], a}}) * $signed({{SIGNEDB & b[17], b}});
    {_stage("OUTPUT", "p", 36, "whole")}
    assign {{{_pins("P", 36)}}} = p;
endmodule
"""
"""Yosys has no model of MULT18X18D. This one has the registers that its parameters turn on."""


def _memory_port(port: str) -> str:
    return f"""
    parameter DATA_WIDTH_{port} = 18, REGMODE_{port} = "NOREG", WRITEMODE_{port} = "NORMAL";
    parameter CLK{port}MUX = "CLK{port}", CSDECODE_{port} = "0b000";
    wire [13:0] address_{port} = {{{_pins(f"AD{port}", 14)}}};
    reg [35:0] read_{port}, held_{port};
    wire [9:0] row_{port} = address_{port}[13:4] & ~10'(DATA_WIDTH_{port} / 36);
    wire [4:0] bit_{port} = first_bit(DATA_WIDTH_{port}, address_{port}[3:0]);
    wire [35:0] stored_{port} = {{rows[row_{port} | 1], rows[row_{port}]}};
    always @(posedge CLK{port}) if (CE{port}) read_{port} <= stored_{port} >> bit_{port};
    always @(posedge CLK{port}) if (OCE{port}) held_{port} <= read_{port};
    wire [35:0] word_{port} = REGMODE_{port} == "OUTREG" ? held_{port} : read_{port};"""


def _memory_pins(port: str) -> str:
    controls = ", ".join(f"{name}{port}" for name in ("CLK", "CE", "OCE", "WE", "RST"))
    buses = (_pins(f"{name}{port}", bits) for name, bits in (("CS", 3), ("AD", 14), ("DI", 18)))
    return f"input {controls}, {', '.join(buses)}, output {_pins(f'DO{port}', 18)}"


_CONTENTS = [f"INITVAL_{row:02X}" for row in reversed(range(64))]
_MEMORY = f"""
module stand_in_memory({_memory_pins("A")}, {_memory_pins("B")});
    parameter GSR = "", RESETMODE = "", ASYNC_RESET_RELEASE = "";
    parameter [319:0] {", ".join(f"{row} = 0" for row in _CONTENTS)};
    localparam [20479:0] CONTENTS = {{{", ".join(_CONTENTS)}}};
    reg [17:0] rows [1024];
    reg [20479:0] contents = CONTENTS;
    initial for (int i = 0; i < 1024; i++) rows[i] = contents[20 * i +: 18];
    // Words narrower than a byte skip each ninth bit.
    function automatic int first_bit(int width, int column);
        int unit = width < 9 ? width : width / 9 * 8, first = column / unit * unit;
        return first + first / 8;
    endfunction
    {_memory_port("A")}
    {_memory_port("B")}
    wire [35:0] data = {{{_pins("DIB", 18)}, {_pins("DIA", 18)}}} << bit_A;
    wire [35:0] bytes = {{{{9{{ADA3}}}}, {{9{{ADA2}}}}, {{9{{ADA1}}}}, {{9{{ADA0}}}}}};
    wire [35:0] mask = DATA_WIDTH_A < 18 ? (1 << DATA_WIDTH_A) - 1 << bit_A : bytes;
    wire [35:0] merged = data & mask | stored_A & ~mask;
    always @(posedge CLKA) if (CEA && WEA) begin
        rows[row_A] <= merged[17:0];
        if (DATA_WIDTH_A == 36) rows[row_A + 1] <= merged[35:18];
    end
    wire [17:0] low = REGMODE_A == "OUTREG" ? held_B[17:0] : read_B[17:0];
    assign {{{_pins("DOB", 18)}, {_pins("DOA", 18)}}} =
        DATA_WIDTH_B == 36 ? {{word_B[35:18], low}} : {{word_B[17:0], word_A[17:0]}};
endmodule
"""
"""Nor has it one of DP16KD. Only port A of this one writes, which is how Yosys uses it here."""


def ecp5_netlist(verilog: str, top: str, folder: Path) -> tuple[str, list[Cell]]:
    """The Verilog with the models of its cells, and those cells."""
    write_sources(folder, with_memory_files("design.v", verilog))
    run_yosys(["read_verilog design.v", f"{ECP5.synthesis} -top {top} -json mapped.json"], folder)
    module = json.loads((folder / "mapped.json").read_bytes())["modules"][top]
    ECP5.improve_netlist(module)
    write_sources(folder, {"improved.json": json.dumps({"modules": {top: module}})})
    script = [
        "read_json improved.json",
        "chtype -map MULT18X18D stand_in_multiplier",
        "chtype -map DP16KD stand_in_memory",
        "read_verilog +/ecp5/cells_sim.v",
        f"hierarchy -top {top}",
    ]
    run_yosys([*script, *TO_VERILOG], folder)
    stand_ins = _MULTIPLIER + _MEMORY
    return stand_ins + (folder / "netlist.v").read_text(), list(module["cells"].values())
