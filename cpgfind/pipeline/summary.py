"""Sum up a run's islands, batch by batch. docs/outputs.md lists the keys of the result."""

from collections import Counter
from typing import Any

import numpy as np

from cpgfind.analysis.flanks import SHORE_LENGTH
from cpgfind.analysis.island_caller import IslandCaller
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, sum_by
from cpgfind.core.tables import Table
from cpgfind.genes.gene_context import CONTEXTS
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.methylation.samples import title_for
from cpgfind.pipeline.islands import CRITERIA, Islands

QUANTILES = {"min": 0, "q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95, "max": 1}
# Where each bin starts, and where the last would end. The outer bins take whatever lies beyond.
BIN_EDGES = {
    "length": np.rint(100 * 2 ** (np.arange(22) / 3)),
    "gc_fraction": np.arange(40, 86, 2) / 100,
    "observed_expected": np.arange(30, 145, 5) / 100,
    "methylation": np.arange(21) / 20,
}
_OF_BASES = ("length", "gc_fraction", "observed_expected")
_ZONES = ("islands", "shores", "elsewhere")
_SEQUENCE_KEYS = ("length", "known_bases", "islands", "island_bases")
_LONGEST_LISTED = 10
_DECIMALS = 6


class Summary:
    """With wanted regions it describes those, widened to hold their islands whole."""

    def __init__(self, caller: IslandCaller, provenance: dict[str, Any]) -> None:
        self.caller, self._provenance = caller, provenance
        self.names: list[str] = []
        self._sequences: list[Integers] = []  # Rows of _SEQUENCE_KEYS.
        self._spans: list[Integers] = []
        self._places: list[Integers] = []
        self._values: dict[str, list[Floats]] = {}  # For each island.
        self._undepleted: list[dict[str, Any]] = []
        self._mitochondria: list[str] = []
        self._longest: list[dict[str, Any]] = []
        self._composition = np.zeros(len(dna.Composition._fields), np.int64)
        self._criteria = Counter[str]()
        self._genes = Counter[str]()
        self._levels: dict[str, Floats] = {}  # By sample and zone: their sum and their number.

    @property
    def places(self) -> Integers:
        """Each island as (start, end, index into `names`)."""
        return np.concatenate(self._places)

    @property
    def spans(self) -> Integers:
        """For each of `names`, from the first to the last position that was searched."""
        return np.concatenate(self._spans)

    def add(self, found: Islands) -> None:
        batch, scope = found.batch, found.scope
        self._add_sequences(batch, scope, found.rows)
        if found.is_dna:
            self._composition += np.sum(dna.composition(batch.unmasked, batch.alphabet, scope), 1)
            self._criteria.update(
                {name: int(found.meet(CRITERIA[name]).sum()) for name in CRITERIA}
            )
        if self.caller.floors:
            places = batch.places(batch.clipped(batch.undepleted(self.caller.model.ceiling)))
            self._undepleted += _in_json(places)
            self._mitochondria += batch.mitochondrial_names
        if found.genes:
            self._genes.update(found.count_genes())
            self._genes.update(found.contexts[0].tolist())
        self._add_methylation(found)
        measured = [*_OF_BASES, *(title_for("methylation", sample) for sample in found.sites)]
        table = found.table([*measured, "context", "gene"])
        for name in filter(table.__contains__, measured):
            self._values.setdefault(name, []).append(table[name].astype(float))
        self._add_longest(table)

    def _add_sequences(self, batch: Batch, scope: Integers, islands: Integers) -> None:
        records_of = batch.record_numbers

        def bases(rows: Integers) -> Floats:
            return sum_by(records_of(rows), intervals.lengths(rows), len(batch.records))

        known = bases(intervals.subtract(scope, batch.unmasked.unknown))
        counts = np.bincount(records_of(islands), minlength=len(batch.records))
        table = np.column_stack((batch.lengths, known, counts, bases(islands)))
        kept, firsts, sizes = np.unique(records_of(scope), return_index=True, return_counts=True)
        numbers = len(self.names) + np.searchsorted(kept, records_of(islands))
        self._places.append(np.column_stack((islands - batch.origins(islands)[:, None], numbers)))
        spans = intervals.between(scope[firsts, 0], scope[firsts + sizes - 1, 1])
        self._spans.append(spans - batch.records[kept, :1])
        self._sequences.append(table[kept].astype(np.int64))
        self.names += [batch.names[record] for record in kept.tolist()]

    def _add_methylation(self, found: Islands) -> None:
        near = found.batch.within(found.called, SHORE_LENGTH)
        shores = intervals.intersect(intervals.subtract(near, found.called), found.scope)
        zones = found.rows, shores, intervals.subtract(found.scope, near)
        for sample, sites in found.sites.items():
            # Each CpG counts once. By depth, a spike-in or a collapsed repeat would sway a zone.
            by_zone = (sites.within(found.batch.nuclear(zone)).levels for zone in zones)
            sums = np.array([(levels.sum(), len(levels)) for levels in by_zone])
            self._levels[sample] = self._levels.get(sample, 0) + sums

    def _add_longest(self, table: Table) -> None:
        rows = np.argsort(-table["length"], kind="stable")[:_LONGEST_LISTED]
        self._longest += _in_json({title: column[rows] for title, column in table.items()})
        self._longest.sort(key=lambda island: -island["length"])
        del self._longest[_LONGEST_LISTED:]

    def figures(self) -> dict[str, Any]:
        """What does not apply, or would be a division by zero, is None."""
        table = np.concatenate(self._sequences)
        _, known, islands, island_bases = table.sum(axis=0).tolist()
        values = {name: np.concatenate(parts) for name, parts in self._values.items()}
        values = {name: column[~np.isnan(column)] for name, column in values.items()}
        samples = {sample: _by_zone(sums) for sample, sums in self._levels.items()}
        return self._provenance | {
            "islands": islands,
            "island_bases": island_bases,
            "known_bases": known,
            "island_share": _share(island_bases, known),
            "genome": self._genome() if self._criteria else None,
            "quantiles": {name: _quantiles(column) for name, column in values.items()},
            "histograms": {name: _histogram(name, column) for name, column in values.items()},
            "criteria": dict(self._criteria) or None,
            "genes": self._gene_figures() if self._genes else None,
            "methylation": samples.pop("", None),
            "samples": samples,
            "not_depleted": self._undepleted,
            "mitochondria": self._mitochondria,
            "longest": self._longest,
            "sequences": [
                {"name": name, **dict(zip(_SEQUENCE_KEYS, row, strict=True))}
                for name, row in zip(self.names, table.tolist(), strict=True)
            ],
        }

    def _genome(self) -> dict[str, float | None]:
        known, c, g, cpg = self._composition.tolist()
        return {
            "gc_fraction": _share(c + g, known),
            "observed_expected": _share(cpg * known, c * g),
        }

    def _gene_figures(self) -> dict[str, Any]:
        counts = self._genes
        return {
            **{key: counts[key] for key in ("transcripts", "genes", "starting_in_island")},
            "share_starting_in_island": _share(counts["starting_in_island"], counts["genes"]),
            "islands_by_context": {context: counts[context] for context in CONTEXTS},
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
