"""The command, and the recipe of docs/methylation.md."""

import gzip
import re
import resource
import subprocess
from pathlib import Path

import pytest

import cpgfind
from benchmarks.methylation_files import STYLES
from tests.helpers import CHR20, COMMAND, documented_commands, fasta, rows, simulated

RECORDS = {"chr1": CHR20[60_000:450_000], "chr2": CHR20[450_000:]}


@pytest.fixture(scope="module")
def calls():
    """A sample in which just the islands are unmethylated."""
    inside = {(name, at) for name, *ends, _ in cpgfind.decode(RECORDS) for at in range(*ends)}

    def level(name, position):
        return 0.04 if (name, position) in inside else 0.8

    return simulated(RECORDS, level)


@pytest.fixture
def sample(shell, calls):
    shell.write("genome.fa.gz", gzip.compress(fasta(RECORDS).encode(), 1))
    shell.write("pileup.bed.gz", gzip.compress(STYLES["modkit"].text(calls).encode(), 1))
    return "unmethylated", "pileup.bed.gz", "--fasta", "genome.fa.gz"


def test_the_command_writes_the_regions_of_the_function(shell, sample):
    regions = cpgfind.unmethylated("pileup.bed.gz", RECORDS, min_cpgs=50, threads=1)
    assert {region.sequence for region in regions} == set(RECORDS)
    assert rows(shell.run(*sample, "--min-cpgs", 50, "-t", 3)) == [
        (*region[:3], "unmethylated", region.cpgs, ".") for region in regions
    ]


@pytest.mark.parametrize("piped", ["pileup.bed.gz", "genome.fa.gz"])
def test_either_input_may_be_a_pipe(shell, sample, piped):
    arguments = ["-" if argument == piped else argument for argument in sample]
    output = subprocess.check_output([*COMMAND, *arguments], input=Path(piped).read_bytes())
    assert output.decode() == shell.run(*sample) != ""


def test_mistakes_speak_in_flags_and_leave_no_file(shell):
    command = "unmethylated", shell.write("two", "chr1 7 8 1 9\n"), "--fasta", "rich.fa"
    assert re.search("--layout counts .* or --layout fraction", shell.fail(*command))
    assert "no sequence name matches" in shell.fail(*command, "--layout", "counts")
    assert "also an input" in shell.attempt(*command, "-o", "two").errors
    outcome = shell.attempt(*command, "--min-cpgs", 0)
    assert (outcome.status, "--min-cpgs must be at least 1" in outcome.errors) == (2, True)


def test_no_room_for_the_scratch_file(shell):
    shell.write("calls", "rich 7 9 3 9\n" * 100)
    result = subprocess.run(
        [*COMMAND, "unmethylated", "calls", "--fasta", "rich.fa"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert re.fullmatch("cpgfind: error: .*scratch file.*TMPDIR.*\n", result.stderr)


def test_the_recipe(shell, sample):
    for words in documented_commands("methylation.md", "Train on the reads"):
        shell.run(*words)
    assert "held_out" in cpgfind.load_model("species.yaml").training
    assert {row[0] for row in rows(shell.read("islands.bed"))} == set(RECORDS)
    assert "In shores" in shell.read("islands.html")
