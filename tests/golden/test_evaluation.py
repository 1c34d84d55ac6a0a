from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image

from rin_hw.golden.decision import RESULT
from rin_hw.golden.evaluation import Tally, angle_errors, evaluate, turn_pictures, turn_randomly
from rin_hw.golden.model import FULL_TURN, NO_POSE, ObjectClass, Readout
from rin_hw.golden.model_file import load_model

DIGITS = Path(__file__).parents[2] / "examples" / "digits.npz"


def with_readout(**changes):
    model = load_model("mnist")
    return replace(model, readout=msgspec.structs.replace(model.readout, **changes))


@pytest.mark.parametrize("colours", [1, 3])
def test_turning_is_counter_clockwise_and_fills_corners_with_the_background(colours):
    pictures = np.full((2, 16, 16, colours), [70, 80, 90][:colours], np.uint8)
    pictures[:, 3:8, 7:9] = 255
    quarter, eighth = turn_pictures(pictures, np.array([90, 45]))
    assert np.array_equal(quarter, np.rot90(pictures[0]))
    assert np.array_equal(eighth[0, 0], pictures[0, 0, 0])
    by_pillow = Image.fromarray(pictures[0].squeeze()).rotate(45, Image.Resampling.BILINEAR)
    assert np.array_equal(eighth.squeeze()[4:12, 4:12], np.asarray(by_pillow)[4:12, 4:12])


@pytest.mark.parametrize(
    ("symmetry", "options", "truth", "read", "error"),
    [
        (1, {}, 359, 1, 2),
        (1, {}, 10, 190, 180),
        (2, {}, 190, 12, 2),
        (4, {}, 269, 1, 2),
        (NO_POSE, {}, 50, 0, np.nan),
        (1, {"zero": FULL_TURN // 4}, 100, 10, 0),
        (1, {"zero": FULL_TURN // 4, "clockwise": True}, 60, 33, 3),
    ],
)
def test_angle_errors(symmetry, options, truth, read, error):
    readout = Readout(classes=(ObjectClass(name="a", symmetry=symmetry),), **options)
    results = np.zeros(1, RESULT)
    results["angle"] = round(read * FULL_TURN / 360)
    found = angle_errors(readout, results, np.array([0]), np.array([truth]))
    assert found[0] == pytest.approx(error, abs=0.01, nan_ok=True)


def test_figures_equal_a_direct_count_however_pictures_are_batched():
    model = load_model("mnist")
    with np.load(DIGITS) as sample:
        upright, labels = sample["x"][..., None], sample["y"].copy()
    labels[:30] = (labels[:30] + 1) % 10
    pixels, degrees = turn_randomly(upright, np.random.default_rng(1))
    tally = Tally(model)
    parts = np.array_split(np.arange(200), 7)
    results = np.concatenate([tally.add(pixels[at], labels[at], degrees[at]) for at in parts])
    errors = angle_errors(model.readout, results, labels, degrees)
    wrong = results["class_index"] != labels
    summary = tally.summary()
    assert summary["error_percent"] == pytest.approx(100 * wrong.mean())
    for key, share in (("angle_median_deg", 0.5), ("angle_p95_deg", 0.95)):
        exact = np.quantile(errors, share, method="inverted_cdf")
        assert summary[key] == pytest.approx(exact, abs=0.006)
    most_confident = sorted(results["confidence"][wrong], reverse=True)[:24]
    assert [each.badness for each in tally.wrong_classes] == most_confident
    assert tally.worst_angles[0].badness == errors[~wrong].max()


def test_the_seed_decides_the_angles():
    model = load_model("mnist")
    first, again, other = (evaluate(model, DIGITS, rotate=True, seed=n) for n in (1, 1, 2))
    assert np.array_equal(first.angle_counts, again.angle_counts)
    assert not np.array_equal(first.angle_counts, other.angle_counts)
    assert "angle_median_deg" not in evaluate(model, DIGITS).summary()


@pytest.mark.parametrize("rotate", [False, True])
def test_known_angles_are_scored_whatever_zero_and_direction(tmp_path, rotate):
    with np.load(DIGITS) as sample:
        turned, degrees = turn_randomly(sample["x"][..., None], np.random.default_rng(0))
        np.savez(tmp_path / "a.npz", x=turned, y=sample["y"], angle_deg=degrees)
    plain, dial = (
        evaluate(with_readout(**options), tmp_path / "a.npz", rotate=rotate).summary()
        for options in ({}, {"zero": 12345, "clockwise": True})
    )
    assert plain == dial
    assert plain["angle_median_deg"] < 12


def test_classes_with_no_pose_have_no_angle_error():
    classes = tuple(ObjectClass(name=str(digit), symmetry=NO_POSE) for digit in range(10))
    summary = evaluate(with_readout(classes=classes), DIGITS, rotate=True, limit=20).summary()
    assert (summary["images"], summary["angle_median_deg"]) == (20, None)
