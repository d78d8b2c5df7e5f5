"""The island probability along a batch: as runs of rounded values, as bins, or as means."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cpgfind.analysis import _levels
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, offsets, sum_by
from cpgfind.core.options import require_range
from cpgfind.genome.batch import Batch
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
    if len(values) != intervals.lengths(pieces).sum() or (intervals.lengths(pieces) < 1).any():
        raise ValueError("each position of the pieces needs one value")
    pieces = intervals.join(pieces[:, :2], pieces[1:, 0] == pieces[:-1, 1])
    runs = np.empty((len(values), 3), np.int64)
    return runs[: _levels.find_runs(np.ascontiguousarray(pieces), values, scale, runs)].copy()


def track(engine: Engine, batch: Batch, options: TrackOptions) -> Iterator[Integers]:
    """Rows of (start, end, probability in units of the last decimal), equal neighbours merged."""
    scale = 10.0**options.precision
    with batch.naming_failures():
        if options.bin_size == 1:
            runs = engine.posterior(
                batch.symbols,
                batch.wanted_segments,
                lambda pieces, values: level_runs(pieces, values, scale),
                batch.window,
                negligible=0.5 / scale,
            )
        else:
            bins = bin_means(engine, batch, options.bin_size)
            runs = (_rounded_bins(places, means * scale) for places, means in bins)
        yield from map(batch.clipped, intervals.stitched(runs))


def track_rows(
    engine: Engine, batches: Iterable[Batch], options: TrackOptions
) -> Iterator[Integers]:
    """Rows of (number of the record in the input, start, end, probability in rounding units)."""
    for batch in batches:
        for runs in track(engine, batch, options):
            sequences, starts, ends = batch.places(runs)
            yield np.column_stack(
                (sequences.choices + batch.first_number, starts, ends, runs[:, 2])
            )


def _rounded_bins(bins: Integers, means: Floats) -> Integers:
    runs = np.column_stack((bins[:, :2], (means + 0.5).astype(np.int64)))
    return intervals.join(runs, (runs[1:, 0] == runs[:-1, 1]) & (runs[1:, 2] == runs[:-1, 2]))


def bin_means(engine: Engine, batch: Batch, size: int) -> Iterator[tuple[Integers, Floats]]:
    """Bins counted from the start of each record and cut at gaps, with their mean probability."""

    def partial_sums(pieces: Integers, values: Floats) -> tuple[Integers, Floats]:
        origins = batch.origins(pieces)
        parts = intervals.split(np.column_stack((pieces, origins)), size, origins)
        return parts, np.add.reduceat(values, offsets(intervals.lengths(parts))[:-1])

    bins, sums = np.empty((0, 3), np.int64), np.empty(0)
    for parts, part_sums in engine.posterior(
        batch.symbols, batch.wanted_segments, partial_sums, batch.widened(size).window
    ):
        # The last bin is held back, since the next piece may add to it.
        bins, sums = np.concatenate((bins[-1:], parts)), np.concatenate((sums[-1:], part_sums))
        same_bin = (bins[1:, 0] == bins[:-1, 1]) & ((bins[1:, 0] - bins[1:, 2]) % size != 0)
        bins = intervals.join(bins, same_bin)
        sums = np.add.reduceat(sums, np.flatnonzero(np.append(True, ~same_bin)))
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
    found = [(np.empty(0, np.int64), np.empty(0))]
    found += engine.posterior(batch.symbols, segments, partial_sums, stretches)
    starts, sums = map(np.concatenate, zip(*found, strict=True))
    totals = sum_by(intervals.locate(stretches, starts), sums, len(stretches))
    return totals / intervals.lengths(stretches)


def probabilities(engine: Engine, batch: Batch) -> Iterator[tuple[str, Floats]]:
    """Each wanted record's name, and its probability at every wanted position; NaN in gaps."""
    spans = batch.clipped(intervals.numbered(batch.records)[batch.filled_records])
    if not len(spans):
        return
    first = int(spans[0, 0])
    values = np.full(spans[-1, 1] - first, np.nan)

    def store(pieces: Integers, found: Floats) -> None:
        for start, end, shift in batch.clipped(_with_shifts(pieces)).tolist():
            values[start - first : end - first] = found[start + shift : end + shift]

    with batch.naming_failures():
        list(engine.posterior(batch.symbols, batch.wanted_segments, store, batch.window))
    for start, end, record in spans.tolist():
        yield batch.names[record], values[start - first : end - first]
