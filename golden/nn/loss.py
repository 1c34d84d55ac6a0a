"""The loss: the right class, at the right angle, and nothing at all for an unknown picture."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from rin_hw.golden.model import NO_POSE
from rin_hw.golden.recipe import Recipe


class Batch(NamedTuple):
    pictures: Tensor
    """Real pictures, then any negatives. The other fields cover only the real ones."""
    labels: Tensor
    turns: Tensor
    """The true angle, in counter-clockwise turns."""
    symmetries: Tensor
    planes: Tensor | None = None
    """The one plane in which to see each picture, negatives too."""

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return (self.pictures,) if self.planes is None else (self.pictures, self.planes)

    def to(self, device: torch.device) -> Batch:
        return Batch(*(each.to(device) for each in self if each is not None))


def loss(scores: Tensor, batch: Batch, recipe: Recipe) -> Tensor:
    """Scores are [B, N, classes] in log-odds against "none of these", whose score is 0."""
    count, orientations, classes = scores.shape
    real = len(batch.labels)
    if recipe.loss == "paper":
        return functional.cross_entropy(scores[:real].amax(1), batch.labels)
    labels = functional.pad(batch.labels, (0, count - real), value=classes)
    # Log-sum-exp stands in for the hardware's maximum, and gives every orientation a gradient.
    total = functional.cross_entropy(functional.pad(scores.logsumexp(1), (0, 1)), labels)

    rings = scores[:real].take_along_dim(batch.labels[:, None, None], 2)[..., 0]
    posed = batch.symmetries != NO_POSE
    period = (orientations / batch.symmetries.clamp(min=1))[:, None]
    steps = (
        torch.arange(orientations, device=scores.device) + 0.5 - orientations * batch.turns[:, None]
    )
    offsets = (steps + period / 2) % period - period / 2
    # The logarithm of a Gaussian is a parabola, and a parabola is what the decision fits.
    target = (-0.5 * (offsets / recipe.peak_width) ** 2).softmax(1)
    errors = functional.kl_div(rings.log_softmax(1), target, reduction="none").sum(1)
    errors = recipe.orientation_loss * errors
    if recipe.angle_loss:
        errors = errors + recipe.angle_loss * (target * _vertex_errors(rings, offsets)).sum(1)
    return total + (errors * posed).mean()


def _vertex_errors(rings: Tensor, offsets: Tensor) -> Tensor:
    """How far, in steps, the parabola through each score and its neighbours misses the angle.

    It counts only at the scores that are near enough to the angle to be the peak.
    """
    rise, fall = rings - rings.roll(1, 1), rings - rings.roll(-1, 1)
    curvature = (rise + fall).clamp(min=1)
    miss = (rise - fall) / (2 * curvature) + offsets
    return functional.smooth_l1_loss(miss, 0 * miss.detach(), reduction="none", beta=0.02) * (
        offsets.abs() < 0.6
    )
