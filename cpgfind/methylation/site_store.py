"""Keep the rows of a methylation file in a scratch file until their sequence comes by."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.methylation.read_counts import SiteRows

_ROW = np.dtype([("position", "i8"), ("strand", "i1"), ("methylated", "u4"), ("total", "u4")])
ROWS_AT_ONCE = 1 << 18


@contextmanager
def open_scratch() -> Iterator[IO[bytes]]:
    """A file without a name, so that nothing is left behind. Several stores may share it."""
    scratch = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield scratch
    finally:
        with suppress(OSError):  # Closing tries a failed write again, and would hide its error.
            scratch.close()


class SiteStore:
    """The rows of one file, in any order. Memory holds only where each sequence's rows are."""

    def __init__(self, blocks: Iterable[SiteRows], scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._numbers: dict[str, int] = {}
        # Rows of (first row in the scratch file, one past the last, number of the sequence).
        self._runs = np.concatenate(list(map(self._write, blocks)))
        self.names = list(self._numbers)
        self.row_counts = np.bincount(
            self._runs[:, 2], intervals.lengths(self._runs), len(self.names)
        ).astype(np.int64)

    def _write(self, sites: SiteRows) -> Integers:
        numbers = sites.sequences.map(
            lambda n: self._numbers.setdefault(n, len(self._numbers)), int
        )
        order = np.argsort(numbers, kind="stable")
        rows = np.rec.fromarrays([column[order] for column in sites[1:]], dtype=_ROW)
        sequences, sizes = np.unique(numbers, return_counts=True)
        ends = self._scratch.tell() // _ROW.itemsize + np.cumsum(sizes)
        try:
            self._scratch.write(rows.tobytes())
            self._scratch.flush()
        except OSError as error:
            message = f"cannot write a scratch file: {error.strerror}; set TMPDIR to another folder"
            raise FileError(tempfile.gettempdir(), message) from None
        return np.column_stack((ends - sizes, ends, sequences))

    def rows_on(self, records: Integers) -> Iterator[tuple[Integers, NDArray[Any]]]:
        """Some rows at a time, with their records. `records` has one for each name, or -1."""
        runs = self._runs[records[self._runs[:, 2]] >= 0]
        for group in intervals.grouped(runs, ROWS_AT_ONCE) if len(runs) else ():
            part = runs[group]
            stretches = intervals.join(part, part[1:, 0] == part[:-1, 1])
            data = b"".join(self._read(start, end) for start, end, _ in stretches.tolist())
            yield np.repeat(records[part[:, 2]], intervals.lengths(part)), np.frombuffer(data, _ROW)

    def _read(self, start: int, end: int) -> bytes:
        self._scratch.seek(start * _ROW.itemsize)
        return self._scratch.read((end - start) * _ROW.itemsize)
