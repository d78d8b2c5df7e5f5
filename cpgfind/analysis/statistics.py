"""The statistics of islands. Each is a method, and an output format asks for it by name."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from cpgfind.analysis import track
from cpgfind.analysis.islands import IslandCaller
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.formats.island_writer import IslandTable
from cpgfind.formats.rows import Column, Decimal
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch


class IslandStatistics:
    """For the islands that reach into a batch's window. Work is done only when it is asked for.

    A statistic that does not apply, such as `gc_fraction` for dice, is None.
    """

    def __init__(self, caller: IslandCaller, batch: Batch, islands: Integers) -> None:
        self.caller, self.batch, self.islands = caller, batch, batch.touching(islands)

    def table(self, names: Iterable[str]) -> IslandTable:
        columns = {name: getattr(self, name)() for name in names}
        applying = {name: column for name, column in columns.items() if column is not None}
        return IslandTable(self.batch.places(self.islands), applying)

    @cached_property
    def bits(self) -> Floats:
        return self.caller.log_odds(self.batch.symbols, self.islands)

    @cached_property
    def composition(self) -> dna.Composition | None:
        alphabet = self.caller.model.alphabet
        if not dna.is_dna(alphabet):
            return None
        return dna.composition(self.batch.symbols, alphabet, self.islands)

    def length(self) -> Integers:
        return intervals.lengths(self.islands)

    def log_odds(self) -> Column:
        return Decimal.rounded(self.bits, 3)

    def score(self) -> Column:
        """The log-odds within the range that BED allows."""
        return np.rint(np.nan_to_num(self.bits).clip(0, 1000)).astype(np.int64)

    def mean_posterior(self) -> Column:
        means = track.mean_posterior(self.caller.engine, self.batch, self.islands)
        return Decimal.rounded(means, 4)

    def cpg_count(self) -> Column | None:
        return self.composition.cpg if self.composition else None

    def gc_count(self) -> Column | None:
        return self.composition.gc if self.composition else None

    def gc_fraction(self) -> Column | None:
        return Decimal.rounded(self.composition.gc_fraction, 4) if self.composition else None

    def observed_expected(self) -> Column | None:
        return Decimal.rounded(self.composition.observed_expected, 4) if self.composition else None

    # UCSC's table has its own rounding, and takes every figure over the whole length.

    def ucsc_cpg_percent(self) -> Column:
        assert self.composition
        return Decimal.rounded(200 * self.composition.cpg / self.length(), 1)

    def ucsc_gc_percent(self) -> Column:
        assert self.composition
        return Decimal.rounded(100 * self.composition.gc / self.length(), 1)

    def ucsc_observed_expected(self) -> Column:
        assert self.composition
        return Decimal.rounded(self.composition._replace(known=self.length()).observed_expected, 2)
