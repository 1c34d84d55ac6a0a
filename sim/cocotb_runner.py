"""Builds Verilog with Verilator, and runs a module of cocotb tests on it."""

import json
import os
import shutil
import threading
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock
from xml.etree import ElementTree

from cocotb_tools.runner import get_runner

from rin_hw.golden.model import Model
from rin_hw.golden.model_file import save_model
from rin_hw.sim.verilator import EXECUTABLE_SUFFIX, FLAGS, prepare_make, require_verilator
from rin_hw.support.cache import cached_folder
from rin_hw.support.errors import JobError, Mismatch
from rin_hw.support.files import write_sources
from rin_hw.support.progress import report

_ENVIRONMENT = threading.Lock()
_TOP_ONLY = ["--no-public-flat-rw", "--public-depth", "1"]
_FAILED_CHECKS = {"AssertionError", "SimTimeoutError"}
"""A test's time limit is its check that the design does not hang."""


def _wants_waves() -> bool:
    return "RIN_HW_WAVES" in os.environ


def compile_for_cocotb(verilog: str, top: str, *, effort: int = 0, top_only: bool = False) -> Path:
    """The folder of the simulator. `effort` is the C++ -O level.

    With `top_only`, tests see only the top module's signals, and the rest can be optimised.
    """
    verilator, cocotb, waves = require_verilator(), distribution("cocotb"), _wants_waves()
    flags = FLAGS + _TOP_ONLY if top_only and not waves else FLAGS

    def fill(folder: Path) -> None:
        report("Compiling the simulator for cocotb")
        log = folder / "build.log"
        # cocotb finds its tools through this process's own environment.
        with TemporaryDirectory() as scratch, _ENVIRONMENT, mock.patch.dict(os.environ):
            os.environ.update(prepare_make(Path(scratch), effort))
            write_sources(Path(scratch), {"design.v": verilog})
            try:
                get_runner("verilator").build(
                    sources=[Path(scratch, "design.v")],
                    hdl_toplevel=top,
                    build_args=flags,
                    build_dir=scratch,
                    waves=waves,
                    log_file=log,
                )
            except RuntimeError as error:
                raise JobError(f"Verilator could not build {top}; see {log}") from error
            shutil.move(Path(scratch, top + EXECUTABLE_SUFFIX), folder)

    # The simulator is linked to cocotb's libraries where they are installed.
    tools = [verilator.version, cocotb.version, str(cocotb.locate_file("")), flags]
    return cached_folder("cocotb", [tools, effort, waves, top, verilog], fill)


def run_tests(
    module: str, verilog: str, top: str, folder: Path, *, effort: int = 0, top_only: bool = False
) -> int:
    """Runs the cocotb tests of `module` in `folder`, and returns how many passed.

    Any failure is an error. cocotb.log is left there, and dump.vcd if RIN_HW_WAVES is set.
    """
    simulator = compile_for_cocotb(verilog, top, effort=effort, top_only=top_only)
    results, log = folder.absolute() / "results.xml", folder / "cocotb.log"
    # The runner has several ways to say that it failed. The results tell them apart.
    with suppress(SystemExit, RuntimeError):
        get_runner("verilator").test(
            module,
            top,
            hdl_toplevel_lang="verilog",
            build_dir=simulator,
            test_dir=folder,
            results_xml=str(results),
            log_file=log,
            seed=1,
            waves=_wants_waves(),
        )
    tests = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    if not tests:
        last_lines = log.read_text(errors="replace").splitlines()[-3:]
        raise JobError(f"cocotb ran no test of {module}: {' '.join(last_lines)}")
    for test in tests:
        for failure in (*test.iter("failure"), *test.iter("error")):
            kind = Mismatch if failure.get("type") in _FAILED_CHECKS else JobError
            raise kind(f"{test.get('name')} failed: {failure.get('type')} {failure.get('message')}")
    return sum(test.find("skipped") is None for test in tests)


def run_bench(
    bench: str,
    verilog: str,
    top: str,
    model: Model,
    folder: Path,
    *,
    effort: int = 0,
    **settings: Any,
) -> int:
    """Runs one of `rin_hw.sim.benches`, which find the model and the settings in their folder."""
    (folder / "settings.json").write_text(json.dumps(settings))
    save_model(model, folder / "model.safetensors")
    module = f"rin_hw.sim.benches.{bench}"
    return run_tests(module, verilog, top, folder, effort=effort, top_only=True)
