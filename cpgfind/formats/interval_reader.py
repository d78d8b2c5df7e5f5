"""Read intervals: BED and tables like it, GFF3, or rows and data frames in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from reprlib import repr as abbreviated
from typing import Any
from urllib.parse import unquote

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.tables import Text
from cpgfind.errors import FileError
from cpgfind.formats.interval_columns import (
    GFF,
    PER_SITE,
    ROWS_JUDGED,
    STRANDS,
    VOCABULARY,
    Columns,
    find_columns,
)
from cpgfind.formats.table_block import MAX_POSITION, Block
from cpgfind.formats.table_header import meanings_of
from cpgfind.formats.table_reader import open_table

# A site is a C, a CpG or a CHG. Fewer rows than this could be short regions.
_WIDEST_SITE, _FEWEST_SITES = 3, 3
# The Sequence Ontology's name and number.
_ISLAND_TYPES = ("CpG_island", "SO:0000307")
_IN_MEMORY = "the intervals"
# A frame's columns may come in any order, so only the usual titles will do.
_FRAME_COLUMNS = {
    "sequence": "chrom|chr|chromosome|seqnames|seqid|sequence|contig|scaffold",
    "start": "start|chromstart",
    "end": "end|chromend|stop",
    "name": "name|state",
    "length": VOCABULARY["length"],
}


@dataclass(frozen=True, eq=False)
class IntervalFile:
    """Parallel columns, with an item for each interval. Positions are 0-based and half-open."""

    source: str
    sequences: Text
    intervals: Integers
    names: Text
    lines: Integers

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, keep: Flags) -> "IntervalFile":
        sequences, names = self.sequences[keep].reworded(), self.names[keep].reworded()
        return IntervalFile(self.source, sequences, self.intervals[keep], names, self.lines[keep])


def intervals_in(block: Block, columns: Columns) -> IntervalFile:
    block.refuse(block.widths < columns.start + 2, "expected a sequence name, a start and an end")
    starts, ends = block.positions(columns.start), block.positions(columns.start + 1)
    block.refuse(starts < columns.origin, "expected a start from 1, not '0'")
    if (starts > ends).any():
        row = int(np.argmax(starts > ends))
        raise block.error(row, f"the start, {starts[row]}, is after the end, {ends[row]}")
    sequences = block.sequence_names(columns.sequence)
    if columns is GFF:
        sequences = sequences.reworded(lambda name: unquote(name, errors="surrogateescape"))
    names = Text([""], np.zeros_like(starts)) if columns.name is None else block.words(columns.name)
    spans = intervals.between(starts - columns.origin, ends)
    return IntervalFile(block.source, sequences, spans, names, block.lines)


def strands_in(block: Block, columns: Columns) -> Integers:
    """1, -1, or 0 for none."""
    if columns.strand is None:
        return np.zeros(len(block), np.int64)
    signs = block.words(columns.strand)
    message = f"expected a strand in column {columns.strand + 1}: +, - or ."
    block.refuse(~signs.map(STRANDS.__contains__, bool), message)
    return signs.map(STRANDS.__getitem__, int)


def joined(source: str, parts: Sequence[IntervalFile]) -> IntervalFile:
    return IntervalFile(
        source,
        Text.of(chain.from_iterable(part.sequences.tolist() for part in parts)),
        np.concatenate([np.empty((0, 2), np.int64), *(part.intervals for part in parts)]),
        Text.of(chain.from_iterable(part.names.tolist() for part in parts)),
        np.concatenate([np.empty(0, np.int64), *(part.lines for part in parts)]),
    )


def read_labels(path: str, allow_sites: bool = True) -> IntervalFile:
    """Without `allow_sites`, a file of single sites is an error: none of them is an island."""
    with open_table(path, VOCABULARY) as table:
        columns, parts = find_columns(table), list[IntervalFile]()
        for block in table:
            parts.append(intervals_in(block, columns))
            if len(parts) == 1 and columns is not GFF:
                _refuse_sites(parts[0], allow_sites)
    file = joined(table.source, parts)
    if columns is GFF:
        file = _of_one_type(file)
        _refuse_sites(file, allow_sites)
    return file.where(intervals.lengths(file.intervals) > 0)


def given_labels(given: Any, allow_sites: bool = True) -> IntervalFile:
    """A data frame, or rows that are each a sequence name, a start, an end and perhaps a name."""
    rows = _rows_of_frame(given) if is_frame(given) else given
    rows = list(rows) if isinstance(rows, Iterable) else [rows]
    for row in rows:
        if not is_interval(row):
            raise FileError(_IN_MEMORY, f"expected (sequence, start, end), not {abbreviated(row)}")
        if not 0 <= row[1] <= row[2] < MAX_POSITION or row[1] % 1 or row[2] % 1:
            raise FileError(_IN_MEMORY, f"{row[1]}-{row[2]} is not an interval")
    file = IntervalFile(
        _IN_MEMORY,
        Text.of(str(row[0]) for row in rows),
        np.array([row[1:3] for row in rows], np.int64).reshape(-1, 2),
        Text.of(str(row[3]) if len(row) > 3 else "" for row in rows),
        1 + np.arange(len(rows)),
    )
    _refuse_sites(file, allow_sites)
    return file.where(intervals.lengths(file.intervals) > 0)


def is_frame(given: object) -> bool:
    """Whether something in memory has named columns, as from pandas, polars or `island_table`."""
    return isinstance(given, Mapping) or hasattr(given, "columns")


def _rows_of_frame(frame: Any) -> Iterable[Sequence[Any]]:
    """Titles choose the columns, in any order. Columns that are only numbered are BED's."""
    titles = list(getattr(frame, "columns", frame))
    chosen: dict[Any, Any] = dict(zip(_FRAME_COLUMNS, titles[:4], strict=False))
    if any(isinstance(title, str) for title in titles):
        meanings = meanings_of(list(map(str, titles)), _FRAME_COLUMNS)
        chosen = dict(zip(meanings[::-1], titles[::-1], strict=True))
    try:
        sequences, starts, ends = (
            np.asarray(frame[chosen[key]]) for key in ("sequence", "start", "end")
        )
        # As in a file, a width of end - start + 1 throughout shows that starts count from 1.
        origin = "length" in chosen and np.array_equal(frame[chosen["length"]], ends - starts + 1)
        names = frame[chosen["name"]] if "name" in chosen else [""] * len(starts)
        return list(zip(sequences, starts - int(origin), ends, names, strict=True))
    except (KeyError, TypeError, ValueError):
        message = f"expected columns chrom, start and end, of one length, not {abbreviated(titles)}"
        raise FileError(_IN_MEMORY, message) from None


def is_interval(row: object) -> bool:
    """Whether something in memory has the form of one interval."""
    if not isinstance(row, Sequence | np.ndarray) or len(row) < 3:
        return False
    return isinstance(row[1], Real) and isinstance(row[2], Real)


def _of_one_type(features: IntervalFile) -> IntervalFile:
    """The islands of a GFF3 file, or else all its features if they are of one type."""
    is_island = features.names.map(_ISLAND_TYPES.__contains__, bool)
    if not is_island.any() and len(features.names.words) > 1:
        shown = ", ".join(features.names.words[:3])
        message = f"the features are of several types, such as {shown}; keep one"
        raise FileError(features.source, message)
    return features.where(is_island) if is_island.any() else features


def _refuse_sites(file: IntervalFile, allow_sites: bool) -> None:
    """The runs of a state path are as narrow as sites, but each starts where the last ended."""
    rows, sequences = file.intervals[:ROWS_JUDGED], file.sequences.choices[:ROWS_JUDGED]
    lengths = intervals.lengths(rows)
    # Bismark gives a site as an empty interval, which could not even be drawn.
    if len(rows) < _FEWEST_SITES or (allow_sites and lengths.any()):
        return
    touches_last = (rows[1:, 0] == rows[:-1, 1])[sequences[1:] == sequences[:-1]]
    is_path = touches_last.sum() > 0.8 * len(touches_last)
    if np.mean(lengths <= _WIDEST_SITE) >= 0.9 and not is_path:
        raise FileError(file.source, PER_SITE)
