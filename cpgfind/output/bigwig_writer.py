"""Write a track as bigWig."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.output.big_files import write_checked

# Signals are handled only between one portion and the next.
_ROWS_AT_ONCE = 1 << 12


def write_bigwig(
    path: str, scratch: Path, rows: Iterable[Integers], scale: int, sizes: Mapping[str, int]
) -> None:
    """Fill the scratch file of `path` from rows of (index into sizes, start, end, value x scale).

    `sizes` need be complete only once the rows are, so the rows wait in a temporary file.
    """
    with tempfile.TemporaryFile(dir=scratch.parent) as spool:
        used: set[int] = set()
        bases = 0
        for part in rows:
            spool.write(np.ascontiguousarray(part).data)
            used.update(np.unique(part[:, 0]).tolist())
            bases += int((part[:, 2] - part[:, 1]).sum())
        if not bases:
            raise FileError(path, "there is no known base, and a bigWig file cannot be empty")
        spool.seek(0)
        names = np.array(list(sizes), object)
        listed = {name: sizes[name] for name in names[sorted(used)]}
        entries = chain.from_iterable(_entries(spool, names, scale))
        write_checked(path, scratch, listed, entries, bases)


def _entries(
    spool: IO[bytes], names: np.ndarray, scale: int
) -> Iterator[Iterator[tuple[object, ...]]]:
    while block := spool.read(32 * _ROWS_AT_ONCE):
        sequences, starts, ends, levels = np.frombuffer(block, np.int64).reshape(-1, 4).T
        columns = names[sequences], starts, ends, levels / scale
        yield zip(*(column.tolist() for column in columns), strict=True)
