"""Transcripts as a gene file lists them, whatever its format, and which are of one gene."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.core.tables import Text
from cpgfind.formats.interval_reader import IntervalFile


class Transcripts(NamedTuple):
    """Parallel columns, with an item for each transcript. The file's names are the genes'."""

    file: IntervalFile
    strands: Integers  # 1, -1, or 0 for none.
    gene_ids: Text
    genes: Integers  # Equal for the transcripts of one gene.
    circular: Collection[str] = ()  # The sequences on which a transcript may pass the end.


def number_loci(kinds: list[Integers], spans: Integers, reach: int) -> Integers:
    """Equal numbers for spans that agree in every kind, and are chained at most `reach` apart."""
    order = np.lexsort((spans[:, 0], *kinds))
    is_new_kind = np.append(True, np.diff([kind[order] for kind in kinds]).any(axis=0)).tolist()
    numbers, locus, reached = [], -1, 0
    for is_new, start, end in zip(is_new_kind, *spans[order].T.tolist(), strict=True):
        if is_new or start > reached + reach:
            locus, reached = locus + 1, end
        reached = max(reached, end)
        numbers.append(locus)
    return np.array(numbers)[np.argsort(order)]
