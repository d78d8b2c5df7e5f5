"""Read parts of records through an index: samtools' .fai, with .gzi for bgzip, or 2bit's own."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Protocol

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.formats.compression import decompressed, is_bgzf, is_compressed
from cpgfind.formats.file_names import named_format
from cpgfind.formats.input_streams import STANDARD_INPUT, blaming_input
from cpgfind.genome.record_reader import TWO_BIT_BYTE_ORDERS, two_bit_sequences
from cpgfind.genome.sequence_reader import MAX_HEADER_LENGTH, fasta_letters, record_letters

# How far around a record to look for its header, and for blank lines after it.
_LOOK = 1 << 10


class Index(Protocol):
    """`is_trusted` is false if the file may have changed since it was indexed."""

    source: str
    names: list[str]
    lengths: Integers
    is_trusted: bool

    def check(self, record: int) -> None:
        """Raise an error unless the record begins and ends where the index says."""

    def letters(self, record: int, start: int, end: int) -> bytes: ...


@contextmanager
def open_index(path: str, file_format: str | None) -> Iterator[Index | None]:
    """None for a file that can only be read from start to end."""
    file_format = file_format or named_format(path, ["genbank", "embl", "2bit"])
    if path == STANDARD_INPUT or not Path(path).is_file():
        yield None
        return
    with ExitStack() as stack:
        with blaming_input(path):
            file = stack.enter_context(Path(path).open("rb"))
            index = _index_of(path, file, file_format)
        yield index


def _index_of(path: str, file: io.BufferedReader, file_format: str | None) -> Index | None:
    head = file.peek()
    if head[:4] in TWO_BIT_BYTE_ORDERS and file_format in (None, "2bit"):
        return _TwoBitIndex(path, file)
    if file_format not in (None, "fasta") or not Path(f"{path}.fai").is_file():
        return None
    if not is_compressed(head):
        return _FastaIndex(path, file)
    return _BgzfIndex(path, file) if is_bgzf(head) and Path(f"{path}.gzi").is_file() else None


class _TwoBitIndex:
    is_trusted = True

    def __init__(self, path: str, file: IO[bytes]) -> None:
        self.source, records = path, two_bit_sequences(path, file)
        self.names, self._sequences = [name for name, _ in records], [seq for _, seq in records]
        self.lengths = np.array(list(map(len, self._sequences)), np.int64)

    def check(self, record: int) -> None:
        self.letters(record, max(0, int(self.lengths[record]) - 1), int(self.lengths[record]))

    def letters(self, record: int, start: int, end: int) -> bytes:
        return record_letters(self.source, self.names[record], self._sequences[record], start, end)


class _FastaIndex:
    """A line of .fai is a name, a length, an offset, and the bases and the bytes of a line."""

    def __init__(self, path: str, file: IO[bytes]) -> None:
        self.source, self._file = path, file
        lines = Path(f"{path}.fai").read_text("utf-8-sig", "surrogateescape").splitlines()
        try:
            fields = [line.split() for line in lines if line]
            self.names = [row[0] for row in fields]
            rows = np.array([row[1:] for row in fields], np.int64).reshape(len(fields) or -1, 4)
        except (ValueError, IndexError, OverflowError):
            raise self._mismatch("it is not five columns of a name and numbers") from None
        self.lengths, self._offsets, self._line_bases, self._line_bytes = rows.T
        has_lines = (self._line_bases > 0) & (self._line_bytes >= self._line_bases)
        if (
            not len(rows)
            or rows.min() < 0
            or rows.max() > 1 << 50
            or not (has_lines | (self.lengths == 0)).all()
        ):
            raise self._mismatch("its numbers cannot be right")
        self.is_trusted = Path(f"{path}.fai").stat().st_mtime >= Path(path).stat().st_mtime
        self.check(len(rows) - 1)

    def _mismatch(self, reason: str, suffix: str = ".fai") -> FileError:
        advice = f"delete it or, if the file has changed, run `samtools faidx {self.source}`"
        return FileError(
            self.source + suffix, f"the index does not fit its file: {reason}; {advice}"
        )

    def _bytes(self, start: int, end: int) -> bytes:
        with blaming_input(self.source):
            self._file.seek(start)
            return self._file.read(end - start)

    def _offset(self, record: int, position: int) -> int:
        lines, column = divmod(position, max(1, int(self._line_bases[record])))
        return int(self._offsets[record] + lines * self._line_bytes[record] + column)

    def _name_before(self, offset: int) -> str | None:
        """The name in the header line that ends just before an offset."""
        for reach in (_LOOK, MAX_HEADER_LENGTH):
            start = max(0, offset - reach)
            _, newline, line = self._bytes(start, offset)[:-1].rpartition(b"\n")
            if newline or start == 0:
                break
        words = line[1:].decode(errors="surrogateescape").split()
        is_header = line[:1] == b">" and self._bytes(offset - 1, offset) == b"\n"
        return words[0] if is_header and words else None

    def check(self, record: int) -> None:
        name, length = self.names[record], int(self.lengths[record])
        if self._name_before(int(self._offsets[record])) != name:
            raise self._mismatch(f"the header of {name} is not where it says")
        self.letters(record, max(0, length - 1), length)
        end = self._offset(record, length - 1) + 1 if length else self._offset(record, 0)
        following = self._bytes(end, end + _LOOK).lstrip()[:1]
        if following != (b"" if record == len(self.names) - 1 else b">"):
            raise self._mismatch(f"{name} does not end where it says, or is not the last record")

    def letters(self, record: int, start: int, end: int) -> bytes:
        if start == end:
            return b""
        first = self._offset(record, start)
        text = self._bytes(first, self._offset(record, end - 1) + 1)
        width = int(self._line_bytes[record])
        breaks = text[(self._offsets[record] - first - 1) % width :: width]
        letters = fasta_letters(text.decode("ascii", "surrogateescape"))
        if len(letters) != end - start or breaks.strip(b"\n") or b">" in letters:
            raise self._mismatch(f"the lines of {self.names[record]} are not as it says")
        return letters


class _BgzfIndex(_FastaIndex):
    """.gzi is a count, and then where each block but the first starts, packed and unpacked."""

    def __init__(self, path: str, file: IO[bytes]) -> None:
        self.source, table = path, Path(f"{path}.gzi").read_bytes()
        if len(table) != 8 + 16 * int.from_bytes(table[:8], "little"):
            raise self._wrong_blocks()
        starts = np.frombuffer(bytes(16) + table[8:], "<i8").reshape(-1, 2)
        self._packed, self._unpacked = starts.T.copy()
        if (np.diff(starts, axis=0) < 0).any():
            raise self._wrong_blocks()
        super().__init__(path, file)
        self.is_trusted &= Path(f"{path}.gzi").stat().st_mtime >= Path(path).stat().st_mtime

    def _wrong_blocks(self) -> FileError:
        return self._mismatch("the blocks are not where it says", ".gzi")

    def _bytes(self, start: int, end: int) -> bytes:
        block = np.searchsorted(self._unpacked, start, side="right") - 1
        with blaming_input(self.source), Path(self.source).open("rb") as file:
            file.seek(self._packed[block])
            if not is_bgzf(file.peek()):
                raise self._wrong_blocks()
            first = int(self._unpacked[block])
            return decompressed(file, threaded=False).read(end - first)[start - first :]
