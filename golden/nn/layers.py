"""The Rotation Invariant Network in floating point."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from rin_hw.golden.arithmetic import SAMPLE_RANGE, requantise
from rin_hw.golden.description import Network
from rin_hw.golden.layer import Layer
from rin_hw.golden.model import GABOR_PEAK
from rin_hw.golden.reorientation import SAMPLE_SHIFT, address_map

SAMPLE_UNIT = 128
"""The sample value that the floating-point network sees as 1."""


def straight_through(exact: Tensor, smooth: Tensor) -> Tensor:
    """The value of `exact`, to the last bit, with the gradient of `smooth`."""
    return exact.detach() + (smooth - smooth.detach())


class Reorientation(nn.Module):
    """Pictures [B, size, size, colours] of 0 to 255, to samples [N, grid, grid, colours, B].

    The samples are the hardware's own integers. The batch is last so that the Gabor filter is a
    plain matrix product.
    """

    indices: Tensor
    weights: Tensor

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        indices, weights = address_map(network)
        self.register_buffer("indices", torch.tensor(indices).view(-1, 4), persistent=False)
        self.register_buffer("weights", torch.tensor(weights).float().view(-1, 4), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        network = self.network
        pixels = pictures.movedim(0, -1).reshape(network.size**2, -1).float().contiguous()
        samples = functional.embedding_bag(
            self.indices, pixels, per_sample_weights=self.weights, mode="sum"
        )
        # In pieces that stay in the cache: all at once, this took half of a training step.
        for piece in samples.view(-1).split(1 << 16):
            piece.copy_(requantise(piece, SAMPLE_SHIFT, SAMPLE_RANGE))
        return samples.view(network.orientations, network.grid, network.grid, network.colours, -1)


def _banded(network: Network, taps: Tensor) -> Tensor:
    """Filters [..., kernel] as matrices [..., side, grid] that apply them at every stride."""
    starts = torch.arange(network.features.side)[:, None] * network.gabor.stride
    places = functional.one_hot(starts + torch.arange(network.gabor.kernel), network.grid)
    return torch.einsum("...k,skg->...sg", taps, places.to(taps))


def filter_columns(network: Network, samples: Tensor, taps: Tensor) -> Tensor:
    """The vertical half of a mother filter: samples to [N, side, grid, colours, B]."""
    matrix = _banded(network, taps).expand(len(samples), -1, -1)
    return torch.bmm(matrix, samples.flatten(2)).unflatten(2, samples.shape[2:])


def filter_rows(network: Network, columns: Tensor, taps: Tensor) -> Tensor:
    """The horizontal half, with taps [2, kernel]: to [N, side, 2, side, colours, B]."""
    rows = columns.flatten(0, 1).flatten(2)
    matrix = _banded(network, taps).flatten(0, 1).expand(len(rows), -1, -1)
    return torch.bmm(matrix, rows).view(*columns.shape[:2], 2, -1, *columns.shape[3:])


def as_feature_maps(responses: list[Tensor]) -> Tensor:
    """Each mother's response to [B x N, channels, side, side], channels last in memory."""
    maps = torch.stack([response.permute(5, 0, 1, 3, 4, 2) for response in responses], -2)
    return maps.flatten(4).flatten(0, 1).permute(0, 3, 1, 2)


class GaborFilter(nn.Module):
    """Mother filters at 0 degrees, each with a trainable sigma x, sigma y and frequency."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        gabor = network.gabor
        scales = gabor.kernel / 5 * 0.7 ** torch.arange(gabor.mothers)
        self.log_sigma_x = nn.Parameter((1.2 * scales).log())
        self.log_sigma_y = nn.Parameter((1.2 * scales).log())
        self.log_frequency = nn.Parameter((0.15 / scales).clamp(max=0.35).log())

    def whole_taps(self) -> Tensor:
        """[mothers, 3, kernel]: the vertical envelope, then the real and imaginary row filters.

        They are rounded from the first step of training, so the hardware gets the very same taps.
        """
        reach = self.network.gabor.kernel // 2
        offset = torch.arange(-reach, reach + 1, device=self.log_sigma_x.device)
        down, across = (
            torch.exp(-0.5 * (offset / log_sigma.exp()[:, None]) ** 2)
            for log_sigma in (self.log_sigma_y, self.log_sigma_x)
        )
        phase = math.tau * self.log_frequency.exp()[:, None] * offset
        taps = torch.stack([down, across * phase.cos(), across * phase.sin()], 1)
        taps = GABOR_PEAK * taps / taps.abs().amax(-1, keepdim=True)
        return straight_through(taps.round(), taps)

    def taps(self) -> Tensor:
        """The same, with a gain of at most 1."""
        taps = self.whole_taps()
        return taps / taps.abs().sum(-1, keepdim=True)

    def forward(self, samples: Tensor) -> Tensor:
        responses = []
        for taps in self.taps():
            columns = filter_columns(self.network, samples, taps[0] / SAMPLE_UNIT)
            responses.append(filter_rows(self.network, columns, taps[1:]))
        return as_feature_maps(responses)


def convolve(layer: Layer, maps: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Apply weights of `layer.weight_shape` to maps [B x N, channels, side, side]."""
    if layer.output.side > 1 or layer.padding or layer.kernel < layer.input.side:
        kernels = weight[:, 0].permute(0, 3, 1, 2)
        return functional.conv2d(maps, kernels, bias, layer.stride, layer.padding)
    # One window covers the whole map. For the cyclic layer it holds all N orientations, and
    # turning the weights is cheaper than turning the data.
    windows = maps.permute(0, 2, 3, 1).reshape(-1, layer.taps)
    turned = torch.cat([weight.roll(turn, 1) for turn in range(layer.span)]).flatten(1)
    sums = functional.linear(windows, turned).view(-1, layer.output.channels)
    return (sums if bias is None else sums + bias)[:, :, None, None]


class SharedLayer(nn.Module):
    """A layer whose weights serve every orientation, with batch norm and ReLU unless final."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.layer = layer
        bound = layer.taps**-0.5
        self.weight = nn.Parameter(torch.empty(layer.weight_shape).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(layer.output.channels)) if layer.final else None
        self.norm = None if layer.final else nn.BatchNorm2d(layer.output.channels)

    def forward(self, maps: Tensor) -> Tensor:
        sums = convolve(self.layer, maps, self.weight, self.bias)
        return sums if self.norm is None else self.norm(sums).relu_()

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weight and bias that do the same with no batch norm."""
        if self.norm is None:
            assert self.bias is not None
            return self.weight, self.bias
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return self.weight * gain.view(-1, 1, 1, 1, 1), norm.bias - gain * norm.running_mean


class RotationInvariantNetwork(nn.Module):
    """Pictures [B, size, size, colours] of 0 to 255, to scores [B, N, classes] in log-odds."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.reorientation = Reorientation(network)
        self.gabor = GaborFilter(network)
        self.layers = nn.Sequential(*(SharedLayer(layer) for layer in network.layers))

    def forward(self, pictures: Tensor) -> Tensor:
        scores = self.layers(self.gabor(self.reorientation(pictures)))
        return scores.view(len(pictures), self.network.orientations, self.network.classes)
