"""From a training set and a recipe to a finished integer model."""

import dataclasses
import hashlib
import math
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import nn

from rin_hw.golden.data import TrainingSet
from rin_hw.golden.description import Network
from rin_hw.golden.errors import InputError
from rin_hw.golden.evaluation import Tally
from rin_hw.golden.model import FULL_TURN, NO_POSE, Model, ObjectClass, Readout
from rin_hw.golden.nn import ranks, validation
from rin_hw.golden.nn.augmentation import as_planes
from rin_hw.golden.nn.batches import Batches, hold_out
from rin_hw.golden.nn.fitting import Progress, fit_floats, fit_integers
from rin_hw.golden.nn.inference import score_tables
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.lowering import lower
from rin_hw.golden.nn.poses import find_pose
from rin_hw.golden.presets import network_for
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import Recipe

POSE_PICTURES = 200
"""How many pictures of a class are enough to tell its symmetry."""
MIN_PERIOD = 2.5
"""Orientation steps that one repeat of a shape must span, for a parabola to fit its peak."""


def network_of(data: TrainingSet, recipe: Recipe) -> Network:
    _, size, _, colours = data.pictures.shape
    return network_for(recipe, size, colours, len(data.class_names))


def _digest(data: TrainingSet, recipe: Recipe) -> bytes:
    digest = hashlib.sha256(msgspec.json.encode([recipe, network_of(data, recipe)]))
    for array in (data.pictures, data.labels, data.angles):
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def checkpoint_path(out: Path, data: TrainingSet, recipe: Recipe) -> Path:
    """A name beside `out` that only a run with the same pictures and recipe comes to."""
    return out.with_name(f"{out.stem[:100]}-{_digest(data, recipe).hex()[:12]}.checkpoint")


def _symmetry(name: str, found: int, recipe: Recipe, network: Network, progress: Progress) -> int:
    declared = recipe.symmetries.get(name, recipe.symmetry)
    symmetry = found if declared is None else declared
    needed = 4 * math.ceil(MIN_PERIOD * symmetry / 4)
    if network.orientations < MIN_PERIOD * symmetry:
        problem = f"{name!r} looks the same {symmetry} times a turn"
        if declared is not None:
            raise InputError(f"{problem}, which needs --orientations {needed} or more")
        progress(f"{problem}: it gets no angle unless --orientations is {needed} or more")
        return NO_POSE
    if declared is None and symmetry == NO_POSE:
        progress(f"{name!r} has no upright pose: it gets no angle unless --symmetry declares one")
    elif declared is None and symmetry > 1:
        progress(f"{name!r} has symmetry {symmetry}: its angle is modulo {360 / symmetry:g}°")
    return symmetry


def _batches(data: TrainingSet, used: np.ndarray, recipe: Recipe, progress: Progress) -> Batches:
    network = network_of(data, recipe)
    unknown = recipe.symmetries.keys() - set(data.class_names)
    if unknown:
        raise InputError(f"a symmetry is declared for {min(unknown)!r}, but there is no such class")
    pictures, labels = torch.from_numpy(data.pictures[used]), torch.from_numpy(data.labels[used])
    angles = np.zeros(len(used)) if data.angles is None else data.angles
    turns = torch.from_numpy(angles[used] / 360 % 1).float()

    symmetries, rigid = [], []
    for label, name in enumerate(data.class_names):
        members = (labels == label).nonzero()[:POSE_PICTURES, 0]
        if not len(members):
            raise InputError(f"the class {name!r} has no training pictures")
        pose = find_pose(as_planes(pictures[members]), turns[members])
        symmetries.append(_symmetry(name, pose.symmetry, recipe, network, progress))
        rigid.append(pose.rigid)
    return Batches(
        network=network,
        recipe=recipe,
        pictures=pictures,
        labels=labels,
        turns=turns,
        symmetries=torch.tensor(symmetries),
        rigid=torch.tensor(rigid),
    )


def training_batches(data: TrainingSet, recipe: Recipe, progress: Progress) -> Batches:
    """Of the pictures that are not held out."""
    if ranks.count() > 1:
        ranks.require_same(_digest(data, recipe), "pictures and recipe")
        smallest = min(recipe.batch, recipe.one_plane.finishing_batch if recipe.one_plane else 4096)
        if smallest < 2 * ranks.count():
            raise InputError(
                f"{ranks.count()} processes need a batch of {2 * ranks.count()} or more"
            )
    return _batches(data, ~hold_out(data.labels, recipe.validation), recipe, progress)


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
