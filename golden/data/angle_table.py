"""The rows of an angles.csv, as people type it and spreadsheets save it."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rin_hw.golden.errors import InputError

MAX_FILE_BYTES = 128 << 20
_COLUMNS = ("file", "angle_deg")
_DELIMITERS = ",;\t|"
_ANGLE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(?:°|deg)?", re.IGNORECASE)


def read_rows(table: Path) -> Iterator[tuple[int, str, float]]:
    """The line number, file name and angle of each row."""
    if table.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        with table.open(encoding="utf-8-sig", newline="") as lines:
            yield from _rows(lines)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8") from None


def _rows(lines: Iterator[str]) -> Iterator[tuple[int, str, float]]:
    start, delimiter, header = _header(lines)
    name_column, angle_column = map(header.index, _COLUMNS)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        line = start + rows.line_num
        cells = [cell.strip() for cell in row] + [""] * len(header)
        name, text = cells[name_column], cells[angle_column]
        if not name or (name.startswith("#") and not text):
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"line {line} has more cells than the header; "
                "write decimals with a point, and quote names that hold a separator"
            )
        number = _ANGLE.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
        if not number and _keys(row) == header:
            continue
        # No angle needs a thousands separator, so a comma is a decimal mark.
        if not number or not math.isfinite(angle := float(number[1].replace(",", "."))):
            raise InputError(f"on line {line}, the angle of {name} is {text!r}, not a number")
        yield line, name, angle % 360


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The line number, separator and names of the header, which a title may precede."""
    for number, line in enumerate(islice(lines, 100), 1):
        for delimiter in _DELIMITERS:
            keys = _keys(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if all(keys.count(column) == 1 for column in _COLUMNS):
                return number, delimiter, keys
    raise InputError("it needs a header line that names the columns file and angle_deg, once each")


def _keys(row: list[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in row]
