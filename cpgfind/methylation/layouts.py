"""The columns of per-CpG methylation files. docs/methylation.md says which program writes which."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

NUMBER = r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?"
MISSING = ("NA", "NaN", "nan")
NUMERIC = ("start", "end", "methylated", "unmethylated", "total", "percent", "fraction")
UNUSED = "-"

# What a column must look like for a file to have the layout. A number such as 90,5 or 90% passes
# here, so that the parser can name it.
_SHAPES = dict.fromkeys(NUMERIC, "|".join((NUMBER, "[0-9.,]+%?", *MISSING))) | {
    "strand": r"[-+.?*]",
    "context": r"C[ACGHNTXp]+x?",
    "haplotype": r"Total|hap[0-9]+",
    "phase": r"Total|hap[0-9]+",
}
# The rows that count 5mC at a CpG, and count each read once.
WANTED = {
    # Given several motifs, modkit repeats a position for each. C is all modifications together.
    "modification": r"[mC](,CG,0)?",
    # A sample's name as a rule, but a modification's where the later columns were cut off.
    "name": r"(?!([ah]|5hmC|6mA|21839)(,|$)|[mC],(?!CG,0$)).*",
    "context": r"CG|CpGx?",
    "phase": r"Total",
}
# What a plain table's header may call its columns.
_SYNONYMS = {
    "sequence": ("chrom", "chr", "chromosome", "seqnames"),
    "start": ("start", "chromstart", "pos", "position"),
    "end": ("end", "chromend"),
    "strand": ("strand",),
    "methylated": ("methylated", "meth"),
    "unmethylated": ("unmethylated", "unmeth"),
    "total": ("total", "coverage", "cov"),
}


class Layout(NamedTuple):
    """`titles` names the leading columns, and `widths` says how many there may be in all."""

    titles: str
    widths: Container[int]
    counts_from: int = 0  # What the program does by default. The sequence has the last word.

    @property
    def columns(self) -> list[str]:
        return self.titles.split()

    def fits(self, fields: Sequence[str]) -> bool:
        return len(fields) in self.widths and all(
            re.fullmatch(_SHAPES.get(column, ".*"), field)
            for column, field in zip(self.columns, fields, strict=False)
        )


LAYOUTS = {
    "modkit": Layout(
        "sequence start end modification - strand - - - total percent methylated", range(18, 30)
    ),
    "encode": Layout("sequence start end name - strand - - - total percent", [11, 14]),
    "ucsc": Layout("- sequence start end name - strand - - - total percent", [12]),
    "pb-cpg-tools": Layout("sequence start end - haplotype total methylated", [9, 10]),
    "methbat": Layout("sequence start end modification - strand - phase total methylated", [15]),
    "coverage": Layout("sequence start end percent methylated unmethylated", [6]),
    "cpg-report": Layout("sequence start strand methylated unmethylated context", range(6, 11), 1),
    "dnmtools": Layout("sequence start strand context fraction total", [6]),
    "counts": Layout("sequence start end methylated total", [5]),
    "fraction": Layout("sequence start end fraction total", [5]),
}


def layout_from_header(header: Sequence[str], width: int) -> Layout | None:
    """The layout of a plain table whose header names its columns, in any order."""
    meanings = {word: title for title, words in _SYNONYMS.items() for word in words}
    titles = [meanings.get(word.lower(), UNUSED) for word in header]
    if len(titles) == width - 1:
        titles.insert(0, UNUSED)  # R and pandas give their row names no title.
    named = [title for title in titles if title != UNUSED]
    is_whole = {"sequence", "start", "methylated"} <= {*named} and {"total", "unmethylated"} & {
        *named
    }
    is_clear = len(titles) == width and len(named) == len({*named})
    return Layout(" ".join(titles), [width]) if is_whole and is_clear else None
