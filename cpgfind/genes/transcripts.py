"""Transcripts as a gene file lists them, whatever its format, and which are of one gene."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from cpgfind.core.arrays import Integers, offsets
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
    is_new_kind = np.any([np.diff(kind[order]) != 0 for kind in kinds], axis=0)
    # Only their order matters, so positions give way to their ranks. Then each kind can be lifted
    # above the one before, and a running maximum finds how far the spans so far have reached.
    ranks = np.unique(spans[order] + np.array([0, reach]), return_inverse=True)[1].reshape(-1, 2)
    starts, ends = (ranks + ranks.size * offsets(is_new_kind)[:, None]).T
    loci = np.empty_like(order)
    loci[order] = offsets(starts[1:] >= np.maximum.accumulate(ends)[:-1])
    return loci
