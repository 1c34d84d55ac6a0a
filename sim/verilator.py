"""Finding Verilator, and compiling Verilog with one of the thin C++ drivers."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rin_hw.support.cache import cache_root, cached_folder, default_cache_root
from rin_hw.support.errors import JobError
from rin_hw.support.files import write_sources
from rin_hw.support.locks import file_lock
from rin_hw.support.progress import report

OLDEST = (5, 36)
_INSTALLERS = ("micromamba", "mamba", "conda")
_PLAIN_NAME = re.compile(r"[\w.@+~-]+")
EXECUTABLE_SUFFIX = ".exe" if os.name == "nt" else ""
FAILED_CHECK_STATUS = 3
"""How a driver exits if the design breaks one of its rules."""
_CCACHE_LIMIT = "250M"
_CCACHE_FOR_SHARED_FILES = "$(if $(filter verilat% driver.o,$@),ccache)"
"""Make expands this for each file. A design's own would only push the others out of the cache."""
ADVICE = (
    "install Verilator 5.036 or later, or put micromamba, mamba or conda on PATH and run "
    "`rin-hw doctor --install`"
)
FLAGS = [
    "-Wno-fatal",
    "-Wno-lint",
    "-Wno-style",
    "-DNO_ICE40_DEFAULT_ASSIGNMENTS",
    "--timescale",
    "1ns/1ps",
]
"""Without the definition, Yosys's iCE40 models give wrong results in Verilator."""


class Verilator(NamedTuple):
    version: str
    program: str
    search_path: str
    """A PATH on which it and its compiler are found."""

    @property
    def environment(self) -> dict[str, str]:
        """With ccache, Verilator's runtime library is compiled once and not for every design."""
        variables = {"PATH": self.search_path}
        if shutil.which("ccache", path=self.search_path):
            variables["OBJCACHE"] = _CCACHE_FOR_SHARED_FILES
            variables["CCACHE_DIR"] = str(cache_root() / "ccache")
            variables["CCACHE_MAXSIZE"] = _CCACHE_LIMIT
        return variables


def is_plain(path: PurePath) -> bool:
    """Verilator and conda-forge's compiler pass their own paths on unquoted."""
    return all(_PLAIN_NAME.fullmatch(name) for name in path.relative_to(path.anchor).parts)


def _own_prefix() -> Path:
    root = cache_root() if is_plain(cache_root()) else default_cache_root()
    return root / "verilator"


def _unfinished() -> Path:
    """Exists from the start of an installation to its end."""
    return _own_prefix().with_suffix(".installing")


@cache
def find_verilator() -> Verilator | None:
    """The one on PATH if it is new enough, or else the one that `install_verilator` fetched."""
    path, own = os.environ.get("PATH", os.defpath), _own_prefix() / "bin"
    # conda-forge's brings its own Python, so it goes last unless it must hide an old Verilator.
    orders = [[path]] if _unfinished().exists() else [[path, str(own)], [str(own), path]]
    for search_path in map(os.pathsep.join, orders):
        if program := shutil.which("verilator", path=search_path):
            answer = subprocess.run(
                [program, "--version"],
                env=os.environ | {"PATH": search_path},
                capture_output=True,
                text=True,
                errors="replace",
            )
            found = re.search(r"(\d+)\.(\d+)", answer.stdout)
            if found and (int(found[1]), int(found[2])) >= OLDEST:
                return Verilator(found[0], program, search_path)
    return None


def require_verilator() -> Verilator:
    if found := find_verilator():
        return found
    raise JobError(f"simulation needs Verilator: {ADVICE}")


def install_verilator() -> Verilator:
    """Fetch conda-forge's into the cache, unless a good one is there already."""
    installer, prefix = next(filter(shutil.which, _INSTALLERS), None), _own_prefix()
    if installer and not find_verilator():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with file_lock(prefix.with_suffix(".lock")):
            find_verilator.cache_clear()
            if not find_verilator():
                _install(installer, prefix)
                find_verilator.cache_clear()
    return require_verilator()


def _install(installer: str, prefix: Path) -> None:
    if not is_plain(prefix):
        raise JobError(
            f"Verilator cannot work from {prefix}; "
            "set RIN_HW_CACHE to a folder with no spaces or punctuation in its path"
        )
    # RIN_HW_CACHE may be a folder of the user's, and an installer empties its prefix.
    if prefix.exists() and not _unfinished().exists():
        raise JobError(f"{prefix} is in the way of Verilator; move it or set RIN_HW_CACHE")
    _unfinished().touch()
    shutil.rmtree(prefix, ignore_errors=True)
    report(f"Installing Verilator from conda-forge into {prefix} with {installer}")
    command = [installer, "create", "--yes", "--quiet", "--prefix", str(prefix)]
    command += ["--override-channels", "--channel", "conda-forge", "verilator>=5.036", "ccache"]
    _run(command, {})
    _unfinished().unlink()


def _run(command: list[str], variables: dict[str, str], folder: Path | None = None) -> None:
    environment = os.environ | variables
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
        cause = next((line for line in lines if "error" in line.lower()), lines[-1])
        raise JobError(f"{Path(command[0]).name} failed: {cause}")


def prepare_make(folder: Path, effort: int) -> dict[str, str]:
    """The environment in which Make is to build in `folder`. `effort` is the C++ -O level."""
    flags = f"OPT_FAST=-O{effort} OPT_GLOBAL=-O2 VM_PARALLEL_BUILDS=0"
    variables = require_verilator().environment | {"MAKEFLAGS": flags}
    if effort:
        rules = Path(__file__).with_name("two_units.mk").copy_into(folder)
        variables["MAKEFILES"] = rules.name
    return variables


def compile_driver(
    driver: str,
    verilog: str,
    top: str,
    *,
    waves: bool = False,
    effort: int = 2,
    pins_only: bool = False,
) -> Path:
    """The program that runs `top` under the driver of that name."""
    verilator, here = require_verilator(), Path(__file__).parent
    shared = (here / "driver.h").read_text()
    sources = {
        "design.v": verilog,
        "driver.cpp": (here / f"{driver}.cpp").read_text(),
        "driver.h": "#define PINS_ONLY\n" * pins_only
        + f"#define FAILED_CHECK_STATUS {FAILED_CHECK_STATUS}\n{shared}",
    }
    program = f"simulator{EXECUTABLE_SUFFIX}"
    arguments = ["--cc", "--exe", "--build", "-j", "0", "-O3", *FLAGS, "--no-timing"]
    arguments += ["--top-module", top, "--prefix", "Vtop", "--Mdir", ".", "-o", program]
    arguments += ["--x-assign", "fast", "--x-initial", "fast", "design.v", "driver.cpp"]
    if waves:
        arguments.append("--trace-vcd")

    def fill(folder: Path) -> None:
        report("Compiling the simulator")
        # GNU Make cannot work in a folder with a space in its path, as the cache's may have.
        with TemporaryDirectory() as scratch:
            write_sources(Path(scratch), sources)
            variables = prepare_make(Path(scratch), effort)
            # Windows would not look for the program on the PATH that it is given.
            _run([verilator.program, *arguments], variables, Path(scratch))
            shutil.move(Path(scratch, program), folder)

    inputs = [verilator.version, arguments, effort, sources]
    return cached_folder("simulator", inputs, fill) / program
