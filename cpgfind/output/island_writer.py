"""The formats that islands are written in. docs/outputs.md describes them."""

import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.core.tables import Column, Table, Text
from cpgfind.formats.output_streams import Output
from cpgfind.genome import dna
from cpgfind.output.fasta_writer import print_fasta
from cpgfind.output.rows import Decimal, Printable, encode, print_rows, print_table, printable
from cpgfind.output.writers import DECIMALS, Chunk, TextWriter, TsvWriter, Writer

HIGHEST_SCORE = 1000


def bed_scores(values: Any) -> Integers:
    """Within the range that BED allows."""
    return np.rint(np.nan_to_num(values).clip(0, HIGHEST_SCORE)).astype(np.int64)


def chosen(table: Table, titles: Sequence[str]) -> Table:
    return {title: table[title] for title in titles if title in table}


def island_names(table: Table) -> Text:
    """What a browser shows: the number of CpGs, as UCSC's track has it."""
    if "cpg_count" not in table:
        return Text(["island"], np.zeros_like(table["start"]))
    return Text.of(f"CpG: {count}" for count in table["cpg_count"].tolist())


class BedWriter(TextWriter):
    columns = ("log_odds",)

    def rows(self, table: Table) -> Chunk:
        place = table["chrom"], table["start"], table["end"]
        return print_table(*place, "island", bed_scores(table["log_odds"]), ".")


class UnmethylatedWriter(TextWriter):
    def rows(self, table: Table) -> Chunk:
        place = table["chrom"], table["start"], table["end"]
        return print_table(*place, "unmethylated", bed_scores(table["cpgs"]), ".")


class IslandTsvWriter(TsvWriter):
    def __init__(self, output: Output, heading: str, columns: Sequence[str]) -> None:
        super().__init__(output, heading)
        self.columns = columns

    def add(self, table: Table) -> None:
        super().add(chosen(table, ("chrom", "start", "end", *self.columns)))


class UcscWriter(TextWriter):
    """UCSC's table has its own rounding, and takes every figure over the whole length."""

    columns = ("length", "c_count", "g_count", "cpg_count")

    def rows(self, table: Table) -> Chunk:
        bases = dna.Composition(*(table[title] for title in self.columns))
        figures = (
            *(bases.known, bases.cpg, bases.gc),
            Decimal.rounded(200 * bases.cpg / bases.known, 1),
            Decimal.rounded(100 * bases.gc / bases.known, 1),
            Decimal.rounded(bases.observed_expected, 2),
        )
        place = table["chrom"], "\t", table["start"], "\t", table["end"]
        tabbed = (part for figure in figures for part in ("\t", figure))
        return print_rows(*place, "\tCpG: ", bases.cpg, *tabbed, "\n")


class FastaWriter(Writer):
    """Each record is named as `samtools faidx` names a region."""

    columns = ("sequence",)

    def __init__(self, output: Output) -> None:
        self._output = output

    def add(self, table: Table) -> None:
        if names := _region_names(table):
            lengths, numbers = table["end"] - table["start"], np.arange(len(names)) + 1
            pieces = np.column_stack((np.zeros_like(lengths), lengths, numbers))
            letters = "".join(table["sequence"].tolist()).encode()
            self._output.write(print_fasta(pieces, letters, lambda number: names[number - 1]))
            self._output.write(b"\n")


def _region_names(table: Table) -> list[str]:
    """Such as chr20:1001-1500, which counts from 1."""
    places = zip(*(table[title].tolist() for title in ("chrom", "start", "end")), strict=True)
    return [f"{name}:{start + 1}-{end}" for name, start, end in places]


class Gff3Writer(Writer):
    """The rows wait for the last length, since tabix stumbles over a directive among them."""

    def __init__(
        self, output: Output, heading: str, columns: Sequence[str], provenance: dict[str, Any]
    ) -> None:
        self.columns = [title for title in columns if title != "mean_posterior"]
        self._output, self._regions, self._rows = output, list[bytes](), list[bytes]()
        # GFF3 allows a track line only as a comment. JSON keeps any name on one line of ASCII.
        notes = (
            f"#!{key} {json.dumps(provenance[key])}\n" for key in ("model", "options", "inputs")
        )
        processor = f"#!processor cpgfind {provenance['version']}\n"
        self._head = f"##gff-version 3\n{heading and '#' + heading}{processor}{''.join(notes)}"

    def add_sizes(self, sizes: Table) -> None:
        names, lengths = (sizes[key][sizes["is_wanted"]].tolist() for key in ("chrom", "length"))
        searched = zip(map(_escaped_name, names), lengths, strict=True)
        lines = (f"##sequence-region {name} 1 {length}\n" for name, length in searched)
        self._regions.append(encode("".join(lines)))

    def add(self, table: Table) -> None:
        names, firsts = table["chrom"].reworded(_escaped_name), table["start"] + 1
        statistics = chosen(table, self.columns).items()
        rows = print_rows(
            *(names, "\tcpgfind\t", "CpG_island" if "cpg_count" in table else "region"),
            *("\t", firsts, "\t", table["end"], "\t", bed_scores(table["log_odds"]), "\t.\t.\t"),
            *("ID=", table["chrom"].reworded(_escaped_value), ":", firsts, "-", table["end"]),
            *(";Name=", island_names(table)),
            *(part for title, column in statistics for part in _attribute(title, column)),
            "\n",
        )
        self._rows.append(bytes(rows))

    def finish(self) -> None:
        for chunk in (encode(self._head), *self._regions, *self._rows):
            self._output.write(chunk)


def _escaped_name(name: str) -> str:
    """Only what would not parse. tabix and bedtools undo no escape, and so would miss the name."""
    return re.sub(r"^[#>]|[%\x00-\x20\x7f]", lambda letter: quote(letter[0]), name)


def _escaped_value(text: str) -> str:
    """In an attribute, the specification has these escaped, and forbids escaping any other."""
    return re.sub(r"[%;=&,\x00-\x1f\x7f]", lambda letter: quote(letter[0]), text)


def _attribute(title: str, column: Column) -> tuple[Printable | str, ...]:
    if isinstance(column, Text):
        return (column.reworded(lambda word: word and f";{title}={_escaped_value(word)}"),)
    return f";{title}=", printable(column, DECIMALS.get(title, 4))
