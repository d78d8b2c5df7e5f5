"""The algorithms: Viterbi, likelihood, posterior, sampling and expected counts.

Each takes packed symbols and *segments* of them, which are independent sequences.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cpgfind import intervals
from cpgfind.arrays import Floats, Integers
from cpgfind.errors import ModelError
from cpgfind.hmm.blocks import Blocks
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.hmm.symbols import Symbols
from cpgfind.hmm.tables import Tables
from cpgfind.threads import ordered_map

Result = TypeVar("Result")

# Small enough for the probabilities to stay in the cache until they are summarised.
_POSTERIOR_TASK_LENGTH = 1 << 18
_RUNS_PER_RESULT = 1 << 17
_ROUNDING_MARGIN = 1e-12
_NO_TALLY = np.empty(0)


class Engine:
    """A model, compiled on first use.

    `labels` gives each state the number that paths report for it: by default 1 in an island and 0
    elsewhere. The posterior is that of the states whose label is not 0.
    """

    def __init__(self, model: Model, threads: int = 1, labels: Integers | None = None) -> None:
        self.model, self.threads = model, threads
        self._labels = model.island.astype(np.int64) if labels is None else labels

    @cached_property
    def _best(self) -> Tables:
        return Tables(self.model, self._labels, best=True)

    @cached_property
    def summed(self) -> Tables:
        return Tables(self.model, self._labels, best=False)

    def _swept(
        self, tables: Tables, symbols: Symbols, segments: Integers, forward: bool = False
    ) -> tuple[Blocks, Floats]:
        blocks = Blocks(tables, symbols, segments)
        scores = blocks.sweep(self.threads, forward)
        blocks.require_possible(scores)
        return blocks, scores

    def log_likelihood(self, symbols: Symbols, segments: Integers) -> Floats:
        """The log probability of each segment, over all paths."""
        return self._swept(self.summed, symbols, segments)[1]

    def log_likelihood_or_minus_infinity(self, symbols: Symbols, segments: Integers) -> Floats:
        """The same, for a caller to whom a segment that the model cannot emit is no mistake."""
        return Blocks(self.summed, symbols, segments).sweep(self.threads)

    def viterbi_score(self, symbols: Symbols, segments: Integers) -> Floats:
        """The log probability of each segment together with its best path."""
        return self._swept(self._best, symbols, segments)[1]

    def viterbi(self, symbols: Symbols, segments: Integers) -> Iterator[Integers]:
        """The best path, as successive arrays of runs: (start, end, label, segment)."""
        return self._paths(self._best, symbols, segments, np.empty((len(segments), 0), np.uint64))

    def sample(
        self, symbols: Symbols, segments: Integers, seeds: NDArray[np.uint64]
    ) -> Iterator[Integers]:
        """A path from the posterior, as runs. Each segment's row of `seeds` fixes its path."""
        if len(seeds) != len(segments):
            raise ValueError("each segment needs a row of seeds")
        return self._paths(self.summed, symbols, segments, np.ascontiguousarray(seeds))

    def _paths(
        self, tables: Tables, symbols: Symbols, segments: Integers, seeds: NDArray[np.uint64]
    ) -> Iterator[Integers]:
        blocks, _ = self._swept(tables, symbols, segments)

        def start(group: slice) -> Iterator[Integers]:
            # A worker finds the first result, which is usually the only one. A path with millions
            # of runs yields the rest on demand.
            runs = _trace(blocks, group, seeds, _NO_TALLY)
            return chain([next(runs)], runs)

        return chain.from_iterable(ordered_map(start, blocks.whole_segments(), self.threads))

    def posterior(
        self,
        symbols: Symbols,
        segments: Integers,
        summarise: Callable[[Integers, Floats], Result],
        wanted: Integers | None = None,
        negligible: float = 0,
    ) -> Iterator[Result]:
        """Yield `summarise(pieces, probabilities)` along the segments; it runs on worker threads.

        `probabilities` has an item for each position of the intervals `pieces`. With `wanted`, the
        pieces cover those intervals and little else. A probability below `negligible` may be given
        as 0, which saves most of the work to a caller that rounds.
        """
        blocks, _ = self._swept(self.summed, symbols, segments, forward=True)
        chosen, negligible = np.arange(len(blocks.rows)), negligible - _ROUNDING_MARGIN
        if wanted is not None:
            chosen = chosen[intervals.overlaps(blocks.rows, wanted)]

        def work(part: slice) -> Result:
            pieces = blocks.rows[chosen[part], :2]
            probabilities = np.zeros(intervals.lengths(pieces).sum())
            blocks.trellis().posterior(chosen[part], probabilities, negligible)
            return summarise(pieces, _finite(probabilities))

        size = min(_POSTERIOR_TASK_LENGTH, blocks.task_length)
        return ordered_map(work, intervals.grouped(blocks.rows[chosen], size), self.threads)

    def expected_counts(self, symbols: Symbols, segments: Integers) -> tuple[Counts, float]:
        """How often each parameter is expected to be used, and the log-likelihood."""
        blocks, scores = self._swept(self.summed, symbols, segments, forward=True)

        def work(task: tuple[int, int]) -> Floats:
            tally = _new_tally(blocks.tables)
            blocks.trellis().count(*task, tally)
            return tally

        tallies = ordered_map(work, list(blocks.tasks(slice(None))), self.threads)
        return _total(blocks.tables, tallies), float(scores.sum())

    def viterbi_counts(self, symbols: Symbols, segments: Integers) -> tuple[Counts, float]:
        """How often the best path uses each parameter, and that path's log probability."""
        blocks, scores = self._swept(self._best, symbols, segments)

        def work(group: slice) -> Floats:
            tally = _new_tally(blocks.tables)
            for _ in _trace(blocks, group, np.empty((len(segments), 0), np.uint64), tally):
                pass
            return tally

        tallies = ordered_map(work, blocks.whole_segments(), self.threads)
        return _total(blocks.tables, tallies), float(scores.sum())


def _trace(
    blocks: Blocks, group: slice, seeds: NDArray[np.uint64], tally: Floats
) -> Iterator[Integers]:
    trellis = blocks.trellis()
    runs = np.empty((_RUNS_PER_RESULT + blocks.longest + 1, 4), np.int64)
    found = [runs[:0]]
    for first, last in blocks.tasks(group):
        while first < last:
            first, count = trellis.trace(first, last, runs, seeds, tally)
            found.append(runs[:count].copy())
            if sum(map(len, found)) >= _RUNS_PER_RESULT:
                yield np.concatenate(found)
                found = [runs[:0]]
    yield np.concatenate(found)


def _new_tally(tables: Tables) -> Floats:
    return np.zeros(tables.weights.size + tables.dense.size + 1)


def _total(tables: Tables, tallies: Iterator[Floats]) -> Counts:
    return tables.counts(_finite(sum(tallies, _new_tally(tables))[:-1]))


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values.sum()):
        raise ModelError("the model's probabilities are too extreme for this sequence")
    return values
