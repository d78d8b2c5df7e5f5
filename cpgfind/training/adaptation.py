"""Let a genome correct a model, without labels.

Islands are mostly single-copy, and false calls are mostly the species' own CpG-rich repeats. So the
calls that are high-copy in this genome are set aside, and the model is trained on the rest. A call
with a few copies may be either, and is left out. Genes add the islands that the model has missed.
"""

import logging
from typing import Any

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.errors import CpgfindError
from cpgfind.training import discriminative, promoters, usefulness
from cpgfind.training.copy_number import high_copy
from cpgfind.training.examples import Teacher
from cpgfind.training.lowering import with_room_for
from cpgfind.training.task import Task, Trained

log = logging.getLogger(__name__)

# A satellite of megabases teaches no more than this much of it, and would drown the rest.
_LONGEST_REPEAT = 10_000
# Less sequence than this may simply have no island.
_LONGEST_DESERT = 5_000_000
# Islands cover less than this of any vertebrate chromosome.
_MOST_ISLAND_SHARE = 0.1


def adapt(task: Task) -> Trained:
    symbols, segments = task.batch.symbols, task.batch.segments
    starts = _transcript_starts(task)
    # Promoters are rich in CpG in any genome, so it is the rest that must be depleted.
    rest = intervals.subtract(segments, intervals.widened(starts, promoters.LENGTH))
    if not len(rest):
        raise CpgfindError(f"the input holds nothing but promoters; {promoters.NEEDS_BACKGROUND}")
    usefulness.require_depletion(symbols, rest)
    calls = task.calls(task.start, segments)
    copies = high_copy(symbols, segments, calls, task.threads, task.progress)
    labels, repeats = calls[copies.is_unique], calls[copies.is_high]
    doubtful = calls[~copies.is_unique & ~copies.is_high]
    counts = {"kept": len(labels), "set_aside": len(repeats), "left_out": len(doubtful)}
    log.info(
        "kept %d calls, set aside %d that are high-copy, and left out %d that have a few copies",
        *counts.values(),
    )
    account: dict[str, Any] = {"calls": counts | {"usual_copies": copies.usual}}

    model, fits, added = task.start, 1, labels[:0]
    if task.options.genes:
        added = promoters.missed_promoters(task.batch, starts, calls)
        log.info(
            "of %d transcript starts, added %d that are rich in CpG but had no call",
            *(len(starts), len(added)),
        )
        account["genes"] = {"starts": len(starts), "added": len(added)}
        labels = intervals.union(np.concatenate((labels, added)))
        # A fit is held near its start, and new kinds of island need to go further.
        model, fits = with_room_for(task, labels), 2 if len(added) else 1
    if not len(labels):
        _require_little_to_find(task)
        log.warning("there is no call to learn from, so the model stays as it was")
        return Trained(model, segments, account)

    tails = repeats + np.array([_LONGEST_REPEAT, 0])
    taught = intervals.subtract(segments, intervals.union(np.concatenate((tails, doubtful))))
    usefulness.require_islands(symbols, taught, labels, "the calls")
    teachers, excess = [Teacher(labels, taught)], _excess_odds(labels, added, taught)
    for _ in range(fits):
        onward = task._replace(start=model)
        model = discriminative.fit(onward, taught, teachers, True, copies.usual, excess)
    return Trained(model, segments, account)


def _excess_odds(labels: Integers, added: Integers, taught: Integers) -> float:
    """How many times as likely a base is to be labelled, as it is to be an island in a genome.

    Half of all islands are at no known start, so each added promoter stands for two. And taught as
    it is, a set of promoters would make the model expect islands everywhere.
    """
    share = intervals.total(labels) / intervals.total(taught)
    in_a_genome = min(share + intervals.total(added) / intervals.total(taught), _MOST_ISLAND_SHARE)
    return share / (1 - share) / (in_a_genome / (1 - in_a_genome))


def _transcript_starts(task: Task) -> Integers:
    if not task.options.genes:
        return np.empty((0, 3), np.int64)
    starts = task.options.genes.place(task.batch).starts
    task.options.genes.conclude()
    return starts


def _require_little_to_find(task: Task) -> None:
    has_own_floors = task.options.min_cpg or task.options.min_gc
    if has_own_floors or intervals.total(task.batch.segments) > _LONGEST_DESERT:
        raise CpgfindError("the starting model finds no single-copy island with these floors")
