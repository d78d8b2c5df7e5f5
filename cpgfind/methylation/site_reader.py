"""Read the counts of a per-CpG methylation file, whichever program wrote it."""

import logging
import re
from collections.abc import Callable, Iterator
from itertools import chain
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.options import require_choice
from cpgfind.errors import FileError
from cpgfind.formats.input_streams import display_name, open_text
from cpgfind.formats.interval_columns import MAX_POSITION
from cpgfind.formats.text_table import Block, read_blocks
from cpgfind.methylation.layouts import (
    LAYOUTS,
    NUMERIC,
    UNUSED,
    WANTED,
    Layout,
    layout_from_header,
)

log = logging.getLogger(__name__)

MAX_READS = 10**9
_EARLY_ROWS = 5
_STRANDS = {"+": 1, "-": -1}
# MethylDackel cuts its percentage down to a whole number.
_PERCENT_TOLERANCE = 1.001

Columns = dict[str, NDArray[Any]]


class Calls(NamedTuple):
    """Parallel columns. Positions are as the file has them; a strand is 1, -1 or 0 for unknown."""

    sequences: NDArray[np.object_]
    positions: Integers
    strands: Integers
    methylated: Integers
    total: Integers


class MethylationReader:
    """Iterate once, for the rows with reads. `counts_from` and `haplotypes` are then known."""

    def __init__(self, path: str, layout: str | None = None) -> None:
        require_choice("`layout`", layout, LAYOUTS)
        self._path, self._layout, self.source = path, layout, display_name(path)
        self.counts_from = 0
        self.haplotypes: set[str] = set()

    def __iter__(self) -> Iterator[Calls]:
        count, is_summed = 0, False
        with open_text(self._path) as stream:
            blocks = read_blocks(self.source, stream)
            if (first := next(blocks, None)) is None:
                raise FileError(self.source, "the file has no rows of positions and read counts")
            fields = _typical_fields(first)
            layout = LAYOUTS[self._layout] if self._layout else _recognise(first, fields)
            width = max(len(fields), len(layout.columns))
            for block in chain([first], blocks):
                columns = _read(block, layout, width)
                if not len(columns["start"]):
                    continue
                if not count:
                    is_closed = "end" in columns and columns["start"][0] == columns["end"][0]
                    self.counts_from = 1 if is_closed else layout.counts_from
                    is_summed = columns.get("modification", "m")[0].startswith("C")
                count += len(columns["start"])
                self.haplotypes.update(columns.get("haplotype", ()))
                yield _calls(columns)
        if not count:
            raise FileError(self.source, "no row has reads that were called for 5mC at a CpG")
        if is_summed:
            log.warning("%s: the file adds up all modifications of C, not 5mC alone", self.source)


def _typical_fields(block: Block) -> list[str]:
    """An early row of the usual width, so that a damaged first row is reported as such."""
    early = list(map(block.fields, range(min(len(block.rows), _EARLY_ROWS))))
    width = mode(map(len, early))
    return [fields for fields in early if len(fields) == width][-1]


def _recognise(block: Block, fields: list[str]) -> Layout:
    """One row's shape narrows the layouts down, and then the numbers of the whole block."""
    names = [name for name, layout in LAYOUTS.items() if layout.fits(fields)]
    # Going by a header would lose the columns that say which rows are wanted.
    is_selective = any(WANTED.keys() & LAYOUTS[name].columns for name in names)
    if not is_selective and (titled := layout_from_header(block.header, len(fields))):
        return titled
    if not names and len(fields) <= 4:
        raise block.error(
            0,
            "the file has no counts of methylated and total reads; pass one that has, such as "
            "a bedMethyl, Bismark's .cov or MethylDackel's default output",
        )
    if not names:
        raise block.error(
            0,
            f"these {len(fields)} columns fit no known layout; pass a table of chrom, start, end, "
            "methylated and total, with `layout='counts'` if more columns follow",
        )
    readings, errors = {}, []
    for name in names:
        try:
            readings[name] = _read(block, LAYOUTS[name], len(fields))["methylated"]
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


def _read(block: Block, layout: Layout, width: int) -> Columns:
    """The checked columns of the wanted rows, always with `methylated` and `total`."""
    places = {title: place for place, title in enumerate(layout.columns) if title != UNUSED}
    types: dict[int, type] = {p: float if t in NUMERIC else object for t, p in places.items()}
    parsed = block.parse(width, types)
    columns = {title: parsed[place] for title, place in places.items()}
    _check_ranges(block, columns, places)
    _complete_counts(block, columns)
    wanted = (columns["total"] > 0) & ~np.isnan(columns["methylated"])
    for title in columns.keys() & WANTED.keys():
        wanted &= _translated(columns[title], re.compile(WANTED[title]).fullmatch, bool)
    return {title: values[wanted] for title, values in columns.items()}


def _refuse(block: Block, wrong: Flags, message: str) -> None:
    if wrong.any():
        raise block.error(int(wrong.argmax()), message)


def _check_ranges(block: Block, columns: Columns, places: dict[str, int]) -> None:
    for title in filter(columns.__contains__, NUMERIC):
        values = columns[title]
        if title in ("start", "end"):
            meaning = "a position, a whole number from 0"
            right = (values < MAX_POSITION) & (values == np.floor(values))
        elif title in ("percent", "fraction"):
            most = 100 if title == "percent" else 1
            meaning, right = f"a level from 0 to {most}", (values <= most) | np.isnan(values)
        else:
            meaning = f"a count of {title} reads, a whole number from 0 to {MAX_READS:,}"
            right = (values <= MAX_READS) & (values == np.floor(values)) | np.isnan(values)
        _refuse(block, ~right | (values < 0), f"column {places[title] + 1} must be {meaning}")
    if "end" in columns:
        widths = columns["end"] - columns["start"]
        message = "the row is not one site: its end must be 0, 1 or 2 past its start"
        _refuse(block, (widths < 0) | (widths > 2), message)


def _complete_counts(block: Block, columns: Columns) -> None:
    if "total" not in columns:
        columns["total"] = columns["methylated"] + columns["unmethylated"]
    total = columns["total"]
    if "methylated" not in columns:
        level = columns["fraction"] if "fraction" in columns else columns["percent"] / 100
        columns["methylated"] = np.rint(level * total)
    elif "percent" in columns:
        deviation = abs(100 * columns["methylated"] - columns["percent"] * total)
        message = (
            "the percentage does not agree with the counts; if the file has another layout, "
            "pass a table of chrom, start, end, methylated and total"
        )
        _refuse(block, deviation > _PERCENT_TOLERANCE * total, message)
    message = "more reads are methylated than there are in all; the total must count both kinds"
    _refuse(block, columns["methylated"] > total, message)


def _translated(words: NDArray[Any], meaning: Callable[[str], Any], kind: type) -> NDArray[Any]:
    """Work out the meaning of each distinct word only once."""
    listed = words.tolist()
    meanings = {word: kind(meaning(word.strip())) for word in set(listed)}
    return np.fromiter(map(meanings.__getitem__, listed), kind, len(listed))


def _calls(columns: Columns) -> Calls:
    positions, methylated, total = (
        columns[title].astype(np.int64) for title in ("start", "methylated", "total")
    )
    strands = np.zeros_like(positions)
    if "strand" in columns:
        strands = _translated(columns["strand"], lambda word: _STRANDS.get(word, 0), int)
    return Calls(columns["sequence"], positions, strands, methylated, total)
