"""Writing a file so that neither a crash, a full disk nor a slip of the hand loses another."""

import mmap
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rin_hw.golden.errors import InputError


def require_replaceable(path: Path, kind: str, signature: bytes) -> None:
    """Call it before the work. `path` must be new, empty, or an earlier `kind` of ours.

    Those are known by the `signature` that each holds somewhere.
    """
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")
    with suppress(FileNotFoundError):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"cannot write {path}: it is a folder or a device")
        if status.st_size and not _holds(path, signature):
            raise InputError(
                f"will not overwrite {path}, which is not an earlier {kind} from rin-hw; "
                "move it or choose another name"
            )


def _holds(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        return contents.find(signature) >= 0


@contextmanager
def staged(path: Path, data: bytes) -> Iterator[Path]:
    """A hidden file beside `path` with all of `data` on disk, ready to be renamed to it."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield partial
    except OSError as error:
        if error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with staged(path, data) as partial:
        partial.replace(path)
