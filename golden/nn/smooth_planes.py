"""Planes for training that are like the hardware's, but show no pattern of interpolation.

Bilinear blending blurs most halfway between pixels, and each plane has those places in a pattern
of its own. A network that only ever meets upright pictures learns to tell the upright plane by it.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rin_hw.golden.arithmetic import SAMPLE_RANGE
from rin_hw.golden.description import Network
from rin_hw.golden.reorientation import (
    BLEND_TOTAL,
    COORDINATE_FRACTION_BITS,
    SAMPLE_SHIFT,
    disc,
    sample_points,
)

FINENESS = 3
"""On a lattice this many times as fine, the pattern is a ninth as strong."""
_PICTURES_IN_CACHE = 8


@lru_cache(maxsize=4)
def _enlargement(size: int, device: torch.device) -> Tensor:
    """[fine, size]: interpolation by cosines, with the mean blur of bilinear blending."""
    waves = torch.arange(size)
    gains = (waves / (2 * size)).sinc().square() * (1 + (waves > 0)) / size

    def cosines(places: Tensor) -> Tensor:
        return (torch.pi / size * (places[:, None] + 0.5) * waves).cos()

    fine = torch.arange(FINENESS * size) / FINENESS
    return (cosines(fine) * gains @ cosines(torch.arange(size)).T).to(device)


@lru_cache(maxsize=4)
def _points_and_gains(network: Network, device: torch.device) -> tuple[Tensor, Tensor]:
    """[N, grid x grid, 2] where the fine lattice spans -1 to 1, and [grid x grid]."""
    fine = FINENESS * np.stack(sample_points(network), -1) / 2**COORDINATE_FRACTION_BITS
    points = torch.tensor((2 * fine + 1) / (FINENESS * network.size) - 1).flatten(1, 2)
    gains = torch.tensor(disc(network).ravel() * BLEND_TOTAL**2 / 2**SAMPLE_SHIFT)
    return points.float().to(device), gains.float().to(device)


def smooth_samples(network: Network, pictures: Tensor, planes: Tensor) -> Tensor:
    """As `Reorientation`, of the `planes` [B, any number] of each picture."""
    matrix = _enlargement(network.size, pictures.device)
    points, gains = _points_and_gains(network, pictures.device)

    def sampled(some: Tensor, their_planes: Tensor) -> Tensor:
        fine = matrix @ (some.permute(0, 3, 1, 2).float() @ matrix.T)
        return functional.grid_sample(fine, points[their_planes], align_corners=False)

    part = _PICTURES_IN_CACHE if pictures.is_cpu else len(pictures)
    # Rounded coefficients would draw a pattern of their own.
    with torch.autocast(pictures.device.type, enabled=False):
        samples = torch.cat([*map(sampled, pictures.split(part), planes.split(part), strict=True)])
    whole = (samples * gains).round().clamp(*SAMPLE_RANGE)
    return whole.permute(2, 3, 1, 0).unflatten(1, (network.grid, network.grid)).contiguous()
