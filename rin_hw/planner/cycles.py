"""The core's speed, worked out from its units' latencies without simulating it."""

from collections import deque
from typing import NamedTuple

from rin_hw.gateware.decision.decision import Decision
from rin_hw.gateware.front_end.feature_banks import FEATURE_BANKS
from rin_hw.gateware.front_end.front_end import FrontEnd
from rin_hw.gateware.front_end.loader import Loader
from rin_hw.gateware.front_end.reorientation import Reorientation
from rin_hw.gateware.memory.loan import HANDOVER_CYCLES
from rin_hw.gateware.predictor.predictor import Predictor
from rin_hw.planner.folding import Folding

PICTURES_TO_SETTLE = 4


class Cycles(NamedTuple):
    per_picture: int
    """Between results, with pictures back to back."""
    latency: int
    """From the first pixel into an idle core to its result."""


def count_cycles(folding: Folding) -> Cycles:
    """Follows a few pictures through the core. A stage starts when all that it needs is there.

    A name that ends in `_free` or `_full` holds the cycle from which that is next true.
    """
    network, program = folding.network, folding.program
    scan, fill = Reorientation.scan_cycles(folding.planes), FrontEnd.pass_cycles(folding.planes)
    layers = Predictor.layer_cycles(program, folding.array, pipelined=folding.pipelined)
    with_setup = [cycles + Predictor.SETUP_CYCLES for cycles in layers]
    backbone = sum(with_setup[: len(program.backbone)])
    head_up_to_scores = sum(with_setup[len(program.backbone) : -1])
    table = {"orientations": network.orientations, "classes": network.classes}
    score_scan = Decision.scan_cycles(**table, pipelined=folding.pipelined)
    deciding = Decision.latency(**table, pipelined=folding.pipelined)

    loader_free = front_end_free = predictor_free = scores_free = decision_free = 0
    feature_banks_free = deque(0 for _ in FEATURE_BANKS)
    slots_free = deque(0 for _ in range(folding.pictures))
    results = []
    for _ in range(PICTURES_TO_SETTLE):
        picture_full = max(loader_free, slots_free.popleft()) + network.picture_bytes
        loader_free = picture_full + Loader.PAUSE_CYCLES
        for _ in range(program.passes):
            pass_start = max(picture_full, front_end_free, feature_banks_free.popleft())
            features_full = front_end_free = pass_start + fill + HANDOVER_CYCLES
            backbone_start = max(predictor_free, features_full)
            feature_banks_free.append(backbone_start + layers[0] + HANDOVER_CYCLES)
            predictor_free = backbone_start + backbone
        slots_free.append(pass_start + scan + HANDOVER_CYCLES)
        last_write = max(predictor_free + head_up_to_scores, scores_free) + layers[-1]
        predictor_free = last_write + Predictor.SETUP_CYCLES
        decision_start = max(decision_free, last_write + HANDOVER_CYCLES)
        scores_free = decision_start + score_scan + HANDOVER_CYCLES
        results.append(decision_start + deciding)
        decision_free = results[-1] + HANDOVER_CYCLES
    return Cycles(results[-1] - results[-2], results[0])
