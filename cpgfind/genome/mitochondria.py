"""Know a mitochondrion by its name or its header. It is not methylated, and so has no islands."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from cpgfind.core.arrays import Integers

# Perhaps after a sample and a haplotype, as in HG002#1#chrM.
_NAME = re.compile(r"(.*#)?((?i:chrMT?)|MT?)")
# A vertebrate's has about 16 kb. A far shorter record named MT may be the mutant of an amplicon.
_SHORTEST = 5000


def is_mentioned_in(header: str) -> bool:
    return "mitochondrion" in header.lower()


def find(names: Sequence[str], lengths: Integers, described: Collection[str]) -> list[int]:
    """The numbers of the records. `described` has the names of those whose header says so."""
    candidates = np.flatnonzero(lengths >= _SHORTEST).tolist()
    return [n for n in candidates if names[n] in described or _NAME.fullmatch(names[n])]
