"""Notice that a file lists only some of the islands, and find the places where it may lack one.

A complete file touches most of a model's stronger calls, unless they are the species' repeats.
"""

import logging

import numpy as np

from cpgfind.analysis.screening import Screen
from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.options import DEFAULT_MODEL
from cpgfind.core.progress import unreported
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.hmm.model import Model
from cpgfind.model_file.catalog import load_model
from cpgfind.training import fish
from cpgfind.training.copy_number import high_copy
from cpgfind.training.examples import Teacher
from cpgfind.training.settings import TrainingOptions, is_tuned
from cpgfind.training.task import Task

log = logging.getLogger(__name__)

# Measured regions touch 79% or more of the stronger single-copy calls. A few misses show nothing.
_LEAST_TOUCHED, _FEWEST_MISSED = 0.75, 3
# An unmethylated region may reach this far beyond its call.
_MARGIN = 1000


def _judge(task: Task) -> Model:
    """A model that knows what islands are like in this genome."""
    if Screen.of_genome(task.batch, task.start.ceiling, looks_for_fish=True).is_fish:
        return fish.first_model(task)
    return task.start if is_tuned(task.start) else load_model(DEFAULT_MODEL)


def check_labels(task: Task, teacher: Teacher, source: str, advice: str) -> Integers:
    """Nothing if the labels look complete. Otherwise warn, and give the calls that they lack."""
    if task.options.unlabelled == "background":
        return teacher.regions[:0]
    batch, calls = task.batch, task.calls(_judge(task), teacher.scope)
    cpgs = dna.composition(batch.symbols, dna.BASES, calls).cpg
    is_strong = cpgs >= (np.median(cpgs) if len(calls) else 0)
    is_labelled = intervals.overlaps(calls, teacher.regions)
    if _are_enough(is_labelled[is_strong]):  # Counting copies takes longer, and is seldom needed.
        return calls[:0]
    is_repeat = high_copy(batch.symbols, batch.segments, calls, task.threads, task.progress).is_high
    evidence = is_labelled[is_strong & ~is_repeat]
    if _are_enough(evidence):
        return calls[:0]
    log.warning(
        "%s looks incomplete: it touches only %s of the %s clearest islands in its sequences. %s",
        *(source, f"{evidence.sum():,}", f"{len(evidence):,}", advice),
    )
    near_missed = batch.within(calls[~is_labelled & ~is_repeat], _MARGIN)
    return intervals.subtract(near_missed, teacher.regions)


def check_truth(
    batch: Batch, regions: Integers, records: Integers, source: str, threads: int
) -> None:
    """For `evaluate`, which counts every call outside the truth as false."""
    start, no_starts = load_model(DEFAULT_MODEL), np.empty((0, 3), np.int64)
    task = Task(batch, start, TrainingOptions(), threads, unreported, no_starts)
    truth = Teacher(intervals.union(regions), intervals.intersect(batch.segments, records))
    check_labels(task, truth, source, "So precision, and with it F1, will read low")


def _are_enough(is_labelled: Flags) -> bool:
    return bool((~is_labelled).sum() < _FEWEST_MISSED or is_labelled.mean() >= _LEAST_TOUCHED)
