"""Training on labels: the discriminative fit, and plain counts."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.errors import CpgfindError
from cpgfind.genome import placement
from cpgfind.hmm import chains
from cpgfind.hmm.model import Model
from cpgfind.training import counts, discriminative, held_out, island_checks, updates
from cpgfind.training.completeness import check_labels
from cpgfind.training.examples import Teacher
from cpgfind.training.lowered_floors import with_room_for
from cpgfind.training.settings import smoothing
from cpgfind.training.task import Task, Trained

log = logging.getLogger(__name__)

# Leaving out some true background does little harm, and taking in unlabelled islands does much.
_TOLERATED_MISSING_LABELS = 3
# A fit also learns the quirks of its labels. Unless it beats the mean of itself and its start by
# more than this in F1, that mean does better on other chromosomes.
_SMALL_GAIN = 0.05


def _placed(task: Task) -> Iterator[tuple[placement.Labels, Teacher]]:
    """Each file's labels. It speaks for the records that it is taken to cover."""
    batch, policy = task.batch, task.options.unlabelled or "auto"
    for file in task.options.labels or ():
        labels = placement.place(file, batch)
        used = placement.records_covered(labels, batch, policy, _TOLERATED_MISSING_LABELS)
        # No floors could reach a label on a contaminant, or in a gap, so it must not lower them.
        regions = intervals.union(labels.rows)
        regions = regions[intervals.overlaps(regions, batch.segments)]
        if not len(regions):
            raise CpgfindError(f"every interval of {file.source} lies in a gap, or is left out")
        yield labels, Teacher(regions, batch.segments[used[batch.segments[:, 2]]])


def _pooled(task: Task, teachers: Iterable[Teacher]) -> Teacher:
    regions, scope = (
        intervals.union(np.concatenate([rows[:, :2] for rows in each]))
        for each in zip(*teachers, strict=True)
    )
    return Teacher(regions, intervals.intersect(task.batch.segments, scope))


def _account(regions: Integers) -> dict[str, Any]:
    return {"labels": {"regions": len(regions), "bases": intervals.total(regions)}}


def count(task: Task) -> Trained:
    files = list(_placed(task))
    regions, segments = _pooled(task, (teacher for _, teacher in files))
    for labels, teacher in files:
        if chains.shape_of(task.start) and not counts.names_states(labels.file, task.start):
            advice = (
                "Counts take the rest for background, which `method='discriminative'` would not"
            )
            check_labels(task, teacher, labels.file.source, advice)
    start = with_room_for(task, regions)
    extra, smoothed = smoothing(start, task.options)
    found = (counts.labelled_counts(start, task.batch, own.scope, labels) for labels, own in files)
    model = updates.update_all(start, reduce(updates.add, found, extra))
    return Trained(model, segments, _account(regions) | smoothed)


def discriminate(task: Task) -> Trained:
    from_reads = _teachers_from_reads(task)
    teachers = [*_teachers_from_files(task), *from_reads]
    blocks = held_out.held_out_blocks(task.batch.segments, from_reads)
    unseen = intervals.widened(blocks, discriminative.CONTEXT)
    teachers = [teacher.without(unseen) for teacher in teachers]
    pooled = _pooled(task, teachers)

    start = with_room_for(task, pooled.regions)
    if task.options.model is None:  # Calls could not match labels that the filter would drop.
        half_a_label = int(np.median(intervals.lengths(pooled.regions))) // 2
        start = replace(start, min_length=min(start.min_length, half_a_label))
    model, figure = _fit(task._replace(start=start), teachers, pooled)
    log.info("mean F1 on the training labels: %.3f", figure)
    account: dict[str, Any] = dict(zip(("classes", "order"), task.options.shape, strict=True))
    account |= _account(pooled.regions) | {"mean_f1_on_training_labels": round(figure, 4)}
    if from_reads:
        account |= held_out.compare(task, model, from_reads, blocks)
    return Trained(model, pooled.scope, account)


def _fit(task: Task, teachers: list[Teacher], pooled: Teacher) -> tuple[Model, float]:
    """The model, and its mean F1 on the labels."""
    segments = task.batch.segments[intervals.overlaps(task.batch.segments, pooled.scope)]
    fitted = discriminative.fit(task, teachers, task.keeps_weights)
    calls = task.calls(fitted, segments)
    island_checks.require_better_than_chance(calls, pooled)
    figure = held_out.mean_f1(task, calls, pooled)
    if task.keeps_weights:
        mean = discriminative.halfway(task, fitted, segments)
        mean_figure = held_out.mean_f1(task, task.calls(mean, segments), pooled)
        if mean_figure > figure - _SMALL_GAIN:
            return mean, mean_figure
    return fitted, figure


def _teachers_from_files(task: Task) -> Iterator[Teacher]:
    for labels, teacher in _placed(task):
        source = labels.file.source
        island_checks.require_islands(task.batch.symbols, teacher, f"{source}: the labels")
        advice = "Islands without a label are left out, and not taught as background"
        yield teacher.without(check_labels(task, teacher, source, advice))


def _teachers_from_reads(task: Task) -> list[Teacher]:
    reads = task.options.methylation
    teachers = reads(task.options.layout, task.batch, task.threads) if reads else []
    for teacher in teachers:
        if not len(teacher.regions):
            raise CpgfindError("the reads show no unmethylated region to learn from")
        island_checks.require_islands(task.batch.symbols, teacher, "the unmethylated regions")
    return teachers
