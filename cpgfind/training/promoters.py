"""Take labels from a genome's own transcript starts, where the starting model has missed an island.

Many starts have no island, and some are not starts at all: without UTRs, an annotation gives the
start codon. So a start is taken only if it is so rich in CpG that chance seldom gives the like.
"""

from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.hmm.model import Model
from cpgfind.training.task import Task

LENGTH = 800
# A start is *reached* if it lies this near a call.
_NEAR = 300
# At most this share of the starts that are taken may be as rich by chance.
_MOST_BY_CHANCE = 1 / 3
_CONTROL_BASES = 20_000_000
# Fewer starts or controls than this cannot show what chance gives.
_FEWEST = 20


class Reach(NamedTuple):
    """How many of the starts a model reaches, and what share of all bases."""

    reached: int
    starts: int
    by_chance: float

    @property
    def share(self) -> float:
        return self.reached / self.starts

    @property
    def above_chance(self) -> float:
        return self.share - self.by_chance

    def __str__(self) -> str:
        return f"{self.share:.0%} of the starts ({self.by_chance:.0%} by chance)"


def reach(task: Task, model: Model) -> Reach:
    batch, starts = task.batch, np.unique(task.starts[:, :2], axis=0)
    near = batch.within(task.calls(model, batch.segments), _NEAR)
    chance = intervals.total(intervals.intersect(near, batch.segments)) / intervals.total(
        batch.segments
    )
    return Reach(int(intervals.overlaps(starts, near).sum()), len(starts), chance)


def missed_promoters(batch: Batch, starts: Integers, calls: Integers) -> Integers:
    """The bases around the CpG-rich starts that no call touches."""
    around = np.unique(starts[:, :1], axis=0) + np.array([-LENGTH // 2, LENGTH // 2])
    promoters = _whole_enough(intervals.intersect(around, batch.segments))
    missed = promoters[~intervals.overlaps(promoters, calls)]
    avoided = intervals.union(np.concatenate((intervals.widened(promoters, LENGTH), calls)))
    elsewhere = intervals.subtract(batch.segments, avoided)
    controls = _whole_enough(intervals.even_sample(elsewhere, LENGTH, _CONTROL_BASES))
    if len(missed) < _FEWEST or len(controls) < _FEWEST:
        return missed[:0]

    densities = _cpg_densities(batch, missed)
    share_of_starts = _share_at_least(densities, densities)
    share_by_chance = _share_at_least(densities, _cpg_densities(batch, controls))
    is_safe_cut = share_by_chance <= _MOST_BY_CHANCE * share_of_starts
    return intervals.union(missed[densities >= densities[is_safe_cut].min(initial=np.inf)])


def _whole_enough(stretches: Integers) -> Integers:
    """Gaps and the ends of records cut some short."""
    return stretches[intervals.lengths(stretches) > LENGTH // 2]


def _cpg_densities(batch: Batch, stretches: Integers) -> Floats:
    return dna.composition(batch.symbols, dna.BASES, stretches).cpg / intervals.lengths(stretches)


def _share_at_least(cuts: Floats, values: Floats) -> Floats:
    """For each cut, the share of the values that reach it. One more keeps that from being 0."""
    return (len(values) - np.searchsorted(np.sort(values), cuts) + 1) / (len(values) + 1)
