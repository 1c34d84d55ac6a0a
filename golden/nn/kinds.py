"""PyTorch's table of the kinds of layer. Maps are [B x N, channels, side, side]."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from rin_hw.golden.layers import Layer, Map

SMALL_MATRIX = 200_000
"""The most inputs times outputs for which a strided convolution learns as one dense matrix."""


def _slide(layer: Layer, maps: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    kernels = weight[:, 0].permute(0, 3, 1, 2)
    return functional.conv2d(maps, kernels, bias, layer.stride, layer.padding)


def _slide_as_matrix(layer: Layer, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """On a processor, `conv2d` is very slow to pass a gradient back through a stride."""

    def as_maps(rows: Tensor, shape: Map) -> Tensor:
        return rows.view(-1, shape.side, shape.side, shape.channels).permute(0, 3, 1, 2)

    def as_rows(maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)

    impulses = as_maps(torch.eye(layer.input.values), layer.input)
    sums = as_maps(as_rows(maps) @ as_rows(_slide(layer, impulses, weight)), layer.output)
    return sums if bias is None else sums + bias[:, None, None]


def _convolve(layer: Layer, maps: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if layer.output.side > 1 or layer.padding or layer.kernel < layer.input.side:
        # Making the matrix costs as much as convolving one map for each input.
        small = layer.input.values <= min(len(maps), SMALL_MATRIX // layer.output.values)
        as_matrix = small and layer.stride > 1 and maps.is_cpu and maps.requires_grad
        return (_slide_as_matrix if as_matrix else _slide)(layer, maps, weight, bias)
    # One window covers the whole map. For the cyclic layer it holds all N orientations, and
    # turning the weights is cheaper than turning the data.
    windows = maps.permute(0, 2, 3, 1).reshape(-1, layer.fan_in)
    turned = torch.cat([weight.roll(turn, 1) for turn in range(layer.span)]).flatten(1)
    sums = functional.linear(windows, turned).view(-1, layer.output.channels)
    return (sums if bias is None else sums + bias)[:, :, None, None]


def _largest(layer: Layer, maps: Tensor) -> Tensor:
    return functional.max_pool2d(maps, layer.kernel, layer.stride, layer.padding)


def _total(layer: Layer, maps: Tensor) -> Tensor:
    window = layer.kernel, layer.stride, layer.padding
    return functional.avg_pool2d(maps, *window, divisor_override=1)


KINDS: dict[str, Callable[..., Tensor]] = {
    "conv": _convolve,
    "projection": _convolve,
    "cyclic": _convolve,
    "dense": _convolve,
    "max_pool": _largest,
    "average_pool": _total,
}


def layer_sums(layer: Layer, maps: Tensor, *weight_and_bias: Any) -> Tensor:
    """As `layer.sums`. A layer that has weights takes them, and may take a bias."""
    return layer.row_in(KINDS, "the PyTorch model")(layer, maps, *weight_and_bias)
