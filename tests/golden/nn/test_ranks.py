"""Two processes on loopback under torchrun, against one. Each of them runs this file."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from rin_hw.golden.description import Network
from rin_hw.golden.layers import Conv, MaxPool, Residual
from rin_hw.golden.model_file import load_model
from rin_hw.golden.nn import fitting, inference, ranks
from rin_hw.golden.nn.batches import Batches
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.random_model import random_model, random_pictures
from rin_hw.golden.recipe import Augmentation, Recipe
from rin_hw.golden.reference import score_tables
from rin_hw.support.errors import JobError

# Two ranks cannot share 5 orientations evenly.
NETWORK = Network(
    size=12,
    orientations=5,
    classes=2,
    backbone=(Conv(channels=3), Residual(channels=4), MaxPool()),
    predictor=(6,),
)
MODEL, PICTURES = random_model(NETWORK), random_pictures(NETWORK, 24)
STILL = Augmentation(turn=False, shift=0, strain=0, light=0, dapple=0, blur=0, noise=0)
RECIPE = Recipe(
    epochs=2, batch=512, augmentation=STILL, blanks=0, strangers=0, lookalikes=0, optimiser="adam"
)


class FixedStatistics(RotationInvariantNetwork):
    """Batch norm sees only a rank's part of a batch, so only without it can runs be equal."""

    def train(self, mode=True):
        return super().train(False)


def batches(recipe):
    return Batches(
        network=NETWORK,
        recipe=recipe,
        pictures=torch.from_numpy(PICTURES),
        labels=torch.arange(24) % 2,
        turns=torch.zeros(24),
        symmetries=torch.tensor([1, 1]),
        rigid=torch.tensor([False, False]),
    )


def outcomes(checkpoint):
    def fitted(progress):
        module = fitting.fit_floats(
            lambda: FixedStatistics(NETWORK), batches(RECIPE), checkpoint, progress
        )
        return torch.nn.utils.parameters_to_vector(module.parameters()).detach().numpy()

    messages = []
    weights, resumed = fitted(print), fitted(messages.append)
    assert messages == ["resuming after epoch 2"]
    torch.manual_seed(0)
    (batch,) = batches(RECIPE).draw(1, shared=True)
    tables = inference.score_tables(MODEL, PICTURES)
    return {"weights": weights, "resumed": resumed, "labels": batch.labels, "tables": tables}


def torchrun(*arguments):
    launch = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    line = [sys.executable, *launch.split(), *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done


def test_two_ranks_train_and_score_as_one_does(tmp_path):
    torchrun(__file__, tmp_path)
    first, second = (np.load(tmp_path / f"{rank}.npz") for rank in range(2))
    alone = outcomes(tmp_path / "alone.checkpoint")
    assert np.array_equal(np.concatenate([first["labels"], second["labels"]]), alone["labels"])
    assert np.allclose(first["weights"], alone["weights"], atol=2e-4)
    assert not (tmp_path / "1.checkpoint").exists()
    for rank in (first, second):
        assert np.array_equal(rank["weights"], first["weights"])
        assert np.array_equal(rank["resumed"], first["weights"])
        assert np.array_equal(rank["tables"], score_tables(MODEL, PICTURES))


def test_the_commands_run_under_torchrun(command, checkout, tmp_path):
    digits, out = checkout / "examples/digits.npz", tmp_path / "model.safetensors"
    options = ["--preset", "baseline", "--epochs", "2", "--json", "--out"]
    trained = torchrun("-m", "rin_hw", "train", digits, *options, out)
    assert json.loads(trained.stdout)["parameters"] == load_model(out).network.parameters
    assert trained.stderr.count("epoch 1/2") == 1
    assert list(tmp_path.glob("[!.]*")) == [out]

    evaluate = "eval", digits, "--model", out, "--rotate", "--json"
    figures = json.loads(torchrun("-m", "rin_hw", *evaluate).stdout)
    assert figures == json.loads(command(*evaluate).stdout)
    assert figures["error_percent"] < 15


def test_a_gpu_that_is_counted_but_cannot_compute_is_passed_over(monkeypatch, caplog):
    """No machine has a hundred GPUs, so PyTorch really fails on one of these."""
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 100)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "100")
    ranks._computes.cache_clear()
    module = fitting.fit_floats(lambda: FixedStatistics(NETWORK), batches(RECIPE), None, print)
    assert all(each.isfinite().all() for each in module.parameters())
    assert caplog.text.count("so this runs on the processor") == 1


@pytest.mark.parametrize(
    ("working", "device"),
    [([], "cpu"), ([True], "cpu"), ([False, True], "cpu"), ([True, True], "cuda:1")],
)
def test_each_rank_takes_a_gpu_if_all_can(monkeypatch, working, device):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
    monkeypatch.setattr(ranks, "_computes", working.__getitem__)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert str(ranks.device()) == device


if __name__ == "__main__":
    with ranks.joined():
        folder, rank = Path(sys.argv[1]), ranks.rank()
        np.savez(folder / f"{rank}.npz", **outcomes(folder / f"{rank}.checkpoint"))
        with pytest.raises(JobError, match="same model and pictures"):
            inference.score_tables(MODEL, PICTURES[rank:])
    assert not any("gloo" in each.read_text() for each in Path("/proc/self/task").glob("*/comm"))
