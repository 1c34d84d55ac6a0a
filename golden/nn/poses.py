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
    # In logarithms, an edge is as strong on the dim side of a picture as on the bright side.
    down, across = torch.gradient((planes.clamp(min=0) + 16).log(), dim=(2, 3))
    edges = (down.square() + across.square()).sum(1)
    edges = (edges - 0.05 * edges.amax((1, 2), keepdim=True)).clamp(min=0)
    edges = edges * (points.norm(dim=-1) < 1) + 1e-9
    centres = edges.flatten(1) @ points.view(-1, 2) / edges.sum((1, 2))[:, None]
    return warp(planes, torch.eye(2), centres[:, None])


def _radii(rings: int) -> Tensor:
    return torch.linspace(0.04, 0.9, rings)[:, None]


def _rings(planes: Tensor, turns: Tensor) -> Tensor:
    """[B, colours, rings, spokes] of the pictures, centred, upright and of unit contrast."""
    radii = _radii(planes.shape[-1] // 2)
    directions = rotations(torch.arange(_SPOKES) / _SPOKES - turns[:, None])[:, None, :, 0]
    rings = sample(_centred(blurred(planes)), radii[..., None] * directions)
    rings = rings - (rings * radii).mean((2, 3), keepdim=True) / radii.mean()
    return rings / (rings.square() * radii).sum((1, 2, 3), keepdim=True).sqrt().clamp(min=1)


def _energies(rings: Tensor) -> Tensor:
    """[..., harmonics] of rings [..., colours, rings, spokes], each weighted by its area."""
    energies = torch.fft.rfft(rings, norm="ortho").abs().square() * _radii(rings.shape[-2])
    energies[..., 1:] *= 2
    return energies.sum((-3, -2))


def _accidental(mean: Tensor, symmetry: int) -> float:
    """How much of the asymmetry is only a slope in the light, or a centre that is slightly off."""
    colours, radii = len(mean), _radii(mean.shape[1])
    spectrum = torch.fft.rfft(mean)
    orders = torch.arange(spectrum.shape[-1])
    spectrum = spectrum * (orders % symmetry == 0)
    ideal, sideways = torch.fft.irfft(spectrum), torch.fft.irfft(spectrum * 1j * orders) / radii
    (outwards,) = torch.gradient(ideal, spacing=float(radii[1] - radii[0]), dim=1)

    causes = []
    cos, sin = rotations(torch.arange(_SPOKES) / _SPOKES)[:, 0].T
    for along, across in ((cos, -sin), (sin, cos)):
        causes += [outwards * along + sideways * across, ideal * radii * along]
        causes += list(torch.eye(colours)[..., None, None] * radii * along)
    basis = (torch.stack(causes) * radii.sqrt()).flatten(1).T
    rest = ((mean - ideal) * radii.sqrt()).view(-1, 1)
    return float((basis @ torch.linalg.lstsq(basis, rest, driver="gelsd").solution).square().sum())


def find_pose(planes: Tensor, turns: Tensor) -> Pose:
    """From one class's pictures [B, colours, size, size] and their known angles in turns."""
    rings = _rings(planes, turns)
    count, mean, total = len(rings), rings.mean(0), _energies(rings).mean(0)
    # The mean product of two different pictures, which noise does not bias.
    agreed = (count * _energies(mean) - total) / (count - 1) if count > 1 else total
    rigid = bool(agreed.sum() > RIGID_AGREEMENT)

    def asymmetry(symmetry: int) -> float:
        breaking = torch.arange(len(agreed)) % symmetry != 0
        return float(agreed[breaking].sum()) - _accidental(mean, symmetry)

    angular = asymmetry(_SPOKES)
    # Crops that are all a little off centre agree on the first harmonic, so it proves less.
    upright = (
        agreed[2:].sum() > LOOSE_AGREEMENT * total[2:].sum()
        or angular > RIGID_AGREEMENT * total[1:].sum()
    )
    if not (upright and angular > VISIBLE):
        return Pose(1 if turns.any() else NO_POSE, rigid)
    for symmetry in range(MAX_SYMMETRY, 1, -1):
        if asymmetry(symmetry) < min(VISIBLE + angular / 100, angular / 4):
            return Pose(symmetry, rigid)
    return Pose(1, rigid)
