# cython: boundscheck=False, wraparound=False
"""The kernels that find and read the fields of tab-separated text. See table_reader.py.

A *span* is a row of (first byte, end byte). numpy.loadtxt takes three times as long, and knows
neither line numbers nor rows of several widths.
"""

from typing import Any

import cython
import numpy as np
from cython import p_const_char
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.libc.string import memcmp


def split(text: bytes) -> tuple[Any, Any]:
    """Where each field starts, and which field begins each line. Both end with one more."""
    letters: p_const_char = text
    field_starts: int32_t[::1] = np.empty(len(text) + 2, np.int32)
    first_fields: int32_t[::1] = np.empty(len(text) + 2, np.int32)
    fields: int64_t = 1
    lines: int64_t = 1
    place: int64_t
    field_starts[0] = first_fields[0] = 0
    for place in range(len(text)):
        # Always writing, and seldom counting, leaves no branch to mispredict at a tab.
        field_starts[fields] = place + 1
        fields += letters[place] == ord("\t")
        if letters[place] == ord("\n"):
            first_fields[lines] = fields
            fields += 1
            lines += 1
    return np.asarray(field_starts[:fields]), np.asarray(first_fields[:lines])


def plain_numbers(text: bytes, spans: int32_t[:, ::1]) -> Any:
    """The number in each span that holds 1 to 15 digits and nothing else; otherwise -1."""
    letters: p_const_char = text
    numbers: int64_t[::1] = np.full(spans.shape[0], -1)
    row: int64_t
    for row in range(spans.shape[0]):
        place: int64_t = spans[row, 0]
        end: int64_t = min(spans[row, 1], place + 15)
        value: int64_t = 0
        while place < end and ord("0") <= letters[place] <= ord("9"):
            value = 10 * value + letters[place] - ord("0")
            place += 1
        if spans[row, 0] < place == spans[row, 1]:
            numbers[row] = value
    return np.asarray(numbers)


@cython.ccall
def unquoted(field: str) -> str:
    field = field.strip()
    is_quoted: cython.bint = len(field) > 1 and field[0] == '"' and field.endswith('"')
    return field[1 : len(field) - 1].replace('""', '"') if is_quoted else field


def distinct_words(text: bytes, spans: int32_t[:, ::1]) -> tuple[list[str], Any]:
    """The different texts in the spans, and which of them each span holds."""
    letters: p_const_char = text
    numbers: dict[str, int] = {}
    choices: int64_t[::1] = np.empty(spans.shape[0], np.int64)
    row: int64_t
    for row in range(spans.shape[0]):
        word: p_const_char = letters + spans[row, 0]
        size: int64_t = spans[row, 1] - spans[row, 0]
        # Names repeat from row to row, and strands and modifications take turns.
        earlier: int64_t = max(0, row - 2)
        is_as_long: cython.bint = row > 0 and size == spans[earlier, 1] - spans[earlier, 0]
        if is_as_long and memcmp(word, letters + spans[earlier, 0], size) == 0:
            choices[row] = choices[earlier]
        else:
            field: str = word[:size].decode("utf-8", "surrogateescape")
            choices[row] = numbers.setdefault(unquoted(field), len(numbers))
    return list(numbers), np.asarray(choices)
