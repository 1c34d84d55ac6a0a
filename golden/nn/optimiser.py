"""The optimisers of a run: Muon (Jordan and others, 2024) for weights, and AdamW for the rest.

Muon evens out the singular values of each layer's update, and these small networks then learn in
about half the steps. `torch.optim.Muon` takes only matrices and always computes in bfloat16. On a
Xeon without that type, its step for `resnet20`'s weights takes three times as long as this.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import AdamW, Optimizer

from rin_hw.golden.recipe import Recipe

MOMENTUM = 0.9
VARIANCE_DECAY = 0.99
_NEGLIGIBLE = 1e-9


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value of each matrix near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT  # the same, with smaller Gram matrices
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    # A dead channel's momentum dwindles to subnormals, which some processors multiply slowly.
    matrices = functional.hardshrink(matrices, _NEGLIGIBLE)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


class Muon(Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    def _ahead(self, weight: Tensor) -> Tensor:
        """Nesterov's momentum, as a matrix with a row for each output channel."""
        assert weight.grad is not None
        mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
        return weight.grad.lerp(mean.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                alike[weight.shape].append(weight)
        kept = 1 - group["lr"] * group["weight_decay"]
        for weights in alike.values():
            ahead = torch.stack([self._ahead(weight) for weight in weights])
            # This length is about that of Adam's steps, so one learning rate serves both.
            length = group["lr"] * (0.25 * max(ahead.shape[1:]) ** 0.5)
            for weight, move in zip(weights, _orthogonalised(ahead) * length, strict=True):
                weight.mul_(kept).sub_(move.reshape_as(weight))


def optimisers_for(module: nn.Module, recipe: Recipe) -> list[Optimizer]:
    """Between them, they hold each of the module's parameters once."""
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimiser == "adam":
        return [AdamW(module.parameters(), rate, weight_decay=decay, fused=True)]
    weights = [each for each in module.parameters() if each.ndim > 1]
    others = [each for each in module.parameters() if each.ndim <= 1]
    return [
        Muon(weights, rate, decay),
        AdamW(others, rate, (MOMENTUM, VARIANCE_DECAY), weight_decay=0, fused=True),
    ]
