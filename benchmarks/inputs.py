"""Make the speed benchmark's files from chr20: python -m benchmarks.inputs DATA FOLDER."""

import gzip
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import cpgfind

# From Debian's smalt-examples.
CONTIGS = Path("/usr/share/doc/smalt/test/data/contigs.fa.gz")


def read_chr20(data: Path) -> bytes:
    return (
        gzip.decompress((data / "chr20.fa.gz").read_bytes()).partition(b"\n")[2].replace(b"\n", b"")
    )


def write(path: Path, sequences: Iterable[bytes], width: int = 60) -> None:
    with path.open("wb") as file:
        for number, bases in enumerate(sequences, 1):
            lines = (bases[start : start + width] for start in range(0, len(bases), width))
            file.write(b">copy%d\n%s\n" % (number, b"\n".join(lines)))


def main(data: Path, folder: Path) -> None:
    chr20 = read_chr20(data)
    known, random = chr20.replace(b"N", b""), np.random.default_rng(0)
    (folder / "chr20.fa").write_bytes(gzip.decompress((data / "chr20.fa.gz").read_bytes()))
    write(folder / "504Mb.fa", [chr20] * 8)
    write(folder / "10kb.fa", [chr20[270_000:280_000]])
    write(folder / "gap-free.fa", [known * 4])
    write(folder / "one-line.fa", [chr20] * 2, len(chr20))
    write(folder / "short-records.fa", (known[n * 50 : n * 50 + 200] for n in range(10**6)))

    letters = np.frombuffer(known, np.uint8)
    stretches = random.integers(50, 600, len(known) // 300)
    lower = np.repeat(np.arange(len(stretches)) % 2, stretches)[: len(known)].astype(np.uint8)
    write(folder / "soft-masked.fa", [(letters + 32 * lower).tobytes()] * 2)
    holed = letters.copy()
    holed[random.integers(len(known), size=len(known) // 300)] = ord("N")
    write(folder / "scattered-n.fa", [holed.tobytes()] * 2)
    dense = b"".join(chr20[i.start - 1000 : i.end + 1000] for i in cpgfind.decode({"a": chr20}))
    write(folder / "island-dense.fa", [dense * 25] * 2)

    if CONTIGS.exists():
        (folder / "contigs.fa").write_bytes(gzip.decompress(CONTIGS.read_bytes()))
    # Level 6 is what downloads use. Members can be joined, so compress one and rename the rest.
    with (folder / "504Mb.fa.gz").open("wb") as file:
        body = gzip.compress((folder / "chr20.fa").read_bytes().partition(b"\n")[2], 6)
        for number in range(8):
            file.write(gzip.compress(b">copy%d\n" % number) + body)
    shutil.copy(data / "chr20.blood_unmethylated.bed", folder / "labels.bed")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
