"""Write a track as bigWig, and islands or flanks as bigBed."""

import re
import struct
from collections.abc import Callable, Sequence

import numpy as np

from cpgfind.core.arrays import Floats
from cpgfind.core.tables import Column, Table, Text
from cpgfind.errors import OptionError
from cpgfind.formats.output_streams import Output
from cpgfind.output.big_file import BigWriter
from cpgfind.output.big_trees import Items
from cpgfind.output.island_writer import bed_scores, chosen, island_names
from cpgfind.output.rows import print_table, printable
from cpgfind.output.writers import DECIMALS

# The sequence, the start and the end of a block, its kind (1 is bedGraph) and its number of rows.
_BEDGRAPH_BLOCK = struct.Struct("<III8xBxH")
_PLACE_FIELDS = 'string chrom; "Sequence"\nuint chromStart; "Start, from 0"\nuint chromEnd; "End"\n'
_BED_FIELDS = {
    "name": ("string", "Name"),
    "score": ("uint", "Score, from 0 to 1000"),
    "strand": ("char[1]", "Always a dot"),
    "thickStart": ("uint", "Start"),
    "thickEnd": ("uint", "End"),
    "reserved": ("uint", "Colour"),
}
_KINDS = {"b": "string", "i": "uint", "f": "float"}  # By numpy's letter for the type.
# What a browser shows beside a statistic, where its title would not do.
_MEANINGS = {
    "cpg_count": "CpGs",
    "gc_fraction": "GC fraction",
    "observed_expected": "CpG observed / expected",
    "log_odds": "Log-odds against background, in bits",
    "mean_posterior": "Mean island probability",
    "gardiner_garden": "Meets the criteria of Gardiner-Garden and Frommer",
    "takai_jones": "Meets the criteria of Takai and Jones",
}
_COLOURS = {
    "island": "27,127,92",
    "shore": "230,159,0",
    "shelf": "86,180,233",
    "open_sea": "215,215,215",
}


class BigWigWriter(BigWriter):
    signature = 0x888FFC26

    def values(self, table: Table) -> Floats:
        return table["probability"]

    def packer(self, places: Items, table: Table) -> Callable[[int, int], bytes]:
        sequences, starts, ends = places["sequence"], places["start"], places["end"]
        rows = np.rec.fromarrays([starts, ends, self.values(table)], dtype="<u4,<u4,<f4")
        data, size = rows.tobytes(), rows.itemsize

        def block(first: int, end: int) -> bytes:
            head = _BEDGRAPH_BLOCK.pack(
                sequences[first], starts[first], ends[end - 1], 1, end - first
            )
            return head + data[first * size : end * size]

        return block

    def stated_count(self) -> int:
        return self.blocks.count


class _BigBedWriter(BigWriter):
    signature, title = 0x8789F2EB, ""

    def own_fields(self, table: Table) -> Table:
        """The columns after the first three, of which the first are those that BED names."""
        raise NotImplementedError

    def add(self, table: Table) -> None:
        if not self.auto_sql:
            fields = self.own_fields(table)
            self.fields, self.bed_fields = 3 + len(fields), 3 + len(fields.keys() & _BED_FIELDS)
            lines = "".join(_declaration(title, column) for title, column in fields.items())
            self.auto_sql = f'table cpgfind\n"{self.title}"\n(\n{_PLACE_FIELDS}{lines})\n'
        super().add(table)

    def values(self, table: Table) -> Floats:
        return np.ones(len(table["chrom"]))  # The depth of coverage.

    def packer(self, places: Items, table: Table) -> Callable[[int, int], bytes]:
        columns = (_cells(title, column) for title, column in self.own_fields(table).items())
        rows = [
            struct.pack("<III", *place) + b"\t".join(cells) + b"\0"
            for place, *cells in zip(places.tolist(), *columns, strict=True)
        ]
        return lambda first, end: b"".join(rows[first:end])

    def stated_count(self) -> int:
        return self.blocks.rows


class BigIslandsWriter(_BigBedWriter):
    title = "CpG islands"

    def __init__(self, output: Output, columns: Sequence[str]) -> None:
        super().__init__(output)
        self.columns = columns
        if len(set(map(_field_name, columns))) < len(columns):
            raise OptionError("for bigBed, samples' names must differ by more than _ . or -")

    def own_fields(self, table: Table) -> Table:
        scores = bed_scores(table["log_odds"])
        bed = {"name": island_names(table), "score": scores, "strand": _no_strand(table)}
        return bed | chosen(table, self.columns)


class BigFlanksWriter(_BigBedWriter):
    title = "CpG islands, shores, shelves and open sea"

    def own_fields(self, table: Table) -> Table:
        return {
            "name": table["name"],
            "score": np.zeros_like(table["start"]),
            "strand": _no_strand(table),
            "thickStart": table["start"],
            "thickEnd": table["end"],
            "reserved": table["name"].reworded(_COLOURS.get),
        }


def _no_strand(table: Table) -> Text:
    return Text(["."], np.zeros_like(table["start"]))


def _declaration(title: str, column: Column) -> str:
    """A line of autoSql, the language in which a bigBed names its fields."""
    if title in _BED_FIELDS:
        kind, meaning = _BED_FIELDS[title]
    else:
        kind = "string" if isinstance(column, Text) else _KINDS[column.dtype.kind]
        meaning = _MEANINGS.get(title, title[0].upper() + title[1:].replace("_", " "))
    return f'{kind} {_field_name(title)}; "{meaning}"\n'


def _field_name(title: str) -> str:
    return re.sub("[.-]", "_", title)


def _cells(title: str, column: Column) -> list[bytes]:
    lines = bytes(print_table(printable(column, DECIMALS.get(title, 4))))
    # A field of numbers must hold what a reader can take for one.
    return (lines if isinstance(column, Text) else lines.replace(b"NA", b"nan")).split(b"\n")[:-1]
