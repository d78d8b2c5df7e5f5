"""The text formats that results are written in. docs/outputs.md describes them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.formats.rows import Column, Text, Words, encode, print_rows, print_table

TRACK_LINE = (
    b'track type=bedGraph name="cpgfind" description="Island probability" '
    b"visibility=full autoScale=off viewLimits=0:1\n"
)


class Places(NamedTuple):
    """Intervals on named sequences: the first three columns of BED."""

    sequences: Text
    starts: Integers
    ends: Integers


class IslandTable(NamedTuple):
    """`columns` holds those of a format's statistics that apply to the model, in order."""

    places: Places
    columns: dict[str, Column]


def header(titles: Iterable[str]) -> bytes:
    return encode("\t".join(titles) + "\n")


def _bed(table: IslandTable) -> memoryview:
    return print_table(*table.places, "island", table.columns["score"], ".")


def _tsv(table: IslandTable) -> memoryview:
    return print_table(*table.places, *table.columns.values())


def _tsv_header(table: IslandTable) -> bytes:
    return header(["chrom", "start", "end", *table.columns])


def _ucsc(table: IslandTable) -> memoryview:
    (sequences, starts, ends), cpgs = table.places, table.columns["cpg_count"]
    figures = [part for column in table.columns.values() for part in ("\t", column)]
    return print_rows(sequences, "\t", starts, "\t", ends, "\tCpG: ", cpgs, *figures, "\n")


def _gff3(table: IslandTable) -> memoryview:
    sequences, starts, ends = table.places
    used, choices = np.unique(sequences.choices, return_inverse=True)
    # The specification allows only these in a seqid, and none is special in an attribute.
    escaped = [quote(sequences.words[word], ":^*$@!+?|").replace("~", "%7E") for word in used]
    names = Text(Words.of(escaped), choices)
    statistics = dict(table.columns)
    scores = statistics.pop("score")
    attributes = [part for key, column in statistics.items() for part in (f";{key}=", column)]
    return print_rows(
        *(names, "\tcpgfind\t", "CpG_island" if "cpg_count" in statistics else "region"),
        *("\t", starts + 1, "\t", ends, "\t", scores, "\t.\t.\t"),
        *("ID=", names, ":", starts + 1, "-", ends, *attributes, "\n"),
    )


class IslandWriter(NamedTuple):
    """`statistics` names methods of analysis/statistics.py."""

    statistics: tuple[str, ...]
    rows: Callable[[IslandTable], memoryview]
    header: Callable[[IslandTable], bytes] = lambda table: b""


_DESCRIPTIVE = ("length", "cpg_count", "gc_fraction", "observed_expected", "log_odds")
_UCSC = (
    *("length", "cpg_count", "gc_count"),
    *("ucsc_cpg_percent", "ucsc_gc_percent", "ucsc_observed_expected"),
)
ISLAND_WRITERS = {
    "bed": IslandWriter(("score",), _bed),
    "tsv": IslandWriter((*_DESCRIPTIVE, "mean_posterior"), _tsv, _tsv_header),
    "ucsc": IslandWriter(_UCSC, _ucsc),
    "gff3": IslandWriter(("score", *_DESCRIPTIVE), _gff3, lambda table: b"##gff-version 3\n"),
}
