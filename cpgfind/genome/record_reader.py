"""Read GenBank, EMBL and 2bit through Biopython, a whole record at a time."""

import io
import re
import shutil
import struct
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

from Bio import BiopythonParserWarning, SeqIO
from Bio.SeqIO.TwoBitIO import TwoBitIterator

from cpgfind.errors import FileError
from cpgfind.formats.input_streams import display_name
from cpgfind.genome.raw_reader import record_name

# A 2bit file starts with this signature, its version and its number of records.
TWO_BIT_BYTE_ORDERS = {b"\x43\x27\x41\x1a": "<", b"\x1a\x41\x27\x43": ">"}
FLAT_FILE_OPENINGS = {"genbank": "LOCUS ", "embl": "ID   "}
# Of the lines between a record's first and its bases, only those that say what it is are needed.
_NAMING_LINES = ("ACCESSION", "VERSION", "DE   ", "AC   ", "SV   ")
_AFTER_HEADER = ("ORIGIN", "CONTIG", "WGS", "TSA", "TLS", "SQ   ", "CO   ", "//")
# What plasmid editors and annotation programs write for want of an accession or a name.
_STOCK_NAME = re.compile(
    r"(?i)\W*(unknown( id)?|none|xxx|exported(_file)?|new_dna|untitled(_sequence)?)?\W*(\.[0-9]+)?"
)
_RANGE = re.compile(r"REGION: (complement\()?([0-9]+)\.\.([0-9]+)")


class Record(NamedTuple):
    name: str
    sequence: Any  # Bytes, or a Seq.
    description: str = ""
    other_names: tuple[str, ...] = ()


def two_bit_records(source: str, stream: io.BufferedReader) -> Iterator[Record]:
    """The format needs random access, which a pipe or a compressed file lacks."""
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield from two_bit_sequences(source, copy)


def two_bit_sequences(source: str, file: IO[bytes]) -> list[Record]:
    """Each name and sequence. Biopython reads a part of one only when it is asked for."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    header = file.read(12)
    if len(header) < 12 or header[:4] not in TWO_BIT_BYTE_ORDERS:
        raise FileError(source, "the file has no 2bit record")
    version, count = struct.unpack(TWO_BIT_BYTE_ORDERS[header[:4]] + "4xII", header)
    if version == 1:
        raise FileError(source, "version 1 of 2bit cannot be read; convert it with twoBitToFa")
    if count > size:
        raise FileError(source, "the file is damaged: it is too short for its records")
    file.seek(0)
    records = _guarded(source, list, _guarded(source, TwoBitIterator, file))
    if not records:
        raise FileError(source, "the file has no 2bit record")
    if len(records) < count:  # Biopython keeps only the last of a name.
        raise FileError(source, "two records have the same name")
    return [Record(record.id, record.seq) for record in records]


def flat_file_records(path: str, lines: Iterable[str], file_format: str) -> Iterator[Record]:
    """A fault in an annotation does no harm."""
    source, file, count = display_name(path), _FlatFile(lines), 0
    records = SeqIO.parse(file, file_format)
    while (record := _guarded(source, next, records, None)) is not None:
        count += 1
        name = _locus_name(source, file.locus, len(record)) if file.locus else record.name
        other_names: tuple[str, ...] = ()
        if _STOCK_NAME.fullmatch(record.id):
            name = record_name(path) if count == 1 and _STOCK_NAME.fullmatch(name) else name
        elif part := _RANGE.search(" ".join(record.annotations.get("accessions", []))):
            # As NCBI names it in FASTA. Positions on the whole sequence must not match this part.
            is_reversed, first, last = part.groups()
            place = f"c{last}-{first}" if is_reversed else f"{first}-{last}"
            name = f"{record.id}:{place}"
        else:
            name, other_names = record.id, (name, record.id.partition(".")[0])
        yield Record(name, record.seq, record.description, other_names)
    if not count:
        raise FileError(source, f"the file has no {file_format} record")
    if file.sequences > count or not file.is_closed:
        opening = FLAT_FILE_OPENINGS[file_format].strip()
        raise FileError(source, f"some text is outside any record; is a {opening} line damaged?")


def _locus_name(source: str, line: str, length: int) -> str:
    """The name may have spaces, or run into the length, as in `LOCUS  NODE_2_cov_3.51620 bp`."""
    words = line.rpartition(" bp")[0].split()[1:]
    if not words:
        return "".join(line.split()[1:2])
    rest = words[-1].removesuffix(str(length))
    if rest == words[-1] or rest.isdigit():
        message = f"it holds {length:,} bases, but its LOCUS line says {' '.join(words)} bp"
        raise FileError(source, f"cannot read a record: {message}")
    return "_".join(filter(None, [*words[:-1], rest]))


class _FlatFile(io.TextIOBase):
    """The lines that Biopython needs. It says nothing of text between records."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines, self.sequences, self.is_closed = _without_annotations(lines), 0, False
        self.locus = ""  # The latest LOCUS line.

    def read(self, size: int | None = 0) -> str:
        return ""  # Biopython only tries this, to see that the file is text.

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        line = next(self._lines, "")
        self.sequences += line.startswith(("ORIGIN", "SQ   "))
        if line.strip():
            self.is_closed = line.startswith("//")
        if line.startswith("LOCUS "):  # Biopython refuses the ways that many programs space it.
            self.locus, line = line, "LOCUS       unknown\n"
        return line


def _without_annotations(lines: Iterable[str]) -> Iterator[str]:
    in_header = in_definition = False
    for line in (line.lstrip("\ufeff").replace("\N{NO-BREAK SPACE}", " ") for line in lines):
        in_header = in_header and not line.startswith(_AFTER_HEADER)
        in_definition = line.startswith(" " * 12 if in_definition else "DEFINITION")
        if not in_header or in_definition or line.startswith(_NAMING_LINES):
            yield line
        in_header = in_header or line.startswith(("LOCUS ", "ID   "))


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
