"""Labels for training, from reads: the unmethylated regions, and where there were reads to tell."""

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.loading import BATCH_LENGTH
from cpgfind.methylation.samples import Samples
from cpgfind.methylation.segmentation import MIN_CPGS, segment
from cpgfind.training.examples import Teacher

# A place is measured if this share of the CpGs within this distance have reads.
_LEAST_COVERED, _NEAR = 0.5, 100


def teachers_of(samples: Samples, layout: str | None, batch: Batch, threads: int) -> list[Teacher]:
    """One for each sample. The batch is the whole input, whose reads would not fit in memory."""
    return [_teacher(paths, layout, batch, threads) for paths in samples.values()]


def _teacher(paths: list[str], layout: str | None, batch: Batch, threads: int) -> Teacher:
    parts = segment(paths, batch.parts(BATCH_LENGTH), MIN_CPGS, layout, threads)
    regions = np.concatenate([np.empty((0, 2), np.int64), *(part.regions[:, :2] for part in parts)])
    measured = (_measured(batch, part.positions.astype(np.int64)) for part in parts)
    scope = intervals.union(np.concatenate([regions, *measured]))
    return Teacher(regions, scope).within(batch.segments)


def _measured(batch: Batch, positions: Integers) -> Integers:
    """The stretches from one CpG with reads to the next, where few CpGs nearby go without."""
    steps = intervals.between(positions[:-1], positions[1:])
    around = (steps + np.array([-_NEAR, _NEAR])).clip(0, batch.symbols.length)
    covered = intervals.lengths(np.searchsorted(positions, around))
    cpgs = dna.composition(batch.symbols, dna.BASES, around).cpg
    return intervals.union(steps[covered >= _LEAST_COVERED * cpgs])
