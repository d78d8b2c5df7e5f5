"""The one reader of tables: labels, tracks, genes and methylation all come through here."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count, starmap
from typing import IO

from cpgfind.errors import FileError
from cpgfind.formats._fields import unquoted
from cpgfind.formats.input_streams import display_name, open_text, require_text
from cpgfind.formats.table_block import Block
from cpgfind.formats.table_header import Header, HeaderRule
from cpgfind.formats.table_lines import fields_of, is_heading, is_remark

log = logging.getLogger(__name__)

BLOCK_CHARACTERS = 1 << 19
MAX_LINE_LENGTH = 1 << 20
_MOST_HEADINGS = 100


@contextmanager
def open_table(
    path: str, vocabulary: Mapping[str, str], comments_need_tabs: bool = True
) -> Iterator["TableReader"]:
    """`vocabulary` has a pattern for each meaning that the title of a column may have.

    Without `comments_need_tabs`, known titles are enough to make a header of a `#` line.
    """
    with open_text(path) as stream:
        yield TableReader(display_name(path), stream, vocabulary, comments_need_tabs)


class TableReader:
    """Iterate once, for blocks of rows. `first` is the first of those, if there is any row."""

    def __init__(
        self, source: str, stream: IO[str], vocabulary: Mapping[str, str], comments_need_tabs: bool
    ) -> None:
        self.source, self._stream = source, stream
        self._line = 1  # The number of the next line.
        self._headings: dict[int, str] = {}  # The titles and headers above the data, by line.
        self._comments = deque[tuple[int, str]](maxlen=_MOST_HEADINGS)
        self._in_fasta = False  # A GFF3 file may end in its sequences.
        self._first_row = self._read_opening()
        self.has_tabs = "\t" in self._first_row.strip()
        above = [*self._comments, *self._headings.items()]
        # A header with a title for every cell shows that empty cells are meant.
        tabs = self._first_row.count("\t")
        self._has_cells = tabs > 1 and any(text.count("\t") == tabs for _, text in above)
        self._rule = HeaderRule(self._first_row, self._has_cells, vocabulary, comments_need_tabs)
        self.header = self._choose_header(above)
        self._blocks = filter(len, self._read_blocks())
        self.first = next(self._blocks, None)

    def __iter__(self) -> Iterator[Block]:
        return chain(filter(None, [self.first]), self._blocks)

    def _choose_header(self, above: list[tuple[int, str]]) -> Header | None:
        header = next(filter(None, starmap(self._rule.header, reversed(above))), None)
        for line in sorted(self._headings.keys() - {header and header.line}):
            log.info("%s: line %d is taken for a title, and passed over", self.source, line)
        return None if header is None or header.says_nothing else header

    def _read_opening(self) -> str:
        """Go through the lines above the data, and return the first row."""
        while line := self._checked(self._stream.readline(MAX_LINE_LENGTH)):
            if line.startswith("##FASTA"):
                return line
            if line.startswith(">"):
                raise FileError(self.source, "this looks like FASTA, and not like a table")
            if is_remark(line):
                self._comments.extend([(self._line, line)] if line[0] == "#" else [])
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
                rows = map(self._tabbed, count(self._line), whole[:-1].split("\n"))
                tabbed = "".join("\n" if row in headings else row + "\n" for row in rows)
                block = Block.of(self.source, tabbed, self._line)
            self._checked(text)
            yield block
            self._line, text = block.next_line - (not text.endswith("\n")), ""

    def _rest_of_line(self) -> str:
        return self._stream.readline(MAX_LINE_LENGTH)

    def _tabbed(self, number: int, line: str) -> str:
        """A line with tabs between its fields, or nothing if it is no row."""
        opens_record = line.startswith(">") and self._first_row.count("\t") == 8
        if self._in_fasta or line.startswith("##FASTA") or opens_record:
            self._in_fasta = line.count("\t") < 8  # Another GFF3 file may have been joined on.
        if self._in_fasta:
            return ""
        if is_remark(line):
            self._require_same_header(number, line)
            return ""
        row = "\t".join(fields_of(line, self._has_cells))
        return row if row.strip() else ""

    def _require_same_header(self, number: int, comment: str) -> None:
        if self.header and (later := self._rule.header(number, comment)):
            pairs = zip(self.header.meanings, later.meanings, strict=False)
            if any(ours != theirs for ours, theirs in pairs):
                message = "this header differs from the first; were files of two kinds joined?"
                raise FileError(self.source, message, number)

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
