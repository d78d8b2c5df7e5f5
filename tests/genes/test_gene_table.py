"""Each gene with its nearest island, against a search of every pair and against bedtools."""

import io

import numpy as np
import pandas as pd
import pytest

import cpgfind
from cpgfind.genome import loading
from tests.helpers import CHR20, POOR, bash, fasta, needs, rows

RECORDS = {"none": POOR * 20, **{f"c{n}": CHR20[n * 60_000 :][:60_000] for n in range(3, 9)}}


@pytest.fixture
def transcripts(shell):
    """Rows of (gene, sequence, strand, first base). Some start right at an island's edge."""
    random, found = np.random.default_rng(1), []
    edges = [(n, e + d) for n, a, b, _ in cpgfind.decode(RECORDS) for e in (a, b) for d in (-1, 0)]
    anywhere = [(random.choice([*RECORDS]), random.integers(60_000)) for _ in range(100)]
    for number, (name, first) in enumerate(edges + anywhere):
        others = (first + random.integers(-900, 900, number % 3)).clip(0, 59_999).tolist()
        found += [(f"g{number}", str(name), "+-"[number % 2], int(at)) for at in (first, *others)]
    lines = []
    for number, (gene, name, strand, first) in enumerate(found):
        start, end = (first + 1, 60_000) if strand == "+" else (1, first + 1)
        attributes = f'gene_id "{gene}"; transcript_id "t{number}"; gene_name "{gene.upper()}";'
        lines.append(f"{name}\t.\ttranscript\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n")
    shell.write("genes.gtf", "".join(random.permutation(lines)))
    shell.write("a.fa", fasta(RECORDS))
    return found


def table_of(shell, *options):
    shell.run("decode", "a.fa", "--genes", "genes.gtf", "--gene-table", "genes.tsv", *options)
    return rows(shell.read("genes.tsv"))


@pytest.mark.parametrize("batch_length", [1, 1 << 24])
def test_each_gene_has_its_nearest_pair(shell, monkeypatch, transcripts, batch_length):
    monkeypatch.setattr(loading, "BATCH_LENGTH", batch_length)
    islands, pairs = cpgfind.decode(RECORDS), {}
    for gene, name, strand, first in transcripts:
        near = [
            (max(0, a - first, first - b + 1), first, a, b) for n, a, b, _ in islands if n == name
        ]
        pairs.setdefault((gene, gene.upper(), name, strand), []).extend(
            near or [("NA", first, "NA", "NA")]
        )
    expected = [(*gene, *min(found)[1:], min(found)[0]) for gene, found in pairs.items()]

    titles, *table = table_of(shell)
    assert " ".join(titles) == "gene_id gene chrom strand start island_start island_end distance"
    assert sorted(table) == sorted(expected)
    assert table == sorted(table, key=lambda row: ([*RECORDS].index(row[2]), row[4]))
    distances = [row[-1] for row in table]
    assert {0, 1, "NA"} <= set(distances)
    counts = cpgfind.summary("a.fa", genes="genes.gtf")["genes"]
    assert (counts["genes"], counts["starting_in_island"]) == (len(table), distances.count(0))


@needs("bedtools")
def test_bedtools_gives_the_same_distances(shell, transcripts):
    _, *table = table_of(shell, "-o", "a.bed")
    starts = sorted((name, first, gene) for gene, name, _, first in transcripts if name != "none")
    shell.write("starts.bed", "".join(f"{n}\t{at}\t{at + 1}\t{gene}\n" for n, at, gene in starts))
    closest = rows(bash("bedtools closest -d -a starts.bed -b a.bed | cut -f 4,11 | sort -k2,2nr"))
    assert {row[0]: row[-1] for row in table if row[-1] != "NA"} == {
        g: d for g, d in closest if d >= 0
    }


def test_python_gets_the_same_table(shell, transcripts):
    table_of(shell)
    written = pd.read_csv(io.StringIO(shell.read("genes.tsv")), sep="\t")
    frame = pd.DataFrame(cpgfind.gene_table("a.fa", genes="genes.gtf"))
    pd.testing.assert_frame_equal(frame, written)
    with pytest.raises(cpgfind.CpgfindError, match="needs `genes`"):
        cpgfind.gene_table("a.fa")


def test_the_nearest_island_may_lie_outside_a_region(shell):
    shell.write("a.fa", fasta({"a": POOR * 5 + "N" * 100 + CHR20[259_000:261_000]}))
    shell.write(
        "genes.gtf", "a\t10\t20\t=1+1\t0\t+\na\t50\t90\tlost\t0\t.\na\t500\t600\tout\t0\t+\n"
    )
    ((_, start, end, _),) = cpgfind.decode("a.fa")
    assert table_of(shell, "--region", "a:1-100")[1:] == [
        ("'=1+1", "'=1+1", "a", "+", 10, start, end, start - 10),
        ("lost", "lost", "a", ".", "NA", "NA", "NA", "NA"),
    ]


def test_a_region_takes_in_the_genes_of_an_island_that_it_cuts(shell):
    shell.write("a.fa", fasta({"a": CHR20[259_000:261_000]}))
    ((_, start, end, _),) = cpgfind.decode("a.fa")
    shell.write("genes.gtf", f"a\t{end - 1}\t1900\tin\t0\t+\na\t{end}\t1900\tout\t0\t+\n")
    assert [row[0] for row in table_of(shell, f"--region=a:1-{start + 1}")[1:]] == ["in"]
