"""`rin-hw eval`"""

from pathlib import Path
from typing import Annotated

import typer

from rin_hw.cli.console import print_json, print_table
from rin_hw.cli.options import JsonOption, ModelOption
from rin_hw.cli.results import LimitOption


def evaluate(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="Labelled pictures; the test split if split.")
    ],
    model: ModelOption = "mnist",
    rotate: Annotated[
        bool,
        typer.Option("--rotate", help="Turn each picture by a random angle, and score the angle."),
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the random angles.")] = 0,
    limit: LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the error of the integer model on labelled pictures."""
    from rin_hw.golden import evaluation
    from rin_hw.golden.model_file import load_model

    tally = evaluation.evaluate(load_model(model), data, rotate=rotate, seed=seed, limit=limit)
    if as_json:
        print_json(tally.summary())
    else:
        print_table(tally.summary().items())
