"""Each island's bases, as FASTA."""

import gzip
import re

import pytest

import cpgfind
from cpgfind.genome import batch, loading
from tests.helpers import POOR, RICH, bash, fasta, needs

RECORDS = {
    "a": RICH[:28_000] + RICH[28_000:28_100].lower() + "RN" + RICH[28_102:],
    "b": POOR,
    "c|1": RICH[26_000:30_000],
}


@pytest.mark.parametrize("method", ["viterbi", "ucsc"])
def test_the_bases_are_in_capitals_with_n_for_any_unknown_one(shell, monkeypatch, method):
    monkeypatch.setattr(batch, "_SPELLED_AT_ONCE", 700)
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    expected = {
        f"{name}:{start + 1}-{end}": re.sub("[^ACGT]", "N", RECORDS[name][start:end].upper())
        for name, start, end, _ in cpgfind.decode(RECORDS, method=method)
    }
    assert "NN" in "".join(expected.values())
    shell.run("decode", shell.write("in.fa", fasta(RECORDS)), "--method", method, "-o", "out.fa")
    assert shell.read("out.fa") == fasta(expected)


def test_no_island_and_another_alphabet(shell):
    assert shell.run("decode", shell.write("poor", POOR), "--format", "fasta") == ""
    rolls = shell.write("rolls", "12345" * 6 + "6" * 15)
    found = shell.run("decode", rolls, "-m", "casino", "--format", "fasta")
    assert found == ">rolls:31-45\n" + "6" * 15 + "\n"


@needs("bedtools", "samtools")
def test_bedtools_and_samtools_give_the_same(shell):
    shell.run("decode", "rich.fa", "-o", "islands.bed")
    ours = shell.run("decode", "rich.fa", "--format", "fasta")
    assert bash(f"samtools faidx rich.fa {' '.join(re.findall('>(.*)', ours))}") == ours
    theirs = bash("bedtools getfasta -fi rich.fa -bed islands.bed").split()[1::2]
    assert theirs == ["".join(record.split()[1:]) for record in ours.split(">")[1:]]


GENOME = fasta({"chr1": POOR})


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        ("decode", "a.fa", GENOME.encode()),
        ("decode --format fasta", "a.fa", f"\ufeff# mine\n\n{GENOME}".encode()),
        ("decode", "a.fa", GENOME.replace("chr1", "NC_1.2:1-3000 Homo sapiens").encode()),
        ("decode", "a.fa", b">a\nACGT\n>b:1-4\nACGT\n"),
        ("decode", "a.fa.gz", gzip.compress(GENOME.encode())),
        ("posterior", "a.fsa", GENOME.encode()),
        ("score", "a.txt", POOR.lower().encode()),
        ("decode", "a.seq", b"LOCUS       a 4 bp\n"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_output_never_replaces_sequences(shell, command, name, content):
    outcome = shell.attempt(*command.split(), "-o", shell.write(name, content), "rich.fa")
    assert (outcome.status, (shell.folder / name).read_bytes()) == (1, content)
    assert f"{name}: this output holds sequences" in outcome.errors


@pytest.mark.parametrize("command", ["decode rich.fa", "simulate --length 500"])
def test_a_command_replaces_its_own_fasta(shell, command):
    shell.run(*command.split(), "-o", "a.fa")
    first = shell.read("a.fa")
    shell.run(*command.split(), "-m", "human", "-o", "a.fa")
    assert shell.read("a.fa") != first


@pytest.mark.parametrize("hidden", [10, 250])
@pytest.mark.parametrize("method", ["ucsc", "takai-jones"])
def test_a_mask_hides_no_base_of_an_island(shell, method, hidden):
    text = POOR + "CG" * 400 + ("gcat" * 99)[:hidden] + "CG" * 400 + POOR
    options = "--method", method, "--mask", "--merge", 300, "--format", "fasta"
    header, *lines = shell.run("decode", shell.write("a.fa", fasta({"a": text})), *options).split()
    first, last = map(int, re.findall("[0-9]+", header))
    assert first < len(POOR) + 800 < len(POOR) + 800 + hidden < last
    assert "".join(lines) == text[first - 1 : last].upper()
