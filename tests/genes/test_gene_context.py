"""Where islands lie among genes, against bedtools and at the edges."""

import json

import numpy as np
import pytest

from cpgfind.genome import loading
from tests.helpers import CHR20, bash, fasta, needs, rows

ISLAND = "CG" * 200
SEA = "AT" * 1500


def contexts(shell, *arguments):
    titles, *table = rows(shell.run("decode", "-m", "durbin", "--format", "tsv", *arguments))
    return [(*row[:3], row[titles.index("context")], row[titles.index("gene")]) for row in table]


@needs("bedtools")
@pytest.mark.parametrize("batch_length", [1, 1 << 24])
def test_bedtools_confirms_the_context(shell, monkeypatch, batch_length):
    monkeypatch.setattr(loading, "BATCH_LENGTH", batch_length)
    records = {f"c{n}": CHR20[n * 50_000 : (n + 1) * 50_000] for n in range(12)}
    random, genes, starts = np.random.default_rng(1), [], []
    for number in range(70):
        name, strand = f"c{random.integers(11)}", "+-"[number % 2]
        start = random.integers(40_000)
        end = start + random.integers(1, 10_000)
        first = start if strand == "+" else end - 1
        genes.append(f"{name}\t{start}\t{end}\tg{number}\t0\t{strand}\n")
        starts.append(f"{name}\t{first}\t{first + 1}\tg{number}\n")
    shell.write("genes.bed", "".join(genes))
    shell.write("starts.bed", "".join(starts))
    genome = shell.write("a.fa", fasta(records))
    ours = contexts(shell, genome, "--genes", "genes.bed", "--summary", "a.json")
    shell.run("decode", "-m", "durbin", genome, "-o", "a.bed")
    near = rows(bash("bedtools window -w 1000 -a a.bed -b starts.bed | cut -f 1-3,10"))
    over = rows(bash("bedtools intersect -wa -wb -a a.bed -b genes.bed | cut -f 1-3,10"))
    for *place, context, gene in ours:
        promoted, enclosing = (
            [row[3] for row in hits if list(row[:3]) == place] for hits in (near, over)
        )
        assert context == ("promoter" if promoted else "intragenic" if enclosing else "intergenic")
        assert gene in (promoted or enclosing or ["NA"])
    assert len({row[3] for row in ours}) == 3

    figures = json.loads(shell.read("a.json"))["genes"]
    inside = bash("bedtools intersect -u -a starts.bed -b a.bed | cut -f 1,4 | sort -u | wc -l")
    assert figures["starting_in_island"] == int(inside) > 0
    assert figures["genes"] == int(bash("cut -f 1,4 starts.bed | sort -u | wc -l"))
    assert figures["islands_by_context"]["promoter"] == len({row[:3] for row in near})


@pytest.mark.parametrize(("beyond", "expected"), [(0, "promoter"), (1, "intergenic")])
def test_a_promoter_reaches_1000_bases_on_either_strand(shell, beyond, expected):
    shell.write("a.fa", fasta({"a": SEA + ISLAND + SEA}))
    ((_, start, end, *_),) = rows(shell.run("decode", "-m", "durbin", "a.fa"))
    for left, right, strand in ((1, start - 999 - beyond, "-"), (end + 1000 + beyond, 6400, "+")):
        shell.write("a.gff3", f"a\t.\tgene\t{left}\t{right}\t.\t{strand}\t.\tID=g\n")
        assert contexts(shell, "a.fa", "--genes", "a.gff3")[0][3] == expected


def test_a_start_on_the_next_record_is_not_near(shell):
    shell.write("a.fa", fasta({"a": ISLAND, "b": ISLAND}))
    shell.write("a.bed", "b\t0\t1\tfar\nb\t150\t151\tnear\nb\t390\t391\tfar\n")
    found = contexts(shell, "a.fa", "--genes", "a.bed")
    assert [row[3:] for row in found] == [("intergenic", "NA"), ("promoter", "near")]


def test_a_name_stays_text(shell):
    shell.write("a.fa", fasta({"a": ISLAND, "b": ISLAND}))
    shell.write("a.gff3", "a\t.\tgene\t5\t99\t.\t+\t.\tID=g;Name=x%09y%3Bz%3D%0A<b>\n")
    assert contexts(shell, "a.fa", "--genes", "a.gff3")[0][4] == "x y;z= <b>"
    *_, first, second = shell.run(
        "decode", "a.fa", "--genes", "a.gff3", "--format", "gff3"
    ).splitlines()
    assert first.endswith(";context=promoter;gene=x%20y%3Bz%3D%20%3Cb%3E")
    assert second.endswith(";context=intergenic")


def test_genes_of_another_assembly(shell):
    def command(text):
        return "decode", "rich.fa", "--format", "tsv", "--genes", shell.write("genes", text)

    assert "this file has 20, but the sequences are rich" in shell.fail(*command("20\t5\t6\n"))
    long_gene = "rich\t.\tgene\t39000\t40500\t.\t+\t.\tID=g\n"
    assert "line 2: the interval ends at 40500" in shell.fail(*command("#\n" + long_gene))
    shell.run(*command("rich\t.\tregion\t1\t40000\t.\t+\t.\tIs_circular=true\n" + long_gene))
    assert "used 1 of 2 transcripts" in shell.attempt(*command("20\t5\t6\nrich\t5\t6\n")).errors
