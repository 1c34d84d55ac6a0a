"""Options that several commands share."""

from typing import Annotated

import typer

ModelOption = Annotated[
    str, typer.Option("--model", help="A model file, or the name of a shipped model.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
