"""Sum up a run's islands, batch by batch. docs/outputs.md lists the keys of the result."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cpgfind.analysis.flanks import SHORE_LENGTH
from cpgfind.analysis.island_caller import IslandCaller
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, sum_by
from cpgfind.core.tables import Table, as_arrays
from cpgfind.genes.gene_context import CONTEXTS
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.methylation.samples import title_for
from cpgfind.pipeline.islands import CRITERIA, Islands

QUANTILES = {"min": 0, "q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95, "max": 1}
# Where each bin starts, and where the last would end. The outer bins take whatever lies beyond.
BIN_EDGES = {
    "length": np.rint(100 * 2 ** (np.arange(22) / 3)),
    "gc_fraction": np.arange(30, 86, 2) / 100,
    "observed_expected": np.arange(30, 145, 5) / 100,
    "methylation": np.arange(21) / 20,
}
_OF_BASES = ("length", "gc_fraction", "observed_expected")
_ZONES = ("islands", "shores", "elsewhere")
_SEQUENCE_KEYS = ("length", "known_bases", "islands", "island_bases")
_LONGEST_LISTED = 10
_DECIMALS = 6


class _Searched(NamedTuple):
    """The sequences of a batch that were searched."""

    names: list[str]
    figures: Integers  # Rows of _SEQUENCE_KEYS.
    spans: Integers  # From the first to the last position that was searched.
    places: Integers  # Each island as (start, end, index into `names`).


class Tally(NamedTuple):
    """What one batch adds to the summary. What does not apply is empty."""

    searched: _Searched
    values: dict[str, Floats]  # For each island.
    longest: list[dict[str, Any]]
    composition: dict[str, int]
    criteria: dict[str, int]
    genes: dict[str, int]
    levels: dict[str, Floats]  # By sample and zone: their sum and their number.
    undepleted: list[dict[str, Any]]
    mitochondria: list[str]


def tally_of(found: Islands) -> Tally:
    batch, caller = found.batch, found.caller
    measured = [*_OF_BASES, *(title_for("methylation", sample) for sample in found.sites)]
    table = found.table([*measured, "context", "gene"])
    longest = np.argsort(-table["length"], kind="stable")[:_LONGEST_LISTED]
    composition, criteria, undepleted = {}, {}, []
    if found.is_dna:
        bases = dna.composition(batch.unmasked, batch.alphabet, found.scope)
        composition = {name: int(counts.sum()) for name, counts in bases._asdict().items()}
        criteria = {name: int(found.meet(least).sum()) for name, least in CRITERIA.items()}
    if caller.floors:
        undepleted = _in_json(batch.places(batch.clipped(batch.undepleted(caller.model.ceiling))))
    return Tally(
        searched=_searched(batch, found.scope, found.rows),
        values={name: table[name].astype(float) for name in measured if name in table},
        longest=_in_json({title: column[longest] for title, column in table.items()}),
        composition=composition,
        criteria=criteria,
        genes=found.count_genes() | Counter(found.contexts[0].tolist()) if found.genes else {},
        levels=_levels(found),
        undepleted=undepleted,
        mitochondria=batch.mitochondrial_names if caller.floors else [],
    )


def _searched(batch: Batch, scope: Integers, islands: Integers) -> _Searched:
    records_of = batch.record_numbers

    def bases(rows: Integers) -> Floats:
        return sum_by(records_of(rows), intervals.lengths(rows), len(batch.records))

    known = bases(intervals.subtract(scope, batch.unmasked.unknown))
    counts = np.bincount(records_of(islands), minlength=len(batch.records))
    figures = np.column_stack((batch.lengths, known, counts, bases(islands)))
    kept, firsts, sizes = np.unique(records_of(scope), return_index=True, return_counts=True)
    numbers = np.searchsorted(kept, records_of(islands))
    spans = intervals.between(scope[firsts, 0], scope[firsts + sizes - 1, 1])
    return _Searched(
        names=[batch.names[record] for record in kept.tolist()],
        figures=figures[kept].astype(np.int64),
        spans=spans - batch.records[kept, :1],
        places=np.column_stack((islands - batch.origins(islands)[:, None], numbers)),
    )


def _levels(found: Islands) -> dict[str, Floats]:
    near = found.batch.within(found.called, SHORE_LENGTH)
    shores = intervals.intersect(intervals.subtract(near, found.called), found.scope)
    zones, sums = (found.rows, shores, intervals.subtract(found.scope, near)), {}
    for sample, sites in found.sites.items():
        # Each CpG counts once. By depth, a spike-in or a collapsed repeat would sway a zone.
        by_zone = (sites.within(found.batch.nuclear(zone)).levels for zone in zones)
        sums[sample] = np.array([(levels.sum(), len(levels)) for levels in by_zone])
    return sums


class Summary(NamedTuple):
    """With wanted regions it describes those, widened to hold their islands whole."""

    caller: IslandCaller
    provenance: dict[str, Any]
    tallies: Sequence[Tally]

    @property
    def places(self) -> Integers:
        """Each island as (start, end, index into the figures' `sequences`)."""
        parts, first = [], 0
        for tally in self.tallies:
            parts.append(tally.searched.places + np.array([0, 0, first]))
            first += len(tally.searched.names)
        return np.concatenate(parts)

    @property
    def spans(self) -> Integers:
        """For each sequence, from the first to the last position that was searched."""
        return np.concatenate([tally.searched.spans for tally in self.tallies])

    def figures(self) -> dict[str, Any]:
        """What does not apply, or would be a division by zero, is None."""
        tallies = self.tallies
        names = (name for tally in tallies for name in tally.searched.names)
        table = np.concatenate([tally.searched.figures for tally in tallies])
        _, known, islands, island_bases = table.sum(axis=0).tolist()
        values = as_arrays([tally.values for tally in tallies])
        values = {name: column[~np.isnan(column)] for name, column in values.items()}
        composition = _added(tally.composition for tally in tallies)
        genes = _added(tally.genes for tally in tallies)
        levels = _added(tally.levels for tally in tallies)
        samples = {sample: _by_zone(sums) for sample, sums in levels.items()}
        longest = [island for tally in tallies for island in tally.longest]
        return self.provenance | {
            "islands": islands,
            "island_bases": island_bases,
            "known_bases": known,
            "island_share": _share(island_bases, known),
            "genome": _genome(**composition) if composition else None,
            "quantiles": {name: _quantiles(column) for name, column in values.items()},
            "histograms": {name: _histogram(name, column) for name, column in values.items()},
            "criteria": _added(tally.criteria for tally in tallies) or None,
            "genes": _gene_figures(genes) if genes else None,
            "methylation": samples.pop("", None),
            "samples": samples,
            "not_depleted": [place for tally in tallies for place in tally.undepleted],
            "mitochondria": [name for tally in tallies for name in tally.mitochondria],
            "longest": sorted(longest, key=lambda island: -island["length"])[:_LONGEST_LISTED],
            "sequences": [
                {"name": name, **dict(zip(_SEQUENCE_KEYS, row, strict=True))}
                for name, row in zip(names, table.tolist(), strict=True)
            ],
        }


def _added(parts: Iterable[dict[str, Any]]) -> dict[str, Any]:
    totals: dict[str, Any] = {}
    for part in parts:
        totals |= {key: totals.get(key, 0) + value for key, value in part.items()}
    return totals


def _genome(known: int, c: int, g: int, cpg: int) -> dict[str, float | None]:
    return {"gc_fraction": _share(c + g, known), "observed_expected": _share(cpg * known, c * g)}


def _gene_figures(counts: dict[str, int]) -> dict[str, Any]:
    return {
        **{key: counts[key] for key in ("transcripts", "genes", "starting_in_island")},
        "share_starting_in_island": _share(counts["starting_in_island"], counts["genes"]),
        "islands_by_context": {context: counts.get(context, 0) for context in CONTEXTS},
    }


def _by_zone(sums: Floats) -> dict[str, Any]:
    return {
        zone: {"level": _share(levels, cpgs), "covered_cpgs": int(cpgs)}
        for zone, (levels, cpgs) in zip(_ZONES, sums.tolist(), strict=True)
    }


def _rounded(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), _DECIMALS)


def _in_json(table: Table) -> list[dict[str, Any]]:
    def shown(cell: str | float) -> str | float | None:
        return _rounded(cell) if isinstance(cell, float) else None if cell == "" else cell

    titles, columns = ["sequence", *list(table)[1:]], (each.tolist() for each in table.values())
    return [dict(zip(titles, map(shown, row), strict=True)) for row in zip(*columns, strict=True)]


def _share(part: float, whole: float) -> float | None:
    return _rounded(part / whole) if whole else None


def _quantiles(values: Floats) -> dict[str, float | None] | None:
    if not len(values):
        return None
    return {name: _rounded(np.quantile(values, level)) for name, level in QUANTILES.items()}


def _histogram(name: str, values: Floats) -> dict[str, Any]:
    edges = BIN_EDGES.get(name, BIN_EDGES["methylation"])
    counts, _ = np.histogram(values.clip(edges[0], edges[-1]), edges)
    return {"edges": edges.tolist(), "counts": counts.tolist()}
