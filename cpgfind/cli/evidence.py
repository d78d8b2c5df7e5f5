"""The genes and methylation calls that `decode` and `plot` set beside their islands."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from cpgfind.analysis.islands import IslandCaller
from cpgfind.cli.job import Job
from cpgfind.core.arrays import Integers
from cpgfind.genes.gene_context import Genes
from cpgfind.genes.gene_reader import read_genes
from cpgfind.genome.batch import Batch
from cpgfind.genome.loading import SizesObserver
from cpgfind.methylation.methylome import Methylome, open_methylome
from cpgfind.pipeline.statistics import IslandStatistics


class Evidence(ExitStack):
    """The files get their last checks when the block ends, so end it before the job's."""

    def __init__(
        self,
        caller: IslandCaller,
        genes: str | None,
        methylation: Sequence[str],
        layout: str | None,
    ) -> None:
        super().__init__()
        self._caller = caller
        self._genes = self.enter_context(Genes(read_genes(genes))) if genes else None
        self._methylome: Methylome | None = None
        if methylation:
            opened = open_methylome(methylation, layout, caller.model.alphabet)
            self._methylome = self.enter_context(opened)

    def batches(
        self, job: Job, margin: int, on_sizes: SizesObserver | None = None
    ) -> Iterator[Batch]:
        """The job's batches, read in a way that lets the files be checked against the input."""

        def note_sizes(names: list[str], lengths: Integers) -> None:
            if self._genes:
                self._genes.note_names(names)
            if on_sizes:
                on_sizes(names, lengths)

        return job.batches(
            self._caller.model,
            self._caller.reach(margin),
            on_batch=self._methylome.sites if self._methylome else None,
            on_sizes=note_sizes if self._genes or on_sizes else None,
        )

    def describe(self, batch: Batch, islands: Integers) -> IslandStatistics:
        genes = self._genes.place(batch) if self._genes else None
        sites = self._methylome.sites(batch) if self._methylome else None
        return IslandStatistics(self._caller, batch, islands, genes, sites)
