"""Other tools accept our files, and agree with them."""

import subprocess
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from tests.helpers import CHR20, COMMAND, POOR, RICH, bash, fasta, made_up_genome, needs, rows


@pytest.fixture
def genome(shell):
    records = {"chr20": CHR20[:400_000], "empty": "", "HG002#1#b": RICH, "a": POOR}
    return shell.write("genome.fa", fasta(records))


@needs("bedtools")
def test_bedtools_confirms_the_statistics(shell, genome):
    shell.write("plain.fa", shell.read(genome).replace(">empty\n", ""))
    shell.run("decode", genome, "-o", "a.bed")
    theirs = rows(bash("bedtools nuc -fi plain.fa -bed a.bed -pattern CG 2>/dev/null"))[1:]
    ours = rows(shell.run("decode", genome, "--format", "tsv"))[1:]
    assert len(ours) > 5
    for row, (*_, gc, _, c, g, _, _, _, length, cpg) in zip(ours, theirs, strict=True):
        assert_allclose(row[3:7], [length, cpg, gc, cpg * length / (c * g)], atol=6e-5)


@needs("bedtools")
def test_bedtools_confirms_the_flanks(shell, genome):
    shell.run("decode", genome, "-o", "a.bed", "--chrom-sizes", "sizes")
    for reach in (2000, 4000):
        bash(f"bedtools slop -i a.bed -g sizes -b {reach} | bedtools merge > {reach}.bed")
    expected = {
        "island": "cut -f1-3 a.bed",
        "shore": "bedtools subtract -a 2000.bed -b a.bed",
        "shelf": "bedtools subtract -a 4000.bed -b 2000.bed",
        "open_sea": "bedtools complement -i 4000.bed -g sizes",
    }
    ours = rows(shell.run("decode", genome, "--flanks"))
    for kind, line in expected.items():
        assert [row[:3] for row in ours if row[3] == kind] == rows(bash(line)) != []


@needs("tabix")
@pytest.mark.parametrize(
    ("command", "preset"),
    [("decode", "bed"), ("posterior", "bed"), ("decode --format gff3", "gff")],
)
def test_tabix_indexes_our_files(shell, genome, command, preset):
    shell.run(*command.split(), genome, "-o", "a.gz")
    found = bash(f"tabix -p {preset} a.gz && tabix a.gz 'HG002#1#b' 2>&1")
    lines = shell.run(*command.split(), genome, "--region", "HG002#1#b").splitlines()
    assert found.splitlines() == [line for line in lines if line[0] != "#"] != []


@needs("gt")
def test_genometools_validates_the_gff3(shell, genome):
    genes = shell.write("a;b.bed", "chr20\t5\t300000\ta;b=c, d\t0\t+\n")
    shell.run("decode", genome, "--genes", genes, "--track-line", "-o", "a.gff3")
    assert "is valid" in bash("gt gff3validator -typecheck so a.gff3")


def make(*settings):
    """The exit status of `make batch`, and the number of outputs that it tried to make."""
    command = ["make", "-f", Path(__file__).parents[2] / "Makefile", "-j4", "batch"]
    settings = "IN=in", "OUT=out", f"CPGFIND={' '.join(COMMAND)}", *settings
    result = subprocess.run([*command, *settings], capture_output=True, text=True)
    return result.returncode, result.stdout.count(" -o ")


@needs("make")
def test_make_batch_refuses_a_fish_and_can_train_each_genome(shell):
    Path("in").mkdir()
    shell.write("in/fish.fa", fasta({"a": made_up_genome(50)[0]}))
    assert make("MODEL=mammal") == (0, 2)
    assert make("-k") == (2, 2)
    assert not Path("out/fish.bed").exists()

    assert [make("MODEL=train"), make("MODEL=train")] == [(0, 3), (0, 0)]
    assert shell.read("out/fish.bed") == shell.run("decode", "-m", "out/fish.yaml", "in/fish.fa")
    shell.write("in/human.fa", fasta({"a": POOR}))
    assert make("MODEL=train") == (0, 3)
    Path("in/human.fa").touch()
    assert make("MODEL=train") == (0, 3)


@needs("make")
def test_make_batch_redoes_only_what_is_stale(shell):
    Path("in").mkdir()
    shell.write("in/a.v1.fa", fasta({"a": RICH}))
    bash("gzip -c rich.fa > in/b.fna.gz")
    assert [make(), make()] == [(0, 4), (0, 0)]
    assert shell.read("out/b.bed") == shell.run("decode", "rich.fa")

    shell.write("mine.yaml", shell.run("models", "durbin"))
    assert make("MODEL=mine.yaml") == (0, 4)
    assert shell.read("out/b.bedGraph") == shell.run("posterior", "-m", "durbin", "rich.fa")

    shell.write("in/a.v1.fa", fasta({"a": RICH + "!"}))
    assert make("MODEL=mine.yaml", "-k") == (2, 2)
    assert sorted(path.name for path in Path("out").iterdir()) == [".model", "b.bed", "b.bedGraph"]
