import json
import tarfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import rin_hw
from rin_hw.golden.decision import decide
from rin_hw.golden.evaluation import evaluate
from rin_hw.golden.model_file import shipped_models
from rin_hw.golden.nn.inference import score_tables


@pytest.mark.parametrize(("name", "most"), [("mnist", 1.05), ("mnist-fast", 1.25)])
def test_a_digit_model_meets_its_figures_on_the_turned_test_digits(command, data_sets, name, most):
    def figures(*data):
        return json.loads(command("eval", *data, "--model", name, "--json").stdout)

    turned = figures(data_sets / "mnist-rotated-by-authors.npz")
    assert turned["images"] == 10_000 and turned["parameters"] <= 9000
    assert turned["error_percent"] <= most
    assert figures(data_sets / "mnist", "--rotate")["angle_median_deg"] <= 7


@pytest.mark.parametrize("name", ["mnist", "mnist-fast", "mnist-best"])
def test_a_shipped_model_never_saw_a_turned_digit(name):
    assert rin_hw.load_model(name).training["recipe"]["augmentation"]["turn"] is False


@pytest.mark.parametrize(
    ("name", "each_class", "error", "angle"),
    [("cifar10", 1000, 22.9, 7.88), ("resnet20", 200, 19.7, 7.43)],
)
def test_a_cifar_model_keeps_its_figures(data_sets, tmp_path, name, each_class, error, angle):
    """Those of `cifar10` are the published ones. All pictures would take `resnet20` minutes."""
    with tarfile.open(data_sets / "cifar10-jpeg.tar.xz") as archive:
        tests = (each for each in archive if each.isfile() and "test/" in each.name)
        first = (each for each in tests if int(Path(each.name).stem) < each_class)
        archive.extractall(tmp_path, first, filter="data")
    # PyTorch gives the same integers as the reference, in a fraction of the time.
    model = rin_hw.load_model(name)
    figures = evaluate(model, tmp_path / "test", rotate=True, scorer=score_tables).summary()
    assert figures["images"] == 10 * each_class
    assert (figures["error_percent"], figures["angle_median_deg"]) == (error, angle)


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_rejects_noise_and_blanks(name):
    model, rng = rin_hw.load_model(name), np.random.default_rng(0)
    noise = rng.integers(0, 256, (20, *model.network.picture_shape), np.uint8)
    blanks = np.broadcast_to(noise[:, :1, :1], noise.shape)
    assert all(each.rejected for each in rin_hw.predict(model, [noise, blanks]))


@pytest.mark.parametrize("name", ["cifar10", "resnet20"])
def test_a_cifar_model_rejects_noise_of_any_strength(name):
    strengths = np.linspace(2, 100, 200)[:, None, None, None]
    noise = np.random.default_rng(1).normal(128, strengths, (200, 32, 32, 3)).clip(0, 255)
    # `predict` would reject these before the network, but a core in a user's design sees them.
    model = rin_hw.load_model(name)
    results = decide(model.readout, score_tables(model, noise.astype(np.uint8)))
    assert results["rejected"].sum() >= 196


def test_mnist_reads_a_digit_of_any_size_angle_and_place_on_a_page(sample_digits):
    digits, labels = sample_digits
    rng = np.random.default_rng(0)

    def page(digit):
        side = int(rng.integers(30, 200))
        ink = Image.fromarray(digit).resize((side, side)).rotate(rng.uniform(0, 360), 2)
        sheet = Image.new("L", (300, 220), 225)
        sheet.paste(40, rng.integers((300 - side, 220 - side)).tolist(), ink)
        return sheet

    answers = rin_hw.predict("mnist", map(page, digits))
    taken = np.array([not each.rejected for each in answers])
    right = np.array([each.class_index for each in answers]) == labels
    assert (taken & right).mean() >= 0.93 and (taken & ~right).mean() <= 0.03


def test_mnist_rejects_letters_in_a_font_that_training_never_saw():
    pages = []
    for letter, degrees in product("AEFHKMRWXYkmwx#%&@", range(0, 360, 75)):
        page = Image.new("L", (120, 120), 255)
        ImageDraw.Draw(page).text((60, 60), letter, 0, ImageFont.load_default(60), "mm")
        pages.append(page.rotate(degrees, 2, fillcolor=255))
    assert np.mean([not each.rejected for each in rin_hw.predict("mnist", pages)]) <= 0.25


@pytest.mark.parametrize("name", ["cifar10", "resnet20"])
def test_a_cifar_model_was_trained_upright(name):
    assert rin_hw.load_model(name).training["recipe"]["augmentation"]["turn"] is False


@pytest.mark.parametrize(
    ("name", "board", "least"),
    [
        ("mnist-fast", "icebreaker", 6000),
        ("mnist", "icebreaker", 3200),
        ("mnist-best", "icebreaker", 1200),
        ("mnist", "ulx3s-12f", 15_000),
        ("mnist", "ulx3s-85f", 100_000),
        ("cifar10", "ulx3s-85f", 700),
    ],
)
def test_a_shipped_model_keeps_its_planned_speed(name, board, least):
    best = rin_hw.plan(name, board)[0]
    assert best["fits"] and best["images_per_second"] >= least
