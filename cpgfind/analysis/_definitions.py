# cython: boundscheck=False, wraparound=False, cdivision=True
"""The kernels of the standard definitions. definitions.py describes them.

Each takes stretches of packed DNA, in which C is 1, G is 2 and an unknown base reads as A. It
writes its islands as rows of `found`, and returns how many there are.
"""

import cython
from cython import address, bint, double, p_const_uchar
from cython.cimports.cpgfind.hmm._recurrence import (
    Bases,
    bits_at,
    count_bases,
    count_flags,
    flags_of,
)
from cython.cimports.libc.stdint import int64_t, uint8_t, uint64_t

# The bases from `start` to `end`. A CpG counts if its C is among them.
Window = cython.struct(start=int64_t, end=int64_t, bases=Bases)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _window(data: p_const_uchar, start: int64_t, end: int64_t) -> Window:
    return Window(start, end, count_bases(data, start, end, 1, 2))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_cpg(data: p_const_uchar, position: int64_t) -> bint:
    return bits_at(data, 2 * position, 15) == 1 + 4 * 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _with_base(data: p_const_uchar, bases: Bases, position: int64_t, times: int64_t) -> Bases:
    symbol: int64_t = bits_at(data, 2 * position, 3)
    c: int64_t = bases.c + times * (symbol == 1)
    g: int64_t = bases.g + times * (symbol == 2)
    return Bases(c, g, bases.cpg + times * _is_cpg(data, position))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _moved(data: p_const_uchar, window: Window, left: int64_t, right: int64_t) -> Window:
    """Move each end by one base, forward (1) or back (-1)."""
    bases: Bases = _with_base(data, window.bases, window.start - (left < 0), -left)
    bases = _with_base(data, bases, window.end - (right < 0), right)
    return Window(window.start + left, window.end + right, bases)


# UCSC


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_cpg(data: p_const_uchar, position: int64_t, end: int64_t) -> int64_t:
    """Where the next CpG starts, or at least `end` if there is none."""
    while position < end:
        flags: uint64_t = flags_of(data, position, 28, 1) & flags_of(data, position + 1, 28, 2)
        if flags:
            before_first: uint64_t = (
                ~flags & (flags - 1) & cython.cast(uint64_t, 0x5555555555555555)
            )
            return position + count_flags(before_first)
        position += 28
    return position


def highest_sums(
    packed: cython.const[uint8_t][::1],
    stretches: int64_t[:, ::1],
    found: int64_t[:, ::1],
    shortest: int64_t,
) -> int:
    """UCSC's candidates."""
    data: p_const_uchar = address(packed[0])
    count: int64_t = 0
    row: int64_t
    with cython.nogil:
        for row in range(stretches.shape[0]):
            end: int64_t = stretches[row, 1] - 1  # A CpG must start before this.
            first: int64_t = _next_cpg(data, stretches[row, 0], end)
            while first < end:
                best: int64_t = first
                last: int64_t = first
                total: int64_t = 17
                highest: int64_t = total
                following: int64_t = _next_cpg(data, last + 2, end)
                after_best: int64_t = following
                while following < end and total > following - last - 1:
                    total += 17 - (following - last - 1)
                    last, following = following, _next_cpg(data, following + 2, end)
                    if total > highest:
                        best, after_best, highest = last, following, total
                if best + 2 - first >= shortest:
                    found[count, 0], found[count, 1] = first, best + 2
                    count += 1
                first = after_best
    return count


# Takai and Jones


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_rich(data: p_const_uchar, window: Window) -> bint:
    size: int64_t = window.end - window.start
    cpg: double = window.bases.cpg - _is_cpg(data, window.end - 1)  # Its G would lie outside.
    c_times_g: double = cython.cast(double, window.bases.c) * window.bases.g
    has_gc: bint = 100 * (window.bases.c + window.bases.g) >= 55 * size
    return has_gc and cpg >= 7 and 100 * cpg * size >= 65 * c_times_g


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _grown(data: p_const_uchar, first: Window, limit: int64_t) -> int64_t:
    """Add rich windows end to end, and move the one that fails back until it is rich."""
    window: Window = first
    while window.end < limit:
        end: int64_t = min(window.end + 200, limit)
        window = _window(data, end - 200, end)
        if not _is_rich(data, window):
            break
    while not _is_rich(data, window):
        window = _moved(data, window, -1, -1)
    return window.end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _trimmed(data: p_const_uchar, window: Window) -> Window:
    """Take a base off each end until it is rich, or shorter than 200."""
    while window.end - window.start >= 200 and not _is_rich(data, window):
        window = _moved(data, window, 1, -1)
    return window


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _joined(data: p_const_uchar, first: Window, second: Window) -> Window:
    more: Bases = _window(data, first.end, second.end).bases
    bases: Bases = Bases(first.bases.c + more.c, first.bases.g + more.g, first.bases.cpg + more.cpg)
    return Window(first.start, second.end, bases)


def rich_stretches(
    packed: cython.const[uint8_t][::1], stretches: int64_t[:, ::1], found: int64_t[:, ::1]
) -> int:
    """Takai and Jones's islands of any length. A stretch's third column is its record."""
    data: p_const_uchar = address(packed[0])
    last: Window = _window(data, 0, 0)
    last_record: int64_t = -1
    count: int64_t = 0
    row: int64_t
    with cython.nogil:
        for row in range(stretches.shape[0]):
            limit: int64_t = stretches[row, 1]
            window: Window = _window(data, stretches[row, 0], min(stretches[row, 0] + 200, limit))
            while window.end - window.start == 200 and window.end <= limit:
                if not _is_rich(data, window):
                    window = _moved(data, window, 1, 1)
                    continue
                end: int64_t = _grown(data, window, limit)
                island: Window = _trimmed(data, _window(data, window.start, end))
                window = _window(data, end, min(end + 200, limit))
                if island.end - island.start < 200:
                    continue
                if stretches[row, 2] == last_record and island.start - last.end < 100:
                    both: Window = _trimmed(data, _joined(data, last, island))
                    if both.end - both.start >= 200:
                        island = both
                        count -= 1
                found[count, 0], found[count, 1] = island.start, island.end
                last, last_record = island, stretches[row, 2]
                count += 1
    return count


# Gardiner-Garden and Frommer


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_marked(data: p_const_uchar, position: int64_t, start: int64_t, end: int64_t) -> bint:
    """By the 11 windows of 100 that start 50 to 40 bases before, as far as they fit the record."""
    first: int64_t = max(start, position - 50)
    last: int64_t = min(end - 100, position - 40)
    if first > last:
        return False
    window: Window = _window(data, first, first + 100)
    gc: int64_t = 0
    ratios: double = 0
    while window.start <= last:
        gc += window.bases.c + window.bases.g
        if window.bases.cpg and window.bases.g:
            ratios += 100.0 * window.bases.cpg / (window.bases.c * window.bases.g)
        window = _moved(data, window, 1, 1)
    return gc > 500 and ratios > 6 + 1e-9  # The margin keeps rounding from breaking a tie.


def marked_runs(
    packed: cython.const[uint8_t][::1],
    stretches: int64_t[:, ::1],
    found: int64_t[:, ::1],
    shortest: int64_t,
) -> int:
    """newcpgreport's islands. Only one base in every `shortest` need be tried at first."""
    data: p_const_uchar = address(packed[0])
    count: int64_t = 0
    row: int64_t
    with cython.nogil:
        for row in range(stretches.shape[0]):
            start: int64_t = stretches[row, 0]
            end: int64_t = stretches[row, 1]
            first: int64_t = start  # No island that is still to be found starts before this.
            while first + shortest <= end:
                back: int64_t = first + shortest - 1
                while back >= first and _is_marked(data, back, start, end):
                    back -= 1
                if back < first:
                    back = first + shortest
                    while _is_marked(data, back, start, end):
                        back += 1
                    found[count, 0], found[count, 1] = first, back
                    count += 1
                first = back + 1
    return count
