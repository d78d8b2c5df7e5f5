"""Write a track as bigWig, and islands as bigBed."""

import struct
from collections.abc import Callable

import numpy as np

from cpgfind.core.arrays import Floats
from cpgfind.core.tables import Table
from cpgfind.output.big_file import BigWriter
from cpgfind.output.big_trees import Items
from cpgfind.output.island_writer import bed_scores
from cpgfind.output.rows import print_table

# The sequence, the start and the end of a block, its kind (1 is bedGraph) and its number of rows.
_BEDGRAPH_BLOCK = struct.Struct("<III8xBxH")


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


class BigBedWriter(BigWriter):
    signature, columns, fields, bed_fields = 0x8789F2EB, ("log_odds",), 6, 6
    auto_sql = """table cpgfind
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

    def values(self, table: Table) -> Floats:
        return np.ones(len(table["chrom"]))  # The depth of coverage.

    def packer(self, places: Items, table: Table) -> Callable[[int, int], bytes]:
        rests = bytes(print_table(bed_scores(table["log_odds"]), ".")).split(b"\n")
        rows = [
            struct.pack("<III", *place) + b"island\t" + rest + b"\0"
            for place, rest in zip(places.tolist(), rests, strict=False)
        ]
        return lambda first, end: b"".join(rows[first:end])

    def stated_count(self) -> int:
        return self.blocks.rows
