"""The command line. Commands import what they need when they run, so that start-up is quick."""

import sys

import typer

from rin_hw.cli.console import printable
from rin_hw.golden.errors import InputError, JobError

_EXTRAS = {"torch": "train", "cocotb": "sim", "cocotb_tools": "sim"}

app = typer.Typer(
    help="From upright example pictures to an FPGA that names an object and reads its angle.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="rin-hw")
    except InputError as error:
        _fail(str(error), 2)
    except (JobError, OSError) as error:
        _fail(str(error), 1)
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get(error.name or "")
        if extra is None:
            raise
        _fail(f"this needs the extra '{extra}': in the checkout, run pip install '.[{extra}]'", 1)


def _fail(message: str, status: int) -> None:
    print("error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(status)
