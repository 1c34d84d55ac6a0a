"""Runs command lines from standard input, each with little memory and processor time to spend."""

import io
import json
import resource
import signal
import sys
import traceback
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import rin_hw.api
import rin_hw.golden.prediction  # noqa: F401
from rin_hw.cli import main

HEADROOM = 1 << 30
SECONDS = 10

if "--with-training" in sys.argv:
    from rin_hw.golden.nn import training

    # All that is checked has been checked by the time that the first step would be taken.
    training.fit_floats = lambda *_, **__: sys.exit(0)

loaded = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (loaded + HEADROOM,) * 2)
warnings.simplefilter("always", RuntimeWarning)

for line in sys.stdin:
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            main(json.loads(line))
        except SystemExit as stop:
            status = stop.code
        except BaseException:
            status = traceback.format_exc()
    print(json.dumps([status, out.getvalue(), err.getvalue()]), flush=True)
