"""The training loops: first in floating point, then briefly in the hardware's integers."""

import dataclasses
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rin_hw.golden.defaults import schedule
from rin_hw.golden.model import GaborTaps
from rin_hw.golden.nn import ranks
from rin_hw.golden.nn.batches import Batches
from rin_hw.golden.nn.calibration import quantise
from rin_hw.golden.nn.checkpoint import load_checkpoint, save_checkpoint
from rin_hw.golden.nn.filters import OrientedFilter
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.negatives import even_colours, noise_pictures
from rin_hw.golden.nn.optimiser import optimisers_for
from rin_hw.golden.nn.quantised import QuantisedNetwork
from rin_hw.golden.nn.reorientation import Reorientation
from rin_hw.golden.nn.stepping import Stepper, stepper_for
from rin_hw.golden.recipe import Recipe
from rin_hw.support.errors import JobError

Progress = Callable[[str], None]

WARM_UP = 0.05
GABOR_INTERVAL = 6
"""The filter's gradient doubles the cost of a step, and its three numbers need only a few."""
INTEGER_RATE = 0.03
"""In steps of a weight."""
CALIBRATION_PICTURES = 512
NOISE_TRIED = 4000
MIN_FINISHING_STEPS = 50
"""Enough for batch norm to learn the statistics of all N planes."""


class _Stage(NamedTuple):
    """Epochs over which the learning rate rises and falls once."""

    name: str
    batches: Batches
    epochs: int
    steps: int
    pace: float = 1
    """Its highest learning rate, as a share of the recipe's."""


def _stages(batches: Batches) -> list[_Stage]:
    recipe = batches.recipe
    main = _Stage("epoch", batches, *schedule(recipe, batches.network, len(batches.labels)))
    if recipe.one_plane is None:
        return [main]
    finishing = recipe.changed(
        one_plane=None,
        batch=recipe.one_plane.finishing_batch,
        gabor_share=0,
    )
    pictures = recipe.one_plane.finishing_share * main.epochs * main.steps * recipe.batch
    steps = max(MIN_FINISHING_STEPS, round(pictures / finishing.batch))
    pace = recipe.one_plane.finishing_rate / recipe.learning_rate
    all_planes = dataclasses.replace(batches, recipe=finishing)
    return [main, _Stage("all planes", all_planes, 1, steps, pace)]


def _seed(batches: Batches, epoch: int) -> None:
    """Every epoch has a seed of its own, so a resumed run repeats an unbroken one."""
    torch.manual_seed(
        int(np.random.SeedSequence([batches.recipe.seed, epoch]).generate_state(1)[0])
    )


def _mean_loss(losses: list[Tensor]) -> float:
    """Looking at each loss as it comes would leave a GPU idle while the next batch is made."""
    mean = float(torch.stack(losses).mean())
    if not math.isfinite(mean):
        raise JobError("training diverged; lower learning_rate in the recipe")
    return mean


def _epoch(stepper: Stepper, stage: _Stage, epoch: int) -> float:
    recipe, modules = stage.batches.recipe, stepper.module.modules()
    filters = nn.ModuleList(each for each in modules if isinstance(each, OrientedFilter))
    losses = []
    for step, batch in enumerate(stage.batches.draw(stage.steps, shared=True)):
        share = (epoch + (step + 0.5) / stage.steps) / stage.epochs
        filters.requires_grad_(share < recipe.gabor_share and step % GABOR_INTERVAL == 0)
        pace = stage.pace * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
        losses.append(stepper.step(batch, recipe, pace))
    filters.requires_grad_(True)
    return _mean_loss(losses)


def _hide_planes(module: nn.Module, recipe: Recipe) -> None:
    for each in module.modules():
        if isinstance(each, Reorientation):
            each.smooth_in_training = recipe.smooth_planes


def fit_floats[Scorer: nn.Module](
    make_module: Callable[[], Scorer],
    batches: Batches,
    checkpoint: Path | None,
    progress: Progress,
    *,
    recordable: bool = True,
) -> Scorer:
    """Train a module that scores pictures, carrying on from the checkpoint if there is one.

    It is `recordable` if it runs the same operations whatever the pictures show.
    """
    recipe = batches.recipe
    _seed(batches, 0)
    module = make_module().to(ranks.device()).train()
    optimisers = optimisers_for(module, recipe)
    done = load_checkpoint(checkpoint, module, optimisers)
    if done:
        progress(f"resuming after epoch {done}")

    _hide_planes(module, recipe)
    stepper = stepper_for(module, optimisers, exact=False, recordable=recordable)
    epochs = [(stage, epoch) for stage in _stages(batches) for epoch in range(stage.epochs)]
    for number, (stage, epoch) in enumerate(epochs[done:], done + 1):
        started = time.perf_counter()
        _seed(batches, number)
        mean_loss = _epoch(stepper, stage, epoch)
        ranks.average_statistics(module)
        save_checkpoint(checkpoint, module, optimisers, number)
        seconds = time.perf_counter() - started
        progress(f"{stage.name} {epoch + 1}/{stage.epochs}: loss {mean_loss:.4f}, {seconds:.1f} s")
    return module.cpu().eval()


def _quantised_alike(trained: RotationInvariantNetwork, pictures: Tensor) -> QuantisedNetwork:
    """Other processors may round otherwise, so all ranks take the first one's taps and shifts."""
    own = quantise(trained, pictures)

    def agreed(array: np.ndarray) -> np.ndarray:
        return np.frombuffer(ranks.from_first(array.tobytes()), array.dtype).reshape(array.shape)

    shifts = agreed(np.array([each.shift for each in own.stored()])).tolist()
    pairs = zip(own.stored(), shifts, strict=True)
    weights = tuple(dataclasses.replace(each, shift=shift) for each, shift in pairs)
    gabor = GaborTaps(*map(agreed, dataclasses.astuple(own.gabor)))
    return QuantisedNetwork(own.network, gabor, weights)


@torch.no_grad()
def _stubborn_blanks(module: QuantisedNetwork, *, with_noise: bool) -> tuple[Tensor, ...]:
    """A single one, such as sky blue among aircraft, would set the reject threshold for all."""
    shape = module.network.colours, module.network.size
    kinds = [even_colours(*shape)]
    if with_noise:
        with torch.random.fork_rng(devices=[]):
            kinds.append(noise_pictures(NOISE_TRIED, *shape))

    def accepted(blanks: Tensor) -> Tensor:
        parts = blanks.to(ranks.device()).split(8)
        return blanks[torch.cat([module(part).amax((1, 2)) for part in parts]).cpu() > 0]

    return tuple(found for found in map(accepted, kinds) if len(found))


def fit_integers(
    trained: RotationInvariantNetwork, batches: Batches, progress: Progress
) -> QuantisedNetwork:
    """Quantise, then let the rounded network make up for its own rounding."""
    started = time.perf_counter()
    _, batches, epochs, float_steps, _ = _stages(batches)[-1]
    # A small network cannot fit strong deformations and real pictures equally well, so it ends on
    # what it will meet.
    gentler = batches.recipe.augmentation.deforming(batches.recipe.integer_deformation)
    recipe = batches.recipe.changed(augmentation=gentler)
    batches = dataclasses.replace(batches, recipe=recipe)
    _seed(batches, 0)
    drawn = batches.draw(math.ceil(CALIBRATION_PICTURES / recipe.batch))
    module = _quantised_alike(trained, torch.cat([batch.pictures for batch in drawn]))
    module.to(ranks.device())
    if recipe.blanks:
        # Among photographs of any scene, a few blanks in each batch leave much noise accepted.
        with_noise = recipe.smooth_planes or recipe.one_plane is not None
        stubborn = _stubborn_blanks(module, with_noise=with_noise)
        batches = dataclasses.replace(batches, stubborn=stubborn)
    _hide_planes(module, recipe)
    steps = math.ceil(recipe.integer_share * epochs * float_steps)
    optimiser = torch.optim.Adam(module.parameters(), INTEGER_RATE, fused=True)
    stepper = stepper_for(module, [optimiser], exact=True, recordable=True)
    losses = [
        stepper.step(batch, recipe, 1 - step / steps)
        for step, batch in enumerate(batches.draw(steps, shared=True))
    ]
    progress(f"in integers: loss {_mean_loss(losses):.4f}, {time.perf_counter() - started:.1f} s")
    return module.cpu().eval()
