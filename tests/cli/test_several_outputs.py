"""One pass through the sequences gives every file."""

import re

import pytest

from tests.helpers import POOR, fasta

GENES = "rich\t28000\t30000\tSOX12\t0\t+\n"
RUNS = {
    "decode": "a.bed b.tsv.gz c.gff3 d.bb e.fa",
    "decode --flanks": "a.bed b.bb",
    "decode --states": "a.bed b.bed.gz",
    "posterior": "a.bedGraph b.bw",
}


def contents(shell, names):
    return [(shell.folder / name).read_bytes() for name in names]


@pytest.mark.parametrize("command", RUNS)
def test_each_file_is_what_it_would_be_alone(shell, command):
    names = RUNS[command].split()
    for name in names:
        shell.run(*command.split(), "rich.fa", "-o", f"alone_{name}")
    shell.run(*command.split(), "rich.fa", *(f"--output={name}" for name in names))
    assert contents(shell, names) == contents(shell, (f"alone_{name}" for name in names))


def test_after_an_error_none_has_changed(shell):
    names = "a.bed", "b.tsv", "c.bb", "genes.tsv", "page.html"
    for name in names:
        shell.write(name, "old")
    before = {*shell.folder.iterdir(), shell.folder / "genes.bed", shell.folder / "late.fa"}
    outcome = shell.attempt(
        *("decode", "rich.fa", shell.write("late.fa", fasta({"late": POOR + "!"}))),
        *("-o", "a.bed", "-o", "b.tsv", "-o", "c.bb", "--summary", "page.html"),
        *("--genes", shell.write("genes.bed", GENES), "--gene-table", "genes.tsv"),
    )
    assert outcome.status == 1
    assert contents(shell, names) == [b"old"] * 5
    assert set(shell.folder.iterdir()) == before


def test_a_track_line_goes_to_the_files_that_a_browser_reads(shell):
    outputs = (f"--output={name}" for name in ("a.bed", "b.tsv", "c.bb", "d.gff3"))
    shell.run("decode", "rich.fa", "--track-line", *outputs)
    assert shell.read("d.gff3").startswith("##gff-version 3\n#track ")
    assert [shell.read(name)[:5] for name in ("a.bed", "b.tsv")] == ["track", "chrom"]


def test_each_track_line_has_a_name_of_its_own(shell):
    shell.write("odd.yaml", re.sub("name: .*", """name: 'a "b"'""", shell.run("models", "durbin")))
    commands = [
        *("decode", "decode --flanks", "decode --states", "posterior", "posterior -m human"),
        *("decode --method ucsc", "decode --method ucsc --flanks", "decode -m odd.yaml"),
    ]
    lines = [shell.run(*command.split(), "rich.fa", "--track-line") for command in commands]
    names = {re.search('name="([^"]+)" description=', line)[1] for line in lines}
    assert len(names) == len(commands)


def test_a_gff3_island_has_a_name(shell):
    found = re.findall(
        r";Name=CpG: (\d+);.*cpg_count=(\d+)", shell.run("decode", "rich.fa", "--format=gff3")
    )
    assert found
    assert all(name == count for name, count in found)


def test_the_track_of_a_standard_definition_is_not_named_after_a_model(shell):
    line = shell.run("decode", "rich.fa", "-m", "human", "--method=ucsc", "--track-line")
    assert line.startswith('track name="cpgfind ucsc islands"')
