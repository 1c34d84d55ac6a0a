"""Files that belong together, such as a bitstream and its report, in a folder of the user's."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from rin_hw.golden.errors import InputError
from rin_hw.golden.files import require_replaceable, staged

_LOCK = ".rin-hw.lock"


def require_folder(folder: Path, kind: str, signatures: dict[str, bytes]) -> None:
    """The folder can be made, and each of these names in it is free or an earlier `kind`'s."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, but --out must name a folder")
    if nearest == folder:
        for name, signature in signatures.items():
            require_replaceable(folder / name, kind, signature)


def lock(folder: Path) -> FileLock:
    return FileLock(folder / _LOCK)


def set_aside(paths: Iterable[Path]) -> list[Path]:
    return [path.replace(path.with_name(f"{path.name}.stale")) for path in paths if path.exists()]


def write_together(folder: Path, files: dict[str, bytes], outdated: Iterable[str] = ()) -> None:
    """At no moment do files of two jobs stand side by side, and the last appears last.

    All is on disk before anything is replaced. A job that is killed among the renames leaves the
    earlier files whole, as `.stale`. Those named in `outdated` stay so in any case.
    """
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / name for name in files]
    with ExitStack() as stack:
        partials = [stack.enter_context(staged(path, files[path.name])) for path in paths]
        with lock(folder):
            earlier = set_aside(reversed(paths))
            set_aside(folder / name for name in outdated)
            for partial, path in zip(partials, paths, strict=True):
                partial.replace(path)
            for path in earlier:
                path.unlink()
