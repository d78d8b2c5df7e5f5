"""Write a track as bigWig."""

import tempfile
from collections.abc import Iterator
from itertools import chain

import numpy as np

from cpgfind.core.tables import Table
from cpgfind.errors import FileError
from cpgfind.formats.output_streams import Output, blaming_output
from cpgfind.output.big_files import BigWriter, write_checked

# Signals are handled only between one portion and the next.
_ROWS_AT_ONCE = 1 << 12
_ROW = np.dtype("i8,i8,i8,f8")


class BigWigWriter(BigWriter):
    """The rows wait in a temporary file until the last size is known."""

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._numbers: dict[str, int] = {}
        self._bases = 0

    def add(self, table: Table) -> None:
        names, starts, ends, values = table.values()
        numbers = names.reworded().map(
            lambda n: self._numbers.setdefault(n, len(self._numbers)), int
        )
        with blaming_output(self.output.path):
            self._spool.write(np.rec.fromarrays([numbers, starts, ends, values], dtype=_ROW).data)
        self._bases += int((ends - starts).sum())

    def finish(self) -> None:
        if not self._bases:
            message = "there is no known base, and a bigWig file cannot be empty"
            raise FileError(self.output.path, message)
        with blaming_output(self.output.path), self._spool:
            self._spool.seek(0)
            listed = {name: self.sizes[name] for name in self._numbers}
            write_checked(self.output, listed, chain.from_iterable(self._entries()), self._bases)

    def _entries(self) -> Iterator[Iterator[tuple[object, ...]]]:
        names = np.array(list(self._numbers), object)
        while block := self._spool.read(_ROW.itemsize * _ROWS_AT_ONCE):
            rows = np.frombuffer(block, _ROW)
            columns = names[rows["f0"]], rows["f1"], rows["f2"], rows["f3"]
            yield zip(*(column.tolist() for column in columns), strict=True)
