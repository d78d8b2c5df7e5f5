"""Read GenBank, EMBL and 2bit through Biopython, a whole record at a time."""

import io
import re
import shutil
import struct
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from Bio import BiopythonParserWarning, SeqIO
from Bio.SeqIO.TwoBitIO import TwoBitIterator

from cpgfind.errors import FileError

# A 2bit file starts with this signature, its version and its number of records.
TWO_BIT_BYTE_ORDERS = {b"\x43\x27\x41\x1a": "<", b"\x1a\x41\x27\x43": ">"}
FLAT_FILE_OPENINGS = {"genbank": "LOCUS ", "embl": "ID   "}
_AFTER_FEATURES = ("ORIGIN", "BASE COUNT", "CONTIG", "WGS", "TSA", "TLS", "LOCUS ", "//")
# What plasmid editors and annotation programs write for a record that has no accession.
_NO_ACCESSION = re.compile(r"\W*(unknown( id)?|none|xxx)?\W*(\.[0-9]+)?", re.IGNORECASE)


def two_bit_records(source: str, stream: io.BufferedReader) -> Iterator[tuple[str, Any]]:
    """The format needs random access, which a pipe or a compressed file lacks."""
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield from two_bit_sequences(source, copy)


def two_bit_sequences(source: str, file: IO[bytes]) -> list[tuple[str, Any]]:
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
    return [(record.id, record.seq) for record in records]


def flat_file_records(
    source: str, lines: Iterable[str], file_format: str
) -> Iterator[tuple[Any, ...]]:
    """Each name, its sequence and its other names. A fault in a feature does no harm."""
    file, count = _FlatFile(lines), 0
    records = SeqIO.parse(file, file_format)
    while (record := _guarded(source, next, records, None)) is not None:
        count += 1
        if _NO_ACCESSION.fullmatch(record.id):
            yield record.name, record.seq
        else:
            yield record.id, record.seq, record.name, record.id.partition(".")[0]
    if not count:
        raise FileError(source, f"the file has no {file_format} record")
    if file.sequences > count or not file.is_closed:
        opening = FLAT_FILE_OPENINGS[file_format].strip()
        raise FileError(source, f"some text is outside any record; is a {opening} line damaged?")


class _FlatFile(io.TextIOBase):
    """The lines for Biopython, less the features. It says nothing of text between records."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines, self.sequences, self.is_closed = _without_features(lines), 0, False

    def read(self, size: int | None = 0) -> str:
        return ""  # Biopython only tries this, to see that the file is text.

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        line = next(self._lines, "").lstrip("\ufeff")
        self.sequences += line.startswith(("ORIGIN", "SQ   "))
        if line.strip():
            self.is_closed = line.startswith("//")
        return line


def _without_features(lines: Iterable[str]) -> Iterator[str]:
    in_features = False
    for line in lines:
        if in_features and not line.startswith(_AFTER_FEATURES):
            continue
        in_features = line.startswith("FEATURES")
        if not line.startswith("FT "):
            yield line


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
