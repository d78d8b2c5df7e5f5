"""Make the speed benchmark's files: python -m benchmarks.inputs DATA FOLDER."""

import gzip
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import cpgfind
from benchmarks.chromosomes import Chromosome, mutated

# From Debian's smalt-examples.
CONTIGS = Path("/usr/share/doc/smalt/test/data/contigs.fa.gz")


def wrapped(bases: bytes, width: int) -> bytes:
    return b"\n".join(bases[start : start + width] for start in range(0, len(bases), width)) + b"\n"


def write(path: Path, sequences: Iterable[bytes], width: int = 60) -> None:
    with path.open("wb") as file:
        for number, bases in enumerate(sequences, 1):
            file.write(b">copy%d\n%s" % (number, wrapped(bases, width)))


def write_genome(path: Path, bases: bytes, random: np.random.Generator) -> None:
    """Fourteen records of 217 Mb, indexed. All but the first have 5% of their bases changed."""
    with path.open("wb") as file, path.with_suffix(".fa.fai").open("w") as index:
        for number in range(1, 15):
            file.write(b">copy%d\n" % number)
            index.write(f"copy{number}\t{len(bases)}\t{file.tell()}\t60\t61\n")
            file.write(wrapped(mutated(bases, 0.05 * (number > 1), random), 60))
        file.flush()  # The index must not be the older of the two.


def main(data: Path, folder: Path) -> None:
    chr20 = Chromosome(data, "chr20").bases
    known, random = chr20.replace(b"N", b""), np.random.default_rng(0)
    (folder / "chr20.fa").write_bytes(gzip.decompress((data / "chr20.fa.gz").read_bytes()))
    write(folder / "504Mb.fa", [chr20] * 8)
    write(folder / "10kb.fa", [chr20[270_000:280_000]])
    write(folder / "gap-free.fa", [known * 4])
    write(folder / "one-line.fa", [chr20] * 2, len(chr20))
    write(folder / "short-records.fa", (known[n * 50 : n * 50 + 200] for n in range(10**6)))

    chr19, mouse = (Chromosome(data, stem).bases for stem in ("hg38/chr19", "mm9/chr17"))
    write(folder / "chr19.fa", [chr19] * 2)
    stretches = random.integers(50, 600, len(mouse) // 300)
    lower = np.repeat(np.arange(len(stretches)) % 2, stretches)[: len(mouse)].astype(np.uint8)
    write(
        folder / "soft-masked-mouse.fa", [(np.frombuffer(mouse, np.uint8) + 32 * lower).tobytes()]
    )
    holed = np.frombuffer(known, np.uint8).copy()
    holed[random.integers(len(known), size=len(known) // 300)] = ord("N")
    write(folder / "scattered-n.fa", [holed.tobytes()] * 2)
    dense = b"".join(chr20[i.start - 1000 : i.end + 1000] for i in cpgfind.decode({"a": chr20}))
    write(folder / "island-dense.fa", [dense * 25] * 2)

    write(folder / "cg-array.fa", [b"CG" * 5_000_000])
    write(folder / "100kb.fa", [chr20[250_000:350_000]])
    write_genome(folder / "3Gb.fa", chr20 + chr19 + mouse, random)

    if CONTIGS.exists():
        (folder / "contigs.fa").write_bytes(gzip.decompress(CONTIGS.read_bytes()))
    # Level 6 is what downloads use. Members can be joined, so compress one and rename the rest.
    with (folder / "504Mb.fa.gz").open("wb") as file:
        body = gzip.compress((folder / "chr20.fa").read_bytes().partition(b"\n")[2], 6)
        for number in range(8):
            file.write(gzip.compress(b">copy%d\n" % number) + body)
    shutil.copy(data / "chr20.tss.bed", folder / "genes.bed")
    shutil.copy(data / "chr20.blood_unmethylated.bed", folder / "labels.bed")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
