"""Gather what a picture shows: one region's islands, its evidence and other people's intervals."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from cpgfind.analysis.definitions import as_seen_by, standard_islands
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import STANDARD_METHODS, require_choice
from cpgfind.errors import CpgfindError, OptionError
from cpgfind.formats.interval_reader import IntervalFile
from cpgfind.genome.placement import Placer
from cpgfind.pipeline.provenance import model_name
from cpgfind.pipeline.search import IslandSearch
from cpgfind.pipeline.statistics import Islands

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
    if len(search.pipeline.sequences.regions) > 1:
        raise OptionError("a picture is of one `region`")
    placers, view, names = list(map(Placer, tracks)), None, list[str]()
    for found in search.islands(_MARGIN):
        batch = replace(found.batch)  # A copy keeps its bases while the rest of the input is read.
        if batch.wanted is None:
            if len(names := [*names, *batch.names[:3]]) > 1:
                shown = ", ".join(names[:3])
                raise OptionError(f"choose one of the sequences with `region`; they begin {shown}")
            batch.wanted = intervals.union(batch.records)
        boxes = [batch.clipped(intervals.union(placer.place(batch))) for placer in placers]
        if len(batch.wanted):
            titles = (PurePath(file.source).name for file in tracks)
            shown_tracks = list(zip(titles, boxes, strict=True))
            for method in compared:
                islands = standard_islands(method, as_seen_by(method, batch))
                shown_tracks.append((method, batch.clipped(islands)))
            view = View(replace(found, batch=batch), shown_tracks, model_name(search.pipeline))
    if view is None:
        raise CpgfindError("the record is empty, so there is nothing to draw")
    for placer in placers:
        placer.names.require_match()
    return view
