"""The command, and the recipe of docs/methylation.md."""

import gzip
import re
import resource
import subprocess
from pathlib import Path

import pytest

import cpgfind
from benchmarks.methylation_files import STYLES
from tests.helpers import CHR20, COMMAND, documented_commands, fasta, rows
from tests.methylomes import simulated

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
    commands = documented_commands("methylation.md", "From reads")
    outputs = {words[0]: shell.run(*words) for words in commands}
    header, *results = rows(outputs["evaluate"])
    assert len(results) == 2
    assert all(result[header.index("mean_f1")] > 0.6 for result in results)
    assert {row[0] for row in rows(shell.read("islands.bed"))} == set(RECORDS)
    assert "In shores" in shell.read("islands.html")
    assert Path("check.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("is_partial", [False, True])
def test_reads_of_only_a_part_get_a_warning(shell, sample, calls, is_partial):
    """A sequence that has no reads at all is another matter, which `unlabelled` settles."""
    end = 100_000 if is_partial else len(RECORDS["chr1"])
    kept = [call for call in calls if call.sequence == "chr1" and call.position < end]
    shell.write("pileup.bed.gz", STYLES["modkit"].text(kept))
    errors = shell.attempt(*sample).errors
    assert ("the reads reach only 31%" in errors) == ("reach only" in errors) == is_partial
