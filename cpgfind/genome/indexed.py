"""Load only as much of a record as its regions depend on, and take the rest for a gap."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, offsets
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.builder import BatchBuilder
from cpgfind.genome.floors import eligible
from cpgfind.genome.regions import Reach, Regions
from cpgfind.genome.sequence_index import Index
from cpgfind.genome.sequence_reader import PIECE_SIZE, SPACER, Piece

_FIRST_MARGIN, _GROWTH = 1 << 14, 4


def region_batches(
    indexes: Sequence[Index],
    regions: Regions,
    reach: Reach | None,
    new_builder: Callable[[int], BatchBuilder],
) -> Iterator[Batch]:
    """A batch for each record that a region is on. Without a `reach` the record is loaded whole."""
    first_number = 0
    for index in indexes:
        ordinals = first_number + offsets(index.lengths > 0)
        first_number = ordinals[-1]
        wanted = regions.on(
            dict(zip(index.names, range(len(index.names)), strict=True)), index.lengths
        )
        for record in np.unique(wanted[:, 2]).tolist():
            index.check(record)
            windows, length = intervals.union(wanted[wanted[:, 2] == record]), index.lengths[record]
            # Reading all of a record also checks every line of it against the index.
            margin = reach.margin + _FIRST_MARGIN if reach and index.is_trusted else length
            while True:
                parts = intervals.widened(windows, margin).clip(0, length)
                batch = _load(index, record, parts, new_builder(ordinals[record]))
                origin = batch.records[0, 0]
                batch = replace(batch, wanted=windows + origin)
                unread = intervals.subtract(batch.records, parts + origin)
                if not (reach and len(unread) and _depends_on(batch, unread, reach)):
                    break
                margin *= _GROWTH
            yield batch


def _load(index: Index, record: int, parts: Integers, builder: BatchBuilder) -> Batch:
    builder.add(Piece(index.source, [index.names[record]], SPACER))
    done = 0
    for start, end in intervals.split(parts, PIECE_SIZE, parts[:, 0]).tolist():
        builder.packer.skip(start - done)
        builder.add(Piece(index.source, [], index.letters(record, start, end)))
        done = end
    builder.packer.skip(int(index.lengths[record]) - done)
    return builder.finish()


def _depends_on(batch: Batch, unread: Integers, reach: Reach) -> bool:
    """Whether eligible sequence links a window to what is unread, or too near that to judge.

    Eligible stretches are decoded apart, and only those within `merge` of each other affect one
    another's calls. Close to what is unread, a window of the floors or a masked stretch may be cut
    short, so eligibility there is blurred. If no chain of stretches leads from the windows into the
    blur, they have the same stretches as in a whole run.
    """
    assert batch.wanted is not None
    stretches = eligible(batch.symbols, batch.segments, reach.floors, threads=1)
    near = intervals.widened(batch.wanted, reach.margin)
    linked = intervals.union(np.concatenate((intervals.widened(stretches, reach.merge + 1), near)))
    blur = dna.SHORTEST_MASKED_GAP + (reach.floors.window if reach.floors else 0)
    touching = linked[intervals.overlaps(linked, near)]
    return bool(intervals.overlaps(touching, intervals.widened(unread, blur)).any())
