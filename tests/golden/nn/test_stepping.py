"""The meta device stands in for a GPU. It holds no values, so a step that reads one fails."""

from contextlib import nullcontext

import msgspec
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from checks.random_batches import random_batches
from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.layers import AveragePool, Conv, MaxPool, Residual
from rin_hw.golden.nn import fitting
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.nn.optimiser import Muon
from rin_hw.golden.nn.quantised import QuantisedNetwork
from rin_hw.golden.nn.stepping import Stepper
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import OnePlane, Recipe

NETWORK = Network(
    size=20,
    orientations=5,
    classes=2,
    backbone=(Conv(channels=3), Residual(channels=4), MaxPool(), AveragePool(kernel=2)),
    predictor=(6, 4),
)
RECIPE = Recipe(batch=4, lookalikes=0)
WAYS = {
    "usual": RECIPE,
    "paper": RECIPE.changed(order="filter_first", loss="paper"),
    "smooth": RECIPE.changed(smooth_planes=True),
    "one plane": RECIPE.changed(one_plane=OnePlane()),
    "one smooth plane": RECIPE.changed(one_plane=OnePlane(), smooth_planes=True),
    "integers": RECIPE,
    "smooth integers": RECIPE.changed(smooth_planes=True),
}


class ProcessorReads(TorchDispatchMode):
    """Lists the operations that take an array from the processor, which no recording can repeat."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        tensors = filter(torch.is_tensor, tree_leaves((arguments, options)))
        from_a_list = operation == torch.ops.aten.lift_fresh.default
        if from_a_list or any(each.is_cpu and each.ndim for each in tensors):
            self.operations.append(operation)
        return operation(*arguments, **(options or {}))


@pytest.mark.parametrize("filter_type", ["gabor", "steerable"])
@pytest.mark.parametrize("way", WAYS)
def test_a_step_after_the_first_needs_nothing_from_the_processor(way, filter_type, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # meta has none
    network = msgspec.structs.replace(NETWORK, gabor=Gabor(type=filter_type))
    recipe = WAYS[way]
    module = RotationInvariantNetwork(network, filter_first=recipe.order == "filter_first")
    if "integers" in way:
        model = random_model(network)
        module = QuantisedNetwork(network, model.gabor, model.weights)
    fitting._hide_planes(module.to("meta").train(), recipe)
    weights = [each for each in module.parameters() if each.ndim > 1]
    stepper = Stepper(module, [Muon(weights, 0.01, 0.01)], exact=True)
    batch = next(random_batches(network, recipe, 4, symmetries=(1, 2)).draw(1)).to("meta")

    stepper._learn(batch, recipe)
    with ProcessorReads() as reads:
        stepper._learn(batch, recipe)
    assert reads.operations == []
    assert all(each.grad.is_meta for each in module.parameters())
