"""Decide which layout a methylation file has: by its header, by the user's word, or by its rows."""

import re
from collections import Counter
from itertools import starmap, zip_longest

import numpy as np

from cpgfind.errors import FileError
from cpgfind.formats.table_block import Block
from cpgfind.formats.table_header import Header
from cpgfind.methylation.layouts import COUNTS, LAYOUTS, LEVELS, UNUSED, VOCABULARY, Layout
from cpgfind.methylation.read_counts import site_rows, wanted_rows

_EARLY_ROWS = 5
# Anyone may call a column `name`, `type` or `context`. It chooses rows only if its cells are so.
_TELLING_CELLS = {
    "name": r"(m|(?i:5h?mCG?|6mA))(,.*)?",
    "haplotype": r"hap[0-9]+|Total",
    "context": r"C[ACGHNTXp]{1,2}x?|(?i:cg|cpg|chg|chh)",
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
    fitting = [name for name, layout in LAYOUTS.items() if layout.fits(fields)]
    if header and (meanings := _complete_meanings(block.source, header)):
        # A known layout also knows the columns that choose rows, whatever their titles.
        known = (LAYOUTS[name] for name in fitting if _confirms(meanings, LAYOUTS[name]))
        return next(known, None) or _titled_layout(block, meanings, len(fields))
    # A program's name stands for its variants too, such as dnmtools-nano.
    names = ([name for name in fitting if name.startswith(asked)] or [asked]) if asked else fitting
    if header and not header.is_doubtful:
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
            f"these {len(fields)} columns fit no known layout; add a header with a title for each, "
            "among them chrom, start, total, and methylated or fraction. For modbam2bed, pass its "
            "extended output of 14 columns",
        )
    return _proven_layout(block, names)


def _complete_meanings(source: str, header: Header) -> list[str] | None:
    """What each column means, or None unless the header names every one that is needed."""
    titles = [title.lower() for title in header.titles]
    needless = {"methylated"} if "mc_count" in titles else set()  # methylpy's is a flag.
    if sum(meaning in COUNTS for meaning in header.meanings) > 2:
        needless |= {"n", "x"}  # They are counts only in a table for DSS.
    if header.meanings.count("start") > 1:
        needless |= {"base"}
    pairs = zip(titles, header.meanings, strict=True)
    meanings = [UNUSED if title in needless else meaning or UNUSED for title, meaning in pairs]

    named = {*meanings} - {UNUSED}
    counts = named & {"methylated", "unmethylated", "total"}
    has_counts = len(counts) > 1 or (counts == {"total"} and named & LEVELS.keys())
    if not ({"sequence", "start"} <= named and has_counts):
        return None
    for meaning in sorted(named - _TELLING_CELLS.keys()):
        rivals = [title for title, each in zip(titles, meanings, strict=True) if each == meaning]
        if len(rivals) > 1:
            message = f"the columns {' and '.join(rivals)} could each be the {meaning}; keep one"
            raise FileError(source, message, header.line)
    return meanings


def _confirms(meanings: list[str], layout: Layout) -> bool:
    """Whether a header names the layout's positions and counts, and contradicts it nowhere."""
    ours = [_GENERAL_MEANINGS.get(title, title) for title in layout.columns]
    pairs = list(zip_longest(ours, meanings, fillvalue=UNUSED))
    may_be_untitled = {"name", "haplotype", "context", "genotype", "other", *LEVELS}
    return all(a == b or (b == UNUSED and a in may_be_untitled) for a, b in pairs)


def _titled_layout(block: Block, meanings: list[str], width: int) -> Layout:
    if len(meanings) == width - 1:
        meanings = [UNUSED, *meanings]  # R and pandas give their row names no title.

    def role(place: int, meaning: str) -> str:
        if meaning not in _TELLING_CELLS:
            return meaning
        cells = block.words(place).words
        are_telling = [bool(re.fullmatch(_TELLING_CELLS[meaning], cell)) for cell in cells]
        if meaning == "name":
            return "modification" if any(are_telling) or {*cells} <= {"a", "h", "C"} else UNUSED
        return meaning if (any if meaning == "context" else all)(are_telling) else UNUSED

    roles = list(starmap(role, enumerate(meanings)))
    if "modification" in roles:  # MethBat lists each haplotype's reads again, beside their total.
        roles = ["phase" if each == "haplotype" else each for each in roles]
    return Layout(" ".join(roles), [len(roles)])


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
    if len(names) == 1:
        return LAYOUTS[names[0]]
    readings, errors = {}, []
    for name in names:
        try:
            readings[name] = site_rows(wanted_rows(block, LAYOUTS[name]), LAYOUTS[name]).methylated
        except FileError as error:
            errors.append(error)
    if not readings:
        # The layout that got furthest is the one that was meant.
        raise max(errors, key=lambda error: error.line or 0)
    name, *others = readings
    if not all(np.array_equal(readings[name], readings[other]) for other in others):
        choices = (f"`layout='{name}'` ({LAYOUTS[name].titles})" for name in readings)
        raise FileError(block.source, f"the file fits two layouts; pass {' or '.join(choices)}")
    return LAYOUTS[name]
