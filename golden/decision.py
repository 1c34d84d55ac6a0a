"""From a score table to class, angle and confidence, in the hardware's result format."""

import numpy as np

from rin_hw.golden.model import FULL_TURN, Readout

RESULT = np.dtype(
    [
        ("class_index", "u1"),
        ("symmetry", "u1"),
        ("angle", "<u2"),
        ("confidence", "<u2"),
        ("rejected", "u1"),
        ("bad_frame", "u1"),
    ]
)
"""The eight bytes that leave the core, lowest first."""

BAD_FRAME = np.array((0, 0, 0, 0, 1, 1), RESULT)
"""The answer to a picture with too few or too many pixels."""


def decide(readout: Readout, tables: np.ndarray) -> np.ndarray:
    """Scores [B, N, classes] to RESULT records [B].

    A tie goes to the lowest class, and within it to the lowest orientation.
    """
    count, orientations, _ = tables.shape
    each = np.arange(count)
    peaks = tables.max(1).astype(np.int64)
    winner = peaks.argmax(1)
    peak = peaks[each, winner]
    ring = tables[each, :, winner]
    best = ring.argmax(1)

    # The vertex of the parabola through the peak and its neighbours lies rise / (rise + fall) of
    # a step past `best` steps, because the orientations are sampled at half steps.
    rise = peak - ring[each, best - 1]
    fall = peak - ring[each, (best + 1) % orientations]
    fraction = np.where(fall > 0, FULL_TURN * rise // np.maximum(rise + fall, 1), FULL_TURN - 1)
    turn = (FULL_TURN * best + fraction) // orientations
    angle = (readout.zero - turn if readout.clockwise else turn - readout.zero) % FULL_TURN

    # Zero is the score of "none of these", and so a rival even where there is one class.
    peaks[each, winner] = 0
    confidence = np.maximum(peak - peaks.max(1), 0)

    results = np.zeros(count, RESULT)
    results["class_index"] = winner
    results["symmetry"] = np.array([kind.symmetry for kind in readout.classes])[winner]
    results["angle"] = angle % np.array([kind.period for kind in readout.classes])[winner]
    results["confidence"] = confidence
    results["rejected"] = confidence < readout.reject_below
    return results
