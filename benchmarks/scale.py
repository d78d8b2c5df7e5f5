"""Input far past the usual: one streamed record of 5 Gb, and a million short ones."""

import gzip
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import CPGFIND, PYTHON, print_table, run_once, side_by_side

SLICE = Path(__file__).parent.parent / "tests/data/chr20_slice.fa.gz"
LINES = gzip.decompress(SLICE.read_bytes()).splitlines(keepends=True)[1:]
# 60 kb without an island, and 6 kb around one.
FILLER, ENDING = b"".join(LINES[1100:2100]), b"".join(LINES[4600:4700])


def stream(copies: int) -> None:
    sys.stdout.buffer.writelines([b">long\n", *[FILLER] * copies, ENDING])


def long_record(folder: Path) -> Iterator[list[object]]:
    """The island at the end must be the one that a short record has, moved by the filler."""
    expected = None
    for copies in (1, 2**31 // 60_000 + 1, 5 * 10**9 // 60_000):
        line = f"{shlex.join([PYTHON, '-m', 'benchmarks.scale', str(copies)])} | {CPGFIND} decode -"
        seconds, megabytes = run_once(["bash", "-o", "pipefail", "-c", line], folder / "a.bed")
        _, start, end, *_ = (folder / "a.bed").read_text().splitlines()[-1].split()
        found = int(start) - 60_000 * copies, int(end) - 60_000 * copies
        expected = expected or found
        if found != expected:
            sys.exit(f"the island is at {found} after the filler, but should be at {expected}")
        yield [
            f"{60_000 * copies + 6000:,}",
            f"{start}-{end}",
            f"{seconds:.1f}",
            f"{megabytes:.0f}",
        ]


def short_records(folder: Path) -> Iterator[list[object]]:
    bases, commands = b"".join(LINES[1000:]).replace(b"\n", b""), {}
    for count in (1, 10**5, 10**6):
        with (folder / f"{count}.fa").open("wb") as file:
            starts = (number * 200 % (len(bases) - 200) for number in range(count))
            file.writelines(
                b">r%d\n%s\n" % (n, bases[at : at + 200]) for n, at in enumerate(starts)
            )
        commands[f"{count:,}"] = [CPGFIND, "decode", str(folder / f"{count}.fa")]
    for title, (seconds, megabytes) in side_by_side(commands, 3).items():
        yield [title, f"{seconds:.2f}", f"{megabytes:.0f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header = ["Bases", "Last island", "Seconds", "Peak MB"]
        print_table("One record through a pipe", header, long_record(Path(folder)))
        print_table(
            "Records of 200 bases", ["Records", "Seconds", "Peak MB"], short_records(Path(folder))
        )


if __name__ == "__main__":
    stream(int(sys.argv[1])) if sys.argv[1:] else main()
