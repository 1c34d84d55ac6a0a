"""Runs pictures through the Verilog of the core, in bulk."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from rin_hw.golden.decision import RESULT
from rin_hw.golden.description import Network
from rin_hw.golden.model import Model
from rin_hw.link.probe import BUSY_STAGES
from rin_hw.sim.verilator import FAILED_CHECK_STATUS, compile_driver
from rin_hw.support.errors import JobError, Mismatch
from rin_hw.support.outputs import write_output

Engine = Literal["cpp", "cocotb"]


def record_type(network: Network) -> np.dtype:
    """For each picture: its scores, class by class, its result, and cycle counts so far."""
    return np.dtype(
        [
            ("scores", "<i2", (network.classes, network.orientations)),
            ("result", RESULT),
            ("cycle", "<u8"),
            ("busy", "<u8", len(BUSY_STAGES)),
        ]
    )


@dataclass(frozen=True, kw_only=True)
class CoreSimulator:
    """Each run starts a process of its own, so several may go on at once."""

    model: Model
    verilog: str
    top: str
    boot_image: bytes
    probe_row: np.dtype
    patience: int
    """A run fails if so many cycles pass without a result."""
    effort: int
    """The C++ -O level."""
    engine: Engine = "cpp"
    """What drives `run`. Probes and waves always come from the C++ driver."""

    def compile(self) -> None:
        """Optional. It spares runs that start together from waiting on one another."""
        if self.engine == "cocotb":
            from rin_hw.sim.cocotb_runner import compile_for_cocotb  # needs the extra `sim`

            compile_for_cocotb(self.verilog, self.top, effort=self.effort, top_only=True)
        else:
            self._driver()

    def run(self, pictures: np.ndarray) -> np.ndarray:
        """One `record_type` for each picture."""
        if self.engine == "cocotb":
            return self._run_cocotb(pictures)
        return self._run_driver(self._driver(), pictures)

    def probe(self, picture: np.ndarray) -> np.ndarray:
        """One `probe_row` for each cycle in which this picture makes the probe port valid."""
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "probes")
            self._run_driver(self._driver(), picture[None], path)
            return np.fromfile(path, self.probe_row)

    def write_waves(self, pictures: np.ndarray, path: Path) -> None:
        program = compile_driver("core_driver", self.verilog, self.top, waves=True, effort=0)
        with TemporaryDirectory() as scratch:
            waves = Path(scratch, "waves.vcd")
            self._run_driver(program, pictures, Path(scratch, "probes"), waves)
            write_output(path, waves.read_bytes())

    def _driver(self) -> Path:
        return compile_driver("core_driver", self.verilog, self.top, effort=self.effort)

    def _run_driver(self, program: Path, pictures: np.ndarray, *files: Path) -> np.ndarray:
        network, record = self.model.network, record_type(self.model.network)
        sizes = len(self.boot_image), network.picture_bytes, self.probe_row.itemsize, self.patience
        command = [str(each) for each in (program, *sizes, *files)]
        done = subprocess.run(
            command, input=self.boot_image + pictures.tobytes(), capture_output=True
        )
        if done.returncode:
            kind = Mismatch if done.returncode == FAILED_CHECK_STATUS else JobError
            cause = done.stderr.decode(errors="replace") or f"status {done.returncode}"
            raise kind(f"the simulation failed: {cause}")
        if len(done.stdout) != len(pictures) * record.itemsize:
            raise Mismatch("the simulation failed: the core gave the wrong number of scores")
        return np.frombuffer(done.stdout, record)

    def _run_cocotb(self, pictures: np.ndarray) -> np.ndarray:
        from rin_hw.sim.cocotb_runner import run_bench

        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "boot.bin").write_bytes(self.boot_image)
            np.save(folder / "pictures.npy", pictures)
            options = {"effort": self.effort, "patience": self.patience}
            run_bench("pictures", self.verilog, self.top, self.model, folder, **options)
            return np.load(folder / "records.npy")
