"""Print whole columns as rows of text, without a Python step per row."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Floats, Integers, offsets
from cpgfind.core.tables import Column, Text
from cpgfind.output import _rows

_PADDING = 16
_LONGEST_NUMBER = 21
_NOT_AVAILABLE = np.iinfo(np.int64).min
_MINUS_INFINITY = _NOT_AVAILABLE + 1


def encode(text: str) -> bytes:
    """Bytes that were not UTF-8 on the way in leave as they came."""
    return text.encode("utf-8", "surrogateescape")


def _padded(letters: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(letters + bytes(_PADDING), np.uint8)


class Strings(NamedTuple):
    """A column of words as the kernel takes it: laid end to end, with a choice for each row."""

    letters: bytes
    sizes: Integers
    choices: Integers

    @classmethod
    def of(cls, column: Text) -> "Strings":
        joined = "".join(column.words)
        sizes = map(len, column.words if joined.isascii() else map(encode, column.words))
        return cls(encode(joined), np.fromiter(sizes, np.int64), column.choices)


class Decimal(NamedTuple):
    """A column of numbers in units of 10 ** -places."""

    units: Integers
    places: int

    @classmethod
    def rounded(cls, values: Floats, places: int) -> "Decimal":
        """What is not finite prints as NA."""
        units = np.where(np.isfinite(values), np.rint(values * 10**places), _NOT_AVAILABLE)
        return cls(units.astype(np.int64), places)

    @classmethod
    def logarithms(cls, values: Floats, places: int) -> "Decimal":
        """That of 0 prints as -inf."""
        units = cls.rounded(values, places).units
        return cls(np.where(np.isneginf(values), _MINUS_INFINITY, units), places)


Printable: TypeAlias = Column | Strings | Decimal


def printable(column: Column | Decimal, decimals: int) -> Printable:
    """Fractions are rounded, and flags become yes and no."""
    if isinstance(column, Text | Decimal) or column.dtype == np.int64:
        return column
    if column.dtype == np.bool_:
        return Text(["no", "yes"], column.astype(np.int64))
    return Decimal.rounded(column, decimals)


def print_rows(*parts: Printable | str) -> memoryview:
    """Print the parts side by side. A string follows the column before it, in every row."""
    columns: list[Strings | Decimal] = []
    suffixes: list[bytes] = []
    for part in parts:
        if isinstance(part, str):
            suffixes[-1] += encode(part)
        else:
            part = Strings.of(part) if isinstance(part, Text) else part
            columns.append(Decimal(part, 0) if isinstance(part, np.ndarray) else part)
            suffixes.append(b"")
    cells = [column.choices if isinstance(column, Strings) else column.units for column in columns]
    rows = len(cells[0])
    if any(array.dtype != np.int64 or array.shape != (rows,) for array in cells):
        raise ValueError("columns must be int64 and of one length")

    plan, size, in_use = [], _PADDING, []

    def address(array: NDArray[Any]) -> int:
        in_use.append(array)  # The kernel has only its address, which keeps nothing alive.
        return array.ctypes.data

    for column, array, suffix in zip(columns, cells, suffixes, strict=True):
        if isinstance(column, Strings):
            if array.min(initial=0) < 0 or column.sizes.sum() != len(column.letters):
                raise IndexError("a choice lies outside the words")
            style = 0, address(offsets(column.sizes)), address(_padded(column.letters))
            size += int(column.sizes[array].sum()) + rows * len(suffix)
        else:
            style = column.places, 0, 0
            size += rows * (_LONGEST_NUMBER + len(suffix))
        # The columns of the kernel's Column.
        plan.append(
            (address(array), array.strides[0], *style, address(_padded(suffix)), len(suffix))
        )
    text = np.empty(size, np.uint8)
    return text.data[: _rows.print_rows(np.array(plan), rows, text)]


def print_table(*columns: Printable | str) -> memoryview:
    """Print tab-separated lines. A string is a column that is the same in every row."""
    parts = [part for column in columns for part in (column, "\t")]
    return print_rows(*parts[:-1], "\n")
