"""Every figure on the accuracy page: python -m benchmarks.accuracy DATA [PICTURE]."""

import logging
import sys
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import cpgfind
from benchmarks.inputs import CONTIGS, read_chr20
from benchmarks.measure import print_table
from cpgfind import Model
from cpgfind.analysis.evaluation import Accuracy, Truth
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.formats.interval_reader import read_labels
from cpgfind.genome import annotations

CUT = 31_500_000
SHIPPED = ("human", "human-order4")


class Chromosome:
    """chr20 and its truths. Intervals are plain coordinates on it."""

    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch, self.bases = data, scratch, read_chr20(data)
        self.batch = cpgfind.Sequences({"chr20": self.bases}).whole("ACGT", 1)
        self.origin = self.batch.records[0, 0]
        self.blood, self.adipose = (
            self.read(f"chr20.{t}_unmethylated.bed") for t in ("blood", "adipose")
        )

    def read(self, name: str) -> Integers:
        return (
            annotations.place(read_labels(str(self.data / name)), self.batch).rows[:, :2]
            - self.origin
        )

    def accuracy(self, calls: Integers, truth: Integers) -> Accuracy:
        return Truth(self.batch.symbols, truth + self.origin).accuracy(calls + self.origin)

    def call(
        self, model: Model | str, start: int = 0, end: int | None = None, method: str = "viterbi"
    ) -> Integers:
        found = cpgfind.decode({"part": self.bases[start:end]}, model, method=method)
        return np.array([island[1:3] for island in found], np.int64).reshape(-1, 2) + start

    def folds(self, truth: Integers, **options: object) -> list[tuple[Model, int, int]]:
        """For each half, the model that was trained on the other, and the half's bounds."""
        halves, models = [(0, CUT), (CUT, len(self.bases))], []
        for start, end in halves:
            inside = intervals.intersect(truth, np.array([[start, end]])) - start
            np.savetxt(self.scratch / "half.bed", inside, "half\t%d\t%d")
            sequence = {"half": self.bases[start:end]}
            models.append(cpgfind.train(sequence, self.scratch / "half.bed", **options))  # type: ignore[arg-type]
        return [(model, *half) for model, half in zip(models[::-1], halves, strict=True)]

    def call_folds(self, folds: list[tuple[Model, int, int]]) -> Integers:
        return np.concatenate([self.call(*fold) for fold in folds])


def comparison(chr20: Chromosome, callers: dict[str, Integers]) -> Iterator[list[object]]:
    starts = chr20.read("chr20.tss.bed")
    for name, calls in callers.items():
        blood, adipose = (chr20.accuracy(calls, truth) for truth in (chr20.blood, chr20.adipose))
        recall = intervals.overlaps(starts, intervals.union(calls)).mean()
        figures = (
            blood.base.f1,
            blood.cpg.f1,
            blood.region.f1,
            blood.mean_f1,
            adipose.mean_f1,
            recall,
        )
        yield [name, f"{len(calls):,}", *(f"{figure:.3f}" for figure in figures)]


def calibration(
    chr20: Chromosome, folds: dict[str, list[tuple[Model, int, int]]]
) -> Iterator[list[str]]:
    measured = np.zeros(len(chr20.bases), np.bool_)
    for start, end in chr20.blood:
        measured[start:end] = True
    edges, columns = [0, 0.01, 0.1, 0.5, 0.9, 0.99, 1], []
    for pair in folds.values():
        halves = (cpgfind.posterior({"a": chr20.bases[a:b]}, model) for model, a, b in pair)
        values = np.concatenate([next(half)[1] for half in halves])
        bases, hits = (np.histogram(v[~np.isnan(v)], edges)[0] for v in (values, values[measured]))
        columns += [[f"{n / 1000:,.0f}" for n in bases], [f"{share:.1%}" for share in hits / bases]]
    for (low, high), *cells in zip(pairwise(edges), *columns, strict=True):
        yield [f"{low} to {high}", *cells]


def consistency(chr20: Chromosome) -> Iterator[list[str]]:
    """On 2 kb contigs, a call is new if the whole chromosome has no island there."""
    size = 2000
    contigs = {str(at): chr20.bases[at : at + size] for at in range(0, len(chr20.bases), size)}
    for name in SHIPPED:
        whole = chr20.call(name)
        agreement = chr20.accuracy(chr20.call(name, method="posterior"), whole).base.f1
        calls = np.array([np.add(i[1:3], int(i.sequence)) for i in cpgfind.decode(contigs, name)])
        at_ends = [(rows % size == 0).any(axis=1).sum() for rows in (calls, cut_up(whole, size))]
        yield [
            name,
            f"{agreement:.3f}",
            str(at_ends[0]),
            str(at_ends[1]),
            str((~intervals.overlaps(calls, whole)).sum()),
        ]


def cut_up(calls: Integers, size: int) -> Integers:
    parts = intervals.split(calls, size, np.zeros(len(calls), np.int64))
    return parts[intervals.lengths(parts) >= 200]


def species(data: Path) -> Iterator[list[str]]:
    paths = {path.name.split(".")[0]: path for path in sorted(data.glob("species/*.fa.gz"))}
    paths["Plasmodium"] = CONTIGS.with_name("genome_1.fa.gz")
    for name, path in paths.items():
        if path.exists():
            known = cpgfind.Sequences(path).whole("ACGT", 1).known_length
            models: list[Model | str] = [cpgfind.train(path), *SHIPPED]
            shares = (sum(i.end - i.start for i in cpgfind.decode(path, m)) / known for m in models)
            yield [name, *(f"{share:.1%}" for share in shares)]


def durations(chr20: Chromosome, folds: list[tuple[Model, int, int]]) -> Iterator[list[str]]:
    """Each family's mean is chosen on the half that the model was trained on."""
    families: dict[str, tuple[str, dict[str, int], range]] = {
        "geometric": ("geometric", {}, range(60, 101, 20)),
        "at least 100 bases": ("minimum", {"shortest": 100}, range(160, 201, 20)),
        "at least 200 bases": ("minimum", {"shortest": 200}, range(260, 301, 20)),
        "negative binomial, 2 stages": ("negative-binomial", {"stages": 2}, range(120, 201, 40)),
        "negative binomial, 4 stages": ("negative-binomial", {"stages": 4}, range(240, 401, 80)),
    }
    yield ["none", f"{chr20.accuracy(chr20.call_folds(folds), chr20.blood).mean_f1:.3f}"]
    for title, (family, settings, means) in families.items():
        chosen = []
        for (model, start, end), (_, *seen) in zip(folds, folds[::-1], strict=True):
            truth = intervals.intersect(chr20.blood, np.array([seen]))
            tried = [cpgfind.with_duration(model, family, mean=mean, **settings) for mean in means]
            figures = [
                chr20.accuracy(chr20.call(m, seen[0], seen[1]), truth).mean_f1 for m in tried
            ]
            chosen.append((tried[int(np.argmax(figures))], start, end))
            print(title, np.round(figures, 3), file=sys.stderr)
        yield [title, f"{chr20.accuracy(chr20.call_folds(chosen), chr20.blood).mean_f1:.3f}"]


def draw(chr20: Chromosome, callers: dict[str, Integers], path: Path) -> None:
    figure = Figure(figsize=(8, 4.4), dpi=120, layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    names = sorted(callers, key=lambda name: chr20.accuracy(callers[name], chr20.blood).mean_f1)
    colours = ["#1b7f5c" if name.startswith("cpgfind") else "#a9b1c7" for name in names]
    for panel, (title, truth) in zip(
        panels, {"Blood": chr20.blood, "Adipose": chr20.adipose}.items(), strict=True
    ):
        bars = panel.barh(
            names, [chr20.accuracy(callers[n], truth).mean_f1 for n in names], color=colours
        )
        panel.bar_label(bars, fmt="%.3f", padding=3, fontsize=9)
        panel.set(title=title, xlabel="Mean F1 on chr20", xlim=(0, 0.85))
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def report(chr20: Chromosome, picture: Path | None) -> None:
    folds = {f"order {order}": chr20.folds(chr20.blood, order=order) for order in (1, 4)}
    held_out = {
        f"cpgfind, {name}, two-fold": chr20.call_folds(pair) for name, pair in folds.items()
    }
    held_out["cpgfind, no labels"] = chr20.call(cpgfind.train({"chr20": chr20.bases}))
    peers = {
        path.stem: chr20.read(f"peers/{path.name}")
        for path in sorted(chr20.data.glob("peers/*.bed"))
    }
    others = {name: chr20.call(name) for name in (*SHIPPED, "durbin")}
    others["plain counts, two-fold"] = chr20.call_folds(chr20.folds(chr20.blood, method="counts"))
    others["adipose as the caller"] = chr20.adipose
    header = ["Caller", "Calls", "Base F1", "CpG F1", "Region F1", "Blood", "Adipose", "Starts"]
    print_table("Callers", header, comparison(chr20, held_out | others | peers))
    if picture:
        draw(chr20, held_out | peers, picture)

    header = [
        "Posterior",
        *(f"{name}, {cell}" for name in folds for cell in ("kb", "unmethylated")),
    ]
    print_table("Calibration, two-fold", header, calibration(chr20, folds))
    header = ["Model", "Posterior against Viterbi", "At contig ends", "Expected there", "New"]
    print_table("Consistency", header, consistency(chr20))
    print_table(
        "Share called", ["Sequence", "Trained without labels", *SHIPPED], species(chr20.data)
    )
    ucsc = chr20.read("chr20.cpgIslandExt.txt")
    figure = chr20.accuracy(chr20.call_folds(chr20.folds(ucsc)), ucsc).base.f1
    print_table("Trained on UCSC's islands", ["Base F1, two-fold"], [[f"{figure:.3f}"]])
    print_table("Durations, two-fold", ["Lengths", "Blood"], durations(chr20, folds["order 1"]))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        report(
            Chromosome(Path(sys.argv[1]), Path(folder)), Path(sys.argv[2]) if sys.argv[2:] else None
        )
