"""What the answers must depend on, and what they must not."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as changed

from rin_hw import load_model
from rin_hw.golden.evaluation import SECTORS, Tally, angle_errors, turn_pictures
from rin_hw.golden.random_model import random_model, random_pictures
from rin_hw.golden.reference import score_tables


def test_the_trained_integer_model_is_as_good_at_every_angle(checkout):
    """Between the orientations too, and at the half turn."""
    model = load_model("mnist")
    with np.load(checkout / "examples/digits.npz") as sample:
        upright, labels = sample["x"][..., None], sample["y"]
    tally, errors = Tally(model), []
    for sector in range(SECTORS):
        degrees = np.full(len(labels), sector * 360 / SECTORS + sector % 3 * 5)
        results = tally.add(turn_pictures(upright, degrees), labels, degrees)
        errors.append(int(np.sum(results["class_index"] != labels)))
        assert np.nanmedian(angle_errors(model.readout, results, labels, degrees)) < 8
    assert tally.by_sector[:, 1].tolist() == errors
    assert max(errors) <= 0.025 * len(labels)


@pytest.fixture(scope="module")
def model(small_model):
    return random_model(changed(small_model.network, colours=3))


@pytest.mark.parametrize(
    "muddle",
    [np.s_[:, ::-1], np.s_[:, :, ::-1], np.s_[:, ::-1, ::-1], np.s_[..., [1, 0, 2]]],
    ids=["rows", "columns", "half turn", "colours"],
)
def test_the_test_pictures_show_any_muddled_order(model, muddle):
    pictures = random_pictures(model.network, 4)
    different = score_tables(model, pictures) != score_tables(model, pictures[muddle])
    assert different.any((1, 2)).all()


def test_the_test_weights_show_muddled_channels_in_any_layer(model):
    pictures = random_pictures(model.network, 4)
    for index, stored in enumerate(model.weights):
        for axis in (0, -1):
            weights = list(model.weights)
            weights[index] = replace(stored, weight=np.roll(stored.weight, 1, axis))
            muddled = replace(model, weights=tuple(weights))
            assert (score_tables(muddled, pictures) != score_tables(model, pictures)).any()
