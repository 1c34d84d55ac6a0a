"""Trying the integer model on turned pictures, and choosing its reject threshold."""

import numpy as np

from rin_hw.golden.arithmetic import SCORE_RANGE, SCORE_UNIT
from rin_hw.golden.decision import decide
from rin_hw.golden.evaluation import turn_randomly
from rin_hw.golden.model import Model
from rin_hw.golden.nn.inference import score_tables
from rin_hw.golden.nn.negatives import even_colours

MIN_TRIALS = 1200
"""Few pictures are each turned several times, to make this many."""
MAX_TRIALS = 12_000
SPARED = 0.995
"""The share of known pictures that the reject threshold keeps."""
MAX_THRESHOLD = 2 * SCORE_UNIT
"""Pictures in use are less like the training set than validation pictures are, so leave room."""


def turned_trials(
    pictures: np.ndarray, labels: np.ndarray, angles: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pictures, labels and true angles after a random turn, the same in every run."""
    rng = np.random.default_rng(0)
    count = np.clip(2 * len(labels), MIN_TRIALS, MAX_TRIALS)
    chosen = np.resize(rng.permutation(len(labels)), count)
    turned, degrees = turn_randomly(pictures[chosen], rng)
    return turned, labels[chosen], (angles[chosen] + degrees) % 360


def reject_threshold(model: Model, known: np.ndarray) -> int:
    """As high as keeps nearly all `known` score tables, and always above that of any blank."""
    network = model.network
    blanks = even_colours(network.colours, network.size).numpy()
    of_known, of_blanks = (
        decide(model.readout, tables)["confidence"]
        for tables in (known, score_tables(model, blanks))
    )
    wanted = min(int(np.quantile(of_known, 1 - SPARED)), MAX_THRESHOLD)
    return min(max(wanted, int(of_blanks.max()) + 1), SCORE_RANGE[1])
