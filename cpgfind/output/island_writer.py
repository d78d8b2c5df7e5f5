"""The text formats that results are written in. docs/outputs.md describes them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.output.rows import Column, Text, Words, encode, print_rows, print_table

TRACK_LINE = (
    b'track type=bedGraph name="cpgfind" description="Island probability" '
    b"visibility=full autoScale=off viewLimits=0:1\n"
)

GFF3_VERSION = b"##gff-version 3\n"
# What the table has in place of a gene's name, where there is none.
NO_GENE = "NA"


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


def track_heading(description: str) -> bytes:
    return encode(f'track name="cpgfind" description="{description}"\n')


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


def _escaped(text: bytes) -> str:
    """The specification allows only these in a seqid, and none is special in an attribute."""
    return quote(text, ":^*$@!+?|").replace("~", "%7E")


def _reworded(column: Text, reword: Callable[[bytes], str]) -> Text:
    used, choices = np.unique(column.choices, return_inverse=True)
    return Text(Words.of([reword(column.words[word]) for word in used]), choices)


def _attribute(key: str, column: Column) -> tuple[Column | str, ...]:
    if key != "gene":
        return f";{key}=", column
    assert isinstance(column, Text)
    nothing = encode(NO_GENE)
    return (_reworded(column, lambda name: "" if name == nothing else f";gene={_escaped(name)}"),)


def gff3_directives(notes: Mapping[str, str], lengths: Mapping[str, int]) -> Iterator[bytes]:
    """What follows the version line. Each note must be one line."""
    for key, note in notes.items():
        yield encode(f"#!{key} {note}\n")
    regions = (f"##sequence-region {_escaped(encode(n))} 1 {size}\n" for n, size in lengths.items())
    yield encode("".join(regions))


def _gff3(table: IslandTable) -> memoryview:
    sequences, starts, ends = table.places
    names = _reworded(sequences, _escaped)
    statistics = dict(table.columns)
    scores = statistics.pop("score")
    attributes = [part for key, column in statistics.items() for part in _attribute(key, column)]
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
_ANNOTATING = ("gardiner_garden", "takai_jones", "context", "gene", "methylation", "covered_cpgs")
_UCSC = (
    *("length", "cpg_count", "gc_count"),
    *("ucsc_cpg_percent", "ucsc_gc_percent", "ucsc_observed_expected"),
)
ISLAND_WRITERS = {
    "bed": IslandWriter(("score",), _bed),
    "tsv": IslandWriter((*_DESCRIPTIVE, "mean_posterior", *_ANNOTATING), _tsv, _tsv_header),
    "ucsc": IslandWriter(_UCSC, _ucsc),
    "gff3": IslandWriter(("score", *_DESCRIPTIVE, *_ANNOTATING), _gff3),
}
