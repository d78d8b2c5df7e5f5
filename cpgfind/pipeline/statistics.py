"""The statistics of islands, which are the columns of their tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from cpgfind.analysis.islands import IslandCaller
from cpgfind.analysis.probability import mean_posterior
from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Floats, Integers
from cpgfind.core.tables import Column, Table, Text
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch

if TYPE_CHECKING:
    from cpgfind.genes.gene_context import PlacedGenes
    from cpgfind.methylation.sites import Coverage, Sites


class Criteria(NamedTuple):
    """The least that a classic definition asks of an island."""

    length: int
    gc_fraction: float
    observed_expected: float


CRITERIA = {"gardiner_garden": Criteria(200, 0.5, 0.6), "takai_jones": Criteria(500, 0.55, 0.65)}
# The columns of the TSV, and of `island_table`, after the first three.
TABLE_COLUMNS = (
    *("length", "cpg_count", "gc_fraction", "observed_expected", "log_odds", "mean_posterior"),
    *(*CRITERIA, "context", "gene", "methylation", "covered_cpgs"),
)


@dataclass(eq=False)
class Islands:
    """The islands of one batch. A statistic is worked out only when it is asked for."""

    caller: IslandCaller
    batch: Batch
    called: Integers  # These may lie beyond the wanted regions.
    genes: "PlacedGenes | None" = None
    sites: "Sites | None" = None

    def table(self, names: Iterable[str]) -> Table:
        """Without the statistics that do not apply, such as `gc_fraction` for dice."""
        statistics = (
            _OF_ANY_ISLAND
            | (_OF_DNA if self.is_dna else {})
            | (_WITH_GENES if self.genes else {})
            | (_WITH_METHYLATION if self.sites else {})
        )
        places = self.batch.places(self.rows)
        return places | {name: statistics[name](self) for name in names if name in statistics}

    @property
    def is_dna(self) -> bool:
        return dna.is_dna(self.batch.alphabet)

    @cached_property
    def rows(self) -> Integers:
        """The islands that reach into the wanted regions."""
        return self.batch.touching(self.called)

    @cached_property
    def lengths(self) -> Integers:
        return intervals.lengths(self.rows)

    @cached_property
    def log_odds(self) -> Floats:
        return self.caller.log_odds(self.batch.symbols, self.rows)

    @cached_property
    def bases(self) -> dna.Composition:
        return dna.composition(self.batch.symbols, self.batch.alphabet, self.rows)

    @cached_property
    def contexts(self) -> tuple[Text, Text]:
        assert self.genes
        return self.genes.contexts(self.rows)

    @cached_property
    def coverage(self) -> "Coverage":
        assert self.sites
        return self.sites.coverage(self.rows)

    def count_genes(self, scope: Integers) -> dict[str, int]:
        """The transcripts and the genes that start in some intervals; those genes in an island."""
        assert self.genes
        starts = self.genes.starts[intervals.overlaps(self.genes.starts, scope)]
        inside = starts[intervals.overlaps(starts, self.rows)]
        genes, in_island = self.genes.count_genes(starts), self.genes.count_genes(inside)
        return {"transcripts": len(starts), "genes": genes, "starting_in_island": in_island}

    def meet(self, least: Criteria) -> Flags:
        return (
            (self.lengths >= least.length)
            & (self.bases.gc_fraction >= least.gc_fraction)
            & (self.bases.observed_expected >= least.observed_expected)
        )


_Statistics: TypeAlias = dict[str, Callable[[Islands], Column]]

_OF_ANY_ISLAND: _Statistics = {
    "length": lambda found: found.lengths,
    "sequence": lambda found: found.batch.spelled(found.rows),
    "log_odds": lambda found: found.log_odds,
    "mean_posterior": lambda found: mean_posterior(found.caller.engine, found.batch, found.rows),
}
_OF_DNA: _Statistics = {
    "cpg_count": lambda found: found.bases.cpg,
    "c_count": lambda found: found.bases.c,
    "g_count": lambda found: found.bases.g,
    "gc_fraction": lambda found: found.bases.gc_fraction,
    "observed_expected": lambda found: found.bases.observed_expected,
    "gardiner_garden": lambda found: found.meet(CRITERIA["gardiner_garden"]),
    "takai_jones": lambda found: found.meet(CRITERIA["takai_jones"]),
}
_WITH_GENES: _Statistics = {
    "context": lambda found: found.contexts[0],
    "gene": lambda found: found.contexts[1],
}
_WITH_METHYLATION: _Statistics = {
    "methylation": lambda found: found.coverage.level,
    "covered_cpgs": lambda found: found.coverage.cpgs,
}
