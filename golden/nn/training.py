"""From a training set and a recipe to a finished integer model."""

import dataclasses
import hashlib
import math
from pathlib import Path

import msgspec
import numpy as np
import torch

from rin_hw.golden.data import TrainingSet
from rin_hw.golden.description import Network
from rin_hw.golden.errors import InputError
from rin_hw.golden.model import FULL_TURN, NO_POSE, Model, ObjectClass, Readout
from rin_hw.golden.nn import validation
from rin_hw.golden.nn.augmentation import as_planes
from rin_hw.golden.nn.batches import Batches, hold_out
from rin_hw.golden.nn.fitting import Progress, fit_floats, fit_integers
from rin_hw.golden.nn.poses import find_pose
from rin_hw.golden.presets import network_for, schedule
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import Recipe

POSE_PICTURES = 200
"""How many pictures of a class are enough to tell its symmetry."""
MIN_PERIOD = 2.5
"""Orientation steps that one repeat of a shape must span, for a parabola to fit its peak."""


def network_of(data: TrainingSet, recipe: Recipe) -> Network:
    _, size, _, colours = data.pictures.shape
    return network_for(recipe, size, colours, len(data.class_names))


def checkpoint_path(out: Path, data: TrainingSet, recipe: Recipe) -> Path:
    """A name beside `out` that only a run with the same pictures and recipe comes to."""
    digest = hashlib.sha256(msgspec.json.encode([recipe, network_of(data, recipe)]))
    for array in (data.pictures, data.labels, data.angles):
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return out.with_name(f"{out.stem[:100]}-{digest.hexdigest()[:12]}.checkpoint")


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


def train(
    data: TrainingSet,
    recipe: Recipe,
    *,
    checkpoint: Path | None = None,
    progress: Progress = lambda message: None,
) -> Model:
    """The model's `training["validation"]` holds its figures on turned pictures.

    The `checkpoint` is written after every epoch and resumed from if it exists. Delete it once the
    model is safe.
    """
    held = hold_out(data.labels, recipe.validation)
    batches = _batches(data, ~held, recipe, progress)
    network = batches.network
    random_model(network)  # sums too wide for the hardware are refused now, not after training
    epochs, steps = schedule(recipe, network, len(batches.labels))
    progress(
        f"training {network.parameters:,} parameters on {len(batches.labels):,} pictures "
        f"of {network.classes} classes, with {held.sum():,} held out"
    )
    with torch.random.fork_rng(devices=[]):
        trained = fit_floats(batches, epochs, steps, checkpoint, progress)
        quantised = fit_integers(trained, batches, epochs * steps, progress)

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
    threshold = recipe.reject_below
    if threshold is None:
        threshold = validation.reject_threshold(model, trials[0])
    readout = msgspec.structs.replace(model.readout, reject_below=threshold)
    model = dataclasses.replace(model, readout=readout)
    figures = validation.figures(model, *trials) | {"held_out": int(held.sum())}
    return dataclasses.replace(model, training=model.training | {"validation": figures})
