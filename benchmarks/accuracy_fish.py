"""Find gene starts where no island has been measured: python -m benchmarks.accuracy_fish DATA."""

import gzip
import logging
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

import cpgfind
from benchmarks.chromosomes import Rows, mutated, read_records
from benchmarks.measure import print_table
from cpgfind import Model
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import STANDARD_METHODS
from cpgfind.formats.interval_reader import given_labels, read_labels
from cpgfind.genome.placement import place

FISH = ("chinook", "herring", "salmonid", "silverside", "killifish")
_OTHERS = ("frog", "frog_genes", "reptile_genes", "opossum")
_NEAR = 300
Shares = tuple[float, float]


class Stretch:
    """Some megabases of a genome, with the starts of its genes."""

    def __init__(self, data: Path, stem: str) -> None:
        self.name, self.records = Path(stem).name, read_records(data / f"{stem}.fa.gz")
        self._batch = cpgfind.Sequences(self.records).whole("ACGT", 1)
        self.genes = data / f"{stem}.starts.bed"
        self.starts = place(read_labels(str(self.genes)), self._batch).rows

    def shares(self, starts: Integers | None = None, **options: Any) -> Shares:
        """Of the starts that lie near a call, and of all known bases."""
        batch, calls = self._batch, [call[:3] for call in cpgfind.decode(self.records, **options)]
        near = batch.within(place(given_labels(calls), batch, allow_empty=True).rows, _NEAR)
        chance = intervals.total(intervals.subtract(near, batch.symbols.unknown))
        reached = intervals.overlaps(self.starts if starts is None else starts, near)
        return reached.mean(), chance / batch.known_length

    def contigs(self, length: int) -> dict[str, bytes]:
        return {
            f"{name}_{start}": bases[start : start + length]
            for name, bases in self.records.items()
            for start in range(0, len(bases), length)
        }

    def haplotypes(self) -> dict[str, bytes]:
        random = np.random.default_rng(0)
        others = {f"{name}#2": mutated(text, 0.005, random) for name, text in self.records.items()}
        return self.records | others


def _cells(shares: Iterable[Shares]) -> list[str]:
    return [f"{100 * reached:.1f}; {100 * chance:.1f}" for reached, chance in shares]


def _pooled(fish: list[Stretch], shares: list[Shares]) -> Shares:
    reached, chance = np.average(shares, axis=0, weights=[len(each.starts) for each in fish])
    return reached, chance


def _row(title: str, fish: list[Stretch], shares: list[Shares]) -> list[str]:
    return [title, *_cells([*shares, _pooled(fish, shares)])]


def _patched(constant: str, value: float, stretch: Stretch) -> Model:
    """The trainer's constants are no options."""
    with patch(f"cpgfind.training.{constant}", value):
        return cpgfind.train(stretch.records)


def callers(fish: list[Stretch], data: Path) -> Rows:
    yield ["Starts", *(str(len(each.starts)) for each in fish), ""]
    for method in STANDARD_METHODS:
        yield _row(f"--method {method}", fish, [each.shares(method=method) for each in fish])
    yield _row("mammal", fish, [each.shares(model="mammal") for each in fish])
    bacterium = read_records(data / "hard/e_coli.fa.gz")
    trainers: dict[str, Callable[[Stretch], Model]] = {
        "train": lambda each: cpgfind.train(each.records),
        "Two haplotypes": lambda each: cpgfind.train(each.haplotypes()),
        "Contigs of 20 kb": lambda each: cpgfind.train(each.contigs(20_000)),
        "E. coli added": lambda each: cpgfind.train(each.records | bacterium),
        **{f"Seed {seed}": partial(_patched, "discriminative._SEED", seed) for seed in (1, 2)},
    }
    for title, train in trainers.items():
        yield _row(title, fish, [each.shares(model=train(each)) for each in fish])


def left_out(fish: list[Stretch]) -> Rows:
    """For each fish, the enrichment with which the other four reach most at 12% by chance."""
    results = {
        value: [each.shares(model=_patched("fish._ENRICHMENT", value, each)) for each in fish]
        for value in (1.45, 1.5, 1.55, 1.6)
    }
    chosen = []
    for number in range(len(fish)):
        others = [*fish[:number], *fish[number + 1 :]]
        pooled = {v: _pooled(others, [*s[:number], *s[number + 1 :]]) for v, s in results.items()}
        allowed = {value: reached for value, (reached, chance) in pooled.items() if chance <= 0.12}
        chosen.append(max(allowed, key=allowed.__getitem__, default=max(results)))
    for value, shares in results.items():
        yield _row(str(value), fish, shares)
    yield ["Chosen on the other four", *map(str, chosen), ""]
    yield _row("With that", fish, [results[value][n] for n, value in enumerate(chosen)])


def half_of_the_genes(chinook: Stretch, data: Path, scratch: Path) -> Rows:
    """Alternate megabases of the GFF3 are given, and the starts in the others are sought."""
    lines = gzip.decompress((data / "fish/chinook.gff3.gz").read_bytes()).decode().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    halves = read_labels(str(chinook.genes)).intervals[:, 0] // 10**6 % 2
    without, genes = cpgfind.train(chinook.records), scratch / "half.gff3"
    for half in 0, 1:
        given = (row for row in rows if {int(at) // 10**6 % 2 for at in row[3:5]} == {half})
        genes.write_text("".join("\t".join(row) + "\n" for row in given))
        models = without, cpgfind.train(chinook.records, genes=genes)
        sought = chinook.starts[halves != half]
        yield [str(len(sought)), *_cells(chinook.shares(sought, model=each) for each in models)]


def other_vertebrates(data: Path) -> Rows:
    for stretch in (Stretch(data, f"others/{name}") for name in _OTHERS):
        train = partial(cpgfind.train, stretch.records)
        with_genes = train(genes=stretch.genes)
        models = "mammal", train(), with_genes, train(method="fish")
        cells = _cells(stretch.shares(model=model) for model in models)
        yield [stretch.name, str(len(stretch.starts)), *cells, with_genes.training["method"]]


def report(data: Path, scratch: Path) -> None:
    fish = [Stretch(data, f"fish/{name}") for name in FISH]
    print_table("Fish: starts reached; by chance", ["Caller", *FISH, "All"], callers(fish, data))
    print_table("The fish method's enrichment", ["Value", *FISH, "All"], left_out(fish))
    header = ["Starts", "Without genes", "With the other half"]
    print_table("Chinook", header, half_of_the_genes(fish[0], data, scratch))
    header = ["Stretch", "Starts", "mammal", "train", "With genes", "fish", "Method with genes"]
    print_table("Other vertebrates", header, other_vertebrates(data))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as folder:
        report(Path(sys.argv[1]), Path(folder))
