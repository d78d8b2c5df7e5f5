"""What is particular to DNA: its letters, its gaps and its CpG statistics."""

from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, divide
from cpgfind.hmm.symbols import UNKNOWN, Symbols

BASES = "ACGT"
AMBIGUOUS = "NRYSWKMBDHV"
# A run of unknown bases this long is a gap; a shorter one is missing data.
SHORTEST_GAP = 10


class Composition(NamedTuple):
    """Counts of bases in each of some intervals."""

    known: Integers
    c: Integers
    g: Integers
    cpg: Integers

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


def letter_codes(alphabet: str, mask: bool) -> dict[int, int]:
    """The symbol for each byte. Case is ignored unless the alphabet or `mask` gives it meaning."""
    codes = {letter: symbol for symbol, letter in enumerate(alphabet)}
    if is_dna(alphabet):
        codes = {letter.upper(): symbol for letter, symbol in codes.items()}
        codes |= {"U": codes["T"]} | dict.fromkeys(AMBIGUOUS, UNKNOWN)
    other_case = {letter.swapcase(): UNKNOWN if mask else code for letter, code in codes.items()}
    return {ord(letter): code for letter, code in (other_case | codes).items()}


def between_gaps(records: Integers, unknown: Integers) -> Integers:
    """The stretches of the records that are not gaps, as rows of (start, end, record)."""
    fills_record = (unknown == records[intervals.locate(records, unknown[:, 0])]).all(axis=1)
    gaps = unknown[fills_record | (intervals.lengths(unknown) >= SHORTEST_GAP)]
    return intervals.subtract(intervals.numbered(records), gaps)


def _word_counts(symbols: Symbols, stretches: Integers, length: int) -> Integers:
    ends = symbols.word_ends(intervals.numbered(stretches), length)
    return symbols.count_words(ends, length, len(stretches))


def count_cpgs(symbols: Symbols, alphabet: str, stretches: Integers) -> Integers:
    """How many CpGs lie wholly inside each stretch."""
    c, g = map(alphabet.upper().index, "CG")
    return _word_counts(symbols, stretches, 2)[:, c + len(BASES) * g]


def composition(symbols: Symbols, alphabet: str, stretches: Integers) -> Composition:
    bases = _word_counts(symbols, stretches, 1)
    c, g = (np.ascontiguousarray(bases[:, alphabet.upper().index(base)]) for base in "CG")
    return Composition(bases.sum(axis=1), c, g, count_cpgs(symbols, alphabet, stretches))
