"""The description of a network, and every shape that follows from it."""

from typing import Literal, NamedTuple

import msgspec

from rin_hw.golden.errors import InputError

MAX_WEIGHTS = 4_000_000
MAX_LAYERS = 32


class Record(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Validated settings. A misspelt key is an error, never a silent default."""


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} is {value}, but must be from {low} to {high}")


class Gabor(Record, frozen=True, kw_only=True):
    """The oriented filter. Each mother filter gives a real and an imaginary plane a colour."""

    mothers: int = 1
    kernel: int = 5
    stride: int = 2
    side: int | None = None
    """Width of the output, centred on the picture. By default it covers the whole picture."""

    def __post_init__(self) -> None:
        require_range("gabor.mothers", self.mothers, 1, 8)
        require_range("gabor.stride", self.stride, 1, 4)
        if self.kernel not in (3, 5, 7, 9, 11):
            raise InputError(f"gabor.kernel is {self.kernel}, but must be odd and from 3 to 11")


class Conv(Record, frozen=True, kw_only=True):
    """A square convolution, followed by batch norm and ReLU."""

    type: Literal["conv"] = "conv"
    channels: int
    kernel: int = 3
    stride: int = 1
    padding: int = 0

    def __post_init__(self) -> None:
        require_range("conv.channels", self.channels, 1, 512)
        require_range("conv.kernel", self.kernel, 1, 9)
        require_range("conv.stride", self.stride, 1, 4)
        require_range("conv.padding", self.padding, 0, self.kernel // 2)


class Map(NamedTuple):
    """The activations of one orientation: side x side x channels."""

    side: int
    channels: int

    @property
    def values(self) -> int:
        return self.side * self.side * self.channels


class Layer(NamedTuple):
    """One weighted layer with its shapes worked out.

    All three kinds are convolutions. The cyclic one covers the whole input map of all N
    orientations, and a dense one has a 1 x 1 input.
    """

    name: str
    kind: Literal["conv", "cyclic", "dense"]
    input: Map
    output: Map
    kernel: int
    stride: int = 1
    padding: int = 0
    span: int = 1
    """How many orientations one output reads."""
    final: bool = False

    @property
    def weight_shape(self) -> tuple[int, int, int, int, int]:
        """Output channel, orientation offset, row, column, input channel."""
        return (self.output.channels, self.span, self.kernel, self.kernel, self.input.channels)

    @property
    def taps(self) -> int:
        """Products summed into one output."""
        return self.span * self.kernel**2 * self.input.channels


class Network(Record, frozen=True, kw_only=True):
    """Drives PyTorch, the integer reference, the planner and the gateware alike."""

    size: int
    colours: int = 1
    orientations: int
    classes: int
    gabor: Gabor = Gabor()
    backbone: tuple[Conv, ...]
    predictor: tuple[int, ...]
    """Channels of the cyclic layer, then of any hidden dense layers."""
    weight_bits: int = 6

    def __post_init__(self) -> None:
        require_range("size", self.size, 8, 64)
        require_range("orientations", self.orientations, 3, 64)
        require_range("classes", self.classes, 1, 256)
        require_range("weight_bits", self.weight_bits, 2, 8)
        require_range("the number of backbone layers", len(self.backbone), 1, MAX_LAYERS)
        require_range("the number of predictor layers", len(self.predictor), 1, MAX_LAYERS)
        require_range("gabor.side", self.features.side, 1, self._covering_side)
        if self.colours not in (1, 3):
            raise InputError(f"colours is {self.colours}, but must be 1 (grey) or 3 (RGB)")
        for channels in self.predictor:
            require_range("a predictor width", channels, 1, 512)
        weights = sum(layer.taps * layer.output.channels for layer in self.layers)
        require_range("the number of weights", weights, 1, MAX_WEIGHTS)

    @property
    def _covering_side(self) -> int:
        return -(-self.size // self.gabor.stride)

    @property
    def picture_shape(self) -> tuple[int, int, int]:
        return (self.size, self.size, self.colours)

    @property
    def picture_bytes(self) -> int:
        return self.size * self.size * self.colours

    @property
    def features(self) -> Map:
        """The Gabor output. Channels run over colour, then mother, then real and imaginary."""
        side = self._covering_side if self.gabor.side is None else self.gabor.side
        return Map(side, 2 * self.gabor.mothers * self.colours)

    @property
    def grid(self) -> int:
        """Width of a re-oriented plane: exactly what the Gabor filter reads."""
        return (self.features.side - 1) * self.gabor.stride + self.gabor.kernel

    @property
    def layers(self) -> tuple[Layer, ...]:
        layers = []
        shape = self.features
        for number, conv in enumerate(self.backbone, 1):
            name = f"conv{number}"
            slack = shape.side + 2 * conv.padding - conv.kernel
            if slack < 0:
                raise InputError(
                    f"{name} has a kernel of {conv.kernel}, but its input is only "
                    f"{shape.side} wide; add padding or use a smaller kernel"
                )
            output = Map(slack // conv.stride + 1, conv.channels)
            layers.append(
                Layer(name, "conv", shape, output, conv.kernel, conv.stride, conv.padding)
            )
            shape = output
        cyclic, *hidden = self.predictor
        layers.append(
            Layer("cyclic", "cyclic", shape, Map(1, cyclic), shape.side, span=self.orientations)
        )
        for number, channels in enumerate(hidden, 1):
            layers.append(Layer(f"dense{number}", "dense", layers[-1].output, Map(1, channels), 1))
        scores = Map(1, self.classes)
        return (*layers, Layer("scores", "dense", layers[-1].output, scores, 1, final=True))

    @property
    def parameters(self) -> int:
        """Trainable parameters: three a mother filter, weights, batch norm and the last bias."""
        return 3 * self.gabor.mothers + sum(
            layer.output.channels * (layer.taps + (1 if layer.final else 2))
            for layer in self.layers
        )

    @property
    def front_products(self) -> int:
        """Products a picture in bilinear sampling and the separable Gabor filter."""
        side, gabor = self.features.side, self.gabor
        filtering = gabor.mothers * gabor.kernel * side * (self.grid + 2 * side)
        return self.orientations * self.colours * (4 * self.grid**2 + filtering)

    @property
    def layer_products(self) -> int:
        """Products a picture after the Gabor filter."""
        return self.orientations * sum(layer.taps * layer.output.values for layer in self.layers)
