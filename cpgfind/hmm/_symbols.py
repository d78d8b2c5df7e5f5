# cython: boundscheck=False, wraparound=False, cdivision=True
"""Kernels that write and read packed symbols. See symbols.py for the layout."""

import cython
from cython.cimports.libc.stdint import int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy, memset


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _load(data: cython.p_const_uchar) -> uint64_t:
    word: uint64_t = 0
    memcpy(cython.address(word), data, 8)
    return word


def pack(
    letters: cython.const[uint8_t][::1],
    codes: cython.const[int64_t][:, ::1],
    bits: int64_t,
    data: uint8_t[::1],
    position: int64_t,
    unknown: int64_t[:, ::1],
) -> tuple[int, int]:
    """Pack letters into zeroed `data` from `position` on, listing runs of unknown ones.

    `codes[place, letter]` is the letter's symbol, shifted to that place in a group of eight; or
    negative: -1 for an unknown letter, less for a stray one. Returns how many letters were
    packed before any stray one, and the number of runs.
    """
    size: int64_t = letters.shape[0]
    text: cython.p_const_uchar = cython.address(letters[0])
    table: cython.pointer[cython.const[int64_t]] = cython.address(codes[0, 0])
    packed: cython.p_uchar = cython.address(data[0])
    index: int64_t = 0
    runs: int64_t = 0
    place: int64_t
    group: int64_t
    code: int64_t
    with cython.nogil:
        while index < size:
            if (position + index) % 8 == 0:
                target: cython.p_uchar = packed + (position + index) // 8 * bits
                while index + 8 <= size:
                    group = 0
                    for place in range(8):
                        group |= table[256 * place + text[index + place]]
                    if group < 0:
                        break
                    memcpy(target, cython.address(group), 8)
                    target += bits
                    index += 8
                if index == size:
                    break
            code = table[text[index]]
            if code < -1:
                break
            if code == -1:
                unknown[runs, 0] = position + index
                while index < size and table[text[index]] == -1:
                    index += 1
                unknown[runs, 1] = position + index
                runs += 1
            else:
                place = (position + index) * bits
                code <<= place & 7
                packed[place >> 3] |= code & 255
                packed[(place >> 3) + 1] |= code >> 8
                index += 1
    return index, runs


def erase(data: uint8_t[::1], bits: int64_t, stretches: cython.const[int64_t][:, ::1]) -> None:
    """Set the symbols in each row of (start, end) to 0."""
    row: int64_t
    with cython.nogil:
        for row in range(stretches.shape[0]):
            start: int64_t = stretches[row, 0] * bits
            end: int64_t = stretches[row, 1] * bits
            # The first and the last byte are shared with the neighbouring symbols.
            before: uint8_t = data[start >> 3] & ((1 << (start & 7)) - 1)
            after: uint8_t = data[end >> 3] & ~((1 << (end & 7)) - 1)
            memset(cython.address(data[start >> 3]), 0, (end >> 3) - (start >> 3) + 1)
            data[start >> 3] |= before
            data[end >> 3] |= after


def count_words(
    data: cython.const[uint8_t][::1],
    bits: int64_t,
    length: int64_t,
    stretches: cython.const[int64_t][:, ::1],
    counts: int64_t[:, ::1],
) -> None:
    """For each row (start, end, group), count the words that end there in that group's row."""
    packed: cython.p_const_uchar = cython.address(data[0])
    mask: uint64_t = counts.shape[1] - 1
    row: int64_t
    position: int64_t
    with cython.nogil:
        for row in range(stretches.shape[0]):
            tally: cython.pointer[int64_t] = cython.address(counts[stretches[row, 2], 0])
            for position in range(stretches[row, 0], stretches[row, 1]):
                bit: int64_t = (position - length + 1) * bits
                tally[_load(packed + (bit >> 3)) >> (bit & 7) & mask] += 1
