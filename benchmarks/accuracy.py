"""Every figure on the accuracy page: python -m benchmarks.accuracy DATA [PICTURE]."""

import logging
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import cpgfind
from benchmarks.chromosomes import Chromosome, mutated, two_fold
from benchmarks.measure import print_table
from cpgfind import Model
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.genome import dna

SHIPPED = ("mammal", "human-order4", "human")
HUMAN_TRUTHS = {
    "chr20": ("blood_unmethylated", "adipose_unmethylated", "capseq"),
    "hg38/chr19": ("adipose_unmethylated", "capseq"),
}
Callers = dict[str, Integers]
Rows = Iterator[list[str]]


def peers(chromosome: Chromosome) -> Callers:
    return {"CpGIScan": chromosome.read("cpgiscan"), "UCSC's track": chromosome.read("ucsc")}


def comparison(chromosome: Chromosome, callers: Callers, truths: tuple[str, str]) -> Rows:
    starts = chromosome.read("tss")
    for name, calls in callers.items():
        figures = [chromosome.accuracy(calls, truth).mean_f1 for truth in truths]
        figures.append(intervals.overlaps(starts, intervals.union(calls)).mean())
        yield [name, f"{len(calls):,}", *(f"{figure:.3f}" for figure in figures)]


def human_callers(chr22: Chromosome, chr20: Chromosome) -> Callers:
    models: dict[str, Model | str] = {name: name for name in SHIPPED}
    models["mammal, adapted"] = cpgfind.train(chr22.sequence)
    models["Baum-Welch, tied"] = cpgfind.train(chr22.sequence, method="baum-welch")
    models["durbin"] = "durbin"
    blood = chr20.labels("blood_unmethylated")
    models["counts, from chr20"] = cpgfind.train(chr20.sequence, blood, method="counts")
    return {name: chr22.call(model) for name, model in models.items()} | peers(chr22)


def mouse_callers(chr17: Chromosome, human: dict[Chromosome, tuple[str, ...]]) -> Callers:
    callers = {"mammal's method, two-fold": two_fold(chr17, ("capseq",), human)}
    adapted = cpgfind.train(chr17.sequence, model="human-order4")
    callers["human-order4, adapted"] = chr17.call(adapted)
    callers |= {name: chr17.call(name) for name in SHIPPED[1:]}
    callers["Baum-Welch, tied"] = chr17.call(cpgfind.train(chr17.sequence, method="baum-welch"))
    return callers | peers(chr17)


def more_peers(chr20: Chromosome, others: dict[Chromosome, tuple[str, ...]]) -> Rows:
    truths = HUMAN_TRUTHS["chr20"]
    callers = {"mammal's method, two-fold": two_fold(chr20, truths, others)}
    callers |= {path.stem: chr20.intervals(path) for path in sorted(chr20.data.glob("peers/*.bed"))}
    for name, calls in callers.items():
        figures = (chr20.accuracy(calls, truth).mean_f1 for truth in truths)
        yield [name, f"{len(calls):,}", *(f"{figure:.3f}" for figure in figures)]


def assemblies(chr17: Chromosome) -> Rows:
    random, bases = np.random.default_rng(0), chr17.bases
    inputs = {
        "Four copies, 0.5% of bases changed": {
            f"h{n}": mutated(bases, 0.005, random) for n in range(4)
        },
        "Contigs of 20 kb": {str(n): bases[n : n + 20_000] for n in range(0, len(bases), 20_000)},
    }
    for title, sequences in inputs.items():
        calls = chr17.call(cpgfind.train(sequences, model="human-order4"))
        yield [title, f"{chr17.accuracy(calls, 'capseq').mean_f1:.3f}"]


def little_data(chr22: Chromosome) -> Rows:
    """The worst of three places, for each amount of sequence."""
    truths = ("adipose_unmethylated", "capseq")
    for size, labels in (10**7, None), (10**6, None), (10**5, None), *((10**6, t) for t in truths):
        figures = []
        for start in (20_000_000, 30_000_000, 40_000_000):
            part = {chr22.name: chr22.bases[start : start + size]}
            model = cpgfind.train(part, labels and chr22.labels(labels, start, start + size))
            figures.append([chr22.accuracy(chr22.call(model), truth).mean_f1 for truth in truths])
        yield [f"{size:,}", labels or "none", *(f"{f:.3f}" for f in np.min(figures, axis=0))]


def calibration(chr22: Chromosome) -> Rows:
    measured = np.zeros(len(chr22.bases), np.bool_)
    for start, end in chr22.read("adipose_unmethylated"):
        measured[start:end] = True
    edges, (_, values) = [0, 0.01, 0.1, 0.5, 0.9, 0.99, 1], next(cpgfind.posterior(chr22.sequence))
    bases, hits = (np.histogram(v[~np.isnan(v)], edges)[0] for v in (values, values[measured]))
    for (low, high), count, share in zip(pairwise(edges), bases, hits / bases, strict=True):
        yield [f"{low} to {high}", f"{count / 1000:,.0f}", f"{share:.1%}"]


def consistency(chr22: Chromosome) -> Rows:
    """On 2 kb contigs, a call is new if the whole chromosome has no island there."""
    size = 2000
    contigs = {str(at): chr22.bases[at : at + size] for at in range(0, len(chr22.bases), size)}
    for name in SHIPPED:
        whole = chr22.call(name)
        agreement = chr22.accuracy(chr22.call(name, method="posterior"), whole).base.f1
        sure = chr22.call(name, method="posterior", threshold=0.99, min_length=1)
        calls = np.array([np.add(i[1:3], int(i.sequence)) for i in cpgfind.decode(contigs, name)])
        cut_up = intervals.split(whole, size, np.zeros(len(whole), np.int64))
        cut_up = cut_up[intervals.lengths(cut_up) >= 200]
        counts = [(rows % size == 0).any(axis=1).sum() for rows in (calls, cut_up)]
        counts.append((~intervals.overlaps(calls, whole)).sum())
        lacking = 1 - intervals.overlaps(sure, whole).mean()
        yield [name, f"{agreement:.3f}", f"{lacking:.1%}", *map(str, counts)]


def other_sequence(data: Path) -> Rows:
    """The share that is called, and the least GC of a call."""
    for path in sorted([*data.glob("species/*.fa.gz"), *data.glob("hard/*.fa.gz")]):
        batch = cpgfind.Sequences(path).whole(dna.BASES, 1)
        origins = dict(zip(batch.names, batch.records[:, 0], strict=True))
        cells = []
        models: list[Any] = [*SHIPPED, {}, {"method": "baum-welch"}]
        for model in models:
            try:
                chosen = cpgfind.train(path, **model) if isinstance(model, dict) else model
            except cpgfind.CpgfindError:
                cells.append("refused")
                continue
            found = [np.add(i[1:3], origins[i.sequence]) for i in cpgfind.decode(path, chosen)]
            calls = np.array(found, np.int64).reshape(-1, 2)
            gc = dna.composition(batch.symbols, dna.BASES, calls).gc_fraction
            share = intervals.total(calls) / batch.known_length
            cells.append(f"{share:.1%}" + (f", {gc.min():.2f}" if len(gc) else ""))
        yield [path.name.split(".")[0], *cells]


def draw(panels: dict[str, tuple[Chromosome, Callers, str]], path: Path) -> None:
    figure = Figure(figsize=(11, 3.2), dpi=120, layout="constrained")
    for axes, (title, panel) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        chromosome, callers, truth = panel
        scores = {
            name: chromosome.accuracy(calls, truth).mean_f1 for name, calls in callers.items()
        }
        names = sorted(scores, key=scores.__getitem__)
        colours = ["#a9b1c7" if name in peers(chromosome) else "#1b7f5c" for name in names]
        bars = axes.barh(names, [scores[name] for name in names], color=colours)
        axes.bar_label(bars, fmt="%.3f", padding=3, fontsize=9)
        axes.set(title=title, xlabel="Mean F1", xlim=(0, 0.95))
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def report(data: Path, picture: Path | None) -> None:
    training = {Chromosome(data, stem): truths for stem, truths in HUMAN_TRUTHS.items()}
    chr20, chr19 = training
    chr22, chr17 = Chromosome(data, "hg38/chr22"), Chromosome(data, "mm9/chr17")

    human, truths = human_callers(chr22, chr20), ("adipose_unmethylated", "capseq")
    header = ["Caller", "Calls", "Adipose", "CAP-seq", "Starts"]
    print_table("Human chr22", header, comparison(chr22, human, truths))
    mouse = mouse_callers(chr17, training)
    header = ["Caller", "Calls", "CAP-seq", "H3K4me3", "Starts"]
    print_table("Mouse chr17", header, comparison(chr17, mouse, ("capseq", "h3k4me3")))
    if picture:
        panels = {
            "Human chr22, adipose": (chr22, human, truths[0]),
            "Human chr22, CAP-seq": (chr22, human, truths[1]),
            "Mouse chr17, CAP-seq": (chr17, mouse, "capseq"),
        }
        draw(panels, picture)

    others = {chr19: training[chr19], chr17: ("capseq",)}
    header = ["Caller", "Calls", "Blood", "Adipose", "CAP-seq"]
    print_table("Human chr20", header, more_peers(chr20, others))
    print_table("Adapting to assemblies", ["Made from chr17", "CAP-seq"], assemblies(chr17))
    print_table("Little data", ["Bases", "Labels", "Adipose", "CAP-seq"], little_data(chr22))
    print_table("Calibration", ["Posterior", "kb", "Unmethylated"], calibration(chr22))
    header = ["Model", "Posterior against Viterbi", "Sure but not called"]
    print_table("Consistency", [*header, "At contig ends", "Expected", "New"], consistency(chr22))
    header = ["Sequence", *SHIPPED, "Adapted", "Baum-Welch"]
    print_table("Share called, and least GC", header, other_sequence(data))
    calls = two_fold(chr20, ("cpgIslandExt",), {})
    figure = f"{chr20.accuracy(calls, 'cpgIslandExt').base.f1:.3f}"
    print_table("Trained on UCSC's islands", ["Base F1, two-fold"], [[figure]])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    report(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
