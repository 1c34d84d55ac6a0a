"""A layer with its shapes worked out: what PyTorch, the reference and the gateware each run."""

from typing import Literal, NamedTuple

from rin_hw.golden.arithmetic import FEATURE_RANGE, RELU_RANGE, SCORE_RANGE

FEATURES = "gabor"
"""The name by which the first layer reads the oriented filter's output."""

Kind = Literal["conv", "projection", "max_pool", "average_pool", "cyclic", "dense"]


class Map(NamedTuple):
    """The activations of one orientation: side x side x channels."""

    side: int
    channels: int

    @property
    def values(self) -> int:
        return self.side * self.side * self.channels


class Layer(NamedTuple):
    """Every kind but the pools is a convolution.

    A projection is the 1 x 1 shortcut of a residual block, and has no ReLU. The cyclic layer covers
    the whole input map of all N orientations, and a dense one has a 1 x 1 input.
    """

    name: str
    kind: Kind
    reads: str
    """The name of the layer whose output is this one's input."""
    input: Map
    output: Map
    kernel: int
    stride: int = 1
    padding: int = 0
    span: int = 1
    """How many orientations one output reads."""
    adds: str | None = None
    """The name of a layer whose output is added to this one's, ahead of the ReLU."""
    final: bool = False

    @property
    def pools(self) -> bool:
        return self.kind in ("max_pool", "average_pool")

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.reads, self.adds) if self.adds else (self.reads,)

    @property
    def rectifies(self) -> bool:
        return self.output_range == RELU_RANGE

    @property
    def pool_shift(self) -> int:
        """An average is the sum over the next power of two; later weights make up the rest."""
        return (self.kernel**2 - 1).bit_length() if self.kind == "average_pool" else 0

    @property
    def weight_shape(self) -> tuple[int, int, int, int, int]:
        """Output channel, orientation offset, row, column, input channel. A pool's is empty."""
        inputs = 0 if self.pools else self.input.channels
        return (self.output.channels, self.span, self.kernel, self.kernel, inputs)

    @property
    def taps(self) -> int:
        """Products summed into one output."""
        _, span, rows, columns, inputs = self.weight_shape
        return span * rows * columns * inputs

    @property
    def output_range(self) -> tuple[int, int]:
        if self.final:
            return SCORE_RANGE
        return FEATURE_RANGE if self.kind == "projection" else RELU_RANGE
