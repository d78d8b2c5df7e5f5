"""Print whole columns as rows of text, without a Python step per row."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Floats, Integers, offsets
from cpgfind.output import _rows

_PADDING = 16
_LONGEST_NUMBER = 21
_NOT_AVAILABLE = np.iinfo(np.int64).min


def encode(text: str) -> bytes:
    """Bytes that were not UTF-8 on the way in leave as they came."""
    return text.encode("utf-8", "surrogateescape")


def _padded(letters: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(letters + bytes(_PADDING), np.uint8)


class Words:
    """Words for a column to choose from, laid end to end."""

    def __init__(self, letters: bytes, sizes: Integers) -> None:
        if sizes.sum() != len(letters) or sizes.min(initial=0) < 0:
            raise ValueError("the sizes must add up to the letters")
        self.letters, self.sizes, self.bounds = _padded(letters), sizes, offsets(sizes)

    @classmethod
    def of(cls, words: Sequence[str]) -> "Words":
        joined = "".join(words)
        sizes = map(len, words if joined.isascii() else map(encode, words))
        return cls(encode(joined), np.fromiter(sizes, np.int64))

    def __getitem__(self, choice: int) -> bytes:
        return self.letters[self.bounds[choice] : self.bounds[choice + 1]].tobytes()


class Text(NamedTuple):
    """A column of words."""

    words: Words
    choices: Integers


class Decimal(NamedTuple):
    """A column of numbers in units of 10 ** -places."""

    units: Integers
    places: int

    @classmethod
    def rounded(cls, values: Floats, places: int) -> "Decimal":
        """What is not finite prints as NA."""
        units = np.full(len(values), _NOT_AVAILABLE)
        finite = np.isfinite(values)
        units[finite] = np.rint(values[finite] * 10**places)
        return cls(units, places)


Column: TypeAlias = Text | Decimal | Integers


def print_rows(*parts: Column | str) -> memoryview:
    """Print the parts side by side. A string follows the column before it, in every row."""
    columns: list[Column] = []
    suffixes: list[str] = []
    for part in parts:
        if isinstance(part, str):
            suffixes[-1] += part
        else:
            columns.append(part)
            suffixes.append("")
    cells = [column if isinstance(column, np.ndarray) else _cells(column) for column in columns]
    rows, tails = len(cells[0]), [_padded(encode(suffix)) for suffix in suffixes]
    if any(array.dtype != np.int64 or array.shape != (rows,) for array in cells):
        raise ValueError("columns must be int64 and of one length")

    plan, size = [], _PADDING
    for column, array, tail in zip(columns, cells, tails, strict=True):
        places, bounds, letters, width = 0, 0, 0, _LONGEST_NUMBER
        if isinstance(column, Text):
            bounds, letters = column.words.bounds.ctypes.data, column.words.letters.ctypes.data
            if array.min(initial=0) < 0:
                raise IndexError("a choice lies outside the words")
            width = 0
            size += int(column.words.sizes[array].sum())
        elif isinstance(column, Decimal):
            places = column.places
        suffix = (tail.ctypes.data, len(tail) - _PADDING)
        # The columns of the kernel's Column.
        plan.append((array.ctypes.data, array.strides[0], places, bounds, letters, *suffix))
        size += rows * (width + suffix[1])
    text = np.empty(size, np.uint8)
    return text.data[: _rows.print_rows(np.array(plan), rows, text)]


def _cells(column: Text | Decimal) -> Integers:
    return column.choices if isinstance(column, Text) else column.units


def print_table(*columns: Column | str) -> memoryview:
    """Print tab-separated lines. A string is a column that is the same in every row."""
    parts = [part for column in columns for part in (column, "\t")]
    return print_rows(*parts[:-1], "\n")
