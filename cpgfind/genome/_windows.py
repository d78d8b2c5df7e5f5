# cython: boundscheck=False, wraparound=False, cdivision=True
"""The kernels that count CpG, C and G in packed DNA: in stretches, or in a sliding window.

A, C, G and T are 00, 01, 10 and 11, so a few operations on a machine word give a flag, in the
lower bit of each pair, for 28 bases at once.
"""

import cython
from cython import address, bint, p_const_uchar, pointer
from cython.cimports.cpgfind.hmm._recurrence import Bases, count_bases, count_flags, flags_of
from cython.cimports.libc.stdint import int64_t, uint8_t, uint64_t

# Windows of `size` bases start from `first` up to `end`, and must reach both counts.
Search = cython.struct(first=int64_t, end=int64_t, size=int64_t, cpg=int64_t, gc=int64_t)
Flags = cython.struct(cpg=uint64_t, gc=uint64_t)
# How far a window is above each floor.
Surplus = cython.struct(cpg=int64_t, gc=int64_t)
_AT_ONCE = cython.declare(int64_t, 28)
_FAR_SHORT = cython.declare(int64_t, 5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _passes(surplus: Surplus) -> bint:
    return (surplus.cpg | surplus.gc) >= 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _flags(data: p_const_uchar, position: int64_t, count: int64_t) -> Flags:
    """For up to 28 bases: whether each starts a CpG, and whether it is G or C."""
    is_c: uint64_t = flags_of(data, position, count, 1)
    is_cpg: uint64_t = is_c & flags_of(data, position, 29, 2) >> 2
    return Flags(is_cpg, is_c | flags_of(data, position, count, 2))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cover(last: pointer[int64_t], start: int64_t, end: int64_t) -> pointer[int64_t]:
    """Lengthen the last interval, or add one after it. Returns the one that is now last."""
    if start > last[1]:
        last += 2
        last[0] = start
    last[1] = end
    return last


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _surplus(data: p_const_uchar, search: Search, start: int64_t) -> Surplus:
    surplus: Surplus = Surplus(-search.cpg, -search.gc)
    end: int64_t = start + search.size
    while start < end:
        inside: Flags = _flags(data, start, min(_AT_ONCE, end - start))
        surplus.cpg += count_flags(inside.cpg)
        surplus.gc += count_flags(inside.gc)
        start += _AT_ONCE
    surplus.cpg -= _flags(data, end - 1, 1).cpg  # Its G would lie outside.
    return surplus


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pass_over(data: p_const_uchar, search: Search, start: int64_t, cpg: int64_t) -> int64_t:
    """Hurry through windows that are short of CpG, as most are. Returns the start of the next."""
    while start + _AT_ONCE < search.end:
        cpg += count_flags(_flags(data, start + search.size - 1, _AT_ONCE).cpg)
        if cpg >= 0:
            break
        cpg -= count_flags(_flags(data, start, _AT_ONCE).cpg)
        start += _AT_ONCE
    return start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _slide(data: p_const_uchar, search: Search, last: pointer[int64_t]) -> pointer[int64_t]:
    start: int64_t = search.first
    here: Surplus = _surplus(data, search, start)
    while start < search.end:
        if here.cpg < -_FAR_SHORT:
            start = _pass_over(data, search, start, here.cpg)
            here = _surplus(data, search, start)
        count: int64_t = min(_AT_ONCE, search.end - start)
        leaving: Flags = _flags(data, start, count)
        entering: Flags = Flags(
            _flags(data, start + search.size - 1, count).cpg,
            _flags(data, start + search.size, count).gc,
        )
        most: Surplus = Surplus(
            here.cpg + count_flags(entering.cpg), here.gc + count_flags(entering.gc)
        )
        after: Surplus = Surplus(
            most.cpg - count_flags(leaving.cpg), most.gc - count_flags(leaving.gc)
        )
        if _passes(most):
            # Windows between two that pass would add nothing to what those cover.
            has_next: bint = start + count < search.end and count <= search.size
            if has_next and _passes(here) and _passes(after):
                last = _cover(last, start, start + search.size)
            else:
                last = _slide_by_bases(start, count, search.size, here, entering, leaving, last)
        start, here = start + count, after
    return last


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slide_by_bases(
    start: int64_t,
    count: int64_t,
    size: int64_t,
    here: Surplus,
    entering: Flags,
    leaving: Flags,
    last: pointer[int64_t],
) -> pointer[int64_t]:
    shift: int64_t
    for shift in range(count):
        if _passes(here):
            last = _cover(last, start + shift, start + shift + size)
        here.cpg += (entering.cpg >> 2 * shift & 1) - (leaving.cpg >> 2 * shift & 1)
        here.gc += (entering.gc >> 2 * shift & 1) - (leaving.gc >> 2 * shift & 1)
    return last


def cover(
    data: cython.const[uint8_t][::1], searches: int64_t[:, ::1], found: int64_t[:, ::1]
) -> int:
    """Write what the passing windows cover into `found`, from row 1 on. Returns the last row."""
    last: pointer[int64_t] = address(found[0, 0])
    last[1] = -1
    row: int64_t
    with cython.nogil:
        for row in range(searches.shape[0]):
            search: Search = cython.cast(pointer[Search], address(searches[row, 0]))[0]
            last = _slide(address(data[0]), search, last)
    return (last - address(found[0, 0])) // 2


def add_up(
    data: cython.const[uint8_t][::1],
    c: cython.int,
    g: cython.int,
    stretches: int64_t[:, ::1],
    counts: int64_t[:, ::1],
) -> None:
    """Add up C, G and CpG, whose symbols are given, for each row of (start, end, row of counts)."""
    row: int64_t
    with cython.nogil:
        for row in range(stretches.shape[0]):
            last: int64_t = stretches[row, 1] - 1
            before: Bases = count_bases(address(data[0]), stretches[row, 0], last, c, g)
            at_end: Bases = count_bases(address(data[0]), last, last + 1, c, g)
            tally: pointer[int64_t] = address(counts[stretches[row, 2], 0])
            tally[0] += before.c + at_end.c
            tally[1] += before.g + at_end.g
            tally[2] += before.cpg  # The G of one at the end would lie outside.
