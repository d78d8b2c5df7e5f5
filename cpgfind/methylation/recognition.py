"""Decide which layout a methylation file has: by its header, by the user's word, or by its rows."""

import re
from collections import Counter

import numpy as np

from cpgfind.errors import FileError
from cpgfind.formats.table_block import Block
from cpgfind.formats.table_reader import Header
from cpgfind.methylation.layouts import COUNTS, LAYOUTS, LEVELS, UNUSED, VOCABULARY, Layout
from cpgfind.methylation.read_counts import site_rows, wanted_rows

_EARLY_ROWS = 5
# Anyone may call a column `name` or `type`. They matter only if they hold what a bedMethyl's do.
_TELLING_CELLS = {
    "name": r"([mhfcaCA]|[0-9]{5}|5mC|5hmC|6mA)(,.*)?",
    "haplotype": "Total|hap[0-9]+",
}
# A header calls these columns `name` and `type`, whichever program wrote them.
_GENERAL_MEANINGS = {"modification": "name", "phase": "haplotype"}


def typical_fields(block: Block) -> list[str]:
    """An early row of the usual width, so that a damaged first row is reported as such."""
    early = list(map(block.fields, range(min(len(block), _EARLY_ROWS))))
    ((width, _),) = Counter(map(len, early)).most_common(1)
    return [fields for fields in early if len(fields) == width][-1]


def layout_of(block: Block, header: Header | None, asked: str | None) -> Layout:
    """`block` is the file's first, and `asked` the layout that the user named, if any."""
    fields = typical_fields(block)
    if header and (titled := _titled_layout(block, header, len(fields))):
        return titled
    names = [asked] if asked else [name for name, each in LAYOUTS.items() if each.fits(fields)]
    if header and not header.is_doubtful:
        names = [name for name in names if _agrees(LAYOUTS[name], header)]
        if not names:
            raise _unknown_titles(block.source, header)
    if not names and len(fields) <= 4:
        raise block.error(
            0,
            "the file has no counts of methylated and total reads, or no header to say which is "
            "which; pass one that has, such as a bedMethyl, Bismark's .cov or MethylDackel's",
        )
    if not names:
        raise block.error(
            0,
            f"these {len(fields)} columns fit no known layout; pass a table of chrom, start, end, "
            "methylated and total, with `layout='counts'` if more columns follow. For modbam2bed, "
            "pass its extended output of 14 columns",
        )
    return _proven_layout(block, names)


def _titled_layout(block: Block, header: Header, width: int) -> Layout | None:
    """None unless the header names every column that is needed."""
    titles = [title.lower() for title in header.titles]
    meanings = [meaning or UNUSED for meaning in header.meanings]
    if "mc_count" in titles and "methylated" in titles:
        meanings[titles.index("methylated")] = UNUSED  # methylpy's is a flag.
    if sum(meaning in COUNTS for meaning in meanings) > 2:  # Then N and X are not DSS's.
        meanings = [UNUSED if t in ("n", "x") else m for t, m in zip(titles, meanings, strict=True)]
    named = {*meanings} - {UNUSED}
    counts = named & {"methylated", "unmethylated", "total"}
    has_counts = len(counts) > 1 or (counts == {"total"} and named & LEVELS.keys())
    if not ({"sequence", "start"} <= named and has_counts):
        return None
    for meaning in sorted(named):
        rivals = [title for title, each in zip(titles, meanings, strict=True) if each == meaning]
        if len(rivals) > 1:
            message = f"the columns {' and '.join(rivals)} could each be `{meaning}`; keep one"
            raise FileError(block.source, message, header.line)
    if len(meanings) == width - 1:
        meanings.insert(0, UNUSED)  # R and pandas give their row names no title.
    for meaning, pattern in _TELLING_CELLS.items():
        if meaning in named:
            place = meanings.index(meaning)
            if not all(re.fullmatch(pattern, word) for word in block.words(place).words):
                meanings[place] = UNUSED
    meanings = ["modification" if meaning == "name" else meaning for meaning in meanings]
    # MethBat lists the reads of each haplotype again, beside their total.
    if {"haplotype", "modification"} <= {*meanings}:
        meanings[meanings.index("haplotype")] = "phase"
    return Layout(" ".join(meanings), [len(meanings)])


def _agrees(layout: Layout, header: Header) -> bool:
    """Whether a header, as far as it goes, calls each column what the layout takes it for."""
    pairs = zip(layout.columns, header.meanings, strict=False)
    return all(_GENERAL_MEANINGS.get(ours, ours) in (theirs, UNUSED) for ours, theirs in pairs)


def _unknown_titles(source: str, header: Header) -> FileError:
    needed = ("sequence", "start", "methylated", "unmethylated", "total", *LEVELS)
    known = "; ".join(f"{each}: {VOCABULARY[each].replace('|', ', ')}" for each in needed)
    pairs = zip(header.titles, header.meanings, strict=True)
    unknown = ", ".join(title for title, meaning in pairs if not meaning)[:200]
    message = (
        "the header must name the sequence, the position, and two of the methylated reads, the "
        "unmethylated reads and their total (or the total and a level)"
        f"{f', and these titles are unknown: {unknown}' * bool(unknown)}. Known titles are {known}"
    )
    return FileError(source, message, header.line)


def _proven_layout(block: Block, names: list[str]) -> Layout:
    """Of the layouts that look right, the one in which the numbers of the whole block add up."""
    readings, errors = {}, []
    for name in names if len(names) > 1 else ():
        try:
            readings[name] = site_rows(wanted_rows(block, LAYOUTS[name]), LAYOUTS[name]).methylated
        except FileError as error:
            errors.append(error)
    if errors and not readings:
        # The layout that got furthest is the one that was meant.
        raise max(errors, key=lambda error: error.line or 0)
    name, *others = readings or names
    if not all(np.array_equal(readings[name], readings[other]) for other in others):
        choices = (f"`layout='{name}'` ({LAYOUTS[name].titles})" for name in readings)
        raise FileError(block.source, f"the file fits two layouts; pass {' or '.join(choices)}")
    return LAYOUTS[name]
