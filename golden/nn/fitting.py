"""The training loops: first in floating point, then briefly in the hardware's integers."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from rin_hw.golden.errors import JobError
from rin_hw.golden.nn.batches import Batches
from rin_hw.golden.nn.calibration import quantise
from rin_hw.golden.nn.checkpoint import load_checkpoint, save_checkpoint
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.loss import Batch, loss
from rin_hw.golden.nn.optimiser import Muon
from rin_hw.golden.nn.quantised import QuantisedNetwork
from rin_hw.golden.recipe import Recipe

Progress = Callable[[str], None]

WARM_UP = 0.05
GABOR_INTERVAL = 6
"""The filter's gradient doubles the cost of a step, and its three numbers need only a few."""
INTEGER_SHARE = 0.08
"""Steps in integers for each step in floating point."""
INTEGER_RATE = 0.03
"""In steps of a weight."""
CALIBRATION_PICTURES = 512


def _seed(batches: Batches, stage: int) -> None:
    """Every stage has a seed of its own, so a resumed run repeats an unbroken one."""
    torch.manual_seed(
        int(np.random.SeedSequence([batches.recipe.seed, stage]).generate_state(1)[0])
    )


def _step(
    module: nn.Module, optimiser: torch.optim.Optimizer, rate: float, batch: Batch, recipe: Recipe
) -> float:
    value = loss(module(batch.pictures), batch, recipe)
    if not value.isfinite():
        raise JobError("training diverged; lower learning_rate in the recipe")
    optimiser.zero_grad()
    value.backward()
    optimiser.param_groups[0]["lr"] = rate
    optimiser.step()
    return value.item()


def fit_floats(
    batches: Batches, epochs: int, steps: int, checkpoint: Path | None, progress: Progress
) -> RotationInvariantNetwork:
    """Train for `epochs` of `steps` each, carrying on from the checkpoint if there is one."""
    recipe = batches.recipe
    _seed(batches, 0)
    module = RotationInvariantNetwork(batches.network)
    optimiser = Muon(module.parameters(), recipe.learning_rate, recipe.weight_decay)
    done = 0
    if checkpoint and checkpoint.exists():
        done = load_checkpoint(checkpoint, module, optimiser)
        progress(f"resuming after epoch {done}")

    for epoch in range(done, epochs):
        started = time.perf_counter()
        _seed(batches, 1 + epoch)
        losses = []
        for step, batch in enumerate(batches.draw(steps)):
            share = (epoch + (step + 0.5) / steps) / epochs
            module.gabor.requires_grad_(share < recipe.gabor_share and step % GABOR_INTERVAL == 0)
            rate = recipe.learning_rate * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
            losses.append(_step(module, optimiser, rate, batch, recipe))
        if checkpoint:
            save_checkpoint(checkpoint, module, optimiser, epoch + 1)
        seconds = time.perf_counter() - started
        progress(f"epoch {epoch + 1}/{epochs}: loss {np.mean(losses):.4f}, {seconds:.1f} s")
    return module.eval()


def fit_integers(
    trained: RotationInvariantNetwork, batches: Batches, float_steps: int, progress: Progress
) -> QuantisedNetwork:
    """Quantise, then let the rounded network make up for its own rounding."""
    started = time.perf_counter()
    _seed(batches, 0)
    drawn = batches.draw(math.ceil(CALIBRATION_PICTURES / batches.recipe.batch))
    module = quantise(trained, torch.cat([batch.pictures for batch in drawn]))
    steps = math.ceil(INTEGER_SHARE * float_steps)
    optimiser = torch.optim.Adam(module.parameters(), fused=True)
    losses = [
        _step(module, optimiser, INTEGER_RATE * (1 - step / steps), batch, batches.recipe)
        for step, batch in enumerate(batches.draw(steps))
    ]
    progress(f"in integers: loss {np.mean(losses):.4f}, {time.perf_counter() - started:.1f} s")
    return module
