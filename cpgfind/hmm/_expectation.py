# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The kernel that reads expected counts off the trellis, for Baum-Welch.

At each move, the paths through one cell weigh alpha before x the cell x beta after. The cell's
expected use is its share of that weight over all cells.
"""

import cython
from cython import address, bint, double, p_double, pointer
from cython.cimports.cpgfind.hmm._recurrence import (
    Leg,
    Step,
    Trellis,
    fill_backward,
    fill_forward,
    key_of,
    plus,
    share,
    step_of,
    take_block,
    times,
)
from cython.cimports.libc.stdint import int64_t


def count(trellis: Trellis, first: int64_t, end: int64_t, tally: double[::1]) -> None:
    """Add the expected uses of each sparse entry, and then each dense cell, to the tally."""
    entries: p_double = address(tally[0])
    cells: p_double = entries + trellis.steps.weights.shape[0]
    index: int64_t
    number: int64_t
    with cython.nogil:
        for index in range(first, end):
            take_block(trellis, index, True)
            fill_forward(trellis)
            fill_backward(trellis)
            for number in range(trellis.plan.leg_count):
                leg: Leg = trellis.plan.legs[number]
                if not leg.dense:
                    _count_sparse(trellis, leg, entries)
                elif leg.width == 2:
                    _count_dense(trellis, leg, 2, cells)
                elif leg.width == 3:
                    _count_dense(trellis, leg, 3, cells)
                else:
                    _count_dense(trellis, leg, leg.width, cells)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_dense(trellis: Trellis, leg: Leg, width: int64_t, cells: p_double) -> cython.void:
    # The next row of alpha may have been rescaled, so it is worked out again.
    arriving: p_double = address(trellis.scratch[0])
    move: int64_t
    i: int64_t
    j: int64_t
    for move in range(leg.moves):
        first_cell: int64_t = key_of(leg, move) * width * width
        matrix: p_double = address(trellis.steps.dense[first_cell])
        before: p_double = address(trellis.alpha[leg.row + move * width])
        after: p_double = address(trellis.beta[leg.row + (move + 1) * width])
        whole: double = 0
        for j in range(width):
            arriving[j] = 0
        for i in range(width):
            for j in range(width):
                arriving[j] += before[i] * matrix[i * width + j]
        for j in range(width):
            whole += arriving[j] * after[j]
        inverse: double = 1 / whole
        for i in range(width):
            weight: double = before[i] * inverse
            for j in range(width):
                cells[first_cell + i * width + j] += weight * matrix[i * width + j] * after[j]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _through(trellis: Trellis, entry: int64_t, row: int64_t, width: int64_t) -> double:
    """The weight of all paths that use a sparse entry."""
    linear: bint = trellis.steps.linear
    before: double = trellis.alpha[row + trellis.steps.entry_from[entry]]
    after: double = trellis.beta[row + width + trellis.steps.entry_to[entry]]
    return times(times(before, trellis.steps.weights[entry], linear), after, linear)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_sparse(trellis: Trellis, leg: Leg, entries: p_double) -> cython.void:
    linear: bint = trellis.steps.linear
    move: int64_t
    entry: int64_t
    for move in range(leg.moves):
        step: pointer[Step] = step_of(trellis.steps, leg, move)
        row: int64_t = leg.row + move * leg.width
        whole: double = trellis.steps.zero
        for entry in range(step.first_entry, step.end_entry):
            whole = plus(whole, _through(trellis, entry, row, leg.width), linear, False)
        for entry in range(step.first_entry, step.end_entry):
            entries[entry] += share(_through(trellis, entry, row, leg.width), whole, linear)
