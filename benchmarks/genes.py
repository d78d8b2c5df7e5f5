"""What --summary and --genes add to decode on 504 Mb: python -m benchmarks.genes DATA."""

import os
import resource
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.chromosomes import Chromosome
from benchmarks.inputs import write
from benchmarks.measure import CPGFIND, Command, print_table, run_once

COPIES, GENES, TRANSCRIPTS_PER_GENE, EXONS, RUNS = 8, 50_000, 4, 10, 3


def made_up_genes(length: int, style: str) -> Iterator[str]:
    """The lines of a BED file, or of a GTF file with or without exons."""
    random = np.random.default_rng(0)
    for gene, first in enumerate(random.integers(1, length - 30_000, GENES).tolist()):
        name, strand = f"copy{1 + gene * COPIES // GENES}", "+-"[gene % 2]
        notes = f'gene_name "G{gene}"; gene_source "ensembl"; gene_biotype "protein_coding";'
        for number in range(TRANSCRIPTS_PER_GENE):
            start, end = first + 500 * number, first + 20_000 + 500 * number
            if style == "bed":
                yield f"{name}\t{start}\t{end}\tG{gene}\t0\t{strand}\n"
                continue
            ids = f'gene_id "ENSG{gene:011}"; transcript_id "ENST{gene:010}{number}";'
            rows = [("gene", first, first + 21_500)] * (number == 0) + [("transcript", start, end)]
            if style == "exons.gtf":
                rows += [("exon", start + 2000 * n, start + 2000 * n + 150) for n in range(EXONS)]
            for kind, left, right in rows:
                yield f"{name}\tx\t{kind}\t{left}\t{right}\t.\t{strand}\t.\t{ids} {notes}\n"


def seconds(command: Command) -> tuple[float, float]:
    """Elapsed, and on the processors."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    elapsed = run_once(command).seconds
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(data: Path) -> None:
    chr20 = Chromosome(data, "chr20").bases
    write(Path("504Mb.fa"), [chr20] * COPIES)
    options = ["", "--summary a.json"]
    for style in ("bed", "gtf", "exons.gtf"):
        with Path(f"genes.{style}").open("w") as file:
            file.writelines(made_up_genes(len(chr20), style))
        options += [f"--genes genes.{style} --summary a.{kind}" for kind in ("json", "html")]
    rounds = [
        [seconds([CPGFIND, "decode", "504Mb.fa", *each.split()]) for each in options]
        for _ in range(RUNS)
    ]
    medians = [
        list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    ]
    added = np.round(np.subtract(medians, medians[0]), 2)
    rows = ([each, *more] for each, more in zip(options[1:], added[1:], strict=True))
    print_table("Added to decode", ["Options", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(folder)
