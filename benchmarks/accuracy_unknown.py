"""Train on labels and reads that miss much: python -m benchmarks.accuracy_unknown DATA."""

import logging
import re
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cpgfind
from benchmarks.accuracy_fish import FISH
from benchmarks.chromosomes import Chromosome, Rows, decimals, read_records
from benchmarks.measure import print_table
from cpgfind import Model
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers

_TRUTH = "adipose_unmethylated"
_DEPTH = 25
# The mean level of a CpG outside an unmethylated region and inside one, and how alike CpGs are.
_LEVELS, _CONCENTRATION = np.array([0.8, 0.05]), 10


def _sites(bases: bytes, motif: bytes = b"CG") -> Integers:
    starts = np.array([match.start() for match in re.finditer(motif, bases)], np.int64)
    return intervals.between(starts, starts + 1)


def simulated_reads(name: str, sites: Integers, regions: Integers, depths: Floats | int) -> str:
    random = np.random.default_rng(0)
    means = _LEVELS[intervals.overlaps(sites, regions).astype(int)]
    levels = random.beta(_CONCENTRATION * means, _CONCENTRATION * (1 - means))
    totals = random.poisson(depths, len(sites))
    rows = np.column_stack((sites, random.binomial(totals, levels), totals))[totals > 0]
    return "".join("\t".join((name, *map(str, row))) + "\n" for row in rows.tolist())


def _assays(chromosome: Chromosome, sites: Integers) -> dict[str, Floats | int]:
    """The mean depth at each CpG."""
    tiles, random = chromosome.tiles(50_000), np.random.default_rng(0)
    targets = tiles[random.random(len(tiles)) < 0.3]
    fragments = np.array(list(pairwise(_sites(chromosome.bases, b"CCGG")[:, 0] + 1)))
    selected = fragments[
        (intervals.lengths(fragments) >= 40) & (intervals.lengths(fragments) <= 220)
    ]
    return {
        f"Reads at {_DEPTH}x": _DEPTH,
        "Reads at 1x": 1,
        "Adaptive sampling of 30%": np.where(intervals.overlaps(sites, targets), _DEPTH, 0.05),
        "RRBS": np.where(intervals.overlaps(sites, selected), _DEPTH, 0.0),
    }


def _row(title: str, model: Model | str, test: Chromosome) -> list[str]:
    return [title, *decimals(test.scores(test.call(model)))]


def from_chr19(chr19: Chromosome, chr22: Chromosome, reads: Path) -> Rows:
    labels = chr19.labels(_TRUTH)
    ranks = np.random.default_rng(0).permutation(len(labels)) / len(labels)
    sets = {"All labels": labels, "The first 40%": labels[: int(0.4 * len(labels))]}
    for share in 0.3, 0.5, 0.7, 0.9:
        sets[f"A random {share:.0%}"] = [labels[n] for n in np.flatnonzero(ranks < share)]
    yield _row("mammal", "mammal", chr22)
    for title, chosen in sets.items():
        yield _row(title, cpgfind.train(chr19.sequence, chosen), chr22)
    sites, regions = _sites(chr19.bases), intervals.union(chr19.read(_TRUTH))
    for title, depths in _assays(chr19, sites).items():
        reads.write_text(simulated_reads(chr19.name, sites, regions, depths))
        yield _row(title, cpgfind.train(chr19.sequence, methylation=reads), chr22)


def from_fish(data: Path, reads: Path) -> Rows:
    """The reads are unmethylated in the calls of the model that the fish's genome gives."""
    for name in FISH:
        genome = read_records(data / f"fish/{name}.fa.gz")
        islands = cpgfind.decode(genome, cpgfind.train(genome))
        with reads.open("w") as file:
            for record, bases in genome.items():
                own = np.array([each[1:3] for each in islands if each.sequence == record], np.int64)
                file.write(simulated_reads(record, _sites(bases), own.reshape(-1, 2), _DEPTH))
        models = [cpgfind.train(genome, methylation=reads, model=m) for m in (None, "mammal")]
        calls = [cpgfind.decode(genome, model) for model in models]
        yield [name, *decimals(each.mean_f1 for each in cpgfind.evaluate(calls, islands, genome))]


def report(data: Path, scratch: Path) -> None:
    chr19, chr20, chr22 = (Chromosome(data, stem) for stem in ("hg38/chr19", "chr20", "hg38/chr22"))
    rows = from_chr19(chr19, chr22, scratch / "reads.tsv")
    print_table("Trained on chr19, scored on chr22", ["Input", *chr22.truths], rows)
    model = cpgfind.train(chr22.sequence, methylation=data / "hg38/chr22.imr90_counts.tsv.gz")
    scores = _row("mammal", "mammal", chr20), _row("IMR90", model, chr20)
    print_table("Trained on chr22's real reads, scored on chr20", ["Model", *chr20.truths], scores)
    header = ["Fish", "Mean F1", "Starting from mammal"]
    print_table(
        "A fish model's islands, from reads", header, from_fish(data, scratch / "reads.tsv")
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as folder:
        report(Path(sys.argv[1]), Path(folder))
