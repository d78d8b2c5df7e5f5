"""Tell apart the things that a Python program may pass as its sequences."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from reprlib import repr as abbreviated
from typing import Any, TypeAlias

from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord

from cpgfind.errors import CpgfindError, FileError
from cpgfind.genome.record_reader import Record

FilePath: TypeAlias = str | os.PathLike[str]
SequenceSource: TypeAlias = (
    FilePath | Iterable[FilePath] | SeqRecord | Iterable[SeqRecord] | Mapping[str, Any]
)

IN_MEMORY = "the sequences"
_LETTERS = str | bytes | bytearray | Seq | MutableSeq
_ADVICE = "pass a path, a SeqRecord, several of either, or a mapping such as {'name': sequence}"


def path_of(given: object) -> str | None:
    if not isinstance(given, str | os.PathLike | None):
        raise CpgfindError(f"expected the path of a file, not {abbreviated(given)}")
    return None if given is None else os.fspath(given)


def paths_of(given: object) -> list[str]:
    """None, one path or several."""
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "columns"):
        return [str(path_of(each)) for each in given]
    return [] if given is None else [str(path_of(given))]


def paths_and_records(source: SequenceSource) -> tuple[list[str], Iterable[tuple[Any, Any]]]:
    """The files to read, or else pairs of name and sequence."""
    if isinstance(source, Mapping):
        return [], source.items()
    is_one = isinstance(source, _LETTERS | SeqRecord | io.IOBase) or not isinstance(
        source, Iterable
    )
    items: list[Any] = [source] if is_one else list(source)  # type: ignore[arg-type]
    if not items and isinstance(source, Iterator):
        raise CpgfindError("the iterator gave no sequences; has it been used already?")
    if all(isinstance(item, SeqRecord) for item in items):
        return [], [(record.id, record) for record in items]
    for item in items:
        if not isinstance(item, str | os.PathLike) or is_bare_sequence(item):
            raise CpgfindError(f"cannot read sequences from {abbreviated(item)}; {_ADVICE}")
    return [os.fspath(item) for item in items], []


def is_bare_sequence(path: FilePath) -> bool:
    if not isinstance(path, str) or os.path.lexists(path):
        return False
    return "\n" in path or (len(path) > 3 and not path.upper().strip("ACGTUN"))


def checked_record(name: Any, sequence: Any) -> Record:
    """A record in memory as a reader would give it, without white space."""
    if not isinstance(name, str) or (name.split() != [name] and name != "<unknown id>"):
        raise FileError(IN_MEMORY, f"the name {name!r} is not one word")
    description = str(getattr(sequence, "description", ""))
    sequence = sequence.seq if isinstance(sequence, SeqRecord) else sequence
    try:
        if isinstance(sequence, str):
            letters = "".join(sequence.split()).encode(errors="replace")
        elif isinstance(sequence, Seq | MutableSeq):
            letters = bytes(sequence)
        else:
            letters = bytes(memoryview(sequence))
    except (TypeError, ValueError):  # A Seq may know only its length.
        message = f"record {name} must hold letters, as str, bytes or Seq: {abbreviated(sequence)}"
        raise FileError(IN_MEMORY, message) from None
    return Record(name, letters.translate(None, b" \t\r\n"), description)
