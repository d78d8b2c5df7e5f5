"""Read sequence files through Biopython, a bounded piece at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import IO, Any, NamedTuple

from Bio.SeqIO.FastaIO import FastaIterator, SimpleFastaParser

from cpgfind.errors import FileError
from cpgfind.formats.file_names import named_format
from cpgfind.formats.input_streams import Reading, as_text, display_name, open_bytes, require_text
from cpgfind.genome.mitochondria import is_mentioned_in
from cpgfind.genome.raw_reader import raw_letters, record_name
from cpgfind.genome.record_reader import (
    FLAT_FILE_OPENINGS,
    TWO_BIT_BYTE_ORDERS,
    Record,
    flat_file_records,
    two_bit_records,
)

PIECE_SIZE = 1 << 18
MAX_HEADER_LENGTH = 1 << 20
# What a record counts for in a piece, beside its letters.
_RECORD_SIZE = 100
# Gives a header to the letters that open a piece.
_BEFORE = ">the record before"
# A line that starts with `>`. That letter comes first in the pattern, to be searched for quickly.
_HEADER = re.compile(r"(>(?<![^\n]>).*\n?)")
# White space beyond ASCII, such as the no-break space of a web page.
_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")
# Records are short if a piece opens with this many headers in this many characters.
_MANY_HEADERS, _OPENING_LENGTH = 8, 8000
# Stray letters in a sequence, which SimpleFastaParser would drop from the end of a line.
_CONTROL_SPACES = "\v\f\x1c\x1d\x1e\x1f"


class Piece(NamedTuple):
    """`parts` has the letters that go on the record before, and then those of each name."""

    source: str
    names: list[str]
    parts: list[bytes]
    aliases: Sequence[tuple[str, str]] = ()  # Pairs of another name and a record's own.
    mitochondria: Sequence[str] = ()  # The names of the records whose headers say so.


def read_pieces(
    path: str, file_format: str | None, alphabet: str | None, reading: Reading
) -> Iterator[Piece]:
    """Read a file in the format given, or else in the one that its name or its opening shows."""
    file_format = file_format or named_format(path, ["genbank", "embl", "2bit"])
    source = display_name(path)
    with open_bytes(path, reading) as stream:
        if file_format == "2bit" or (not file_format and stream.peek(4)[:4] in TWO_BIT_BYTE_ORDERS):
            yield from pieces_of_records(source, two_bit_records(source, stream))
            return
        text, opening = as_text(stream), ""
        if file_format not in FLAT_FILE_OPENINGS:
            file_format, opening, number = _opening(source, text, file_format == "fasta", alphabet)
        if file_format == "fasta":
            yield from _fasta_pieces(source, opening, text)
        elif file_format == "raw":
            yield Piece(source, [record_name(path)], [b"", b""])
            for letters in raw_letters(path, opening, number, text, alphabet, PIECE_SIZE):
                yield Piece(source, [], [letters])
        else:
            lines = chain(filter(None, [opening]), text)
            yield from pieces_of_records(source, flat_file_records(path, lines, file_format))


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


def _opening(
    source: str, stream: IO[str], is_fasta: bool, alphabet: str | None
) -> tuple[str, str, int]:
    """The format of a text; its first line that is neither blank nor a comment; and its number."""
    lines = iter(lambda: stream.readline(MAX_HEADER_LENGTH), "")
    comment_marks = set("#;!") - set(alphabet or "")
    for number, line in enumerate(lines, 1):
        require_text(source, line)
        line = line.lstrip()
        if line.startswith(">"):
            return "fasta", line, number
        for file_format, opening in FLAT_FILE_OPENINGS.items():
            if _WIDE_SPACE.sub(" ", line).startswith(opening) and not is_fasta:
                return file_format, line, number
        if line.startswith("@"):
            raise FileError(source, "this looks like FASTQ; convert it to FASTA", number)
        if line and line[0] not in comment_marks:
            return "raw", line, number
    raise FileError(source, "the file is empty: it has no FASTA record")


def _fasta_pieces(source: str, text: str, stream: IO[str]) -> Iterator[Piece]:
    """`text` is the first header."""
    while text:
        if text.startswith(">", text.rfind("\n") + 1):
            text += _rest_of_header(source, stream)
        require_text(source, text)
        yield fasta_piece(source, text)
        text, is_mid_line = stream.read(PIECE_SIZE), not text.endswith("\n")
        if is_mid_line and text.startswith(">"):
            text = " " + text  # What is left of a line is no header.


def _rest_of_header(source: str, stream: IO[str]) -> str:
    rest = stream.readline(MAX_HEADER_LENGTH)
    if len(rest) == MAX_HEADER_LENGTH:
        raise FileError(source, f"a header line is longer than {MAX_HEADER_LENGTH:,} characters")
    return rest


def fasta_piece(source: str, text: str) -> Piece:
    """Parse a stretch of FASTA that may begin and end in the middle of a record."""
    has_short_records = text.count(">", 0, _OPENING_LENGTH) >= _MANY_HEADERS
    if has_short_records and text.isascii() and not any(map(text.__contains__, _CONTROL_SPACES)):
        titles, parts = _parsed_by_line(text)
    else:
        titles, parts = _parsed_by_block(text)
    names = [title.split(None, 1)[0] if title else "" for title in titles]
    described = []
    if is_mentioned_in("".join(titles)):  # One look does for most pieces.
        described = list(compress(names, map(is_mentioned_in, titles)))
    return Piece(source, names, parts, (), described)


def _parsed_by_line(text: str) -> tuple[list[str], list[bytes]]:
    """The titles, and a piece's `parts`. This parser is quick on a record, but slow on a line."""
    lines = filter(None, text.replace("\t", " ").split("\n"))  # It drops spaces, but not tabs.
    records = list(SimpleFastaParser(chain([_BEFORE], lines)))
    return [title for title, _ in records[1:]], [letters.encode() for _, letters in records]


def _parsed_by_block(text: str) -> tuple[list[str], list[bytes]]:
    """The same, by the parser that takes many lines at once, but makes an object of each record."""
    blocks = _HEADER.split(text) if ">" in text else [text]  # Sequence and headers in turn.
    if not text.isascii():  # A byte that is not UTF-8 is a stray letter, but may be in a name.
        spaced = (_WIDE_SPACE.sub(" ", lines) for lines in blocks[::2])
        blocks[::2] = [lines.encode(errors="replace").decode() for lines in spaced]
    lines: Any = _Lines([_BEFORE, *filter(None, blocks)])
    records = list(FastaIterator(lines))
    return [each.description for each in records[1:]], [bytes(each.seq) for each in records]


def pieces_of_records(source: str, records: Iterable[Record]) -> Iterator[Piece]:
    """Cut up long records, and gather short ones."""
    names, parts, aliases, described, size = [], [b""], list[tuple[str, str]](), [], 0
    for name, sequence, description, other_names in records:
        names.append(name)
        parts.append(b"")
        aliases += ((other, name) for other in other_names)
        if is_mentioned_in(name + description):
            described.append(name)
        for start in range(0, max(1, len(sequence)), PIECE_SIZE):
            parts[-1] += record_letters(source, name, sequence, start, start + PIECE_SIZE)
            size += len(parts[-1]) + _RECORD_SIZE
            if size > PIECE_SIZE:
                yield Piece(source, names, parts, aliases, described)
                names, parts, aliases, described, size = [], [b""], [], [], 0
    yield Piece(source, names, parts, aliases, described)


def record_letters(source: str, name: str, sequence: Any, start: int, end: int) -> bytes:
    """Biopython reads a 2bit sequence only now, and a GenBank record need not hold one at all."""
    try:
        return bytes(sequence[start:end])
    except (ValueError, RuntimeError, OverflowError) as error:
        raise FileError(source, f"record {name} does not hold its sequence ({error})") from None
