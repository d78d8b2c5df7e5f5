# cython: boundscheck=False, wraparound=False
"""The kernel that finds values in the ninth column of GFF3 (`ID=a;`) and GTF (`gene_id "a";`)."""

import cython
from cython import char, p_const_char
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.libc.string import memchr, strncmp


@cython.cfunc
@cython.inline
def _find(letters: p_const_char, wanted: char, place: int64_t, end: int64_t) -> int64_t:
    found: p_const_char = cython.cast(p_const_char, memchr(letters + place, wanted, end - place))
    return found - letters if found else end


@cython.cfunc
@cython.inline
def _end_of_attribute(letters: p_const_char, place: int64_t, end: int64_t) -> int64_t:
    """At the next semicolon, but for one between GTF's quotation marks."""
    semicolon: int64_t = _find(letters, ord(";"), place, end)
    quote: int64_t = _find(letters, ord('"'), place, semicolon)
    if quote == semicolon or _find(letters, ord("="), place, quote) < quote:
        return semicolon
    return _find(letters, ord(";"), _find(letters, ord('"'), quote + 1, end), end)


def find_values(text: bytes, spans: int32_t[:, ::1], key: bytes, values: int32_t[:, ::1]) -> None:
    """Where a row of `values` is still empty, set it to what follows the key in that span."""
    letters: p_const_char = text
    row: int64_t
    for row in range(spans.shape[0]):
        place: int64_t = spans[row, 0]
        while place < spans[row, 1] and values[row, 0] == values[row, 1]:
            if letters[place] == ord(" ") or letters[place] == ord(";"):
                place += 1
                continue
            end: int64_t = _end_of_attribute(letters, place, spans[row, 1])
            if end - place > len(key) and strncmp(letters + place, key, len(key)) == 0:
                values[row, 0], values[row, 1] = place + len(key), end
            place = end
