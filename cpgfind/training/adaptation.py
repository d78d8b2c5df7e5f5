"""Let a genome correct a model, without labels.

Islands are mostly single-copy, and false calls are mostly the species' own CpG-rich repeats. So the
calls that are high-copy in this genome are set aside, and the model is trained on the rest.
"""

import logging

import numpy as np

from cpgfind.core import intervals
from cpgfind.errors import CpgfindError
from cpgfind.training import discriminative, usefulness
from cpgfind.training.copy_number import high_copy
from cpgfind.training.examples import Teacher
from cpgfind.training.task import Task, Trained

log = logging.getLogger(__name__)

# A satellite of megabases teaches no more than this much of it, and would drown the rest.
_LONGEST_REPEAT = 10_000
# Less sequence than this may simply have no island.
_LONGEST_DESERT = 5_000_000


def adapt(task: Task) -> Trained:
    symbols, segments = task.batch.symbols, task.batch.segments
    usefulness.require_depletion(symbols, segments)
    calls = task.calls(task.start, segments)
    copies = high_copy(symbols, segments, calls, task.threads, task.progress)
    kept, repeats = calls[~copies.is_high], calls[copies.is_high]
    log.info("kept %d calls, and set aside %d that are high-copy", len(kept), len(repeats))
    account = {"kept": len(kept), "set_aside": len(repeats), "usual_copies": copies.usual}
    if not len(kept):
        if (
            intervals.total(segments) > _LONGEST_DESERT
            or task.options.min_cpg
            or task.options.min_gc
        ):
            raise CpgfindError("the starting model finds no single-copy island with these floors")
        log.warning("there is no call to learn from, so the model stays as it was")
        return Trained(task.start, segments, {"calls": account})

    tails = repeats + np.array([_LONGEST_REPEAT, 0])
    taught = intervals.subtract(segments, tails[intervals.lengths(tails) > 0])
    usefulness.require_islands(symbols, taught, kept, "the calls")
    model = discriminative.fit(task, taught, [Teacher(kept, taught)], True, copies.usual)
    return Trained(model, segments, {"calls": account})
