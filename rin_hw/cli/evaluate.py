"""`rin-hw eval`"""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from rin_hw.cli.console import print_json, print_table, progress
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
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Write one page of charts and worst mistakes."),
    ] = None,
    limit: LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the error of the integer model on labelled pictures."""
    from rin_hw.golden import evaluation
    from rin_hw.golden.model_file import load_model

    if report is not None:
        from rin_hw.report.page import require_report_path, write_report

        require_report_path(report)
    measure = partial(
        evaluation.evaluate, load_model(model), data, rotate=rotate, seed=seed, limit=limit
    )
    if "TORCHELASTIC_RUN_ID" in os.environ:  # set by torchrun; otherwise PyTorch is not needed
        from rin_hw.golden.nn import inference, ranks

        with ranks.joined():
            tally = measure(scorer=inference.score_tables)
            if ranks.rank():
                return
    else:
        tally = measure()
    if report is not None:
        pose = f"turned by random angles (seed {seed})" if rotate else "taken as they are"
        names = {"model_name": Path(model).name, "data_name": data.resolve().name}
        write_report(report, tally, pose=pose, **names)
        progress(f"Wrote {report}")
    if as_json:
        print_json(tally.summary())
    else:
        print_table(_rows(tally.summary()))


def _rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    rows = [
        ("Pictures", "{images:,}"),
        ("Wrong class", "{error_percent:.2f}% ({errors:,})"),
        ("Rejected", "{rejected_percent:.2f}%"),
    ]
    if summary.get("angle_median_deg") is not None:
        rows += [("Angle error", "median {angle_median_deg} deg, 95% within {angle_p95_deg} deg")]
    elif "angle_median_deg" in summary:
        rows += [("Angle error", "none: the classes have no pose")]
    rows += [("Parameters", "{parameters:,}")]
    return [(name, text.format(**summary)) for name, text in rows]
