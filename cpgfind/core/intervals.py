"""Arithmetic on half-open intervals, held as rows of (start, end, anything else).

Unless a function says otherwise, the intervals of one array are sorted and do not overlap.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from cpgfind.core.arrays import Flags, Integers, expand, offsets


def between(starts: Integers | list[int], ends: Integers | list[int]) -> Integers:
    return np.column_stack((starts, ends)).astype(np.int64, copy=False)


def lengths(intervals: Integers) -> Integers:
    return intervals[:, 1] - intervals[:, 0]


def total(intervals: Integers) -> int:
    """The sum of the lengths."""
    return int(lengths(intervals).sum())


def locate(intervals: Integers, positions: Integers) -> Integers:
    """The last interval that starts at or before each position."""
    return np.searchsorted(intervals[:, 0], positions, side="right") - 1


def join(intervals: Integers, joins_previous: Flags) -> Integers:
    """Fuse rows; `joins_previous` has a flag for each row after the first."""
    if not joins_previous.any():
        return intervals
    firsts = np.flatnonzero(np.concatenate(([True], ~joins_previous)))
    joined = intervals.take(firsts, axis=0)  # Several times as quick as indexing, for rows.
    joined[:, 1] = np.maximum.reduceat(intervals[:, 1], firsts)
    return joined


def join_equal(runs: Integers) -> Integers:
    """Fuse the rows that touch, and agree in every further column."""
    agrees = runs[1:, 0] == runs[:-1, 1]
    for column in runs.T[2:]:
        agrees &= column[1:] == column[:-1]
    return join(runs, agrees)


def union(intervals: Integers) -> Integers:
    """Tidy intervals that may be unsorted, overlapping, touching or empty."""
    intervals = intervals[lengths(intervals) > 0, :2]
    intervals = intervals[np.argsort(intervals[:, 0], kind="stable")]
    return join(intervals, intervals[1:, 0] <= np.maximum.accumulate(intervals[:-1, 1]))


def widened(intervals: Integers, margin: int) -> Integers:
    """Whatever lies within a margin of the intervals."""
    return union(intervals[:, :2] + np.array([-margin, margin]))


def _reach(intervals: Integers, others: Integers) -> tuple[Integers, Integers]:
    """For each interval, the first of the others that it overlaps and how many it does."""
    firsts = np.searchsorted(others[:, 1], intervals[:, 0], side="right")
    counts = np.searchsorted(others[:, 0], intervals[:, 1], side="left") - firsts
    return firsts, np.where(lengths(intervals) > 0, counts, 0)


def overlaps(intervals: Integers, others: Integers) -> Flags:
    """Whether each interval, in any order, shares a position with one of the others."""
    return _reach(intervals, others)[1] > 0


def intersect(intervals: Integers, others: Integers) -> Integers:
    """The parts of the intervals, in any order, inside the others. Extra columns are kept."""
    firsts, counts = _reach(intervals, others)
    rows, ranks = expand(counts)
    parts, limits = intervals.take(rows, axis=0), others.take(firsts[rows] + ranks, axis=0)
    parts[:, 0] = np.maximum(parts[:, 0], limits[:, 0])
    parts[:, 1] = np.minimum(parts[:, 1], limits[:, 1])
    return parts


def subtract(intervals: Integers, others: Integers) -> Integers:
    """The parts of the intervals, in any order, outside the others. Extra columns are kept."""
    edges = np.concatenate(([0], others[:, :2].ravel(), [np.iinfo(np.int64).max]))
    spaces = edges.reshape(-1, 2)
    return intersect(intervals, spaces[lengths(spaces) > 0])


def split(intervals: Integers, size: int | Integers, origins: Integers) -> Integers:
    """Cut each interval wherever the distance from its origin is a multiple of its `size`."""
    sizes = np.broadcast_to(size, len(intervals))
    firsts = intervals[:, 0] - (intervals[:, 0] - origins) % sizes
    rows, ranks = expand(-((firsts - intervals[:, 1]) // sizes))
    parts, starts = intervals.take(rows, axis=0), firsts[rows] + ranks * sizes[rows]
    parts[:, 0] = np.maximum(parts[:, 0], starts)
    parts[:, 1] = np.minimum(parts[:, 1], starts + sizes[rows])
    return parts


def even_sample(stretches: Integers, longest: int, bases: int) -> Integers:
    """About this many bases, in pieces from all along the stretches."""
    firsts = offsets(-(-lengths(stretches) // longest))  # The number of each one's first piece.
    share = min(1, bases / max(1, total(stretches)))
    # A piece is taken if it brings the running share to a whole number. A genome has too many to
    # try them all, and rounding may put such a piece one to either side of where it is expected.
    expected = np.ceil(np.arange(1, int(firsts[-1] * share) + 1) / share).astype(np.int64) - 1
    tried = np.unique(expected[:, None] + np.array([-1, 0, 1]))
    tried = tried[(tried >= 0) & (tried < firsts[-1])]
    taken = tried[np.floor((tried + 1) * share) > np.floor(tried * share)]
    owners = np.searchsorted(firsts, taken, side="right") - 1
    starts = stretches[owners, 0] + (taken - firsts[owners]) * longest
    return between(starts, np.minimum(starts + longest, stretches[owners, 1]))


def numbered(intervals: Integers) -> Integers:
    """The intervals with their row numbers as a third column, to trace parts back to them."""
    return np.column_stack((intervals[:, :2], np.arange(len(intervals))))


def grouped(intervals: Integers, size: int) -> list[slice]:
    """Consecutive rows in groups of about `size` positions."""
    firsts = np.flatnonzero(np.diff(offsets(lengths(intervals))[:-1] // size, prepend=-1)).tolist()
    return list(map(slice, firsts, [*firsts[1:], len(intervals)]))


def stitched(parts: Iterable[Integers]) -> Iterator[Integers]:
    """Pass on arrays of rows, fusing an interval that was cut between two of them.

    The halves must touch, and agree in every further column.
    """
    held = None
    for rows in filter(len, parts):
        if held is not None:
            if held[-1, 1:].tolist() == [rows[0, 0], *rows[0, 2:]]:
                rows[0, 0], held = held[-1, 0], held[:-1]
            yield held
        held = rows
    if held is not None:
        yield held


def interleaved(
    first: Iterable[Integers], second: Iterable[Integers], column: int
) -> Iterator[Integers]:
    """Merge two streams of arrays whose rows are in order by a column, and share no value of it."""
    ours, theirs = filter(len, first), filter(len, second)
    rows, others = next(ours, None), next(theirs, None)
    while rows is not None and others is not None:
        if rows[-1, column] > others[-1, column]:
            rows, others, ours, theirs = others, rows, theirs, ours
        earlier, others = np.split(others, [np.searchsorted(others[:, column], rows[-1, column])])
        yield np.insert(rows, np.searchsorted(rows[:, column], earlier[:, column]), earlier, axis=0)
        rows = next(ours, None)
    for left, rest in ((rows, ours), (others, theirs)):
        if left is not None:
            yield left
            yield from rest
