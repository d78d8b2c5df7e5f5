"""Place methylation calls on the CpGs of each batch, and check that they belong there."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Flags, Integers
from cpgfind.errors import CpgfindError, FileError, OptionError
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.sources import FilePath
from cpgfind.hmm.symbols import UNKNOWN
from cpgfind.methylation.site_reader import MethylationReader
from cpgfind.methylation.site_store import CallStore, open_scratch
from cpgfind.methylation.sites import Sites

log = logging.getLogger(__name__)

# Fewer rows may come from a few odd contigs, so the verdict on the assembly waits for more.
ROWS_FOR_VERDICT = 100_000
_NOWHERE = -1
_NAMES_SHOWN = 3


@contextmanager
def open_methylome(
    paths: FilePath | Iterable[FilePath], layout: str | None = None, alphabet: str = dna.BASES
) -> Iterator["Methylome"]:
    """Read the files, whose counts are added up. `alphabet` is that of the batches to come.

    Some checks need all of the sequence. They are made when the block ends, so end it before
    publishing an output.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    names = [os.fspath(path) for path in given]
    if not dna.is_dna(alphabet):
        raise OptionError("methylation applies only to DNA models")
    if not names or len(set(map(os.path.realpath, names))) < len(names):
        raise OptionError("give one or more methylation files, and each only once")
    readers = [MethylationReader(name, layout) for name in names]
    with open_scratch() as scratch:
        files = [_File(reader, scratch) for reader in readers]
        _require_distinct_reads(readers)
        methylome = Methylome(files, alphabet)
        yield methylome
        methylome.conclude()


def _require_distinct_reads(readers: list[MethylationReader]) -> None:
    combined = [reader.source for reader in readers if "Total" in reader.haplotypes]
    phased = [reader.source for reader in readers if reader.haplotypes - {"Total"}]
    if combined and phased:
        raise CpgfindError(
            f"the haplotype rows of {phased[0]} repeat the reads of the Total rows of "
            f"{combined[0]}; pass only the combined file"
        )


class Methylome:
    """The calls of one sample. `open_methylome` makes one."""

    def __init__(self, files: list["_File"], alphabet: str) -> None:
        self._files, self._alphabet = files, alphabet
        self._seen: set[str] = set()
        self._latest: dict[str, Sites] = {}
        self._examples: list[str] = []

    def sites(self, batch: Batch) -> Sites:
        """The CpGs of the whole batch that have reads, with strands and files pooled.

        The checks need every batch, even one that a region leaves out. Asking again for the
        latest costs nothing.
        """
        first_name = batch.names[0]
        if first_name not in self._latest:
            self._latest.clear()
            is_new = first_name not in self._seen
            self._seen.add(first_name)
            self._examples = self._examples or batch.names[:_NAMES_SHOWN]
            placed = (file.place(batch, self._alphabet, is_new) for file in self._files)
            self._latest[first_name] = Sites.pooled(chain.from_iterable(placed))
        return self._latest[first_name]

    def conclude(self) -> None:
        """A file may be for a chromosome that is not in the input, as long as some file is used."""
        if not any(file.matched for file in self._files):
            file = self._files[0]
            theirs = ", ".join(islice(file.calls.numbers, _NAMES_SHOWN))
            raise FileError(
                file.source,
                f"no sequence name matches: this file has {theirs}, "
                f"but the sequences are {', '.join(self._examples)}",
            )
        for file in self._files:
            file.require_right_assembly()
        for file in self._files:
            file.warn()


class _Placed(NamedTuple):
    """Some rows of a CallStore, on a batch."""

    rows: NDArray[Any]
    cpgs: Integers  # By origin and row: the C of the CpG that the row is on, or _NOWHERE.
    testable: int  # How many rows have no unknown or masked base that could hide a CpG.


class _File:
    """One file's calls, and what the sequence has shown about them so far."""

    def __init__(self, reader: MethylationReader, scratch: IO[bytes]) -> None:
        self.calls = CallStore(reader, scratch)
        self.source, self._usual_origin = reader.source, reader.counts_from
        self.matched = 0  # Rows on a sequence of the input.
        self._testable = 0  # Those of them on known bases.
        # Both by origin, the number that positions count from: rows that it puts on a CpG, and
        # rows that were placed by it and that the other would have placed elsewhere.
        self._hits, self._staked = np.zeros((2, 2), np.int64)

    @property
    def _origin(self) -> int:
        is_tied = self._hits[0] == self._hits[1]
        return self._usual_origin if is_tied else int(self._hits.argmax())

    def place(self, batch: Batch, alphabet: str, is_new: bool) -> Iterator[Integers]:
        """Rows of (position of the CpG, methylated, total). A new batch has its say first."""
        parts = [
            _placed(self.source, batch, alphabet, records, rows)
            for records, rows in self.calls.rows_on(batch.names)
        ]
        if is_new:
            self._learn(parts)
        while parts:  # Each is freed as it goes.
            part = parts.pop(0)
            cpgs = part.cpgs[self._origin]
            rows = np.column_stack((cpgs, part.rows["methylated"], part.rows["total"]))
            yield rows[cpgs != _NOWHERE]

    def _learn(self, parts: list[_Placed]) -> None:
        for part in parts:
            self.matched += len(part.rows)
            self._testable += part.testable
            self._hits += (part.cpgs != _NOWHERE).sum(axis=1)
        self._staked[self._origin] += sum((part.cpgs[0] != part.cpgs[1]).sum() for part in parts)
        if self._testable >= ROWS_FOR_VERDICT or self.matched == self.calls.count:
            self.require_right_assembly()

    def require_right_assembly(self) -> None:
        if 2 * max(self._hits) < self._testable:
            raise FileError(
                self.source,
                f"only {max(self._hits):,} of {self._testable:,} sites are on a CpG, whether they "
                "count from 0 or 1; is this file for another assembly, or not limited to CpGs?",
            )

    def warn(self) -> None:
        hits, count = max(self._hits), self.calls.count
        left_out = {
            "are on sequences that are not in the input": count - self.matched,
            "are not on a CpG": self.matched - hits,
        }
        if hits < count:
            reasons = " and ".join(f"{rows:,} {why}" for why, rows in left_out.items() if rows)
            log.warning(
                "%s: used %s of %s sites; %s", self.source, f"{hits:,}", f"{count:,}", reasons
            )
        if misplaced := self._staked[1 - self._origin]:
            log.warning(
                "%s: %d sites were placed before the sequence showed that positions count from %d",
                *(self.source, misplaced, self._origin),
            )


def _placed(
    source: str, batch: Batch, alphabet: str, records: Integers, rows: NDArray[Any]
) -> _Placed:
    starts, ends = batch.records[records].T
    positions = starts + rows["position"]
    if (outside := positions > ends).any():
        row = outside.argmax()
        raise FileError(
            source,
            f"a site is at {rows['position'][row]}, but {batch.names[records[row]]} has only "
            f"{ends[row] - starts[row]} bases; is this file for another assembly?",
        )
    c, g = map(alphabet.upper().index, "CG")
    bases = {shift: batch.symbols.at(positions + shift) for shift in (-2, -1, 0, 1)}

    def is_cpg(shift: int) -> Flags:
        is_inside = (starts <= positions + shift) & (positions + shift + 2 <= ends)
        return is_inside & (bases[shift] == c) & (bases[shift + 1] == g)

    cpgs = np.full((2, len(rows)), _NOWHERE)
    for origin in (0, 1):
        # A call on the plus strand lies on the C, and one on the minus strand on the G after it.
        for shift, may_be in ((-origin, rows["strand"] >= 0), (-origin - 1, rows["strand"] <= 0)):
            np.copyto(cpgs[origin], positions + shift, where=may_be & is_cpg(shift))
    is_known = np.all([symbols != UNKNOWN for symbols in bases.values()], axis=0)
    return _Placed(rows, cpgs, int(is_known.sum()))
