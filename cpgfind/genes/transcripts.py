"""Transcripts as a gene file lists them, whatever its format."""

from collections.abc import Collection
from typing import NamedTuple

from cpgfind.core.arrays import Integers

STRANDS = {"+": 1, "-": -1, ".": 0, "?": 0}


class Transcripts(NamedTuple):
    """Parallel columns, with an item for each transcript. Strands are 1, -1, or 0 for none."""

    source: str
    sequences: list[str]
    intervals: Integers
    strands: Integers
    genes: list[str]  # Equal for the transcripts of one gene, on one sequence.
    names: list[str]  # Of the gene.
    lines: Integers
    circular: Collection[str] = ()  # The sequences on which a transcript may pass the end.
