# cython: boundscheck=False, wraparound=False, cdivision=True
"""The kernel that lets a model emit a sequence."""

import cython
from cython import double
from cython.cimports.libc.stdint import int64_t


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pick(thresholds: cython.p_double, count: int64_t, chance: double) -> int64_t:
    """How many thresholds the chance has reached. Counting has no branch to mispredict."""
    passed: int64_t = 0
    index: int64_t
    for index in range(count - 1):
        passed += thresholds[index] <= chance
    return passed


def generate(
    bounds: int64_t[::1],
    targets: int64_t[::1],
    thresholds: double[::1],
    emissions: double[:, ::1],
    chances: double[:, ::1],
    longest: int64_t,
    progress: int64_t[::1],
    states: int64_t[::1],
    symbols: cython.uchar[::1],
    pieces: int64_t[:, ::1],
) -> tuple[int, int]:
    """Spend pairs of chances on moves and emissions. Returns the numbers of symbols and pieces.

    The edges of a state lie between its `bounds`; `thresholds` and `emissions` are cumulative.
    `progress` carries (state, position, sequences left) from call to call. A piece is the part of
    one sequence that this call made: (start, end).
    """
    begin: int64_t = emissions.shape[0]
    state: int64_t = progress[0]
    position: int64_t = progress[1]
    size: int64_t = 0
    count: int64_t = 0
    turn: int64_t
    with cython.nogil:
        for turn in range(chances.shape[0]):
            first: int64_t = bounds[state]
            row: cython.p_double = cython.address(thresholds[first])
            state = targets[first + _pick(row, bounds[state + 1] - first, chances[turn, 0])]
            if state < begin:
                if size == 0 or position == 0:
                    pieces[count, 0] = position
                    count += 1
                row = cython.address(emissions[state, 0])
                states[size], symbols[size] = (
                    state,
                    _pick(row, emissions.shape[1], chances[turn, 1]),
                )
                size += 1
                position += 1
                pieces[count - 1, 1] = position
            if state > begin or position == longest:
                state, position = begin, 0
                progress[2] -= 1
                if progress[2] == 0:
                    break
    progress[0], progress[1] = state, position
    return size, count
