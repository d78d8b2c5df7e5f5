"""Count how often labelled sequence uses each parameter of a model.

Take ACG with the G labelled as an island. The step from C to G is then used once, with background
before it and island after. Of that step's four entries only C- to G+ fits, and gets the count.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers, sum_by
from cpgfind.errors import CpgfindError, FileError
from cpgfind.formats.interval_reader import IntervalFile
from cpgfind.genome.batch import Batch
from cpgfind.genome.placement import Labels
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.hmm.step_tables import StepTables
from cpgfind.hmm.symbols import Symbols
from cpgfind.hmm.topology import Topology

# A label is a state's number or, counting on from the last state, one of these.
_BEGIN, _END, _ISLAND, _BACKGROUND = range(4)
_CELLS_AT_ONCE = 1 << 22


def names_states(file: IntervalFile, model: Model) -> bool:
    return not set(file.names.words).isdisjoint(model.states)


class _Uses(NamedTuple):
    """Parallel columns: a step, the labels before and after it, and how often it occurs so."""

    steps: Integers
    before: Integers
    after: Integers
    times: Integers


def labelled_counts(model: Model, batch: Batch, segments: Integers, labels: Labels) -> Counts:
    """Count the steps whose symbols are all known, where the labels leave one way to make them.

    The steps are the engine's own, so silent states get their share of each.
    """
    tables = StepTables(model, model.island.astype(np.int64), best=False, unknown=True)
    topology, symbols = tables.topology, batch.symbols
    runs = intervals.intersect(_label_runs(model, batch, labels), segments)
    found = (
        *_inner_uses(topology, symbols, segments, runs),
        *_end_uses(model, topology, symbols, segments, runs),
    )
    uses = _Uses(*map(np.concatenate, zip(*found, strict=True)))

    owners, entries = topology.entries_of(uses.steps)
    sources, targets, _ = tables.graph.edges.where(topology.entry_edges[entries].astype(np.int64))
    fits = _fits(model, sources, uses.before[owners]) & _fits(model, targets, uses.after[owners])
    ways = np.bincount(owners[fits], minlength=len(uses.steps))
    _require_one_way(model, uses, ways)
    counted = fits & (ways[owners] == 1)
    times = uses.times[owners[counted]]
    return tables.entry_counts(sum_by(entries[counted], times, len(topology.entry_edges)))


def _inner_uses(
    topology: Topology, symbols: Symbols, segments: Integers, runs: Integers
) -> Iterator[_Uses]:
    """A run's first symbol is reached from the run before, and the rest from the run itself."""
    starts, ends, labels = runs.T
    # Rows of (start, end, label before, label).
    entering = np.column_stack((starts, starts + 1, np.roll(labels, 1), labels))
    staying = np.column_stack((starts + 1, ends, labels, labels))
    rows = np.concatenate((entering[~np.isin(starts, segments[:, 0])], staying))
    word_length = topology.order + 1
    rows = intervals.intersect(rows, symbols.word_ends(segments, word_length))
    shape = (labels.max(initial=0) + 1,) * 2
    pairs, groups = np.unique(np.ravel_multi_index(rows[:, 2:].T, shape), return_inverse=True)

    # Each pair of labels gets a count for every word, so many pairs are taken in portions.
    portion = max(1, _CELLS_AT_ONCE // len(topology.clean_steps))
    for first in range(0, len(pairs), portion):
        is_taken = (first <= groups) & (groups < first + portion)
        taken = np.column_stack((rows[:, :2], groups - first))[is_taken]
        counts = symbols.count_words(taken, word_length, min(portion, len(pairs) - first))
        group, word = np.nonzero(counts)
        before, after = np.unravel_index(pairs[first + group], shape)
        yield _Uses(topology.clean_steps[word], before, after, counts[group, word])


def _end_uses(
    model: Model, topology: Topology, symbols: Symbols, segments: Integers, runs: Integers
) -> Iterator[_Uses]:
    """The steps from Begin into each segment and, if the model has an End, out of it."""
    starts, _, labels = runs[np.isin(runs[:, 0], segments[:, 0])].T
    yield _tallied(topology.opening_steps(symbols.at(starts)), model.size + _BEGIN, labels)
    if model.end is not None:
        _, ends, labels = runs[np.isin(runs[:, 1], segments[:, 1])].T
        last_symbols = symbols.at(ends[:, None] - np.arange(topology.order, 0, -1))
        yield _tallied(topology.closing_steps(last_symbols), labels, model.size + _END)


def _tallied(steps: Integers, before: Integers | int, after: Integers | int) -> _Uses:
    rows = np.column_stack(np.broadcast_arrays(steps, before, after))
    distinct, times = np.unique(rows, axis=0, return_counts=True)
    return _Uses._make((*distinct.T, times))


def _label_runs(model: Model, batch: Batch, labels: Labels) -> Integers:
    """Rows of (start, end, label) that tile the records. What has no label is background."""
    file, rows = labels.file, labels.rows[np.argsort(labels.rows[:, 0], kind="stable")]
    numbers = {"island": model.size + _ISLAND} | {name: n for n, name in enumerate(model.states)}
    kinds = np.full(len(rows), model.size + _ISLAND)
    if names_states(file, model):
        kinds = file.names[rows[:, 2]].map(lambda name: numbers.get(name, -1), int)
        if (kinds < 0).any():
            row = rows[kinds < 0, 2][0]
            message = (
                f"other labels name states of the model, but {file.names.at(row)!r} is not one"
            )
            raise FileError(file.source, message, file.lines[row])
    overlapping = rows[1:, 0] < np.maximum.accumulate(rows[:-1, 1])
    clashing = rows[1:][overlapping & (kinds[1:] != kinds[:-1]), 2]
    if len(clashing):
        message = "the interval overlaps one that names another state"
        raise FileError(file.source, message, file.lines[clashing[0]])
    runs = intervals.join(np.column_stack((rows[:, :2], kinds)), overlapping)
    background = np.full(len(batch.records), model.size + _BACKGROUND)
    rest = intervals.subtract(np.column_stack((batch.records, background)), runs)
    runs = np.concatenate((runs, rest))
    return runs[np.argsort(runs[:, 0])]


def _fits(model: Model, nodes: Integers, labels: Integers) -> Flags:
    kinds = np.append(np.where(model.island, _ISLAND, _BACKGROUND), [_BEGIN, _END]) + model.size
    return (nodes == labels) | (kinds[nodes] == labels)


def _require_one_way(model: Model, uses: _Uses, ways: Integers) -> None:
    """Labels may leave several ways only at an end, and none only from an implied start."""
    from_begin, to_end = uses.before == model.size + _BEGIN, uses.after == model.size + _END
    is_ambiguous = (ways > 1) & ~from_begin & ~to_end
    is_forbidden = (ways == 0) & ~(from_begin & (model.start is None))
    for use in np.flatnonzero(is_ambiguous | is_forbidden)[:1]:
        names = (*model.states, "Begin", "End", "island", "background")
        step = f"from {names[uses.before[use]]} to {names[uses.after[use]]}"
        raise CpgfindError(
            f"the model has several ways to go {step}; name states in BED column 4"
            if ways[use]
            else f"the labels go {step} on a symbol where the model does not allow it"
        )
