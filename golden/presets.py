"""Named recipes: those of the shipped models, and one for each network of the paper."""

from msgspec.structs import replace

from rin_hw.golden.description import Gabor
from rin_hw.golden.layers import AveragePool, Block, Conv, MaxPool, Residual
from rin_hw.golden.recipe import Architecture, Augmentation, OnePlane, Recipe
from rin_hw.support.errors import InputError

_STILL = Augmentation(turn=False, shift=0, strain=0, light=0, dapple=0, blur=0, noise=0)
_UPRIGHT_DIGITS = Recipe(
    size=28,
    epochs=10,
    batch=128,
    learning_rate=0.03,
    weight_decay=0.02,
    validation=0.1,
    symmetry=1,
    augmentation=replace(_STILL, shift=0.02, strain=0.06),
    blanks=0.02,
    strangers=0,
    lookalikes=0,
    orientation_loss=0.08,
    peak_width=0.55,
    angle_loss=0,
)
_HANDWRITING = replace(_STILL, shift=0.025, strain=0.08, ripple=0.02, stroke=0.4)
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
    smooth_planes=True,
    weight_decay=0.03,
    gabor_share=0.02,
    integer_share=0.25,
    validation=0.04,
    symmetry=1,
    augmentation=replace(_STILL, mirror=True, shift=0.06, strain=0.06, light=0.1, blur=0.5),
    # Photographs of this kind are often in doubt. This keeps over 95% of the right answers.
    reject_below=16,
    blanks=0.004,
    strangers=0,
    lookalikes=0,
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
    return _for_photographs(stem, *blocks, AveragePool(kernel=4), predictor=160)


def _with_long_finish(recipe: Recipe, *, epochs: int, share: float = 0.03) -> Recipe:
    """A longer stage in all planes, where the predictor learns to weigh them together."""
    finish = OnePlane(finishing_share=share)
    return recipe.changed(epochs=epochs, one_plane=finish, integer_share=0.1)


def _in_all_planes(recipe: Recipe, *, epochs: int) -> Recipe:
    """The most accurate way, but an epoch is N times the work."""
    return recipe.changed(epochs=epochs, one_plane=None, integer_share=0.02, blanks=0.016)


def _for_digits(orientations: int, channels: int) -> Recipe:
    """`channels` are those of the second layer, which does half of the work."""
    backbone = (
        Conv(channels=8, stride=2),
        Conv(channels=channels, stride=2),
        Conv(channels=24, kernel=2),
        Conv(channels=8, kernel=1),
    )
    return _UPRIGHT_DIGITS.changed(
        epochs=70,
        scribbles=0.035,
        signs="AEFHKMNPQRTVWXYdfkmnrtwx#$%&*+=@",
        leniency=1.5,
        integer_deformation=0.4,
        # On a page, a turned 6 is often nearly a 9. Any higher, and too many would be rejected.
        reject_below=32,
        augmentation=_HANDWRITING,
        orientations=orientations,
        network=Architecture(gabor=Gabor(side=11), backbone=backbone, predictor=(16,)),
    )


PRESETS = {
    "mnist": _for_digits(orientations=16, channels=32),
    "mnist-fast": _for_digits(orientations=12, channels=24).changed(epochs=60),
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
        augmentation=_STILL,
        blanks=0,
    ),
    "steerable": _PAPER_DIGITS.changed(
        network=Architecture(
            gabor=Gabor(type="steerable", kernel=7),
            backbone=(Conv(channels=16, kernel=5), MaxPool(), Conv(channels=16)),
            predictor=(16, 64),
        ),
    ),
    # Its widths are multiples of 32, which keeps a large array busy.
    "cifar10": _with_long_finish(
        _for_photographs(
            Conv(channels=32, stride=2),
            Conv(channels=32, padding=1),
            Conv(channels=64),
            Conv(channels=96),
            Conv(channels=128, kernel=2),
            Conv(channels=64, kernel=2),
            predictor=64,
        ),
        epochs=140,
    ),
    "conv93k": _three_convolutions(24, 48, 64, predictor=50).changed(epochs=30),
    "conv238k": _three_convolutions(32, 64, 128, predictor=68),
    "conv586k": _three_convolutions(48, 96, 192, predictor=120).changed(epochs=20),
    "resnet8": _with_long_finish(_resnet(8), epochs=60),
    "resnet14": _in_all_planes(_resnet(14), epochs=20),
    "resnet20": _with_long_finish(_resnet(20), epochs=120, share=0.012),
    "resnet26": _with_long_finish(_resnet(26), epochs=80, share=0.015),
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise InputError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
