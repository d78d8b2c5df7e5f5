"""Time and peak memory of whole processes, beside the read baseline and other island callers."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.measure import CPGFIND, PYTHON, Command, print_table, read_baseline, side_by_side
from cpgfind.core.options import STANDARD_METHODS

NO_FLOORS = "--min-cpg 0 --min-gc 0"
# For each input: each command, and the most that it may take as a share of the baseline.
TARGETS: dict[str, dict[str, float | None]] = {
    "504Mb.fa": {
        "decode": 0.35,
        "decode --method ucsc": 0.45,
        "decode --method takai-jones": 0.5,
        "decode --method gardiner-garden": 0.5,
        "decode -m human": None,
        "posterior": 0.65,
        "decode (gzip)": 0.45,
        f"decode {NO_FLOORS}": 0.6,
        f"posterior {NO_FLOORS}": 2.0,
        "Python: reading alone": None,
    },
    "contigs.fa": {"decode": None},
    "short-records.fa": {"decode": 1.2, "score": 3},
}
TRAINING: dict[str, dict[str, float | None]] = {
    "chr20.fa": {
        "train": 60,
        "train --genes genes.bed": 60,
        "train --labels labels.bed": 60,
        "train --labels labels.bed --order 1": 60,
        "train --labels labels.bed --method counts": None,
        "train --method baum-welch": None,
        "train --method viterbi": None,
    },
    "3Gb.fa": {"decode": None, "posterior": None, "train": 10},
}
WIDE = {
    "chr19.fa": [
        *("decode", "decode --format tsv", "decode --format ucsc", "decode --format gff3"),
        *("decode -o islands.bb", "decode --summary summary.json", "decode --summary summary.html"),
        *("decode --format fasta", "decode -o a.bed -o a.tsv -o a.bb --summary a.html"),
        *("decode --flanks -o flanks.bb", "Python: island_table", "Python: summary"),
        *("decode --flanks", "decode --method posterior", "decode --states"),
        *("posterior", "posterior --bin 100", "posterior -o track.bw", "posterior -o track.bg.gz"),
        *("score", "sample -n 10", "plot --region copy1 -o plot.png"),
        *("Python: decode", "Python: flanks", "Python: posterior", "Python: sample"),
    ],
    "chr20.fa": [
        *("decode", "decode --genes genes.bed --gene-table genes.tsv"),
        "evaluate labels.bed --truth labels.bed --fasta",
    ],
    "100kb.fa": ["trellis", "Python: trellis", "Python: plot"],
    "contigs.fa": ["decode -o islands.bb", "posterior -o track.bw", "score"],
    "cg-array.fa": [f"decode --method {method}" for method in STANDARD_METHODS],
    "gap-free.fa": ["decode", "decode -t 1", "posterior", f"posterior {NO_FLOORS}"],
    "one-line.fa": ["decode"],
    "soft-masked-mouse.fa": ["decode", "decode --mask", "posterior --mask"],
    "scattered-n.fa": ["decode", "posterior"],
    "island-dense.fa": ["decode", "posterior"],
    "short-records.fa": [
        *("posterior", "decode --method gardiner-garden"),
        *("Python: decode", "Python: posterior", "Python: score"),
    ],
}
API = {
    "reading alone": "for _ in cpgfind.Sequences(path).batches('ACGT', 1): pass",
    "posterior": "for _ in cpgfind.posterior(path): pass",
}
# In Mb. The memory target is 100 MB and half a byte for each base of the longest record.
LONGEST = {
    **dict.fromkeys(["504Mb.fa", "chr20.fa", "one-line.fa"], 63),
    **{"chr19.fa": 59, "gap-free.fa": 238, "3Gb.fa": 217, "soft-masked-mouse.fa": 95},
    **{"scattered-n.fa": 60, "island-dense.fa": 52, "short-records.fa": 0, "contigs.fa": 0},
    **{"100kb.fa": 0, "cg-array.fa": 10},
}
HEADER = ["Input", "Command", "Seconds", "Share of baseline", "Target", "Peak MB", "Target"]


def ours(title: str, name: str) -> Command:
    if (function := title.removeprefix("Python: ")) != title:
        code = API.get(function, f"cpgfind.{function}(path)")
        return [PYTHON, "-c", f"import cpgfind; path = {name!r}\n{code}"]
    arguments = title.removesuffix(" (gzip)")
    return [CPGFIND, *shlex.split(arguments), name if arguments == title else f"{name}.gz"]


def peers(name: str) -> dict[str, Command]:
    return {peer: [peer, name] for peer in ("cpgiscan", "cpg_lh") if shutil.which(peer)}


def verdict(value: float, target: float | None, style: str) -> str:
    return "" if target is None else format(target, style) + " MISSED" * (value > target)


def compare(
    name: str, targets: dict[str, float | None], others: dict[str, Command], runs: int
) -> Iterator[list[str]]:
    if not Path(name).exists():
        return
    commands = {title: ours(title, name) for title in targets}
    costs = side_by_side({"read baseline": read_baseline(Path(name))} | commands | others, runs)
    for title, (seconds, megabytes) in costs.items():
        share = seconds / costs["read baseline"].seconds
        # Training holds its whole input, and Python's results are the caller's.
        is_streamed = title in targets and not title.startswith(("train", "Python"))
        room = 100 + LONGEST[name] / 2 if is_streamed else None
        time = [f"{seconds:.2f}", f"{share:.2f}", verdict(share, targets.get(title), "g")]
        yield [name, title, *time, f"{megabytes:.0f}", verdict(megabytes, room, ".0f")]


def target_rows(runs: int) -> Iterator[list[str]]:
    for name, targets in TARGETS.items():
        yield from compare(name, targets, peers(name), runs)


def training_rows() -> Iterator[list[str]]:
    for name, targets in TRAINING.items():
        yield from compare(name, targets, {}, runs=1)


def wide_rows(runs: int) -> Iterator[list[str]]:
    for name, titles in WIDE.items():
        yield from compare(name, dict.fromkeys(titles), {}, runs)


def start_up_rows(runs: int) -> Iterator[list[str]]:
    commands: dict[str, Command] = {
        "import click": [PYTHON, "-c", "import click"],
        "--help": [CPGFIND, "--help"],
        "import Bio.SeqIO": [PYTHON, "-c", "import Bio.SeqIO"],
        "decode 10kb.fa": ours("decode", "10kb.fa"),
    }
    # Each of these may take as long as another command does, and some seconds more.
    allowances = {"decode 10kb.fa": ("import Bio.SeqIO", 0.08)}
    for title in ("decode", "posterior", "plot -o plot.png"):
        small, region = f"{title} 100kb.fa", f"{title} 3Gb.fa, 100 kb of it"
        commands[small] = ours(title, "100kb.fa")
        commands[region] = ours(f"{title} --region copy14:250,001-350,000", "3Gb.fa")
        allowances[region] = small, 0.2
    times = {title: cost.seconds for title, cost in side_by_side(commands, 3 * runs).items()}
    limits = {title: times[other] + more for title, (other, more) in allowances.items()}
    limits["--help"] = 2 * times["import click"]
    for title, seconds in times.items():
        yield [title, f"{seconds:.3f}", verdict(seconds, limits.get(title), ".3f")]


PARTS = ("targets", "start-up", "training", "algorithms", "wide")


@click.command()
@click.argument("data", type=click.Path(exists=True, resolve_path=True))
@click.option("--runs", default=5, help="Runs to take the median of.")
@click.option("--only", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--keep", type=click.Path(resolve_path=True), help="Keep the inputs in this folder.")
def main(data: str, runs: int, only: tuple[str, ...], keep: str | None) -> None:
    project = Path.cwd()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(keep or scratch)
        folder.mkdir(exist_ok=True)
        if not (folder / "labels.bed").exists():
            subprocess.run([PYTHON, "-m", "benchmarks.inputs", data, folder], check=True)
        os.chdir(folder)
        if "targets" in only:
            print_table("Targets", HEADER, target_rows(runs))
        if "start-up" in only:
            print_table(
                "Start-up and regions", ["Command", "Seconds", "Target"], start_up_rows(runs)
            )
        if "training" in only:
            print_table("Training, and a whole genome", HEADER, training_rows())
        if "algorithms" in only:
            subprocess.run([PYTHON, "-m", "benchmarks.algorithms", data], cwd=project, check=True)
        if "wide" in only:
            print_table("Other commands and inputs", HEADER, wide_rows(runs // 2 + 1))


if __name__ == "__main__":
    main()
