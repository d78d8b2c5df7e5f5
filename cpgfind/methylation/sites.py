"""Read counts at CpGs, and the level of methylation that they give any interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, divide, offsets


class Coverage(NamedTuple):
    """For each of some intervals: its CpGs with reads, and the sums of their counts."""

    cpgs: Integers
    methylated: Integers
    total: Integers

    @property
    def level(self) -> Floats:
        """The share of reads that are methylated, or NaN where there are none."""
        return np.where(self.total > 0, divide(self.methylated, self.total), np.nan)


@dataclass(frozen=True, eq=False)
class Sites:
    """The CpGs of a batch that have reads, in order. Each stands at its C."""

    positions: Integers
    methylated: Integers
    total: Integers

    @classmethod
    def pooled(cls, parts: Iterable[Integers]) -> "Sites":
        """Add up rows of (position, methylated, total) that come in any order."""
        rows = np.concatenate([np.empty((0, 3), np.int64), *parts])
        order = np.argsort(rows[:, 0], kind="stable")
        firsts = np.flatnonzero(np.diff(rows[order, 0], prepend=-1))
        methylated, total = (np.add.reduceat(rows[order, column], firsts) for column in (1, 2))
        return cls(rows[order[firsts], 0], methylated, total)

    @cached_property
    def _running_sums(self) -> tuple[Integers, Integers]:
        return offsets(self.methylated), offsets(self.total)

    @property
    def levels(self) -> Floats:
        return self.methylated / self.total

    def within(self, stretches: Integers) -> "Sites":
        cs = intervals.between(self.positions, self.positions + 1)
        is_inside = intervals.overlaps(cs, stretches)
        return Sites(self.positions[is_inside], self.methylated[is_inside], self.total[is_inside])

    def coverage(self, stretches: Integers) -> Coverage:
        """The intervals may overlap, and come in any order."""
        firsts, lasts = np.searchsorted(self.positions, stretches[:, :2]).T
        return Coverage(
            lasts - firsts, *(sums[lasts] - sums[firsts] for sums in self._running_sums)
        )
