"""Find the *eligible* bases: those in depleted DNA that a window rich in CpG and G+C covers."""

from dataclasses import replace

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import refuse, require_range
from cpgfind.core.threads import ordered_map
from cpgfind.genome import _windows
from cpgfind.genome.batch import Batch
from cpgfind.hmm.model import FLOORS_NEED, MOST_CPG, Floors, Model
from cpgfind.hmm.symbols import Symbols

_TASK_LENGTH = 1 << 23


def eligible(batch: Batch, segments: Integers, model: Model, threads: int) -> Integers:
    """The eligible stretches of the segments, with the segments' further columns."""
    if model.floors is None:
        return segments
    depleted = batch.searchable(segments, model.ceiling)
    return in_rich_windows(batch.symbols, depleted, model.floors, threads)


def in_rich_windows(symbols: Symbols, segments: Integers, floors: Floors, threads: int) -> Integers:
    """A segment shorter than the window is its own window. An unknown base is neither C nor G."""
    symbols.check(segments)
    sizes = np.minimum(intervals.lengths(segments), floors.window)
    # The margin keeps 0.07 x 100 from being rounded up to 8.
    least = (np.ceil(floor * sizes - 1e-9).astype(np.int64) for floor in (floors.cpg, floors.gc))
    # The columns of the kernel's Search.
    searches = np.column_stack((segments[:, 0], segments[:, 1] - sizes + 1, sizes, *least))
    searches = intervals.split(searches, _TASK_LENGTH, searches[:, 0])

    def search(part: slice) -> Integers:
        most = (intervals.lengths(searches[part]) // searches[part, 2] + 1).sum()
        found = np.empty((most + 1, 2), np.int64)
        return found[1 : _windows.cover(symbols.data, searches[part], found) + 1]

    found = ordered_map(search, intervals.grouped(searches, _TASK_LENGTH), threads)
    covered = intervals.union(np.concatenate([segments[:0, :2], *found]))
    return intervals.intersect(segments, covered)


def with_floors(model: Model, min_cpg: float | None, min_gc: float | None) -> Model:
    """Override a model's floors. None keeps one, and 0 turns it off."""
    require_range("`min_cpg`", min_cpg, 0, MOST_CPG)
    require_range("`min_gc`", min_gc, 0, 1)
    floors = model.floors or Floors()
    floors = floors._replace(
        cpg=floors.cpg if min_cpg is None else float(min_cpg),
        gc=floors.gc if min_gc is None else float(min_gc),
    )
    if not model.takes_floors:
        refuse(f"needs {FLOORS_NEED}", min_cpg=min_cpg or None, min_gc=min_gc or None)
    chosen = floors if floors.cpg or floors.gc else None
    return model if chosen == model.floors else replace(model, floors=chosen)
