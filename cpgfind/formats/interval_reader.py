"""Read intervals from BED files and from UCSC's cpgIslandExt table."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import IO, Any, NamedTuple

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.formats.input_streams import display_name, open_text, require_text

MAX_LINE_LENGTH = 1 << 20
MAX_POSITION = 10**15
# What R and pandas make of a whole number: 1e+05, 100000.0. A spreadsheet's 1.23E+08 has lost
# digits, and 1.000 may mean a thousand, so neither is read.
_EXACT = re.compile(r"[0-9]{1,15}(\.0|(\.[0-9]+)?e\+[0-9]{1,2})|[0-9]{1,3}(,[0-9]{3})+")


class LabelFile(NamedTuple):
    """Parallel columns, with an item for each interval."""

    source: str
    sequences: list[str]
    intervals: Integers
    names: list[str]
    lines: list[int]


def given_labels(rows: Iterable[Sequence[Any]]) -> LabelFile:
    """Intervals in memory: each is a sequence name, a start, an end and perhaps a name."""
    source, rows = "the intervals", [row for row in rows if row[1] != row[2]]
    for row in rows:
        if not 0 <= row[1] < row[2] < MAX_POSITION:
            raise FileError(source, f"{row[1]}-{row[2]} is not an interval")
    positions = np.array([row[1:3] for row in rows], np.int64).reshape(-1, 2)
    names = [str(row[3]) if len(row) > 3 else "" for row in rows]
    return LabelFile(source, [row[0] for row in rows], positions, names, [*range(1, len(rows) + 1)])


def read_labels(path: str) -> LabelFile:
    source = display_name(path)
    sequences, positions, names, lines = [], [], [], []
    with open_text(path) as stream:
        for count, (line, fields) in enumerate(_rows(source, stream)):
            if count == 0 and all(field[:1].isalpha() for field in fields[1:3]):
                _check_header(source, line, fields)
                continue
            if _has_bin(fields):
                del fields[0]
            if len(fields) < 3:
                raise FileError(source, "expected a sequence name, a start and an end", line)
            start, end = _position(source, line, fields[1]), _position(source, line, fields[2])
            if start > end:
                raise FileError(source, f"the start, {start}, is after the end, {end}", line)
            if start < end:
                sequences.append(fields[0])
                positions.append((start, end))
                names.append(fields[3] if len(fields) > 3 else "")
                lines.append(line)
    return LabelFile(source, sequences, np.array(positions, np.int64).reshape(-1, 2), names, lines)


def _rows(source: str, stream: IO[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH), ""), 1):
        require_text(source, line, number)
        if len(line) == MAX_LINE_LENGTH:
            raise FileError(
                source, f"the line is longer than {MAX_LINE_LENGTH:,} characters", number
            )
        fields = _fields(line.lstrip("\ufeff").strip())
        if not any(fields) or fields[0].startswith("#"):
            continue
        is_setting = fields[0] in ("track", "browser") and not "".join(fields[1:2]).isdigit()
        if not is_setting:
            yield number, fields


def _fields(line: str) -> list[str]:
    words = line.split()
    if ("\t" not in line and not "".join(words[1:2])[:1].isdigit()) or len(words) < 3:
        for delimiter in ",;":
            if words and line.count(delimiter) >= 2 and delimiter in words[0]:
                line = line[: csv.field_size_limit()]
                return [field.strip() for field in next(csv.reader([line], delimiter=delimiter))]
    # Only tabs can set off a name that has a space in it.
    tabbed = line.split("\t")
    if len(tabbed) > 3 and [field.strip() for field in tabbed[:3]] == words[:3]:
        words = tabbed
    return [word.strip().strip('"') for word in words]


def _check_header(source: str, line: int, fields: list[str]) -> None:
    """Columns are read by place, so a header that puts them elsewhere must not pass."""
    titles = [field.lower() for field in fields if field.lower() != "bin"]
    starts = [place for place, title in enumerate(titles) if title in ("start", "chromstart")]
    if starts and starts[0] != 1:
        raise FileError(source, "the columns must begin with sequence name, start and end", line)


def _has_bin(fields: list[str]) -> bool:
    """Whether UCSC's `bin` column leads. A sequence name can be a number too."""
    if len(fields) < 4 or not (fields[0].isdigit() and (fields[2] + fields[3]).isdigit()):
        return False
    return fields[1][:1].isalpha() or "".join(fields[4:5]).startswith("CpG:")


def _position(source: str, line: int, text: str) -> int:
    plain = text.isascii() and text.isdigit() and len(text) < 20
    if plain or _EXACT.fullmatch(text):
        value = int(text) if plain else Decimal(text.replace(",", ""))
        if value < MAX_POSITION and value % 1 == 0:
            return int(value)
    raise FileError(source, f"expected a position, a whole number from 0, not {text[:40]!r}", line)
