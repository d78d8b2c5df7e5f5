"""Solve the balance equations of a large chain, in a time that is known beforehand."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csc_array, csgraph, diags_array, linalg

from cpgfind.core.arrays import Floats, Integers
from cpgfind.errors import ModelError

# A few seconds, during which no signal is heard. No chain of 3,900 states or fewer needs more.
MAX_MULTIPLICATIONS = 2 * 10**10
# A state with this many times the usual number of neighbours is a hub.
_HUB_DEGREE = 10


def sparse_solver(
    diagonal: Floats, sources: Integers, targets: Integers, probabilities: Floats
) -> Callable[[Floats], Floats]:
    """A function that solves (diagonal - inflow) x = b, where inflow is the transposed chain."""
    size = len(diagonal)
    order = _narrow_order(sources, targets, size)
    ranks = np.argsort(order)
    rows, columns = ranks[targets], ranks[sources]
    if _fronts(rows, columns, size) @ _fronts(columns, rows, size) > MAX_MULTIPLICATIONS:
        raise ModelError(
            f"the stationary distribution of these {size:,} states would take over "
            f"{MAX_MULTIPLICATIONS:,} multiplications to find; give the model a 'start'"
        )
    inflow = csc_array((probabilities, (rows, columns)), shape=(size, size))
    # The diagonal dominates, so the order can stand without pivoting.
    factors = linalg.splu(
        csc_array(diags_array(diagonal[order]) - inflow), "NATURAL", diag_pivot_thresh=0
    )
    return lambda right_side: factors.solve(right_side[order])[ranks]


def _narrow_order(sources: Integers, targets: Integers, size: int) -> Integers:
    """An order that keeps neighbours close. Hubs are close to everything, and so come last."""
    links = csc_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
    links = (links + links.T).tocsr()
    degrees = np.diff(links.indptr)
    is_hub = degrees > _HUB_DEGREE * np.median(degrees)
    others = np.flatnonzero(~is_hub)
    banded = csgraph.reverse_cuthill_mckee(links[others][:, others], symmetric_mode=True)
    return np.concatenate((others[banded], np.flatnonzero(is_hub)))


def _fronts(rows: Integers, columns: Integers, size: int) -> Integers:
    """At each step of elimination, how many later rows have an entry in that column or before."""
    firsts = np.arange(size)
    np.minimum.at(firsts, rows, columns)
    return np.cumsum(np.bincount(firsts, minlength=size) - 1)
