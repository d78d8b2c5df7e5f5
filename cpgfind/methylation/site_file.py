"""Put the rows of one methylation file on their CpGs, and check that they belong there.

A file does not say whether its positions count from 0 or from 1, which is its *origin*. So each
row is tried both ways, and the origin is the one that has put more rows on a CpG so far. In ACGT,
a row at 2 on the plus strand is on the G from 0, which cannot be, and on the C from 1.
"""

import logging
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Flags, Integers
from cpgfind.errors import FileError
from cpgfind.genome.batch import Batch
from cpgfind.genome.names import NameMatcher
from cpgfind.hmm.symbols import UNKNOWN
from cpgfind.methylation.site_reader import MethylationReader
from cpgfind.methylation.site_store import SiteStore

log = logging.getLogger(__name__)

# Fewer rows may come from a few odd contigs, so the verdict on the assembly waits for more.
ROWS_FOR_VERDICT = 100_000
_NO_CPG = -1


class _Trial(NamedTuple):
    """Some rows, tried both ways."""

    rows: NDArray[Any]
    cpgs: Integers  # By origin and row: where the C of its CpG is, or _NO_CPG.
    is_hidden: Flags  # Whether an unknown or masked base could hide the row's CpG.


class SiteFile:
    """One file's rows, and what the sequence has shown about them so far."""

    def __init__(self, reader: MethylationReader, scratch: IO[bytes]) -> None:
        self._store = SiteStore(reader, scratch)
        self._source, self._usual_origin = reader.source, reader.counts_from
        self.names = NameMatcher(reader.source, self._store.names, self._store.row_counts)
        # Each by origin: the rows that it puts on a CpG; those that it cannot, for hidden bases;
        # and those that were placed by it, which the other origin would have put elsewhere.
        self._on_cpg, self._hidden, self._disputed = np.zeros((3, 2), np.int64)

    @property
    def _origin(self) -> int:
        is_tied = self._on_cpg[0] == self._on_cpg[1]
        return self._usual_origin if is_tied else int(self._on_cpg.argmax())

    @property
    def _testable(self) -> int:
        return int(self.names.matched_rows - self._hidden[self._origin])

    def place(self, batch: Batch, alphabet: str) -> Iterator[Integers]:
        """Rows of (position of the CpG, methylated, total). The batch votes on the origin first."""
        parts = self._store.rows_on(self.names.records_in(batch))
        trials = [self._try(batch, alphabet, records, rows) for records, rows in parts]
        for trial in trials:
            self._on_cpg += (trial.cpgs != _NO_CPG).sum(axis=1)
            self._hidden += ((trial.cpgs == _NO_CPG) & trial.is_hidden).sum(axis=1)
        if self._testable >= ROWS_FOR_VERDICT or self.names.matched_rows == self.names.rows:
            self.require_right_assembly()
        while trials:  # Each is freed as it goes.
            rows, cpgs, _ = trials.pop(0)
            self._disputed[self._origin] += (cpgs[0] != cpgs[1]).sum()
            placed = np.column_stack((cpgs[self._origin], rows["methylated"], rows["total"]))
            yield placed[placed[:, 0] != _NO_CPG]

    def _try(self, batch: Batch, alphabet: str, records: Integers, rows: NDArray[Any]) -> _Trial:
        starts, ends = batch.records[records].T
        positions = starts + rows["position"]
        if (outside := positions > ends).any():
            row = outside.argmax()
            raise FileError(
                self._source,
                f"a site is at {rows['position'][row]}, but {batch.names[records[row]]} has only "
                f"{ends[row] - starts[row]} bases; is this file for another assembly?",
            )
        c, g = map(alphabet.upper().index, "CG")
        bases = {shift: batch.symbols.at(positions + shift) for shift in (-2, -1, 0, 1)}

        def cpg_at(shift: int, may_be: Flags) -> Integers:
            is_inside = (starts <= positions + shift) & (positions + shift + 2 <= ends)
            is_cpg = may_be & is_inside & (bases[shift] == c) & (bases[shift + 1] == g)
            return np.where(is_cpg, positions + shift, _NO_CPG)

        # A row for the plus strand lies on the C, and one for the minus strand on the G after it.
        on_c = [cpg_at(-origin, rows["strand"] >= 0) for origin in (0, 1)]
        on_g = [cpg_at(-origin - 1, rows["strand"] <= 0) for origin in (0, 1)]
        is_hidden = np.any([symbols == UNKNOWN for symbols in bases.values()], axis=0)
        return _Trial(rows, np.maximum(on_c, on_g), is_hidden)

    def require_right_assembly(self) -> None:
        if 2 * max(self._on_cpg) < self._testable:
            raise FileError(
                self._source,
                f"only {max(self._on_cpg):,} of {self._testable:,} sites are on a CpG, whether "
                "they count from 0 or 1; is this file for another assembly, or not limited to "
                "CpGs?",
            )

    def report(self) -> None:
        left_out = {
            "on unknown or masked bases": int(self._hidden[self._origin]),
            "not on a CpG": self._testable - int(max(self._on_cpg)),
        }
        self.names.report("sites", left_out)
        if misplaced := self._disputed[1 - self._origin]:
            log.warning(
                "%s: %d sites were placed before the sequence showed that positions count from %d",
                *(self._source, misplaced, self._origin),
            )
