"""Match the sequence names of a table to the records of the input, and account for the rest."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError
from cpgfind.genome.batch import Batch

log = logging.getLogger(__name__)

_NAMES_SHOWN = 3


class NameMatcher:
    """A file's sequence names, and how many rows each has. Show it every batch of the input."""

    def __init__(self, source: str, names: Sequence[str], row_counts: Integers) -> None:
        self._source, self._names, self._row_counts = source, names, row_counts
        self._numbers = {name: number for number, name in enumerate(names)}
        self._input_names: list[str] = []
        self.rows, self.matched_rows = int(row_counts.sum()), 0

    def records_in(self, batch: Batch) -> Integers:
        """For each of the file's names, the batch's record that goes by it, or -1."""
        self._input_names = (self._input_names + batch.names[:_NAMES_SHOWN])[:_NAMES_SHOWN]
        records = np.full(len(self._names), -1)
        for name in self._numbers.keys() & batch.numbers.keys():
            records[self._numbers[name]] = batch.numbers[name]
        self.matched_rows += int(self._row_counts[records >= 0].sum())
        return records

    def require_match(self) -> None:
        if self.rows and not self.matched_rows:
            theirs, ours = ", ".join(self._names[:_NAMES_SHOWN]), ", ".join(self._input_names)
            message = f"this file has {theirs}, but the sequences are {ours}"
            raise FileError(self._source, f"no sequence name matches: {message}")

    def report(self, noun: str, left_out: Mapping[str, int] | None = None) -> None:
        """Warn of the rows that matched no name, and of those left out for other reasons."""
        counts = {"on sequences that are not in the input": self.rows - self.matched_rows}
        counts |= left_out or {}
        reasons = [f"{n:,} {'is' if n == 1 else 'are'} {why}" for why, n in counts.items() if n]
        if reasons:
            used = f"{self.rows - sum(counts.values()):,} of {self.rows:,} {noun}"
            log.warning("%s: used %s; %s", self._source, used, " and ".join(reasons))
