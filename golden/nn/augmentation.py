"""Random changes to pictures [B, colours, size, size], as floats of 0 to 255."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from rin_hw.golden.recipe import Augmentation


def spread(*shape: int) -> Tensor:
    """Uniform random numbers from -1 to 1."""
    return 2 * torch.rand(shape) - 1


def as_planes(pictures: Tensor) -> Tensor:
    """From the network's layout, colours last, to this module's."""
    return pictures.permute(0, 3, 1, 2).float()


def coordinates(size: int, device: torch.device | None = None) -> Tensor:
    """[size, size, 2]: x and y of each pixel's centre, where the picture spans -1 to 1."""
    line = (2 * torch.arange(size, device=device) + 1) / size - 1
    return torch.stack(torch.meshgrid(line, line, indexing="xy"), -1)


def rotations(turns: Tensor) -> Tensor:
    """[..., 2, 2]: `points @ matrix` is where to look, to turn a picture counter-clockwise."""
    cos, sin = (torch.pi * 2 * turns).cos(), (torch.pi * 2 * turns).sin()
    return torch.stack([cos, sin, -sin, cos], -1).unflatten(-1, (2, 2))


def strains(count: int, amount: float) -> Tensor:
    """[count, 2, 2]: symmetric matrices, which stretch without rotating."""
    across, down, diagonal = amount * spread(3, count)
    return torch.stack([1 + across, diagonal, diagonal, 1 + down], -1).view(count, 2, 2)


@cache
def _waves(size: int) -> Tensor:
    """[waves, size x size x 2]: displacements that each point along their own wave.

    Like sound, such a wave has no curl, so it rotates no part of a picture.
    """
    directions = rotations(torch.arange(12) / 24)[:, 0]
    cycles = torch.tensor([1.0, 1.5, 2.2]).repeat(4)
    phases = torch.pi * cycles[:, None] * (directions @ coordinates(size).view(-1, 2).T)
    waves = torch.stack([phases.cos(), phases.sin()])[..., None] * directions[:, None]
    return (waves / cycles[:, None, None] * cycles.pow(-2).sum().rsqrt()).view(24, -1)


def ripples(count: int, size: int, amount: float) -> Tensor:
    """[count, size x size, 2]: random displacements whose root mean square is `amount`."""
    waves = _waves(size)
    return (amount * torch.randn(count, len(waves)) @ waves).view(count, -1, 2)


def sample(planes: Tensor, points: Tensor) -> Tensor:
    # Bicubic, because bilinear sampling would make training pictures softer than real ones.
    return functional.grid_sample(planes, points, "bicubic", "border", align_corners=False)


def warp(planes: Tensor, matrices: Tensor, offsets: Tensor, size: int | None = None) -> Tensor:
    """Each output pixel p shows the input at p @ matrix + offset.

    Offsets are [B, 1, 2], or one for each pixel.
    """
    size = size or planes.shape[-1]
    points = coordinates(size).view(-1, 2) @ matrices + offsets
    return sample(planes, points.view(-1, size, size, 2))


def blurred(planes: Tensor) -> Tensor:
    """A 3 x 3 binomial blur."""
    padded = functional.pad(planes, (1, 1, 1, 1), "replicate")
    rows = padded[..., :-2, :] + 2 * padded[..., 1:-1, :] + padded[..., 2:, :]
    return (rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:]) / 16


def softened(planes: Tensor, size: int) -> Tensor:
    """Without the detail that Lanczos resampling to `size` would take out.

    Samples of the result, at any angle, are then what a turned object would give at that size.
    """
    ratio = planes.shape[-1] / size
    if ratio == 1:
        return planes
    places = torch.arange(planes.shape[-1])
    offsets = (places[:, None] - places) / ratio
    weights = offsets.sinc() * (offsets / 3).sinc() * (offsets.abs() < 3)
    weights = weights / weights.sum(1, keepdim=True)
    return weights @ planes @ weights.T


def resampled(planes: Tensor, size: int) -> Tensor:
    return sample(planes, coordinates(size).expand(len(planes), -1, -1, -1))


def shrunk(planes: Tensor, size: int) -> Tensor:
    return resampled(softened(planes, size), size)


def move(
    planes: Tensor, turns: Tensor, augmentation: Augmentation, size: int | None = None
) -> Tensor:
    """Turn each picture as given, shift and deform it at random, and sample it at `size`."""
    count, size = len(planes), size or planes.shape[-1]
    offsets = 2 * augmentation.shift * spread(count, 1, 2)
    if augmentation.ripple:
        offsets = offsets + ripples(count, size, 2 * augmentation.ripple)
    planes = warp(planes, rotations(turns) @ strains(count, augmentation.strain), offsets, size)
    if augmentation.stroke:
        slope = torch.hypot(*torch.gradient(planes, dim=(2, 3)))
        planes = planes + augmentation.stroke * spread(count, 1, 1, 1) * slope
    return planes


def _reflections(count: int, size: int) -> Tensor:
    """[count, 1, size, size]: the light that a lamp adds, as a spot or a streak, soft or sharp."""
    points = coordinates(size).view(-1, 2) - 0.7 * spread(count, 1, 2)
    radii = (0.07 + 0.2 * torch.rand(count, 1, 1)) * (0.6 * spread(count, 1, 2)).exp()
    distances = (points @ rotations(torch.rand(count)) / radii).square().sum(-1)
    falling = (distances / 1.5).pow(1 + 3 * torch.rand(count, 1) ** 3).clamp(max=20)
    return ((90 + 230 * torch.rand(count, 1)) * (-falling).exp()).view(count, 1, size, size)


def photograph(planes: Tensor, augmentation: Augmentation) -> Tensor:
    """Vary focus, light and noise, and give whole pixels [B, size, size, colours]."""
    count, colours, size, _ = planes.shape
    if augmentation.blur:
        planes = planes.lerp(blurred(planes), augmentation.blur * spread(count, 1, 1, 1))
    if augmentation.light:
        slope = (spread(count, 2) @ coordinates(size).view(-1, 2).T).view(count, 1, size, size)
        gain = spread(count, 1, 1, 1) + slope / 3 + spread(count, colours, 1, 1) / 10
        offset = 40 * spread(count, 1, 1, 1)
        planes = planes + augmentation.light * (planes * gain + offset)
    if augmentation.dapple:
        gains = functional.interpolate(spread(count, 1, 7, 7), size, mode="bicubic")
        planes = planes * (1 + augmentation.dapple * torch.rand(count, 1, 1, 1) * gains)
    if augmentation.glare:
        lit = torch.rand(count, 1, 1, 1) < augmentation.glare
        planes = planes + lit * _reflections(count, size)
    if augmentation.noise:
        planes = planes + augmentation.noise * torch.rand(count, 1, 1, 1) * torch.randn(
            planes.shape
        )
    return planes.round().clamp(0, 255).permute(0, 2, 3, 1)
