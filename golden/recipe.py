"""Everything that decides what training does. A TOML file spells the same records."""

import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import asdict, replace

from rin_hw.golden.arithmetic import SCORE_RANGE
from rin_hw.golden.description import MAX_ACTIVATIONS, Gabor, Network
from rin_hw.golden.layers import Block
from rin_hw.golden.model import MAX_SYMMETRY, NO_POSE, ObjectClass
from rin_hw.golden.record import Record, require_range
from rin_hw.support.errors import InputError

MAX_FILE_BYTES = 1 << 16
MAX_KEY_DEPTH = 500


class Architecture(Record, frozen=True, kw_only=True):
    """The part of a Network that does not follow from the pictures."""

    gabor: Gabor = Gabor()
    backbone: tuple[Block, ...]
    predictor: tuple[int, ...]
    weight_bits: int = 6

    def network(self, size: int, colours: int, orientations: int, classes: int) -> Network:
        network = Network(
            size=size,
            colours=colours,
            orientations=orientations,
            classes=classes,
            **asdict(self),
        )
        require_range("the number of activations", network.activations, 1, MAX_ACTIVATIONS)
        return network


class Augmentation(Record, frozen=True, kw_only=True):
    """Random changes to each training picture. A number is the largest change either way."""

    turn: bool = True
    """By any angle. It teaches angles finer than an orientation step."""
    mirror: bool = False
    """Left to right, for classes whose mirror image is of the same class."""
    shift: float = 0.06
    """As a share of the picture's width."""
    strain: float = 0.01
    """Stretch along a random axis and across it. Unlike a shear, this holds no rotation."""
    ripple: float = 0.0
    """Smooth local stretching, free of rotation too: its typical reach, as a share of the width."""
    stroke: float = 0.0
    """Pixels by which light areas grow or shrink."""
    light: float = 0.3
    """Gain, as a share. Offset, slope and tint are in proportion to it."""
    dapple: float = 0.3
    """Gain that differs from place to place, as on metal that turns under a lamp."""
    blur: float = 0.5
    """How far to blend towards a blurred copy, or away from it."""
    noise: float = 8.0
    """Standard deviation, in grey levels."""
    glare: float | None = None
    """The share of pictures that get a lamp's reflection. By default only dials get any."""

    def __post_init__(self) -> None:
        for name in ("shift", "strain", "ripple", "light", "dapple"):
            require_range(name, getattr(self, name), 0, 0.5)
        for name in ("stroke", "blur"):
            require_range(name, getattr(self, name), 0, 1)
        require_range("noise", self.noise, 0, 64)
        require_range("glare", self.glare or 0, 0, 1)

    def deforming(self, share: float) -> Augmentation:
        """With only a share of each change of shape."""
        names = "shift", "strain", "ripple", "stroke"
        return replace(self, **{name: share * getattr(self, name) for name in names})


class OnePlane(Record, frozen=True, kw_only=True):
    """The epochs see each picture in one plane, at 1 / N of the cost. A short stage sees all N."""

    upright: float = 0.4
    """How often the plane is one of the two nearest to upright, rather than any."""
    finishing_share: float = 0.01
    """Pictures in the last stage, for each one in the epochs."""
    finishing_batch: int = 32
    finishing_rate: float = 0.001

    def __post_init__(self) -> None:
        require_range("upright", self.upright, 0, 1)
        require_range("finishing_share", self.finishing_share, 0, 1)
        require_range("finishing_batch", self.finishing_batch, 2, 4096)
        require_range("finishing_rate", self.finishing_rate, 1e-6, 1)


class Recipe(Record, frozen=True, kw_only=True):
    """The defaults suit a folder of photographs. None means: choose to suit the pictures."""

    size: int | None = None
    orientations: int | None = None
    network: Architecture | None = None
    epochs: int | None = None
    seed: int = 0
    batch: int = 32
    order: Literal["turn_first", "filter_first"] = "turn_first"
    """In floating point. The paper filters first; the hardware always turns first."""
    loss: Literal["posed", "paper"] = "posed"
    """The paper's is the cross-entropy of each class's best orientation, and teaches no angle."""
    optimiser: Literal["muon", "adam"] = "muon"
    one_plane: OnePlane | None = None
    smooth_planes: bool = False
    """Train on planes without the hardware's interpolation pattern. Where pictures are never
    turned, a network would learn to tell the upright plane by that pattern."""
    learning_rate: float = 0.01
    weight_decay: float = 0.02
    gabor_share: float = 0.5
    """The share of the run, from its start, in which the Gabor filter learns."""
    integer_share: float = 0.08
    """Steps in integers, for each step in floating point that sees all N planes."""
    integer_deformation: float = 1.0
    """The share of the augmentation's shift, strain, ripple and stroke that those steps keep."""
    validation: float = 0.15
    """The share of each class that is held out."""
    symmetry: int | None = None
    """Of every class that `symmetries` does not name. 0 means no pose."""
    symmetries: dict[str, int] = msgspec.field(default_factory=dict)
    zero: float = 0.0
    """The counter-clockwise angle from the training pose that reads 0, in degrees."""
    clockwise: bool = False
    reject_below: int | None = None
    augmentation: Augmentation = Augmentation()
    blanks: float = 0.03
    """Empty pictures to reject, for each real one."""
    strangers: float = 0.25
    """Made-up objects to reject, for each real picture."""
    lookalikes: float = 0.35
    """Mirrored or recoloured pictures to reject, for each real one of a class that has any."""
    scribbles: float = 0.0
    """Made-up pen drawings to reject, for each real picture."""
    signs: str = ""
    """Characters that are of no class. Printed ones take the place of half the scribbles."""
    leniency: float = 0.0
    """Log-odds added to every class after training, which showed more to reject than use will."""
    orientation_loss: float = 1.0
    """Weight of the cross-entropy over the true class's N scores."""
    peak_width: float = 0.6
    """Standard deviation of the peak that it asks for, in orientation steps."""
    angle_loss: float = 4.0
    """Weight of the error in the interpolated angle."""

    def __post_init__(self) -> None:
        for name, low, high in (
            ("size", 8, 64),
            ("orientations", 3, 64),
            ("epochs", 1, 100_000),
            ("seed", 0, 2**32 - 1),
            ("batch", 2, 4096),
            ("learning_rate", 1e-6, 1),
            ("weight_decay", 0, 1),
            ("gabor_share", 0, 1),
            ("integer_share", 0.001, 10),
            ("integer_deformation", 0, 1),
            ("validation", 0, 0.5),
            ("symmetry", NO_POSE, MAX_SYMMETRY),
            ("zero", -360, 360),
            ("reject_below", 0, SCORE_RANGE[1]),
            ("blanks", 0, 2),
            ("strangers", 0, 2),
            ("lookalikes", 0, 1),
            ("scribbles", 0, 2),
            ("leniency", 0, 8),
            ("orientation_loss", 0, 100),
            ("peak_width", 0.2, 4),
            ("angle_loss", 0, 100),
        ):
            if getattr(self, name) is not None:
                require_range(name, getattr(self, name), low, high)
        if not all("!" <= character <= "~" for character in self.signs):
            raise InputError("signs may hold only ASCII letters, digits and punctuation")
        if self.one_plane and self.order == "filter_first":
            raise InputError('one_plane needs order = "turn_first"')
        for name, symmetry in self.symmetries.items():
            ObjectClass(name=name, symmetry=symmetry)

    def changed(self, **changes: Any) -> Recipe:
        """A copy with some settings changed, and checked again."""
        if self.network and self.size and changes.get("size", self.size) != self.size:
            # A filter window that was cut to suit the old size would crop the new one.
            gabor = replace(self.network.gabor, side=None)
            changes = {"network": replace(self.network, gabor=gabor)} | changes
        return Recipe(**asdict(self) | changes)


def load_recipe(path: Path) -> Recipe:
    """Read a TOML file. Keys that it leaves out keep their defaults."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 10} KiB")
        # tomllib's memory grows with the square of a dotted key's length.
        if any(line.count(b".") > MAX_KEY_DEPTH for line in data.splitlines()):
            raise InputError(f"a line nests keys deeper than the limit of {MAX_KEY_DEPTH}")
        settings = tomllib.loads(data.decode("utf-8-sig"))
        if not settings:
            raise InputError("it is empty")
        match settings:
            case {"network": {"backbone": list(blocks)}}:
                for block in blocks:
                    if isinstance(block, dict):
                        block.setdefault("type", "conv")
        return msgspec.convert(settings, Recipe)
    except UnicodeDecodeError as error:
        raise InputError(f"cannot use the recipe {path}: save it as UTF-8 text") from error
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"cannot use the recipe {path}: {error}") from error
