"""Draw one region: its posterior, islands, genes, methylation, composition and BED tracks."""

import io
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from cpgfind.analysis import probability
from cpgfind.analysis.island_caller import IslandCaller
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.errors import MissingExtraError
from cpgfind.genes.gene_context import PlacedGenes
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.methylation.sites import Sites
from cpgfind.pipeline.view import View

try:
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import StrMethodFormatter
except ImportError:
    raise MissingExtraError("plotting", "plot") from None

# About one to a pixel, so that the cost does not grow with the region.
_POINTS = 1500
_SMOOTHING = 200
_ISLAND, _TRACK, _INK = "#1b7f5c", "#5b6b99", "#333333"
_SAMPLES = "#b85c00", "#0072b2", "#cc79a7", "#009e73", "#e6b800", "#56b4e9", "#000000", "#999999"
_GENE = "#a9b4d6"  # Pale, so that the marks on it show.
_LANE_HEIGHT = 0.85
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # Names are the user's text, and never formulas.
    "pdf.fonttype": 42,  # With this and the next, a drawing program can edit the text.
    "svg.fonttype": "none",
    "svg.hashsalt": "",
}
# For the size of a label's letters, and the part of a picture's width that its titles take.
_LETTERS_PER_INCH, _MARGIN_INCHES = 15.5, 1.3
_MOST_LANES = 8


class Feature(NamedTuple):
    """`marks` are the positions where its transcripts start. `_in_lanes` sets `label_at`."""

    start: int
    end: int
    label: str
    strand: int = 0
    marks: tuple[int, ...] = ()
    label_at: float = 0


def _in_lanes(features: list[Feature], start: int, end: int, inches: float) -> list[list[Feature]]:
    """Stack features so that no label covers another. There is at least one lane.

    Features that need too many lanes share one, and lose their labels.
    """
    letter = (end - start) / (_LETTERS_PER_INCH * (inches - _MARGIN_INCHES))
    lanes: list[list[Feature]] = [[] for _ in range(_MOST_LANES)]
    taken_to = [-float("inf")] * _MOST_LANES
    for feature in features:
        half = letter * (len(feature.label) + 1) / 2
        middle = (max(feature.start, start) + min(feature.end, end)) / 2
        middle = min(max(middle, start + half), end - half)
        left, right = min(feature.start, middle - half), max(feature.end, middle + half)
        free = next((lane for lane, edge in enumerate(taken_to) if edge <= left), None)
        if free is None:
            return [[feature._replace(label="", marks=()) for feature in features]]
        lanes[free].append(feature._replace(label_at=middle))
        taken_to[free] = right
    return list(filter(None, lanes)) or [[]]


def draw(view: View, width: float, dpi: int) -> Figure:
    """`width` is in inches."""
    found, tracks = view.islands, view.tracks
    caller, batch = found.caller, found.batch
    assert batch.wanted is not None
    region, origin = batch.wanted, int(batch.origins(batch.wanted)[0])
    start, end = (region[0] - origin).tolist()
    step = max(1, (end - start) // _POINTS)
    is_dna = dna.is_dna(caller.model.alphabet)
    lanes = partial(_in_lanes, start=start, end=end, inches=width)
    islands = lanes(_island_features(found.rows - origin))
    genes = lanes(_gene_features(found.genes, origin)) if found.genes else []
    heights = {
        "posterior": 4,
        "islands": _LANE_HEIGHT * len(islands),
        "genes": _LANE_HEIGHT * len(genes),
        "methylation": 2.5 * bool(found.sites),
        **({"cpgs": 0.8, "gc": 2.5, "ratio": 2.5} if is_dna else {}),
        **{f"track {number}": 0.8 for number in range(len(tracks))},
    }
    heights = {name: height for name, height in heights.items() if height}
    with rc_context(_STYLE):  # type: ignore[arg-type]
        size = width, 0.9 + 0.38 * sum(heights.values())
        figure = Figure(figsize=size, dpi=dpi, layout="constrained")
        stack = figure.subplots(len(heights), sharex=True, height_ratios=list(heights.values()))
        panels = dict(zip(heights, stack, strict=True))
        _posterior(panels["posterior"], caller, batch, step, origin)
        title = caller.options.method if caller.is_standard else "islands"
        _features(panels["islands"], islands, title, _ISLAND)
        if genes:
            _features(panels["genes"], genes, "genes", _GENE)
        if found.sites:
            _methylation(panels["methylation"], found.sites, region, step, origin)
        if is_dna:
            curves = [panels[name] for name in ("cpgs", "gc", "ratio")]
            _composition(curves, batch, caller.model.alphabet, step, origin)
        for number, (title, boxes) in enumerate(tracks):
            _boxes(panels[f"track {number}"], boxes - origin, _legible(title))

        name = batch.names[batch.record_numbers(region)[0]]
        stack[0].set_title(_legible(f"{name}:{start + 1:,}-{end:,}"), loc="left")
        has_gaps = len(intervals.subtract(region, batch.segments)) > 0
        note = f"model: {view.model_name}" + "; grey: gaps" * has_gaps
        stack[0].set_title(_legible(note), loc="right", color="#777777")
        stack[-1].set_xlim(start, max(end, start + 1))
        stack[-1].locator_params(axis="x", nbins=min(9, int(width) - 2))
        stack[-1].xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        for panel in stack:
            panel.spines[["top", "right"]].set_visible(False)
        stack[-1].tick_params(bottom=True)
    return figure


def picture_bytes(figure: Figure, format_name: str) -> bytes:
    file = io.BytesIO()
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure.savefig(file, format=format_name, metadata=_UNDATED.get(format_name))
    return file.getvalue()


def _legible(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _title(panel: Axes, text: str) -> None:
    panel.set_ylabel(text, rotation=0, ha="right", va="center")


def _strip(panel: Axes, title: str) -> None:
    _title(panel, title)
    panel.set(ylim=(0, 1), yticks=[])
    panel.spines[["left", "bottom"]].set_visible(False)
    panel.tick_params(bottom=False)


def _island_features(islands: Integers) -> list[Feature]:
    """Their labels count from 1, as the title does."""
    return [Feature(start, end, f"{start + 1:,}-{end:,}") for start, end in islands.tolist()]


def _gene_features(genes: PlacedGenes, origin: int) -> list[Feature]:
    """One for each gene in the region, over all its transcripts there."""
    rows, transcripts = genes.batch.touching(genes.rows), genes.transcripts
    starts = {row: start - origin for start, _, row in genes.batch.touching(genes.starts).tolist()}
    features: dict[int, Feature] = {}
    for start, end, row in (rows - np.array([origin, origin, 0])).tolist():
        gene, strand = int(transcripts.genes[row]), int(transcripts.strands[row])
        name = _legible(transcripts.file.names.at(row))
        feature = features.get(gene) or Feature(start, end, name, strand)
        marks = (*feature.marks, starts[row]) if row in starts else feature.marks
        features[gene] = feature._replace(end=max(end, feature.end), marks=marks)
    return list(features.values())


def _features(panel: Axes, lanes: list[list[Feature]], title: str, colour: str) -> None:
    for number, lane in enumerate(lanes):
        spans = [(feature.start, feature.end - feature.start) for feature in lane]
        panel.broken_barh(spans, (number + 0.1, 0.3), color=colour, linewidth=0.3)
        for strand, marker in ((1, ">"), (-1, "<"), (0, "|")):
            marks = [mark for feature in lane if feature.strand == strand for mark in feature.marks]
            panel.plot(marks, [number + 0.25] * len(marks), marker, color=_INK, markersize=5)
        for feature in lane:
            if feature.label:
                place = feature.label_at, number + 0.5
                panel.text(*place, feature.label, size=7, ha="center", va="top", in_layout=False)
    _strip(panel, title)
    panel.set_ylim(len(lanes), 0)


def _methylation(
    panel: Axes, samples: dict[str, Sites], region: Integers, step: int, origin: int
) -> None:
    bins = intervals.split(region, step, region[:, 0])
    for (name, sites), colour in zip(samples.items(), cycle(_SAMPLES)):
        places, levels = bins.mean(axis=1) - origin, sites.coverage(bins).level
        panel.plot(places, levels, ".", color=colour, markersize=2.5, label=name or "no name")
    if any(samples):
        above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        panel.legend(**above, ncols=4, frameon=False, markerscale=3, fontsize=7, handletextpad=0)
    panel.set(ylim=(-0.05, 1.05), yticks=[0, 0.5, 1])
    _title(panel, "methylation")


def _boxes(panel: Axes, boxes: Integers, title: str) -> None:
    spans = list(zip(boxes[:, 0].tolist(), intervals.lengths(boxes).tolist(), strict=True))
    panel.broken_barh(spans, (0.1, 0.8), color=_TRACK, linewidth=0.3)
    _strip(panel, title)


def _posterior(panel: Axes, caller: IslandCaller, batch: Batch, step: int, origin: int) -> None:
    parts = probability.track(caller.engine, batch, probability.TrackOptions(3, step))
    runs = np.concatenate([np.empty((0, 3), np.int64), *parts])
    # Between one run and the next comes a blank, which has a width only at a gap.
    levels = np.column_stack((runs[:, 2] / 1000, np.zeros(len(runs)))).ravel()[:-1]
    if len(runs):
        panel.stairs(levels, runs[:, :2].ravel() - origin, fill=True, color=_ISLAND, alpha=0.7)
    assert batch.wanted is not None
    gaps = intervals.subtract(batch.wanted, batch.segments) - origin
    spans = list(zip(gaps[:, 0].tolist(), intervals.lengths(gaps).tolist(), strict=True))
    panel.broken_barh(spans, (0, 1), color="#e6e6e6", linewidth=0)
    panel.set(ylim=(0, 1.02), yticks=[0, 0.5, 1])
    _title(panel, "island\nprobability")


def _composition(
    panels: Sequence[Axes], batch: Batch, alphabet: str, step: int, origin: int
) -> None:
    assert batch.wanted is not None
    bins = intervals.split(batch.wanted, step, batch.wanted[:, 0])
    low, high = batch.limits(batch.wanted)[0]
    cpgs = dna.composition(batch.symbols, alphabet, (bins + np.array([0, 1])).clip(low, high)).cpg
    shades = np.sqrt(cpgs / cpgs.max(initial=1))
    panels[0].vlines(bins[cpgs > 0, 0] - origin, 0.1, 0.9, _INK, linewidth=0.5, alpha=None)
    panels[0].collections[0].set_alpha(shades[cpgs > 0].tolist() or 1)
    _strip(panels[0], "CpGs")

    middles, reach = bins.sum(axis=1) // 2, max(_SMOOTHING, 2 * step) // 2
    around = intervals.between(middles - reach, middles + reach).clip(low, high)
    found = dna.composition(batch.symbols, alphabet, around)

    def curve(panel: Axes, values: Floats, title: str, customary: float) -> None:
        panel.plot(middles - origin, np.where(found.known > 0, values, np.nan), _INK, linewidth=0.7)
        panel.axhline(customary, color="#999999", linewidth=0.6, linestyle=":")
        _title(panel, title)

    curve(panels[1], found.gc_fraction, "GC fraction", 0.5)
    curve(panels[2], found.observed_expected, "CpG observed\n/ expected", 0.6)
    # One CpG in a window with hardly any C or G would flatten the rest of the curve.
    panels[2].set_ylim(0, min(2, panels[2].get_ylim()[1]))
