"""Say where an interval lies among the transcripts on a batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.tables import Text
from cpgfind.genes.gene_reader import read_genes
from cpgfind.genes.transcripts import Transcripts
from cpgfind.genome.batch import Batch
from cpgfind.genome.placement import Placer

PROMOTER_REACH = 1000
CONTEXTS = ("promoter", "intragenic", "intergenic")
_PROMOTER, _INTRAGENIC, _INTERGENIC = range(3)
_FAR = 2**60


@dataclass(eq=False)
class PlacedGenes:
    """The transcripts on a batch, in order. `rows` holds (start, end, index into the file)."""

    transcripts: Transcripts
    batch: Batch
    rows: Integers

    @cached_property
    def starts(self) -> Integers:
        """The first base of each transcript, in order, as rows of the same kind."""
        strands = self.transcripts.strands[self.rows[:, 2]]
        firsts = np.where(strands < 0, self.rows[:, 1] - 1, self.rows[:, 0])
        is_known = (strands != 0) | (intervals.lengths(self.rows) == 1)
        starts = np.column_stack((firsts, firsts + 1, self.rows[:, 2]))[is_known]
        return starts[np.argsort(starts[:, 0], kind="stable")]

    def count_genes(self, rows: Integers) -> int:
        """How many genes some of the transcripts belong to."""
        return len(np.unique(self.transcripts.genes[rows[:, 2]]))

    def contexts(self, stretches: Integers) -> tuple[Text, Text]:
        """For each interval, one of CONTEXTS, and the name of its gene or ''."""
        is_promoter, starting = self._nearest_start(stretches)
        is_inside, enclosing = self._overlapping(stretches)
        kinds = np.select([is_promoter, is_inside], [_PROMOTER, _INTRAGENIC], _INTERGENIC)
        chosen = np.select([is_promoter, is_inside], [starting, enclosing], -1).tolist()
        names = (self.transcripts.file.names.at(row) if row >= 0 else "" for row in chosen)
        return Text(CONTEXTS, kinds), Text.of(names)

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
    """A gene file, to be placed on each batch of the input in turn."""

    def __init__(self, path: str) -> None:
        self._transcripts = read_genes(path)
        self._placer = Placer(self._transcripts.file, self._transcripts.circular)

    def place(self, batch: Batch) -> PlacedGenes:
        rows = self._placer.place(batch)
        return PlacedGenes(self._transcripts, batch, rows[np.argsort(rows[:, 0], kind="stable")])

    def conclude(self) -> None:
        self._placer.conclude("transcripts")
