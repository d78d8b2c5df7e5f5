"""Whole paths through a model: the best one, or draws from the posterior."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, expand, offsets
from cpgfind.core.options import require_whole
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import eligible
from cpgfind.genome.regions import Reach
from cpgfind.hmm import chains
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model

_MOST_PATHS = 10**9
# Bounds on the work handed to the engine at once.
_PIECES_AT_ONCE = 1 << 16
_SYMBOLS_AT_ONCE = 1 << 27
# The last columns of a piece of sequence, and of a run.
_RECORD, _IS_ELIGIBLE = 2, 3
_LABEL, _PIECE = 2, 3
# Gives the runs of an engine through the pieces of these numbers.
_Path: TypeAlias = Callable[[Engine, Integers], Iterator[Integers]]
_BASES_AT_ONCE = 1 << 15


def by_state(model: Model, asked: bool) -> bool:
    """Whether to report every state, as a model without islands must."""
    return asked or not model.island.any()


def label_names(model: Model, states: bool) -> tuple[str, ...]:
    """What a path's labels are called, in the order of their numbers."""
    return model.states if by_state(model, states) else ("background", "island")


def state_engine(model: Model, threads: int) -> Engine:
    """An engine whose paths are labelled by state number."""
    return Engine(model, threads, np.arange(model.size))


def _runs(path: _Path, engine: Engine, chosen: Integers) -> Iterator[Integers]:
    """An engine numbers only the pieces that it is given. This restores their numbers among all."""
    for runs in path(engine, chosen) if len(chosen) else ():
        runs[:, _PIECE] = chosen[runs[:, _PIECE]]
        yield runs


class StateLookup:
    """Turns a path of classes into a path of states, by reading each context off the sequence.

    Under floors, each piece of a path starts without knowing the bases before it. Its states would
    name a context that is not there.
    """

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
            runs = intervals.split(runs, _BASES_AT_ONCE, runs[:, 0])
            for group in intervals.grouped(runs, _BASES_AT_ONCE):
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


class Walker:
    """Takes paths piece by piece; where the floors fail, among the background states alone."""

    def __init__(self, model: Model, states: bool, threads: int) -> None:
        self._state_lookup = StateLookup.for_model(model) if states else None
        if self._state_lookup:
            self._engine = Engine(model, threads, self._state_lookup.classes)
        else:
            self._engine = state_engine(model, threads) if states else Engine(model, threads)

    @cached_property
    def _background(self) -> Engine:
        model = self._engine.model
        return Engine(model.restricted(~model.island), self._engine.threads, self._engine.labels)

    def pieces(self, batch: Batch) -> Integers:
        """The wanted segments, cut where eligibility changes: (start, end, record, is eligible)."""
        inside = eligible(batch, batch.wanted_segments, self._engine.model, self._engine.threads)
        outside = intervals.subtract(batch.wanted_segments, inside)
        flags = np.repeat([1, 0], [len(inside), len(outside)])
        pieces = np.column_stack((np.concatenate((inside, outside)), flags))
        return batch.touching(pieces[np.argsort(pieces[:, 0])])

    def walk(
        self, batch: Batch, pieces: Integers, path: _Path, tags: Integers
    ) -> Iterator[Integers]:
        """Rows of (start, end, label, the piece's tag), within the batch's window.

        Say that the piece 0-500 fails the floors, and that 500-900 has an island from 600. The two
        engines give the runs 0-500, 500-600 and 600-900, and the first two are then joined.
        """
        by_piece = self._runs_of_both_engines(pieces, path)
        tagged = (np.column_stack((runs[:, :_PIECE], tags[runs[:, _PIECE]])) for runs in by_piece)
        parts: Iterator[Integers] = map(batch.clipped, tagged)
        if self._state_lookup:
            parts = self._state_lookup.state_path(batch, parts)
        with batch.naming_failures():
            yield from intervals.stitched(map(intervals.join_equal, parts))

    def _runs_of_both_engines(self, pieces: Integers, path: _Path) -> Iterator[Integers]:
        """Rows of (start, end, label, piece), in the order of the pieces."""
        is_eligible = pieces[:, _IS_ELIGIBLE] == 1
        inside = _runs(path, self._engine, np.flatnonzero(is_eligible))
        if is_eligible.all():
            return inside
        outside = _runs(path, self._background, np.flatnonzero(~is_eligible))
        return intervals.interleaved(inside, outside, column=_PIECE)

    def best_path(self, batch: Batch) -> Iterator[Integers]:
        """Rows of (start, end, label, 0)."""
        pieces = self.pieces(batch)

        def path(engine: Engine, chosen: Integers) -> Iterator[Integers]:
            return engine.viterbi(batch.symbols, pieces[chosen])

        return self.walk(batch, pieces, path, np.zeros(len(pieces), np.int64))


class Sampler:
    """Draws `count` paths from the posterior, and reports their islands or all their states."""

    def __init__(self, model: Model, count: int, seed: int, states: bool, threads: int) -> None:
        require_whole("the number of paths", count, 1, _MOST_PATHS)
        require_whole("the seed", seed, 0)
        self.model, self.count, self.seed = model, count, seed
        self.states, self.names = by_state(model, states), label_names(model, states)
        self._walker = Walker(model, self.states, threads)

    @property
    def reach(self) -> Reach | None:
        """A path through every state also depends on all of the stretch that fails the floors."""
        return None if self.states else Reach(self.model.floors)

    def sample(self, batch: Batch) -> Iterator[Integers]:
        """Rows of (start, end, label, draw), by record, then draw, then position."""
        pieces = self._walker.pieces(batch)
        if not self.states:
            pieces = pieces[pieces[:, _IS_ELIGIBLE] == 1]
        for chosen, draws in self._turns(pieces):
            for runs in self._draw(batch, chosen, draws):
                yield runs if self.states else runs[runs[:, _LABEL] == 1]

    def _draw(self, batch: Batch, pieces: Integers, draws: Integers) -> Iterator[Integers]:
        # A path depends on its place in the input, not on how the input was divided up.
        place = batch.ordinals[pieces[:, _RECORD]], pieces[:, 0] - batch.origins(pieces)
        seeds = np.column_stack((np.full_like(draws, self.seed), draws, *place)).astype(np.uint64)

        def path(engine: Engine, chosen: Integers) -> Iterator[Integers]:
            return engine.sample(batch.symbols, pieces[chosen], seeds[chosen])

        return self._walker.walk(batch, pieces, path, draws)

    def _turns(self, pieces: Integers) -> Iterator[tuple[Integers, Integers]]:
        """Each piece once for each draw, in the order of the output and in portions."""
        _, firsts, sizes = np.unique(pieces[:, _RECORD], return_index=True, return_counts=True)
        starts = offsets(sizes * self.count)
        for first in range(0, starts[-1], _PIECES_AT_ONCE):
            turns = np.arange(first, min(first + _PIECES_AT_ONCE, starts[-1]))
            records = np.searchsorted(starts, turns, side="right") - 1
            draws, ranks = np.divmod(turns - starts[records], sizes[records])
            chosen = pieces[firsts[records] + ranks]
            for part in intervals.grouped(chosen, _SYMBOLS_AT_ONCE):
                yield chosen[part], draws[part]
