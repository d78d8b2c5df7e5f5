"""Load only as much of a record as its regions depend on, and take the rest for a gap."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers, offsets
from cpgfind.genome import depletion, dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.builder import BatchBuilder
from cpgfind.genome.floors import in_rich_windows
from cpgfind.genome.regions import Reach, Regions
from cpgfind.genome.sequence_index import Index, UnfitIndexError, open_index
from cpgfind.genome.sequence_reader import PIECE_SIZE, Piece

log = logging.getLogger(__name__)

_FIRST_MARGIN, _GROWTH = 1 << 14, 4
# In bases that could be read in the same time: fetching a region, and a cost too small to matter.
_REGION_COST, _SMALL_COST = 2_000_000, 200_000_000


def usable_indexes(
    paths: Sequence[str], file_format: str | None, regions: Regions, stack: ExitStack
) -> list[Index]:
    """An index for each file; or none, if reading it all is safer or quicker."""
    try:
        indexes = list(filter(None, (open_index(path, file_format, stack) for path in paths)))
        names = [name for index in indexes for name in index.names]
        length = sum(int(index.lengths.sum()) for index in indexes)
        cost = _REGION_COST * len(regions) + sum(index.check_cost for index in indexes)
        # A name that is missing, or is in two files, gets its error from the sequence.
        has_names = regions.all_on(names) and len(set(names)) == len(names)
        if len(indexes) < len(paths) or not has_names or cost > max(length, _SMALL_COST):
            return []
        for index in indexes:
            index.check()
    except UnfitIndexError as error:
        log.info("%s. So the whole input is read; `samtools faidx` makes a new index", error)
        return []
    return indexes


def indexed_batches(
    indexes: Sequence[Index],
    regions: Regions,
    reach: Reach | None,
    new_builder: Callable[[int], BatchBuilder],
) -> Iterator[Batch]:
    """A batch for each record that a region is on, and one without bases for those between."""
    ordinals, length = np.zeros(1, np.int64), sum(int(index.lengths.sum()) for index in indexes)
    for index in indexes:
        ordinals, count = ordinals[-1] + offsets(index.lengths > 0), len(index.names)
        wanted = regions.on(dict(zip(index.names, range(count), strict=True)), index.lengths)
        done = 0
        for record in [*np.unique(wanted[:, 2]).tolist(), count]:
            if done < record:
                yield _unread(index, slice(done, record), new_builder(int(ordinals[done])))
            if record < count:
                own = intervals.union(wanted[wanted[:, 2] == record])
                own_builder = partial(new_builder, int(ordinals[record]))
                yield _around(index, record, own, reach, own_builder, length)
            done = record + 1


def _unread(index: Index, records: slice, builder: BatchBuilder) -> Batch:
    """Only the names and lengths of some records."""
    names, ends = index.names[records], np.cumsum(index.lengths[records] + 1)
    places = intervals.between(ends - index.lengths[records], ends)
    sources = [index.source] * len(names)
    return replace(
        builder.finish(), names=names, sources=sources, records=places, wanted=places[:0]
    )


def _around(
    index: Index,
    record: int,
    wanted: Integers,
    reach: Reach | None,
    new_builder: Callable[[], BatchBuilder],
    input_length: int,
) -> Batch:
    """Read ever more around the regions, until it is enough. Without a `reach`, only all is."""
    length = int(index.lengths[record])
    margin = reach.margin + _doubtful_length(reach) + _FIRST_MARGIN if reach else length
    while True:
        parts = intervals.widened(wanted, margin).clip(0, length)
        batch = _load(index, record, parts, new_builder())
        origin = batch.records[0, 0]
        batch.wanted, batch.outside_length = wanted + origin, input_length - length
        unread = intervals.subtract(batch.records, parts + origin)
        if reach is None or not len(unread) or _is_enough(batch, unread, reach):
            return batch
        margin *= _GROWTH


def _load(index: Index, record: int, parts: Integers, builder: BatchBuilder) -> Batch:
    builder.add(Piece(index.source, [index.names[record]], [b"", b""], (), index.mitochondria))
    done = 0
    for start, end in intervals.split(parts, PIECE_SIZE, parts[:, 0]).tolist():
        builder.packer.skip(start - done)
        builder.add(Piece(index.source, [], [index.letters(record, start, end)]))
        done = end
    builder.packer.skip(int(index.lengths[record]) - done)
    return builder.finish()


def _doubtful_length(reach: Reach) -> int:
    """Beside unread bases, a masked stretch, a window or a tile may have been cut short."""
    return dna.SHORTEST_MASKED_GAP + (reach.floors.window + depletion.REACH if reach.floors else 0)


def _is_enough(batch: Batch, unread: Integers, reach: Reach) -> bool:
    """Whether the wanted regions will get the same results as in a whole run.

    Each eligible stretch is decoded apart. So a result depends on the stretches near the region,
    and on those that are chained to them, at most `merge` apart. Here it depends on a and b, but
    not on c, and that is enough:

        ...unread...|doubtful|   [c]         [b] [a]-region-     |doubtful|...unread...
    """
    assert batch.wanted is not None
    near = intervals.widened(batch.wanted, reach.margin)
    stretches = batch.segments
    if reach.floors:
        stretches = in_rich_windows(batch.symbols, stretches, reach.floors, threads=1)
    chains = intervals.union(np.concatenate((intervals.widened(stretches, reach.merge + 1), near)))
    depended_on = chains[intervals.overlaps(chains, near)]
    doubtful = intervals.widened(unread, _doubtful_length(reach))
    return not intervals.overlaps(depended_on, doubtful).any()
