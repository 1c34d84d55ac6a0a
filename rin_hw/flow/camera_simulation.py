"""Plays frames at a simulated camera board, and holds its records against the golden model."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import batched, count, islice, tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rin_hw.flow.builder import close_timing
from rin_hw.flow.emulator import compile_board, power_up_camera
from rin_hw.flow.netlist import compile_netlist, netlist_verilog
from rin_hw.flow.simulation import core_simulator, count_core_cycles
from rin_hw.flow.verilog import board_verilog, cell_models
from rin_hw.gateware.camera.controller import SETTLING_FRAMES
from rin_hw.gateware.chip.instance import SERIAL_MODULE
from rin_hw.golden.camera.answers import answer_of, unanswered
from rin_hw.golden.camera.looking import frame_records
from rin_hw.golden.camera.records import Kind
from rin_hw.golden.data.framing.frames import SourceFrame
from rin_hw.golden.data.framing.rejection import Rejection
from rin_hw.golden.prediction import Prediction
from rin_hw.host.camera_session import CameraSession
from rin_hw.planner.camera import settings_of
from rin_hw.planner.link import LinkSettings
from rin_hw.planner.plan import Plan
from rin_hw.sim.camera_simulator import Shot
from rin_hw.sim.compare import records_difference
from rin_hw.sim.core_simulator import Engine

_PATIENCE_SECONDS = 0.5
_FRAMES_PER_BENCH = 16


class CameraSimulation:
    """Frames come back to back at the sensor's own rate, unless the plan is slower than that."""

    def __init__(self, plan: Plan, *, netlist: bool = False, engine: Engine = "cpp") -> None:
        assert plan.rig is not None
        self._plan, self._rig, self._engine = plan, plan.rig, engine
        self._link = plan.link_choices()[0]
        self._program: Path | None = None
        if netlist:
            self._link, cells, _ = close_timing(plan, None)
            verilog = netlist_verilog(plan.board, cells, flash=False, camera=plan.rig.wiring)
            self._program = compile_netlist("camera_driver", verilog)
        self.summary: dict[str, Any] = {"images": 0, "mismatches": 0, "first_mismatch": None}
        self.summary |= count_core_cycles(core_simulator(plan.design))
        self.summary |= {"frame_latency_ms": 0.0, "frames_per_second": None}

    def run(self, frames: Iterable[SourceFrame]) -> Iterator[Prediction]:
        """The hardware's answers. `summary` is complete after the last."""
        model, summary = self._plan.design.model, self.summary
        listed, shown = tee(frames)
        pictures = (frame for _, frame in shown if isinstance(frame, np.ndarray))
        play = self._through_cocotb if self._engine == "cocotb" else self._through_driver
        with closing(play(pictures)) as answers:
            for source, frame in listed:
                if isinstance(frame, Rejection):
                    yield unanswered(model.readout, source, frame.reason, frame.about(source))
                    continue
                records = next(answers)
                summary["images"] += 1
                if difference := records_difference(frame_records(model, frame), records):
                    summary["mismatches"] += 1
                    summary["first_mismatch"] = (
                        summary["first_mismatch"] or f"{source}: {difference}"
                    )
                yield from filter(
                    None, (answer_of(model.readout, each, source) for each in records)
                )

    @property
    def _keeps_up(self) -> bool:
        frame = settings_of(self._plan.design.model).frame
        rate = self._rig.sensor_rate(frame, self._link.clock_hz)
        return self._plan.frame_timing(self._link).frames_per_second == rate

    def _through_driver(self, pictures: Iterator[np.ndarray]) -> Generator[np.ndarray]:
        program = self._program or compile_board(self._plan, self._link)
        with closing(power_up_camera(program, self._plan, self._link)) as board:
            records = CameraSession(board, _PATIENCE_SECONDS, board.now).records()
            shots = map(Shot, pictures)
            for number in count():
                if not (number and self._keeps_up):
                    board.play(shots if self._keeps_up else islice(shots, 1))
                frame = [next(records)]
                while frame[-1]["kind"] != Kind.FRAME:
                    frame.append(next(records))
                self._time(board.now(), board.last_pixels[: number + 1])
                yield np.array(frame)

    def _time(self, now: float, last_pixels: list[float]) -> None:
        if last_pixels:
            latency = round(1000 * (now - last_pixels[-1]), 2)
            self.summary["frame_latency_ms"] = max(self.summary["frame_latency_ms"], latency)
        if len(last_pixels) > 1:
            rate = (len(last_pixels) - 1) / (last_pixels[-1] - last_pixels[0])
            self.summary["frames_per_second"] = round(rate, 2)

    def _through_cocotb(self, pictures: Iterator[np.ndarray]) -> Generator[np.ndarray]:
        from rin_hw.sim.cocotb_runner import run_bench  # needs the extra `sim`

        plan, link = self._plan, self._link
        verilog = cell_models(plan.board.family) + board_verilog(plan, link)
        self.summary["frame_latency_ms"] = None
        for some in batched(pictures, _FRAMES_PER_BENCH, strict=False):
            with TemporaryDirectory() as scratch:
                folder = Path(scratch)
                np.save(folder / "frames.npy", np.stack(some))
                settings = bench_settings(plan, link)
                run_bench(
                    "frames",
                    verilog,
                    SERIAL_MODULE,
                    plan.design.model,
                    folder,
                    effort=1,
                    **settings,
                )
                records = np.load(folder / "records.npy")
            yield from np.split(records, np.flatnonzero(records["kind"] == Kind.FRAME)[:-1] + 1)


def bench_settings(plan: Plan, link: LinkSettings) -> dict[str, Any]:
    """What a cocotb bench needs to stand in for the plan's sensor."""
    assert plan.rig is not None
    return {
        "sensor": plan.rig.sensor.name,
        "own_oscillator": plan.rig.wiring.own_oscillator,
        "settling_frames": SETTLING_FRAMES,
        "clock_hz": link.clock_hz,
    }
