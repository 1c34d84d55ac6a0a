"""The paper's Equation 1 as written: filter the picture at N angles, then turn each response back.

The hardware turns first, which is the same mapping but for interpolation.
"""

import torch
from torch import Tensor
from torch.nn import functional

from rin_hw.golden.nn.augmentation import as_planes, coordinates, rotations
from rin_hw.golden.nn.filters import OrientedFilter
from rin_hw.golden.nn.reorientation import SAMPLE_UNIT
from rin_hw.golden.reorientation import BLEND_TOTAL, RIM, SAMPLE_SHIFT

_SAMPLE_GAIN = BLEND_TOTAL**2 / 2**SAMPLE_SHIFT / SAMPLE_UNIT


def _square(line: Tensor) -> Tensor:
    return torch.stack(torch.meshgrid(line, line, indexing="xy"), -1).view(-1, 2)


def filter_bank(mother: OrientedFilter, turns: Tensor) -> Tensor:
    """[turns, mothers x parts, kernel, kernel], scaled as the filter at 0 degrees is."""
    x, y = (_square(mother.offsets) @ rotations(turns)).flatten(0, 1).T
    gains = mother.profiles(mother.offsets).abs().sum(-1, keepdim=True)
    down, across = mother.profiles(y) / gains, mother.profiles(x) / gains
    bank = (down[:, :1] * across[:, 1:]).flatten(0, 1)
    return bank.unflatten(1, (len(turns), *mother.offsets.shape * 2)).transpose(0, 1)


def filter_then_turn(mother: OrientedFilter, pictures: Tensor, planes: slice) -> Tensor:
    """Pictures [B, size, size, colours] to feature maps [B x planes, channels, side, side]."""
    network, device = mother.network, pictures.device
    size, (side, channels), kernel = network.size, network.features, network.gabor.kernel
    steps = torch.arange(network.orientations, device=device)[planes]
    turns = (steps + 0.5) / network.orientations
    inside = coordinates(size).to(device).norm(dim=-1) * size <= size - RIM
    greys = (as_planes(pictures) * inside * _SAMPLE_GAIN).reshape(-1, 1, size, size)
    bank = filter_bank(mother, turns).reshape(-1, 1, kernel, kernel)
    responses = functional.conv2d(greys, bank, padding=kernel - 1)

    width = responses.shape[-1]
    line = (2 * torch.arange(side, device=device) - (side - 1)) * network.gabor.stride / width
    points = (_square(line) @ rotations(-turns)).view(-1, side, side, 2)
    by_plane = responses.unflatten(1, (len(turns), -1)).transpose(0, 1).flatten(1, 2)
    maps = functional.grid_sample(by_plane, points, align_corners=False)
    return maps.view(len(turns), -1, channels, side, side).transpose(0, 1).flatten(0, 1)
