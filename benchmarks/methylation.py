"""The figures of docs/methylation.md: python -m benchmarks.methylation DATA [scale]."""

import gzip
import multiprocessing
import random
import re
import resource
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import cpgfind
from benchmarks.measure import CPGFIND, print_table, run_once
from benchmarks.methylation_files import STYLES, Call
from cpgfind.methylation.site_reader import MethylationReader

MODKIT_ROWS = 50_000_000
SEEDS = range(5)


def read_calls(data: Path) -> list[Call]:
    with gzip.open(data / "hg38/chr22.imr90_counts.tsv.gz", "rt") as file:
        rows = map(str.split, file)
        return [
            Call(name, int(at), ".", int(part), int(whole)) for name, at, _, part, whole in rows
        ]


def read_bases(data: Path) -> str:
    with gzip.open(data / "hg38/chr22.fa.gz", "rt") as file:
        return file.read().partition("\n")[2].replace("\n", "")


def thinned(calls: list[Call], share: float, seed: int) -> Iterator[Call]:
    draw = random.Random(seed).random
    for call in calls:
        methylated, unmethylated = (
            sum(draw() < share for _ in range(reads))
            for reads in (call.methylated, call.unmethylated)
        )
        yield call._replace(methylated=methylated, total=methylated + unmethylated)


def accuracy(data: Path, file: Path) -> Iterator[list[object]]:
    calls, genome = read_calls(data), {"chr22": read_bases(data)}
    lines = (data / "hg38/chr22.adipose_unmethylated.bed").read_text().splitlines()
    truth = [
        (name, int(start), int(end))
        for name, start, end in map(str.split, lines)
        if calls[0].position <= int(start) and int(end) <= calls[-1].position + 2
    ]
    for share, seed in [(1, 0), *((share, seed) for share in (0.3, 0.1) for seed in SEEDS)]:
        file.write_text(STYLES["table"].text(thinned(calls, share, seed)))
        regions = cpgfind.unmethylated(file, genome)
        (result,) = cpgfind.evaluate([regions], truth, genome)
        scores = result.base.f1, result.cpg.f1, result.region.f1, result.mean_f1
        longest = max(region.end - region.start for region in regions)
        yield [f"{share:.0%}", seed, len(regions), *(f"{score:.3f}" for score in scores), longest]


def layouts(data: Path, file: Path) -> Iterator[list[object]]:
    calls, genome = read_calls(data), {"chr22": read_bases(data)}
    expected = set(cpgfind.unmethylated(data / "hg38/chr22.imr90_counts.tsv.gz", genome))
    for name, style in STYLES.items():
        file.write_text(style.text(calls))
        regions = cpgfind.unmethylated(file, genome)
        yield [name, len(regions), len(expected.intersection(regions))]


def write_large(data: Path, folder: Path, contigs: int) -> None:
    """Copies of the covered part of chr22, as that many records, with a 5mC row for each strand.

    The 5hmC rows of a real file are dropped on reading, so this is the harder case.
    """
    calls, bases = read_calls(data), read_bases(data)
    copies = -(-MODKIT_ROWS // (2 * len(calls))) + 2  # Some strands have no reads.
    size = -(-len(calls) * copies // contigs)
    pieces = []
    for first in range(0, len(calls), size):
        part = calls[first : first + size]
        start, end = part[0].position, part[-1].position + 2
        moved = (call._replace(sequence="@", position=call.position - start) for call in part)
        text = STYLES["modkit"]._replace(header="").text(moved)
        # Filling out with unread sequence brings the genome to the size of a human one.
        padded = bases[start:end] + bases[start : start + (end - start) * 6 // 10]
        pieces.append((padded, re.sub(r".*\th\t.*\n", "", text)))
    with (folder / "large.fa").open("w") as fasta, (folder / "large.bed").open("w") as pileup:
        for number, (sequence, text) in enumerate(pieces * copies):
            fasta.write(f">contig{number}\n{sequence}\n")
            pileup.write(text.replace("@", f"contig{number}"))


def scale(data: Path, folder: Path) -> Iterator[list[object]]:
    fasta, pileup = folder / "large.fa", folder / "large.bed"
    for contigs in (100, 100_000):
        # In a process of its own, or its memory would count as the command's.
        writer = multiprocessing.Process(target=write_large, args=(data, folder, contigs))
        writer.start()
        writer.join()
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        cost = run_once([CPGFIND, "unmethylated", pileup, "--fasta", fasta])
        processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        figures = count_lines(pileup), count_lines(fasta) // 2, fasta.stat().st_size / 1e6
        yield [f"{value:,.0f}" for value in (*figures, cost.seconds, processor, cost.megabytes)]


def reading(data: Path, file: Path) -> Iterator[list[object]]:
    """Our reader checks every row, where numpy only takes three columns."""
    file.write_text(STYLES["modkit"]._replace(header="").text(read_calls(data)) * 2)
    readers = {
        "cpgfind": lambda: list(MethylationReader(str(file))),
        "numpy.loadtxt": lambda: np.loadtxt(file, np.int64, usecols=(1, 9, 11)),
    }
    for name, read in readers.items():
        yield [name, f"{count_lines(file):,}", f"{min(timeit.repeat(read, number=1)):.2f}"]


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def main(data: Path, is_scale: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if is_scale:
            header = ["Rows", "Records", "Mb", "Seconds", "CPU seconds", "Peak MB"]
            reading_rows = reading(data, folder / "calls")
            print_table("Reading bedMethyl", ["Reader", "Rows", "Seconds"], reading_rows)
            print_table("A large modkit file", header, scale(data, folder))
            return
        header = ["Reads", "Seed", "Regions", "Base", "CpG", "Region", "Mean F1", "Longest"]
        print_table("Against adipose regions", header, accuracy(data, folder / "calls"))
        header = ["Written as", "Regions", "Identical"]
        print_table("Layouts", header, layouts(data, folder / "calls"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] == ["scale"])
