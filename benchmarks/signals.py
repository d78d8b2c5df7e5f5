"""Signal jobs at random moments, and count those that do not end cleanly by that signal.

python -m benchmarks.signals [COUNT] [SEED]
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from os import environ
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("cpgfind"))
GENOME = Path(__file__).parents[1] / "tests" / "data" / "chr20_slice.fa.gz"
LARGE = Path(__file__).parents[1] / "build" / "large.fa"
JOBS = [
    "decode {} -o out.bed --chrom-sizes out.sizes",
    "decode {} -o out.gff3.gz",
    "decode {} -o out.tsv.bz2 -t 1",
    "decode {} -o out.bb --summary out.html --summary out.json",
    "decode {large} -o out.bed -o out.fa",
    "posterior {}",
    *(f"posterior {{}} -o out.bedGraph{ending}" for ending in ("", ".gz", ".bz2", ".xz", ".zst")),
    "posterior {} --precision 5 -o out.bw",
    "sample {} -n 20 -o out.bed.gz",
    "score {} -o out.tsv",
    "simulate --length 3000000 -o out.fa.gz --labels out.bed",
    "train {} -q -m durbin --iterations 3 -o out.yaml",
    "plot {} --region chr20:250,001-290,000 -o out.png",
]
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(job: str, number: int = 0, delay: float = 0) -> tuple[int, bytes, dict[str, bytes]] | None:
    """The status, the messages and the files left; None if the job ended before its signal."""
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [COMMAND, *(word.format(GENOME, large=LARGE) for word in job.split())],
            cwd=folder,
            env=environ | {"TMPDIR": folder},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if number:
            time.sleep(delay)
            if is_exiting(process.pid):
                process.communicate()
                return None
            process.send_signal(number)
        _, messages = process.communicate()
        return (
            process.returncode,
            messages,
            {p.name: p.read_bytes() for p in Path(folder).iterdir()},
        )


def is_exiting(process: int) -> bool:
    """Linux takes some milliseconds to free a process, and delivers no signal meanwhile."""
    flags = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[6])
    return bool(flags & 0x4)  # PF_EXITING


def main(count: int = 1000, seed: int = 0) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # An ignored signal is inherited.
    generator, tally, whole = random.Random(seed), Counter[str](), {}
    LARGE.parent.mkdir(exist_ok=True)
    subprocess.run([COMMAND, "simulate", "-n", "400", "-o", LARGE], check=True)
    for job in JOBS:
        started, result = time.monotonic(), run(job)
        assert result is not None and result[0] == 0, result
        whole[job] = time.monotonic() - started, result[2]
    while tally.total() < count:
        job, number = generator.choice(JOBS), generator.choice(SIGNALS)
        seconds, expected = whole[job]
        delay = generator.uniform(0, seconds)
        if (result := run(job, number, delay)) is None:
            continue
        status, messages, files = result
        if status == -number and not messages and files.items() <= expected.items():
            tally["clean"] += 1
            continue
        # Python raises KeyboardInterrupt from its own start until our first lines have run.
        is_early = b"KeyboardInterrupt" in messages and b"cpgfind/cli" not in messages
        tally["while Python started" if is_early else "unclean"] += 1
        print(f"{job}: {number.name} at {delay:.3f} s: status {status}, left {list(files)}")
        print(messages.decode()[-300:])
    print(dict(tally))
    sys.exit(bool(tally["unclean"]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
