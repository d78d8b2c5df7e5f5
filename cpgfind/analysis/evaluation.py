"""How well calls match a truth: precision, recall and F1 by base, by CpG and by region."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import isnan, nan
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.tables import Table, Text
from cpgfind.formats.interval_reader import IntervalFile
from cpgfind.genome import dna, placement
from cpgfind.genome.batch import Batch
from cpgfind.hmm.symbols import Symbols

# Leaving a sequence out hides the false calls on it, so that takes strong evidence.
_TOLERATED_MISSING_LABELS = 50


class Agreement(NamedTuple):
    precision: float
    recall: float

    @classmethod
    def of(cls, right: int, called: int, found: int, real: int) -> "Agreement":
        return cls(right / max(called, 1), found / max(real, 1))

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


class Accuracy(NamedTuple):
    """The figures of `cpg` are NaN if the sequence is not DNA."""

    calls: int
    base: Agreement
    cpg: Agreement
    region: Agreement

    @property
    def mean_f1(self) -> float:
        scores = [f1 for f1 in (self.base.f1, self.cpg.f1, self.region.f1) if not isnan(f1)]
        return sum(scores) / len(scores)


class Truth:
    """True intervals, in any order, ready to be compared with many sets of calls."""

    def __init__(self, symbols: Symbols, regions: Integers, is_dna: bool = True) -> None:
        self._is_dna = is_dna
        self._symbols, self._regions, self._covered = symbols, regions, intervals.union(regions)
        self._totals = self._bases_and_cpgs(self._covered)

    def _bases_and_cpgs(self, stretches: Integers) -> tuple[int, int]:
        bases = intervals.total(stretches)
        if not self._is_dna:
            return bases, 0
        # A CpG stands at its C, so its G may be the base after the stretch. The spacer after a
        # record reads as A, which ends no CpG.
        reaching = intervals.between(
            stretches[:, 0], (stretches[:, 1] + 1).clip(0, self._symbols.length)
        )
        cpgs = dna.composition(self._symbols, dna.BASES, reaching).cpg
        return bases, int(cpgs.sum())

    def accuracy(self, calls: Integers) -> Accuracy:
        covered = intervals.union(calls)
        shared = self._bases_and_cpgs(intervals.intersect(covered, self._covered))
        base, cpg = map(Agreement.of, shared, self._bases_and_cpgs(covered), shared, self._totals)
        right = int(intervals.overlaps(calls, self._covered).sum())
        found = int(intervals.overlaps(self._regions, covered).sum())
        region = Agreement.of(right, len(calls), found, len(self._regions))
        return Accuracy(len(calls), base, cpg if self._is_dna else Agreement(nan, nan), region)


def placed_truth(batch: Batch, file: IntervalFile, unlabelled: str) -> tuple[Integers, Integers]:
    """The true regions, and the records that they speak for."""
    placed = placement.place(file, batch)
    placement.require_one_kind(placed, batch)
    is_covered = placement.records_covered(placed, batch, unlabelled, _TOLERATED_MISSING_LABELS)
    return placed.rows, batch.records[is_covered]


def evaluate(
    batch: Batch, regions: Integers, records: Integers, call_files: Iterable[IntervalFile]
) -> Iterator[Accuracy]:
    """The accuracy of each file of calls on some records, with the counts of all of them pooled."""
    truth = Truth(batch.symbols, regions, dna.is_dna(batch.alphabet))
    for file in call_files:
        calls = placement.place(file, batch, allow_empty=True)
        placement.require_one_kind(calls, batch)
        yield truth.accuracy(calls.rows[intervals.overlaps(calls.rows, records)])


def accuracy_table(names: Sequence[str], results: Sequence[Accuracy]) -> Table:
    """A row for each file of calls. A tab in a file's name would shift the columns."""
    table: Table = {"calls": Text.of(" ".join(name.split()) for name in names)}
    table["count"] = np.array([result.calls for result in results])
    for kind, measure in product(("base", "cpg", "region"), ("precision", "recall", "f1")):
        table[f"{kind}_{measure}"] = np.array(list(map(attrgetter(f"{kind}.{measure}"), results)))
    return table | {"mean_f1": np.array([result.mean_f1 for result in results])}
