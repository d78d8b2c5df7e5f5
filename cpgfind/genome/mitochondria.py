"""Know a mitochondrion by its name or its header. It is not methylated, and so has no islands."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from cpgfind.core.arrays import Integers

# Perhaps after a sample and a haplotype, as in HG002#1#chrM.
_NAME = re.compile(r"(.*#)?((?i:chrMT?)|MT?)")
# Such as MT_human, which counts only at the usual length of a vertebrate's.
_NAME_WITH_SPECIES, _USUAL_LENGTHS = re.compile(r"(chrM|MT)_[A-Za-z_]{3,}"), range(15_000, 20_000)
# A far shorter record named MT may be the mutant of an amplicon, and a far longer one is nuclear.
_SHORTEST, _LONGEST = 5000, 100_000


def is_mentioned_in(header: str) -> bool:
    return "mitochondrion" in header.lower()


def find(names: Sequence[str], lengths: Integers, described: Collection[str]) -> list[int]:
    """The numbers of the records. `described` has the names of those whose header says so."""
    candidates = np.flatnonzero((lengths >= _SHORTEST) & (lengths <= _LONGEST)).tolist()
    return [n for n in candidates if names[n] in described or _is_named(names[n], int(lengths[n]))]


def _is_named(name: str, length: int) -> bool:
    is_usual = length in _USUAL_LENGTHS
    return bool(_NAME.fullmatch(name) or (is_usual and _NAME_WITH_SPECIES.fullmatch(name)))
