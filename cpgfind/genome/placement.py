"""Place a file's intervals on the sequence, and decide which records they apply to."""

import logging
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.options import UNLABELLED_POLICIES, require_choice
from cpgfind.errors import FileError
from cpgfind.formats.interval_reader import IntervalFile
from cpgfind.genome.batch import Batch
from cpgfind.genome.names import NameMatcher

log = logging.getLogger(__name__)

_NEARLY_ALL = 0.8


class Labels(NamedTuple):
    """`rows` holds (start, end, index into the file's columns), in the order of the file."""

    file: IntervalFile
    rows: Integers


class Placer:
    """Puts a file's intervals on each batch in turn. They may pass the end of a `circular` one."""

    def __init__(self, file: IntervalFile, circular: Collection[str] = ()) -> None:
        self.file, sequences = file, file.sequences
        self.names = NameMatcher(file.source, sequences.words, np.bincount(sequences.choices))
        self._is_circular = sequences.map(circular.__contains__, bool)

    def place(self, batch: Batch) -> Integers:
        """Rows of (start, end, index into the file's columns) for the intervals on this batch."""
        file = self.file
        records = self.names.records_in(batch)[file.sequences.choices]
        kept = np.flatnonzero(records >= 0)
        limits = batch.records[records[kept]]
        rows = np.column_stack((file.intervals[kept] + limits[:, :1], kept))
        wraps = self._is_circular[kept] & (rows[:, 0] < limits[:, 1])
        rows[wraps, 1] = np.minimum(rows[wraps, 1], limits[wraps, 1])
        outside = np.flatnonzero(rows[:, 1] > limits[:, 1])
        if len(outside):
            row, length = int(kept[outside[0]]), intervals.lengths(limits)[outside[0]]
            raise FileError(
                file.source,
                f"the interval ends at {file.intervals[row, 1]}, but {file.sequences.at(row)} has "
                f"only {length} bases; is this file for another assembly?",
                int(file.lines[row]),
            )
        return rows

    def conclude(self, noun: str = "intervals") -> None:
        """Once every batch has been seen, say if some or all of the intervals were on none."""
        self.names.require_match()
        self.names.report(noun)


def place(file: IntervalFile, batch: Batch, allow_empty: bool = False) -> Labels:
    """Find the intervals in a batch that is the whole input."""
    if not len(file) and not allow_empty:
        raise FileError(file.source, "the file has no intervals")
    placer = Placer(file)
    rows = placer.place(batch)
    placer.conclude()
    return Labels(file, rows)


def require_one_kind(labels: Labels, batch: Batch) -> None:
    """Refuse a file that divides the sequence into classes, if every row would count as an island.

    Tracks, state paths and segmented methylomes cover nearly everything, under names that recur.
    """
    file, rows = labels
    names = file.names[rows[:, 2]].tolist()
    kinds = list(dict.fromkeys(names))
    records = batch.records[np.unique(intervals.locate(batch.records, rows[:, 0]))]
    if not 1 < len(kinds) < len(names) or len(rows) < 2 * len(records):
        return
    known = intervals.total(intervals.intersect(batch.segments, records))
    if intervals.total(intervals.union(rows)) > _NEARLY_ALL * known:
        raise FileError(
            file.source,
            f"the intervals cover most of the sequence, as {', '.join(kinds[:3])} and the like; "
            "keep only the rows that are islands",
        )


def records_covered(labels: Labels, batch: Batch, policy: str, tolerated: int) -> Flags:
    """The records to use. One without a label may have no islands, or may never have been studied.

    With the policy `auto`, a record that is long enough to expect more than `tolerated` labels and
    has none shows that the labels are partial, and all such records are left out.
    """
    require_choice("`unlabelled`", policy, UNLABELLED_POLICIES)
    labelled = np.zeros(len(batch.records), np.bool_)
    labelled[intervals.locate(batch.records, labels.rows[:, 0])] = True
    others = batch.filled_records[~labelled[batch.filled_records]]
    if not len(others):
        return labelled
    lengths = batch.lengths
    density = len(intervals.union(labels.rows)) / lengths[labelled].sum()
    # Among many records, some long one is bound to go without by chance.
    is_partial = density * lengths[others].max() > tolerated + 2 * np.log(labelled.sum())
    skip = is_partial if policy == "auto" else policy == "skip"
    log.warning(
        "%s: %d of %d sequences have no label; %s (see `unlabelled`)",
        *(labels.file.source, len(others), len(batch.filled_records)),
        "they were left out" if skip else "they were used as background",
    )
    return labelled | (not skip)
