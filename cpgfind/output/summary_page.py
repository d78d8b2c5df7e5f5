"""A run's summary as JSON, or as one HTML page with charts. The template has the page's words."""

import heapq
import json
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.hmm.model import USUAL_CEILING
from cpgfind.pipeline.summary import Summary

# benchmarks/comparison.py measures these.
COMPARISON = files("cpgfind.output") / "comparison.json"
_TEMPLATE = files("cpgfind.output") / "summary_page.html"
_SEQUENCES_SHOWN = 25
_BINS_ALONG = 200
_TICKS = {
    "length": (200, 500, 2000, 5000),
    "gc_fraction": (0.4, 0.5, 0.6, 0.7, 0.8),
    "observed_expected": (0.4, 0.6, 0.8, 1.0, 1.2),
    "methylation": (0, 0.25, 0.5, 0.75, 1),
}


class _Chart(NamedTuple):
    """Shapes are the points of a polyline. They and the ticks are placed from 0 to 100."""

    ours: str
    others: list[str]
    ticks: list[tuple[float, float]]
    top: float  # The share of the islands that the full height stands for.


class _Strip(NamedTuple):
    """The islands along one sequence. Its width is a percentage of the widest strip's."""

    sequence: dict[str, Any]
    span: list[int]
    width: float
    shape: str


def summary_text(summary: Summary, format_name: str) -> bytes:
    figures = summary.figures()
    if format_name == "json":
        return json.dumps(figures, indent=2, allow_nan=False).encode() + b"\n"
    return _page(figures, summary).encode(errors="replace")


def _page(figures: dict[str, Any], summary: Summary) -> str:
    from jinja2 import Environment, StrictUndefined  # Only the page pays for importing it.

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["shown"] = _shown
    # The figures of two mammals say nothing about dice.
    others = json.loads(COMPARISON.read_bytes()) if figures["genome"] else []
    strips, bin_size, most = _strips(figures, summary)
    return environment.from_string(_TEMPLATE.read_text("utf-8")).render(
        run=figures,
        others=others,
        charts={name: _chart(name, figures, others) for name in figures["histograms"]},
        strips=strips,
        bin_size=bin_size,
        most_in_bin=most,
        shortest=summary.caller.shortest_unmerged,
        is_implausible=summary.caller.is_implausible,
        usual_ceiling=USUAL_CEILING,
    )


def _shown(value: float | None, style: str = ",.0f") -> str:
    return "\N{EN DASH}" if value is None else format(value, style)


def _steps(heights: np.ndarray, top: float) -> str:
    edges = np.linspace(0, 100, len(heights) + 1).repeat(2)
    levels = np.pad(100 * heights.repeat(2) / (top or 1), 1)
    return " ".join(f"{x:.2f},{100 - y:.0f}" for x, y in zip(edges, levels, strict=True))


def _chart(name: str, figures: dict[str, Any], others: list[dict[str, Any]]) -> _Chart:
    runs = [run["histograms"] for run in (figures, *others)]
    counts = np.array([histograms[name]["counts"] for histograms in runs if name in histograms])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    top = np.ceil(shares.max() * 20) / 20
    edges = figures["histograms"][name]["edges"]
    ticks = _TICKS.get(name, _TICKS["methylation"])
    places = np.interp(ticks, edges, np.linspace(0, 100, len(edges))).tolist()
    ours, *theirs = (_steps(row, top) for row in shares)
    return _Chart(ours, theirs, list(zip(places, ticks, strict=True)), top)


def _strips(figures: dict[str, Any], summary: Summary) -> tuple[list[_Strip], int, int]:
    """For the longest sequences, all on one scale. Also the size of a bin, and its most islands."""
    spans, places = summary.spans, summary.places
    lengths = intervals.lengths(spans).tolist()
    chosen = heapq.nlargest(_SEQUENCES_SHOWN, range(len(lengths)), key=lengths.__getitem__)
    widest = max(lengths, default=0)
    size = max(1, -(-widest // _BINS_ALONG))
    counts = {}
    for number in chosen:
        middles = places[places[:, 2] == number, :2].sum(axis=1) // 2 - spans[number, 0]
        counts[number] = np.bincount(middles // size, minlength=-(-lengths[number] // size))
    most = max((int(row.max()) for row in counts.values()), default=0)
    strips = [
        _Strip(
            figures["sequences"][n], spans[n].tolist(), 100 * lengths[n] / widest, _steps(row, most)
        )
        for n, row in counts.items()
    ]
    return strips, size, most
