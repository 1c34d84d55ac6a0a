"""angles.csv: the known angle of each picture in a folder."""

import csv
import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rin_hw.golden.data.collection import reading
from rin_hw.golden.errors import InputError

FILE_NAME = "angles.csv"
_ANY_CASE = "".join(f"[{letter}{letter.upper()}]" for letter in FILE_NAME)
MAX_FILE_BYTES = 64 << 20
_COLUMNS = ("file", "angle_deg")
_DELIMITERS = ",;\t|"
_ANGLE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(?:°|deg)?", re.IGNORECASE)

Parts = tuple[str, ...]


def known_angles(files: Sequence[str], folder: Path, root: Path) -> np.ndarray | None:
    """From the tables in `folder`, beside its pictures, and in `root` above it if it is a split.

    Either every picture has an angle, or none has.
    """
    places = {str(folder), *(file.rpartition(os.sep)[0] for file in files)}
    tables = sorted(table for place in {*map(Path, places)} for table in place.glob(_ANY_CASE))
    shared = [] if root.samefile(folder) else sorted(root.glob(_ANY_CASE))
    if not tables and not shared:
        return None
    angles = np.full(len(files), np.nan)
    whole_paths = [_absolute(file) for file in files]
    for table in tables + shared:
        with reading(str(table)):
            _fill(angles, table, whole_paths, shared=table in shared)
    missing = np.flatnonzero(np.isnan(angles))
    if not tables and len(missing) == len(files) and _names_a_file(shared[0]):
        return None
    if len(missing):
        others = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(
            f"{(tables + shared)[0] if len(tables + shared) == 1 else FILE_NAME} gives no angle "
            f"for {files[missing[0]]}{others}; add a row for each picture"
        )
    return angles


def _fill(angles: np.ndarray, table: Path, whole_paths: list[Parts], *, shared: bool) -> None:
    """A row names a picture by the end of its path. Rows for other pictures are left unused."""
    base = _absolute(str(table.parent))
    by_name: dict[str, dict[Parts, int]] = defaultdict(dict)
    for index, path in enumerate(whole_paths):
        if path[: len(base)] == base:
            by_name[path[-1]][path] = index
    splits = [place for place in table.parent.iterdir() if place.is_dir()] if shared else []

    for line, name, angle in _rows(table):
        parts = _parts(name)
        namesakes = by_name.get(parts[-1], {}) if parts else {}
        if base + parts in namesakes:
            matches = [base + parts]
        else:
            matches = [path for path in namesakes if path[-len(parts) :] == parts]
            inner = matches[0][len(base) + 1 :] if matches else ()
            # Above the splits, a row that leaves out its split may fit a picture in each.
            twins = sum(split.joinpath(*inner).is_file() for split in splits)
            if len(matches) > 1 or (twins > 1 and len(parts) <= len(inner)):
                raise InputError(
                    f"on line {line}, {name} fits several pictures; "
                    f"write its path, such as {'/'.join(matches[0][len(base) :])}"
                )
        for path in matches:
            index = namesakes[path]
            if not np.isnan(angles[index]) and angles[index] != angle:
                raise InputError(f"line {line} gives {name} a second, different angle")
            angles[index] = angle


def _names_a_file(table: Path) -> bool:
    """A table above the splits may be for another split alone, or may just be misspelt."""
    names = {unicodedata.normalize("NFC", path.name) for path in table.parent.rglob("*")}
    return any(names.intersection(_parts(name)[-1:]) for _, name, _ in _rows(table))


def _absolute(path: str) -> Parts:
    return _parts(os.path.abspath(path))  # noqa: PTH100, since links must not be followed


def _parts(path: str) -> Parts:
    names = re.split(r"[/\\]", unicodedata.normalize("NFC", path))
    return tuple(name for name in names if name not in ("", "."))


def _rows(table: Path) -> Iterator[tuple[int, str, float]]:
    if table.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        lines = table.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8") from None
    start, delimiter, header = _header(lines)
    name_column, angle_column = map(header.index, _COLUMNS)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        line = start + rows.line_num
        cells = [cell.strip() for cell in row] + [""] * len(header)
        name, text = cells[name_column], cells[angle_column]
        if not name or (name.startswith("#") and not text) or _keys(row) == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"line {line} has more cells than the header; "
                "write decimals with a point, and quote names that hold a separator"
            )
        number = _ANGLE.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
        # No angle needs a thousands separator, so a comma is a decimal mark.
        if not number or not math.isfinite(angle := float(number[1].replace(",", "."))):
            raise InputError(f"on line {line}, the angle of {name} is {text!r}, not a number")
        yield line, name, angle % 360


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line number, separator and names of the header, which a title may precede."""
    for number, line in enumerate(lines[:100], 1):
        for delimiter in _DELIMITERS:
            keys = _keys(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if all(keys.count(column) == 1 for column in _COLUMNS):
                return number, delimiter, keys
    raise InputError("it needs a header line that names the columns file and angle_deg, once each")


def _keys(row: list[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in row]
