"""A mitochondrion gets no island, teaches nothing, and has no part in the levels of methylation."""

import json

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import cpgfind
from tests.helpers import CHR20, RICH, cpgs, fasta, random_dna

CIRCLE = RICH[20_000:36_500]
NCBI = "Pongo abelii isolate Susie, from a zoo that has a very long name indeed, Mitochondrion"


@pytest.mark.parametrize(
    "header", ["chrM", "MT_orang", "chrMT", "M", "MT", "HG002#1#chrM", f"NC_1.1 {NCBI}"]
)
def test_a_mitochondrion_gets_no_island_and_a_plain_message(shell, header):
    shell.write("a.fa", fasta({header: CIRCLE, "rich": RICH}))
    outcome = shell.attempt("decode", "a.fa", "--summary", "a.json", "--summary", "a.html")
    name = header.split()[0]
    assert outcome.output == shell.run("decode", "rich.fa")
    assert outcome.errors == f"cpgfind: {name}: mitochondrial DNA, whose bases get no island\n"
    assert json.loads(shell.read("a.json"))["mitochondria"] == [name]
    assert f"Mitochondrial DNA ({name}) was excluded" in shell.read("a.html")
    assert shell.attempt("decode", "a.fa", "--region", "rich").errors == ""
    for options in (["-m", "durbin"], ["--method", "ucsc"]):
        assert name in shell.run("decode", "a.fa", *options)


@pytest.mark.parametrize("header", ["m", "MT1", "chrM_random1", "TFAM mitochondrial factor"])
def test_other_records_keep_their_islands(shell, header):
    assert shell.run("decode", shell.write("a.fa", fasta({header: CIRCLE})))


def test_so_do_records_of_another_size():
    assert cpgfind.decode({"MT": RICH[27_000:30_000]})
    assert cpgfind.decode({"MT_construct": RICH[24_000:32_000]})
    assert cpgfind.decode(SeqRecord(Seq(CHR20), "chr20", description="mitochondrion removed"))


def test_one_that_is_not_depleted_is_no_contaminant(shell):
    outcome = shell.attempt("decode", shell.write("a.fa", fasta({"MT": random_dna(60_000)})))
    assert outcome[:2] == (0, "")
    assert "warning" not in outcome.errors


def test_the_header_is_seen_however_it_is_read(shell):
    record = SeqRecord(
        Seq(CIRCLE), "NC_1.1", description=NCBI, annotations={"molecule_type": "DNA"}
    )
    for ending in ("genbank", "embl"):
        SeqIO.write(record, f"a.{ending}", ending)
        assert cpgfind.decode(f"a.{ending}") == []
    assert cpgfind.decode(record) == []

    header = f">NC_1.1 {NCBI}\n"
    shell.write("a.fa", f"{header}{CIRCLE}\n")
    shell.write("a.fa.fai", f"NC_1.1\t16500\t{len(header)}\t16500\t16501\n")
    outcome = shell.attempt("decode", "a.fa", "--region", "NC_1.1")
    assert outcome[1:] == ("", "cpgfind: NC_1.1: mitochondrial DNA, whose bases get no island\n")


def test_training_leaves_it_out(shell):
    genome = {"a": CHR20[60_000:400_000]}
    assert cpgfind.train(genome | {"chrM": CIRCLE}).training == cpgfind.train(genome).training
    with pytest.raises(cpgfind.CpgfindError, match="no nuclear DNA"):
        cpgfind.train({"chrM": CIRCLE})


def test_its_reads_are_left_out(shell):
    genome = {"a": RICH, "chrM": CIRCLE}
    levels = {"a": lambda at: 0 if 27_000 < at < 30_000 else 8, "chrM": lambda at: 0}
    lines = {
        name: "".join(f"{name}\t{at}\t{at + 1}\t{levels[name](at)}\t10\n" for at in cpgs(text))
        for name, text in genome.items()
    }
    files = shell.write("a.tsv", lines["a"]), shell.write("both.tsv", "".join(lines.values()))
    without, with_it = (cpgfind.summary(genome, methylation=file)["methylation"] for file in files)
    assert without == with_it
    shell.write("a.fa", fasta(genome))
    without, with_it = (shell.attempt("unmethylated", file, "--fasta", "a.fa") for file in files)
    assert without.output == with_it.output != ""
    assert ["chrM: mitochondrial" in each.errors for each in (without, with_it)] == [False, True]


@pytest.mark.parametrize(
    ("length", "is_one"), [(14_999, False), (15_000, True), (19_999, True), (20_000, False)]
)
def test_a_name_with_a_species_counts_only_at_a_vertebrates_length(length, is_one):
    assert (cpgfind.decode({"MT_orang": RICH[-length:]}) == []) == is_one
