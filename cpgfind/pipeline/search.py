"""Find the islands, with the genes and the methylation that are to be set beside them."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple

from cpgfind.analysis.flanks import SHORE_LENGTH
from cpgfind.analysis.island_caller import IslandOptions
from cpgfind.core.options import LARGEST, refuse
from cpgfind.core.tables import Table
from cpgfind.methylation.samples import Samples
from cpgfind.pipeline.islands import Islands, table_columns
from cpgfind.pipeline.pipeline import Pipeline

if TYPE_CHECKING:  # A plain run does not pay for importing what it does not use.
    from cpgfind.pipeline.summary import Tally

log = logging.getLogger(__name__)

# The default model finds 49% or more of a mammal's transcript starts.
_ENOUGH_GENES, _FEW_STARTS = 100, 0.3


class Evidence(NamedTuple):
    """The paths of the files, and the `layout` of those of methylation."""

    genes: str | None
    methylation: Samples
    layout: str | None


class Findings(NamedTuple):
    """What was found in one batch. It holds none of the bases."""

    sizes: Table  # Of the batch's records.
    islands: Table
    genes: Table  # Each with its nearest island. Without columns, unless it was asked for.
    tally: "Tally | None"  # The batch's part of the summary, if that was asked for.


class IslandSearch:
    def __init__(self, pipeline: Pipeline, options: IslandOptions, evidence: Evidence) -> None:
        if not evidence.methylation:
            refuse("needs `methylation`", layout=evidence.layout)
        self.pipeline, self.evidence = pipeline, evidence
        self.columns = table_columns(evidence.methylation)
        self.caller = pipeline.caller(options)

    def islands(self, margin: int = 0) -> Iterator[Islands]:
        """Batch by batch. Those within `margin` of a wanted region are called too."""
        genes, methylomes, gene_counts = None, {}, Counter[str]()
        with ExitStack() as stack:
            if self.evidence.genes:
                from cpgfind.genes.gene_context import Genes

                genes = Genes(self.evidence.genes)
            for sample, paths in self.evidence.methylation.items():
                from cpgfind.methylation.methylome import open_methylome

                opened = open_methylome(paths, self.evidence.layout, self.caller.model.alphabet)
                methylomes[sample] = stack.enter_context(opened)
                # The shore of an island outside a region may reach into it.
                margin = max(margin, SHORE_LENGTH)
            # Methylation is checked against every base, so an index is of no use to it.
            batches = self.pipeline.batches(self.caller.reach(margin), use_index=not methylomes)
            for batch in batches:
                batch, called = self.caller.call_and_count(batch, margin)
                placed = genes.place(batch) if genes else None
                sites = {sample: each.sites(batch) for sample, each in methylomes.items()}
                found = Islands(self.caller, batch, called, placed, sites)
                if genes and batch.wanted is None:
                    gene_counts.update(found.count_genes())
                yield found
                del batch, placed, sites, found
            self.caller.conclude()
        if genes:
            genes.conclude()
            self._advise_on(gene_counts)

    def _advise_on(self, counts: Counter[str]) -> None:
        model, share = self.caller.model, counts["starting_in_island"] / max(1, counts["genes"])
        has_learnt = "genes" in model.training or model.training.get("method") == "fish"
        could_learn = self.caller.floors and not has_learnt
        if could_learn and counts["genes"] >= _ENOUGH_GENES and share < _FEW_STARTS:
            log.warning(
                "only %.0f%% of the genes start in an island, against half or more in a mammal. In "
                "a fish, frog or reptile, first fit a model with `cpgfind train --genes`",
                100 * share,
            )

    def provenance(self) -> dict[str, Any]:
        from cpgfind.pipeline.provenance import provenance

        return provenance(self.pipeline, self.caller, *self.evidence)

    def findings(
        self, columns: Sequence[str] = (), list_genes: bool = False, summarise: bool = False
    ) -> Iterator[Findings]:
        """The islands' tables have their places, and those of these columns that apply."""

        def step(found: Islands) -> Findings:
            tally = None
            if summarise:
                from cpgfind.pipeline.summary import tally_of

                tally = tally_of(found)
            genes = found.gene_table() if list_genes else {}
            return Findings(found.batch.sizes, found.table(columns), genes, tally)

        # The island nearest a gene may lie any distance outside a region.
        findings = map(step, self.islands(LARGEST if list_genes else 0))
        # Only the whole input can show that a file is for it, and till then no row is given out.
        yield from list(findings) if self.evidence.genes or self.evidence.methylation else findings
