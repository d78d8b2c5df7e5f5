"""Run the method that the options call for, and record how the model was made."""

import logging
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from cpgfind import __version__
from cpgfind.analysis.screening import Screen
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.progress import Progress
from cpgfind.errors import CpgfindError
from cpgfind.genome.batch import Batch
from cpgfind.genome.loading import Sequences
from cpgfind.hmm.model import Model
from cpgfind.training import fish
from cpgfind.training.methods import METHODS
from cpgfind.training.settings import TrainingOptions, method_of, starting_model, update_of
from cpgfind.training.task import Task

log = logging.getLogger(__name__)


def train(
    sequences: Sequences, options: TrainingOptions, threads: int, progress: Progress
) -> Model:
    method = method_of(options)
    start = starting_model(options, method)
    batch = sequences.whole(start.alphabet, threads)
    if not len(batch.segments):
        raise CpgfindError("the input has no known symbol to train on")
    task = Task(batch, start, options, threads, progress, _transcript_starts(batch, options))
    method, task = _settled(method, task)
    task = _screened(task, method)
    fit = resolve_name(f"{__package__}.{METHODS[method].function}")
    with batch.naming_failures():
        model, segments, account = fit(task)
    record: dict[str, Any] = {"program": f"cpgfind {__version__}", "method": method}
    if task.start.name or options.model:
        record["started_from"] = task.start.name or "unnamed"
    record["data"] = _describe(batch, segments) | ({"masked": True} if sequences.mask else {})
    return replace(
        model, name=options.name, description=options.description, training=record | account
    )


def _transcript_starts(batch: Batch, options: TrainingOptions) -> Integers:
    if not options.genes:
        return np.empty((0, 3), np.int64)
    starts = options.genes.place(batch).starts
    options.genes.conclude()
    return starts


def _settled(method: str, task: Task) -> tuple[str, Task]:
    """Unless the user has chosen, the genome decides whether to start as for a fish. Says so."""
    options, reason = task.options, None
    if METHODS[method].is_tuning and not options.model and options.method not in ("adapt", "fish"):
        reason = fish.why_needed(task)
    if reason or method == "fish":
        method = "fish" if method == "adapt" else method
        task = task._replace(start=fish.first_model(task))
    elif method == "adapt" and task.start.training.get("method") == "fish":
        method = "fish"  # A fish's model stays one.
    update = update_of(options, method)
    start = task.start.name or options.model_title or "the built-in start"
    if method == "discriminative" and not task.keeps_weights:
        start = f"scratch, in the shape of {start}" if options.model else "scratch"
        reason = None
    log.info(
        "training by `method='%s'`%s, starting from %s%s",
        method,
        f" with `update='{update}'`" if update else "",
        start,
        f", since {reason}" if reason else "",
    )
    return method, task


def _screened(task: Task, method: str) -> Task:
    """With floors, leave out what can have no islands. Only the textbook's methods take any DNA."""
    batch, floors = task.batch, task.start.floors
    needs_islands = METHODS[method].is_tuning or update_of(task.options, method) == "tied"
    if not (floors or needs_islands):
        return task
    genome = Screen.of_genome(batch, task.start.ceiling)
    if needs_islands:
        genome.require_depletion("For a lamprey or a fish that is as rich, use `method='fish'`")
    if not floors or genome.is_nearly_all:
        return task
    screen = Screen(task.start.ceiling)  # What is left out goes record by record, as in decoding.
    screen.add(batch)
    screen.report("are left out")
    segments = batch.searchable(batch.segments, task.start.ceiling)
    if not len(segments):
        raise CpgfindError("the input holds no nuclear DNA to train on")
    return task._replace(batch=replace(batch, segments=segments))


def _describe(batch: Batch, segments: Integers) -> dict[str, Any]:
    """The data by its content. File names differ between equal inputs, and may be private."""
    names = [batch.names[record] for record in dict.fromkeys(segments[:, 2].tolist())]
    shown = ", ".join(names[:5]).encode(errors="replace").decode()
    return {
        "sequences": shown + (f" and {len(names) - 5} more" if len(names) > 5 else ""),
        "length": intervals.total(segments),
    }
