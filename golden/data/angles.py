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
MAX_FILE_BYTES = 64 << 20
_COLUMNS = ("file", "angle_deg")
_DELIMITERS = ",;\t|"
_ANGLE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(?:°|deg)?", re.IGNORECASE)

Parts = tuple[str, ...]


def known_angles(files: Sequence[str], folder: Path, root: Path) -> np.ndarray | None:
    """From the tables in `root`, `folder` and its class folders. With any, all need an angle."""
    places = {root, folder, *(Path(file).parent for file in files)}
    tables = sorted(place / FILE_NAME for place in places if (place / FILE_NAME).is_file())
    if not tables:
        return None
    angles = np.full(len(files), np.nan)
    for table in tables:
        with reading(str(table)):
            _fill(angles, table, files)
    if len(missing := np.flatnonzero(np.isnan(angles))):
        others = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(
            f"{tables[0] if len(tables) == 1 else FILE_NAME} gives no angle for "
            f"{files[missing[0]]}{others}; add a row for each picture"
        )
    return angles


def _fill(angles: np.ndarray, table: Path, files: Sequence[str]) -> None:
    """A row names a picture by the end of its path. Rows for other pictures are left unused."""
    base = _parts(str(table.parent.absolute()))
    prefix = "" if table.parent == Path() else f"{table.parent}{os.sep}"
    by_ending: dict[Parts, list[int]] = defaultdict(list)
    exact = {}
    for index, file in enumerate(files):
        if file.startswith(prefix):
            relative = _parts(file[len(prefix) :])
            exact[relative] = index
            whole = base + relative
            for length in range(1, len(whole) + 1):
                by_ending[whole[-length:]].append(index)

    for line, name, angle in _rows(table):
        parts = _parts(name)
        matches = [exact[parts]] if parts in exact else by_ending.get(parts, [])
        if len(matches) > 1:
            raise InputError(
                f"on line {line}, {name} could be {files[matches[0]]} or {files[matches[1]]}; "
                "write its folder too"
            )
        for index in matches:
            if not np.isnan(angles[index]) and angles[index] != angle:
                raise InputError(f"line {line} gives {name} a second, different angle")
            angles[index] = angle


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
