"""Count how often labelled sequence uses each parameter of a model."""

from itertools import pairwise

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers, sum_by
from cpgfind.errors import CpgfindError, FileError
from cpgfind.formats.interval_reader import LabelFile
from cpgfind.genome.batch import Batch
from cpgfind.genome.placement import Labels
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.hmm.step_tables import StepTables

# A label is a state's number or, counting on from the last state, one of these.
_BEGIN, _END, _ISLAND, _BACKGROUND = range(4)
_CELLS_AT_ONCE = 1 << 22


def names_states(file: LabelFile, model: Model) -> bool:
    return not set(file.names).isdisjoint(model.states)


def labelled_counts(model: Model, batch: Batch, segments: Integers, labels: Labels) -> Counts:
    """Count the steps whose symbols are all known, where the labels leave one way to make them.

    The steps are the engine's own, so silent states get their share of each.
    """
    tables = StepTables(model, model.island.astype(np.int64), best=False, unknown=True)
    topology, symbols = tables.topology, batch.symbols
    runs = intervals.intersect(_label_runs(model, batch, labels), segments)
    starts, ends = np.isin(runs[:, 0], segments[:, 0]), np.isin(runs[:, 1], segments[:, 1])

    # Rows of (start, end, label before, label): a run's first position, and then the rest of it.
    firsts = np.column_stack((runs[:, 0], runs[:, 0] + 1, np.roll(runs[:, 2], 1), runs[:, 2]))
    rests = np.column_stack((runs[:, 0] + 1, runs[:, 1], runs[:, 2], runs[:, 2]))
    length = topology.order + 1
    rows = np.concatenate((firsts[~starts], rests))
    rows = intervals.intersect(rows, symbols.word_ends(segments, length))
    pairs, groups = np.unique(rows[:, 2] * (model.size + 4) + rows[:, 3], return_inverse=True)
    uses = []
    size = max(1, _CELLS_AT_ONCE // len(topology.clean_steps))
    for low, high in pairwise([*range(0, len(pairs), size), len(pairs)]):
        part = np.column_stack((rows[:, :2], groups - low))[(low <= groups) & (groups < high)]
        counts = symbols.count_words(part, length, high - low)
        group, word = np.nonzero(counts)
        labelled = np.divmod(pairs[low + group], model.size + 4)
        uses.append(np.column_stack((topology.clean_steps[word], *labelled, counts[group, word])))

    opening, closing = runs[starts], runs[ends]
    steps = topology.opening_steps(symbols.at(opening[:, 0]))
    uses.append(_single_uses(steps, np.full(len(steps), model.size + _BEGIN), opening[:, 2]))
    if model.end is not None:
        steps = topology.closing_steps(
            symbols.at(closing[:, 1:2] - np.arange(topology.order, 0, -1))
        )
        uses.append(_single_uses(steps, closing[:, 2], np.full(len(steps), model.size + _END)))
    steps, before, after, times = np.concatenate(uses).T

    owners, entries = topology.entries_of(steps)
    sources, targets = (nodes[topology.entry_edges[entries]] for nodes in tables.graph.edges[:2])
    fits = _fits(model, sources, before[owners]) & _fits(model, targets, after[owners])
    ways = np.bincount(owners[fits], minlength=len(steps))
    is_inner = (before != model.size + _BEGIN) & (after != model.size + _END)
    is_binding = (before != model.size + _BEGIN) | (model.start is not None)
    is_unfit = (ways > 1) & is_inner | (ways == 0) & is_binding
    if is_unfit.any():
        use = is_unfit.argmax()
        raise _unfit(model, before[use], after[use], ways[use])
    fits &= ways[owners] == 1
    return tables.entry_counts(
        sum_by(entries[fits], times[owners[fits]].astype(float), len(topology.entry_edges))
    )


def _single_uses(steps: Integers, before: Integers, after: Integers) -> Integers:
    rows, times = np.unique(np.column_stack((steps, before, after)), axis=0, return_counts=True)
    return np.column_stack((rows, times))


def _label_runs(model: Model, batch: Batch, labels: Labels) -> Integers:
    """Rows of (start, end, label) that tile the records. What has no label is background."""
    file, rows = labels.file, labels.rows[np.argsort(labels.rows[:, 0], kind="stable")]
    numbers = {"island": model.size + _ISLAND} | {name: n for n, name in enumerate(model.states)}
    kinds = np.full(len(rows), model.size + _ISLAND)
    if names_states(file, model):
        kinds = np.array([numbers.get(name, -1) for name in file.names])[rows[:, 2]]
        if (kinds < 0).any():
            row = rows[kinds < 0, 2][0]
            message = f"other labels name states of the model, but {file.names[row]!r} is not one"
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


def _unfit(model: Model, before: int, after: int, ways: int) -> CpgfindError:
    names = (*model.states, "Begin", "End", "island", "background")
    step = f"from {names[before]} to {names[after]}"
    if ways:
        return CpgfindError(f"the model has several ways to go {step}; name states in BED column 4")
    return CpgfindError(f"the labels go {step} on a symbol where the model does not allow it")
