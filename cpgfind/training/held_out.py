"""Keep part of the genome from the fit, and compare the new model with its start there."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from cpgfind.analysis.evaluation import Truth
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.hmm.model import Model
from cpgfind.training.examples import Teacher
from cpgfind.training.task import Task

log = logging.getLogger(__name__)

_BLOCK, _ONE_IN = 100_000, 8


def held_out_blocks(segments: Integers, teachers: Sequence[Teacher]) -> Integers:
    """Spread along the input. None, unless a teacher has regions that are well clear of them."""
    blocks = intervals.split(segments, _BLOCK, np.zeros(1, np.int64))
    blocks = blocks[blocks[:, 0] // _BLOCK % _ONE_IN == _ONE_IN // 2]
    near = intervals.widened(blocks, _BLOCK)
    return blocks if any(len(each.without(near).regions) for each in teachers) else blocks[:0]


def mean_f1(task: Task, calls: Integers, teacher: Teacher) -> float:
    """Judged only where the teacher knows."""
    truth = Truth(task.batch.symbols, teacher.regions)
    return truth.accuracy(intervals.intersect(calls, teacher.scope)).mean_f1


def compare(
    task: Task, model: Model, teachers: Sequence[Teacher], blocks: Integers
) -> dict[str, Any]:
    """Report the agreement with the teachers in the blocks, and return an account of it."""
    unseen = [teacher.within(blocks) for teacher in teachers]
    unseen = [teacher for teacher in unseen if len(teacher.regions)]
    if not unseen:
        log.info("no unmethylated region was held out of the fit, so the model cannot be checked")
        return {}
    ours, starts = (
        float(np.mean([mean_f1(task, calls, teacher) for teacher in unseen]))
        for calls in (task.calls(model, blocks), task.calls(task.start, blocks))
    )
    regions = sum(len(teacher.regions) for teacher in unseen)
    log.info(
        "mean F1 against %s unmethylated regions that the fit did not see: %.3f for the new model, "
        "and %.3f for %s",
        *(f"{regions:,}", ours, starts, task.start.name or "the start"),
    )
    figures = {"mean_f1": round(ours, 4), "mean_f1_of_start": round(starts, 4)}
    return {"held_out": {"regions": regions} | figures}
