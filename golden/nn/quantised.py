"""The network in the hardware's integers, still trainable.

Its scores equal those of `reference.score_tables` exactly. Integers are held as float32, in which
every sum that a Model admits is exact.
"""

import numpy as np
import torch
from torch import Tensor, nn

from rin_hw.golden.arithmetic import (
    FEATURE_RANGE,
    SAMPLE_RANGE,
    SCORE_UNIT,
    requantise,
    signed_range,
)
from rin_hw.golden.description import Network
from rin_hw.golden.layer import Layer
from rin_hw.golden.model import GaborTaps, LayerWeights
from rin_hw.golden.nn.layers import (
    Reorientation,
    as_feature_maps,
    convolve,
    filter_columns,
    filter_rows,
    straight_through,
)


def integer_features(network: Network, gabor: GaborTaps, samples: Tensor) -> Tensor:
    """The hardware's Gabor filter: samples to feature maps [B x N, channels, side, side]."""
    responses = []
    for taps, shifts in zip(torch.tensor(gabor.taps).float(), gabor.shifts.tolist(), strict=True):
        columns = requantise(filter_columns(network, samples, taps[0]), shifts[0], SAMPLE_RANGE)
        sums = filter_rows(network, columns, taps[1:])
        parts = [requantise(sums[:, :, part], shifts[1 + part], FEATURE_RANGE) for part in (0, 1)]
        responses.append(torch.stack(parts, 2))
    return as_feature_maps(responses)


class QuantisedLayer(nn.Module):
    """Keeps fractional weights, so that small gradients add up, and rounds them for every use."""

    def __init__(self, layer: Layer, stored: LayerWeights, weight_bits: int) -> None:
        super().__init__()
        self.layer = layer
        self.shift = stored.shift
        self.weight_range = signed_range(weight_bits)
        self.weight = nn.Parameter(torch.tensor(stored.weight).float())
        # In steps of the output, so that one learning rate suits weights and biases.
        self.bias = nn.Parameter(torch.tensor(stored.bias).float() * 2.0**-stored.shift)

    def rounded(self) -> tuple[Tensor, Tensor]:
        bias = self.bias * 2.0**self.shift
        return (
            straight_through(self.weight.round().clamp(*self.weight_range), self.weight),
            straight_through(bias.round(), bias),
        )

    def forward(self, maps: Tensor) -> Tensor:
        sums = convolve(self.layer, maps, *self.rounded())
        limits = self.layer.output_range
        exact = requantise(sums.detach(), self.shift, limits)
        return straight_through(exact, (sums * 2.0**-self.shift).clamp(*limits))

    def stored(self) -> LayerWeights:
        weight, bias = (each.detach().numpy() for each in self.rounded())
        return LayerWeights(weight.astype(np.int8), bias.astype(np.int32), self.shift)


class QuantisedNetwork(nn.Module):
    """Pictures [B, size, size, colours] of 0 to 255, to scores [B, N, classes] in log-odds.

    Times SCORE_UNIT, these are the hardware's scores.
    """

    def __init__(
        self, network: Network, gabor: GaborTaps, weights: tuple[LayerWeights, ...]
    ) -> None:
        super().__init__()
        self.network = network
        self.gabor = gabor
        self.reorientation = Reorientation(network)
        self.layers = nn.Sequential(
            *(
                QuantisedLayer(layer, stored, network.weight_bits)
                for layer, stored in zip(network.layers, weights, strict=True)
            )
        )

    def forward(self, pictures: Tensor) -> Tensor:
        network = self.network
        scores = self.layers(integer_features(network, self.gabor, self.reorientation(pictures)))
        return scores.view(len(pictures), network.orientations, network.classes) / SCORE_UNIT

    def stored(self) -> tuple[LayerWeights, ...]:
        return tuple(each.stored() for each in self.layers if isinstance(each, QuantisedLayer))
