"""A row for each gene: which of its transcripts starts nearest an island, and that island."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.tables import Table, Text
from cpgfind.genes.gene_context import PlacedGenes
from cpgfind.genome.batch import Batch

_FAR = 2**60


def gene_table(genes: PlacedGenes, scope: Integers, islands: Integers) -> Table:
    """For the genes that start in `scope`, in order. A gene without a strand has no start."""
    batch, transcripts = genes.batch, genes.transcripts
    strandless = genes.rows[~np.isin(genes.rows[:, 2], genes.starts[:, 2])]
    rows = np.concatenate((genes.starts, strandless))
    has_start = np.arange(len(rows)) < len(genes.starts)
    nearest, distances = _nearest(batch, rows, islands)
    distances[~has_start] = _FAR + 1

    candidates = np.flatnonzero(intervals.overlaps(rows, scope))
    by_distance = candidates[np.argsort(distances[candidates], kind="stable")]
    _, firsts = np.unique(transcripts.genes[rows[by_distance, 2]], return_index=True)
    chosen = by_distance[firsts]
    chosen = chosen[np.lexsort((rows[chosen, 2], rows[chosen, 0]))]

    places, numbers = batch.places(rows[chosen]), rows[chosen, 2]
    island = nearest[chosen] - batch.origins(rows[chosen])[:, None]
    has_island = distances[chosen] < _FAR
    return {
        "gene_id": transcripts.gene_ids[numbers],
        "gene": transcripts.file.names[numbers],
        "chrom": places["chrom"].reworded(),
        "strand": Text(("-", ".", "+"), transcripts.strands[numbers] + 1),
        "start": _where_known(places["start"], has_start[chosen]),
        "island_start": _where_known(island[:, 0], has_island),
        "island_end": _where_known(island[:, 1], has_island),
        "distance": _where_known(distances[chosen], has_island),
    }


def _nearest(batch: Batch, starts: Integers, islands: Integers) -> tuple[Integers, Integers]:
    """The island nearest each start on its record, and how far: 0 inside, and 1 just outside."""
    padded, positions = np.vstack(([-2, -1], islands, [_FAR, _FAR + 1])), starts[:, :1]
    # For each start, the island on its left or around it, and the one on its right.
    neighbours = padded[intervals.locate(padded, positions) + np.array([0, 1])]
    lefts, rights, limits = neighbours[..., 0], neighbours[..., 1], batch.limits(starts)
    distances = np.maximum(lefts - positions, positions - (rights - 1)).clip(0)
    distances[(lefts < limits[:, :1]) | (lefts >= limits[:, 1:])] = _FAR
    return neighbours[np.arange(len(starts)), distances.argmin(axis=1)], distances.min(axis=1)


def _where_known(values: Integers, is_known: Flags) -> NDArray[Any]:
    """The numbers stay whole unless one is missing, as when pandas reads a file."""
    return values if is_known.all() else np.where(is_known, values, np.nan)
