"""Named recipes, and the network and schedule that are chosen when a recipe names none."""

import math

from rin_hw.golden.backbone import AveragePool, Block, Conv, MaxPool, Residual
from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.errors import InputError
from rin_hw.golden.recipe import Architecture, Augmentation, OnePlane, Recipe
from rin_hw.golden.record import require_range

DEFAULT_ORIENTATIONS = 16
DEFAULT_WEIGHT_WORDS = 1024
"""Groups of eight weights that an iCEBreaker holds beside a 32 x 32 colour picture."""
MIN_EPOCH_PICTURES = 4096
"""An epoch goes through a small set as many times as make up this number."""
LARGE_SET = 16_000
MAX_BATCH_ACTIVATIONS = 1_000_000_000
"""A training step takes about 12 bytes for each."""

_UPRIGHT_DIGITS = Recipe(
    size=28,
    epochs=10,
    batch=128,
    learning_rate=0.03,
    weight_decay=0.02,
    validation=0.1,
    symmetry=1,
    augmentation=Augmentation(turn=False, shift=0.02, strain=0.06, light=0, blur=0, noise=0),
    blanks=0.02,
    strangers=0,
    orientation_loss=0.08,
    peak_width=0.55,
    angle_loss=0,
)
_HANDWRITING = Augmentation(
    turn=False, shift=0.025, strain=0.08, ripple=0.02, stroke=0.4, light=0, blur=0, noise=0
)
_STRIDED = (Conv(channels=8, stride=2, padding=1), Conv(channels=16, stride=2))

_PAPER_DIGITS = _UPRIGHT_DIGITS.changed(
    orientations=16,
    network=Architecture(
        gabor=Gabor(kernel=7), backbone=(*_STRIDED, Conv(channels=4, kernel=1)), predictor=(12,)
    ),
)
_UPRIGHT_PHOTOGRAPHS = Recipe(
    size=32,
    orientations=16,
    epochs=80,
    batch=256,
    one_plane=OnePlane(),
    weight_decay=0.03,
    gabor_share=0.02,
    integer_share=0.25,
    validation=0.04,
    symmetry=1,
    augmentation=Augmentation(turn=False, mirror=True, shift=0.06, strain=0.06, light=0.1, noise=0),
    blanks=0.004,
    strangers=0,
    peak_width=0.7,
    angle_loss=0,
)


def _for_photographs(*backbone: Block, predictor: int) -> Recipe:
    gabor = Gabor(mothers=2, kernel=3, side=15)
    network = Architecture(gabor=gabor, backbone=backbone, predictor=(predictor,))
    return _UPRIGHT_PHOTOGRAPHS.changed(network=network)


def _three_convolutions(first: int, second: int, third: int, *, predictor: int) -> Recipe:
    convolutions = Conv(channels=first), Conv(channels=second, stride=2), Conv(channels=third)
    return _for_photographs(*convolutions, AveragePool(kernel=4), predictor=predictor)


def _resnet(depth: int) -> Recipe:
    """He and others' network for CIFAR-10: three stages, each of (depth - 2) / 6 blocks."""
    blocks = (
        Residual(channels=channels, stride=2 if channels > 16 and not block else 1)
        for channels in (16, 32, 64)
        for block in range((depth - 2) // 6)
    )
    stem = Conv(channels=16, padding=1)
    recipe = _for_photographs(stem, *blocks, AveragePool(kernel=4), predictor=160)
    return recipe.changed(one_plane=OnePlane(finishing_share=0.005))


PRESETS = {
    "mnist": _UPRIGHT_DIGITS.changed(
        epochs=60,
        augmentation=_HANDWRITING,
        orientations=16,
        network=Architecture(
            gabor=Gabor(side=11),
            backbone=(
                Conv(channels=8, stride=2),
                Conv(channels=32, stride=2),
                Conv(channels=24, kernel=2),
                Conv(channels=8, kernel=1),
            ),
            predictor=(16,),
        ),
    ),
    "mnist-best": _UPRIGHT_DIGITS.changed(
        epochs=46,
        learning_rate=0.02,
        weight_decay=0.04,
        # Given longer, a wide network sharpens the filter until it sees each plane's interpolation.
        gabor_share=0.04,
        augmentation=_HANDWRITING,
        orientations=16,
        network=Architecture(
            gabor=Gabor(side=11),
            backbone=(
                Conv(channels=16, stride=2),
                Conv(channels=64, stride=2),
                Conv(channels=64, kernel=2),
                Conv(channels=16, kernel=1),
            ),
            predictor=(32,),
        ),
    ),
    "baseline": _UPRIGHT_DIGITS.changed(
        orientations=12,
        network=Architecture(backbone=(*_STRIDED, Conv(channels=20)), predictor=(14,)),
    ),
    "paper": _PAPER_DIGITS,
    "paper-recipe": _PAPER_DIGITS.changed(
        epochs=200,
        order="filter_first",
        loss="paper",
        optimiser="adam",
        learning_rate=0.003,
        weight_decay=0,
        gabor_share=1,
        augmentation=Augmentation(turn=False, shift=0, strain=0, light=0, blur=0, noise=0),
        blanks=0,
    ),
    "steerable": _PAPER_DIGITS.changed(
        network=Architecture(
            gabor=Gabor(type="steerable", kernel=7),
            backbone=(Conv(channels=16, kernel=5), MaxPool(), Conv(channels=16)),
            predictor=(16, 64),
        ),
    ),
    "cifar10": _for_photographs(
        Conv(channels=24),
        Conv(channels=48, stride=2),
        Conv(channels=48, padding=1),
        Conv(channels=96),
        Conv(channels=96),
        Conv(channels=64, kernel=2),
        predictor=48,
    ),
    "conv93k": _three_convolutions(24, 48, 64, predictor=50),
    "conv238k": _three_convolutions(32, 64, 128, predictor=68),
    "conv586k": _three_convolutions(48, 96, 192, predictor=120),
    **{f"resnet{depth}": _resnet(depth) for depth in (8, 14, 20, 26)},
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise InputError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]


def scaled_to(recipe: Recipe, pictures: int) -> Recipe:
    """A large set trains faster in larger batches, and needs a smaller share of strangers."""
    return recipe if pictures < LARGE_SET else recipe.changed(batch=128, strangers=0.05)


def _weight_words(network: Network) -> int:
    return sum(-(-layer.output.channels // 8) * layer.taps for layer in network.layers)


def default_network(
    size: int, colours: int, classes: int, orientations: int = DEFAULT_ORIENTATIONS
) -> Network:
    """Strided convolutions down to one point, then the widest predictor that fits."""
    stride = 1 if size <= 20 else 2
    # An odd width lets 3 x 3 windows at stride 2 cover the map evenly about its centre.
    side = -(-size // stride) - 1 | 1
    gabor = Gabor(stride=stride, side=side)
    backbone: list[Conv] = []
    while side > 4:
        kernel = 3 if side % 2 else 4
        side = (side - kernel) // 2 + 1
        backbone.append(Conv(channels=8 if side > 4 else 16, kernel=kernel, stride=2))

    for code, hidden in ((8, 32), (8, 24), (6, 24), (8, 16), (6, 16), (4, 16)):
        layers = (*backbone, Conv(channels=code, kernel=side))
        architecture = Architecture(gabor=gabor, backbone=layers, predictor=(hidden,))
        network = architecture.network(size, colours, orientations, classes)
        if _weight_words(network) <= DEFAULT_WEIGHT_WORDS:
            break
    return network


def network_for(recipe: Recipe, size: int, colours: int, classes: int) -> Network:
    orientations = recipe.orientations or DEFAULT_ORIENTATIONS
    if recipe.network is None:
        network = default_network(size, colours, classes, orientations)
    else:
        network = recipe.network.network(size, colours, orientations, classes)
    batch = recipe.batch
    if recipe.one_plane:
        batch = max(batch // orientations, recipe.one_plane.finishing_batch)
    require_range("batch x activations", batch * network.activations, 1, MAX_BATCH_ACTIVATIONS)
    return network


def schedule(recipe: Recipe, network: Network, pictures: int) -> tuple[int, int]:
    """Epochs, and steps in each. More classes get more epochs, and no set gets fewer than five."""
    drawn = max(pictures, MIN_EPOCH_PICTURES)
    budget = 57_000 * math.sqrt(max(1, network.classes / 6))
    return recipe.epochs or max(5, round(budget / drawn)), max(1, drawn // recipe.batch)
