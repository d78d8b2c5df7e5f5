"""Read a sequence as it was pasted: with no header, and perhaps with a listing's numbers."""

import logging
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import IO

from cpgfind.errors import FileError
from cpgfind.formats.file_names import ending_of
from cpgfind.formats.input_streams import STANDARD_INPUT, display_name, require_text
from cpgfind.genome import dna

log = logging.getLogger(__name__)

# What GenBank and EMBL put around the bases: a first line, the positions and a last line.
_OPENINGS = "ORIGIN", "SQ   "
_LISTING = re.compile(rf"\A({'|'.join(_OPENINGS)}).*|(?<!\S)[0-9]+(?!\S)|//\s*\Z")
# A name whose '>' was lost, such as KRAS, can pass for bases with codes of ambiguity.
_LONGEST_NAME = 20
_NO_HEADER = "expected a FASTA header, a line that starts with '>'"


def record_name(path: str) -> str:
    """For `my genes/clone 7.txt.gz`, this is clone_7."""
    if path == STANDARD_INPUT:
        return "stdin"
    file = PurePath(PurePath(path).stem if ending_of(path).compression else path)
    return "_".join(file.stem.split()) or "sequence"


def raw_letters(
    path: str, first_line: str, number: int, stream: IO[str], alphabet: str | None, size: int
) -> Iterator[bytes]:
    """The letters from line `number` on, about `size` at a time. The alphabet may be unknown."""
    source, text = display_name(path), first_line
    is_dna = dna.is_dna(alphabet) if alphabet else dna.could_be_dna(text.encode(errors="replace"))
    if is_dna and not (first_line.startswith(_OPENINGS) or _has_only_bases(first_line)):
        raise FileError(source, f"{_NO_HEADER}, or bases alone", number)
    while text:
        text += stream.read(size) + stream.readline(size)
        require_text(source, text)
        if re.search(r"\n\s*>", "\n" + text):
            raise FileError(source, f"{_NO_HEADER}, since one follows these bases", number)
        letters = "".join((_LISTING.sub("", text) if is_dna else text).split())
        yield letters.encode(errors="replace")
        text = stream.read(1)
    log.info("%s has no header, so it is read as one sequence, %s", source, record_name(path))


def _has_only_bases(line: str) -> bool:
    letters = "".join(_LISTING.sub("", line).upper().split())
    codes = "N" if len(letters) <= _LONGEST_NAME else dna.AMBIGUOUS
    # A stray letter further on is reported with its position.
    return bool(letters) and set(letters[: _LONGEST_NAME + 1]) <= set(f"{dna.BASES}U{codes}")
