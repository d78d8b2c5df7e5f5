"""Lower a model's floors, where they would keep it from finding its labels."""

import logging

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.genome import dna
from cpgfind.genome.floors import eligible, with_floors
from cpgfind.hmm.model import Floors, Model
from cpgfind.training.task import Task

log = logging.getLogger(__name__)

# Measured regions have CpG-poor edges, and a few labels may be poor by chance.
_TOLERATED_CPG_SHARE, _TOLERATED_CPGS = 0.1, 200
_CPG_STEP, _GC_STEP = 0.005, 0.025


def with_room_for(task: Task, regions: Integers) -> Model:
    """The starting model, with its floors lowered until most labelled CpGs are eligible."""
    model, symbols = task.start, task.batch.symbols
    if model.floors is None:
        return model
    around = intervals.intersect(
        task.batch.segments, intervals.widened(regions, model.floors.window)
    )
    total = dna.composition(symbols, dna.BASES, regions).cpg.sum()

    def lost(model: Model) -> int:
        kept = intervals.intersect(regions, eligible(task.batch, around, model, task.threads))
        return int(total - dna.composition(symbols, dna.BASES, kept).cpg.sum())

    while model.floors and lost(model) > _TOLERATED_CPG_SHARE * total + _TOLERATED_CPGS:
        cpg, gc = model.floors.cpg, model.floors.gc
        lower = []  # A floor that the user has set stays as it is.
        if cpg and task.options.min_cpg is None:
            lower.append(with_floors(model, round(max(0, cpg - _CPG_STEP), 6), None))
        if gc and task.options.min_gc is None:
            lower.append(with_floors(model, None, round(max(0, gc - _GC_STEP), 6)))
        if not lower:
            break
        model = min(lower, key=lost)
    if model.floors != task.start.floors:
        cpg, gc, _ = model.floors or Floors()
        log.info("to reach the labels, the floors are lowered to %g for CpG and %g for GC", cpg, gc)
    return model
