"""Says where the hardware first departs from the golden model."""

from math import prod
from typing import Protocol

import numpy as np

from rin_hw.golden import reference
from rin_hw.golden.camera.records import Flag
from rin_hw.golden.decision import decide
from rin_hw.golden.model import Model


class Spread(Protocol):
    """How the hardware shares out its work, which fixes the order of values on the probe port."""

    @property
    def lanes(self) -> int: ...
    @property
    def multipliers_per_lane(self) -> int: ...
    @property
    def samplers(self) -> int: ...
    @property
    def twins(self) -> bool: ...
    @property
    def requantisers(self) -> int: ...


def _contrast(where: str, got: object, expected: object) -> str:
    return f"{where}: the hardware has {got} and the golden model {expected}"


def first_difference(stage: str, expected: np.ndarray, got: np.ndarray) -> str | None:
    """Compare two arrays of [orientation, row, column, channel]."""
    places = np.argwhere(expected != got)
    if not len(places):
        return None
    orientation, row, column, channel = place = tuple(places[0])
    position = f", row {row}, column {column}" if expected.shape[1] > 1 else ""
    unit = "class" if stage == "scores" else "channel"
    where = f"{stage}, orientation {orientation}{position}, {unit} {channel}"
    return _contrast(where, got[place], expected[place])


def differing(
    model: Model, golden: np.ndarray, tables: np.ndarray | None, results: np.ndarray
) -> np.ndarray:
    """The pictures whose result, or whose scores if given, are not those of the `golden` tables."""
    wrong = results != decide(model.readout, golden)
    return np.flatnonzero(wrong if tables is None else wrong | (tables != golden).any((1, 2)))


def output_difference(
    model: Model, table: np.ndarray, got: np.ndarray, result: np.void
) -> str | None:
    """Compare one picture's scores [N, classes] and result with those of the golden `table`."""
    if difference := first_difference("scores", table[:, None, None], got[:, None, None]):
        return difference
    expected = decide(model.readout, table[None])[0]
    for name in expected.dtype.names:
        if result[name] != expected[name]:
            return _contrast(f"decision, {name}", result[name], expected[name])
    return None


def records_difference(expected: np.ndarray, got: np.ndarray) -> str | None:
    """Compare one frame's records, but for its number and the flags that tell of its wires."""
    if (got["flags"] & Flag.OVERRUN).any():
        return "the hardware dropped the frame before this one"
    for golden, record in zip(expected, got, strict=False):
        for name in golden.dtype.names:
            if name not in ("frame", "flags") and golden[name] != record[name]:
                return _contrast(f"record {golden['index']}, {name}", record[name], golden[name])
    return None if len(expected) == len(got) else _contrast("records", len(got), len(expected))


def probed_stages(model: Model, spread: Spread, probes: np.ndarray) -> dict[str, np.ndarray]:
    """Sort one picture's probe rows into the stages and axes of `reference.stages`."""
    network, lanes, width = model.network, spread.lanes, spread.multipliers_per_lane
    samplers, requantisers = spread.samplers, spread.requantisers
    orientations, passes = network.orientations, network.orientations // lanes

    def values(units: str) -> np.ndarray:
        return probes[units]["values"][probes[units]["valid"] == 1]

    # Faulty hardware may put out too many or too few values. Resized, they still show where.
    def planes(emitted: np.ndarray, side: int, parts: int) -> np.ndarray:
        shape = passes, lanes // samplers, network.colours, side, side, parts, samplers
        axes = np.resize(emitted, shape)
        maps = axes.transpose(6, 1, 0, 3, 4, 2, 5).reshape(orientations, side, side, -1)
        forwards, backwards = np.split(maps, [orientations // 2 if spread.twins else orientations])
        return np.concatenate([forwards, backwards[:, ::-1, ::-1]])

    stages = {
        "reorientation": planes(values("sampled"), network.grid, 1),
        "gabor": planes(values("filtered"), network.features.side, network.gabor.planes),
    }
    outputs = values("outputs")
    backbone = network.backbone_layers
    head = network.layers[len(backbone) :]
    turns: dict[str, list[np.ndarray]] = {layer.name: [] for layer in network.layers}
    for layer in [*backbone * passes, *(layer for layer in head for _ in range(passes))]:
        side, channels = layer.output
        shape = side, side, -(-channels // width) * width, lanes // requantisers
        emitted, outputs = np.split(outputs, [prod(shape)])
        axes = np.resize(emitted, (*shape, requantisers))
        turns[layer.name].append(axes.transpose(4, 3, 0, 1, 2)[..., :channels])
    for layer in network.layers:
        side = layer.output.side
        stages[layer.name] = np.stack(turns[layer.name], 2).reshape(orientations, side, side, -1)
    return stages


def stage_difference(
    model: Model, spread: Spread, picture: np.ndarray, probes: np.ndarray
) -> str | None:
    got = probed_stages(model, spread, probes)
    differences = (
        first_difference(name, expected[0], got[name])
        for name, expected in reference.stages(model, picture[None]).items()
    )
    return next(filter(None, differences), None)
