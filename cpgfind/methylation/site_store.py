"""Keep methylation calls in a scratch file until their sequence comes by."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.methylation.site_reader import Calls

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


class CallStore:
    """The calls of one file, in any order. Memory holds only where each sequence's rows are."""

    def __init__(self, blocks: Iterable[Calls], scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self.numbers: dict[str, int] = {}
        # Rows of (first row in the scratch file, one past the last, number of the sequence).
        self._runs = np.concatenate(list(map(self._write, blocks)))
        self.count = int(intervals.lengths(self._runs).sum())

    def _numbered(self, names: NDArray[np.object_]) -> Integers:
        firsts = np.flatnonzero(np.append(True, names[1:] != names[:-1]))
        numbers = [self.numbers.setdefault(n.strip(), len(self.numbers)) for n in names[firsts]]
        return np.repeat(numbers, np.diff(firsts, append=len(names)))

    def _write(self, calls: Calls) -> Integers:
        numbers = self._numbered(calls.sequences)
        order = np.argsort(numbers, kind="stable")
        rows = np.rec.fromarrays([column[order] for column in calls[1:]], dtype=_ROW)
        sequences, sizes = np.unique(numbers, return_counts=True)
        ends = self._scratch.tell() // _ROW.itemsize + np.cumsum(sizes)
        try:
            self._scratch.write(rows.tobytes())
            self._scratch.flush()
        except OSError as error:
            message = f"cannot write a scratch file: {error.strerror}; set TMPDIR to another folder"
            raise FileError(tempfile.gettempdir(), message) from None
        return np.column_stack((ends - sizes, ends, sequences))

    def rows_on(self, names: Sequence[str]) -> Iterator[tuple[Integers, NDArray[Any]]]:
        """The rows on these sequences, a part at a time, with each one's index into `names`."""
        # The extra place takes the names that the file does not have.
        indices = np.full(len(self.numbers) + 1, -1)
        indices[[self.numbers.get(name, -1) for name in names]] = np.arange(len(names))
        runs = self._runs[indices[self._runs[:, 2]] >= 0]
        for group in intervals.grouped(runs, ROWS_AT_ONCE) if len(runs) else ():
            part = runs[group]
            stretches = intervals.join(part, part[1:, 0] == part[:-1, 1])
            data = b"".join(self._read(start, end) for start, end, _ in stretches.tolist())
            yield np.repeat(indices[part[:, 2]], intervals.lengths(part)), np.frombuffer(data, _ROW)

    def _read(self, start: int, end: int) -> bytes:
        self._scratch.seek(start * _ROW.itemsize)
        return self._scratch.read((end - start) * _ROW.itemsize)
