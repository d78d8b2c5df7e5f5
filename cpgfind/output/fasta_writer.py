"""Write FASTA records, which may arrive in pieces."""

from collections.abc import Callable

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.tables import Text
from cpgfind.output.rows import Strings, print_rows

LINE_WIDTH = 60


def print_fasta(pieces: Integers, letters: bytes, name_of: Callable[[int], str]) -> memoryview:
    """Print pieces (start, end, record from 1). The last line is left open for the next call."""
    lines = intervals.split(pieces, LINE_WIDTH, np.zeros(len(pieces), np.int64))
    is_first = lines[:, 0] == 0
    breaks = (lines[:, 0] % LINE_WIDTH == 0) & ~(is_first & (lines[:, 2] == 1))
    headers = [f">{name_of(number)}\n" for number in lines[is_first, 2].tolist()]
    return print_rows(
        Text(["", "\n"], breaks.astype(np.int64)),
        Text(["", *headers], np.cumsum(is_first) * is_first),
        Strings(letters, intervals.lengths(lines), np.arange(len(lines))),
    )
