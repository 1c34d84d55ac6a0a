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


def _windows(mother: OrientedFilter, turns: Tensor) -> tuple[Tensor, Tensor]:
    """For each value of the feature maps, the pixels that it reads and their weights.

    A value blends four neighbouring responses, so it reads a window one pixel wider than the
    filter. The pixels are numbered in the picture with a dark frame of one pixel around it.
    Both results are [turns, side x side, mothers x parts, (kernel + 1)²].
    """
    network, device = mother.network, turns.device
    size, side, kernel = network.size, network.features.side, network.gabor.kernel
    line = (torch.arange(side, device=device) - (side - 1) / 2) * network.gabor.stride
    centres = _square(line) @ rotations(-turns) + (size - 1) / 2
    x, y = (centres - centres.floor()).unbind(-1)
    blend = torch.stack([(1 - y) * (1 - x), (1 - y) * x, y * (1 - x), y * x], -1)
    bank = filter_bank(mother, turns)
    corners = [functional.pad(bank, (i, 1 - i, j, 1 - j)) for j in (0, 1) for i in (0, 1)]
    weights = torch.einsum("tpc,ctfw->tpfw", blend, torch.stack(corners).flatten(3))

    offsets = torch.arange(kernel + 1, device=device) - kernel // 2 + 1
    columns, rows = (centres.floor().long()[..., None] + offsets).clamp(0, size + 1).unbind(2)
    pixels = (rows[..., None] * (size + 2) + columns[..., None, :]).flatten(2)
    return pixels[:, :, None].expand_as(weights), weights


def filter_then_turn(mother: OrientedFilter, pictures: Tensor, planes: slice) -> Tensor:
    """Pictures [B, size, size, colours] to feature maps [B x planes, channels, side, side].

    Only the responses that the turn reads are worked out.
    """
    network, device = mother.network, pictures.device
    size, (side, channels) = network.size, network.features
    turns = (torch.arange(network.orientations, device=device)[planes] + 0.5) / network.orientations
    inside = coordinates(size, device).norm(dim=-1) * size <= size - RIM
    framed = functional.pad(as_planes(pictures) * inside * _SAMPLE_GAIN, (1, 1, 1, 1))
    # In bfloat16, the places to sample would be out by up to a tenth of a pixel.
    with torch.autocast(device.type, enabled=False):
        indices, weights = _windows(mother, turns)
    values = functional.embedding_bag(
        indices.flatten(0, 2),
        framed.flatten(2).flatten(0, 1).T.contiguous(),
        per_sample_weights=weights.flatten(0, 2),
        mode="sum",
    )
    maps = values.view(*weights.shape[:3], len(pictures), -1).permute(3, 0, 1, 4, 2)
    return maps.reshape(-1, side, side, channels).permute(0, 3, 1, 2)
