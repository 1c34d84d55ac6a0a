"""Runs the generated hardware on pictures and holds it against the golden model."""

import inspect
import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rin_hw.flow.builder import close_timing
from rin_hw.flow.emulator import through_pins
from rin_hw.flow.netlist import compile_netlist, netlist_verilog
from rin_hw.flow.verilog import cell_models, network_verilog
from rin_hw.gateware.chip.instance import NETWORK_MODULE
from rin_hw.golden.data import Batch
from rin_hw.golden.model import Model
from rin_hw.golden.prediction import Prediction, predictions
from rin_hw.golden.reference import score_tables
from rin_hw.link.probe import BUSY_STAGES, probe_row
from rin_hw.planner.cycles import PICTURES_TO_SETTLE, count_cycles
from rin_hw.planner.design import Design
from rin_hw.planner.plan import Plan
from rin_hw.sim import compare
from rin_hw.sim.core_simulator import CoreSimulator, Engine
from rin_hw.sim.verilator import require_verilator
from rin_hw.support.cache import cached_folder

BATCH_SIZES = {"rtl": 100, "netlist": 4}
"""Each batch is a process of its own, and should keep it busy for a second or more."""
_CYCLES_PER_PROCESS = 20_000_000
"""A large network's batch is cut into parts of about this many, to share it among the cores."""
_CYCLES_OF_A_LARGE_CORE = 1_000_000
Outputs = tuple[np.ndarray, np.ndarray]
"""Score tables [B, N, classes] and results [B]."""


def core_simulator(
    design: Design, verilog: str | None = None, *, effort: int = 2, engine: Engine = "cpp"
) -> CoreSimulator:
    """Of the core's Verilog, or of other `verilog` with the same ports."""
    require_verilator()
    folding = design.folding
    simulator = CoreSimulator(
        model=design.model,
        verilog=cell_models(design.primitives) + (verilog or network_verilog(design)),
        top=NETWORK_MODULE,
        boot_image=design.boot_image(),
        probe_row=probe_row(folding.samplers, folding.requantisers),
        patience=2 * count_cycles(folding).latency,
        effort=effort,
        engine=engine,
    )
    simulator.compile()
    return simulator


def count_core_cycles(core: CoreSimulator) -> dict[str, Any]:
    """Timing does not depend on the pixels, so a design's cycles are counted once and kept."""
    # A core that takes so long is held up by one stage, from its very first picture.
    count = 3 if core.patience > _CYCLES_OF_A_LARGE_CORE else 2 * PICTURES_TO_SETTLE

    def fill(folder: Path) -> None:
        records = core.run(np.zeros((count, *core.model.network.picture_shape), np.uint8))
        before, after = records[count // 2 - 1 : count // 2 + 1]
        cycles = int(after["cycle"] - before["cycle"])
        busy = (100 * (after["busy"] - before["busy"]) / cycles).round(1).tolist()
        counted = {
            "cycles_per_image": cycles,
            "latency_cycles": int(records[0]["cycle"]),
            "busy_percent": dict(zip(BUSY_STAGES, busy, strict=True)),
        }
        (folder / "cycles.json").write_text(json.dumps(counted))

    inputs = [inspect.getsource(count_core_cycles), core.verilog, core.engine]
    return json.loads((cached_folder("cycles", inputs, fill) / "cycles.json").read_bytes())


class Simulation:
    """Compares the hardware of `design` with `model`, which is normally the design's own.

    With a `netlist_of` plan, pictures go through that board's netlist and its serial pins. Cycles
    are always counted on the core's Verilog, because the link would hide its speed.
    """

    def __init__(
        self,
        model: Model,
        design: Design,
        netlist_of: Plan | None = None,
        *,
        engine: Engine = "cpp",
    ) -> None:
        self._model, self._design = model, design
        self._core = core_simulator(design, engine=engine)
        self._hardware: Callable[[np.ndarray], Outputs] = self._through_core
        if netlist_of:
            link, netlist, _ = close_timing(netlist_of, None)
            verilog = netlist_verilog(netlist_of.board, netlist, flash=design.weights_in_flash)
            program = compile_netlist("serial_driver", verilog)
            self._hardware = partial(through_pins, program, netlist_of, link)
        self.summary: dict[str, Any] = {"images": 0, "mismatches": 0, "first_mismatch": None}

    def run(self, batches: Iterable[Batch], *, scores: bool = False) -> Iterator[Prediction]:
        """The hardware's answers, on every core. `summary` is complete after the last."""
        workers = os.cpu_count() or 1
        step = max(1, _CYCLES_PER_PROCESS // count_cycles(self._design.folding).per_picture)
        pending: deque[tuple[Batch, list[Future[Outputs]]]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            counted = pool.submit(count_core_cycles, self._core)
            for batch in batches:
                # Pictures that the host rejects still test the hardware, so all are simulated.
                pixels = batch.pixels
                parts = [pixels[start : start + step] for start in range(0, len(pixels), step)]
                pending.append((batch, [pool.submit(self._hardware, part) for part in parts]))
                while len(pending) > (0 if batch.urgent else workers):
                    yield from self._judge(*pending.popleft(), scores)
            while pending:
                yield from self._judge(*pending.popleft(), scores)
            self.summary.update(counted.result())

    def write_waves(self, picture: np.ndarray, path: Path) -> None:
        self._core.write_waves(picture[None], path)

    def _through_core(self, pictures: np.ndarray) -> Outputs:
        records = self._core.run(pictures)
        return records["scores"].swapaxes(1, 2), records["result"]

    def _judge(self, batch: Batch, parts: list[Future[Outputs]], scores: bool) -> list[Prediction]:
        model, summary = self._model, self.summary
        golden = score_tables(model, batch.pixels)
        tables, results = map(np.concatenate, zip(*(part.result() for part in parts), strict=True))
        wrong = compare.differing(model, golden, tables, results)
        if len(wrong) and not summary["mismatches"]:
            first = wrong[0]
            folding = self._design.folding
            picture = batch.pixels[first]
            where = compare.stage_difference(model, folding, picture, self._core.probe(picture))
            where = where or compare.output_difference(
                model, golden[first], tables[first], results[first]
            )
            summary["first_mismatch"] = f"{batch.sources[first]}: {where}"
        summary["images"] += len(batch.pixels)
        summary["mismatches"] += len(wrong)
        asked = [reason is None for reason in batch.reasons]
        results = results[asked]
        # A faulty result may name a class that does not exist.
        results["class_index"] = results["class_index"].clip(0, model.network.classes - 1)
        return predictions(model, batch, results, tables[asked] if scores else None)
