"""A chromosome of the data folder with its truths. Intervals are plain coordinates on it."""

import gzip
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import cpgfind
from cpgfind import Accuracy, Model
from cpgfind.analysis.evaluation import Truth
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.formats.interval_reader import read_labels
from cpgfind.genome.batch import Batch


def mutated(bases: bytes, rate: float, random: np.random.Generator) -> bytes:
    """Change about this share of the known bases to another one."""
    letters = np.frombuffer(bases, np.uint8).copy()
    places = random.integers(len(letters), size=int(rate * len(letters) * 4 / 3))
    places = places[letters[places] != ord("N")]
    letters[places] = random.choice(np.frombuffer(b"ACGT", np.uint8), len(places))
    return letters.tobytes()


class Chromosome:
    def __init__(self, data: Path, stem: str) -> None:
        self.data, self.stem, self.name = data, stem, Path(stem).name
        text = gzip.decompress((data / f"{stem}.fa.gz").read_bytes())
        self.bases = text.partition(b"\n")[2].replace(b"\n", b"")
        self.sequence = {self.name: self.bases}

    @cached_property
    def _batch(self) -> Batch:
        return cpgfind.Sequences(self.sequence).whole("ACGT", 1)

    def intervals(self, path: Path) -> Integers:
        return read_labels(str(path)).intervals

    def read(self, track: str) -> Integers:
        (path,) = self.data.glob(f"{self.stem}.{track}.*")
        return self.intervals(path)

    def labels(self, track: str, start: int = 0, end: int | None = None) -> list[Any]:
        """A track as labels for a part of the chromosome."""
        part = np.array([[start, end or len(self.bases)]])
        inside = intervals.intersect(self.read(track), part) - start
        return [(self.name, *row) for row in inside.tolist()]

    def accuracy(self, calls: Integers, truth: Integers | str) -> Accuracy:
        regions = self.read(truth) if isinstance(truth, str) else truth
        origin = self._batch.records[0, 0]
        return Truth(self._batch.symbols, regions + origin).accuracy(calls + origin)

    def call(
        self, model: Model | str, start: int = 0, end: int | None = None, **options: Any
    ) -> Integers:
        found = cpgfind.decode({"part": self.bases[start:end]}, model, **options)
        return np.array([island[1:3] for island in found], np.int64).reshape(-1, 2) + start


def two_fold(
    halved: Chromosome, tracks: Sequence[str], others: Mapping[Chromosome, Sequence[str]]
) -> Integers:
    """Call each half with a model fitted from scratch to the other half, and to the others."""
    middle = len(halved.bases) // 2
    halves = [(0, middle), (middle, len(halved.bases))]
    calls = []
    for unseen, (start, end) in zip(halves, halves[::-1], strict=True):
        sequences = {other.name: other.bases for other in others}
        sequences[halved.name] = halved.bases[start:end]
        labels = [other.labels(track) for other, own in others.items() for track in own]
        labels += [halved.labels(track, start, end) for track in tracks]
        model = cpgfind.train(sequences, labels, from_scratch=True, unlabelled="skip")
        calls.append(halved.call(model, *unseen))
    return np.concatenate(calls)
