"""What a class's pictures say about its pose: whether it has one, and how symmetric it is.

Each picture is centred and split into angular harmonics. A shape that looks the same s times a turn
has only harmonics that are multiples of s. Noise, and pictures at random angles, have harmonics
whose phases differ from picture to picture, so only what the pictures agree on counts.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from rin_hw.golden.model import MAX_SYMMETRY, NO_POSE
from rin_hw.golden.nn.augmentation import blurred, coordinates, rotations, sample, warp

MAX_PICTURES = 200
VISIBLE = 0.002
"""Detail with less than this share of a picture's contrast is too faint to fix an angle."""
LOOSE_AGREEMENT = 0.1
RIGID_AGREEMENT = 0.8
"""Shares of their contrast on which a class's pictures agree. Handwritten digits lie between."""
_SPOKES = 120


class Pose(NamedTuple):
    symmetry: int
    rigid: bool
    """Whether all pictures show the same shape, as with machine parts but not handwriting."""


def _centred(planes: Tensor) -> Tensor:
    """Move the centroid of the edges to the middle. In a symmetric shape it lies on the axis."""
    points = coordinates(planes.shape[-1])
    down, across = torch.gradient(planes, dim=(2, 3))
    edges = (down.square() + across.square()).sum(1)
    edges = (edges - 0.05 * edges.amax((1, 2), keepdim=True)).clamp(min=0)
    edges = edges * (points.norm(dim=-1) < 1) + 1e-9
    centres = edges.flatten(1) @ points.view(-1, 2) / edges.sum((1, 2))[:, None]
    return warp(planes, torch.eye(2), centres[:, None])


def _harmonics(planes: Tensor, turns: Tensor) -> Tensor:
    """[B, colours x rings, harmonics] of the pictures turned upright, with unit contrast."""
    radii = torch.linspace(0.04, 0.9, planes.shape[-1] // 2)[:, None]
    directions = rotations(torch.arange(_SPOKES) / _SPOKES - turns[:, None])[:, None, :, 0]
    rings = sample(_centred(blurred(planes)), radii[..., None] * directions)
    mean = (rings * radii).mean((2, 3), keepdim=True) / radii.mean()
    rings = ((rings - mean) * radii.sqrt()).flatten(1, 2)
    rings = rings / rings.norm(dim=(1, 2), keepdim=True).clamp(min=1)
    spectrum = torch.fft.rfft(rings, norm="ortho")
    spectrum[..., 1:] *= 2**0.5
    return spectrum


def find_pose(planes: Tensor, turns: Tensor) -> Pose:
    """From one class's pictures [B, colours, size, size] and their known angles in turns."""
    spectrum = _harmonics(planes[:MAX_PICTURES], turns[:MAX_PICTURES])
    count, angles_known = len(spectrum), bool(turns.any())
    total = spectrum.abs().square().sum(1).mean(0)
    # The mean product of two different pictures, which noise does not bias.
    of_mean = spectrum.mean(0).abs().square().sum(0)
    agreed = (count * of_mean - total) / (count - 1) if count > 1 else total
    rigid = bool(agreed.sum() > RIGID_AGREEMENT)

    angular = float(agreed[1:].sum())
    # Crops that are all a little off centre agree on the first harmonic, so it proves less.
    upright = (
        agreed[2:].sum() > LOOSE_AGREEMENT * total[2:].sum()
        or angular > RIGID_AGREEMENT * total[1:].sum()
    )
    if not (angles_known or (upright and angular > VISIBLE)):
        return Pose(NO_POSE, rigid)
    # Imperfect centring alone spills up to a hundredth into the wrong harmonics.
    tolerance = min(VISIBLE + angular / 100, angular / 4)
    orders = torch.arange(len(agreed))
    for symmetry in range(MAX_SYMMETRY, 1, -1):
        if angular > VISIBLE and agreed[orders % symmetry != 0].sum() < tolerance:
            return Pose(symmetry, rigid)
    return Pose(1, rigid)
