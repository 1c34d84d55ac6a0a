"""From a training set and a recipe to a finished integer model."""

import dataclasses
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import nn

from rin_hw.golden.data import TrainingSet
from rin_hw.golden.evaluation import Tally
from rin_hw.golden.model import FULL_TURN, Model, ObjectClass, Readout
from rin_hw.golden.nn import validation
from rin_hw.golden.nn.batches import Batches, hold_out
from rin_hw.golden.nn.fitting import Progress, fit_floats, fit_integers
from rin_hw.golden.nn.inference import score_tables
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.lowering import lower
from rin_hw.golden.nn.preparation import training_batches
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import Recipe


def _floats(
    batches: Batches, backbone: nn.Module | None, checkpoint: Path | None, progress: Progress
) -> RotationInvariantNetwork:
    filter_first = batches.recipe.order == "filter_first"
    make = partial(RotationInvariantNetwork, batches.network, backbone, filter_first=filter_first)
    return fit_floats(make, batches, checkpoint, progress)


def train_floats(
    data: TrainingSet,
    recipe: Recipe,
    *,
    backbone: nn.Module | None = None,
    checkpoint: Path | None = None,
    progress: Progress = lambda message: None,
) -> RotationInvariantNetwork:
    """As `train`, but with no quantisation, so the `backbone` may be any module at all."""
    with torch.random.fork_rng(devices=[]):
        return _floats(training_batches(data, recipe, progress), backbone, checkpoint, progress)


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
    batches = training_batches(data, recipe, progress)
    network, held = batches.network, hold_out(data.labels, recipe.validation)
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
        clockwise=recipe.clockwise,
    )
    model = Model(
        network=network,
        gabor=quantised.gabor,
        weights=quantised.stored(),
        readout=readout,
        preprocessing=data.preprocessing,
        training={"recipe": msgspec.json.decode(msgspec.json.encode(recipe))},
    )
    return _validated(model, data, held, recipe)


def _validated(model: Model, data: TrainingSet, held: np.ndarray, recipe: Recipe) -> Model:
    tried = held if held.any() else ~held
    angles = np.zeros(len(held)) if data.angles is None else data.angles
    trials = validation.turned_trials(data.pictures[tried], data.labels[tried], angles[tried])
    tables = score_tables(model, trials[0])
    threshold = recipe.reject_below
    if threshold is None:
        # The paper's loss has no "none of these" for a threshold to be measured from.
        threshold = 0 if recipe.loss == "paper" else validation.reject_threshold(model, tables)
    readout = msgspec.structs.replace(model.readout, reject_below=threshold)
    model = dataclasses.replace(model, readout=readout)
    tally = Tally(model)
    tally.add(*trials, tables=tables)
    figures = tally.summary() | {"held_out": int(held.sum())}
    return dataclasses.replace(model, training=model.training | {"validation": figures})
