"""Simulated records, with the true labels."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cpgfind.analysis.paths import by_state, label_names
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, offsets
from cpgfind.core.options import require_range, require_whole
from cpgfind.core.tables import Table, Text
from cpgfind.hmm.generate import generate
from cpgfind.hmm.model import Model

log = logging.getLogger(__name__)

DEFAULT_LENGTH = 100_000
# A model with `end` decides its own lengths, but may have states that never lead there.
_LONGEST_UNLESS_TOLD = 100_000_000


@dataclass(frozen=True)
class SimulationOptions:
    length: int | None = None
    count: int = 1
    seed: int = 0
    states: bool = False  # Label every run by its state, instead of labelling islands.

    def __post_init__(self) -> None:
        require_range("the length", self.length, 1)
        require_whole("the count", self.count, 1)
        require_whole("the seed", self.seed, 0)


class Simulated(NamedTuple):
    """Records are numbered from 1. A run of one label is reported once it has closed."""

    pieces: Integers  # (start, end, record)
    letters: bytes
    labels: Table  # The columns of BED4.


def record_name(number: int) -> str:
    return f"sequence_{number}"


def simulate(model: Model, options: SimulationOptions) -> Iterator[Simulated]:
    longest = options.length or (DEFAULT_LENGTH if model.end is None else _LONGEST_UNLESS_TOLD)
    # Runs that are not reported get the label -1.
    is_detailed = by_state(model, options.states)
    labels = np.arange(model.size) if is_detailed else np.where(model.island, 1, -1)
    names = label_names(model, options.states)
    alphabet = np.frombuffer(model.alphabet.encode(), np.uint8)
    record, cut, open_run = 0, 0, np.empty((0, 4), np.int64)
    for pieces, states, symbols in generate(model, options.count, longest, options.seed):
        pieces = np.column_stack((pieces, record + np.cumsum(pieces[:, 0] == 0)))
        record, cut = int(pieces[-1, 2]), cut + int((pieces[:, 1] == longest).sum())
        runs = np.concatenate((open_run, _runs(pieces, labels[states])))
        runs = intervals.join(runs, (runs[1:, 2:] == runs[:-1, 2:]).all(axis=1))
        runs, open_run = runs[:-1], runs[-1:]
        yield Simulated(pieces, alphabet[symbols].tobytes(), _table(runs, names))
    yield Simulated(np.empty((0, 3), np.int64), b"", _table(open_run, names))
    # Where the start is the user's own, it says nothing of how often islands are entered.
    is_typical = model.start is None or model.factors is not None
    if is_typical and 0 < model.initial[model.island].sum() * longest * options.count < 0.01:
        log.warning("this model all but never enters an island; it may be one made for decoding")
    if cut and model.end is not None:
        log.warning("%d sequences reached %d symbols, and were stopped there", cut, longest)


def _runs(pieces: Integers, labels: Integers) -> Integers:
    bounds = offsets(intervals.lengths(pieces))
    is_first = np.append(True, labels[1:] != labels[:-1])
    is_first[bounds[:-1]] = True
    firsts = np.flatnonzero(is_first)
    owners = np.searchsorted(bounds, firsts, side="right") - 1
    starts = firsts - bounds[owners] + pieces[owners, 0]
    ends = starts + np.diff(firsts, append=len(labels))
    return np.column_stack((starts, ends, pieces[owners, 2], labels[firsts]))


def _table(runs: Integers, names: Sequence[str]) -> Table:
    starts, ends, records, labels = runs[runs[:, 3] >= 0].T
    numbers, choices = np.unique(records, return_inverse=True)
    sequences = Text(list(map(record_name, numbers.tolist())), choices)
    return {"chrom": sequences, "start": starts, "end": ends, "name": Text(names, labels)}
