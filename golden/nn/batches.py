"""From labelled pictures to balanced, augmented batches, with negatives mixed in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rin_hw.golden.description import Network
from rin_hw.golden.nn import negatives, ranks
from rin_hw.golden.nn.augmentation import as_planes, move, photograph
from rin_hw.golden.nn.loss import Batch
from rin_hw.golden.recipe import Recipe

MIN_TO_HOLD_OUT = 5
"""A class with fewer pictures needs them all for training."""


def hold_out(labels: np.ndarray, share: float) -> np.ndarray:
    """Which pictures are for validation. The same for every seed, so that runs compare."""
    rng = np.random.default_rng(0)
    held = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        if share and len(members) >= MIN_TO_HOLD_OUT:
            held[members[: max(1, round(share * len(members)))]] = True
    return held


@dataclass(frozen=True, eq=False, kw_only=True)
class Batches:
    """Draws from PyTorch's global random generator."""

    network: Network
    recipe: Recipe
    pictures: Tensor
    labels: Tensor
    turns: Tensor
    symmetries: Tensor
    """Of each class."""
    rigid: Tensor
    """Of each class."""
    stubborn: tuple[Tensor, ...] = ()
    """Blank pictures that the network takes for a class. One of them joins every batch."""

    def draw(self, steps: int, *, shared: bool = False) -> Iterator[Batch]:
        """Every class equally often, and within a class every picture.

        If `shared`, each rank gets its own part of every batch.
        """
        wanted = steps * self.recipe.batch
        share = -(-wanted // self.network.classes)
        drawn = []
        for label in range(self.network.classes):
            members = (self.labels == label).nonzero()[:, 0]
            rounds = torch.rand(-(-share // len(members)), len(members)).argsort()
            drawn.append(members[rounds.flatten()[:share]])
        order = torch.cat(drawn)
        order = order[torch.randperm(len(order))[:wanted]]
        if shared and ranks.rank():
            torch.manual_seed(torch.initial_seed() + ranks.rank())
        part = ranks.share(self.recipe.batch) if shared else slice(None)
        for chosen in order.split(self.recipe.batch):
            yield self._batch(chosen[part])

    def _batch(self, chosen: Tensor) -> Batch:
        network, recipe = self.network, self.recipe
        labels = self.labels[chosen]
        # Half a step would cover every case, but a full turn costs no more. With it, no plane is
        # upright more often than another, so a plane's own interpolation pattern tells nothing.
        added = torch.rand(len(chosen)) if recipe.augmentation.turn else torch.zeros(len(chosen))
        originals, turns = self.pictures[chosen], self.turns[chosen]
        if recipe.augmentation.mirror:
            mirrored = torch.rand(len(chosen)) < 0.5
            originals[mirrored], turns[mirrored] = originals[mirrored].flip(2), -turns[mirrored]
        planes = [move(as_planes(originals), added, recipe.augmentation)]

        def how_many(share: float) -> int:
            return int(share * len(chosen) + torch.rand(()))

        if count := how_many(recipe.strangers):
            sources = torch.arange(count) % len(chosen)
            planes.append(negatives.strangers(planes[0][sources], self.rigid[labels[sources]]))
        planes.append(negatives.blanks(how_many(recipe.blanks), network.colours, network.size))
        if self.stubborn:
            planes.append(as_planes(self.stubborn[torch.randint(len(self.stubborn), ())][None]))
        pictures = photograph(torch.cat(planes), recipe.augmentation)
        batch = Batch(pictures, labels, turns + added, self.symmetries[labels])
        return batch._replace(planes=self._one_plane_each(batch))

    def _one_plane_each(self, batch: Batch) -> Tensor | None:
        """Any plane, but more often one of the two that are nearest to upright."""
        if self.recipe.one_plane is None:
            return None
        orientations, real = self.network.orientations, len(batch.labels)
        planes = torch.randint(orientations, (len(batch.pictures),))
        nearest = (orientations * batch.turns + torch.rand(real) - 0.5).floor().long()
        favoured = torch.rand(real) < self.recipe.one_plane.upright
        planes[:real] = torch.where(favoured, nearest % orientations, planes[:real])
        return planes
