"""Train on awkward input, and score the model on the plain chromosome."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np

import cpgfind
from benchmarks.chromosomes import Chromosome, Rows, decimals, mutated
from cpgfind import Model

_MOVED_SHARE, _LEAST_MOVE, _GREATEST_MOVE = 0.4, 2000, 20_000


def _scores(chromosome: Chromosome, model: Model) -> list[str]:
    return decimals(chromosome.scores(chromosome.call(model)))


def _ranges(chromosome: Chromosome, models: Iterable[Model]) -> list[str]:
    """The lowest and highest score against each truth."""
    scores = np.array([chromosome.scores(chromosome.call(model)) for model in models])
    return [f"{column.min():.3f} to {column.max():.3f}" for column in scores.T]


def flawed_genes(chromosome: Chromosome, scratch: Path) -> Rows:
    """A start moves downstream, or to the right if its file gives no strand."""
    random = np.random.default_rng(0)
    fields = [line.split() for line in chromosome.path("tss").read_text().splitlines()]
    starts = np.array([int(row[1]) for row in fields])
    directions = np.array([-1 if row[-1] == "-" else 1 for row in fields])
    ranks = random.permutation(len(starts)) / len(starts)
    moves = directions * random.integers(_LEAST_MOVE, _GREATEST_MOVE, len(starts))
    annotations = {
        "Half of the starts left out": starts[ranks < 0.5],
        f"{_MOVED_SHARE:.0%} of the starts moved": starts + moves * (ranks < _MOVED_SHARE),
    }
    genes = scratch / "starts.bed"
    for title, places in annotations.items():
        inside = np.sort(places).clip(0, len(chromosome.bases) - 1)
        genes.write_text("".join(f"{chromosome.name}\t{at}\t{at + 1}\n" for at in inside))
        yield [title, *_scores(chromosome, cpgfind.train(chromosome.sequence, genes=genes))]


def duplicates(chr22: Chromosome) -> Rows:
    """Each quarter in turn."""
    edges = np.linspace(0, len(chr22.bases), 5, dtype=int)
    quarters = [chr22.bases[start:end] for start, end in pairwise(edges)]
    for copies in 3, 4:
        extras = ({f"copy{n}": quarter for n in range(1, copies)} for quarter in quarters)
        models = (cpgfind.train(chr22.sequence | extra) for extra in extras)
        yield [f"A quarter in {copies} copies", *_ranges(chr22, models)]


def contaminated(chr22: Chromosome) -> Rows:
    mixed = chr22.sequence | Chromosome(chr22.data, "hard/e_coli").sequence
    verdict = "the same" if cpgfind.decode(mixed) == cpgfind.decode(chr22.sequence) else "other"
    yield [f"E. coli added (mammal gives {verdict} calls)", *_scores(chr22, cpgfind.train(mixed))]


def seeds(chr22: Chromosome) -> Rows:
    """The trainer's seed is no option, so it is patched."""
    models = []
    for seed in range(5):
        with patch("cpgfind.training.discriminative._SEED", seed):
            models.append(cpgfind.train(chr22.sequence))
    yield [f"Unchanged, with {len(models)} random seeds", *_ranges(chr22, models)]


def assemblies(chr17: Chromosome) -> Rows:
    random = np.random.default_rng(0)
    inputs = {
        "Four copies, 0.5% of bases changed": {
            f"copy{n}": mutated(chr17.bases, 0.005, random) for n in range(4)
        },
        "Contigs of 20 kb": chr17.records(chr17.tiles(20_000)),
    }
    for title, sequences in inputs.items():
        yield [title, *_scores(chr17, cpgfind.train(sequences, model="human-order4"))]


def little_data(chr22: Chromosome) -> Rows:
    """Three places, for each amount of sequence."""
    cases = (10**7, None), (10**6, None), (10**5, None), *((10**6, each) for each in chr22.truths)
    for size, track in cases:
        models = (
            cpgfind.train(
                {chr22.name: chr22.bases[start : start + size]},
                track and chr22.labels(track, start, start + size),
            )
            for start in (20_000_000, 30_000_000, 40_000_000)
        )
        yield [f"{size:,} bases, labels: {track or 'none'}", *_ranges(chr22, models)]
