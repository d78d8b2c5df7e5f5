"""The islands of one batch, and their statistics, which are the columns of their tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from cpgfind.analysis.island_caller import IslandCaller
from cpgfind.analysis.probability import mean_posterior
from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Floats, Integers
from cpgfind.core.tables import Column, Table, Text
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.methylation.samples import title_for

if TYPE_CHECKING:
    from cpgfind.genes.gene_context import PlacedGenes
    from cpgfind.methylation.sites import Sites


class Criteria(NamedTuple):
    """The least that a classic definition asks of an island."""

    length: int
    gc_fraction: float
    observed_expected: float


CRITERIA = {"gardiner_garden": Criteria(200, 0.5, 0.6), "takai_jones": Criteria(500, 0.55, 0.65)}


def table_columns(samples: Iterable[str]) -> tuple[str, ...]:
    """The columns of the TSV, and of `island_table`, after the first three."""
    return (
        *("length", "cpg_count", "gc_fraction", "observed_expected", "log_odds", "mean_posterior"),
        *(*CRITERIA, "context", "gene"),
        *(title_for(statistic, sample) for sample in samples for statistic in _OF_A_SAMPLE),
    )


@dataclass(eq=False)
class Islands:
    """The islands of one batch. A statistic is worked out only when it is asked for."""

    caller: IslandCaller
    batch: Batch
    called: Integers  # These may lie beyond the wanted regions.
    genes: "PlacedGenes | None"
    sites: "dict[str, Sites]"  # By sample.

    def table(self, names: Iterable[str]) -> Table:
        """Without the statistics that do not apply, such as `gc_fraction` for dice."""
        statistics = _OF_ANY_ISLAND | (_OF_DNA if self.is_dna else {})
        statistics |= _WITH_GENES if self.genes else {}
        table = self.batch.places(self.rows)
        for name in names:
            if name in statistics:
                table[name] = statistics[name](self)
            elif name in self._of_samples:
                table[name] = self._of_samples[name]
        return table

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
    def scope(self) -> Integers:
        """What was searched: the records, or the wanted regions and the whole of their islands."""
        searched = self.batch.records if self.batch.wanted is None else self.batch.wanted
        return intervals.union(np.concatenate((searched, self.rows)))

    @cached_property
    def _of_samples(self) -> Table:
        coverages = {sample: sites.coverage(self.rows) for sample, sites in self.sites.items()}
        return {
            title_for(statistic, sample): getattr(coverage, field)
            for sample, coverage in coverages.items()
            for statistic, field in _OF_A_SAMPLE.items()
        }

    def gene_table(self) -> Table:
        from cpgfind.genes.gene_table import gene_table

        assert self.genes
        return gene_table(self.genes, self.scope, self.called)

    def count_genes(self) -> dict[str, int]:
        """The transcripts and the genes that start in the scope; those genes in an island."""
        assert self.genes
        starts = self.genes.starts[intervals.overlaps(self.genes.starts, self.scope)]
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
# Each is a field of its Coverage.
_OF_A_SAMPLE = {
    "methylation": "level",
    "covered_cpgs": "cpgs",
    "methylated_reads": "methylated",
    "total_reads": "total",
}
