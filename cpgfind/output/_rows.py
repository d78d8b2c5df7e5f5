# cython: boundscheck=False, wraparound=False, cdivision=True
"""The kernel that prints rows of numbers and words. See rows.py."""

import cython
from cython import p_uchar
from cython.cimports.libc.stdint import INT64_MIN, int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy

# `cells` and `bounds` are addresses of int64 arrays, and `letters` and `suffix` those of bytes.
Column = cython.struct(
    cells=cython.Py_ssize_t,
    pitch=int64_t,
    decimals=int64_t,
    bounds=cython.Py_ssize_t,
    letters=cython.Py_ssize_t,
    suffix=cython.Py_ssize_t,
    suffix_size=int64_t,
)
_QUADS = cython.declare(bytes, b"".join([b"%04d" % number for number in range(10_000)]))
_POWERS = cython.declare(uint64_t[20], [10**power for power in range(20)])
_quads = cython.declare(cython.p_char, _QUADS)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(out: p_uchar, source: p_uchar, size: int64_t) -> p_uchar:
    """Both ends are padded, so a short word moves in one instruction."""
    if size <= 16:
        memcpy(out, source, 16)
    else:
        memcpy(out, source, size)
    return out + size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits(out: p_uchar, value: uint64_t, least: int64_t) -> p_uchar:
    size: int64_t = least
    while value >= _POWERS[size]:
        size += 1
    lead: int64_t = (size - 1) % 4 + 1
    cursor: p_uchar = out + size
    while cursor > out + lead:
        cursor -= 4
        memcpy(cursor, _quads + 4 * (value % 10_000), 4)
        value //= 10_000
    while cursor > out:
        cursor -= 1
        lead -= 1
        cursor[0] = _quads[4 * value + 3 - (size - 1) % 4 + lead]
    return out + size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _number(out: p_uchar, value: int64_t, decimals: int64_t) -> p_uchar:
    if value == INT64_MIN:
        memcpy(out, b"NA", 2)
        return out + 2
    if value == INT64_MIN + 1:
        memcpy(out, b"-inf", 4)
        return out + 4
    if value < 0:
        out[0] = ord("-")
        out += 1
        value = -value
    if decimals == 0:
        return _digits(out, value, 1)
    whole: uint64_t = value // _POWERS[decimals]
    out = _digits(out, whole, 1)
    out[0] = ord(".")
    return _digits(out + 1, value - whole * _POWERS[decimals], decimals)


def print_rows(plan: int64_t[:, ::1], rows: int64_t, text: uint8_t[::1]) -> int:
    """Print each row's cell of each Column in `plan`, and return the size of the text."""
    columns: cython.pointer[Column] = cython.cast(
        cython.pointer[Column], cython.address(plan[0, 0])
    )
    count: int64_t = plan.shape[0]
    out: p_uchar = cython.address(text[0])
    row: int64_t
    index: int64_t
    with cython.nogil:
        for row in range(rows):
            for index in range(count):
                column: Column = columns[index]
                cell: int64_t = cython.cast(
                    cython.pointer[int64_t], column.cells + row * column.pitch
                )[0]
                if column.bounds:
                    bounds: cython.pointer[int64_t] = cython.cast(
                        cython.pointer[int64_t], column.bounds
                    )
                    word: p_uchar = cython.cast(p_uchar, column.letters) + bounds[cell]
                    out = _copy(out, word, bounds[cell + 1] - bounds[cell])
                else:
                    out = _number(out, cell, column.decimals)
                out = _copy(out, cython.cast(p_uchar, column.suffix), column.suffix_size)
    return out - cython.address(text[0])
