"""Read sequence files through Biopython, a bounded piece at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Any, NamedTuple

from Bio.SeqIO.FastaIO import FastaIterator

from cpgfind.errors import FileError
from cpgfind.formats.file_names import named_format
from cpgfind.formats.input_streams import Reading, as_text, display_name, open_bytes, require_text
from cpgfind.genome.record_reader import (
    FLAT_FILE_OPENINGS,
    TWO_BIT_BYTE_ORDERS,
    flat_file_records,
    two_bit_records,
)

PIECE_SIZE = 1 << 18
MAX_HEADER_LENGTH = 1 << 20
# What a record counts for in a piece, beside its letters.
_RECORD_SIZE = 100
# Readers remove line breaks, so one is free to stand before each record.
SPACER = b"\n"


class Piece(NamedTuple):
    """A spacer in `letters` starts each named record. Any letters before go on the last one."""

    source: str
    names: list[str]
    letters: bytes
    aliases: Sequence[tuple[str, str]] = ()  # Pairs of another name and a record's own.


def read_pieces(path: str, file_format: str | None, reading: Reading) -> Iterator[Piece]:
    """Read a file in the format given, or else in the one that its name or its opening shows."""
    file_format = file_format or named_format(path, ["genbank", "embl", "2bit"])
    source = display_name(path)
    with open_bytes(path, reading) as stream:
        if file_format == "2bit" or (not file_format and stream.peek(4)[:4] in TWO_BIT_BYTE_ORDERS):
            yield from pieces_of_records(source, two_bit_records(source, stream))
            return
        text, opening = as_text(stream), ""
        if file_format not in FLAT_FILE_OPENINGS:
            file_format, opening = _opening(source, text, is_fasta=file_format == "fasta")
        if file_format == "fasta":
            yield from _fasta_pieces(source, opening, text)
        else:
            lines = chain(filter(None, [opening]), text)
            yield from pieces_of_records(source, flat_file_records(source, lines, file_format))


class _Lines:
    """Just enough of a text file for Biopython, whose "lines" may each hold many real ones."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def read(self, size: int) -> str:
        return ""

    def readline(self) -> str:
        return next(self._lines)


def _opening(source: str, stream: IO[str], is_fasta: bool) -> tuple[str, str]:
    """The format of a text, and its first line that is neither blank nor a comment."""
    lines = iter(lambda: stream.readline(MAX_HEADER_LENGTH), "")
    for number, line in enumerate(lines, 1):
        require_text(source, line)
        line = line.lstrip()
        if line.startswith(">"):
            return "fasta", line
        for file_format, opening in FLAT_FILE_OPENINGS.items():
            if line.startswith(opening) and not is_fasta:
                return file_format, line
        if line.startswith("@"):
            raise FileError(source, "this looks like FASTQ; convert it to FASTA", number)
        if line and line[0] not in "#;!":
            raise FileError(source, "expected a FASTA header, a line that starts with '>'", number)
    raise FileError(source, "the file is empty: it has no FASTA record")


def _fasta_pieces(source: str, header: str, stream: IO[str]) -> Iterator[Piece]:
    text, at_line_start = header, True
    while text:
        titles, bodies, done = [], [], 0
        mark = text.find(">")
        while mark >= 0:
            if text[mark - 1] == "\n" if mark else at_line_start:
                end = text.find("\n", mark) + 1
                if not end:
                    text += _rest_of_header(source, stream)
                    end = len(text)
                bodies.append(text[done:mark])
                titles.append(text[mark + 1 : end])
                done = mark = end
            else:
                mark += 1
            mark = text.find(">", mark)
        # The lines of all these records are parsed at once: an object for each would cost more
        # than everything else that is done with a short one.
        require_text(source, text)
        letters = fasta_letters("\0".join([*bodies, text[done:]])).replace(b"\0", SPACER)
        yield Piece(source, [(title.split(None, 1) or [""])[0] for title in titles], letters)
        text, at_line_start = stream.read(PIECE_SIZE), text.endswith("\n")


def _rest_of_header(source: str, stream: IO[str]) -> str:
    rest = stream.readline(MAX_HEADER_LENGTH)
    if len(rest) == MAX_HEADER_LENGTH:
        raise FileError(source, f"a header line is longer than {MAX_HEADER_LENGTH:,} characters")
    return rest


def fasta_letters(lines: str) -> bytes:
    """The letters in some lines of sequence, which go to Biopython under a blank header."""
    if lines.startswith(">") or not lines.isascii() or not lines:
        # What is left of a line is no header, and a byte that is not UTF-8 is a stray letter.
        lines = " " + lines.encode(errors="replace").decode()
    return bytes(next(FastaIterator(_Lines([">", lines]))).seq)  # type: ignore[arg-type]


def pieces_of_records(source: str, records: Iterable[tuple[Any, ...]]) -> Iterator[Piece]:
    """Cut up or gather records: each a name, a sequence and any other names."""
    names: list[str] = []
    parts: list[bytes] = []
    aliases: list[tuple[str, str]] = []
    size = 0
    for name, sequence, *others in records:
        names.append(name)
        parts.append(SPACER)
        aliases += ((other, name) for other in others)
        for start in range(0, max(1, len(sequence)), PIECE_SIZE):
            parts.append(record_letters(source, name, sequence, start, start + PIECE_SIZE))
            size += len(parts[-1]) + _RECORD_SIZE
            if size > PIECE_SIZE:
                yield Piece(source, names, b"".join(parts), aliases)
                names, parts, aliases, size = [], [], [], 0
    yield Piece(source, names, b"".join(parts), aliases)


def record_letters(source: str, name: str, sequence: Any, start: int, end: int) -> bytes:
    """Biopython reads a 2bit sequence only now, and a GenBank record need not hold one at all."""
    try:
        return bytes(sequence[start:end])
    except (ValueError, RuntimeError, OverflowError) as error:
        raise FileError(source, f"record {name} does not hold its sequence ({error})") from None
