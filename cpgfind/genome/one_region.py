"""Pick out the single record or region that a picture or a trellis is of."""

from dataclasses import replace

from cpgfind.core import intervals
from cpgfind.errors import CpgfindError, OptionError
from cpgfind.genome.batch import Batch
from cpgfind.genome.loading import Sequences


class OneRegion:
    """Is shown each batch in turn, and keeps the one that has the region."""

    def __init__(self, sequences: Sequences) -> None:
        if len(sequences.regions) > 1:
            raise OptionError("give only one `region`")
        self._names: list[str] = []
        self._batch: Batch | None = None

    def look_in(self, batch: Batch) -> bool:
        """Whether the region is in this batch."""
        if batch.wanted is None:
            self._names += batch.names[:3]
            if len(self._names) > 1:
                shown = ", ".join(self._names[:3])
                raise OptionError(f"choose one of the sequences with `region`; they begin {shown}")
            batch = replace(batch, wanted=intervals.union(batch.records))
        if batch.wanted is not None and len(batch.wanted):
            self._batch = batch
        return self._batch is batch

    @property
    def batch(self) -> Batch:
        """Its `wanted` has one row."""
        if self._batch is None:
            raise CpgfindError("the record is empty, so there is nothing to show")
        return self._batch
