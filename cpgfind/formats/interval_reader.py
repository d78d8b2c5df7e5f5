"""Read labels, calls, truths and tracks: BED and tables like it, GFF3, or rows in memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from numbers import Real
from reprlib import repr as abbreviated
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.formats.input_streams import display_name, open_text
from cpgfind.formats.interval_columns import (
    GFF,
    MAX_POSITION,
    Columns,
    find_columns,
    is_header,
    position,
)
from cpgfind.formats.table_rows import Row, table_rows

# A table is judged by this many rows, so that a huge one of the wrong kind is refused at once.
_ROWS_JUDGED = 1000
# A site is a C, a CpG or a CHG. Fewer rows than this could be short regions.
_WIDEST_SITE, _FEWEST_SITES = 3, 3
_PER_SITE = (
    "this is a per-site file, of single bases or CpGs, but regions are needed; for methylation "
    "levels, make them with `cpgfind unmethylated FILE --fasta FASTA`"
)
# The Sequence Ontology's name and number.
_ISLAND_TYPES = ("CpG_island", "SO:0000307")


class LabelFile(NamedTuple):
    """Parallel columns, with an item for each interval."""

    source: str
    sequences: list[str]
    intervals: Integers
    names: list[str]
    lines: list[int]


class _Interval(NamedTuple):
    sequence: str
    start: int
    end: int
    name: str
    line: int


def read_labels(path: str, allow_sites: bool = True) -> LabelFile:
    """Without `allow_sites`, a file of single sites is an error: none of them is an island."""
    source = display_name(path)
    with open_text(path) as stream:
        header, head, rest = _opening(table_rows(source, stream))
        if not head:
            return _collected(source, [], allow_sites)
        if _lists_cytosines(head[0]):
            raise FileError(source, _PER_SITE)
        columns = find_columns(source, header, head)
        found = (_interval(source, row, columns) for row in chain(head, rest))
        return _collected(
            source, _features(source, found) if columns is GFF else found, allow_sites
        )


def given_labels(rows: Iterable[Sequence[Any]], allow_sites: bool = True) -> LabelFile:
    """Intervals in memory: each is a sequence name, a start, an end and perhaps a name."""
    source, found = "the intervals", []
    for number, row in enumerate(rows if isinstance(rows, Iterable) else [rows], 1):
        if not is_interval(row):
            raise FileError(source, f"expected (sequence, start, end), not {abbreviated(row)}")
        sequence, start, end, name, *_ = *row, ""
        if not 0 <= start <= end < MAX_POSITION or start % 1 or end % 1:
            raise FileError(source, f"{start}-{end} is not an interval")
        found.append(_Interval(str(sequence), int(start), int(end), str(name), number))
    return _collected(source, found, allow_sites)


def is_interval(row: object) -> bool:
    """Whether something in memory has the form of one interval."""
    if not isinstance(row, Sequence | np.ndarray) or len(row) < 3:
        return False
    return isinstance(row[1], Real) and isinstance(row[2], Real)


def _opening(rows: Iterator[Row]) -> tuple[Row | None, list[Row], Iterator[Row]]:
    """The header or else the last comment, the first rows below it, and the others."""
    comment, head = None, []
    for row in rows:
        if not row.is_comment:
            head.append(row)
            break
        comment = row
    rest = (row for row in rows if not row.is_comment)
    head += islice(rest, _ROWS_JUDGED)
    if head and is_header(head[0], has_rows_below=len(head) > 1):
        return head[0], head[1:], rest
    return comment, head, rest


def _lists_cytosines(row: Row) -> bool:
    """Whether the row has one position, and a strand in place of an end."""
    first, second, third, *_ = *row.fields, "", ""
    is_report = second.isdigit() and third in ("+", "-")  # Bismark's CpG report, or dnmtools.
    is_methyl_kit = first == f"{second}.{third}"
    return is_report or is_methyl_kit


def _interval(source: str, row: Row, columns: Columns) -> _Interval:
    fields = row.fields
    if len(fields) < columns.start + 2:
        raise FileError(source, "expected a sequence name, a start and an end", row.line)

    def number(text: str, least: int) -> int:
        value = position(text)
        if value is None or value < least:
            message = f"expected a position, a whole number from {least}, not {text[:40]!r}"
            raise FileError(source, message, row.line)
        return value

    start, end = number(fields[columns.start], columns.origin), number(fields[columns.start + 1], 0)
    if start > end:
        raise FileError(source, f"the start, {start}, is after the end, {end}", row.line)
    name = fields[columns.name] if columns.name and columns.name < len(fields) else ""
    return _Interval(fields[columns.sequence], start - columns.origin, end, name, row.line)


def _features(source: str, found: Iterable[_Interval]) -> list[_Interval]:
    """The islands of a GFF3 file, or else all its features if they are of one type."""
    features = list(found)
    islands = [feature for feature in features if feature.name in _ISLAND_TYPES]
    types = list(dict.fromkeys(feature.name for feature in features))
    if not islands and len(types) > 1:
        shown = ", ".join(types[:3])
        raise FileError(source, f"the features are of several types, such as {shown}; keep one")
    return [
        feature._replace(sequence=unquote(feature.sequence, errors="surrogateescape"))
        for feature in islands or features
    ]


def _collected(source: str, found: Iterable[_Interval], allow_sites: bool) -> LabelFile:
    rest = iter(found)
    head = list(islice(rest, _ROWS_JUDGED))
    # Bismark gives a site as an empty interval, which could not even be drawn.
    if _are_sites(head) and not (allow_sites and any(row.start < row.end for row in head)):
        raise FileError(source, _PER_SITE)
    kept = [row for row in chain(head, rest) if row.start < row.end]
    return LabelFile(
        source,
        [row.sequence for row in kept],
        np.array([(row.start, row.end) for row in kept], np.int64).reshape(-1, 2),
        [row.name for row in kept],
        [row.line for row in kept],
    )


def _are_sites(rows: Sequence[_Interval]) -> bool:
    """The runs of a state path are as narrow as sites, but each starts where the last ended."""
    narrow = sum(row.end - row.start <= _WIDEST_SITE for row in rows)
    pairs = [(last, row) for last, row in pairwise(rows) if last.sequence == row.sequence]
    touching = sum(last.end == row.start for last, row in pairs)
    is_path = touching > 0.8 * len(pairs)
    return len(rows) >= _FEWEST_SITES and narrow >= 0.9 * len(rows) and not is_path
