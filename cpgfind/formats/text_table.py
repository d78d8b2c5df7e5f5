"""Read a table of any length a block at a time, with numpy's parser."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.formats.input_streams import require_text
from cpgfind.formats.table_rows import MAX_LINE_LENGTH
from cpgfind.methylation.layouts import MISSING, NUMBER

BLOCK_CHARACTERS = 1 << 21
_MOST_HEADINGS = 100
_SEPARATORS = " \t,;"
_REMARKS = ("#", "track ", "track\t", "browser ", "\ufeff#", "\ufefftrack ")
# Older modkit puts tabs between this many columns, and spaces between the rest.
_MOST_TABBED_IN_MIXED = 10


@dataclass
class Block:
    """`rows` are those of the `lines` that hold data, trimmed."""

    source: str
    first_line: int
    lines: list[str]
    rows: list[str]
    delimiter: str | None  # None is any white space.

    @property
    def header(self) -> list[str]:
        """The words of the line above the first row."""
        above = filter(None, reversed(self._trimmed[: self._trimmed.index(self.rows[0])]))
        return self._split(next(above, "").lstrip("# "))

    @cached_property
    def _trimmed(self) -> list[str]:
        return [line.strip(_SEPARATORS) for line in self.lines]

    def fields(self, row: int) -> list[str]:
        return self._split(self.rows[row])

    def _split(self, text: str) -> list[str]:
        text = text if self.delimiter else " ".join(text.split())
        reader = csv.reader([text[: csv.field_size_limit()]], delimiter=self.delimiter or " ")
        return [field.strip() for field in next(reader)]

    def error(self, row: int, message: str) -> FileError:
        line = self.first_line + self._trimmed.index(self.rows[row])
        return FileError(self.source, message, line)

    def line_numbers(self) -> Integers:
        """The line of each row."""
        rows = set(self.rows)
        return self.first_line + np.flatnonzero([line in rows for line in self._trimmed])

    def parse(self, width: int, types: Mapping[int, type]) -> dict[int, NDArray[Any]]:
        """Some of the `width` columns, each as `float` or `object`. A missing number is NaN."""
        dtype = [(str(place), types.get(place, "U1")) for place in range(width)]
        options: dict[str, Any] = {"delimiter": self.delimiter, "quotechar": '"', "ndmin": 1}
        try:
            # No comments, since sequences have names like HG002#1#chr1.
            table = np.loadtxt(self.rows, dtype, comments=None, **options)
        except ValueError:
            numeric = [place for place, kind in types.items() if kind is float]
            self._find_mistake(width, numeric)
            # Only missing numbers are left, and they need a slower conversion.
            options["converters"] = dict.fromkeys(numeric, _number)
            table = np.loadtxt(self.rows, dtype, comments=None, **options)
        if len(table) < len(self.rows):
            raise self._open_quote()
        return {place: table[str(place)] for place in types}

    def _open_quote(self) -> FileError:
        row = next(row for row, text in enumerate(self.rows) if text.count('"') % 2)
        return self.error(row, "a quotation mark is not closed")

    def _find_mistake(self, width: int, numeric: list[int]) -> None:
        for row, text in enumerate(self.rows):
            if text.count('"') % 2:
                raise self._open_quote()
            fields = self.fields(row)
            if len(fields) != width:
                raise self.error(row, f"expected {width} columns, but found {len(fields)}")
            for place in numeric:
                try:
                    _number(fields[place])
                except ValueError:
                    message = f"expected a number in column {place + 1}, not {fields[place][:40]!r}"
                    raise self.error(row, message) from None


def _number(text: str) -> float:
    return np.nan if text.strip() in MISSING else float(text)


def read_blocks(source: str, stream: IO[str]) -> Iterator[Block]:
    """The blocks that hold data. The first row of data sets the delimiter."""
    first_line, delimiter, has_begun = 1, None, False
    headings: list[str] = []
    while text := stream.read(BLOCK_CHARACTERS) + stream.readline(MAX_LINE_LENGTH):
        require_text(source, text)
        lines = text.split("\n")
        if len(lines[-1]) >= MAX_LINE_LENGTH:
            message = f"the line is longer than {MAX_LINE_LENGTH:,} characters"
            raise FileError(source, message, first_line + len(lines) - 1)
        rows = [row for line in lines if (row := line.strip(_SEPARATORS))]
        # Looking at first letters is far quicker, and most blocks have no remark.
        if {row[0] for row in rows} & {remark[0] for remark in _REMARKS}:
            rows = [row for row in rows if not row.startswith(_REMARKS)]
        if not has_begun:
            headings += islice(takewhile(_is_heading, rows), _MOST_HEADINGS)
            if len(headings) >= _MOST_HEADINGS:
                return  # This is no table, and may be a whole genome.
        if any(heading in text for heading in headings):  # Joined files repeat them.
            rows = [row for row in rows if row not in headings]
        if rows and not has_begun:
            has_begun, delimiter = True, _delimiter(rows[0])
        if rows:
            yield Block(source, first_line, lines, rows, delimiter)
        first_line += len(lines) - 1


def _is_heading(row: str) -> bool:
    words = re.split(f'[{_SEPARATORS}"]+', row[:1000])
    return sum(bool(re.fullmatch(NUMBER, word)) for word in words) < 2


def _delimiter(row: str) -> str | None:
    first_separator = re.split(f"[^{_SEPARATORS}]+", row, maxsplit=2)[1]
    for delimiter in ",;":
        if delimiter in first_separator:
            return delimiter
    # Only tabs can set off a name that has a space in it.
    return "\t" if row.count("\t") >= _MOST_TABBED_IN_MIXED else None
