"""Scoring the integer model on labelled pictures, turned or as they are."""

import heapq
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from rin_hw.golden.data import Inputs, read_batches
from rin_hw.golden.data.background import median_colours, regions
from rin_hw.golden.decision import decide
from rin_hw.golden.model import FULL_TURN, NO_POSE, Model, Readout
from rin_hw.golden.reference import score_tables

SECTORS = 24
STEPS_PER_DEGREE = 100
KEPT_MISTAKES = 24


def turn_pictures(pixels: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Bilinearly and counter-clockwise. Corners take each picture's own background."""
    turned = np.empty_like(pixels)
    fills = median_colours(pixels, regions(pixels.shape[1]).corners).tolist()
    for index, (picture, angle, fill) in enumerate(zip(pixels, degrees, fills, strict=True)):
        image = Image.fromarray(picture[..., 0] if len(fill) == 1 else picture)
        image = image.rotate(float(angle), Image.Resampling.BILINEAR, fillcolor=tuple(fill))
        turned[index] = np.asarray(image).reshape(picture.shape)
    return turned


def turn_randomly(pixels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The turned pictures and their angles, which do not depend on how pictures are batched."""
    degrees = rng.uniform(0, 360, len(pixels))
    return turn_pictures(pixels, degrees), degrees


def readings(readout: Readout, degrees: np.ndarray) -> np.ndarray:
    """What the model should report for pictures turned counter-clockwise from the training pose."""
    past_zero = degrees - readout.zero * 360 / FULL_TURN
    return (-past_zero if readout.clockwise else past_zero) % 360


def angle_errors(
    readout: Readout, results: np.ndarray, labels: np.ndarray, degrees: np.ndarray
) -> np.ndarray:
    """Degrees off, modulo the true class's symmetry, or NaN where that class has no pose.

    A picture given the wrong class still counts, with whatever angle was read.
    """
    symmetry = np.array([kind.symmetry for kind in readout.classes])[labels]
    period = 360 / np.where(symmetry == NO_POSE, np.nan, symmetry)
    off = results["angle"] * (360 / FULL_TURN) - readings(readout, degrees)
    return np.abs((off + period / 2) % period - period / 2)


class Mistake(NamedTuple):
    badness: float
    """The confidence of a wrong class, or the degrees by which an angle is off."""
    source: str
    pixels: np.ndarray
    label: int
    degrees: float | None
    result: np.void


class Tally:
    """Running counts, whose size does not depend on the number of pictures."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.images = self.rejected = 0
        self.confusion = np.zeros((model.network.classes,) * 2, np.int64)
        """True class by answer."""
        self.by_sector = np.zeros((SECTORS, 2), np.int64)
        """Right and wrong classes, by the picture's true angle."""
        self.angle_counts = np.zeros(180 * STEPS_PER_DEGREE + 1, np.int64)
        self.wrong_classes: list[Mistake] = []
        self.worst_angles: list[Mistake] = []

    def add(
        self,
        pixels: np.ndarray,
        labels: np.ndarray,
        degrees: np.ndarray | None = None,
        sources: list[str] | None = None,
        *,
        tables: np.ndarray | None = None,
    ) -> np.ndarray:
        """Counts and returns the answers to prepared pictures, whose `tables` may be known."""
        tables = score_tables(self.model, pixels) if tables is None else tables
        results = decide(self.model.readout, tables)
        wrong = results["class_index"] != labels

        def worst(kept: list[Mistake], badness: np.ndarray, among: np.ndarray) -> list[Mistake]:
            ranked = sorted(np.flatnonzero(among), key=badness.__getitem__, reverse=True)
            new = [
                Mistake(
                    float(badness[index]),
                    sources[index] if sources else "",
                    pixels[index].copy(),
                    int(labels[index]),
                    None if degrees is None else float(degrees[index]),
                    results[index].copy(),
                )
                for index in ranked[:KEPT_MISTAKES]
            ]
            return heapq.nlargest(KEPT_MISTAKES, kept + new, key=lambda each: each.badness)

        np.add.at(self.confusion, (labels, results["class_index"]), 1)
        self.wrong_classes = worst(self.wrong_classes, results["confidence"], wrong)
        if degrees is not None:
            sectors = (degrees * SECTORS // 360).astype(int) % SECTORS
            np.add.at(self.by_sector, (sectors, wrong.astype(int)), 1)
            errors = angle_errors(self.model.readout, results, labels, degrees)
            posed = ~np.isnan(errors)
            np.add.at(self.angle_counts, np.rint(errors[posed] * STEPS_PER_DEGREE).astype(int), 1)
            self.worst_angles = worst(self.worst_angles, errors, posed & ~wrong)
        self.images += len(results)
        self.rejected += int(results["rejected"].sum())
        return results

    def angle_quantile(self, share: float) -> float | None:
        """The least error that this share of the angles stay within, if any were scored."""
        total = self.angle_counts.cumsum()
        if not total[-1]:
            return None
        return int(np.searchsorted(total, share * total[-1])) / STEPS_PER_DEGREE

    def summary(self) -> dict[str, Any]:
        errors = self.images - int(self.confusion.trace())
        figures: dict[str, Any] = {
            "images": self.images,
            "errors": errors,
            "error_percent": round(100 * errors / self.images, 4),
            "rejected_percent": round(100 * self.rejected / self.images, 4),
            "parameters": self.model.network.parameters,
        }
        if self.by_sector.any():
            figures["angle_median_deg"] = self.angle_quantile(0.5)
            figures["angle_p95_deg"] = self.angle_quantile(0.95)
        return figures


def evaluate(
    model: Model,
    data: Inputs,
    *,
    rotate: bool = False,
    seed: int = 0,
    limit: int | None = None,
    scorer: Callable[[Model, np.ndarray], np.ndarray] = score_tables,
) -> Tally:
    """With `rotate`, pictures of no known angle are taken to be upright before they are turned."""
    tally, rng = Tally(model), np.random.default_rng(seed)
    for batch in read_batches(model, data, limit=limit, labelled=True):
        pixels, degrees = batch.pixels, batch.angles
        if rotate:
            pixels, turns = turn_randomly(pixels, rng)
            degrees = turns if degrees is None else (degrees + turns) % 360
        tally.add(pixels, batch.labels, degrees, batch.sources, tables=scorer(model, pixels))
    return tally
