"""Folders of tool output, kept between runs under a hash of all that went into them."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock


def cache_root() -> Path:
    return Path(os.environ.get("RIN_HW_CACHE") or platformdirs.user_cache_dir("rin-hw")).absolute()


def cached_folder(kind: str, inputs: object, fill: Callable[[Path], object]) -> Path:
    """The folder that `fill` makes for `inputs`, whose `repr` must tell different inputs apart.

    An entry appears in one rename, so a killed run never leaves half of one. A failed run's logs
    stay in a `.partial` folder until the next try.
    """
    entry = cache_root() / kind / hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]
    if entry.is_dir():
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if not entry.is_dir():
            partial = entry.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(entry)
    return entry
