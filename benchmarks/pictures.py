"""Time `predict` and `eval` through the command line and Python, with their peak memory.

    python benchmarks/pictures.py [--quick]

Inputs are made from examples/digits.npz in a temporary folder. A job under two seconds is
run three times, and the best is given.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMAND = [sys.executable, "-m", "rin_hw"]
PYTHON = "import sys, rin_hw; rin_hw.predict('mnist', sys.argv[1])"


def make_inputs(folder: Path) -> None:
    # Imported in a process of its own, since a child's peak memory starts at its parent's.
    import numpy as np
    from PIL import Image

    with np.load(EXAMPLES / "digits.npz") as sample:
        digits, labels = sample["x"], sample["y"]
    for count in (10_000, 100_000):
        chosen = np.arange(count) % len(digits)
        np.savez_compressed(folder / f"{count}.npz", x=digits[chosen], y=labels[chosen])
    for number in range(10_000):
        place = folder / "files" / str(labels[number % len(labels)])
        place.mkdir(parents=True, exist_ok=True)
        Image.fromarray(digits[number % len(digits)]).save(place / f"{number}.png")
    sheet = Image.fromarray(np.pad(210 - digits[4] // 2, [(0, 0), (5, 5)], constant_values=210))
    grain = np.random.default_rng(0).integers(0, 12, (3024, 4032, 3), np.uint8)
    photo = Image.fromarray(np.asarray(sheet.resize((4032, 3024)).convert("RGB")) + grain)
    (folder / "photos").mkdir()
    for number in range(20):
        photo.save(folder / "photos" / f"{number}.jpg", quality=92)


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak resident MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return time.perf_counter() - start, usage.ru_maxrss / unit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="leave out the 100,000 digits")
    quick = parser.parse_args().quick
    digit = str(EXAMPLES / "digit.png")
    jobs = {
        "`predict`, one digit": [*COMMAND, "predict", digit],
        "`predict`, one 12-megapixel JPEG": [*COMMAND, "predict", "photos/0.jpg"],
        "`predict`, 20 such JPEGs": [*COMMAND, "predict", "photos"],
        "`predict --json`, 10,000 PNG files": [*COMMAND, "predict", "files", "--json"],
        "`predict --json`, 10,000 digits": [*COMMAND, "predict", "10000.npz", "--json"],
        "`predict --json`, 100,000 digits": [*COMMAND, "predict", "100000.npz", "--json"],
        "`eval --rotate`, 10,000 digits": [*COMMAND, "eval", "10000.npz", "--rotate"],
        "`eval --rotate`, 100,000 digits": [*COMMAND, "eval", "100000.npz", "--rotate"],
        "Python `predict`, 10,000 digits": [sys.executable, "-c", PYTHON, "10000.npz"],
    }
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(make_inputs, Path(name)).result()
        print("| Job | Seconds | Peak MiB |\n|---|---|---|")
        for job, command in jobs.items():
            if quick and "100000.npz" in command:
                continue
            runs = [measure(command, Path(name))]
            runs += [measure(command, Path(name)) for _ in range(2) if runs[0][0] < 2]
            seconds, memory = min(runs)
            print(f"| {job} | {seconds:.2f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
