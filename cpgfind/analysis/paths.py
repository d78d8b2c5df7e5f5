"""Whole paths through a model: the best one, or draws from the posterior."""

from collections.abc import Iterator

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, offsets
from cpgfind.core.options import require_range
from cpgfind.genome.batch import Batch
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model

_MOST_PATHS = 10**9
# Bounds on the work handed to the engine at once.
_SEGMENTS_AT_ONCE = 1 << 16
_SYMBOLS_AT_ONCE = 1 << 27


def by_state(model: Model, asked: bool) -> bool:
    """Whether to report every state, as a model without islands must."""
    return asked or not model.island.any()


def label_names(model: Model, states: bool) -> tuple[str, ...]:
    """What a path's labels are called, in the order of their numbers."""
    return model.states if by_state(model, states) else ("background", "island")


def state_engine(model: Model, threads: int) -> Engine:
    """An engine whose paths are labelled by state number."""
    return Engine(model, threads, np.arange(model.size))


def best_path(engine: Engine, batch: Batch) -> Iterator[Integers]:
    """Rows of (start, end, label)."""
    with batch.naming_failures():
        for runs in engine.viterbi(batch.symbols, batch.wanted_segments):
            yield batch.clipped(runs[:, :3])


class Sampler:
    """Draws `count` paths from the posterior, and reports their islands or all their states."""

    def __init__(self, model: Model, count: int, seed: int, states: bool, threads: int) -> None:
        require_range("the number of paths", count, 1, _MOST_PATHS)
        require_range("the seed", seed, 0)
        self.model, self.count, self.seed = model, count, seed
        self.states = by_state(model, states)
        self.names = label_names(model, states)
        self._engine = state_engine(model, threads) if self.states else Engine(model, threads)

    def sample(self, batch: Batch) -> Iterator[Integers]:
        """Rows of (start, end, label, draw), by record, then draw, then position."""
        with batch.naming_failures():
            for segments, draws in self._turns(batch.wanted_segments):
                # A path depends on its place in the input, not on how the input was divided up.
                place = (
                    batch.first_number + segments[:, 2],
                    segments[:, 0] - batch.origins(segments),
                )
                seeds = np.column_stack((np.full_like(draws, self.seed), draws, *place))
                for runs in self._engine.sample(batch.symbols, segments, seeds.astype(np.uint64)):
                    runs[:, 3] = draws[runs[:, 3]]
                    yield batch.clipped(runs if self.states else runs[runs[:, 2] == 1])

    def _turns(self, segments: Integers) -> Iterator[tuple[Integers, Integers]]:
        """Each segment once for each draw, in the order of the output and in portions."""
        _, firsts, sizes = np.unique(segments[:, 2], return_index=True, return_counts=True)
        starts = offsets(sizes * self.count)
        for first in range(0, starts[-1], _SEGMENTS_AT_ONCE):
            turns = np.arange(first, min(first + _SEGMENTS_AT_ONCE, starts[-1]))
            records = np.searchsorted(starts, turns, side="right") - 1
            draws, ranks = np.divmod(turns - starts[records], sizes[records])
            chosen = segments[firsts[records] + ranks]
            for part in intervals.grouped(chosen, _SYMBOLS_AT_ONCE):
                yield chosen[part], draws[part]
