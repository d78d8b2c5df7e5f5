"""Every figure on the accuracy page: python -m benchmarks.accuracy DATA [PICTURE]."""

import logging
import sys
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cpgfind
from benchmarks import accuracy_callers as callers
from benchmarks import accuracy_contaminants, accuracy_fish, accuracy_unknown
from benchmarks import accuracy_short_records as short_records
from benchmarks import accuracy_training as training
from benchmarks.accuracy_picture import Panel, draw
from benchmarks.chromosomes import SHIPPED, TRUTHS, Chromosome, Rows, two_fold
from benchmarks.measure import print_table
from cpgfind.core import intervals


def truth_sizes(chromosomes: list[Chromosome]) -> Rows:
    for chromosome in chromosomes:
        for track in (*chromosome.truths, "tss"):
            lengths = intervals.lengths(chromosome.read(track))
            yield [chromosome.stem, track, f"{len(lengths):,}", f"{np.median(lengths):,.0f}"]


def calibration(chr22: Chromosome) -> Rows:
    measured = np.zeros(len(chr22.bases), np.bool_)
    for start, end in chr22.read("adipose_unmethylated"):
        measured[start:end] = True
    edges, (_, values) = [0, 0.01, 0.1, 0.5, 0.9, 0.99, 1], next(cpgfind.posterior(chr22.sequence))
    bases, hits = (np.histogram(v[~np.isnan(v)], edges)[0] for v in (values, values[measured]))
    for (low, high), count, share in zip(pairwise(edges), bases, hits / bases, strict=True):
        yield [f"{low} to {high}", f"{count / 1000:,.0f}", f"{share:.1%}"]


def consistency(chr22: Chromosome) -> Rows:
    for name in SHIPPED:
        viterbi = chr22.call(name)
        agreement = chr22.accuracy(chr22.call(name, method="posterior"), viterbi).base.f1
        sure = chr22.call(name, method="posterior", threshold=0.99, min_length=1)
        yield [name, f"{agreement:.3f}", f"{1 - intervals.overlaps(sure, viterbi).mean():.1%}"]


def _share_and_least_gc(path: Path, model: str) -> str:
    try:
        share = cpgfind.summary(path, model)["island_share"]
    except cpgfind.CpgfindError:
        return "refused"
    gc = cpgfind.island_table(path, model)["gc_fraction"]
    return f"{share:.1%}, {gc.min():.0%}" if len(gc) else "none"


def other_sequence(data: Path) -> Rows:
    for path in sorted([*data.glob("species/*.fa.gz"), *data.glob("hard/*.fa.gz")]):
        yield [path.name.split(".")[0], *(_share_and_least_gc(path, model) for model in SHIPPED)]


def compare_callers(chromosomes: list[Chromosome], picture: Path | None) -> None:
    chr22, chr20, chr19, mouse, chicken = chromosomes
    # What `make models` fits `mammal` to.
    fitted = {chr20: chr20.truths, chr19: chr19.truths, mouse: ("capseq",)}
    models = {each: {"mammal's method, two-fold": two_fold(each, fitted)} for each in fitted}
    models[chr22] = callers.human_callers(chr22, chr20)
    models[mouse] |= callers.from_start(mouse, "human-order4") | callers.textbook(mouse)
    models[chicken] = callers.from_start(chicken, "mammal")
    rivals = {each: callers.rivals(each) for each in chromosomes}
    for each in chromosomes:
        rows = callers.comparison(each, models[each] | rivals[each])
        print_table(each.stem, ["Caller", "Calls", *each.truths, "Starts"], rows)
    if picture:
        panels = [
            ("Human chr22, adipose", chr22, "adipose_unmethylated"),
            ("Human chr22, CAP-seq", chr22, "capseq"),
            ("Mouse chr17, CAP-seq", mouse, "capseq"),
            ("Chicken chr20, ATAC-seq", chicken, "atac"),
        ]
        draw([Panel(*panel, models[panel[1]], rivals[panel[1]]) for panel in panels], picture)

    header = ["Method", "Program", "Ours", "Theirs", "Identical", "Base F1", *chr20.truths]
    print_table("The standard methods, and their programs", header, callers.agreement(chr20))
    header = ["", "cpgfind", "UCSC", "In both"]
    print_table("Beside UCSC's track", header, callers.beside_ucsc(chr22))
    calls = two_fold(chr20, {chr20: ("cpgIslandExt",)})
    figure = f"{chr20.accuracy(calls, 'cpgIslandExt').base.f1:.3f}"
    print_table("Trained on UCSC's islands", ["Base F1, two-fold"], [[figure]])


def train_on_awkward_input(chromosomes: list[Chromosome], scratch: Path) -> None:
    chr22, _, _, mouse, chicken = chromosomes
    inputs = training.seeds, training.duplicates, training.contaminated, training.little_data
    tables = {
        chr22: chain(*(rows(chr22) for rows in inputs), training.flawed_genes(chr22, scratch)),
        mouse: training.assemblies(mouse),
        chicken: training.flawed_genes(chicken, scratch),
    }
    for each, rows in tables.items():
        print_table(f"Awkward input, from {each.stem}", ["Input", *each.truths], rows)


def call_short_records(chromosomes: list[Chromosome]) -> None:
    chr22 = chromosomes[0]
    header = ["Piece", "Bases", "Pieces", "Called", "Without the bonus"]
    print_table("Pieces of chr22", header, short_records.pieces(chr22))
    header = ["Chromosome", "Truth", "Cutting up", "Bonus, on contigs", "Bonus, on the whole"]
    print_table("Contigs", header, chain(*map(short_records.contigs, chromosomes)))
    print_table("Calls on chr22's contigs", ["Calls", "New"], short_records.new_calls(chr22))


def report(data: Path, picture: Path | None, scratch: Path) -> None:
    chromosomes = [Chromosome(data, stem) for stem in TRUTHS]
    chr22 = chromosomes[0]
    header = ["Chromosome", "Track", "Regions", "Median length"]
    print_table("Truths", header, truth_sizes(chromosomes))
    compare_callers(chromosomes, picture)
    accuracy_fish.report(data, scratch)
    train_on_awkward_input(chromosomes, scratch)
    accuracy_unknown.report(data, scratch)
    accuracy_contaminants.report(data)
    call_short_records(chromosomes)
    print_table("Calibration", ["Probability", "kb", "Unmethylated"], calibration(chr22))
    header = ["Model", "Posterior against Viterbi", "Sure but not called"]
    print_table("The two ways of calling", header, consistency(chr22))
    print_table("Share called, and least GC", ["Sequence", *SHIPPED], other_sequence(data))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as folder:
        report(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None, Path(folder))
