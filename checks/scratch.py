"""A cache that lasts for one run, so that hundreds of throw-away designs stay out of the user's."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from rin_hw.sim.verilator import require_verilator

_MAKEFILE_SWITCHES = ("COVERAGE", "SC", "TIMING", "TRACE", "TRACE_FST", "TRACE_VCD", "TRACE_SAIF")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def scratch_cache() -> Iterator[Path]:
    """Child processes inherit it, and find Verilator on their PATH."""
    variables = require_verilator().environment
    with TemporaryDirectory(prefix="rin-hw-") as folder:
        variables |= {"RIN_HW_CACHE": folder, "OMP_NUM_THREADS": "1"}
        # Most designs are new, so ccache should not preprocess them to look for a match.
        variables |= {"CCACHE_DIR": f"{folder}/ccache", "CCACHE_DEPEND": "1"}
        with mock.patch.dict(os.environ, variables):
            yield Path(folder)


def precompile_runtime_header(folder: Path) -> None:
    """Within `scratch_cache`. Parsing Verilator's header is half the work of a small simulator."""
    root = subprocess.check_output(["verilator", "--getenv", "VERILATOR_ROOT"], text=True).strip()
    for name in ("runtime.h", "runtime.h.fast"):
        (folder / name).write_text('#include "verilated.h"\n')
    command = ["make", "-s", "-f", f"{root}/include/verilated.mk", f"VERILATOR_ROOT={root}"]
    command += [f"VM_{switch}=0" for switch in (*_MAKEFILE_SWITCHES, "VPI")]
    subprocess.run([*command, "OPT_FAST=-O0", "runtime.h.fast.gch"], cwd=folder, check=True)
    os.environ["CXXFLAGS"] = f"-include {folder}/runtime.h.fast -fpch-preprocess"
