# cython: boundscheck=False, wraparound=False, cdivision=True
"""The kernel that turns a value per position into runs of equal rounded values."""

import cython
from cython import double
from cython.cimports.libc.stdint import int64_t


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _are_zero(values: cython.p_double) -> cython.bint:
    return (values[0] + values[1]) + (values[2] + values[3]) == 0


def find_runs(
    pieces: int64_t[:, ::1], values: double[::1], scale: double, runs: int64_t[:, ::1]
) -> int:
    """Write rows of (start, end, value times scale, rounded) and return how many there are.

    `values`, none negative, has an item for each position of the intervals `pieces`.
    """
    count: int64_t = 0
    source: cython.p_double = cython.address(values[0])
    piece: int64_t
    with cython.nogil:
        for piece in range(pieces.shape[0]):
            current: int64_t = -1
            position: int64_t = pieces[piece, 0]
            end: int64_t = pieces[piece, 1]
            while position < end:
                level: int64_t = cython.cast(int64_t, source[0] * scale + 0.5)
                source += 1
                if level != current:
                    if current >= 0:
                        runs[count - 1, 1] = position
                    runs[count, 0], runs[count, 2] = position, level
                    count += 1
                    current = level
                position += 1
                # Most of a genome is at zero.
                while level == 0 and position + 4 <= end and _are_zero(source):
                    source += 4
                    position += 4
            runs[count - 1, 1] = end
    return count
