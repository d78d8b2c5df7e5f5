"""The text formats that results are written in. docs/outputs.md describes them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from cpgfind.arrays import Floats, Integers, divide
from cpgfind.formats.rows import Column, Decimal, Text, Words, encode, print_rows, print_table

TRACK_LINE = (
    b'track type=bedGraph name="cpgfind" description="Island probability" '
    b"visibility=full autoScale=off viewLimits=0:1\n"
)


class Places(NamedTuple):
    """Intervals on named sequences: the first three columns of BED."""

    sequences: Text
    starts: Integers
    ends: Integers


class Composition(NamedTuple):
    """Counts of bases in each of some intervals."""

    known: Integers
    c: Integers
    g: Integers
    cpg: Integers

    @property
    def gc_fraction(self) -> Floats:
        return divide(self.c + self.g, self.known)

    @property
    def observed_expected(self) -> Floats:
        """As Gardiner-Garden and Frommer define it."""
        return divide(self.cpg * self.known.astype(float), self.c * self.g.astype(float))


class IslandTable(NamedTuple):
    """What is not needed or does not apply is None."""

    places: Places
    log_odds: Floats
    composition: Composition | None = None
    mean_posterior: Floats | None = None

    @property
    def scores(self) -> Integers:
        return np.rint(np.nan_to_num(self.log_odds).clip(0, 1000)).astype(np.int64)

    @property
    def lengths(self) -> Integers:
        return self.places.ends - self.places.starts

    def statistics(self) -> dict[str, Column]:
        columns: dict[str, Column] = {"length": self.lengths}
        if self.composition:
            columns["cpg_count"] = self.composition.cpg
            columns["gc_fraction"] = Decimal.rounded(self.composition.gc_fraction, 4)
            columns["observed_expected"] = Decimal.rounded(self.composition.observed_expected, 4)
        columns["log_odds"] = Decimal.rounded(self.log_odds, 3)
        if self.mean_posterior is not None:
            columns["mean_posterior"] = Decimal.rounded(self.mean_posterior, 4)
        return columns


def header(titles: Iterable[str]) -> bytes:
    return encode("\t".join(titles) + "\n")


def _bed(table: IslandTable) -> memoryview:
    return print_table(*table.places, "island", table.scores, ".")


def _tsv(table: IslandTable) -> memoryview:
    return print_table(*table.places, *table.statistics().values())


def _tsv_header(dna: bool) -> bytes:
    composition = ["cpg_count", "gc_fraction", "observed_expected"] if dna else []
    return header(["chrom", "start", "end", "length", *composition, "log_odds", "mean_posterior"])


def _ucsc(table: IslandTable) -> memoryview:
    assert table.composition
    (sequences, starts, ends), lengths = table.places, table.lengths
    cpg, gc = table.composition.cpg, table.composition.c + table.composition.g
    return print_rows(
        *(sequences, "\t", starts, "\t", ends, "\tCpG: ", cpg, "\t", lengths, "\t", cpg, "\t", gc),
        *("\t", Decimal.rounded(200 * cpg / lengths, 1)),
        *("\t", Decimal.rounded(100 * gc / lengths, 1)),
        *("\t", Decimal.rounded(table.composition.observed_expected, 2), "\n"),
    )


def _gff3(table: IslandTable) -> memoryview:
    sequences, starts, ends = table.places
    used, choices = np.unique(sequences.choices, return_inverse=True)
    # The specification allows only these in a seqid, and none is special in an attribute.
    escaped = [quote(sequences.words[word], ":^*$@!+?|").replace("~", "%7E") for word in used]
    names = Text(Words.of(escaped), choices)
    attributes = [
        part for key, column in table.statistics().items() for part in (f";{key}=", column)
    ]
    return print_rows(
        *(names, "\tcpgfind\t", "CpG_island" if table.composition else "region"),
        *("\t", starts + 1, "\t", ends, "\t", table.scores, "\t.\t.\t"),
        *("ID=", names, ":", starts + 1, "-", ends, *attributes, "\n"),
    )


class IslandFormat(NamedTuple):
    rows: Callable[[IslandTable], memoryview]
    header: Callable[[bool], bytes] = lambda dna: b""
    composition: bool = True
    mean_posterior: bool = False


ISLAND_FORMATS = {
    "bed": IslandFormat(_bed, composition=False),
    "tsv": IslandFormat(_tsv, _tsv_header, mean_posterior=True),
    "ucsc": IslandFormat(_ucsc),
    "gff3": IslandFormat(_gff3, lambda dna: b"##gff-version 3\n"),
}
