"""What the predictor is told to do: the shape of its array, and one step for each layer.

A *term* is one activation times one weight. The array adds a term a cycle to each of its sums,
or two if it is paired.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

from amaranth.utils import ceil_log2

from rin_hw.gateware.memory.layout import RamShape
from rin_hw.golden.arithmetic import ACTIVATION_BITS, SCORE_BITS
from rin_hw.golden.layers import Layer

FEATURES_BANK, SCORES_BANK = "features", "scores"


class ArrayShape(NamedTuple):
    """`lanes` orientations by `multipliers_per_lane` output channels are summed at once."""

    lanes: int
    multipliers_per_lane: int
    requantisers: int
    """Each drains an equal share of the lanes in turn."""
    paired: bool = False
    """Whether each multiplier takes two input channels at once."""
    paired_features: bool = False
    """Whether it does so in the first layer too, which needs wider multipliers."""
    pipelined: bool = False
    """Whether a register shortens the wire from each multiplier, which may lie across the chip."""

    @property
    def terms_per_cycle(self) -> int:
        return 1 + self.paired

    @property
    def lanes_per_requantiser(self) -> int:
        return self.lanes // self.requantisers

    @property
    def drain_cycles(self) -> int:
        """How long one set of finished sums takes to leave the array."""
        return self.lanes_per_requantiser * self.multipliers_per_lane


class Place(NamedTuple):
    """Where a layer's input or output lies."""

    bank: str
    start: int
    """In words."""
    channels: int
    """Of each position, rounded up to whole groups."""
    packing: int
    """How many channels of each lane a word holds."""

    @property
    def stride(self) -> int:
        """Words from one position to the next."""
        return self.channels // self.packing


class Axis(NamedTuple):
    """One loop: how often it runs, and how far each step moves the activation that is read."""

    repeats: int = 1
    words: int = 0
    across: int = 0
    down: int = 0
    """`across` and `down` are in pixels of the input. They find where a window meets padding."""


class Nest(NamedTuple):
    """The loops of one layer, innermost first. The first three run over the terms of one sum."""

    inner_term: Axis
    middle_term: Axis
    outer_term: Axis
    group: Axis
    """Of `multipliers_per_lane` output channels."""
    column: Axis
    row: Axis


@dataclass(frozen=True, kw_only=True)
class Step:
    layer: Layer
    source: Place
    target: Place
    shortcut: Place | None
    nest: Nest

    @cached_property
    def terms(self) -> int:
        """Cycles that one set of sums takes."""
        nest = self.nest
        return nest.inner_term.repeats * nest.middle_term.repeats * nest.outer_term.repeats

    @cached_property
    def sets(self) -> int:
        """How many times the array finishes a set of sums."""
        return prod(axis.repeats for axis in self.nest) // self.terms

    @property
    def weight_words(self) -> int:
        return self.nest.group.repeats * self.terms * self.layer.has_weights

    @property
    def output_words(self) -> int:
        """What the layer writes for one pass."""
        return self.layer.output.side**2 * self.target.stride


@dataclass(frozen=True, kw_only=True)
class Program:
    """The backbone runs once for each pass. The head then runs once, over all passes."""

    backbone: tuple[Step, ...]
    head: tuple[Step, ...]
    passes: int
    bank_depths: Mapping[str, int]
    """In words, of the features, the work banks in use and the scores."""

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return self.backbone + self.head

    @cached_property
    def packings(self) -> dict[str, int]:
        places = (self.steps[0].source, *(step.target for step in self.steps))
        return {place.bank: place.packing for place in places}

    def bank_shape(self, name: str, lanes: int) -> RamShape:
        """Of the features or a work bank."""
        fields = lanes * self.packings[name]
        return RamShape(self.bank_depths[name], ACTIVATION_BITS, fields, single_port=True)

    def scores_shape(self, array: ArrayShape) -> RamShape:
        """Scores are read one at a time, so a word need hold only those that come at once."""
        depth = self.bank_depths[SCORES_BANK] << ceil_log2(array.lanes_per_requantiser)
        return RamShape(depth, SCORE_BITS, array.requantisers, single_port=True)

    @property
    def work_banks(self) -> list[str]:
        return sorted(self.bank_depths.keys() - {FEATURES_BANK, SCORES_BANK})

    @cached_property
    def has_shortcuts(self) -> bool:
        return any(step.shortcut for step in self.steps)

    @cached_property
    def has_pools(self) -> bool:
        return not all(step.layer.has_weights for step in self.steps)

    @cached_property
    def weight_depth(self) -> int:
        return sum(step.weight_words for step in self.steps)

    def table(self, setting: Callable[[Step], int]) -> list[int]:
        """A setting of every step, for a lookup by the number of the layer."""
        return [setting(step) for step in self.steps]
