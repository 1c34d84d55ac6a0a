"""Answers as users see them, whether from the integer model, a simulation or a board."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from rin_hw.golden.data import Batch, Inputs, read_batches
from rin_hw.golden.decision import decide
from rin_hw.golden.model import FULL_TURN, NO_POSE, Model
from rin_hw.golden.model_file import as_model
from rin_hw.golden.reference import score_tables


@dataclass(frozen=True, slots=True, kw_only=True)
class Prediction:
    source: str
    label: str
    class_index: int
    angle_deg: float | None
    """From 0 up to 360 / symmetry, or None where the class has no pose."""
    symmetry: int
    confidence: int
    """The winning score's lead over every other class and over zero, in 1/64 of log-odds."""
    rejected: bool
    located: bool = field(default=False, repr=False)
    """Whether the model crops or locates, and so reports a centre."""
    center_px: tuple[float, float] | None = None
    scores: list[list[int]] | None = None
    """N orientations by K classes, if asked for."""

    def as_json(self) -> dict[str, Any]:
        keys = ["source", "label", "class_index", "angle_deg", "symmetry", "confidence", "rejected"]
        keys += ["center_px"] * self.located + ["scores"] * (self.scores is not None)
        return {key: getattr(self, key) for key in keys}


def predictions(
    model: Model, batch: Batch, results: np.ndarray, tables: np.ndarray | None = None
) -> list[Prediction]:
    """One for each of a batch's RESULT records, with its score table if `tables` is given."""
    nothing = [None] * len(results)
    columns = zip(
        batch.sources,
        results[["class_index", "symmetry", "angle", "confidence", "rejected"]].tolist(),
        nothing if batch.centres is None else batch.centres.round(2).tolist(),
        nothing if tables is None else tables.tolist(),
        strict=True,
    )
    return [
        Prediction(
            source=source,
            label=model.readout.classes[index].name,
            class_index=index,
            angle_deg=None if symmetry == NO_POSE else _degrees(angle),
            symmetry=symmetry,
            confidence=confidence,
            rejected=bool(rejected),
            located=centre is not None,
            center_px=None if centre is None or math.isnan(centre[0]) else (centre[0], centre[1]),
            scores=scores,
        )
        for source, (index, symmetry, angle, confidence, rejected), centre, scores in columns
    ]


def _degrees(angle: int) -> float:
    """Three decimals tell all 65,536 angles apart. Rounding down stays below the period."""
    return angle * 360_000 // FULL_TURN / 1000


def predict_batch(model: Model, batch: Batch, *, scores: bool = False) -> list[Prediction]:
    tables = score_tables(model, batch.pixels)
    return predictions(model, batch, decide(model.readout, tables), tables if scores else None)


def predict_each(
    model: Model | str | PathLike[str],
    inputs: Inputs,
    *,
    scores: bool = False,
    limit: int | None = None,
) -> Iterator[Prediction]:
    """Like `predict`, but holds only one batch in memory at a time."""
    loaded = as_model(model)
    batches = read_batches(loaded, inputs, limit=limit)
    return (each for batch in batches for each in predict_batch(loaded, batch, scores=scores))


def predict(
    model: Model | str | PathLike[str], inputs: Inputs, *, scores: bool = False
) -> list[Prediction]:
    """What the hardware would answer for each picture, in order.

    `inputs` is one or several of: a path to a picture, folder or data set, a PIL image, or an
    array of one picture or many.
    """
    return list(predict_each(model, inputs, scores=scores))
