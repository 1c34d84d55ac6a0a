"""From a training set and a recipe to a finished integer model."""

from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import nn

from rin_hw.golden.arithmetic import SCORE_UNIT
from rin_hw.golden.data import TrainingSet
from rin_hw.golden.model import FULL_TURN, LayerWeights, Model, ObjectClass, Readout
from rin_hw.golden.nn import validation
from rin_hw.golden.nn.batches import Batches
from rin_hw.golden.nn.directions import counter_clockwise
from rin_hw.golden.nn.fitting import Progress, fit_floats, fit_integers
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.lowering import lower
from rin_hw.golden.nn.preparation import held_out, training_batches
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import Recipe
from rin_hw.support.errors import InputError


def _floats(
    batches: Batches, backbone: nn.Module | None, checkpoint: Path | None, progress: Progress
) -> RotationInvariantNetwork:
    filter_first = batches.recipe.order == "filter_first"
    make = partial(RotationInvariantNetwork, batches.network, backbone, filter_first=filter_first)
    return fit_floats(make, batches, checkpoint, progress, recordable=backbone is None)


def _more_lenient(weights: tuple[LayerWeights, ...], log_odds: float) -> tuple[LayerWeights, ...]:
    *hidden, scores = weights
    raised = scores.bias + (round(log_odds * SCORE_UNIT) << scores.shift)
    return *hidden, LayerWeights(scores.weight, raised, scores.shift)


def train_floats(
    data: TrainingSet,
    recipe: Recipe,
    *,
    backbone: nn.Module | None = None,
    checkpoint: Path | None = None,
    progress: Progress = lambda message: None,
) -> RotationInvariantNetwork:
    """As `train`, but with no quantisation, so the `backbone` may be any module at all."""
    data, _ = counter_clockwise(data)
    batches = training_batches(data, held_out(data, recipe), recipe, progress)
    with torch.random.fork_rng(devices=[]):
        return _floats(batches, backbone, checkpoint, progress)


def train(
    data: TrainingSet,
    recipe: Recipe,
    *,
    backbone: nn.Module | None = None,
    checkpoint: Path | None = None,
    progress: Progress = lambda message: None,
) -> Model:
    """The model's `training["validation"]` holds its figures on turned pictures.

    A `backbone` replaces the recipe's, and is trained in place. The `checkpoint` is written after
    every epoch and resumed from if it exists. Delete it once the model is safe.
    """
    if data.scale and recipe.zero:
        raise InputError("a dial's readings fix its zero, so --zero cannot go with --full-turn")
    data, clockwise = counter_clockwise(data)
    if clockwise or data.scale:
        way = "clockwise" if clockwise else "counter-clockwise"
        progress(f"the labels grow {way}, and so will the answers")
    held = held_out(data, recipe)
    batches = training_batches(data, held, recipe, progress)
    network = batches.network
    with torch.random.fork_rng(devices=[]):
        # What the hardware cannot do is refused now, not after training.
        if backbone is not None:
            network, _ = lower(RotationInvariantNetwork(network, backbone))
        random_model(network)
        progress(
            f"training {network.parameters:,} parameters on {len(batches.labels):,} pictures "
            f"of {network.classes} classes, with {held.sum():,} held out"
        )
        trained = _floats(batches, backbone, checkpoint, progress)
        quantised = fit_integers(trained, batches, progress)

    classes = zip(data.class_names, batches.symmetries.tolist(), strict=True)
    readout = Readout(
        classes=tuple(ObjectClass(name=name, symmetry=symmetry) for name, symmetry in classes),
        zero=round(recipe.zero / 360 * FULL_TURN) % FULL_TURN,
        clockwise=clockwise or (recipe.clockwise and not data.scale),
        labels_clockwise=clockwise and not data.scale,
    )
    if data.scale:
        full_turn, start = data.scale
        readout = msgspec.structs.replace(readout, full_turn=full_turn, scale_start=start)
    model = Model(
        network=network,
        gabor=quantised.gabor,
        weights=_more_lenient(quantised.stored(), recipe.leniency),
        readout=readout,
        preprocessing=data.preprocessing,
        training={"recipe": msgspec.json.decode(msgspec.json.encode(recipe))},
    )
    objects = np.isin(data.labels, batches.labels.unique())
    return validation.validated(model, data, held, objects, recipe)
