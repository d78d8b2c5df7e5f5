"""A chromosome of the data folder with its truths. Intervals are plain coordinates on it."""

import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from Bio.SeqIO.FastaIO import SimpleFastaParser

import cpgfind
from cpgfind import Accuracy, Model
from cpgfind.analysis.evaluation import Truth
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.formats.input_streams import open_text
from cpgfind.formats.interval_reader import read_labels
from cpgfind.genome.batch import Batch

SHIPPED = ("mammal", "human-order4", "human")
# The measured tracks of each chromosome.
TRUTHS = {
    "hg38/chr22": ("adipose_unmethylated", "capseq"),
    "chr20": ("blood_unmethylated", "adipose_unmethylated", "capseq"),
    "hg38/chr19": ("adipose_unmethylated", "capseq"),
    "mm9/chr17": ("capseq", "h3k4me3"),
    "chicken/chr20": ("atac", "active_promoters"),
}
Rows = Iterator[list[str]]


def decimals(figures: Iterable[float]) -> list[str]:
    return [f"{figure:.3f}" for figure in figures]


def mutated(bases: bytes, rate: float, random: np.random.Generator) -> bytes:
    """Change about this share of the known bases to another one."""
    letters = np.frombuffer(bases, np.uint8).copy()
    places = random.integers(len(letters), size=int(rate * len(letters) * 4 / 3))
    places = places[letters[places] != ord("N")]
    letters[places] = random.choice(np.frombuffer(b"ACGT", np.uint8), len(places))
    return letters.tobytes()


def read_records(path: Path) -> dict[str, bytes]:
    with open_text(str(path)) as file:
        return {title.split()[0]: text.upper().encode() for title, text in SimpleFastaParser(file)}


class Chromosome:
    def __init__(self, data: Path, stem: str) -> None:
        self.data, self.stem, self.name = data, stem, Path(stem).name
        text = gzip.decompress((data / f"{stem}.fa.gz").read_bytes())
        self.bases = text.partition(b"\n")[2].replace(b"\n", b"")
        self.sequence = {self.name: self.bases}

    @property
    def truths(self) -> tuple[str, ...]:
        return TRUTHS[self.stem]

    @cached_property
    def _batch(self) -> Batch:
        return cpgfind.Sequences(self.sequence).whole("ACGT", 1)

    def intervals(self, path: Path) -> Integers:
        return read_labels(str(path)).intervals

    def path(self, track: str) -> Path:
        (path,) = self.data.glob(f"{self.stem}.{track}.*")
        return path

    def read(self, track: str) -> Integers:
        return self.intervals(self.path(track))

    def labels(self, track: str, start: int = 0, end: int | None = None) -> list[Any]:
        """A track as labels for a part of the chromosome."""
        part = np.array([[start, end or len(self.bases)]])
        inside = intervals.intersect(self.read(track), part) - start
        return [(self.name, *row) for row in inside.tolist()]

    def accuracy(self, calls: Integers, truth: Integers | str) -> Accuracy:
        regions = self.read(truth) if isinstance(truth, str) else truth
        origin = self._batch.records[0, 0]
        return Truth(self._batch.symbols, regions + origin).accuracy(calls + origin)

    def scores(self, calls: Integers) -> list[float]:
        """The mean F1 against each truth."""
        return [self.accuracy(calls, truth).mean_f1 for truth in self.truths]

    def tiles(self, size: int) -> Integers:
        return intervals.split(np.array([[0, len(self.bases)]]), size, np.zeros(1, np.int64))

    def records(self, pieces: Integers) -> dict[str, bytes]:
        """Each piece as a record of its own, named for its start."""
        return {str(start): self.bases[start:end] for start, end in pieces.tolist()}

    def call(
        self, model: Model | str = "mammal", pieces: Integers | None = None, **options: Any
    ) -> Integers:
        """The islands of the whole, or of pieces that are each decoded alone."""
        records = {"0": self.bases} if pieces is None else self.records(pieces)
        found = cpgfind.decode(records, model, **options)
        rows = [np.add(island[1:3], int(island.sequence)) for island in found]
        return np.array(rows, np.int64).reshape(-1, 2)


def two_fold(halved: Chromosome, training: Mapping[Chromosome, Sequence[str]]) -> Integers:
    """Call each half with a model fitted from scratch to the rest of these tracks."""
    others = {other: tracks for other, tracks in training.items() if other is not halved}
    middle = len(halved.bases) // 2
    halves = [(0, middle), (middle, len(halved.bases))]
    calls = []
    for unseen, (start, end) in zip(halves, halves[::-1], strict=True):
        sequences = {other.name: other.bases for other in others}
        sequences[halved.name] = halved.bases[start:end]
        labels = [other.labels(track) for other, own in others.items() for track in own]
        labels += [halved.labels(track, start, end) for track in training[halved]]
        model = cpgfind.train(sequences, labels, from_scratch=True, unlabelled="skip")
        calls.append(halved.call(model, np.array([unseen])))
    return np.concatenate(calls)
