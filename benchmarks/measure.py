"""Time whole processes. Callers stay small, since a child inherits its parent's peak memory."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

PYTHON = sys.executable
CPGFIND = str(Path(PYTHON).with_name("cpgfind"))
Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def read_baseline(path: Path) -> Command:
    """A plain Biopython loop that does nothing with the records."""
    loop = "import sys; from Bio import SeqIO\nfor _ in SeqIO.parse(sys.argv[1], 'fasta'): pass"
    return [PYTHON, "-c", loop, path]


def run_once(command: Command, output: Path = Path(os.devnull)) -> Cost:
    with output.open("wb") as sink:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=sink, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def side_by_side(commands: Mapping[str, Command], runs: int) -> dict[str, Cost]:
    """Median time and peak memory. The commands take turns, so that noise falls on all alike."""
    rounds = [list(map(run_once, commands.values())) for _ in range(runs)]
    return {
        name: Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))
        for name, costs in zip(commands, zip(*rounds, strict=True), strict=True)
    }


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is known."""
    print(f"\n## {title}\n")
    for cells in (header, ["---"] * len(header)):
        print("|", " | ".join(cells), "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
