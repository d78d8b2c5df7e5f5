"""The island probability along a batch: as runs of rounded values, as bins, or as means."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from cpgfind.analysis import _levels
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, offsets, sum_by
from cpgfind.core.options import require_range
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import eligible
from cpgfind.hmm.engine import Engine


@dataclass(frozen=True)
class TrackOptions:
    precision: int = 3
    bin_size: int = 1

    def __post_init__(self) -> None:
        require_range("the precision", self.precision, 0, 15)
        require_range("the bin size", self.bin_size, 1)


def level_runs(pieces: Integers, values: Floats, scale: float = 1) -> Integers:
    """Rows of (start, end, rounded value times scale), given a value for each position."""
    if len(values) != intervals.total(pieces) or (intervals.lengths(pieces) < 1).any():
        raise ValueError("each position of the pieces needs one value")
    pieces = intervals.join(pieces[:, :2], pieces[1:, 0] == pieces[:-1, 1])
    runs = np.empty((len(values), 3), np.int64)
    return runs[: _levels.find_runs(np.ascontiguousarray(pieces), values, scale, runs)].copy()


def _eligible(engine: Engine, batch: Batch, segments: Integers) -> Integers:
    return eligible(batch, segments, engine.model, engine.threads)


def track(engine: Engine, batch: Batch, options: TrackOptions) -> Iterator[Integers]:
    """Rows of (start, end, probability in units of the last decimal), equal neighbours merged."""
    scale, size = 10.0**options.precision, options.bin_size
    around = batch.widened(size - 1)
    stretches = around.touching(_eligible(engine, batch, batch.wanted_segments))
    with batch.naming_failures():
        if size == 1:
            summarise = partial(level_runs, scale=scale)
            runs = engine.posterior(batch.symbols, stretches, summarise, batch.wanted, 0.5 / scale)
        else:
            bins = _bin_means(engine, around, stretches, size)
            runs = (_valued(places, means * scale + 0.5) for places, means in bins)
        rest = intervals.subtract(
            around.clipped(batch.wanted_segments), intervals.union(_to_bins(batch, stretches, size))
        )
        runs = intervals.interleaved(runs, [_valued(rest, np.zeros(len(rest)))], column=0)
        yield from map(batch.clipped, intervals.stitched(map(intervals.join_equal, runs)))


def _valued(places: Integers, values: Floats) -> Integers:
    return np.column_stack((places[:, :2], values.astype(np.int64)))


def _to_bins(batch: Batch, rows: Integers, size: int) -> Integers:
    """Widen intervals to whole bins, which count from the start of a record and stop at gaps."""
    origins = batch.origins(rows)
    limits = batch.segments[intervals.locate(batch.segments, rows[:, 0])]
    starts = rows[:, 0] - (rows[:, 0] - origins) % size
    ends = rows[:, 1] + (origins - rows[:, 1]) % size
    return intervals.between(np.maximum(starts, limits[:, 0]), np.minimum(ends, limits[:, 1]))


def _bin_means(
    engine: Engine, batch: Batch, stretches: Integers, size: int
) -> Iterator[tuple[Integers, Floats]]:
    """The bins that the stretches reach into, with their mean probability."""

    def partial_sums(pieces: Integers, values: Floats) -> tuple[Integers, Floats]:
        whole = _to_bins(batch, pieces, size)
        parts = intervals.split(np.column_stack((pieces, whole)), size, batch.origins(pieces))
        sums = np.add.reduceat(values, offsets(intervals.lengths(parts))[:-1])
        # A part at either end of its piece has the rest of its bin outside.
        at_end = parts[:, :2] == pieces[intervals.locate(pieces, parts[:, 0])]
        return np.where(at_end, parts[:, 2:], parts[:, :2]), sums

    bins, sums = np.empty((0, 2), np.int64), np.empty(0)
    for parts, part_sums in engine.posterior(batch.symbols, stretches, partial_sums, batch.wanted):
        # The last bin is held back, since the next piece may add to it.
        bins, sums = np.concatenate((bins[-1:], parts)), np.concatenate((sums[-1:], part_sums))
        firsts = np.flatnonzero(np.diff(bins[:, 0], prepend=-1))
        bins, sums = bins[firsts], np.add.reduceat(sums, firsts)
        yield bins[:-1], sums[:-1] / intervals.lengths(bins[:-1])
    yield bins[-1:], sums[-1:] / intervals.lengths(bins[-1:])


def _with_shifts(pieces: Integers) -> Integers:
    """Add a column that turns a position in each piece into an index of the pieces' values."""
    return np.column_stack((pieces, offsets(intervals.lengths(pieces))[:-1] - pieces[:, 0]))


def mean_posterior(engine: Engine, batch: Batch, stretches: Integers) -> Floats:
    """The mean island probability of each stretch."""

    def partial_sums(pieces: Integers, values: Floats) -> tuple[Integers, Floats]:
        parts = intervals.intersect(_with_shifts(pieces), stretches)
        edges = (parts[:, :2] + parts[:, 2:]).ravel()
        return parts[:, 0], np.add.reduceat(np.append(values, 0), edges)[::2]

    segments = batch.segments[intervals.overlaps(batch.segments, stretches)]
    segments = _eligible(engine, batch, segments)
    segments = segments[intervals.overlaps(segments, stretches)]
    found = [(np.empty(0, np.int64), np.empty(0))]
    found += engine.posterior(batch.symbols, segments, partial_sums, stretches)
    starts, sums = map(np.concatenate, zip(*found, strict=True))
    totals = sum_by(intervals.locate(stretches, starts), sums, len(stretches))
    return totals / intervals.lengths(stretches)


def by_base(engine: Engine, batch: Batch) -> Iterator[tuple[str, Floats]]:
    """For each wanted record or region, the name and the probability of each base; NaN in gaps."""
    spans = batch.clipped(intervals.numbered(batch.records)[batch.filled_records])
    # The spans lie end to end in `values`, whose pages cost nothing until they are written to.
    bounds, shifted = offsets(intervals.lengths(spans)), _with_shifts(spans[:, :2])
    values = np.zeros(bounds[-1])
    for start, end, shift in intervals.subtract(shifted, batch.segments).tolist():
        values[start + shift : end + shift] = np.nan

    def store(pieces: Integers, found: Floats) -> None:
        parts = intervals.intersect(_with_shifts(pieces), spans)
        targets = shifted[intervals.locate(spans, parts[:, 0]), 2]
        for start, end, source, target in np.column_stack((parts, targets)).tolist():
            values[start + target : end + target] = found[start + source : end + source]

    stretches = batch.touching(_eligible(engine, batch, batch.wanted_segments))
    with batch.naming_failures():
        list(engine.posterior(batch.symbols, stretches, store, batch.wanted))
    for record, (start, end) in zip(spans[:, 2].tolist(), pairwise(bounds.tolist()), strict=True):
        yield batch.names[record], values[start:end]
