# cython: boundscheck=False, wraparound=False, cdivision=True
"""The kernel that slides a window along packed DNA, counting CpG and G+C. See floors.py.

A, C, G and T are 00, 01, 10 and 11, so a few operations on a machine word give a flag, in the
lower bit of each pair, for 28 bases at once.
"""

import cython
from cython import address, bint, p_const_uchar, pointer
from cython.cimports.libc.stdint import int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy

# Windows of `size` bases start from `first` up to `end`, and must reach both counts.
Search = cython.struct(first=int64_t, end=int64_t, size=int64_t, cpg=int64_t, gc=int64_t)
Flags = cython.struct(cpg=uint64_t, gc=uint64_t)
_AT_ONCE = cython.declare(int64_t, 28)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _flags(data: p_const_uchar, position: int64_t, count: int64_t) -> Flags:
    """For up to 28 bases: whether each starts a CpG, and whether it is G or C."""
    low: uint64_t = 0
    memcpy(address(low), data + (position >> 2), 8)
    low >>= 2 * (position & 3)
    high: uint64_t = low >> 1
    wanted: uint64_t = cython.cast(uint64_t, 0x5555555555555555) >> (64 - 2 * count)
    return Flags(low & ~high & (high & ~low) >> 2 & wanted, (low ^ high) & wanted)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count(flags: uint64_t) -> int64_t:
    flags = (flags + (flags >> 2)) & cython.cast(uint64_t, 0x3333333333333333)
    flags = (flags + (flags >> 4)) & cython.cast(uint64_t, 0x0F0F0F0F0F0F0F0F)
    return flags * cython.cast(uint64_t, 0x0101010101010101) >> 56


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
def _slide(data: p_const_uchar, search: Search, last: pointer[int64_t]) -> pointer[int64_t]:
    # How far the window that starts at `start` is above each floor.
    cpg: int64_t = -search.cpg
    gc: int64_t = -search.gc
    start: int64_t = search.first
    window_end: int64_t = start + search.size
    while start < window_end:
        inside: Flags = _flags(data, start, min(_AT_ONCE, window_end - start))
        cpg, gc, start = cpg + _count(inside.cpg), gc + _count(inside.gc), start + _AT_ONCE
    cpg -= _flags(data, window_end - 1, 1).cpg  # Its G would lie outside.

    start = search.first
    while start < search.end:
        count: int64_t = min(_AT_ONCE, search.end - start)
        leaving: Flags = _flags(data, start, count)
        entering: Flags = Flags(
            _flags(data, start + search.size - 1, count).cpg,
            _flags(data, start + search.size, count).gc,
        )
        cpg_out: int64_t = _count(leaving.cpg)
        cpg_in: int64_t = _count(entering.cpg)
        gc_out: int64_t = _count(leaving.gc)
        gc_in: int64_t = _count(entering.gc)
        next_cpg: int64_t = cpg + cpg_in - cpg_out
        next_gc: int64_t = gc + gc_in - gc_out
        # Mostly the totals show that none of these windows can pass. Or they lie between two that
        # do, and would add nothing to what those cover.
        if (cpg + cpg_in | gc + gc_in) >= 0:
            has_next: bint = start + count < search.end and count <= search.size
            if has_next and (cpg | gc | next_cpg | next_gc) >= 0:
                last = _cover(last, start, start + search.size)
            else:
                last = _slide_by_bases(start, count, search.size, cpg, gc, entering, leaving, last)
        cpg, gc, start = next_cpg, next_gc, start + count
    return last


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slide_by_bases(
    start: int64_t,
    count: int64_t,
    size: int64_t,
    cpg: int64_t,
    gc: int64_t,
    entering: Flags,
    leaving: Flags,
    last: pointer[int64_t],
) -> pointer[int64_t]:
    shift: int64_t
    for shift in range(count):
        if (cpg | gc) >= 0:
            last = _cover(last, start + shift, start + shift + size)
        cpg += (entering.cpg >> 2 * shift & 1) - (leaving.cpg >> 2 * shift & 1)
        gc += (entering.gc >> 2 * shift & 1) - (leaving.gc >> 2 * shift & 1)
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
