"""Something to train on, for checks of a training step."""

import torch

from rin_hw.golden.description import Network
from rin_hw.golden.nn.batches import Batches
from rin_hw.golden.random_model import random_pictures
from rin_hw.golden.recipe import Recipe


def random_batches(
    network: Network, recipe: Recipe, count: int, symmetries: tuple[int, int] = (1, 1)
) -> Batches:
    """Drawn from `count` upright random pictures, which alternate between two classes."""
    return Batches(
        network=network,
        recipe=recipe,
        pictures=torch.from_numpy(random_pictures(network, count)),
        labels=torch.arange(count) % 2,
        turns=torch.zeros(count),
        symmetries=torch.tensor(symmetries),
        rigid=torch.tensor([False, False]),
    )
