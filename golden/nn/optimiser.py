"""Muon (Jordan and others, 2024) for weights, and Adam for everything else.

Muon evens out the singular values of each layer's update, and these small networks then learn in
about half the steps. PyTorch's own version takes only matrices and works in bfloat16, which most
processors lack.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
VARIANCE_DECAY = 0.99


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T  # the same, with a smaller Gram matrix
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


def _muon_direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    ahead = gradient.lerp(state["mean"], MOMENTUM).flatten(1)
    # The factor gives steps about as long as Adam's, so one learning rate serves both.
    return (_orthogonalised(ahead) * 0.25 * max(ahead.shape) ** 0.5).reshape_as(gradient)


def _adam_direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    step = int(state["step"].add_(1))
    variance = state["variance"].lerp_(gradient.square(), 1 - VARIANCE_DECAY)
    deviation = (variance / (1 - VARIANCE_DECAY**step)).sqrt_().add_(1e-8)
    return state["mean"] / (1 - MOMENTUM**step) / deviation


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update(parameter, parameter.grad, group["lr"], group["weight_decay"])

    def _update(self, parameter: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
        state = self.state[parameter]
        if not state:
            state["step"] = torch.tensor(0)
            state["mean"], state["variance"] = (torch.zeros_like(parameter) for _ in range(2))
        state["mean"].lerp_(gradient, 1 - MOMENTUM)
        if parameter.ndim > 1:
            parameter.mul_(1 - rate * decay).sub_(_muon_direction(state, gradient), alpha=rate)
        else:
            parameter.sub_(_adam_direction(state, gradient), alpha=rate)
