"""One sample's methylation files, as read counts at the CpGs of each batch."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from cpgfind.errors import CpgfindError, OptionError
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.sources import FilePath, paths_of
from cpgfind.methylation.site_file import SiteFile
from cpgfind.methylation.site_reader import MethylationReader
from cpgfind.methylation.site_store import open_scratch
from cpgfind.methylation.sites import Sites

log = logging.getLogger(__name__)


@contextmanager
def open_methylome(
    paths: FilePath | Iterable[FilePath], layout: str | None = None, alphabet: str = dna.BASES
) -> Iterator["Methylome"]:
    """Read the files, whose counts are added up. `alphabet` is that of the batches to come.

    Some checks need all of the sequence. They are made when the block ends, so end it before
    publishing an output.
    """
    names = paths_of(paths)
    if not dna.is_dna(alphabet):
        raise OptionError("methylation applies only to DNA models")
    if not names or len(set(map(os.path.realpath, names))) < len(names):
        raise OptionError("give one or more methylation files, and each only once")
    readers = [MethylationReader(name, layout) for name in names]
    with open_scratch() as scratch:
        files = [SiteFile(reader, scratch) for reader in readers]
        _require_distinct_reads(readers)
        methylome = Methylome(files, alphabet)
        yield methylome
        methylome.conclude()
    if len(names) > 1:
        sources = ", ".join(reader.source for reader in readers[:3]) + ", ..." * (len(names) > 3)
        log.info("the reads of %d files are pooled as one sample: %s", len(names), sources)


def _require_distinct_reads(readers: list[MethylationReader]) -> None:
    combined = [reader.source for reader in readers if "Total" in reader.haplotypes]
    phased = [reader.source for reader in readers if reader.haplotypes - {"Total"}]
    if combined and phased:
        raise CpgfindError(
            f"the haplotype rows of {phased[0]} repeat the reads of the Total rows of "
            f"{combined[0]}; pass only the combined file"
        )


class Methylome:
    """The reads of one sample. `open_methylome` makes one."""

    def __init__(self, files: list[SiteFile], alphabet: str) -> None:
        self._files, self._alphabet = files, alphabet

    def sites(self, batch: Batch) -> Sites:
        """The CpGs of the whole batch that have reads, with strands and files pooled.

        The checks need each batch once, even one that a region leaves out.
        """
        placed = (file.place(batch, self._alphabet) for file in self._files)
        return Sites.pooled(chain.from_iterable(placed))

    def conclude(self) -> None:
        """A file may be for a chromosome that is not in the input, as long as some file is used."""
        if not any(file.names.matched_rows for file in self._files):
            self._files[0].names.require_match()
        for file in self._files:
            file.require_right_assembly()
        for file in self._files:
            file.report()
