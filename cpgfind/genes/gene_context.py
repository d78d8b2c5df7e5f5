"""Place transcripts on each batch, and say where an interval lies among them."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers, expand, offsets
from cpgfind.formats.interval_reader import LabelFile
from cpgfind.genes.transcripts import Transcripts
from cpgfind.genome import placement
from cpgfind.genome.batch import Batch

log = logging.getLogger(__name__)

PROMOTER_REACH = 1000
_PROMOTER, _INTRAGENIC, _INTERGENIC = range(3)
_FAR = 2**60


class Contexts(NamedTuple):
    """For each interval: promoter, intragenic or intergenic as 0, 1 or 2; its gene's name or ''."""

    kinds: Integers
    genes: list[str]


@dataclass(eq=False)
class PlacedGenes:
    """The transcripts on a batch, in order. `rows` holds (start, end, index into the file)."""

    file: Transcripts
    batch: Batch
    rows: Integers

    @cached_property
    def starts(self) -> Integers:
        """The first base of each transcript, in order, as rows of the same kind."""
        strands = self.file.strands[self.rows[:, 2]]
        firsts = np.where(strands < 0, self.rows[:, 1] - 1, self.rows[:, 0])
        is_known = (strands != 0) | (intervals.lengths(self.rows) == 1)
        starts = np.column_stack((firsts, firsts + 1, self.rows[:, 2]))[is_known]
        return starts[np.argsort(starts[:, 0], kind="stable")]

    def name(self, transcript: int) -> str:
        """On one line, and without tabs."""
        name = " ".join(self.file.names[transcript].split())
        return "" if name == "." else name

    def count_genes(self, rows: Integers) -> int:
        """How many genes some of the transcripts belong to."""
        records = intervals.locate(self.batch.records, rows[:, 0]).tolist()
        genes = map(self.file.genes.__getitem__, rows[:, 2].tolist())
        return len(set(zip(records, genes, strict=True)))

    def contexts(self, stretches: Integers) -> Contexts:
        is_promoter, starting = self._nearest_start(stretches)
        is_inside, enclosing = self._overlapping(stretches)
        kinds = np.select([is_promoter, is_inside], [_PROMOTER, _INTRAGENIC], _INTERGENIC)
        chosen = np.select([is_promoter, is_inside], [starting, enclosing], -1).tolist()
        return Contexts(kinds, [self.name(row) if row >= 0 else "" for row in chosen])

    def _nearest_start(self, stretches: Integers) -> tuple[Flags, Integers]:
        """Whether a start is within reach, and the transcript that starts nearest the middle."""
        starts = np.vstack(([-_FAR, 0, -1], self.starts, [_FAR, 0, -1]))
        middles = (stretches[:, :1] + stretches[:, 1:2] - 1) / 2
        neighbours = starts[np.searchsorted(starts[:, 0], middles) + np.array([-1, 0])]
        limits = self.batch.limits(stretches)
        lows = np.maximum(stretches[:, :1] - PROMOTER_REACH, limits[:, :1])
        highs = np.minimum(stretches[:, 1:2] + PROMOTER_REACH, limits[:, 1:])
        positions = neighbours[..., 0]
        is_near = (lows <= positions) & (positions < highs)
        sides = np.where(is_near, abs(positions - middles), np.inf).argmin(axis=1)
        return is_near.any(axis=1), neighbours[np.arange(len(sides)), sides, 2]

    def _overlapping(self, stretches: Integers) -> tuple[Flags, Integers]:
        """Whether a transcript overlaps, and which of those that do ends last."""
        rows = np.vstack(([-1, -1, -1], self.rows))
        reaching = rows[rows[:, 1] == np.maximum.accumulate(rows[:, 1])]
        found = reaching[intervals.locate(reaching, stretches[:, 1] - 1)]
        return found[:, 1] > stretches[:, 0], found[:, 2]


class Genes:
    """A gene file, and which of its sequences the input has shown so far.

    When its block ends, it says if some or all of them were never seen.
    """

    def __init__(self, file: Transcripts) -> None:
        self._file = file
        self._numbers = {name: n for n, name in enumerate(dict.fromkeys(file.sequences))}
        sequences = np.array([self._numbers[name] for name in file.sequences])
        self._order, self._counts = np.argsort(sequences, kind="stable"), np.bincount(sequences)
        self._matched: set[str] = set()
        self._examples: list[str] = []

    def note_names(self, names: list[str]) -> None:
        """To be told the name of every record, even one that a region leaves out."""
        self._examples = self._examples or names[:3]
        self._matched.update(filter(self._numbers.__contains__, names))

    def place(self, batch: Batch) -> PlacedGenes:
        self.note_names(list(batch.aliases))
        shared = np.array([self._numbers[n] for n in batch.numbers if n in self._numbers], np.int64)
        items, ranks = expand(self._counts[shared])
        chosen = self._order[offsets(self._counts)[shared[items]] + ranks]
        labels = self._labels(chosen)
        for name in filter(batch.numbers.__contains__, self._file.circular):
            start, end = batch.records[batch.numbers[name]]
            is_on_it = np.array(labels.sequences) == name
            labels.intervals[is_on_it, 1] = labels.intervals[is_on_it, 1].clip(max=end - start)
        rows = placement.place_on_any(labels, batch)
        rows[:, 2] = chosen[rows[:, 2]]
        return PlacedGenes(self._file, batch, rows[np.argsort(rows[:, 0], kind="stable")])

    def _labels(self, chosen: Integers) -> LabelFile:
        file = self._file
        sequences = [file.sequences[row] for row in chosen.tolist()]
        lines = file.lines[chosen].tolist()
        return LabelFile(file.source, sequences, file.intervals[chosen], [], lines)

    def __enter__(self) -> "Genes":
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure:
            return
        if not self._matched:
            placement.require_shared_name(self._labels(self._order), self._examples)
        used = sum(self._counts[self._numbers[name]] for name in self._matched)
        if used < len(self._order):
            log.warning(
                "%s: used %s of %s transcripts; the others are on sequences that are not in the "
                "input",
                *(self._file.source, f"{used:,}", f"{len(self._order):,}"),
            )
