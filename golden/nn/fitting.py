"""The training loops: first in floating point, then briefly in the hardware's integers."""

import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from rin_hw.golden.errors import JobError
from rin_hw.golden.nn.batches import Batches
from rin_hw.golden.nn.calibration import quantise
from rin_hw.golden.nn.checkpoint import load_checkpoint, save_checkpoint
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.loss import loss
from rin_hw.golden.nn.optimiser import Muon
from rin_hw.golden.nn.quantised import QuantisedNetwork

Progress = Callable[[str], None]

WARM_UP = 0.05
GABOR_SHARE = 0.25
"""The filter has settled after this share of the run. Freezing it makes every step cheaper."""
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


def _descend(
    module: nn.Module, optimiser: torch.optim.Optimizer, batches: Batches, rates: Iterable[float]
) -> float:
    """Take one step at each learning rate, and return the mean loss."""
    rates = list(rates)
    total = 0.0
    for rate, batch in zip(rates, batches.draw(len(rates)), strict=True):
        optimiser.param_groups[0]["lr"] = rate
        value = loss(module(batch.pictures), batch, batches.recipe)
        total += value.item()
        if not math.isfinite(total):
            raise JobError("training diverged; lower learning_rate in the recipe")
        optimiser.zero_grad()
        value.backward()
        optimiser.step()
    return total / len(rates)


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

    shares = (np.arange(epochs * steps).reshape(epochs, steps) + 0.5) / (epochs * steps)
    rates = recipe.learning_rate * np.interp(shares, [0, WARM_UP, 1], [0, 1, 0])
    for epoch in range(done, epochs):
        started = time.perf_counter()
        _seed(batches, 1 + epoch)
        module.gabor.requires_grad_(epoch < GABOR_SHARE * epochs)
        mean = _descend(module, optimiser, batches, rates[epoch].tolist())
        if checkpoint:
            save_checkpoint(checkpoint, module, optimiser, epoch + 1)
        seconds = time.perf_counter() - started
        progress(f"epoch {epoch + 1}/{epochs}: loss {mean:.4f}, {seconds:.1f} s")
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
    rates = np.linspace(INTEGER_RATE, 0, steps, endpoint=False).tolist()
    mean = _descend(module, torch.optim.Adam(module.parameters(), fused=True), batches, rates)
    progress(f"in integers: loss {mean:.4f}, {time.perf_counter() - started:.1f} s")
    return module
