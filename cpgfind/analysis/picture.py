"""Draw one region: its posterior, islands, CpGs and composition, with BED tracks beneath."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import IO

import numpy as np

from cpgfind.analysis import track
from cpgfind.analysis.islands import IslandCaller
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.errors import MissingExtraError
from cpgfind.formats.interval_reader import LabelFile
from cpgfind.genome import annotations, dna
from cpgfind.genome.batch import Batch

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
# The curves look a point beyond the region, which is less than this for a region of up to 450 Mb.
MARGIN = 300_000
_ISLAND, _TRACK, _INK = "#1b7f5c", "#5b6b99", "#333333"
# Names are the user's text, and never formulas.
_STYLE = {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": ""}


def draw(
    caller: IslandCaller, batch: Batch, tracks: Sequence[LabelFile], output: IO[bytes], kind: str
) -> None:
    """Write a picture of the batch's window, in a format such as png or svg."""
    assert batch.window is not None
    window, origin = batch.window, int(batch.origins(batch.window)[0])
    step = max(1, int(intervals.lengths(window)[0]) // _POINTS)
    is_dna = dna.is_dna(caller.model.alphabet)
    heights = [4, 0.8, *([0.8, 2.5, 2.5] if is_dna else []), *[0.8] * len(tracks)]
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(11, 0.9 + 0.38 * sum(heights)), dpi=140, layout="constrained")
        panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        _posterior(panels[0], caller, batch, step, origin)
        _boxes(panels[1], batch.clipped(caller.call(batch)) - origin, "islands", _ISLAND)
        if is_dna:
            _composition(panels[2:5], batch, caller.model.alphabet, step, origin)
        for panel, file in zip(panels[len(panels) - len(tracks) :], tracks, strict=True):
            shown = batch.clipped(intervals.union(annotations.place_on_any(file, batch)))
            _boxes(panel, shown - origin, _legible(PurePath(file.source).name), _TRACK)

        (start, end), name = (
            window[0] - origin,
            batch.names[batch.places(window).sequences.choices[0]],
        )
        panels[0].set_title(_legible(f"{name}:{start + 1:,}-{end:,}"), loc="left")
        panels[-1].set_xlim(start, max(end, start + 1))
        panels[-1].xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        for panel in panels:
            panel.spines[["top", "right"]].set_visible(False)
        panels[-1].tick_params(bottom=True)
        figure.savefig(output, format=kind, metadata={"Date": None} if kind == "svg" else None)


def _legible(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _title(panel: Axes, text: str) -> None:
    panel.set_ylabel(text, rotation=0, ha="right", va="center")


def _strip(panel: Axes, title: str) -> None:
    _title(panel, title)
    panel.set(ylim=(0, 1), yticks=[])
    panel.spines[["left", "bottom"]].set_visible(False)
    panel.tick_params(bottom=False)


def _boxes(panel: Axes, boxes: Integers, title: str, colour: str) -> None:
    spans = list(zip(boxes[:, 0].tolist(), intervals.lengths(boxes).tolist(), strict=True))
    panel.broken_barh(spans, (0.1, 0.8), color=colour, linewidth=0.3)
    _strip(panel, title)


def _posterior(panel: Axes, caller: IslandCaller, batch: Batch, step: int, origin: int) -> None:
    parts = track.track(caller.engine, batch, track.TrackOptions(3, step))
    runs = np.concatenate([np.empty((0, 3), np.int64), *parts])
    # Between one run and the next comes a blank, which has a width only at a gap.
    levels = np.column_stack((runs[:, 2] / 1000, np.zeros(len(runs)))).ravel()[:-1]
    if len(runs):
        panel.stairs(levels, runs[:, :2].ravel() - origin, fill=True, color=_ISLAND, alpha=0.7)
    assert batch.window is not None
    gaps = intervals.subtract(batch.window, batch.segments) - origin
    spans = list(zip(gaps[:, 0].tolist(), intervals.lengths(gaps).tolist(), strict=True))
    panel.broken_barh(spans, (0, 1), color="#e6e6e6", linewidth=0)
    panel.set_title("grey: gaps" if spans else "", loc="right", color="#777777")
    panel.set(ylim=(0, 1.02), yticks=[0, 0.5, 1])
    _title(panel, "island\nprobability")


def _composition(
    panels: Sequence[Axes], batch: Batch, alphabet: str, step: int, origin: int
) -> None:
    assert batch.window is not None
    bins = intervals.split(batch.window, step, batch.window[:, 0])
    low, high = batch.limits(batch.window)[0]
    cpgs = dna.count_cpgs(batch.symbols, alphabet, (bins + np.array([0, 1])).clip(low, high))
    shades = np.sqrt(cpgs / max(1, cpgs.max(initial=0)))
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
    panels[2].set_ylim(bottom=0)
