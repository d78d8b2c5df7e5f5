"""The columns of per-CpG methylation files. docs/methylation.md says which program writes which."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

UNUSED = "-"
COUNTS = ("methylated", "unmethylated", "other", "total")
# The value that stands for a wholly methylated site.
LEVELS = {"percent": 100, "fraction": 1}
# dnmtools' means over nanopore reads: the probability of either modification, and then of each.
PROBABILITIES = ("modified", "5hmC", "5mC")
# The titles that a header may give each kind of column, in any case of letters.
VOCABULARY = {
    "sequence": "chrom|chr|chromosome|seqnames|contig|scaffold",
    "start": "start|pos|position|begin|base|chromstart|pos_start",
    "end": "end|chromend|pos_end",
    "strand": "strand",
    "methylated": (
        "methylated|meth|count_modified|mod_count|est_mod_count|mc_count|called_sites_methylated|"
        "numcs|x"
    ),
    "unmethylated": "unmethylated|unmeth|count_canonical|unmod_count|est_unmod_count|numts",
    "other": "count_other_mod",
    "total": "total|coverage|cov|depth|valid_coverage|called_sites|readcount|n",
    "percent": "percent|percent_modified|percentmeth|freqc",
    "fraction": "fraction|methylated_frequency",
    "context": "context|mc_class",
    "name": "name|mod|mod_code|mod_type|modification",
    "haplotype": "type|haplotype",
    "group": "num_motifs_in_group|num_cpgs_in_group",
}
# The rows that count 5mC at a CpG, and count each read once.
WANTED = {
    # Given several motifs, modkit repeats a position for each. C is all modifications together.
    "modification": r"[mC](,CG,0)?|(?i:5mCG?)",
    # A sample's name as a rule, but it may be a modification's.
    "name": r"(?!([ah]|5hmC|6mA|21839)(,|$)|[mC],(?!CG,0$)).*",
    "context": r"(?i)CG[ACGTN]?|CpGx?",
    "phase": r"Total",
}
# What a column must look like for a file to have the layout. A number such as 90,5 or 90% passes
# here, so that the parser can name it.
_SHAPES = dict.fromkeys(
    ("start", "end", *COUNTS, *LEVELS, *PROBABILITIES), r"[-+]?[0-9.,][-+0-9.,eE%]*|NA|NaN|nan|"
)
_SHAPES |= {
    "strand": r"[-+.?*]",
    "context": r"C[ACGHNTXp]+x?",
    "name": r"(?!5mC$).*",  # That is modbam2bed, whose depth counts the reads without a call.
    "haplotype": r"Total|hap[0-9]+",
    "phase": r"Total|hap[0-9]+",
    "genotype": r"[^0-9]*",
    "base": r"[CG]",
    "by_strand": r"C:.*,G:.*",
}


class Layout(NamedTuple):
    """`titles` names the leading columns, and `widths` says how many there may be in all."""

    titles: str
    widths: Container[int]
    counts_from: int = 0  # What the program does by default. The sequence has the last word.

    @property
    def columns(self) -> list[str]:
        return self.titles.split()

    @property
    def places(self) -> dict[str, int]:
        return {title: place for place, title in enumerate(self.columns) if title != UNUSED}

    @property
    def required_width(self) -> int:
        """Only some of the files of a layout have a genotype."""
        return len(self.titles.removesuffix(" genotype").split())

    def fits(self, fields: Sequence[str]) -> bool:
        return len(fields) in self.widths and all(
            re.fullmatch(_SHAPES.get(column, ".*"), field)
            for column, field in zip(self.columns, fields, strict=False)
        )


_BED9 = "sequence start end {} - strand - - -"
_MODIFIED, _NAMED = _BED9.format("modification"), _BED9.format("name")
LAYOUTS = {
    "modkit": Layout(f"{_MODIFIED} total percent methylated unmethylated other", range(18, 30)),
    "modbam2bed": Layout(f"{_MODIFIED} - percent unmethylated methylated", [14]),
    "encode": Layout(f"{_NAMED} total percent genotype", [11, 14]),
    "ucsc": Layout(f"- {_NAMED} total percent", [12]),
    "pb-cpg-tools": Layout("sequence start end - haplotype total methylated unmethylated", [9, 10]),
    "methbat": Layout(
        "sequence start end modification - strand percent phase total methylated unmethylated", [15]
    ),
    "coverage": Layout("sequence start end percent methylated unmethylated", [6]),
    "cpg-report": Layout("sequence start strand methylated unmethylated context", range(6, 11), 1),
    "allc": Layout("sequence start strand context methylated total", [7, 9], 1),
    "dnmtools": Layout("sequence start strand context fraction total", [6]),
    "dnmtools-nano": Layout("sequence start strand context modified total 5hmC 5mC", [8]),
    "cgmap": Layout("sequence base start context - fraction methylated total", [8], 1),
    "biscuit": Layout("sequence start end fraction total by_strand", [6]),
    "biscuit-context": Layout("sequence start end base context - - fraction total", [9]),
    "methylkit": Layout("sequence start end strand total methylated unmethylated", [7], 1),
    "counts": Layout("sequence start end methylated total", [5]),
    "fraction": Layout("sequence start end fraction total", [5]),
}
