import json
import tarfile

import numpy as np
import pytest

import rin_hw


def test_mnist_meets_its_figures_on_the_turned_test_digits(command, data_sets):
    turned = json.loads(
        command("eval", data_sets / "mnist-rotated-by-authors.npz", "--json").stdout
    )
    assert turned["images"] == 10_000 and turned["parameters"] <= 9000
    assert turned["error_percent"] <= 1.10
    angles = json.loads(command("eval", data_sets / "mnist", "--rotate", "--json").stdout)
    assert angles["angle_median_deg"] <= 7


@pytest.mark.parametrize("name", ["mnist", "mnist-best"])
def test_a_shipped_model_never_saw_a_turned_digit_and_rejects_a_blank(name):
    assert rin_hw.load_model(name).training["recipe"]["augmentation"]["turn"] is False
    assert rin_hw.predict(name, np.zeros((28, 28), np.uint8))[0].rejected


def test_cifar10_beats_the_papers_convolutional_row(command, data_sets, tmp_path):
    with tarfile.open(data_sets / "cifar10-jpeg.tar.xz") as archive:
        tests = (each for each in archive if "test/" in each.name)
        archive.extractall(tmp_path, tests, filter="data")
    line = "eval", tmp_path / "test", "--model", "cifar10", "--rotate", "--json"
    turned = json.loads(command(*line).stdout)
    assert turned["images"] == 10_000 and turned["parameters"] <= 238_000
    assert turned["error_percent"] <= 28.69
    assert turned["rejected_percent"] < 1


def test_cifar10_was_trained_upright_and_fits_the_ulx3s_at_200_pictures_a_second():
    assert rin_hw.load_model("cifar10").training["recipe"]["augmentation"]["turn"] is False
    plans = rin_hw.plan("cifar10", "ulx3s-85f")
    assert any(each["fits"] and each["images_per_second"] >= 200 for each in plans)


def test_mnist_best_fits_the_icebreaker_at_300_pictures_a_second():
    best = rin_hw.plan("mnist-best", "icebreaker")[0]
    assert best["fits"] and best["images_per_second"] >= 300
