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

# For each input: each command, and the most that it may take as a share of the baseline.
TARGETS: dict[str, dict[str, float | None]] = {
    "504Mb.fa": {"decode": 0.45, "decode -m human-order4": 0.7, "posterior": 1.0},
    "chr20.fa": {
        "decode": 0.7,
        "train": 60,
        "train --labels labels.bed": 60,
        "train --labels labels.bed --order 4": 60,
    },
    "contigs.fa": {"decode": 1.2},
}
WIDE = {
    "chr20.fa": [
        *("decode --format tsv", "decode --format ucsc", "decode --format gff3", "decode --flanks"),
        *("decode --method posterior", "decode --states", "posterior", "posterior --bin 100"),
        *("posterior -o track.bw", "score", "sample -n 10", "train --method viterbi"),
        "train --labels labels.bed --method counts",
        "evaluate labels.bed --truth labels.bed --fasta",
        "plot --region chr20 -o plot.png",
    ],
    "gap-free.fa": ["decode", "decode -t 1", "posterior", "posterior -t 1", "train --iterations 2"],
    "one-line.fa": ["decode"],
    "soft-masked.fa": ["decode --mask", "posterior --mask"],
    "scattered-n.fa": ["decode", "decode -m human-order4", "posterior"],
    "island-dense.fa": ["decode", "posterior"],
    "short-records.fa": ["decode", "decode -m human-order4", "posterior", "score"],
}
API = {
    "decode": "cpgfind.decode(path)",
    "posterior": "for _ in cpgfind.posterior(path): pass",
}
# In Mb. The memory target is 100 MB and half a byte for each base of the longest record.
LONGEST = {"504Mb.fa": 63, "chr20.fa": 63, "gap-free.fa": 238}
HEADER = ["Input", "Command", "Seconds", "Share of baseline", "Target", "Peak MB", "Target"]


def ours(arguments: str, name: str) -> Command:
    return [CPGFIND, *shlex.split(arguments), name]


def peers(name: str) -> dict[str, Command]:
    commands: dict[str, Command] = {"cpgiscan": ["cpgiscan", name], "cpg_lh": ["cpg_lh", name]}
    if name == "chr20.fa":  # It takes minutes on the others.
        commands["newcpgreport"] = ["newcpgreport", "-auto", "-stdout", name]
    return {peer: command for peer, command in commands.items() if shutil.which(peer)}


def verdict(value: float, target: float | None, style: str) -> str:
    return "" if target is None else format(target, style) + " MISSED" * (value > target)


def compare(
    name: str, commands: dict[str, Command], targets: dict[str, float | None], runs: int
) -> Iterator[list[str]]:
    costs = side_by_side({"read baseline": read_baseline(Path(name))} | commands, runs)
    for title, (seconds, megabytes) in costs.items():
        share = seconds / costs["read baseline"].seconds
        is_bounded = title.startswith(("decode", "posterior")) or title.split(" --it")[0] == "train"
        room = 100 + LONGEST[name] / 2 if is_bounded and name in LONGEST else None
        time = [f"{seconds:.2f}", f"{share:.2f}", verdict(share, targets.get(title), "g")]
        yield [name, title, *time, f"{megabytes:.0f}", verdict(megabytes, room, ".0f")]


def target_rows(runs: int) -> Iterator[list[str]]:
    for name, targets in TARGETS.items():
        if Path(name).exists():
            commands = {arguments: ours(arguments, name) for arguments in targets}
            yield from compare(name, {"cat": ["cat", name]} | commands | peers(name), targets, runs)


def wide_rows(runs: int) -> Iterator[list[str]]:
    for name, lines in WIDE.items():
        commands = {arguments: ours(arguments, name) for arguments in lines}
        for function, code in API.items() if name in ("chr20.fa", "short-records.fa") else ():
            commands[f"Python: {function}"] = [
                PYTHON,
                "-c",
                f"import cpgfind; path = {name!r}\n{code}",
            ]
        yield from compare(name, commands, {}, runs)


def start_up_rows(runs: int) -> Iterator[list[str]]:
    inflate = (
        "from isal import igzip_threaded\n"
        "with igzip_threaded.open('504Mb.fa.gz') as f:\n while f.read(1 << 20): pass"
    )
    quick: dict[str, Command] = {
        "import click": [PYTHON, "-c", "import click"],
        "--help": [CPGFIND, "--help"],
        "import Bio.SeqIO": [PYTHON, "-c", "import Bio.SeqIO"],
        "decode 10kb.fa": ours("decode", "10kb.fa"),
    }
    slow = {
        "decompress 504Mb.fa.gz": [PYTHON, "-c", inflate],
        "gzip -dc 504Mb.fa.gz": ["gzip", "-dc", "504Mb.fa.gz"],
        "decode 504Mb.fa.gz": ours("decode", "504Mb.fa.gz"),
    }
    costs = side_by_side(quick, 5 * runs) | side_by_side(slow, runs)
    times = {title: cost.seconds for title, cost in costs.items()}
    limits = {
        "--help": 2 * times["import click"],
        "decode 10kb.fa": times["import Bio.SeqIO"] + 0.08,
        "decode 504Mb.fa.gz": 1.3 * times["decompress 504Mb.fa.gz"] + times["decode 10kb.fa"],
    }
    for title, seconds in times.items():
        yield [title, f"{seconds:.3f}", verdict(seconds, limits.get(title), ".3f")]


PARTS = ("targets", "start-up", "algorithms", "wide")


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
            print_table("Start-up and gzip", ["Command", "Seconds", "Target"], start_up_rows(runs))
        if "algorithms" in only:
            subprocess.run([PYTHON, "-m", "benchmarks.algorithms", data], cwd=project, check=True)
        if "wide" in only:
            print_table("Other commands and inputs", HEADER, wide_rows(runs // 2 + 1))


if __name__ == "__main__":
    main()
