"""On a CUDA GPU, recorded steps must learn what plain steps do, in each way of training.

python -m checks.gpu
"""

import copy
import sys

import torch
from torch import Tensor, nn

from checks.random_batches import random_batches
from rin_hw.golden.defaults import default_network
from rin_hw.golden.nn import ranks
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.loss import Batch
from rin_hw.golden.nn.optimiser import optimisers_for
from rin_hw.golden.nn.quantised import QuantisedNetwork
from rin_hw.golden.nn.stepping import RecordingStepper, Stepper
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import OnePlane, Recipe

NETWORK = default_network(32, 3, 2)
STEPS = 40
TOLERANCE = 0.05
"""Of the distance that the weights move. Sums in another order explain a small gap."""


def _weights(module: nn.Module) -> Tensor:
    return torch.cat([each.detach().flatten().cpu() for each in module.parameters()])


def _trained(kind: type[Stepper], start: nn.Module, recipe: Recipe, batches: list[Batch]) -> Tensor:
    module = copy.deepcopy(start).to(ranks.device())
    stepper = kind(module, optimisers_for(module, recipe), exact=True)
    for step, batch in enumerate(batches):
        stepper.step(batch, recipe, 1 - step / STEPS)
    return _weights(module)


def relative_gap(start: nn.Module, recipe: Recipe) -> float:
    batches = list(random_batches(NETWORK, recipe, 64).draw(STEPS))
    plain = _trained(Stepper, start, recipe, batches)
    recorded = _trained(RecordingStepper, start, recipe, batches)
    return float((recorded - plain).norm() / (plain - _weights(start)).norm())


def main() -> None:
    if ranks.device().type != "cuda":
        sys.exit("this check needs a CUDA GPU")
    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    model, recipe = random_model(NETWORK), Recipe(lookalikes=0, learning_rate=0.001)
    ways = {
        "turn first": (RotationInvariantNetwork(NETWORK), recipe),
        "filter first": (RotationInvariantNetwork(NETWORK, filter_first=True), recipe),
        "one plane": (RotationInvariantNetwork(NETWORK), recipe.changed(one_plane=OnePlane())),
        "Adam alone": (RotationInvariantNetwork(NETWORK), recipe.changed(optimiser="adam")),
        "integers": (
            QuantisedNetwork(NETWORK, model.gabor, model.weights),
            recipe.changed(optimiser="adam"),
        ),
    }
    gaps = []
    for name, way in ways.items():
        gaps.append(relative_gap(*way))
        print(f"{name}: the weights differ by {gaps[-1]:.2%} of their move", flush=True)
    sys.exit(not all(gap < TOLERANCE for gap in gaps))


if __name__ == "__main__":
    main()
