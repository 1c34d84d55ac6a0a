"""The trainable oriented filters, applied at 0 degrees to planes that are already turned."""

import math

import torch
from torch import Tensor, nn

from rin_hw.golden.description import Network
from rin_hw.golden.model import GABOR_PEAK
from rin_hw.golden.nn.reorientation import SAMPLE_UNIT
from rin_hw.golden.nn.rounding import straight_through


def _banded(network: Network, taps: Tensor) -> Tensor:
    """Filters [..., kernel] as matrices [..., side, grid] that apply them at every stride."""
    starts = torch.arange(network.features.side, device=taps.device) * network.gabor.stride
    offsets = torch.arange(network.grid, device=taps.device) - starts[:, None]
    places = offsets[:, None] == torch.arange(network.gabor.kernel, device=taps.device)[:, None]
    return torch.einsum("...k,skg->...sg", taps, places.to(taps))


def filter_columns(network: Network, samples: Tensor, taps: Tensor) -> Tensor:
    """The vertical half of a mother filter: samples to [planes, side, grid, colours, B]."""
    matrix = _banded(network, taps).expand(len(samples), -1, -1)
    return torch.bmm(matrix, samples.flatten(2)).unflatten(2, samples.shape[2:])


def filter_rows(network: Network, columns: Tensor, taps: Tensor) -> Tensor:
    """The horizontal half, taps [parts, kernel]: to [planes, side, parts, side, colours, B]."""
    rows = columns.flatten(0, 1).flatten(2)
    matrix = _banded(network, taps).flatten(0, 1).expand(len(rows), -1, -1)
    return torch.bmm(matrix, rows).view(*columns.shape[:2], len(taps), -1, *columns.shape[3:])


def as_feature_maps(responses: list[Tensor]) -> Tensor:
    """Each mother's response to [B x planes, channels, side, side], channels last in memory."""
    maps = torch.stack([response.permute(5, 0, 1, 3, 4, 2) for response in responses], -2)
    return maps.flatten(4).flatten(0, 1).permute(0, 3, 1, 2)


def _gaussian(offset: Tensor, log_sigma: Tensor) -> Tensor:
    return torch.exp(-0.5 * (offset / log_sigma.exp()[:, None]) ** 2)


def _first_scales(network: Network) -> Tensor:
    return network.gabor.kernel / 5 * 0.7 ** torch.arange(network.gabor.mothers)


class OrientedFilter(nn.Module):
    """Separable mother filters: a vertical envelope, times each of some row filters."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        reach = network.gabor.kernel // 2
        self.offsets: Tensor
        self.register_buffer("offsets", torch.arange(-reach, reach + 1.0), persistent=False)

    def profiles(self, offsets: Tensor) -> Tensor:
        """[mothers, 1 + parts, offsets]: the envelope, then each row filter."""
        raise NotImplementedError

    def shape(self) -> Tensor:
        """[mothers, 3]: sigma x, sigma y and frequency."""
        raise NotImplementedError

    def whole_taps(self) -> Tensor:
        """Rounded from the first step of training, so the hardware gets the very same taps."""
        taps = self.profiles(self.offsets)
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


class GaborFilter(OrientedFilter):
    """A real and an imaginary part, with a trainable sigma x, sigma y and frequency."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        scales = _first_scales(network)
        self.log_sigma_x = nn.Parameter((1.2 * scales).log())
        self.log_sigma_y = nn.Parameter((1.2 * scales).log())
        self.log_frequency = nn.Parameter((0.15 / scales).clamp(max=0.35).log())

    def profiles(self, offsets: Tensor) -> Tensor:
        down, across = _gaussian(offsets, self.log_sigma_y), _gaussian(offsets, self.log_sigma_x)
        phase = math.tau * self.log_frequency.exp()[:, None] * offsets
        return torch.stack([down, across * phase.cos(), across * phase.sin()], 1)

    def shape(self) -> Tensor:
        return torch.stack([self.log_sigma_x, self.log_sigma_y, self.log_frequency], 1).exp()


class SteerableFilter(OrientedFilter):
    """The slope of a Gaussian. It is steerable only while round, so it has one trainable sigma."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.log_sigma = nn.Parameter(_first_scales(network).log())

    def profiles(self, offsets: Tensor) -> Tensor:
        envelope = _gaussian(offsets, self.log_sigma)
        return torch.stack([envelope, envelope * offsets], 1)

    def shape(self) -> Tensor:
        sigma = self.log_sigma.exp()
        return torch.stack([sigma, sigma, torch.zeros_like(sigma)], 1)


def oriented_filter(network: Network) -> OrientedFilter:
    return {"gabor": GaborFilter, "steerable": SteerableFilter}[network.gabor.type](network)
