"""Train on a whole fish, and on a genome's reads: python -m benchmarks.speed_training DATA."""

import multiprocessing
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.accuracy_fish import FISH
from benchmarks.chromosomes import mutated, read_records
from benchmarks.inputs import write
from benchmarks.measure import CPGFIND, Command, print_table, side_by_side
from benchmarks.methylation import write_large

_FISH_COPIES = 27


def _write_fish(data: Path, folder: Path) -> None:
    """Each record is all five fish end to end, with 5% of the bases changed."""
    records = (read_records(data / f"fish/{name}.fa.gz") for name in FISH)
    bases = b"".join(text for each in records for text in each.values())
    random = np.random.default_rng(0)
    write(folder / "fish.fa", (mutated(bases, 0.05, random) for _ in range(_FISH_COPIES)))


def _apart(function: Callable[..., None], *arguments: object) -> None:
    """In a process of its own, or its memory would count as the commands'."""
    writer = multiprocessing.Process(target=function, args=arguments)
    writer.start()
    writer.join()


def _rows(commands: dict[str, Command], runs: int) -> Iterator[list[str]]:
    for title, (seconds, megabytes) in side_by_side(commands, runs).items():
        yield [title, f"{seconds:.1f}", f"{megabytes:,.0f}"]


def fish(data: Path, folder: Path) -> Iterator[list[str]]:
    _apart(_write_fish, data, folder)
    genome, model = folder / "fish.fa", folder / "fish.yaml"
    yield from _rows({"train": [CPGFIND, "train", genome, "-o", model]}, 1)
    commands: dict[str, Command] = {"decode": [CPGFIND, "decode", genome, "-m", model]}
    if shutil.which("cpgiscan"):
        commands["cpgiscan"] = ["cpgiscan", genome]
    yield from _rows(commands, 3)
    genome.unlink()


def reads(data: Path, folder: Path) -> Iterator[list[str]]:
    _apart(write_large, data, folder, 100)
    genome, pileup, regions = folder / "large.fa", folder / "large.bed", folder / "regions.bed"
    commands: dict[str, Command] = {
        "unmethylated": [CPGFIND, "unmethylated", pileup, "--fasta", genome, "-o", regions],
        "train --labels": [CPGFIND, "train", genome, "--labels", regions],
        "train --methylation": [CPGFIND, "train", genome, "--methylation", pileup],
    }
    yield from _rows(commands, 1)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        for title, rows in (("1 Gb of fish", fish), ("3 Gb with reads", reads)):
            print_table(
                title, ["Command", "Seconds", "Peak MB"], rows(Path(sys.argv[1]), Path(name))
            )
