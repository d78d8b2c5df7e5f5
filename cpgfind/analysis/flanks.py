"""Tile sequences by distance from the nearest island, as methylation arrays are annotated."""

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.genome.batch import Batch

KINDS = ("island", "shore", "shelf", "open_sea")
_REACHES = (0, 2000, 4000)
SHORE_LENGTH, FLANK_LENGTH = _REACHES[1:]


def tiles(batch: Batch, islands: Integers) -> Integers:
    """Rows of (start, end, index into KINDS) that tile the records."""
    zones = [batch.within(islands, reach) for reach in _REACHES]
    zones.append(batch.records[batch.filled_records])
    rings = [islands, *map(intervals.subtract, zones[1:], zones)]
    kinds = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    rows = np.column_stack((np.concatenate(rings), kinds))
    return batch.clipped(rows[np.argsort(rows[:, 0])])
