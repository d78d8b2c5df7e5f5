"""Gather what a picture shows: one region's islands, its evidence and other people's intervals."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from cpgfind.analysis.definitions import as_seen_by, standard_islands
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import STANDARD_METHODS, require_choice
from cpgfind.errors import OptionError
from cpgfind.formats.interval_reader import IntervalFile
from cpgfind.genome.one_region import OneRegion
from cpgfind.genome.placement import Placer
from cpgfind.pipeline.islands import Islands
from cpgfind.pipeline.provenance import model_name
from cpgfind.pipeline.search import IslandSearch

# The curves look a point beyond the region, which is less than this for a region of up to 450 Mb.
_MARGIN = 300_000


class View(NamedTuple):
    """The batch of `islands` has one wanted region. `tracks` pairs titles with intervals in it."""

    islands: Islands
    tracks: list[tuple[str, Integers]]
    model_name: str


def view_of(search: IslandSearch, tracks: Sequence[IntervalFile], compared: Sequence[str]) -> View:
    """`compared` names the standard definitions whose islands are to be drawn too."""
    for method in compared:
        require_choice("`compare`", method, STANDARD_METHODS)
    if compared and search.caller.options.method == "ucsc" and search.pipeline.sequences.mask:
        # The others would be drawn from the sequence as UCSC masks it, and not as they do.
        raise OptionError("with `mask`, draw UCSC's islands by `compare`, and not by `method`")
    placers, region = list(map(Placer, tracks)), OneRegion(search.pipeline.sequences)
    for found in search.islands(_MARGIN):
        placed = [intervals.union(placer.place(found.batch)) for placer in placers]
        if region.look_in(found.batch):
            islands, boxes = replace(found, batch=region.batch), placed
        del found
    batch = region.batch
    for placer in placers:
        placer.names.require_match()
    titles = [*(PurePath(file.source).name for file in tracks), *compared]
    boxes += (standard_islands(method, as_seen_by(method, batch)) for method in compared)
    shown = list(zip(titles, map(batch.clipped, boxes), strict=True))
    return View(islands, shown, model_name(search.pipeline))
