"""Draw the picture of the accuracy page."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from benchmarks.accuracy_callers import Callers
from benchmarks.chromosomes import Chromosome

_MODELS, _RIVALS = "#1b7f5c", "#a9b1c7"


class Panel(NamedTuple):
    title: str
    chromosome: Chromosome
    truth: str
    models: Callers
    rivals: Callers


def draw(panels: list[Panel], path: Path) -> None:
    figure = Figure(figsize=(11, 6.4), dpi=120, layout="constrained")
    for axes, panel in zip(figure.subplots(2, 2).flat, panels, strict=True):
        scores = {
            name: panel.chromosome.accuracy(calls, panel.truth).mean_f1
            for name, calls in (panel.models | panel.rivals).items()
        }
        names = sorted(scores, key=scores.__getitem__)
        colours = [_MODELS if name in panel.models else _RIVALS for name in names]
        bars = axes.barh(names, [scores[name] for name in names], color=colours)
        axes.bar_label(bars, fmt="%.3f", padding=3, fontsize=9)
        axes.set(title=panel.title, xlabel="Mean F1", xlim=(0, 0.95))
        axes.spines[["top", "right"]].set_visible(False)
    keys = [
        Patch(color=_MODELS, label="Hidden Markov models in cpgfind"),
        Patch(color=_RIVALS, label="Standard methods and other programs"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path)
