"""Some rows of a table, whose columns can be read as words, numbers or positions."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Flags, Floats, Integers
from cpgfind.core.tables import Text
from cpgfind.errors import FileError
from cpgfind.formats import _fields
from cpgfind.formats._fields import unquoted
from cpgfind.formats.table_lines import MISSING

MAX_POSITION = 10**15
# What R and pandas make of a whole number: 1e+05, 100000.0. A spreadsheet's 1.23E+08 has lost
# digits, and 1.000 may mean a thousand, so neither is read.
_EXACT = re.compile(r"[0-9]{1,19}(\.0|(\.[0-9]+)?e\+[0-9]{1,2})?|[0-9]{1,3}(,[0-9]{3})+")
_SCIENTIFIC = re.compile(r"[0-9]\.([0-9]{1,20})E\+([0-9]{2})")  # Exact if it has every digit.


def position(text: str) -> int | None:
    scientific = _SCIENTIFIC.fullmatch(text)
    is_exact = _EXACT.fullmatch(text) or (scientific and len(scientific[1]) >= int(scientific[2]))
    value = Decimal(text.replace(",", "")) if is_exact else None
    return int(value) if value is not None and value < MAX_POSITION and value % 1 == 0 else None


def number(text: str) -> float | None:
    """NaN stands for a number that is missing, and None for text that is no number."""
    try:
        return np.nan if text in MISSING else float(text)
    except ValueError:
        return None


@dataclass(frozen=True, eq=False)
class Block:
    """Row i is `widths[i]` fields of `text`, from field `firsts[i]` on. Columns count from 0."""

    source: str
    text: bytes
    field_starts: NDArray[np.int32]
    firsts: NDArray[np.int32]
    widths: NDArray[np.int32]
    lines: Integers
    next_line: int

    @classmethod
    def of(cls, source: str, tabbed: str, first_line: int) -> "Block":
        """From whole lines with tabs between their fields. An empty line is no row."""
        text = tabbed.encode(errors="surrogateescape")
        starts, bounds = _fields.split(text)
        lines = first_line + np.arange(len(bounds) - 1)
        block = cls(
            source, text, starts, bounds[:-1], np.diff(bounds), lines, first_line + len(lines)
        )
        return block.where(np.diff(starts[bounds]) > 1)

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, keep: Flags | Integers | slice) -> "Block":
        firsts, widths, lines = self.firsts[keep], self.widths[keep], self.lines[keep]
        return replace(self, firsts=firsts, widths=widths, lines=lines)

    def error(self, row: int, message: str) -> FileError:
        return FileError(self.source, message, int(self.lines[row]))

    def refuse(self, is_wrong: Flags, message: str) -> None:
        if is_wrong.any():
            raise self.error(int(is_wrong.argmax()), message)

    def spans(self, column: int, count: int = 1) -> NDArray[np.int32]:
        """The bytes of some neighbouring fields in each row; none where a row is too short."""
        starts = self.field_starts.take(self.firsts + np.minimum(column, self.widths))
        ends = self.field_starts.take(self.firsts + np.minimum(column + count, self.widths)) - 1
        return np.column_stack((np.minimum(starts, ends), ends))

    def words_in(self, spans: NDArray[np.int32]) -> Text:
        return Text(*_fields.distinct_words(self.text, np.ascontiguousarray(spans)))

    def words(self, column: int) -> Text:
        return self.words_in(self.spans(column))

    def sequence_names(self, column: int) -> Text:
        names = self.words(column)
        self.refuse(~names.map(bool, bool), f"expected a sequence name in column {column + 1}")
        self.refuse(names.map(lambda name: name[0] == '"', bool), "a quotation mark is not closed")
        return names

    def fields(self, row: int) -> list[str]:
        """Without the empty ones that a spreadsheet leaves at the end."""
        start, end = self.where(slice(row, row + 1)).spans(0, int(self.widths[row]))[0]
        line = self.text[start:end].decode(errors="surrogateescape")
        return list(map(unquoted, line.rstrip().split("\t")))

    def numbers(self, column: int, unit: str = "") -> Floats:
        return self._parsed(column, lambda text: number(text.removesuffix(unit)), float, "a number")

    def positions(self, column: int) -> Integers:
        return self._parsed(column, position, int, "a position, a whole number from 0,")

    def _parsed(
        self, column: int, parse: Callable[[str], float | None], kind: type, expected: str
    ) -> NDArray[Any]:
        """The kernel reads plain digits, and `parse` whatever else there is."""
        spans = self.spans(column)
        values = _fields.plain_numbers(self.text, spans).astype(kind)
        others = np.flatnonzero(values < 0)
        spelled = self.words_in(spans.take(others, axis=0))
        parsed = list(map(parse, spelled.words))
        if None in parsed:
            row = int(np.argmax(spelled.choices == parsed.index(None)))
            message = f"expected {expected} in column {column + 1}, not {spelled.at(row)[:40]!r}"
            raise self.error(int(others[row]), message)
        values[others] = np.array(parsed, kind)[spelled.choices]
        return values
