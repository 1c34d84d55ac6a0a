"""`rin-hw export`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rin_hw.cli.console import print_json, print_table
from rin_hw.cli.options import (
    JsonOption,
    LanesOption,
    ModelOption,
    ModeOption,
    OptionalBoardOption,
    WidthOption,
)


class Format(StrEnum):
    VERILOG = "verilog"


def export(
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder, or the .v file itself.")],
    file_format: Annotated[Format, typer.Option("--format")] = Format.VERILOG,
    model: ModelOption = "mnist",
    board: OptionalBoardOption = None,
    mode: ModeOption = None,
    lanes: LanesOption = None,
    width: WidthOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the core alone, with AXI4-Stream ports, a port description and test vectors."""
    from rin_hw.flow.export import export_verilog
    from rin_hw.flow.planner import choose_design
    from rin_hw.flow.targets import Wish
    from rin_hw.golden.model_file import load_model

    wish = Wish(mode=mode, lanes=lanes, multipliers_per_lane=width)
    written = export_verilog(choose_design(load_model(model), board, wish), out)
    if as_json:
        print_json({"files": list(map(str, written))})
    else:
        print_table([path] for path in written)
