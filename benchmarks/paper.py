"""Measure one row of docs/paper.md: train a preset upright, and test it on turned pictures.

    python benchmarks/paper.py DATA PRESET [--epochs N] [--out FILE]
    python benchmarks/paper.py DATA PRESET [--epochs N] [--out FILE] --control upright|turned

A control is a plain CNN with the preset's backbone, parameter count and augmentation. It is
trained upright too, or on pictures that are turned at random. It has no model file, so `--out`
only places its checkpoint.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from rin_hw.cli.console import progress
from rin_hw.golden.data import TrainingSet, load_training_set, read_batches
from rin_hw.golden.description import Network
from rin_hw.golden.evaluation import evaluate, turn_randomly
from rin_hw.golden.model import Model, ObjectClass, Readout
from rin_hw.golden.model_file import save_model
from rin_hw.golden.nn import inference, preparation, training
from rin_hw.golden.nn.augmentation import as_planes
from rin_hw.golden.nn.fitting import fit_floats
from rin_hw.golden.nn.reorientation import SAMPLE_UNIT
from rin_hw.golden.nn.shared_layers import shared_stack
from rin_hw.golden.presets import PRESETS
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import Recipe


def count_parameters(module: nn.Module) -> int:
    return sum(each.numel() for each in module.parameters())


class PlainCnn(nn.Module):
    """A learnt convolution replaces the oriented filter, and a dense layer the cyclic one."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        gabor, code = network.gabor, network.backbone_layers[-1].output.values
        before, after = (network.grid - network.size) // 2, -((network.size - network.grid) // 2)
        self.body = nn.Sequential(
            nn.ZeroPad2d((before, after) * 2),
            nn.Conv2d(network.colours, network.features.channels, gabor.kernel, gabor.stride),
            shared_stack(network.backbone_layers),
            nn.Flatten(),
        )
        width = (network.parameters - count_parameters(self.body)) // (code + 2 + network.classes)
        self.head = nn.Sequential(
            nn.Linear(code, width, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, network.classes),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        """Scores for a single orientation, which makes the paper's loss a plain cross-entropy."""
        return self.head(self.body(as_planes(pictures) / SAMPLE_UNIT))[:, None]


def _reader_for(network: Network, data: TrainingSet) -> Model:
    """A model that only lends its class names and preprocessing to the test pictures."""
    readout = Readout(classes=tuple(ObjectClass(name=name) for name in data.class_names))
    return replace(random_model(network), readout=readout, preprocessing=data.preprocessing)


def control_recipe(recipe: Recipe, *, turned: bool) -> Recipe:
    augmentation = msgspec.structs.replace(recipe.augmentation, turn=turned)
    return recipe.changed(
        one_plane=None, loss="paper", blanks=0, scribbles=0, augmentation=augmentation
    )


def train_control(data: TrainingSet, recipe: Recipe, checkpoint: Path | None) -> PlainCnn:
    held = preparation.held_out(data, recipe)
    batches = preparation.training_batches(data, held, recipe, progress)
    return fit_floats(lambda: PlainCnn(batches.network), batches, checkpoint, progress)


def measure_control(folder: Path, data: TrainingSet, module: PlainCnn) -> dict[str, Any]:
    wrong: dict[str, list[bool]] = {"upright_error_percent": [], "error_percent": []}
    rng = np.random.default_rng(0)
    for batch in read_batches(_reader_for(module.network, data), folder, labelled=True):
        versions = batch.pixels, turn_randomly(batch.pixels, rng)[0]
        for mistakes, pixels in zip(wrong.values(), versions, strict=True):
            with torch.no_grad():
                answers = module(torch.tensor(pixels))[:, 0].argmax(1).numpy()
            mistakes.extend(answers != batch.labels)
    errors = {name: round(100 * float(np.mean(each)), 2) for name, each in wrong.items()}
    return errors | {"parameters": count_parameters(module)}


def measure_rin(
    folder: Path, data: TrainingSet, recipe: Recipe, checkpoint: Path | None, out: Path | None
) -> dict[str, Any]:
    started = time.perf_counter()
    model = training.train(data, recipe, checkpoint=checkpoint, progress=progress)
    minutes = round((time.perf_counter() - started) / 60, 1)
    if out:
        save_model(model, out)
    figures = evaluate(model, folder, rotate=True, scorer=inference.score_tables).summary()
    validation = model.training["validation"]["error_percent"]
    return figures | {"validation_error_percent": validation, "minutes": minutes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--out", type=Path, help="where the model and its checkpoint go")
    parser.add_argument("--control", choices=("upright", "turned"))
    options = parser.parse_args()
    recipe = PRESETS[options.preset]
    recipe = recipe.changed(epochs=options.epochs or recipe.epochs)
    if options.control:
        recipe = control_recipe(recipe, turned=options.control == "turned")
    data = load_training_set(options.data, recipe.size)
    checkpoint = options.out and preparation.checkpoint_path(options.out, data, recipe)
    if options.control:
        figures = measure_control(options.data, data, train_control(data, recipe, checkpoint))
    else:
        figures = measure_rin(options.data, data, recipe, checkpoint, options.out)
    row = {"data": options.data.name, "preset": options.preset, "control": options.control}
    print(json.dumps(row | {"epochs": recipe.epochs} | figures))
    if checkpoint:
        checkpoint.unlink()


if __name__ == "__main__":
    main()
