"""Place labelled intervals on a batch, and decide which records they speak for."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.options import UNLABELLED_POLICIES, require_choice
from cpgfind.errors import FileError
from cpgfind.formats.interval_reader import LabelFile
from cpgfind.genome.batch import Batch

log = logging.getLogger(__name__)

_NEARLY_ALL = 0.8


class Labels(NamedTuple):
    """`rows` holds (start, end, index into the file's columns), in the order of the file."""

    file: LabelFile
    rows: Integers


def place_on_any(file: LabelFile, batch: Batch) -> Integers:
    """Rows of (start, end, index into the file's columns) for the intervals on this batch."""
    records = np.array([batch.numbers.get(name, -1) for name in file.sequences], np.int64)
    kept = np.flatnonzero(records >= 0)
    limits = batch.records[records[kept]]
    rows = np.column_stack((file.intervals[kept] + limits[:, :1], kept))
    outside = np.flatnonzero(rows[:, 1] > limits[:, 1])
    if len(outside):
        row, length = kept[outside[0]], intervals.lengths(limits)[outside[0]]
        raise FileError(
            file.source,
            f"the interval ends at {file.intervals[row, 1]}, but {file.sequences[row]} has only "
            f"{length} bases; is this file for another assembly?",
            file.lines[row],
        )
    return rows


def require_shared_name(file: LabelFile, names: Sequence[str]) -> None:
    if file.sequences and set(file.sequences).isdisjoint(names):
        theirs, ours = (", ".join(list(dict.fromkeys(n))[:3]) for n in (file.sequences, names))
        message = f"no sequence name matches: this file has {theirs}, but the sequences are {ours}"
        raise FileError(file.source, message)


def place(file: LabelFile, batch: Batch, allow_empty: bool = False) -> Labels:
    """Find the intervals in a batch that is the whole input, and say if some are elsewhere."""
    if not file.sequences and not allow_empty:
        raise FileError(file.source, "the file has no intervals")
    require_shared_name(file, [*batch.names, *batch.aliases])
    rows = place_on_any(file, batch)
    if len(rows) < len(file.sequences):
        log.warning(
            "%s: used %d of %d intervals; the others are on sequences that are not in the input",
            *(file.source, len(rows), len(file.sequences)),
        )
    return Labels(file, rows)


def require_one_kind(labels: Labels, batch: Batch) -> None:
    """Refuse a file that divides the sequence into classes, if every row would count as an island.

    Tracks, state paths and segmented methylomes cover nearly everything, under names that recur.
    """
    file, rows = labels
    names = [file.names[row] for row in rows[:, 2].tolist()]
    kinds = list(dict.fromkeys(names))
    records = batch.records[np.unique(intervals.locate(batch.records, rows[:, 0]))]
    if not 1 < len(kinds) < len(names) or len(rows) < 2 * len(records):
        return
    known = intervals.lengths(intervals.intersect(batch.segments, records)).sum()
    if intervals.lengths(intervals.union(rows)).sum() > _NEARLY_ALL * known:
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
    others = int((~labelled[batch.filled_records]).sum())
    if not others:
        return labelled
    lengths = intervals.lengths(batch.records)
    density = len(intervals.union(labels.rows)) / lengths[labelled].sum()
    # Among many records, some long one is bound to go without by chance.
    is_partial = density * lengths[~labelled].max() > tolerated + 2 * np.log(labelled.sum())
    skip = is_partial if policy == "auto" else policy == "skip"
    log.warning(
        "%s: %d of %d sequences have no label; %s (see `unlabelled`)",
        *(labels.file.source, others, len(batch.filled_records)),
        "they were left out" if skip else "they were used as background",
    )
    return labelled | (not skip)
