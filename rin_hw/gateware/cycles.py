"""The core's speed, worked out from its units' latencies without simulating it."""

from typing import NamedTuple

from rin_hw.gateware.decision import Decision
from rin_hw.gateware.folding import Folding
from rin_hw.gateware.front_end import FrontEnd
from rin_hw.gateware.predictor import Predictor

PICTURES_TO_SETTLE = 4


class Cycles(NamedTuple):
    per_picture: int
    """Between results, with pictures back to back."""
    latency: int
    """From the first pixel into an idle core to its result."""


def count_cycles(folding: Folding) -> Cycles:
    """Follow a few pictures through the handovers. Each name holds when that thing is free."""
    network = folding.network
    scan, fill = FrontEnd.scan_cycles(folding), FrontEnd.pass_cycles(folding)
    layers = Predictor.layer_cycles(folding)
    shared = len(network.backbone_layers)
    backbone, head = sum(layers[:shared]), sum(layers[shared:-1])

    loader = front_end = predictor = scores = decision = 0
    banks = [0, 0]
    results = []
    for _ in range(PICTURES_TO_SETTLE):
        loaded = loader + network.picture_bytes
        for _ in range(folding.passes):
            started = max(loaded, front_end, banks.pop(0))
            loader, front_end = started + scan + 1, started + fill
            predictor = max(predictor, front_end)
            # A layer lets go of its input, and hands on its output, a cycle before the next starts.
            banks.append(predictor + layers[0] - 1)
            predictor += backbone
        predictor = max(predictor + head, scores) + layers[-1]
        started = max(decision, predictor - 1)
        scores = started + Decision.scan_cycles(network) + 1
        results.append(started + Decision.latency(network))
        decision = results[-1] + 1
    return Cycles(results[-1] - results[-2], results[0])
