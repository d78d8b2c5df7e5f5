"""Find DNA that is not depleted of CpG, such as a bacterium's, in which "island" means nothing.

A stretch fails if the observed/expected CpG of its windows is, on average, above a ceiling. Each
record is judged as a whole, gaps and all, or in tiles if it is long. So is each long contig, since
a scaffold may join a contaminant to its host.
"""

from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, expand, offsets, sum_by
from cpgfind.genome import dna
from cpgfind.hmm.symbols import Symbols

# A record of a few kb may be one island. So may a longer contig between two gaps, which islands
# often cause, and so may a longer record in an input that is only a few chosen loci.
SHORTEST_RECORD, _SHORTEST_CONTIG, _SMALLEST_INPUT = 5000, 50_000, 250_000
# Tiles count from the start of the record, so a verdict depends on no base further off than REACH.
_TILE = 250_000
REACH = 2 * _TILE
_WINDOW, _MOST_WINDOWS = 1000, 25
# A window counts as at most this far above the ceiling, so that islands cannot outweigh the
# depleted DNA between them.
_MOST_EXCESS = 0.15


class Judged(NamedTuple):
    """Stretches that may overlap; and the bases of their windows, with the stretch of each."""

    stretches: Integers
    windows: dna.Composition
    owners: Integers

    def above(self, ceiling: float) -> Integers:
        excess = np.minimum(self.windows.observed_expected - ceiling, _MOST_EXCESS)
        totals = sum_by(self.owners, excess * self.windows.known, len(self.stretches))
        return intervals.union(self.stretches[totals > 0])


def judge(symbols: Symbols, records: Integers, input_length: int) -> Judged:
    shortest = SHORTEST_RECORD if input_length >= _SMALLEST_INPUT else _SHORTEST_CONTIG
    records = records[intervals.lengths(records) >= shortest]
    contigs = dna.between_gaps(records, intervals.intersect(symbols.unknown, records))
    long = contigs[intervals.lengths(contigs) >= _SHORTEST_CONTIG]
    tiles = _tiles(records, records[:, 0]), _tiles(long, records[long[:, 2], 0])
    stretches = np.concatenate(tiles)
    windows = _spaced_windows(stretches, contigs, shortest)
    return Judged(stretches, dna.composition(symbols, dna.BASES, windows), windows[:, 2])


def _tiles(stretches: Integers, origins: Integers) -> Integers:
    """What is left over at either end of a stretch joins the tile beside it."""
    tiles = intervals.split(intervals.numbered(stretches), _TILE, origins)
    is_scrap = intervals.lengths(tiles) < _TILE // 2
    return intervals.join(tiles, (np.diff(tiles[:, 2]) == 0) & (is_scrap[1:] | is_scrap[:-1]))


def _spaced_windows(stretches: Integers, contigs: Integers, shortest: int) -> Integers:
    """Rows of (start, end, stretch), evenly along each stretch as if its gaps were closed up."""
    parts = intervals.intersect(intervals.numbered(stretches), contigs)
    sizes = sum_by(parts[:, 2], intervals.lengths(parts), len(stretches)).astype(np.int64)
    counts = np.minimum(sizes // _WINDOW, _MOST_WINDOWS) * (sizes >= shortest)
    owners, ranks = expand(counts)
    # Places count along the parts, laid end to end.
    places = offsets(sizes)[owners] + ranks * sizes[owners] // counts[owners]
    part_places = offsets(intervals.lengths(parts))
    holders = np.searchsorted(part_places, places, side="right") - 1
    starts = parts[holders, 0] + places - part_places[holders]
    return np.column_stack((starts, starts + _WINDOW, owners))
