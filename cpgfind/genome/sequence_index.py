"""Read parts of records through an index: samtools' .fai, with .gzi for bgzip, or 2bit's own."""

import io
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Protocol

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.formats.compression import decompressed, is_bgzf, is_compressed
from cpgfind.formats.file_names import named_format
from cpgfind.formats.input_streams import STANDARD_INPUT, blaming_input
from cpgfind.genome.mitochondria import is_mentioned_in
from cpgfind.genome.record_reader import TWO_BIT_BYTE_ORDERS, two_bit_sequences
from cpgfind.genome.sequence_reader import MAX_HEADER_LENGTH, fasta_piece, record_letters

# How much of a record's first line to look at.
_LOOK = 1 << 10
_LONGEST_BGZF_BLOCK = 1 << 16


class UnfitIndexError(FileError):
    """The file has changed since it was indexed, or has lines that an index cannot describe."""


class Index(Protocol):
    """`check_cost` is the number of bases that could be read in the time that `check` takes."""

    source: str
    names: list[str]
    lengths: Integers
    check_cost: int
    mitochondria: list[str]  # Those whose headers say so, once it has been checked.

    def check(self) -> None:
        """Raise an error unless the file has just these records, with just these lengths."""

    def letters(self, record: int, start: int, end: int) -> bytes: ...


def open_index(path: str, file_format: str | None, stack: ExitStack) -> Index | None:
    """None for a file that can only be read from start to end. The stack closes the file."""
    file_format = file_format or named_format(path, ["genbank", "embl", "2bit"])
    if path == STANDARD_INPUT or not Path(path).is_file():
        return None
    with blaming_input(path):
        file = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
        head = file.peek()
        if head[:4] in TWO_BIT_BYTE_ORDERS and file_format in (None, "2bit"):
            return _TwoBitIndex(path, file)
        if file_format not in (None, "fasta") or not Path(f"{path}.fai").is_file():
            return None
        if not is_compressed(head):
            return _FastaIndex(path, file)
        return _BgzfIndex(path, file) if is_bgzf(head) and Path(f"{path}.gzi").is_file() else None


class _TwoBitIndex:
    check_cost = 0

    def __init__(self, path: str, file: IO[bytes]) -> None:
        self.source, records = path, two_bit_sequences(path, file)
        self.names, self._sequences = (
            [each.name for each in records],
            [each.sequence for each in records],
        )
        self.mitochondria = list(filter(is_mentioned_in, self.names))
        self.lengths = np.array(list(map(len, self._sequences)), np.int64)

    def check(self) -> None:
        length = int(self.lengths[-1])
        self.letters(len(self.names) - 1, max(0, length - 1), length)

    def letters(self, record: int, start: int, end: int) -> bytes:
        return record_letters(self.source, self.names[record], self._sequences[record], start, end)


class _FastaIndex:
    """A line of .fai is a name, a length, an offset, and the bases and the bytes of a line."""

    def __init__(self, path: str, file: IO[bytes]) -> None:
        self.source, self._file, self.mitochondria = path, file, list[str]()
        lines = self._contents(".fai").decode("utf-8-sig", "surrogateescape").splitlines()
        try:
            fields = [line.split() for line in lines if line]
            self.names = [row[0] for row in fields]
            rows = np.array([row[1:] for row in fields], np.int64).reshape(len(fields) or -1, 4)
        except (ValueError, IndexError, OverflowError):
            raise self._mismatch("it is not five columns of a name and numbers") from None
        self.lengths, self._offsets, self._line_bases, self._line_bytes = rows.T
        spaces = self._line_bytes - self._line_bases  # Too many would make a short read huge.
        has_lines = (self._line_bases > 0) & (spaces >= 0) & (spaces < _LOOK)
        if (
            not len(rows)
            or rows.min() < 0
            or rows.max() > 1 << 50
            or not (has_lines | (self.lengths == 0)).all()
        ):
            raise self._mismatch("its numbers cannot be right")
        self.check_cost = 10_000 * len(rows)

    def _mismatch(self, reason: str, suffix: str = ".fai") -> FileError:
        message = f"the index does not fit its file: {reason}"
        return UnfitIndexError(self.source + suffix, message)

    def _contents(self, suffix: str) -> bytes:
        path = Path(self.source + suffix)
        if path.stat().st_mtime < Path(self.source).stat().st_mtime:
            raise self._mismatch("it is the older of the two", suffix)
        return path.read_bytes()

    def _bytes(self, start: int, end: int) -> bytes:
        with blaming_input(self.source):
            self._file.seek(min(start, self._file.seek(0, io.SEEK_END)))
            return self._file.read(end - start)

    def _offset(self, record: int, position: int) -> int:
        lines, column = divmod(position, max(1, int(self._line_bases[record])))
        return int(self._offsets[record] + lines * self._line_bytes[record] + column)

    def check(self) -> None:
        """Between the last base of one record and the first of the next lies just its header."""
        end = 0
        for record, name in enumerate(self.names):
            first, length = self._offset(record, 0), int(self.lengths[record])
            if not end < first <= end + MAX_HEADER_LENGTH:
                raise self._mismatch(f"the header of {name} is not where it says")
            text = self._bytes(end, first).decode(errors="surrogateescape")
            between = fasta_piece(self.source, text)
            if between.names != [name] or any(between.parts) or not text.endswith("\n"):
                raise self._mismatch(f"the header of {name} is not where it says")
            self.mitochondria += between.mitochondria
            self.letters(record, 0, min(length, _LOOK))
            self.letters(record, max(0, length - 1), length)
            end = self._offset(record, length - 1) + 1 if length else first
        if self._bytes(end, end + MAX_HEADER_LENGTH).strip():
            raise self._mismatch(f"the file does not end with {name}")

    def letters(self, record: int, start: int, end: int) -> bytes:
        if start == end:
            return b""
        first = self._offset(record, start)
        text = self._bytes(first, self._offset(record, end - 1) + 1)
        width = int(self._line_bytes[record])
        breaks = text[(self._offsets[record] - first - 1) % width :: width]
        letters = fasta_piece(self.source, text.decode("ascii", "surrogateescape")).parts[0]
        if len(letters) != end - start or breaks.strip(b"\n"):
            raise self._mismatch(f"the lines of {self.names[record]} are not as it says")
        return letters


class _BgzfIndex(_FastaIndex):
    """.gzi is a count, and then where each block but the first starts, packed and unpacked."""

    def __init__(self, path: str, file: IO[bytes]) -> None:
        super().__init__(path, file)
        self.check_cost *= 40  # Each look unpacks a block.
        table = self._contents(".gzi")
        if len(table) != 8 + 16 * int.from_bytes(table[:8], "little"):
            raise self._wrong_blocks()
        starts = np.frombuffer(bytes(16) + table[8:], "<i8").reshape(-1, 2)
        self._packed, self._unpacked = starts.T.copy()
        if (np.diff(starts, axis=0) < 0).any():
            raise self._wrong_blocks()

    def _wrong_blocks(self) -> FileError:
        return self._mismatch("the blocks are not where it says", ".gzi")

    def _bytes(self, start: int, end: int) -> bytes:
        block = np.searchsorted(self._unpacked, start, side="right") - 1
        with blaming_input(self.source), Path(self.source).open("rb") as file:
            file.seek(self._packed[block])
            first = int(self._unpacked[block])
            if not is_bgzf(file.peek()) or start - first > _LONGEST_BGZF_BLOCK:
                raise self._wrong_blocks()
            return decompressed(file, threaded=False).read(end - first)[start - first :]
