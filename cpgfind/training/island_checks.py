"""Refuse to make a model that could not find CpG islands, and say why."""

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.errors import CpgfindError
from cpgfind.genome import dna
from cpgfind.hmm import chains
from cpgfind.hmm.model import Model
from cpgfind.hmm.symbols import Symbols
from cpgfind.training.examples import Teacher, word_counts

_LEAST_ENRICHMENT = 1.2
# A toy sequence has too few bases to show a drift.
_LEAST_OBSERVED_EXPECTED, _FEWEST_JUDGED = 0.65, 5000
_LEAST_CORRELATION = 0.15
_SAMPLE_PIECE, _SAMPLE = 100_000, 100_000_000
_C, _G = map(dna.BASES.index, "CG")


def _pairs(symbols: Symbols, stretches: Integers) -> np.ndarray:
    """The share of each pair of bases, over both strands."""
    counts = word_counts(symbols, intervals.even_sample(stretches, _SAMPLE_PIECE, _SAMPLE), order=1)
    return counts.reshape(4, 4) / counts.sum()


def require_islands(symbols: Symbols, teacher: Teacher, title: str) -> None:
    """The regions must be the smaller part of the scope, and the richer in CpG."""
    regions, segments = teacher
    inside, outside = intervals.intersect(segments, regions), intervals.subtract(segments, regions)
    share = intervals.total(inside) / intervals.total(segments)
    if share > 0.5:
        raise CpgfindError(
            f"{title} cover most of the sequence ({share:.0%}), and so cannot be CpG islands"
        )
    _require_richer(title, *(100 * _pairs(symbols, part)[_C, _G] for part in (inside, outside)))


def require_richer_chain(model: Model) -> None:
    staying = np.einsum("ccxb->cxb", chains.as_table(model))[:, _C::4]
    island, background = 100 * staying[:, :, _G].sum(axis=1) / staying.sum(axis=(1, 2))
    _require_richer("the fitted islands", island, background, per="Cs")


def require_no_drift(symbols: Symbols, calls: Integers) -> None:
    """Islands are so rare that a genome is likelier if two classes split it by GC."""
    ratio = dna.composition(symbols, dna.BASES, calls).pooled().observed_expected[0]
    if intervals.total(calls) >= _FEWEST_JUDGED and ratio < _LEAST_OBSERVED_EXPECTED:
        raise CpgfindError(
            "the model has drifted from CpG islands, as it does on a real genome: what it calls "
            f"has an observed/expected CpG of only {ratio:.2f}. To stay on islands, give "
            "`update='tied'`. To keep the textbook's result all the same, give `update='all'`"
        )


def _require_richer(title: str, inside: float, outside: float, per: str = "bases") -> None:
    if not inside > _LEAST_ENRICHMENT * outside:
        raise CpgfindError(
            f"{title} are hardly richer in CpG than their background, or poorer: "
            f"{inside:.1f} against {outside:.1f} per 100 {per}"
        )


def require_better_than_chance(calls: Integers, teacher: Teacher) -> None:
    """Judged by Matthews' correlation over bases, which is 0 for a model that calls all or none."""
    regions, segments = teacher
    total = intervals.total(segments)
    both, called, labelled = (
        intervals.total(intervals.intersect(rows, segments)) / total
        for rows in (intervals.intersect(calls, regions), calls, regions)
    )
    spread = np.sqrt(called * (1 - called) * labelled * (1 - labelled))
    if not both - called * labelled > _LEAST_CORRELATION * spread:
        raise CpgfindError(
            "the fitted model cannot tell the labels from chance; are they CpG islands, and on "
            "this assembly? Labels that are few and unusual need `from_scratch`"
        )
