"""What bigWig and bigBed share: blocks of rows, their zoom levels, and the file around them.

The file must begin with the sequences and lists where everything lies, so the compressed blocks
wait in temporary files until the last row is known.
"""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from isal import isal_zlib

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.core.tables import Table
from cpgfind.errors import FileError
from cpgfind.formats.output_streams import Output, blaming_output
from cpgfind.output.big_trees import BLOCK, ROWS_PER_BLOCK, Items, block_tree, name_tree
from cpgfind.output.rows import encode
from cpgfind.output.writers import Writer

_LONGEST_SEQUENCE = 2**32 - 1
# The bases that one summary stands for, at each level. Each is a multiple of the one before.
_ZOOM_BINS = [2**power for power in range(11, 24, 2)]
_PLACE = [(field, "<u4") for field in ("sequence", "start", "end")]
_ZOOM = np.dtype(
    [*_PLACE, ("bases", "<u4"), *((f, "<f4") for f in ("min", "max", "sum", "square"))]
)
# Signature, version, zoom levels; where the names, the rows and their tree are; the number of
# fields, and of BED's own; where the autoSql and the totals are; the size of the largest block.
_HEADER = struct.Struct("<IHHQQQHHQQI8x")
# The bin, and where the level's blocks and their tree are.
_ZOOM_HEADER = struct.Struct("<I4xQQ")
_TOTALS = struct.Struct("<Qdddd")


class _Blocks:
    """The compressed blocks of the rows, or of one zoom level."""

    def __init__(self, output: Output) -> None:
        self._spool = output.temporary_file()
        self._listed = [np.empty(0, BLOCK)]
        self.rows = self.count = self.largest = 0

    def add(self, rows: Items, packed: Callable[[int, int], bytes], firsts: Integers) -> None:
        """`rows` begin with a place. `packed` gives a range of them. `firsts` must open a block."""
        groups = intervals.between(firsts, np.append(firsts[1:], len(rows)))
        ranges = intervals.split(groups, ROWS_PER_BLOCK, firsts)
        bounds = [self._spool.tell()]
        for first, end in ranges.tolist():
            block = packed(first, end)
            self.largest = max(self.largest, len(block))
            bounds.append(bounds[-1] + self._spool.write(isal_zlib.compress(block)))
        heads, tails = rows[ranges[:, 0]], rows[ranges[:, 1] - 1]
        spans = heads["sequence"], heads["start"], tails["sequence"], tails["end"]
        self._listed.append(np.rec.fromarrays([*spans, bounds[:-1], np.diff(bounds)], dtype=BLOCK))
        self.rows, self.count = self.rows + len(rows), self.count + len(ranges)

    def laid_out(self, offset: int) -> tuple[int, bytes]:
        """Where the blocks end if they start at `offset`, and the tree that follows them."""
        blocks, end = np.concatenate(self._listed), offset + self._spool.tell()
        blocks["offset"] += offset
        return end, block_tree(blocks, end)

    def copy_to(self, output: Output) -> None:
        self._spool.seek(0)
        while chunk := self._spool.read(1 << 20):
            output.write(chunk)


class BigWriter(Writer):
    """Takes tables whose rows are in order and do not overlap."""

    signature: int
    auto_sql, fields, bed_fields = "", 0, 0

    def __init__(self, output: Output) -> None:
        self._output, self.blocks = output, _Blocks(output)
        self._zooms = [_Blocks(output) for _ in _ZOOM_BINS]
        self._names, self._lengths = list[bytes](), list[int]()
        self._totals = np.array([0, np.inf, -np.inf, 0, 0])

    def values(self, table: Table) -> Floats:
        """What the zoom levels sum up."""
        raise NotImplementedError

    def packer(self, places: Items, table: Table) -> Callable[[int, int], bytes]:
        """A function that gives the block for a range of the table's rows."""
        raise NotImplementedError

    def stated_count(self) -> int:
        raise NotImplementedError

    def add(self, table: Table) -> None:
        if not len(table["chrom"]):
            return
        rows = np.column_stack((table["start"], table["end"], self._sequence_numbers(table)))
        places = np.rec.fromarrays(rows.T[[2, 0, 1]], dtype=_PLACE)
        sequence_firsts = np.flatnonzero(np.diff(rows[:, 2], prepend=-1))
        with blaming_output(self._output.path):
            self.blocks.add(places, self.packer(places, table), sequence_firsts)
            self._add_zooms(rows, self.values(table))

    def _sequence_numbers(self, table: Table) -> Integers:
        """Only the sequences that have a row are listed."""
        column = table["chrom"]
        used, ranks = np.unique(column.choices, return_inverse=True)
        names = [encode(column.words[word]) for word in used.tolist()]
        if column.lengths[used].max() > _LONGEST_SEQUENCE:
            message = f"the format holds sequences of at most {_LONGEST_SEQUENCE:,} bases"
            raise FileError(self._output.path, message)
        goes_on = int(self._names[-1:] == names[:1])
        first = len(self._names) - goes_on
        self._names += names[goes_on:]
        self._lengths += column.lengths[used[goes_on:]].tolist()
        return first + ranks

    def _add_zooms(self, rows: Integers, values: Floats) -> None:
        """Each level sums up the one before. A bin that two tables share gets a record in each."""
        rows = np.column_stack((rows, np.arange(len(rows))))
        parts = intervals.split(rows, _ZOOM_BINS[0], np.zeros(len(rows), np.int64))
        bases, value = intervals.lengths(parts), values[parts[:, 3]]
        figures = [bases, value, value, bases * value, bases * value**2]
        for size, blocks in zip(_ZOOM_BINS, self._zooms, strict=True):
            is_same_bin = (np.diff(parts[:, 2]) == 0) & (np.diff(parts[:, 0] // size) == 0)
            figures = _pooled(figures, np.flatnonzero(np.append(True, ~is_same_bin)))
            parts = intervals.join(parts, is_same_bin)
            records = np.rec.fromarrays([*parts.T[[2, 0, 1]], *figures], dtype=_ZOOM)
            # Sequences share these blocks, or each contig would need one more at every level.
            blocks.add(records, partial(_as_bytes, records), np.zeros(1, np.int64))
        self._totals = np.ravel(_pooled(list(map(np.append, figures, self._totals)), [0]))

    def finish(self) -> None:
        sql = self.auto_sql.encode() + b"\0" * bool(self.auto_sql)
        zooms = self._zooms if self.blocks.rows else []
        sql_at = _HEADER.size + _ZOOM_HEADER.size * len(zooms)
        names_at = sql_at + len(sql) + _TOTALS.size
        names = name_tree(np.array(self._names, bytes), np.array(self._lengths), names_at)
        counts = [
            struct.pack("<Q", self.stated_count()),
            *(struct.pack("<I", z.rows) for z in zooms),
        ]
        sections, places, trees, offset = [self.blocks, *zooms], [], [], names_at + len(names)
        for count, blocks in zip(counts, sections, strict=True):
            tree_at, tree = blocks.laid_out(offset + len(count))
            places.append((offset, tree_at))
            trees.append(tree)
            offset = tree_at + len(tree)

        header = _HEADER.pack(
            *(self.signature, 4, len(zooms), names_at, *places[0], self.fields, self.bed_fields),
            *(sql_at if sql else 0, sql_at + len(sql), max(each.largest for each in sections)),
        )
        zoom_headers = (
            _ZOOM_HEADER.pack(size, *at) for size, at in zip(_ZOOM_BINS, places[1:], strict=False)
        )
        bases, *figures = np.nan_to_num(self._totals, posinf=0, neginf=0)
        self._output.write(
            b"".join((header, *zoom_headers, sql, _TOTALS.pack(int(bases), *figures), names))
        )
        for count, blocks, tree in zip(counts, sections, trees, strict=True):
            self._output.write(count)
            with blaming_output(self._output.path):
                blocks.copy_to(self._output)
            self._output.write(tree)
        self._output.write(struct.pack("<I", self.signature))


def _pooled(figures: list[Any], firsts: Any) -> list[Any]:
    """Bases, least, greatest, sum and sum of squares, for groups that start at `firsts`."""
    ways = np.add, np.minimum, np.maximum, np.add, np.add
    return [way.reduceat(column, firsts) for way, column in zip(ways, figures, strict=True)]


def _as_bytes(records: Items, first: int, end: int) -> bytes:
    return records[first:end].tobytes()
