"""Baum-Welch and Viterbi training, with the tied update or the textbook's."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

from cpgfind.hmm import chains
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.training import island_checks, iteration, updates
from cpgfind.training.settings import smoothing, update_of
from cpgfind.training.task import Task, Trained

log = logging.getLogger(__name__)


def _iterate(task: Task, viterbi: bool) -> Trained:
    batch, start, options = task.batch, task.start, task.options
    shape = chains.shape_of(start)
    kind = update_of(options, "viterbi" if viterbi else "baum-welch")
    settings: dict[str, Any] = {"update": kind, "iterations": options.iterations or 100}
    tolerance = 1e-7 if options.tolerance is None else options.tolerance
    if not viterbi:
        settings["tolerance"] = tolerance
    if kind == "tied" and shape and shape[0] > 2:
        log.info("the tied update has one background class, so it begins from the built-in start")
        start = replace(
            updates.built_in_start(shape[1]),
            min_length=start.min_length,
            floors=start.floors,
            ceiling=start.ceiling,
        )
    # A start that moved with the transitions could lower the likelihood.
    held = start.initial if kind == "all" and start.start is None else None
    extra, smoothed = smoothing(start, options)

    def update(model: Model, found: Counts) -> Model:
        total = updates.add(found, extra)
        model = (updates.update_tied if kind == "tied" else updates.update_all)(model, total)
        return model if held is None else replace(model, start=held)

    model, account = iteration.iterate(
        start,
        batch.symbols,
        batch.segments,
        update,
        viterbi=viterbi,
        iterations=settings["iterations"],
        tolerance=tolerance,
        threads=task.threads,
    )
    if kind == "tied":
        island_checks.require_richer_chain(model)
    elif shape and options.update is None:
        island_checks.require_no_drift(batch.symbols, task.calls(model, batch.segments))
    return Trained(model, batch.segments, settings | smoothed | account)


baum_welch = partial(_iterate, viterbi=False)
viterbi = partial(_iterate, viterbi=True)
