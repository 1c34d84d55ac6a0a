"""Made-up pictures of none of the classes, from which the network learns to reject."""

import torch
from torch import Tensor

from rin_hw.golden.nn.augmentation import coordinates, rotations, sample, spread

MIN_CHANGE = 0.25
"""A stranger must differ from the picture it was made of by this share of the object."""


def blanks(count: int, colours: int, size: int) -> Tensor:
    """Even pictures of any colour, black and white among them. Half have some noise."""
    grey = 128 + 160 * spread(count, 1, 1, 1)
    tint = 128 * spread(count, colours, 1, 1) * torch.rand(count, 1, 1, 1)
    grain = 16 * spread(count, 1, 1, 1).clamp(min=0)
    return (grey + tint).clamp(0, 255) + grain * torch.randn(count, colours, size, size)


def even_colours(colours: int, size: int) -> Tensor:
    """Pictures [count, size, size, colours] that a model must reject: every grey, 216 colours."""
    levels = torch.arange(256, dtype=torch.uint8)
    palette = levels[:, None].repeat(1, colours)
    if colours == 3:
        palette = torch.cat([palette, torch.cartesian_prod(*[levels[::51]] * 3)])
    return palette[:, None, None].expand(-1, size, size, -1)


def _shapes(count: int, size: int, reach: float, extent: float) -> Tensor:
    """Masks [count, 1, size, size] of ellipses and regular polygons, stretched and turned."""
    points = coordinates(size).view(-1, 2) - reach * spread(count, 1, 2)
    radii = extent * (0.15 + 0.85 * torch.rand(count, 1, 2))
    x, y = (points @ rotations(torch.rand(count)) / radii).unbind(-1)
    sides = torch.tensor([3, 4, 4, 4, 5, 6, 64, 64])[torch.randint(8, (count, 1))]
    sector = 2 * torch.pi / sides
    distance = x.hypot(y) * (y.atan2(x) % sector - sector / 2).cos()
    depth_in_pixels = (1 - distance) * radii.prod(-1).sqrt() * size / 2
    return (depth_in_pixels + 0.5).clamp(0, 1).view(count, 1, size, size)


def _paint(planes: Tensor, inks: tuple[Tensor, Tensor], strokes: int) -> Tensor:
    """Add or cut away up to `strokes` shapes."""
    count, size = len(planes), planes.shape[-1]
    for _ in range(strokes):
        adds, used = torch.rand(2, count, 1, 1, 1) < torch.tensor([0.55, 0.7]).view(2, 1, 1, 1, 1)
        planes = planes.lerp(torch.where(adds, *inks), _shapes(count, size, 0.45, 0.45) * used)
    return planes


def _bend(planes: Tensor) -> Tensor:
    count, size = len(planes), planes.shape[-1]
    field = sample(0.3 * spread(count, 2, 4, 4), coordinates(size).expand(count, -1, -1, -1))
    matrices = torch.eye(2) + 0.35 * spread(count, 1, 2, 2)
    return sample(planes, coordinates(size) @ matrices + field.permute(0, 2, 3, 1))


def strangers(planes: Tensor, rigid: Tensor) -> Tensor:
    """One unknown object for each picture, in its colours and on its background.

    Where the class is `rigid`, the picture bent or with pieces added and cut away will do: near
    misses teach most. Any other class has shapes that vary, so it gets a drawing from scratch.
    """
    count, size = len(planes), planes.shape[-1]
    rim = coordinates(size).norm(dim=-1) > 0.95
    background = planes[..., rim].median(-1).values[..., None, None]
    contrast = (planes - background).square().sum(1, keepdim=True)
    ink = (planes * contrast).sum((2, 3), True) / contrast.sum((2, 3), True).clamp(min=1)

    drawn = _paint(background.lerp(ink, _shapes(count, size, 0.15, 0.7)), (ink, background), 3)
    half = count // 2
    edited = _paint(planes[half:], (ink[half:], background[half:]), 2)
    altered = torch.cat([_bend(planes[:half]), edited])
    changed = (altered - planes).square().sum((1, 2, 3)) > MIN_CHANGE * contrast.sum((1, 2, 3))
    return altered.where((rigid & changed & (torch.rand(count) < 0.7)).view(-1, 1, 1, 1), drawn)
