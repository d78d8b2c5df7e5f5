"""Take the read counts from the rows of a methylation file, and check that they add up."""

import re
from typing import NamedTuple

import numpy as np

from cpgfind.core.arrays import Floats, Integers
from cpgfind.core.tables import Text
from cpgfind.formats.table_block import Block
from cpgfind.methylation.layouts import COUNTS, LEVELS, PROBABILITIES, WANTED, Layout

MAX_READS = 10**9
_STRANDS = {"+": 1, "F": 1, "-": -1, "R": -1}
# MethylDackel cuts its percentage down to a whole number, and a fraction may have one decimal.
_TOLERANCES = {"percent": 0.01001, "fraction": 0.05001}
_ADVICE = "if the file has another layout, give it a header, or cut it down to the `counts` layout"


class SiteRows(NamedTuple):
    """Parallel columns. Positions are as the file has them; a strand is 1, -1 or 0 for unknown."""

    sequences: Text
    positions: Integers
    strands: Integers
    methylated: Integers
    total: Integers


def wanted_rows(block: Block, layout: Layout) -> Block:
    """Without the rows that are for another modification, context or haplotype."""
    for title, place in layout.places.items():
        if title in WANTED:
            block = block.where(block.words(place).map(re.compile(WANTED[title]).fullmatch, bool))
    return block


def site_rows(block: Block, layout: Layout) -> SiteRows:
    """The rows that have reads."""
    places = layout.places
    positions = block.positions(places["start"])
    if "group" in places:
        message = (
            "the row pools several CpGs; run nanopolish's or f5c's script with -s to split them"
        )
        block.refuse(block.numbers(places["group"]) > 1, message)
    if "end" in places:
        widths = block.positions(places["end"]) - positions
        message = "the row is not one site: its end must be 0, 1 or 2 past its start"
        block.refuse((widths < 0) | (widths > 2), message)
    strands = np.zeros_like(positions)
    if "strand" in places:
        strands = block.words(places["strand"]).map(lambda word: _STRANDS.get(word, 0), int)
    methylated, total = _methylated_and_total(block, places)
    kept = np.flatnonzero((total > 0) & ~np.isnan(methylated))
    sequences = block.sequence_names(places["sequence"])
    counts = methylated[kept].astype(np.int64), total[kept].astype(np.int64)
    return SiteRows(sequences[kept], positions[kept], strands[kept], *counts)


def _methylated_and_total(block: Block, places: dict[str, int]) -> tuple[Floats, Floats]:
    """Whatever a row says twice must agree, which is what proves its layout. NaN is missing."""
    counts = {title: _count(block, title, places[title]) for title in COUNTS if title in places}
    levels = {title: _level(block, title, places[title]) for title in LEVELS if title in places}
    rest = counts.get("unmethylated", np.nan) + counts.get("other", 0)
    total = counts["total"] if "total" in counts else counts["methylated"] + rest
    if "methylated" in counts or "unmethylated" in counts:
        methylated = counts.get("methylated", total - rest)
    elif "5mC" in places:
        either, hydroxy, methyl = (_level(block, "fraction", places[p]) for p in PROBABILITIES)
        block.refuse(abs(hydroxy + methyl - either) > 1e-3, f"the levels do not add up; {_ADVICE}")
        methylated = np.rint(methyl * total)
    else:
        methylated = np.rint(next(iter(levels.values())) * total)
        if "percent" in levels:  # Fractions under this title would all be read as nearly 0.
            reads = levels["percent"] * total
            message = "the percentage is less than one read; title a level from 0 to 1 `fraction`"
            block.refuse((reads > 0) & (methylated == 0), message)
    for title, level in levels.items():
        is_off = abs(methylated - level * total) > _TOLERANCES[title] * total
        noun = "percentage" if title == "percent" else title
        block.refuse(is_off, f"the {noun} does not agree with the counts; {_ADVICE}")
    message = "more reads are {} than there are in all; the total must count both kinds"
    block.refuse(methylated > total, message.format("methylated"))
    block.refuse(methylated < 0, message.format("unmethylated"))
    block.refuse(abs(methylated + rest - total) > 0, f"the counts do not add up; {_ADVICE}")
    return methylated, total


def _count(block: Block, title: str, place: int) -> Floats:
    values = block.numbers(place)
    is_wrong = (values < 0) | (values > MAX_READS) | (values > np.floor(values))
    meaning = f"a count of {title} reads, a whole number from 0 to {MAX_READS:,}"
    block.refuse(is_wrong, f"column {place + 1} must be {meaning}")
    return values


def _level(block: Block, title: str, place: int) -> Floats:
    values, most = block.numbers(place, "%" if title == "percent" else ""), LEVELS[title]
    message = f"column {place + 1} must be a level from 0 to {most}"
    block.refuse((values < 0) | (values > most), message)
    return values / most
