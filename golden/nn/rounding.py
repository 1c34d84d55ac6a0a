"""Rounding that gradients pass through."""

from torch import Tensor


def straight_through(exact: Tensor, smooth: Tensor) -> Tensor:
    """The value of `exact`, to the last bit, with the gradient of `smooth`."""
    return exact.detach() + (smooth - smooth.detach())
