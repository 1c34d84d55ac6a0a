"""The integer reference: the scores that the hardware must reproduce bit for bit."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rin_hw.golden.arithmetic import FEATURE_RANGE, SAMPLE_RANGE, requantise
from rin_hw.golden.description import Layer, Network
from rin_hw.golden.errors import InputError
from rin_hw.golden.model import GaborTaps, LayerWeights, Model, output_range
from rin_hw.golden.reorientation import reorient

_VALUES_PER_BATCH = 1 << 20
"""Keeps a batch's largest intermediate near the size of a processor's cache."""


def require_pixels(network: Network, pictures: np.ndarray) -> None:
    if pictures.dtype != np.uint8 or pictures.shape[1:] != network.picture_shape:
        raise InputError(
            f"the model takes uint8 pictures of shape {['count', *network.picture_shape]}, "
            f"not {pictures.dtype} {list(pictures.shape)}"
        )


def gabor_features(network: Network, gabor: GaborTaps, samples: np.ndarray) -> np.ndarray:
    """Samples [B, N, grid, grid, colours] to features [B, N, side, side, channels]."""
    spec = network.gabor

    def filtered(planes: np.ndarray, taps: np.ndarray, axis: int) -> np.ndarray:
        windows = sliding_window_view(planes, spec.kernel, axis).swapaxes(0, axis)[:: spec.stride]
        total = sum(windows[..., index] * int(tap) for index, tap in enumerate(taps))
        return np.swapaxes(total, 0, axis)

    planes = samples.astype(np.int32)
    responses = []
    for taps, shifts in zip(gabor.taps, gabor.shifts.tolist(), strict=True):
        columns = requantise(filtered(planes, taps[0], 2), shifts[0], SAMPLE_RANGE)
        for part in (1, 2):
            response = requantise(filtered(columns, taps[part], 3), shifts[part], FEATURE_RANGE)
            responses.append(response.astype(np.int8))
    return np.stack(responses, -1).reshape(*responses[0].shape[:4], network.features.channels)


def layer_outputs(layer: Layer, stored: LayerWeights, inputs: np.ndarray) -> np.ndarray:
    """One layer, from and to [B, N, side, side, channels]."""
    count, orientations = inputs.shape[:2]
    # Float32 products go through BLAS, and Model proves that every sum is exact in them.
    maps, weight = inputs.astype(np.float32), stored.weight.astype(np.float32)
    if layer.kind == "cyclic":
        windows = maps.reshape(count, layer.taps)
        weight = np.concatenate([np.roll(weight, turn, 1) for turn in range(orientations)])
    else:
        border = (layer.padding, layer.padding)
        maps = np.pad(maps, [(0, 0), (0, 0), border, border, (0, 0)])
        patches = sliding_window_view(maps, (layer.kernel, layer.kernel), (2, 3))
        strided = patches[:, :, :: layer.stride, :: layer.stride]
        windows = np.moveaxis(strided, 4, -1).reshape(-1, layer.taps)
    sums = (windows @ weight.reshape(-1, layer.taps).T).astype(np.int32)
    side, channels = layer.output
    sums = sums.reshape(count, orientations, side, side, channels)
    return requantise(sums + stored.bias, stored.shift, output_range(layer))


def stages(model: Model, pictures: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The name and output of each stage in turn, each [B, N, side, side, channels]."""
    require_pixels(model.network, pictures)
    values = reorient(model.network, pictures)
    yield "reorientation", values
    values = gabor_features(model.network, model.gabor, values)
    yield "gabor", values
    for layer, stored in zip(model.network.layers, model.weights, strict=True):
        values = layer_outputs(layer, stored, values)
        yield layer.name, values


def score_tables(model: Model, pictures: np.ndarray) -> np.ndarray:
    """uint8 pictures [B, size, size, colours] to int16 scores [B, N, classes]."""
    network = model.network
    widest = max(
        network.grid**2 * network.colours,
        *(layer.output.side**2 * layer.taps // layer.span for layer in network.layers),
    )
    batch = max(1, _VALUES_PER_BATCH // (network.orientations * widest))
    tables = np.empty((len(pictures), network.orientations, network.classes), np.int16)
    for start in range(0, len(pictures), batch):
        _, scores = deque(stages(model, pictures[start : start + batch]), maxlen=1)[0]
        tables[start : start + batch] = scores[:, :, 0, 0]
    return tables
