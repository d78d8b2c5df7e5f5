"""Turn a path of classes into a path of states, by reading each context off the sequence.

Under floors, each piece of a path starts without knowing the bases before it. Its states would
name a context that is not there.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, expand
from cpgfind.genome.batch import Batch
from cpgfind.hmm import chains
from cpgfind.hmm.model import Model

_AT_ONCE = 1 << 15


class StateLookup:
    def __init__(self, model: Model, classes: int, order: int) -> None:
        self._order, ranks = order, chains.standard_ranks(model)
        self.classes = ranks // 4**order  # Of each state.
        # The state for each class and packed context.
        self._states = np.argsort(ranks).reshape(classes, -1)[:, chains.reversals(order)]

    @classmethod
    def for_model(cls, model: Model) -> "StateLookup | None":
        shape = chains.shape_of(model) if model.floors else None
        return cls(model, *shape) if shape else None

    def state_path(self, batch: Batch, parts: Iterable[Integers]) -> Iterator[Integers]:
        """From rows of (start, end, class, anything else) to a row for each base."""
        for runs in parts:
            runs = intervals.split(runs, _AT_ONCE, runs[:, 0])
            for group in intervals.grouped(runs, _AT_ONCE):
                yield self._bases(batch, runs[group])

    def _bases(self, batch: Batch, runs: Integers) -> Integers:
        owners, ranks = expand(intervals.lengths(runs))
        rows = runs.take(owners, axis=0)
        rows[:, 0] += ranks
        rows[:, 1] = rows[:, 0] + 1
        # The bases before a segment count as A, as they do in the model's start.
        segment_starts = batch.segments[intervals.locate(batch.segments, runs[:, 0]), 0]
        known = np.minimum(rows[:, 1] - segment_starts[owners], self._order)
        contexts = batch.symbols.words_at(rows[:, 1] - known, known) << 2 * (self._order - known)
        rows[:, 2] = self._states[rows[:, 2], contexts]
        return rows
