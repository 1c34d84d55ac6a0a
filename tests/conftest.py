import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from rin_hw.boards import ICE40
from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.layers import Conv
from rin_hw.golden.model import ObjectClass, Readout
from rin_hw.golden.model_file import save_model
from rin_hw.golden.random_model import random_model
from rin_hw.planner.design import Design
from rin_hw.planner.folding import Folding

# Tests fork, which CUDA does not survive, and compare runs more closely than bfloat16 allows.
os.environ["CUDA_VISIBLE_DEVICES"] = ""

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The tutorials take longest. Started last, they would keep one core busy alone."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


@pytest.fixture(scope="session")
def small_model():
    """Quick to simulate, with padding, awkward channel counts and every kind of class."""
    network = Network(
        size=9,
        orientations=8,
        classes=5,
        gabor=Gabor(kernel=3),
        backbone=(Conv(channels=4, stride=2, padding=1), Conv(channels=2, kernel=2)),
        predictor=(5, 4),
    )
    classes = tuple(ObjectClass(name=f"c{order}", symmetry=order) for order in (1, 2, 0, 12, 3))
    return random_model(
        network, 3, Readout(classes=classes, reject_below=40, zero=12345, clockwise=True)
    )


@pytest.fixture(scope="session")
def small_model_file(small_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "small.safetensors"
    save_model(small_model, path)
    return path


@pytest.fixture(scope="session")
def small_design(small_model):
    folding = Folding(network=small_model.network, lanes=2, multipliers_per_lane=3)
    return Design(small_model, folding, ICE40, frozenset({"features0", "scores"}))


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def sample_digits(checkout):
    with np.load(checkout / "examples" / "digits.npz") as sample:
        return sample["x"], sample["y"]


@pytest.fixture
def write_video(tmp_path):
    """Saves grey or RGB frames under tmp_path. The default codec loses nothing."""
    import cv2

    def write(name, frames, codec="FFV1"):
        path, size = tmp_path / name, frames[0].shape[1::-1]
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, size)
        for frame in frames:
            writer.write(
                cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if frame.ndim == 2 else cv2.COLOR_RGB2BGR)
            )
        writer.release()
        return path

    return write


@pytest.fixture(scope="session")
def data_sets():
    if "RIN_HW_DATA" not in os.environ:
        pytest.skip("needs whole data sets: set RIN_HW_DATA to their folder")
    return Path(os.environ["RIN_HW_DATA"])


@pytest.fixture(scope="session")
def command():
    """Runs rin-hw as a user does, and checks its exit status."""

    def run(*arguments, status=0, **options):
        line = [sys.executable, "-m", "rin_hw", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Continuous integration has everything installed, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report
