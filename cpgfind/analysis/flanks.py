"""Tile sequences by distance from the nearest island, as methylation arrays are annotated."""

from collections.abc import Iterable, Iterator

import numpy as np

from cpgfind.analysis.islands import IslandCaller
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.genome.batch import Batch

KINDS = ("island", "shore", "shelf", "open_sea")
_REACHES = (0, 2000, 4000)
SHORE_LENGTH, FLANK_LENGTH = _REACHES[1:]


def tile(caller: IslandCaller, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Integers]]:
    """Each batch, with rows of (start, end, index into KINDS) that tile its records."""
    # A shore can reach into the wanted region across a gap.
    for batch, islands in caller.call_each(batches, margin=FLANK_LENGTH):
        yield batch, _tiles(batch, islands)


def _tiles(batch: Batch, islands: Integers) -> Integers:
    zones = [batch.within(islands, reach) for reach in _REACHES]
    zones.append(batch.records[batch.filled_records])
    rings = [islands, *map(intervals.subtract, zones[1:], zones)]
    kinds = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    tiles = np.column_stack((np.concatenate(rings), kinds))
    return batch.clipped(tiles[np.argsort(tiles[:, 0])])
