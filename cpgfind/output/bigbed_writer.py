"""Write islands as bigBed."""

import struct

from cpgfind.core.tables import Table
from cpgfind.formats.output_streams import Output
from cpgfind.output.big_files import BigWriter, write_checked
from cpgfind.output.island_writer import bed_scores

_AUTOSQL = """table cpgfind
"CpG islands"
(
string chrom;      "Sequence"
uint chromStart;   "Start, from 0"
uint chromEnd;     "End"
string name;       "Always island"
uint score;        "Log-odds against background in bits, limited to 0-1000"
char[1] strand;    "Always a dot"
)
"""
_FIELDS = 6
# The signatures of the file, of its tree of names, and of its tree of intervals.
_BIGBED, _NAME_TREE, _INTERVAL_TREE = 0x8789F2EB, 0x78CA8C91, 0x2468ACE0
_HEADER = struct.Struct("=IHHQQQHHQQIQ")


class BigBedWriter(BigWriter):
    columns = ("log_odds",)

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._entries: list[tuple[str, int, int, str]] = []

    def add(self, table: Table) -> None:
        rests = (f"island\t{score}\t." for score in bed_scores(table["log_odds"]).tolist())
        places = (table[title].tolist() for title in ("chrom", "start", "end"))
        self._entries += zip(*places, rests, strict=True)

    def finish(self) -> None:
        if not self._entries:
            self.output.write(_without_rows())
            return
        listed = {name: self.sizes[name] for name, *_ in self._entries}
        bases = sum(end - start for _, start, end, _ in self._entries)
        write_checked(self.output, listed, self._entries, bases, autosql=_AUTOSQL)


def _without_rows() -> bytes:
    """The library refuses to write this file, but to find no islands is no error."""
    empty_leaf = struct.pack("=?xH", True, 0)
    sql, totals, row_count = _AUTOSQL.encode() + b"\0", bytes(40), bytes(8)
    names = struct.pack("=IIIIQ8x", _NAME_TREE, 1, 1, 8, 0) + empty_leaf
    totals_at = _HEADER.size + len(sql)
    names_at = totals_at + len(totals)
    rows_at = names_at + len(names)
    index_at = rows_at + len(row_count)
    index = struct.pack("=II24xQI4x", _INTERVAL_TREE, 1, index_at, 1) + empty_leaf
    places = names_at, rows_at, index_at
    header = _HEADER.pack(_BIGBED, 4, 0, *places, _FIELDS, _FIELDS, _HEADER.size, totals_at, 0, 0)
    return b"".join((header, sql, totals, names, row_count, index, struct.pack("=I", _BIGBED)))
