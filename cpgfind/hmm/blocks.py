"""Segments cut into blocks, so that memory stays small and threads can share a segment."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, offsets, sum_by
from cpgfind.core.threads import ordered_map
from cpgfind.errors import ImpossibleSequenceError
from cpgfind.hmm._recurrence import Plan, Steps, Trellis
from cpgfind.hmm.step_tables import StepTables
from cpgfind.hmm.symbols import Symbols

BLOCK_LENGTH = 4096
_MAX_BLOCK_CELLS = 1 << 21
# The work of one call to a kernel, in symbols times live states: enough to hide the cost of the
# call, and little enough for Ctrl-C to be prompt.
TASK_CELLS = 1 << 22
# The columns of the kernels' Block, which ends with `at_true_end`.
_START, _END, _SEGMENT, _SEGMENT_START, _SEGMENT_END, _CHECKPOINT, _AT_TRUE_START = range(7)
_COLUMNS = 8


class Blocks:
    """The blocks of some segments, with the rows of the trellis between them as checkpoints."""

    def __init__(self, tables: StepTables, symbols: Symbols, segments: Integers) -> None:
        symbols.check(segments)
        if symbols.bits != tables.topology.bits or (intervals.lengths(segments) <= 0).any():
            raise ValueError("segments must not be empty, and must be in the model's alphabet")
        self.tables, self.symbols, self.segments = tables, symbols, segments
        usual = min(BLOCK_LENGTH, 1 + _MAX_BLOCK_CELLS // int(tables.topology.widths.max()))
        lengths = intervals.lengths(segments)
        # Viterbi cannot pass over the blocks at its ends, so a short segment gets short blocks.
        sizes = np.clip(lengths // 32, usual // 4 + 1, usual)
        # For a wide model, the square root makes a block about as large as all the checkpoints.
        sizes = np.maximum(
            sizes, np.sqrt(lengths).clip(0, 32 * tables.topology.width).astype(np.int64)
        )
        rows = np.zeros((len(segments), _COLUMNS), np.int64)
        rows[:, _START], rows[:, _END] = segments[:, 0], segments[:, 1]
        rows[:, _SEGMENT_START], rows[:, _SEGMENT_END] = segments[:, 0], segments[:, 1]
        rows[:, _SEGMENT] = np.arange(len(segments))
        if tables.end_weights is not tables.weights:
            rows[:, _AT_TRUE_START:] = symbols.are_true_ends(segments[:, :2])
        is_cut = (lengths > sizes).any()
        self.rows = intervals.split(rows, sizes, segments[:, 0]) if is_cut else rows
        self.longest = int(intervals.lengths(self.rows).max(initial=0))
        self.task_length = max(1, TASK_CELLS // tables.topology.width)

        self._steps, self.scores = Steps(tables), np.empty(len(self.rows))
        checkpoints = offsets(Plan(self._steps, self).checkpoint_widths())
        self.rows[:, _CHECKPOINT] = checkpoints[:-1]
        self.forward_checkpoints, self.backward_checkpoints = np.empty((2, checkpoints[-1] + 1))

    def trellis(self) -> Trellis:
        return Trellis(self._steps, self)

    def _of_segments(self, segments: slice) -> slice:
        return slice(
            *np.searchsorted(self.rows[:, _SEGMENT], [segments.start, segments.stop]).tolist()
        )

    def _whole_segments(self, threads: int) -> list[slice]:
        """The blocks in groups that do not depend on one another, with some for every thread."""
        share = intervals.total(self.segments) // threads + 1
        length = min(self.task_length, max(share, self.task_length // 8))
        return list(map(self._of_segments, intervals.grouped(self.segments, length)))

    def tasks(self, group: slice, length: int) -> list[tuple[int, int]]:
        """A group of blocks in ranges of about `length` symbols."""
        first = group.start or 0
        parts = intervals.grouped(self.rows[group], length)
        return [(first + part.start, first + part.stop) for part in parts]

    def continues(self, block: int) -> bool:
        """Whether a block is not the first of its segment."""
        return bool(self.rows[block, _START] > self.rows[block, _SEGMENT_START])

    def _sweep_forward(self, group: slice) -> None:
        trellis = self.trellis()
        for first, last in self.tasks(group, 8 * self.task_length):
            trellis.sweep_forward(first, last)

    def _sweep_backward(self, group: slice, scoring: bool) -> None:
        trellis = self.trellis()
        for first, last in reversed(self.tasks(group, 8 * self.task_length)):
            trellis.sweep_backward(first, last, scoring)

    def sweep(self, threads: int, forward: bool = False, scoring: bool = False) -> None:
        """Set the backward checkpoints, and the forward ones and the blocks' scores if asked."""
        sweeps: list[Callable[[slice], None]] = [partial(self._sweep_backward, scoring=scoring)]
        sweeps += [self._sweep_forward] * forward
        groups = self._whole_segments(threads)
        jobs = [partial(sweep, group) for group in groups for sweep in sweeps]
        list(ordered_map(lambda job: job(), jobs, threads))

    def segment_scores(self, threads: int, forward: bool = False) -> Floats:
        self.sweep(threads, forward, scoring=True)
        return sum_by(self.rows[:, _SEGMENT], self.scores, len(self.segments))

    def require_alive(self, trellis: Trellis) -> None:
        """Raise the error below if a trellis has met a row without a path."""
        if trellis.dead_end >= 0:
            self.require_possible(self.segment_scores(threads=1))

    def require_possible(self, scores: Floats) -> None:
        """Raise an error that says where the first segment without a path runs out of them."""
        if (scores == -np.inf).any():
            segment = int(scores.argmin())
            group, trellis = self._of_segments(slice(segment, segment + 1)), self.trellis()
            trellis.seek_dead_end(group.start, group.stop)
            last = int(self.segments[segment, 1]) - 1
            at_end = not 0 <= trellis.dead_end <= last
            raise ImpossibleSequenceError(last if at_end else trellis.dead_end, at_end)
