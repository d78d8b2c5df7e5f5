"""Read sequence files through Biopython, a bounded piece at a time."""

import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import PurePath
from typing import IO, Any, NamedTuple

from Bio import BiopythonParserWarning, SeqIO
from Bio.SeqIO.FastaIO import FastaIterator

from cpgfind.errors import FileError
from cpgfind.formats.input_streams import Reading, display_name, open_bytes, open_text, require_text

PIECE_SIZE = 1 << 18
MAX_HEADER_LENGTH = 1 << 20
_FORMAT_OF_SUFFIX = {
    **dict.fromkeys([".gb", ".gbk", ".gbff", ".genbank"], "genbank"),
    ".embl": "embl",
    ".2bit": "2bit",
}
_COMPRESSED_SUFFIXES = {".gz", ".bgz", ".bz2", ".xz", ".zst"}


class Piece(NamedTuple):
    """`parts[0]` continues the record before; each other part starts the record of that name."""

    source: str
    names: list[str]
    parts: list[bytes]


def read_pieces(path: str, file_format: str | None, reading: Reading) -> Iterator[Piece]:
    """Read a file in the format given, or else in the one that its name implies."""
    suffixes = [s for s in PurePath(path.lower()).suffixes if s not in _COMPRESSED_SUFFIXES]
    file_format = file_format or _FORMAT_OF_SUFFIX.get("".join(suffixes[-1:]), "fasta")
    source = display_name(path)
    if file_format == "fasta":
        with open_text(path, reading) as stream:
            yield from _fasta_pieces(source, stream)
    else:
        yield from _pieces_of_records(source, _library_records(path, file_format, reading))


def pieces_of_mapping(sequences: Mapping[str, Any]) -> Iterator[Piece]:
    """Read sequences that are in memory, as str, bytes or Seq."""
    source = "the sequences"
    for name in sequences:
        if name.split() != [name]:
            raise FileError(source, f"the name {name!r} is not one word")
    texts = (
        s.encode(errors="replace") if isinstance(s, str) else bytes(s) for s in sequences.values()
    )
    letters = (text.translate(None, b" \t\r\n") for text in texts)
    return _pieces_of_records(source, zip(sequences, letters, strict=True))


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


def _first_header(source: str, stream: IO[str]) -> str:
    """Pass over blank lines and comments."""
    lines = iter(lambda: stream.readline(MAX_HEADER_LENGTH), "")
    for number, line in enumerate(lines, 1):
        require_text(source, line)
        line = line.lstrip()
        if line.startswith(">"):
            return line
        if line.startswith("@"):
            raise FileError(source, "this looks like FASTQ; convert it to FASTA", number)
        if line.startswith(("LOCUS ", "ID   ")):
            raise FileError(
                source, "this is GenBank or EMBL; say which with `input_format`", number
            )
        if line and line[0] not in "#;!":
            raise FileError(source, "expected a FASTA header, a line that starts with '>'", number)
    raise FileError(source, "the file is empty: it has no FASTA record")


def _fasta_pieces(source: str, stream: IO[str]) -> Iterator[Piece]:
    text, at_line_start = _first_header(source, stream), True
    while text:
        # A record that is already under way goes to Biopython under a blank header.
        lines, done = [">"], 0
        mark = text.find(">")
        while mark >= 0:
            if text[mark - 1] == "\n" if mark else at_line_start:
                end = text.find("\n", mark) + 1
                if not end:
                    text += _rest_of_header(source, stream)
                    end = len(text)
                lines += text[done:mark] or " ", text[mark:end]
                done = mark = end
            else:
                mark += 1
            mark = text.find(">", mark)
        lines.append(text[done:] or " ")
        if lines[1].startswith(">"):
            lines[1] = " " + lines[1]  # A '>' inside a line is a stray letter, and no header.
        if not text.isascii():
            lines[1::2] = [body.encode(errors="replace").decode() for body in lines[1::2]]
        records = list(FastaIterator(_Lines(lines)))  # type: ignore[arg-type]
        yield Piece(source, [r.id for r in records[1:]], [bytes(r.seq) for r in records])
        text, at_line_start = stream.read(PIECE_SIZE), text.endswith("\n")


def _rest_of_header(source: str, stream: IO[str]) -> str:
    rest = stream.readline(MAX_HEADER_LENGTH)
    if len(rest) == MAX_HEADER_LENGTH:
        raise FileError(source, f"a header line is longer than {MAX_HEADER_LENGTH:,} characters")
    return rest


def _library_records(path: str, file_format: str, reading: Reading) -> Iterator[tuple[str, Any]]:
    source, count = display_name(path), 0
    with ExitStack() as stack:
        stream: IO[Any]
        if file_format == "2bit":
            # The format needs random access, which a pipe or a compressed file lacks.
            stream = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stack.enter_context(open_bytes(path, reading)), stream)
            stream.seek(0)
        else:
            stream = stack.enter_context(open_text(path, reading))
        parser = {"2bit": "twobit"}.get(file_format, file_format)
        records = _guarded(source, SeqIO.parse, stream, parser)
        while (record := _guarded(source, next, records, None)) is not None:
            count += 1
            yield record.id, record.seq
    if not count:
        raise FileError(source, f"the file has no {file_format} record")


def _guarded(source: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a Biopython parser. It signals damage in many ways, and lost sequence by a warning."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BiopythonParserWarning)
            lost = "Premature end|Expected sequence length"
            warnings.filterwarnings("error", lost, BiopythonParserWarning)
            return function(*arguments)
    except (ValueError, LookupError, AssertionError, RuntimeError, MemoryError, Warning) as error:
        reason = " ".join(str(error).split()) or "it is damaged"
        raise FileError(source, f"cannot read a record: {reason}") from None


def _pieces_of_records(source: str, records: Iterable[tuple[str, Any]]) -> Iterator[Piece]:
    piece, size = Piece(source, [], [b""]), 0
    for name, sequence in records:
        piece.names.append(name)
        for start in range(0, max(1, len(sequence)), PIECE_SIZE):
            if start:
                yield piece
                piece, size = Piece(source, [], []), 0
            piece.parts.append(_letters(source, name, sequence, start))
            size += len(piece.parts[-1]) + 1
        if size > PIECE_SIZE:
            yield piece
            piece, size = Piece(source, [], [b""]), 0
    yield piece


def _letters(source: str, name: str, sequence: Any, start: int) -> bytes:
    """Biopython reads a 2bit sequence only now, and a GenBank record need not hold one at all."""
    try:
        return bytes(sequence[start : start + PIECE_SIZE])
    except (ValueError, RuntimeError, OverflowError) as error:
        raise FileError(source, f"record {name} does not hold its sequence ({error})") from None
