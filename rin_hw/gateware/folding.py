"""How a network is spread over hardware, and where each layer finds and leaves its data."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rin_hw.golden.description import Network
from rin_hw.golden.errors import InputError
from rin_hw.golden.layer import Layer

TAP_LOOPS = 3
"""A step's three inner loops run over the taps of one output. The next runs over channel groups."""


class Place(NamedTuple):
    bank: str
    start: int
    stride: int
    """Words from one position to the next: the channels, with their padding."""


class Step(NamedTuple):
    """One layer as six nested loops, innermost first."""

    layer: Layer
    source: Place
    target: Place
    counts: tuple[int, ...]
    strides: tuple[int, ...]
    """How far each loop moves the read address."""

    @property
    def groups(self) -> int:
        return self.counts[TAP_LOOPS]

    @property
    def outputs(self) -> int:
        """How many times the array finishes a set of sums."""
        return self.groups * self.counts[4] * self.counts[5]


@dataclass(frozen=True, kw_only=True)
class Folding:
    """`lanes` orientations by `multipliers_per_lane` output channels are computed at once.

    In pass t, lane p holds orientation p x passes + t.
    """

    network: Network
    lanes: int
    multipliers_per_lane: int
    samplers: int = 1
    """Re-orientation and Gabor units. Each feeds an equal share of the lanes in turn."""
    requantisers: int = 1
    """Each drains an equal share of the lanes in turn."""

    def __post_init__(self) -> None:
        require_divisor("lanes", self.lanes, self.network.orientations, "orientations")
        require_divisor("samplers", self.samplers, self.lanes, "lanes")
        require_divisor("requantisers", self.requantisers, self.lanes, "lanes")
        widest = max(layer.output.channels for layer in self.network.layers)
        if not 1 <= self.multipliers_per_lane <= widest:
            raise InputError(
                f"{self.multipliers_per_lane} multipliers a lane were asked for, but this network "
                f"can use from 1 to {widest}, the channels of its widest layer"
            )

    @property
    def passes(self) -> int:
        return self.network.orientations // self.lanes

    @property
    def multipliers(self) -> int:
        return self.lanes * self.multipliers_per_lane

    @property
    def lanes_per_sampler(self) -> int:
        return self.lanes // self.samplers

    @property
    def lanes_per_requantiser(self) -> int:
        return self.lanes // self.requantisers

    @property
    def drain_cycles(self) -> int:
        return self.lanes_per_requantiser * self.multipliers_per_lane

    @property
    def sample_cycles(self) -> int:
        """Cycles between samples, so that the Gabor unit has time to emit each channel."""
        return -(-2 * self.network.gabor.mothers // self.network.gabor.stride)

    def padded(self, channels: int) -> int:
        return -(-channels // self.multipliers_per_lane) * self.multipliers_per_lane

    def words(self, layer: Layer) -> int:
        """What a layer writes in one pass."""
        return layer.output.side**2 * self.padded(layer.output.channels)

    @property
    def last_conv(self) -> int:
        return len(self.network.backbone) - 1

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Layers alternate between two banks, so that neither is read and written at once."""
        layers = self.network.layers
        source = Place("features", 0, self.network.features.channels)
        steps = []
        for index, layer in enumerate(layers):
            start = 0
            if index == self.last_conv:
                # Its outputs must outlast all passes, so they lie above the bank's other users.
                start = max(map(self.words, layers[index % 2 : index : 2]), default=0)
            bank = "scores" if layer.final else f"work{index % 2}"
            target = Place(bank, start, self.padded(layer.output.channels))
            counts, strides = zip(*self._loops(layer, source.stride), strict=True)
            steps.append(Step(layer, source, target, counts, strides))
            source = target
        return tuple(steps)

    def _loops(self, layer: Layer, position: int) -> list[tuple[int, int]]:
        """The count and address stride of each loop."""
        groups = (-(-layer.output.channels // self.multipliers_per_lane), 0)
        channels, row = (layer.input.channels, 1), layer.input.side * position
        if layer.kind == "conv":
            side, kernel, stride = layer.output.side, layer.kernel, layer.stride
            taps = [channels, (kernel, position), (kernel, row)]
            return [*taps, groups, (side, stride * position), (side, stride * row)]
        if layer.kind == "cyclic":
            # Each word is read once and then handed round the ring of lanes.
            taps = [(self.lanes, 0), channels, (self.passes * layer.kernel**2, position)]
        else:
            taps = [channels, (1, 0), (1, 0)]
        return [*taps, groups, (self.passes, layer.input.side * row), (1, 0)]

    def bank_depth(self, bank: str) -> int:
        return max(
            step.target.start
            + self.words(step.layer) * (self.passes if index >= self.last_conv else 1)
            for index, step in enumerate(self.steps)
            if step.target.bank == bank
        )


def divisors(number: int) -> list[int]:
    return [part for part in range(1, number + 1) if number % part == 0]


def require_divisor(name: str, part: int, whole: int, things: str) -> None:
    if part < 1 or whole % part:
        choices = ", ".join(map(str, divisors(whole)))
        raise InputError(f"{part} {name} cannot share {whole} {things}; choose from {choices}")
