"""The network in the hardware's integers, still trainable.

Its scores equal those of `reference.score_tables` exactly. Integers are held as float32, in which
every sum that a Model admits is exact.
"""

from functools import lru_cache
from typing import Any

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
from rin_hw.golden.layers import Layer
from rin_hw.golden.model import GaborTaps, LayerWeights, no_weights
from rin_hw.golden.nn.filters import as_feature_maps, filter_columns, filter_rows
from rin_hw.golden.nn.kinds import layer_sums
from rin_hw.golden.nn.reorientation import ALL_PLANES, Reorientation
from rin_hw.golden.nn.rounding import straight_through
from rin_hw.golden.nn.shared_layers import Stack


@lru_cache(maxsize=4)
def _taps_on(device: torch.device, gabor: GaborTaps) -> Tensor:
    """Copied once, since a step that is recorded for a GPU cannot copy from the processor."""
    return torch.tensor(gabor.taps, dtype=torch.float32, device=device)


def integer_features(network: Network, gabor: GaborTaps, samples: Tensor) -> Tensor:
    """The hardware's oriented filter: samples to maps [B x planes, channels, side, side]."""
    responses = []
    all_taps = _taps_on(samples.device, gabor)
    for taps, (first, *shifts) in zip(all_taps, gabor.shifts.tolist(), strict=True):
        columns = requantise(filter_columns(network, samples, taps[0]), first, SAMPLE_RANGE)
        sums = filter_rows(network, columns, taps[1:]).unbind(2)
        parts = [requantise(*each, FEATURE_RANGE) for each in zip(sums, shifts, strict=True)]
        responses.append(torch.stack(parts, 2))
    return as_feature_maps(responses)


def _requantised(layer: Layer, sums: Tensor, shift: int, shortcut: Tensor | None = None) -> Tensor:
    with torch.no_grad():
        exact = requantise(sums, shift, layer.output_range, shortcut)
    if not sums.requires_grad:
        return exact
    smooth = sums * 2.0**-shift
    smooth = smooth if shortcut is None else smooth + shortcut
    return straight_through(exact, smooth.clamp(*layer.output_range))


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

    def forward(self, maps: Tensor, shortcut: Tensor | None = None) -> Tensor:
        sums = layer_sums(self.layer, maps, *self.rounded())
        return _requantised(self.layer, sums, self.shift, shortcut)

    def stored(self) -> LayerWeights:
        weight, bias = (each.numpy(force=True) for each in self.rounded())
        return LayerWeights(weight.astype(np.int8), bias.astype(np.int32), self.shift)


class QuantisedPool(nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, maps: Tensor) -> Tensor:
        return _requantised(self.layer, layer_sums(self.layer, maps), self.layer.fixed_shift)

    def stored(self) -> LayerWeights:
        return no_weights(self.layer)


def quantised_layer(layer: Layer, stored: LayerWeights, weight_bits: int) -> nn.Module:
    return QuantisedLayer(layer, stored, weight_bits) if layer.has_weights else QuantisedPool(layer)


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
        modules = [
            quantised_layer(layer, stored, network.weight_bits)
            for layer, stored in zip(network.layers, weights, strict=True)
        ]
        self.backbone = Stack(modules[: len(network.backbone_layers)])
        self.predictor = Stack(modules[len(network.backbone_layers) :])

    def codes(self, pictures: Tensor, planes: slice = ALL_PLANES) -> Tensor:
        samples = self.reorientation(pictures, planes)
        return self.backbone(integer_features(self.network, self.gabor, samples))

    def scores(self, codes: Tensor) -> Tensor:
        shape = self.network.orientations, self.network.classes
        return self.predictor(codes).view(-1, *shape) / SCORE_UNIT

    def forward(self, pictures: Tensor) -> Tensor:
        return self.scores(self.codes(pictures))

    def stored(self) -> tuple[LayerWeights, ...]:
        modules: list[Any] = [*self.backbone, *self.predictor]
        return tuple(module.stored() for module in modules)
