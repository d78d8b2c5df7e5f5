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
# If the line breaks were lost in pasting, the first line ends where the bases begin.
# A paper puts 5'- and -3' around them.
_OPENING = re.compile(
    r"(?m)(ORIGIN|SQ)(?=\s).*?(?=$|(?i:\b[ACGTUN]{10}))|5['\u2019\u2032] ?[-\u2013]?"
)
_POSITION = re.compile(r"(?<!\S)([0-9]{1,12})(?!\S)")
_CLOSING = re.compile(r"(//|[-\u2013]? ?3['\u2019\u2032])\s*\Z")
# A name whose '>' was lost, such as KRAS, can pass for bases with codes of ambiguity.
_LONGEST_NAME = 20
_BASES = r"[ACGTU]+ | N+ | [ACGTUN]{7,} | \w{10} (?= [ \t] \w{10} \s )"  # The last is in blocks.
_NAME_LINE = re.compile(
    rf"""(?ix)
    (?: \n [ \t]* (?! (?: {_BASES} ) \s )              # A line's first word is not bases,
      | \n [ \t]* \n [ \t]* (?= \w{{2,4}} [ \t]* \n )  # or is one such as CAT atop a paragraph.
    ) ( [A-Z] [\w-]{{0,{_LONGEST_NAME - 2}}} )         # The word is short,
    (?: [ \t]* \n \s* .{{{_LONGEST_NAME}}}             # and a longer line follows,
      | [ \t]+ \S{{10}} )                              # or a block of bases.
    """
)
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
    if is_dna and (opening := _OPENING.match(first_line)):
        text = " " + first_line[opening.end() :]
    elif is_dna and not _has_only_bases(first_line):
        raise FileError(source, f"{_NO_HEADER}, or bases alone", number)
    listing, line, before = _Listing(source), number, "\n\n"
    while text:
        text += stream.read(size) + stream.readline(size)
        while is_dna and text[-1] in "0123456789/" and (rest_of_word := stream.read(1)):
            text += rest_of_word
        require_text(source, text)
        if re.search(r"\n\s*>", "\n" + text):
            raise FileError(source, f"{_NO_HEADER}, since one follows these bases", number)
        nearby, line = before + text, line + text.count("\n")
        if is_dna and (name := _NAME_LINE.search(nearby)):
            advice = "If it is bases, join it to those that follow"
            message = f"{_NO_HEADER}, since {name[1]} looks like a name. {advice}"
            raise FileError(source, message, line - nearby.count("\n", name.start(1)))
        before = nearby[-100:]  # A name may end one piece, and its bases begin the next.
        for letters in listing.letters(text) if is_dna else ["".join(text.split())]:
            yield letters.encode(errors="replace")
        text = stream.read(1)
    log.info("%s has no header, so it is read as one sequence, %s", source, record_name(path))


class _Listing:
    """Leaves out numbers, but only if they count the bases, which those of a table do not."""

    def __init__(self, source: str) -> None:
        self._source, self._bases_since = source, 0
        self._position: int | None = None

    def letters(self, text: str) -> Iterator[str]:
        """The numbers are checked last, since a stray letter says more about what is wrong."""
        parts = _POSITION.split(_CLOSING.sub("", text))
        stretches = ["".join(part.split()) for part in parts[::2]]
        yield "".join(stretches)
        for stretch, position in zip(stretches, map(int, parts[1::2]), strict=False):
            self._check(position, self._bases_since + len(stretch))
            self._position, self._bases_since = position, 0
        self._bases_since += len(stretches[-1])

    def _check(self, position: int, between: int) -> None:
        # A number may be that of the base before it or after it, and may count down.
        if self._position is not None and abs(abs(position - self._position) - between) > 1:
            raise FileError(
                self._source,
                f"the numbers {self._position} and {position} have {between:,} bases between them, "
                "so they are not positions. Is a line missing, or is this not one sequence? "
                "Give each sequence a line that starts with '>', and no numbers",
            )


def _has_only_bases(line: str) -> bool:
    letters = "".join(_POSITION.sub("", _CLOSING.sub("", line)).upper().split())
    codes = "N" if len(letters) <= _LONGEST_NAME else dna.AMBIGUOUS
    # A stray letter further on is reported with its position.
    return bool(letters) and set(letters[: _LONGEST_NAME + 1]) <= set(f"{dna.BASES}U{codes}")
