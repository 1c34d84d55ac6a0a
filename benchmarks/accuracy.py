"""Measure the accuracy figures of docs/training.md, with the integer model.

    RIN_HW_DATA=/path/to/data python benchmarks/accuracy.py [CASE...]

Every case but `shipped` trains with default settings, through the command line. The drawn cases use
seeds that were not used to choose those settings.
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np

from rin_hw.golden.decision import decide
from rin_hw.golden.evaluation import evaluate
from rin_hw.golden.model import Model
from rin_hw.golden.model_file import load_model
from rin_hw.golden.prediction import predict
from rin_hw.golden.reference import score_tables

EXAMPLES = Path(__file__).parents[1] / "examples"
DRAWN = {
    "parts": "draw_parts.py --seed 101",
    "shapes": "draw_parts.py --seed 102 --random 6",
    "one-class": "draw_parts.py --seed 103 --random 1",
    "symmetric": "draw_parts.py --seed 104 --symmetric",
    "many-classes": "draw_parts.py --seed 105 --random 100 --test 20",
    "dials": "draw_dials.py --seed 106",
}
CASES = ("shipped", *DRAWN, "blood-cells")


def data_folder() -> Path:
    if "RIN_HW_DATA" not in os.environ:
        sys.exit("set RIN_HW_DATA to the folder that holds the data sets")
    return Path(os.environ["RIN_HW_DATA"])


def report(case: str, **figures: object) -> None:
    print(json.dumps({"case": case, **figures}), flush=True)


def blanks_rejected(model: Model) -> float:
    """Blanks of random colour and noise, as a percentage."""
    rng, network = np.random.default_rng(0), model.network
    levels = rng.uniform(0, 255, (1000, 1, 1, network.colours))
    noise = rng.uniform(0, 8, (1000, 1, 1, 1)) * rng.normal(size=(1000, *network.picture_shape))
    pictures = (levels + noise).clip(0, 255).astype(np.uint8)
    return 100 * decide(model.readout, score_tables(model, pictures))["rejected"].mean()


def measure_shipped() -> None:
    """The digit models. paper.py measures the others."""
    for name in ("mnist", "mnist-best"):
        model = load_model(name)
        authors = evaluate(model, data_folder() / "mnist-rotated-by-authors.npz")
        report(f"{name} on the authors' set", **authors.summary())
        turned = evaluate(model, data_folder() / "mnist", rotate=True)
        report(f"{name} on turned digits", **turned.summary(), blanks=blanks_rejected(model))


def measure_trained(case: str, folder: Path) -> None:
    data, out = folder / "data", folder / "model.safetensors"
    if case in DRAWN:
        script, *options = DRAWN[case].split()
        subprocess.run([sys.executable, EXAMPLES / script, data, *options], check=True)
    else:
        with tarfile.open(data_folder() / f"{case}.tar.xz") as archive:
            archive.extractall(data, filter="data")

    started = time.perf_counter()
    command = [sys.executable, "-m", "rin_hw", "train", str(data), "--out", str(out)]
    subprocess.run(command, check=True, stdout=sys.stderr)
    seconds = round(time.perf_counter() - started)

    model = load_model(out)
    figures = evaluate(model, data, rotate=case not in DRAWN).summary()
    figures["blanks"] = blanks_rejected(model)
    if (data / "unknown").is_dir():
        figures["unknown"] = 100 * np.mean(
            [each.rejected for each in predict(model, data / "unknown")]
        )
    symmetries = {kind.name: kind.symmetry for kind in model.readout.classes if kind.symmetry != 1}
    report(case, **figures, symmetries=symmetries, training_seconds=seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    cases = parser.parse_args().cases or CASES
    if unknown := set(cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)!r}")
    for case in cases:
        if case == "shipped":
            measure_shipped()
        else:
            with tempfile.TemporaryDirectory() as folder:
                measure_trained(case, Path(folder))


if __name__ == "__main__":
    main()
