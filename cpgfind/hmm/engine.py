"""The algorithms: Viterbi, likelihood, posterior, sampling and expected counts.

Each takes packed symbols and *segments* of them, which are independent sequences.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.core.threads import ordered_map
from cpgfind.errors import ModelError
from cpgfind.hmm import _expectation, _posterior, _traceback
from cpgfind.hmm.blocks import Blocks
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.hmm.step_tables import StepTables
from cpgfind.hmm.symbols import Symbols

Result = TypeVar("Result")

# Small enough for a result per symbol to stay in the cache until it is summarised.
_DETAILED_TASK_LENGTH = 1 << 17
_ROUNDING_MARGIN = 1e-12
_NO_TALLY = np.empty(0)


class _Trace(NamedTuple):
    entering: int
    leaving: int
    runs: Integers
    tally: Floats


class Cells(NamedTuple):
    """Parallel columns of a trellis. The last three are natural logarithms."""

    positions: Integers
    labels: Integers
    viterbi: Floats
    forward: Floats
    backward: Floats


class Engine:
    """A model, compiled on first use.

    `labels` gives each state the number that paths report for it: by default 1 in an island and 0
    elsewhere. The posterior is that of the states whose label is not 0.
    """

    def __init__(self, model: Model, threads: int = 1, labels: Integers | None = None) -> None:
        self.model, self.threads = model, threads
        self.labels = model.island.astype(np.int64) if labels is None else labels
        self._tables = cache(partial(StepTables, model, self.labels))

    def _blocks(
        self, symbols: Symbols, segments: Integers, best: bool, decoding: bool = False
    ) -> Blocks:
        """Scores and counts are the textbook's. `decoding` adds our rules for N and for ends."""
        unknown = _has_unknown(symbols, segments)
        by_class = decoding and best and unknown
        end_bonus = self.model.end_bonus if decoding and self.model.floors else 1
        return Blocks(self._tables(best, unknown, by_class, end_bonus), symbols, segments)

    def _scores(self, blocks: Blocks, forward: bool = False) -> Floats:
        scores = blocks.segment_scores(self.threads, forward)
        blocks.require_possible(scores)
        return scores

    def log_likelihood(self, symbols: Symbols, segments: Integers) -> Floats:
        """The log probability of each segment, over all paths."""
        return self._scores(self._blocks(symbols, segments, best=False))

    def log_likelihood_or_minus_infinity(self, symbols: Symbols, segments: Integers) -> Floats:
        """The same, for a caller to whom a segment that the model cannot emit is no mistake."""
        return self._blocks(symbols, segments, best=False).segment_scores(self.threads)

    def viterbi_score(self, symbols: Symbols, segments: Integers) -> Floats:
        """The log probability of each segment together with its best path."""
        return self._scores(self._blocks(symbols, segments, best=True))

    def viterbi(self, symbols: Symbols, segments: Integers) -> Iterator[Integers]:
        """The best path, as successive arrays of runs: (start, end, label, segment)."""
        blocks = self._blocks(symbols, segments, best=True, decoding=True)
        return self._paths(blocks, np.empty((len(segments), 0), np.uint64))

    def sample(
        self, symbols: Symbols, segments: Integers, seeds: NDArray[np.uint64]
    ) -> Iterator[Integers]:
        """A path from the posterior, as runs. Each segment's row of `seeds` fixes its path."""
        if len(seeds) != len(segments):
            raise ValueError("each segment needs a row of seeds")
        blocks = self._blocks(symbols, segments, best=False, decoding=True)
        return self._paths(blocks, np.ascontiguousarray(seeds))

    def _paths(self, blocks: Blocks, seeds: NDArray[np.uint64]) -> Iterator[Integers]:
        blocks.sweep(self.threads)
        # Where every state has its own label, nearly every symbol may start a run.
        length = blocks.task_length if self.labels.max() < 2 else _DETAILED_TASK_LENGTH // 8
        traced = self._traces(blocks, seeds, min(length, blocks.task_length), counting=False)
        return intervals.stitched(trace.runs for trace in traced)

    def _traces(
        self, blocks: Blocks, seeds: NDArray[np.uint64], length: int, counting: bool
    ) -> Iterator[_Trace]:
        """Follow a path in parts, side by side.

        A part does not know in which slot the path reaches it. It follows the block before from a
        guess, since paths soon merge, and is done again in the rare case that they did not.
        """

        def follow(task: tuple[int, int], entering: int | None = None) -> _Trace:
            (first, last), trellis = task, blocks.trellis()
            path = _traceback.Path(trellis, blocks.tables.topology.widths.max())
            if entering is not None:
                path.slot = entering
            elif blocks.continues(first):
                path.guess_slot(first - 1)
                path.follow(first - 1, first, seeds, _NO_TALLY)
            entering, tally = path.slot, _new_tally(blocks.tables) if counting else _NO_TALLY
            runs = path.follow(first, last, seeds, tally)
            blocks.require_alive(trellis)
            return _Trace(entering, path.slot, runs[:0].copy() if counting else runs, tally)

        tasks, slot = blocks.tasks(slice(None), length), 0
        for task, trace in zip(tasks, ordered_map(follow, tasks, self.threads), strict=True):
            if blocks.continues(task[0]) and trace.entering != slot:
                trace = follow(task, slot)
            slot = trace.leaving
            yield trace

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
        blocks = self._blocks(symbols, segments, best=False, decoding=True)
        blocks.sweep(self.threads, forward=True)
        chosen, negligible = np.arange(len(blocks.rows)), negligible - _ROUNDING_MARGIN
        if wanted is not None:
            chosen = chosen[intervals.overlaps(blocks.rows, wanted)]

        def work(part: slice) -> Result:
            pieces = blocks.rows[chosen[part], :2]
            probabilities = np.zeros(intervals.total(pieces))
            trellis = blocks.trellis()
            _posterior.posterior(trellis, chosen[part], probabilities, negligible)
            blocks.require_alive(trellis)
            return summarise(pieces, _finite(probabilities))

        size = min(_DETAILED_TASK_LENGTH, blocks.task_length)
        return ordered_map(work, intervals.grouped(blocks.rows[chosen], size), self.threads)

    def trellis(self, symbols: Symbols, segments: Integers) -> tuple[Integers, Iterator[Cells]]:
        """The textbook's best path as runs; and the labelled cells that some path reaches."""
        no_seeds = np.empty((len(segments), 0), np.uint64)
        runs = self._paths(self._blocks(symbols, segments, best=True), no_seeds)
        path, has_unknown = np.concatenate(list(runs)), _has_unknown(symbols, segments)
        best, summed = (
            Blocks(self._tables(best, has_unknown, unscaled=True), symbols, segments)
            for best in (True, False)
        )
        best.sweep(self.threads, forward=True)
        summed.sweep(self.threads, forward=True)

        def cells(block: int) -> Cells:
            positions, labels, viterbi, _ = _posterior.cells(best.trellis(), block)
            *_, forward, backward = _posterior.cells(summed.trellis(), block)
            is_live = (labels > 0) & (forward > -np.inf)
            return Cells(*(c[is_live] for c in (positions, labels, viterbi, forward, backward)))

        return path, map(cells, range(len(best.rows)))

    def expected_counts(self, symbols: Symbols, segments: Integers) -> tuple[Counts, float]:
        """How often each parameter is expected to be used, and the log-likelihood."""
        blocks = self._blocks(symbols, segments, best=False)
        scores = self._scores(blocks, forward=True)

        def work(task: tuple[int, int]) -> Floats:
            tally = _new_tally(blocks.tables)
            _expectation.count(blocks.trellis(), *task, tally)
            return tally

        tallies = ordered_map(work, blocks.tasks(slice(None), blocks.task_length), self.threads)
        return _total(blocks.tables, tallies), float(scores.sum())

    def viterbi_counts(self, symbols: Symbols, segments: Integers) -> tuple[Counts, float]:
        """How often the best path uses each parameter, and that path's log probability."""
        blocks = self._blocks(symbols, segments, best=True)
        scores = self._scores(blocks)
        no_seeds = np.empty((len(segments), 0), np.uint64)
        traced = self._traces(blocks, no_seeds, blocks.task_length, counting=True)
        return _total(blocks.tables, (trace.tally for trace in traced)), float(scores.sum())


def _has_unknown(symbols: Symbols, segments: Integers) -> bool:
    return bool(intervals.overlaps(segments, symbols.unknown).any())


def _new_tally(tables: StepTables) -> Floats:
    return np.zeros(tables.weights.size + tables.dense.size + 1)


def _total(tables: StepTables, tallies: Iterator[Floats]) -> Counts:
    return tables.counts(_finite(sum(tallies, _new_tally(tables))[:-1]))


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values.sum()):
        raise ModelError("the model's probabilities are too extreme for this sequence")
    return values
