"""Find DNA that is not depleted of CpG, such as a bacterium's, in which "island" means nothing.

A short stretch of a vertebrate may be as rich in CpG, so only 50 kb or more are judged. A contig is
judged by itself, in tiles if it is long. Shorter contigs are pooled along their record.
"""

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, offsets, sum_by
from cpgfind.genome import dna
from cpgfind.hmm.symbols import Symbols

SHORTEST_JUDGED = 50_000
# Tiles count from the start of the record, so a verdict depends on no base further off than REACH.
_TILE = 250_000
REACH = 2 * _TILE


def undepleted(symbols: Symbols, records: Integers, segments: Integers) -> Integers:
    """The parts of the segments, which are rows of (start, end, record), that are not depleted."""
    segments = segments[intervals.lengths(records)[segments[:, 2]] >= SHORTEST_JUDGED]
    if not len(segments):
        return segments
    is_short = intervals.lengths(segments) < SHORTEST_JUDGED
    origins = records[segments[:, 2], 0]
    pieces = intervals.split(intervals.numbered(segments), _TILE, origins)
    # What is left over at either end of a contig joins the tile beside it.
    is_scrap = intervals.lengths(pieces) < _TILE // 2
    pieces = intervals.join(pieces, (np.diff(pieces[:, 2]) == 0) & (is_scrap[1:] | is_scrap[:-1]))

    owners = pieces[:, 2]
    tile_starts = pieces[:, 0] - (pieces[:, 0] - origins[owners]) % _TILE
    is_pooled = is_short[owners[1:]] & is_short[owners[:-1]] & (np.diff(tile_starts) == 0)
    pools = offsets(~is_pooled)
    counts = dna.composition(symbols, dna.BASES, pieces)
    pooled = dna.Composition(*(sum_by(pools, each, 0).astype(np.int64) for each in counts))
    fails = (pooled.known >= SHORTEST_JUDGED) & (
        pooled.observed_expected > dna.MOST_OBSERVED_EXPECTED
    )
    return intervals.union(pieces[fails[pools]])
