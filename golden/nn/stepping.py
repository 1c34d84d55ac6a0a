"""One step of training: scores, loss, gradients and the optimisers' update."""

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from rin_hw.golden.nn import ranks
from rin_hw.golden.nn.loss import Batch, loss
from rin_hw.golden.recipe import Recipe


class Stepper:
    """Unless `exact`, a GPU that has bfloat16 works out the scores in it."""

    def __init__(self, module: nn.Module, optimisers: list[Optimizer], *, exact: bool) -> None:
        self.module, self._optimisers, self._device = module, optimisers, ranks.device()
        on_gpu = self._device.type == "cuda"
        self._halved = on_gpu and not exact and torch.cuda.is_bf16_supported(False)

    def step(self, batch: Batch, recipe: Recipe, pace: float) -> Tensor:
        """Returns the loss. `pace` is the share of each optimiser's full learning rate."""
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
        return self._learn(batch.to(self._device), recipe)

    def _learn(self, batch: Batch, recipe: Recipe) -> Tensor:
        with torch.autocast(self._device.type, torch.bfloat16, self._halved, cache_enabled=False):
            scores = self.module(*batch.inputs).float()
        value = loss(scores, batch, recipe)
        self.module.zero_grad()
        value.backward()
        for optimiser in self._optimisers:
            optimiser.step()
        return value.detach()


class RecordingStepper(Stepper):
    """Records a step as a CUDA graph, and replays it for each later batch of the same shape.

    A step is about a thousand small kernels, which a GPU runs far faster than Python starts them.
    """

    def __init__(self, module: nn.Module, optimisers: list[Optimizer], *, exact: bool) -> None:
        super().__init__(module, optimisers, exact=exact)
        self._seen: set[tuple] = set()
        self._recordings: dict[tuple, tuple[torch.cuda.CUDAGraph, Batch, Tensor]] = {}
        self._pool = torch.cuda.graph_pool_handle()
        for optimiser in optimisers:
            # A plain number would be fixed in the recording.
            rate = torch.zeros((), device=self._device)
            optimiser.param_groups[0].update(lr=rate, capturable=True)

    def step(self, batch: Batch, recipe: Recipe, pace: float) -> Tensor:
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"].fill_(pace * optimiser.defaults["lr"])
        shapes = (each.shape for each in batch if each is not None)
        kind = (*shapes, *(each.requires_grad for each in self.module.parameters()))
        if kind not in self._seen:
            # The first step fills caches and the optimisers' state, which must not be recorded.
            self._seen.add(kind)
            return self._learn(batch.to(self._device), recipe)
        if kind not in self._recordings:
            graph, inputs = torch.cuda.CUDAGraph(), batch.to(self._device)
            with torch.cuda.graph(graph, self._pool):
                self._recordings[kind] = graph, inputs, self._learn(inputs, recipe)
        graph, inputs, value = self._recordings[kind]
        for recorded, given in zip(inputs, batch, strict=True):
            if recorded is not None and given is not None:
                # From pinned memory, so that the next batch is drawn while the GPU works.
                recorded.copy_(given.pin_memory(), non_blocking=True)
        graph.replay()
        return value.clone()


def stepper_for(
    module: nn.Module, optimisers: list[Optimizer], *, exact: bool, recordable: bool
) -> Stepper:
    if recordable and ranks.count() == 1 and ranks.device().type == "cuda":
        return RecordingStepper(module, optimisers, exact=exact)
    return Stepper(ranks.in_step(module), optimisers, exact=exact)
