"""From a trained floating-point network to integers: batch norm folded, every scale chosen.

The hardware has one shift a layer and no multiplier to rescale with. Each channel still gets a
scale of its own, because ReLU commutes with it and the next layer's weights divide it out.
"""

import math

import numpy as np
import torch
from torch import Tensor

from rin_hw.golden.arithmetic import FEATURE_RANGE, RELU_RANGE, SCORE_UNIT, signed_range
from rin_hw.golden.model import GaborTaps, LayerWeights
from rin_hw.golden.nn.layers import SAMPLE_UNIT, RotationInvariantNetwork, SharedLayer, convolve
from rin_hw.golden.nn.quantised import QuantisedLayer, QuantisedNetwork, integer_features

SATURATED_SHARE = 1e-4
"""Letting the rarest activations saturate leaves finer steps for all the others."""
_SHIFTS = range(14)


def _peaks(maps: Tensor) -> Tensor:
    """Each channel's largest value, outliers apart."""
    values = maps.transpose(0, 1).flatten(1)
    return values.topk(1 + int(SATURATED_SHARE * values.shape[1])).values[:, -1]


def _integer_gabor(trained: RotationInvariantNetwork, features: Tensor) -> tuple[GaborTaps, Tensor]:
    """The filter, and the integer steps in one unit of each feature channel."""
    network, gabor = trained.network, trained.gabor
    taps = gabor.whole_taps()
    gains = taps.abs().sum(-1)
    column_shifts = gains[:, :1].log2().ceil()  # so the vertical pass cannot saturate
    unshifted = SAMPLE_UNIT * gains[:, :1] * 2**-column_shifts * gains[:, 1:]
    peaks = _peaks(features.abs()).view(network.colours, -1, 2).amax(0)
    row_shifts = (unshifted * peaks / FEATURE_RANGE[1]).log2().ceil().clamp(0, 15)
    shape = torch.stack([gabor.log_sigma_x, gabor.log_sigma_y, gabor.log_frequency], 1).exp()
    shifts = torch.cat([column_shifts, row_shifts], 1)
    stored = GaborTaps(taps.numpy().astype(np.int8), shifts.numpy().astype(np.int8), shape.numpy())
    return stored, (unshifted * 2**-row_shifts).flatten().repeat(network.colours)


def _hidden_gains(weight: Tensor, peaks: Tensor, inputs: Tensor, top: int) -> tuple[Tensor, int]:
    """What to multiply each channel's weights by, and the shift, for the least rounding noise.

    A gain is limited both by the widest weight and by the highest activation. It is 0 for a
    channel that never fires.
    """
    alive = peaks > 0
    by_weight = top / weight.flatten(1).abs().amax(1).clamp(min=1e-12)
    weight_noise = weight[0].numel() * inputs.var(dim=(0, 2, 3)).mean()

    def gains(shift: int) -> Tensor:
        return torch.minimum(by_weight, RELU_RANGE[1] * 2**shift / peaks).where(alive, 0)

    def noise(shift: int) -> float:
        return float(((weight_noise + 4**shift) / (gains(shift) * peaks) ** 2)[alive].sum())

    shift = min(_SHIFTS, key=noise)
    return gains(shift), shift


def _score_gains(weight: Tensor, top: int) -> tuple[Tensor, int]:
    """Scores have a fixed unit, so only the shift is free."""
    room = top / (SCORE_UNIT * max(float(weight.abs().max()), 1e-12))
    shift = min(max(math.floor(math.log2(room)), _SHIFTS[0]), _SHIFTS[-1])
    return torch.full((len(weight),), SCORE_UNIT * 2.0**shift), shift


@torch.no_grad()
def quantise(trained: RotationInvariantNetwork, pictures: Tensor) -> QuantisedNetwork:
    """Scale and round a network so that `pictures` fill the range of every activation."""
    network = trained.network
    low, top = signed_range(network.weight_bits)
    samples = trained.reorientation(pictures)
    floats = trained.gabor(samples)
    gabor, scales = _integer_gabor(trained, floats)
    integers = integer_features(network, gabor, samples)

    weights = []
    for shared in trained.layers:
        assert isinstance(shared, SharedLayer)
        layer = shared.layer
        weight, bias = shared.folded()
        float_sums = convolve(layer, floats, weight, bias)
        weight = (weight / scales).where(scales > 0, 0)
        if layer.final:
            gains, shift = _score_gains(weight, top)
        else:
            gains, shift = _hidden_gains(weight, _peaks(float_sums), integers, top)
        weight = (weight * gains.view(-1, 1, 1, 1, 1)).round().clamp(low, top)
        # This bias also cancels the mean of all the rounding so far.
        integer_sums = convolve(layer, integers, weight)
        bias = gains * float_sums.mean((0, 2, 3)) - integer_sums.mean((0, 2, 3))
        stored = LayerWeights(
            weight.numpy().astype(np.int8), bias.round().numpy().astype(np.int32), shift
        )
        weights.append(stored)
        floats, scales = float_sums.relu(), gains * 2.0**-shift
        integers = QuantisedLayer(layer, stored, network.weight_bits)(integers)
    return QuantisedNetwork(network, gabor, tuple(weights))
