"""The one reader of tables: labels, tracks, genes and methylation all come through here."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import IO, NamedTuple

from cpgfind.errors import FileError
from cpgfind.formats._fields import unquoted
from cpgfind.formats.input_streams import display_name, open_text, require_text
from cpgfind.formats.table_block import Block
from cpgfind.formats.table_lines import fields_of, is_heading, is_remark

log = logging.getLogger(__name__)

BLOCK_CHARACTERS = 1 << 19
MAX_LINE_LENGTH = 1 << 20
_MOST_HEADINGS = 100
# What R and data.table call the columns of a file that had no header.
_PLACEHOLDER = re.compile("([VX][0-9]+)?")


class Header(NamedTuple):
    """The columns' titles, and what each means: a key of the vocabulary, or '' if unknown."""

    line: int
    titles: list[str]
    meanings: list[str]
    is_doubtful: bool  # A comment of another width than the rows may be only a comment.


@contextmanager
def open_table(path: str) -> Iterator["TableReader"]:
    with open_text(path) as stream:
        yield TableReader(display_name(path), stream)


def meanings_of(titles: list[str], vocabulary: Mapping[str, str]) -> list[str]:
    """A vocabulary has a pattern for each meaning. To it, `#Start (bp)` is `start_bp`."""
    plain = (re.sub(r"\W+", "_", title.lower()).strip("_") for title in titles)
    return [next((m for m, p in vocabulary.items() if re.fullmatch(p, t)), "") for t in plain]


class TableReader:
    """Iterate once, for blocks of rows. `first` is the first of those, if there is any row."""

    def __init__(self, source: str, stream: IO[str]) -> None:
        self.source, self._stream = source, stream
        self._line = 1  # The number of the next line.
        self._headings: dict[int, str] = {}  # The titles and headers above the data, by line.
        self._comments: dict[int, str] = {}  # Only the last, which may be the header.
        self._in_fasta = False  # A GFF3 file may end in its sequences.
        self._first_row = self._read_opening()
        self.has_tabs = "\t" in self._first_row.strip()
        # A header with a title for every cell shows that empty cells are meant.
        tabs, lines = self._first_row.count("\t"), (self._comments | self._headings).values()
        self._has_cells = tabs > 1 and any(line.count("\t") == tabs for line in lines)
        self._blocks = filter(len, self._read_blocks())
        self.first = next(self._blocks, None)

    def __iter__(self) -> Iterator[Block]:
        return chain(filter(None, [self.first]), self._blocks)

    def header(self, vocabulary: Mapping[str, str]) -> Header | None:
        """The line above the data that names its columns. Any other line of words is a title."""
        lines = reversed((self._comments | self._headings).items())
        headers = (self._as_header(line, text, vocabulary) for line, text in lines)
        header = next(filter(None, headers), None)
        for line in sorted(self._headings.keys() - {header and header.line}):
            log.info("%s: line %d is taken for a title, and passed over", self.source, line)
        is_blank = header and all(_PLACEHOLDER.fullmatch(title) for title in header.titles)
        return None if is_blank else header

    def _as_header(self, line: int, text: str, vocabulary: Mapping[str, str]) -> Header | None:
        """A header names known columns, or is laid out like the rows. A comment must do both."""
        trimmed = text.lstrip("# ").rstrip(",;\t\n ")
        titles = list(map(unquoted, fields_of(trimmed, self._has_cells)))
        meanings = meanings_of(titles, vocabulary)
        is_known = "start" in meanings and len({*meanings} - {""}) > 1
        # R gives its row names no title.
        fits = self.first is None or len(self.first.fields(0)) - len(titles) in (0, 1)
        is_like_rows = "\t" in text.strip() or (fits and (is_known or not self.has_tabs))
        is_header = is_known and is_like_rows if is_remark(text) else is_known or is_like_rows
        return Header(line, titles, meanings, is_remark(text) and not fits) if is_header else None

    def _read_opening(self) -> str:
        """Go through the lines above the data, and return the first row."""
        while line := self._checked(self._stream.readline(MAX_LINE_LENGTH)):
            if line.startswith("##FASTA"):
                return line
            if line.startswith(">"):
                raise FileError(self.source, "this looks like FASTA, and not like a table")
            if is_remark(line):
                self._comments = {self._line: line} if line[0] == "#" else self._comments
            elif not is_heading(line):
                return line
            elif any(fields_of(line)):
                self._headings[self._line] = line
            if len(self._headings) > _MOST_HEADINGS:
                raise FileError(self.source, "expected a table, but found only lines of words")
            self._line += 1
        return ""

    def _checked(self, text: str) -> str:
        require_text(self.source, text)
        if len(text) - text.rfind("\n") > MAX_LINE_LENGTH and not self._in_fasta:
            message = f"the line is longer than {MAX_LINE_LENGTH:,} characters"
            raise FileError(self.source, message, self._line + text.count("\n"))
        return text

    def _read_blocks(self) -> Iterator[Block]:
        # Joined files repeat their headings.
        headings = {"\t".join(fields_of(line, self._has_cells)) for line in self._headings.values()}
        text = self._first_row
        while text := text + self._stream.read(BLOCK_CHARACTERS) + self._rest_of_line():
            whole = text if text.endswith("\n") else text + "\n"
            block = self._regular_block(whole, headings)
            if block is None:
                rows = map(self._tabbed, whole[:-1].split("\n"))
                tabbed = "".join("\n" if row in headings else row + "\n" for row in rows)
                block = Block.of(self.source, tabbed, self._line)
            self._checked(text)
            yield block
            self._line, text = block.next_line - (not text.endswith("\n")), ""

    def _rest_of_line(self) -> str:
        return self._stream.readline(MAX_LINE_LENGTH)

    def _tabbed(self, line: str) -> str:
        """A line with tabs between its fields, or nothing if it is no row."""
        self._in_fasta = line.startswith("##FASTA") or (self._in_fasta and line.count("\t") < 8)
        if self._in_fasta or is_remark(line):
            return ""
        row = "\t".join(fields_of(line, self._has_cells))
        return row if row.strip() else ""

    def _regular_block(self, text: str, headings: set[str]) -> Block | None:
        """Lines as a program writes them need not be looked at one by one."""
        first = text[: text.index("\n")]
        tabbed = "\t".join(fields_of(first, self._has_cells))
        separator = next((each for each in "\t ,;" if first.replace(each, "\t") == tabbed), None)
        if separator is None or self._in_fasta:
            return None
        block = Block.of(self.source, text.replace(separator, "\t"), self._line)
        if not (len(block) and block.widths.min() == block.widths.max() >= 3):
            return None
        unusual = {"", *(unquoted(heading.partition("\t")[0]) for heading in headings)}
        names = block.words(0).words
        is_usual = not any(
            name in unusual or is_remark(name) or name[0] == "\ufeff" for name in names
        )
        return block if is_usual else None
