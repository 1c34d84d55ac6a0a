"""The hardware's re-orientation, in PyTorch."""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from rin_hw.golden.arithmetic import SAMPLE_RANGE, requantise
from rin_hw.golden.description import Network
from rin_hw.golden.nn.smooth_planes import smooth_samples
from rin_hw.golden.reorientation import SAMPLE_SHIFT, address_map

SAMPLE_UNIT = 128
"""The sample value that the floating-point network sees as 1."""
ALL_PLANES = slice(None)


@lru_cache(maxsize=8)
def _address_map(network: Network, device: torch.device) -> tuple[Tensor, Tensor]:
    """Not buffers of a module, which DistributedDataParallel would send round at every step."""
    indices, weights = (torch.tensor(each).flatten(1, 2) for each in address_map(network))
    return indices.to(device), weights.float().to(device)


def _blend(pixels: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    samples = functional.embedding_bag(
        indices.flatten(0, 1),
        pixels.float().contiguous(),
        per_sample_weights=weights.flatten(0, 1),
        mode="sum",
    )
    # In pieces that stay in the cache: all at once, this took half of a training step.
    for piece in samples.view(-1).split(1 << 16 if samples.is_cpu else samples.numel()):
        piece.copy_(requantise(piece, SAMPLE_SHIFT, SAMPLE_RANGE))
    return samples


class Reorientation(nn.Module):
    """Pictures [B, size, size, colours] of 0 to 255, to samples [planes, grid, grid, colours, B].

    The samples are the hardware's own integers. The batch is last so that the oriented filter is a
    plain matrix product.

    With `smooth_in_training`, a module that is training gets `smooth_samples` instead.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.smooth_in_training = False

    def forward(self, pictures: Tensor, planes: slice = ALL_PLANES) -> Tensor:
        network, count = self.network, len(pictures)
        if self.training and self.smooth_in_training:
            chosen = torch.arange(network.orientations, device=pictures.device)[planes]
            return smooth_samples(network, pictures, chosen.expand(count, -1))
        indices, weights = _address_map(network, pictures.device)
        pixels = pictures.movedim(0, -1).reshape(network.size**2, -1)
        samples = _blend(pixels, indices[planes], weights[planes])
        return samples.view(-1, network.grid, network.grid, network.colours, count)

    def one_plane_each(self, pictures: Tensor, planes: Tensor) -> Tensor:
        """Plane `planes[b]` of each picture b, as [1, grid, grid, colours, B]."""
        network, count = self.network, len(pictures)
        if self.training and self.smooth_in_training:
            return smooth_samples(network, pictures, planes[:, None])
        indices, weights = _address_map(network, pictures.device)
        firsts = network.size**2 * torch.arange(count, device=planes.device)[:, None, None]
        samples = _blend(pictures.flatten(0, 2), indices[planes] + firsts, weights[planes])
        by_picture = samples.view(count, -1).T.contiguous()
        return by_picture.view(1, network.grid, network.grid, network.colours, -1)
