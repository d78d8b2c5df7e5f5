"""What is particular to DNA: its letters, its gaps and its CpG statistics."""

from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, divide, sum_by
from cpgfind.genome import _windows
from cpgfind.hmm import chains
from cpgfind.hmm.symbols import UNKNOWN, Symbols

BASES = chains.BASES
# The IUPAC codes, and the X of hard masking.
AMBIGUOUS = "NRYSWKMBDHVX"
# A run of unknown bases this long is a gap; a shorter one is missing data.
SHORTEST_GAP = 10
# Islands often hold short simple repeats, which are masked too. A stretch shorter than the
# shortest island cannot make one by itself, and an Alu of 300 bases is still hidden.
SHORTEST_MASKED_GAP = 200


class Composition(NamedTuple):
    """Counts of bases in each of some intervals."""

    known: Integers
    c: Integers
    g: Integers
    cpg: Integers

    def pooled(self) -> "Composition":
        """Of all the intervals, as if they were one."""
        return Composition(*np.sum(self, axis=1, keepdims=True))

    @property
    def gc(self) -> Integers:
        return self.c + self.g

    @property
    def gc_fraction(self) -> Floats:
        return divide(self.gc, self.known)

    @property
    def observed_expected(self) -> Floats:
        """As Gardiner-Garden and Frommer define it."""
        return divide(self.cpg * self.known.astype(float), self.c * self.g.astype(float))


def is_dna(alphabet: str) -> bool:
    return sorted(alphabet.upper()) == list(BASES)


def letter_codes(alphabet: str) -> dict[int, int]:
    """The symbol for each byte. Case is ignored unless the alphabet gives it meaning."""
    codes = {letter: symbol for symbol, letter in enumerate(alphabet)}
    if is_dna(alphabet):
        codes = {letter.upper(): symbol for letter, symbol in codes.items()}
        codes |= {"U": codes["T"]} | dict.fromkeys(AMBIGUOUS, UNKNOWN)
    other_case = {letter.swapcase(): code for letter, code in codes.items()}
    return {ord(letter): code for letter, code in (other_case | codes).items()}


def could_be_dna(letters: bytes) -> bool:
    """Whether the start of an input has a C or a G, or else nothing that DNA would not have."""
    present = set(letters.upper())
    return not present.isdisjoint(b"CG") or present <= set(b"ATUNX")


def lower_case_runs(letters: bytes) -> Integers:
    is_lower = np.zeros(len(letters) + 2, np.bool_)
    np.greater_equal(np.frombuffer(letters, np.uint8), ord("a"), out=is_lower[1:-1])
    return np.flatnonzero(is_lower[1:] != is_lower[:-1]).reshape(-1, 2)


def gaps_among(runs: Integers, records: Integers, shortest: int) -> Integers:
    """The runs that are long enough to be gaps, or that are a whole record."""
    fills_record = (runs == records[intervals.locate(records, runs[:, 0])]).all(axis=1)
    return runs[fills_record | (intervals.lengths(runs) >= shortest)]


def between_gaps(records: Integers, unknown: Integers) -> Integers:
    """The stretches of the records that are not gaps, as rows of (start, end, record)."""
    gaps = gaps_among(unknown, records, SHORTEST_GAP)
    return intervals.subtract(intervals.numbered(records), gaps)


def composition(symbols: Symbols, alphabet: str, stretches: Integers) -> Composition:
    """The stretches may overlap, and come in any order. A CpG counts if it is wholly inside."""
    symbols.check(stretches)
    known = intervals.subtract(intervals.numbered(stretches), symbols.unknown)
    counts = np.zeros((len(stretches), 3), np.int64)
    c, g = map(alphabet.upper().index, "CG")
    _windows.add_up(symbols.data, c, g, known, counts)
    sizes = sum_by(known[:, 2], intervals.lengths(known), len(stretches)).astype(np.int64)
    return Composition(sizes, *counts.T)
