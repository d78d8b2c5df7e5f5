"""Tables of results: named columns of one length, each of numbers or of text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Flags, Integers


@dataclass(frozen=True, eq=False)
class Text:
    """A column of words that recur, such as sequence names. Row i is `words[choices[i]]`."""

    words: Sequence[str]
    choices: Integers

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Text":
        numbers: dict[str, int] = {}
        choices = [numbers.setdefault(cell, len(numbers)) for cell in cells]
        return cls(list(numbers), np.array(choices, np.int64))

    def __len__(self) -> int:
        return len(self.choices)

    def __getitem__(self, rows: Integers | Flags) -> "Text":
        return Text(self.words, self.choices[rows])

    def at(self, row: int) -> str:
        return self.words[self.choices[row]]

    def tolist(self) -> list[str]:
        return list(map(self.words.__getitem__, self.choices.tolist()))

    def map(self, meaning: Callable[[str], Any], kind: type) -> NDArray[Any]:
        """The meaning of each row, worked out once for each word."""
        return np.array(list(map(meaning, self.words)), kind)[self.choices]

    def reworded(self, reword: Callable[[str], str] = str) -> "Text":
        """The same rows with other words. Words that no row uses are dropped."""
        used, choices = np.unique(self.choices, return_inverse=True)
        changed = Text.of(reword(self.words[word]) for word in used.tolist())
        return changed[choices]


Column: TypeAlias = Text | NDArray[Any]
Table: TypeAlias = dict[str, Any]  # Each value is a Column, of a kind that its title implies.


def as_arrays(tables: Sequence[Table]) -> dict[str, NDArray[Any]]:
    """One or more tables end to end. Text becomes an array of `str`, with None for no text."""

    def array(column: Column) -> NDArray[Any]:
        return column.map(lambda word: word or None, object) if isinstance(column, Text) else column

    return {title: np.concatenate([array(table[title]) for table in tables]) for title in tables[0]}
