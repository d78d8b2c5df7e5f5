"""Where islands lie among genes, against bedtools and at the edges."""

import json

import numpy as np
import pytest

from cpgfind import Sequences
from cpgfind.genes.gene_reader import read_genes
from cpgfind.genome import loading
from cpgfind.genome.placement import Placer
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
    shell.write("a.gff3", "a\t.\tgene\t5\t99\t.\t+\t.\tID=g;Name=x%09y%3Bz%3D%0A<b>%26\n")
    assert contexts(shell, "a.fa", "--genes", "a.gff3")[0][4] == "x y;z= <b>&"
    *_, first, second = shell.run(
        "decode", "a.fa", "--genes", "a.gff3", "--format", "gff3"
    ).splitlines()
    assert first.endswith(";context=promoter;gene=x y%3Bz%3D <b>%26")
    assert second.endswith(";context=intergenic")


def test_genes_of_another_assembly(shell):
    def command(text):
        return "decode", "rich.fa", "--format", "tsv", "--genes", shell.write("genes", text)

    assert "this file has 20, but the sequences are rich" in shell.fail(*command("20\t5\t6\n"))
    long_gene = "rich\t.\tgene\t39000\t40500\t.\t+\t.\tID=g\n"
    assert "line 2: the interval ends at 40500" in shell.fail(*command("#\n" + long_gene))
    circle = "rich\t.\tregion\t1\t40000\t.\t+\t.\tIs_circular=true\n"
    shell.run(*command(circle + long_gene))
    beyond = "rich\t.\tgene\t40001\t40500\t.\t+\t.\tID=g;\n"
    assert "line 2: the interval ends at 40500" in shell.attempt(*command(circle + beyond)).errors
    assert "used 1 of 2 transcripts" in shell.attempt(*command("20\t5\t6\nrich\t5\t6\n")).errors


@pytest.mark.parametrize(("overlap", "expected"), [(1, "intragenic"), (0, "intergenic")])
def test_a_gene_must_share_a_base_with_the_island(shell, overlap, expected):
    shell.write("a.fa", fasta({"a": SEA + ISLAND + SEA}))
    ((_, start, end, *_),) = rows(shell.run("decode", "-m", "durbin", "a.fa"))
    for left, right, strand in ((0, start + overlap, "+"), (end - overlap, 6400, "-")):
        shell.write("a.bed", f"a\t{left}\t{right}\tg\t0\t{strand}\n")
        assert contexts(shell, "a.fa", "--genes", "a.bed")[0][3] == expected


def test_a_gene_inside_another_does_not_hide_it(shell):
    shell.write("a.fa", fasta({"a": SEA + ISLAND + SEA}))
    shell.write("a.bed", "a\t0\t6000\touter\t0\t+\na\t500\t900\tinner\t0\t+\n")
    assert contexts(shell, "a.fa", "--genes", "a.bed")[0][3:] == ("intragenic", "outer")


def test_every_context_agrees_with_a_plain_search(shell):
    random, text = np.random.default_rng(2), CHR20[:600_000]
    genes = []
    for number, start in enumerate(random.integers(580_000, size=40).tolist()):
        genes.append(
            ("a", start, start + random.integers(1, 20_000), f"g{number}", 0, "+-"[number % 2])
        )
    shell.write("a.bed", "".join("\t".join(map(str, gene)) + "\n" for gene in genes))
    found = contexts(shell, shell.write("a.fa", fasta({"a": text})), "--genes", "a.bed")
    for _, start, end, context, gene in found:
        firsts = {g[3]: g[1] if g[5] == "+" else g[2] - 1 for g in genes}
        near = [name for name, first in firsts.items() if start - 1000 <= first < end + 1000]
        over = [g[3] for g in genes if g[1] < end and start < g[2]]
        assert context == ("promoter" if near else "intragenic" if over else "intergenic")
        assert gene in (near or over or ["NA"])
    assert len({row[3] for row in found}) == 3


def test_circular_sequences_cost_no_more_than_others(shell):
    """Each sequence's name is looked up once, and not once for each transcript."""
    names = [f"c{number}" for number in range(300)]
    region, gene = (
        "{}\t.\tregion\t1\t9\t.\t+\t.\tIs_circular=true\n",
        "{}\t.\tgene\t5\t12\t.\t+\t.\tID=g\n",
    )
    shell.write("a.gff3", "".join((region + gene).format(name, name) for name in names))
    asked = []

    class Counting(set):
        def __contains__(self, name):
            asked.append(name)
            return super().__contains__(name)

    transcripts = read_genes("a.gff3")
    placer = Placer(transcripts.file, Counting(transcripts.circular))
    placed = placer.place(Sequences(dict.fromkeys(names, "ACGTACGTA")).whole("ACGT", 1))
    assert set(placed[:, 1] - placed[:, 0]) == {5}
    assert len(asked) == len(names)
