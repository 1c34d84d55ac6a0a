"""`rin-hw predict`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from rin_hw.cli.console import printable, progress
from rin_hw.cli.options import JsonOption, ModelOption
from rin_hw.cli.results import (
    InputsArgument,
    LimitOption,
    ScoresOption,
    describe,
    print_predictions,
)


def predict(
    inputs: InputsArgument,
    model: ModelOption = "mnist",
    scores: ScoresOption = False,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Draw the first picture's angle, planes and scores as .png, .svg or .pdf.",
        ),
    ] = None,
    limit: LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name each picture and read its angle, exactly as the hardware would."""
    from rin_hw.golden.data import read_batches
    from rin_hw.golden.model_file import load_model
    from rin_hw.golden.prediction import Prediction, predict_batch

    loaded = load_model(model)
    if plot is not None:
        from rin_hw.report.plot import require_plot_path, write_plot

        require_plot_path(plot)

    def answers() -> Iterator[Prediction]:
        for number, batch in enumerate(read_batches(loaded, inputs, limit=limit)):
            answered = predict_batch(loaded, batch, scores=scores)
            if plot is not None and number == 0:
                first = answered[0]
                title = printable(f"{Path(first.source).name}: {describe(first)}")
                write_plot(plot, loaded, batch.pixels[0], title)
                progress(f"Drew {first.source} in {plot}")
            yield from answered

    print_predictions(answers(), as_json)
