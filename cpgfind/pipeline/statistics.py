"""The statistics of islands. Each is a method, and an output format asks for it by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cpgfind.analysis import probability
from cpgfind.analysis.islands import IslandCaller
from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Floats, Integers
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.output.island_writer import NO_GENE, IslandTable
from cpgfind.output.rows import Column, Decimal, Text, Words

if TYPE_CHECKING:
    from cpgfind.genes.gene_context import Contexts, PlacedGenes
    from cpgfind.methylation.sites import Sites

CONTEXTS = ("promoter", "intragenic", "intergenic")


class Criteria(NamedTuple):
    """The least that a classic definition asks of an island."""

    length: int
    gc_fraction: float
    observed_expected: float


CRITERIA = {"gardiner_garden": Criteria(200, 0.5, 0.6), "takai_jones": Criteria(500, 0.55, 0.65)}


@dataclass(eq=False)
class IslandStatistics:
    """For the islands that reach into a batch's window. Work is done only when it is asked for.

    A statistic that does not apply, such as `gc_fraction` for dice, is None.
    """

    caller: IslandCaller
    batch: Batch
    called: Integers  # These may lie beyond the window.
    genes: "PlacedGenes | None" = None
    sites: "Sites | None" = None

    @cached_property
    def islands(self) -> Integers:
        return self.batch.touching(self.called)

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
        means = probability.mean_posterior(self.caller.engine, self.batch, self.islands)
        return Decimal.rounded(means, 4)

    def cpg_count(self) -> Column | None:
        return self.composition.cpg if self.composition else None

    def gc_count(self) -> Column | None:
        return self.composition.gc if self.composition else None

    def gc_fraction(self) -> Column | None:
        return Decimal.rounded(self.composition.gc_fraction, 4) if self.composition else None

    def observed_expected(self) -> Column | None:
        return Decimal.rounded(self.composition.observed_expected, 4) if self.composition else None

    def meets(self, definition: str) -> Flags:
        assert self.composition
        least = CRITERIA[definition]
        return (
            (self.length() >= least.length)
            & (self.composition.gc_fraction >= least.gc_fraction)
            & (self.composition.observed_expected >= least.observed_expected)
        )

    def _verdicts(self, definition: str) -> Column | None:
        if not self.composition:
            return None
        return Text(Words.of(["no", "yes"]), self.meets(definition).astype(np.int64))

    def gardiner_garden(self) -> Column | None:
        return self._verdicts("gardiner_garden")

    def takai_jones(self) -> Column | None:
        return self._verdicts("takai_jones")

    @cached_property
    def contexts(self) -> "Contexts | None":
        return self.genes.contexts(self.islands) if self.genes else None

    def context(self) -> Column | None:
        return Text(Words.of(CONTEXTS), self.contexts.kinds) if self.contexts else None

    def gene(self) -> Column | None:
        if not self.contexts:
            return None
        names = [name or NO_GENE for name in self.contexts.genes]
        return Text(Words.of(names), np.arange(len(names)))

    def methylation(self) -> Column | None:
        return Decimal.rounded(self.sites.coverage(self.islands).level, 4) if self.sites else None

    def covered_cpgs(self) -> Column | None:
        return self.sites.coverage(self.islands).cpgs if self.sites else None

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
