"""Folders of tool output, kept between runs under a hash of all that went into them."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    return Path(os.environ.get("RIN_HW_CACHE") or platformdirs.user_cache_dir("rin-hw")).absolute()


def cached_folder(kind: str, inputs: object, fill: Callable[[Path], object]) -> Path:
    """The folder that `fill` makes for `inputs`, whose `repr` must tell different inputs apart.

    An entry appears in one rename, so a killed or concurrent run never sees half of one.
    """
    entry = cache_root() / kind / hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]
    if not entry.is_dir():
        entry.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=entry.parent, prefix="partial-") as scratch:
            partial = Path(scratch, "entry")
            partial.mkdir()
            fill(partial)
            try:
                partial.rename(entry)
            except OSError:
                if not entry.is_dir():
                    raise
    return entry
