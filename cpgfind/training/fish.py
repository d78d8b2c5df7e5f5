"""The model that training starts from in a fish, and whether a genome needs it.

A fish's islands are no richer in GC than the rest of its genome, and what is rich in both GC and
CpG is mostly transposons and exons. So this model calls what is rich in CpG for its own GC.
"""

from dataclasses import replace

import numpy as np

from cpgfind.analysis.screening import Screen
from cpgfind.core.arrays import Floats, Integers
from cpgfind.errors import CpgfindError
from cpgfind.genome import dna
from cpgfind.genome.floors import with_floors
from cpgfind.hmm import chains
from cpgfind.hmm.model import USUAL_CEILING, Floors, Model
from cpgfind.training import promoters
from cpgfind.training.examples import word_counts
from cpgfind.training.rule import Rule, stochastic_model
from cpgfind.training.task import Task

FIRST_MODEL = "relative-cpg"
# An island has this many times the genome's CpGs per base. For each 1% more GC than the genome
# has, it needs this many per cent more; and each of its edges costs as much as this many CpGs.
_ENRICHMENT, _GC_SLOPE, _EDGE_CPGS = 1.5, 4.4, 4
# The scores that CpGs have in trained models.
_CPG_SCORE = 0.6
# The second background begins as a weaker island, so that it can take over the false calls.
_CLASS_STRENGTHS = (1, 0, 0.8)
# The floor is relative too. It spares the model two thirds of the genome, and costs few starts.
_FLOOR_ENRICHMENT, _FLOOR_WINDOW = 1.4, 1000
# How far above the genome's observed/expected a stretch of it may lie.
_CEILING_MARGIN = 0.45
# Genes choose this model only if the other reaches under this share of their starts, and if this
# one is twice as far above chance, and reaches at least this many more.
_FEW_STARTS, _LEAST_GAIN = 1 / 3, 3
# Fewer starts can mislead in a stretch of a mammal. So the usual model's calls must then agree, by
# being poor in GC: their median is about 0.53 in a frog, and over 0.58 in most mammals and birds.
_MANY_STARTS = 100
_POOR_GC, _FEWEST_CALLS = 0.55, 10


def first_model(task: Task) -> Model:
    """A model of the shape that training is to give, made from the genome's composition alone."""
    (classes, order), symbols = task.options.shape, task.batch.symbols
    depleted = dna.composition(symbols, dna.BASES, _own_dna(task, USUAL_CEILING)).pooled()
    ceiling = max(USUAL_CEILING, round(float(depleted.observed_expected[0]) + _CEILING_MARGIN, 2))
    segments = _own_dna(task, ceiling)
    bases = dna.composition(symbols, dna.BASES, segments).pooled()
    if not bases.cpg[0]:
        raise CpgfindError("the input has no CpG to learn from")
    density, gc = float(bases.cpg[0] / bases.known[0]), float(bases.gc_fraction[0])

    weights = np.outer(_CLASS_STRENGTHS[:classes], _island_scores(density, gc))
    rule = Rule(_CPG_SCORE * weights, _CPG_SCORE * _EDGE_CPGS * (1 - np.eye(classes)))
    model = replace(
        stochastic_model(rule.lengthened(order), word_counts(symbols, segments, order)),
        min_length=task.start.min_length,
        floors=Floors(round(_FLOOR_ENRICHMENT * density, 4), 0, _FLOOR_WINDOW),
        ceiling=ceiling,
        name=FIRST_MODEL,
        training={"method": "fish"},
    )
    return with_floors(model, task.options.min_cpg, task.options.min_gc)


def _own_dna(task: Task, ceiling: float) -> Integers:
    """Without contaminants. If that would leave next to nothing, the genome itself is that rich."""
    screen, batch = Screen.of_genome(task.batch, ceiling), task.batch
    return batch.segments if screen.is_nearly_all else batch.searchable(batch.segments, ceiling)


def _island_scores(density: float, gc: float) -> Floats:
    """For each pair of bases: its CpGs, less those that an island of such pairs must have."""
    pairs = chains.spelled(2)
    own_gc = np.array([(pair.count("C") + pair.count("G")) / 2 for pair in pairs])
    return (np.array(pairs) == "CG") - density * (_ENRICHMENT + _GC_SLOPE * (own_gc / gc - 1))


def why_needed(task: Task) -> str | None:
    """The reason to start from `first_model` and not from the task's start, if there is one."""
    screen = Screen.of_genome(task.batch, USUAL_CEILING, looks_for_fish=True)
    by_sequence = "this genome is like a fish's" if screen.is_fish else None
    if not len(task.starts) or screen.is_nearly_all:
        return by_sequence
    usual = promoters.reach(task, task.start)
    if not screen.is_fish and usual.share >= _FEW_STARTS:
        return None
    own = promoters.reach(task, first_model(task))
    has_many_starts = usual.starts >= _MANY_STARTS
    if _is_far_better(own, usual) and (has_many_starts or _calls_are_poor_in_gc(task)):
        return f"that reaches {own}, where {task.start.name} reaches {usual}"
    genes_overrule = has_many_starts and usual.above_chance > own.above_chance
    return None if genes_overrule else by_sequence


def _is_far_better(own: promoters.Reach, usual: promoters.Reach) -> bool:
    return (
        usual.share < _FEW_STARTS
        and own.above_chance > 2 * usual.above_chance
        and own.reached >= usual.reached + _LEAST_GAIN
    )


def _calls_are_poor_in_gc(task: Task) -> bool:
    calls = task.calls(task.start, task.batch.segments)
    fractions = dna.composition(task.batch.symbols, dna.BASES, calls).gc_fraction
    return len(calls) >= _FEWEST_CALLS and bool(np.median(fractions) < _POOR_GC)
