"""Sequences of symbols, packed into as few bits as their alphabet needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.errors import ModelError
from cpgfind.hmm import _symbols

UNKNOWN = -1
_STRAY = -2
# The kernel packs eight symbols into 64 bits.
_MOST_LETTERS = 256
# The kernels read and write eight bytes at a time.
_PADDING = 16
# Pages cost nothing until they are written to. A block this large is mapped by itself, so it grows
# without being copied and goes back to the system when it is freed.
_RESERVED_BYTES = 1 << 25


def symbol_bits(letters: int) -> int:
    return max(1, (letters - 1).bit_length())


@dataclass(frozen=True, eq=False)
class Symbols:
    """Symbol i fills `bits` bits from bit i * bits of little-endian `data`; unknown ones are 0."""

    data: NDArray[np.uint8]
    bits: int
    length: int
    unknown: Integers  # intervals
    # Where whole sequences start and end, in order. A segment may be only a part of one.
    true_ends: Integers = field(default_factory=lambda: np.empty(0, np.int64))

    def check(self, stretches: Integers) -> None:
        """Guard the kernels, which trust their positions."""
        if len(stretches) and (stretches[:, 0].min() < 0 or stretches[:, 1].max() > self.length):
            raise IndexError("a stretch lies outside the symbols")

    def are_true_ends(self, positions: Integers) -> Flags:
        return (
            np.append(self.true_ends, -1)[np.searchsorted(self.true_ends, positions)] == positions
        )

    def hiding(self, stretches: Integers, copy: bool) -> "Symbols":
        """With these stretches unknown too. Without `copy`, these symbols are used up."""
        self.check(stretches)
        data = self.data.copy() if copy else self.data
        _symbols.erase(data, self.bits, np.ascontiguousarray(stretches))
        unknown = intervals.union(np.concatenate((self.unknown, stretches)))
        return replace(self, data=data, unknown=unknown)

    def at(self, positions: Integers) -> Integers:
        """The symbols at some positions, with UNKNOWN for unknown ones."""
        is_unknown = np.searchsorted(self.unknown.ravel(), positions, side="right") % 2 == 1
        return np.where(is_unknown, UNKNOWN, self.words_at(positions.clip(0), 1))

    def words_at(self, starts: Integers, length: int | Integers) -> Integers:
        """The packed bits, up to 24, of the symbols from each start on. Unknown ones are 0."""
        overlapping = np.ndarray(len(self.data) - 3, "<u4", self.data, strides=1)
        bits = starts * self.bits
        return overlapping[bits >> 3] >> (bits & 7) & (1 << length * self.bits) - 1

    def word_ends(self, stretches: Integers, length: int) -> Integers:
        """Where the words of `length` known symbols that fit inside the stretches end."""
        known = intervals.subtract(stretches, self.unknown)
        known[:, 0] += length - 1
        return known[intervals.lengths(known) > 0]

    def count_words(self, ends: Integers, length: int, groups: int) -> Integers:
        """Count the words that end in each row of (start, end, group), by group and packed word."""
        self.check(ends[:, :2] - np.array([length - 1, 0]))
        if len(ends) and not 0 <= ends[:, 2].min() <= ends[:, 2].max() < groups:
            raise IndexError("a stretch belongs to no group")
        counts = np.zeros((groups, 1 << (self.bits * length)), np.int64)
        _symbols.count_words(self.data, self.bits, length, np.ascontiguousarray(ends), counts)
        return counts


class Packer:
    """Builds Symbols from letters that arrive in pieces. `codes` maps a byte to its symbol."""

    def __init__(self, codes: Mapping[int, int], letters: int) -> None:
        if letters > _MOST_LETTERS:
            raise ModelError(f"an alphabet may have {_MOST_LETTERS} symbols at most, not {letters}")
        self._bits = symbol_bits(letters)
        table = np.full(256, _STRAY)
        table[list(codes)] = list(codes.values())
        self._table = np.where(table < 0, table, table << self._bits * np.arange(8)[:, None])
        self._data = np.zeros(_RESERVED_BYTES, np.uint8)
        self._unknown = [np.empty((0, 2), np.int64)]
        self._found = np.empty((0, 2), np.int64)
        self.length = 0

    def add(self, letters: bytes) -> int:
        """Pack letters up to the first stray one, and return how many that was."""
        if not letters:
            return 0
        self._make_room(len(letters))
        if len(self._found) <= len(letters) // 2:
            self._found = np.empty((len(letters) // 2 + 1, 2), np.int64)
        packed, runs = _symbols.pack(
            letters, self._table, self._bits, self._data, self.length, self._found
        )
        if runs:
            self._unknown.append(self._found[:runs].copy())
        self.length += packed
        return packed

    def skip(self, count: int) -> None:
        """Add unknown symbols."""
        if count:
            self._make_room(count)
            self._unknown.append(np.array([[self.length, self.length + count]]))
            self.length += count

    def _make_room(self, count: int) -> None:
        needed = (self.length + count) * self._bits // 8 + _PADDING
        if needed > len(self._data):
            self._data.resize(needed + _RESERVED_BYTES // 16, refcheck=False)

    def finish(self) -> Symbols:
        runs = np.concatenate(self._unknown)
        unknown = intervals.join(runs, runs[1:, 0] == runs[:-1, 1])
        used = self._data[: self.length * self._bits // 8 + _PADDING]
        return Symbols(used, self._bits, self.length, unknown)
