"""Measure what a second process gains in training and in inference, on an idle machine.

python benchmarks/processes.py DATA NAME

NAME is a shipped model and its preset, and DATA its data set. Every process has one thread.
The times leave out start-up.
"""

import argparse
import json
import os
import subprocess
import sys
import time

import numpy as np
import torch

from rin_hw.golden.data import load_training_set
from rin_hw.golden.model_file import load_model, shipped_models
from rin_hw.golden.nn import inference, ranks, training
from rin_hw.golden.presets import PRESETS
from rin_hw.golden.random_model import random_pictures

TRAINING_PICTURES = 16_000
SCORED_PICTURES = 1000


def measure(folder: str, name: str) -> None:
    data = load_training_set(folder)
    few = np.random.default_rng(0).permutation(len(data.labels))[:TRAINING_PICTURES]
    data = data._replace(pictures=data.pictures[few], labels=data.labels[few])
    stamps = []
    recipe = PRESETS[name].changed(epochs=2)
    training.train_floats(data, recipe, progress=lambda _: stamps.append(time.perf_counter()))

    model = load_model(name)
    pictures = random_pictures(model.network, SCORED_PICTURES)
    inference.score_tables(model, pictures[:100])
    started = time.perf_counter()
    inference.score_tables(model, pictures)
    seconds = {"epoch_s": stamps[1] - stamps[0], "scoring_s": time.perf_counter() - started}
    if not ranks.rank():
        print(json.dumps({"processes": ranks.count()} | seconds), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("model", choices=shipped_models())
    options = parser.parse_args()
    if torch.distributed.is_torchelastic_launched():
        with ranks.joined():
            measure(options.data, options.model)
        return
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    for processes in (1, 2):
        line = [*launch, "--local-addr=127.0.0.1", f"--nproc-per-node={processes}", *sys.argv]
        subprocess.run(line, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})


if __name__ == "__main__":
    main()
