"""Whole records packed end to end, so that many small ones cost no more than one large one."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, expand, offsets
from cpgfind.core.tables import Table, Text
from cpgfind.errors import FileError, ImpossibleSequenceError
from cpgfind.genome import depletion, dna, mitochondria
from cpgfind.hmm.symbols import Symbols

_SPELLED_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class SequenceNames(Text):
    """The first column of a table of intervals."""

    lengths: Integers  # Of the sequence that each word names.


@dataclass(eq=False)
class Batch:
    """Intervals are positions in `symbols`, where a spacer keeps each record off the next."""

    symbols: Symbols
    names: list[str]
    sources: list[str]
    records: Integers
    segments: Integers  # The stretches between gaps: (start, end, record).
    first_number: int  # How many records of the input came before, the empty ones aside.
    wanted: Integers | None = None  # The regions to give output for, if not all of it.
    alphabet: str = dna.BASES
    aliases: dict[str, str] = field(default_factory=dict)  # Such as a GenBank LOCUS name.
    described_mitochondria: Collection[str] = ()  # The names of those whose headers say so.
    # Under a mask: every run, long enough to be hidden or not.
    lower_case: Integers = field(default_factory=lambda: np.empty((0, 2), np.int64))
    before_mask: Symbols | None = None  # Hiding a base erases it from `symbols`.
    outside_length: int = 0  # How many more bases the input is known to have.

    @cached_property
    def lengths(self) -> Integers:
        return intervals.lengths(self.records)

    @property
    def letters(self) -> str:
        """The letter of each symbol, and then that of an unknown one."""
        return (self.alphabet.upper() if dna.is_dna(self.alphabet) else self.alphabet) + "N"

    @property
    def unmasked(self) -> Symbols:
        """The bases as the input has them. A mask only chooses where islands are sought."""
        return self.before_mask or self.symbols

    @property
    def known_length(self) -> int:
        unknown = intervals.total(self.symbols.unknown)
        return int(self.lengths.sum() - unknown)

    @cached_property
    def ordinals(self) -> Integers:
        """Each record's place in the input. Empty ones do not count, as an index may omit them."""
        return self.first_number + offsets(self.lengths > 0)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The record that each name or alias stands for."""
        own = dict(zip(self.names, range(len(self.names)), strict=True))
        return {alias: own[name] for alias, name in self.aliases.items()} | own

    @cached_property
    def mitochondria(self) -> Integers:
        """Their records, as intervals."""
        numbers = mitochondria.find(self.names, self.lengths, self.described_mitochondria)
        return self.records[numbers]

    @property
    def mitochondrial_names(self) -> list[str]:
        """Of those that output is wanted for."""
        return self.places(self.touching(self.mitochondria))["chrom"].tolist()

    def nuclear(self, rows: Integers) -> Integers:
        return intervals.subtract(rows, self.mitochondria) if len(self.mitochondria) else rows

    @cached_property
    def _judged(self) -> depletion.Judged:
        length = self.outside_length + int(self.lengths.sum())
        return depletion.judge(self.symbols, self.records[self.filled_records], length)

    def undepleted(self, ceiling: float) -> Integers:
        """For DNA in the alphabet ACGT: where it is too rich in CpG to have islands."""
        return intervals.intersect(self.nuclear(self._judged.above(ceiling)), self.segments)

    def searchable(self, segments: Integers, ceiling: float) -> Integers:
        """The parts of some segments that could have islands."""
        return intervals.subtract(self.nuclear(segments), self.undepleted(ceiling))

    @cached_property
    def wanted_segments(self) -> Integers:
        return self.touching(self.segments)

    @cached_property
    def filled_records(self) -> Integers:
        """The numbers of the records that have a known symbol. No other gets a row of output."""
        return np.flatnonzero(np.bincount(self.segments[:, 2]))

    @property
    def sizes(self) -> Table:
        """A row for each record that is not empty."""
        filled = np.flatnonzero(self.lengths)
        is_wanted = np.zeros(len(self.records), np.bool_)
        is_wanted[self.touching(intervals.numbered(self.records))[:, 2]] = True
        names = Text(self.names, filled)
        return {"chrom": names, "length": self.lengths[filled], "is_wanted": is_wanted[filled]}

    def joined(self) -> "Batch":
        """The nuclear records as if they were one, with no name."""
        span = intervals.between(self.records[:1, 0], self.records[-1:, 1])
        segments = self.nuclear(self.segments) * np.array([1, 1, 0])
        return replace(self, names=[""], records=span, segments=segments)

    def without_bases(self) -> "Batch":
        """Only the names and places, which are small enough to keep for a whole genome."""
        symbols = replace(self.symbols, data=np.empty(0, np.uint8), length=0)
        return replace(self, symbols=symbols, before_mask=None)

    def parts(self, length: int) -> Iterator["Batch"]:
        """The records in groups of about this many bases. Their positions stay as they are."""
        for group in intervals.grouped(self.records, length):
            first, last = np.searchsorted(self.segments[:, 2], [group.start, group.stop])
            names = set(self.names[group])
            yield replace(
                self,
                names=self.names[group],
                sources=self.sources[group],
                records=self.records[group],
                segments=self.segments[first:last] - np.array([0, 0, group.start]),
                aliases={alias: name for alias, name in self.aliases.items() if name in names},
            )

    def wholly_masked(self) -> "Batch":
        """The same batch, with even the shortest masked stretches unknown."""
        if not len(self.lower_case):
            return self
        symbols = self.symbols.hiding(self.lower_case, copy=True)
        segments = dna.between_gaps(self.records, symbols.unknown)
        return replace(self, symbols=symbols, segments=segments, lower_case=self.lower_case[:0])

    def widened(self, margin: int) -> "Batch":
        """The same batch, with wanted regions that reach further each way within their records."""
        if self.wanted is None:
            return self
        return replace(self, wanted=self.within(self.wanted, margin))

    def within(self, rows: Integers, margin: int) -> Integers:
        """Whatever lies within a margin of the intervals, on their own records."""
        limits = self.limits(rows)
        wider = rows[:, :2] + np.array([-margin, margin])
        return intervals.union(wider.clip(limits[:, :1], limits[:, 1:]))

    def touching(self, rows: Integers) -> Integers:
        """The intervals that reach into a wanted region, whole."""
        return rows if self.wanted is None else rows[intervals.overlaps(rows, self.wanted)]

    def clipped(self, rows: Integers) -> Integers:
        """The parts of the intervals inside the wanted regions."""
        return rows if self.wanted is None else intervals.intersect(rows, self.wanted)

    def limits(self, rows: Integers) -> Integers:
        """The record of each interval, as an interval."""
        return self.records[self.record_numbers(rows)]

    def origins(self, rows: Integers) -> Integers:
        """Where the record of each interval starts."""
        return self.limits(rows)[:, 0]

    def record_numbers(self, rows: Integers) -> Integers:
        return intervals.locate(self.records, rows[:, 0])

    def places(self, rows: Integers) -> Table:
        """Intervals in the coordinates of their records: the first three columns of BED."""
        records = self.record_numbers(rows)
        origins = self.records[:, 0][records]
        names = SequenceNames(self.names, records, self.lengths)
        return {"chrom": names, "start": rows[:, 0] - origins, "end": rows[:, 1] - origins}

    def spelled(self, rows: Integers) -> Text:
        """The sequence of each interval."""
        letters, text = np.frombuffer(self.letters.encode(), np.uint8), []
        pieces = intervals.split(rows, _SPELLED_AT_ONCE, rows[:, 0])
        for part in intervals.grouped(pieces, _SPELLED_AT_ONCE):
            owners, ranks = expand(intervals.lengths(pieces[part]))
            text.append(letters[self.unmasked.at(pieces[part, 0][owners] + ranks)].tobytes())
        whole, bounds = b"".join(text).decode(), offsets(intervals.lengths(rows)).tolist()
        return Text([whole[start:end] for start, end in pairwise(bounds)], np.arange(len(rows)))

    @contextmanager
    def naming_failures(self) -> Iterator[None]:
        """Say in which file and record the engine met a sequence that the model cannot emit."""
        try:
            yield
        except ImpossibleSequenceError as error:
            record = int(intervals.locate(self.records, np.array([error.position]))[0])
            failure = "stop after" if error.at_end else "emit the symbol at"
            position = error.position - int(self.records[record, 0]) + 1
            message = f"record {self.names[record]}: the model cannot {failure} position {position}"
            raise FileError(self.sources[record], message) from None
