"""Let a genome correct a model, without labels.

Islands are mostly single-copy, and false calls are mostly the species' own CpG-rich repeats. So the
calls that are high-copy in this genome are set aside, and the model is trained on the rest. A call
with a few copies may be either, and is left out. Genes add the islands that the model has missed.
"""

import logging
from typing import Any

import numpy as np

from cpgfind.core import intervals
from cpgfind.errors import CpgfindError
from cpgfind.training import discriminative, island_checks, promoters
from cpgfind.training.copy_number import high_copy
from cpgfind.training.examples import Teacher
from cpgfind.training.lowered_floors import with_room_for
from cpgfind.training.task import Task, Trained

log = logging.getLogger(__name__)

# A satellite of megabases teaches no more than this much of it, and would drown the rest.
_LONGEST_REPEAT = 10_000
# Less sequence than this may simply have no island.
_LONGEST_DESERT = 5_000_000


def adapt(task: Task) -> Trained:
    symbols, segments = task.batch.symbols, task.batch.segments
    calls = task.calls(task.start, segments)
    copies = high_copy(symbols, segments, calls, task.threads, task.progress)
    labels, repeats = calls[copies.is_unique], calls[copies.is_high]
    doubtful = calls[~copies.is_unique & ~copies.is_high]
    fates = "kept {kept} calls, set aside {set_aside} that are high-copy, and left out {left_out} "
    fates += "that have a few copies"
    if task.start.training.get("method") == "fish":  # There they are mostly young transposons.
        repeats, doubtful = calls[~copies.is_unique], doubtful[:0]
        fates = "kept {kept} calls, and set aside {set_aside} that are repeats"
    counts = {"kept": len(labels), "set_aside": len(repeats), "left_out": len(doubtful)}
    log.info(fates.format(**counts))
    account: dict[str, Any] = {"calls": counts | {"usual_copies": copies.usual}}

    model, fits = task.start, 1
    if task.options.genes:
        added = promoters.missed_promoters(task.batch, task.starts, calls)
        log.info(
            "of %d transcript starts, added %d that are rich in CpG but had no call",
            *(len(task.starts), len(added)),
        )
        account["genes"] = {"starts": len(task.starts), "added": len(added)}
        labels = intervals.union(np.concatenate((labels, added)))
        # A fit is held near its start, and new kinds of island need to go further.
        model, fits = with_room_for(task, labels), 2 if len(added) else 1
    if not len(labels):
        _require_little_to_find(task)
        log.warning("there is no call to learn from, so the model stays as it was")
        return Trained(model, segments, account)

    tails = repeats + np.array([_LONGEST_REPEAT, 0])
    unknown = intervals.union(np.concatenate((tails, doubtful)))
    teacher = Teacher(labels, segments).without(unknown)
    island_checks.require_islands(symbols, teacher, "the calls")
    for _ in range(fits):
        model = discriminative.fit(task._replace(start=model), [teacher], True, copies.usual)
    if len(task.starts):
        log.info("the new model reaches %s", promoters.reach(task, model))
    return Trained(model, segments, account)


def _require_little_to_find(task: Task) -> None:
    has_own_floors = task.options.min_cpg or task.options.min_gc
    if has_own_floors or intervals.total(task.batch.segments) > _LONGEST_DESERT:
        raise CpgfindError("the starting model finds no single-copy island with these floors")
