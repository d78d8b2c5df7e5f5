"""Training on labels: the discriminative fit, and plain counts."""

import logging
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from cpgfind.analysis import evaluation
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import DEFAULT_MODEL
from cpgfind.errors import CpgfindError
from cpgfind.formats.interval_reader import IntervalFile
from cpgfind.genome import placement
from cpgfind.model_file.catalog import load_model
from cpgfind.training import counts, discriminative, updates, usefulness
from cpgfind.training.examples import Teacher
from cpgfind.training.lowering import with_room_for
from cpgfind.training.settings import is_tuned, smoothing
from cpgfind.training.task import Task, Trained

log = logging.getLogger(__name__)

# Leaving out some true background does little harm, and taking in unlabelled islands does much.
_TOLERATED_MISSING_LABELS = 3
# So few labels cannot outweigh a starting model that finds several times as many islands.
_FEW_LABELS, _MOST_CALLS_PER_LABEL = 200, 3


class _Labelled(NamedTuple):
    """Each file's labels with the segments that it speaks for, and all of them together."""

    files: list[tuple[placement.Labels, Integers]]
    regions: Integers
    segments: Integers

    @property
    def account(self) -> dict[str, Any]:
        bases = intervals.total(self.regions)
        return {"labels": {"regions": len(self.regions), "bases": bases}}


def _place(task: Task) -> _Labelled:
    batch, policy = task.batch, task.options.unlabelled or "auto"

    def place(file: IntervalFile) -> tuple[placement.Labels, Integers]:
        labels = placement.place(file, batch)
        used = placement.records_covered(labels, batch, policy, _TOLERATED_MISSING_LABELS)
        if not intervals.overlaps(labels.rows, batch.segments).any():
            raise CpgfindError(f"every interval of {file.source} lies in a gap, or is left out")
        return labels, batch.segments[used[batch.segments[:, 2]]]

    files = list(map(place, task.options.labels or ()))
    regions = intervals.union(np.concatenate([labels.rows for labels, _ in files]))
    # No floors could reach a label on a contaminant, or in a gap, so it must not lower them.
    regions = regions[intervals.overlaps(regions, batch.segments)]
    return _Labelled(files, regions, np.unique(np.concatenate([s for _, s in files]), axis=0))


def count(task: Task) -> Trained:
    labelled = _place(task)
    start = with_room_for(task, labelled.regions)
    extra, smoothed = smoothing(start, task.options)
    found = (
        counts.labelled_counts(start, task.batch, segments, labels)
        for labels, segments in labelled.files
    )
    model = updates.update_all(start, reduce(updates.add, found, extra))
    return Trained(model, labelled.segments, labelled.account | smoothed)


def discriminate(task: Task) -> Trained:
    labelled = _place(task)
    symbols, (files, regions, segments) = task.batch.symbols, labelled
    teachers = [Teacher(intervals.union(labels.rows), scope) for labels, scope in files]
    for (labels, _), teacher in zip(files, teachers, strict=True):
        title = f"{labels.file.source}: the labels"
        usefulness.require_islands(symbols, teacher.scope, teacher.regions, title)
        if not task.options.from_scratch:
            _require_enough(task, teacher, title)

    start = with_room_for(task, regions)
    if task.options.model is None:  # Calls could not match labels that the filter would drop.
        half_a_label = int(np.median(intervals.lengths(regions))) // 2
        start = replace(start, min_length=min(start.min_length, half_a_label))
    from_start = is_tuned(start) and not task.options.from_scratch
    model = discriminative.fit(task._replace(start=start), teachers, from_start)

    calls = task.calls(model, segments)
    usefulness.require_better_than_chance(calls, regions, segments)
    figure = evaluation.Truth(symbols, regions).accuracy(calls).mean_f1
    log.info("mean F1 on the training labels: %.3f", figure)
    shape = dict(zip(("classes", "order"), task.options.shape, strict=True))
    account = shape | labelled.account | {"mean_f1_on_training_labels": round(figure, 4)}
    return Trained(model, segments, account)


def _require_enough(task: Task, teacher: Teacher, title: str) -> None:
    """Whatever has no label is taught as background, so a few examples would do harm."""
    labels = len(teacher.regions)
    if labels < _FEW_LABELS:
        judge = task.start if is_tuned(task.start) else load_model(DEFAULT_MODEL)
        calls = len(task.calls(judge, teacher.scope))
        if calls > _MOST_CALLS_PER_LABEL * (labels + 3):
            raise CpgfindError(
                f"{title} look incomplete: there are {labels} where {judge.name or 'the start'} "
                f"finds {calls:,} islands; give only the sequence in which every island is labelled"
            )
