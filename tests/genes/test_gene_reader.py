"""The same three made-up genes, as each kind of program would write them."""

import gzip
from itertools import compress

import numpy as np
import pytest

from cpgfind.errors import FileError
from cpgfind.formats import table_reader
from cpgfind.genes.gene_reader import read_genes

# Start, end, strand, and which gene.
EXPECTED = [(99, 900, 1, 0), (299, 900, 1, 0), (1999, 3000, -1, 1), (4999, 5100, 1, 2)]


def gff(text):
    """From lines of type, start, end, strand and attributes."""
    rows = (line.strip().split(" ", 4) for line in text.strip().splitlines())
    return "".join("1\tx\t{}\t{}\t{}\t.\t{}\t.\t{}\n".format(*row) for row in rows)


ENSEMBL_GFF3 = "##gff-version 3\n##sequence-region 1 1 9000\n" + gff("""
    chromosome 1 9000 . ID=chromosome:1
    gene 100 900 + ID=gene:G1;Name=Abc;gene_id=G1
    mRNA 100 900 + ID=transcript:T1;Parent=gene:G1;Name=Abc-201;transcript_id=T1
    exon 100 200 + Parent=transcript:T1;Name=E1
    lnc_RNA 300 900 + ID=transcript:T10;Parent=gene:G1;Name=Abc-202
    five_prime_UTR 300 320 + Parent=transcript:T10
    biological_region 1500 1600 . logic_name=cpg
    pseudogene 2000 3000 - ID=gene:G2;Name=D%2Ce
    pseudogene 2000 3000 - ID=transcript:T3;Parent=gene:G2
    ncRNA_gene 5000 5100 + ID=gene:G3;gene_id=G3
    snRNA 5000 5100 + ID=transcript:T4;Parent=gene:G3;Note=a gene family
""")
NCBI_GFF3 = gff("""
    region 1 9000 + ID=1:1..9000;Name=1
    gene 100 900 + ID=gene-Abc;Dbxref=GeneID:1;Name=Abc;gene=Abc
    mRNA 100 900 + ID=rna-1;Parent=gene-Abc;Name=NM_1;gene=Abc;transcript_id=NM_1
    CDS 150 200 + ID=cds-1;Parent=rna-1;gene=Abc
    transcript 300 900 + ID=rna-2;Parent=gene-Abc;gene=Abc
    pseudogene 2000 3000 - ID=gene-De;Name=D%2Ce;pseudo=true
    exon 2500 3000 - ID=id-De;Parent=gene-De
    gene 5000 5100 + ID=gene-G3;Name=G3
    primary_transcript 5000 5100 + ID=rna-3;Parent=gene-G3
    exon 5000 5100 + ID=exon-3;Parent=rna-3
    miRNA 5020 5040 + ID=rna-4;Parent=rna-3
    exon 5020 5040 + ID=exon-4;Parent=rna-4
    cDNA_match 7000 8000 + ID=a1;Target=NM_1 1 1001 +
""")
ENSEMBL_GTF = "#!genome-build made-up\n" + gff("""
    gene 100 900 + gene_id "G1"; gene_version "1"; gene_name "Abc";
    transcript 100 900 + gene_id "G1"; transcript_id "T1"; gene_name "Abc";
    exon 100 200 + gene_id "G1"; transcript_id "T1"; gene_name "Abc";
    transcript 300 900 + gene_id "G1"; transcript_id "T10"; gene_name "Abc";
    gene 2000 3000 - gene_id "G2"; transcript_id ""; gene "D,e";
    transcript 5000 5100 + gene_id "G3"; transcript_id "T4"; havana_gene "H";
""")
EXONS_GTF = gff("""
    exon 100 200 + gene_id "Abc"; transcript_id "T1";
    exon 300 900 + gene_id "Abc"; transcript_id "T2";
    exon 800 900 + gene_id "Abc"; transcript_id "T1";
    exon 2900 3000 - gene_id "G2"; transcript_id "T3"; gene_name "D,e";
    CDS 2003 2100 - gene_id "G2"; transcript_id "T3"; gene_name "D,e";
    stop_codon 2000 2002 - gene_id "G2"; transcript_id "T3"; gene_name "D,e";
    exon 5000 5100 + gene_id "G3"; transcript_id "T4";
""")
BRAKER = gff("""
    gene 100 900 + g1
    transcript 100 900 + g1.t1
    CDS 100 200 + transcript_id "g1.t1"; gene_id "g1";
    transcript 300 900 + g1.t2
    CDS 300 900 + transcript_id "file_1_file_1_g1.t2"; gene_id "file_1_file_1_g1";
    transcript 2000 3000 - g2.t1
    intron 2100 2200 - transcript_id "g2.t1"; gene_id "g2";
    CDS 5000 5100 + transcript_id "7_t"; gene_id "7_g";
""")
BED = """1\t99\t900\tAbc\t0\t+
1\t299\t900\tAbc\t0\t+
1\t1999\t3000\tD e\t0\t-
1\t4999\t5100\tG3\t0\t+
"""
NAMES = ["Abc", "D,e", "G3"]
FILES = {
    "ensembl.gff3": (ENSEMBL_GFF3, NAMES),
    "ncbi.gff3": (NCBI_GFF3, NAMES),
    "ensembl.gtf": (ENSEMBL_GTF, NAMES),
    "exons.gtf": (EXONS_GTF, NAMES),
    "braker.gtf": (BRAKER, ["g1", "g2", "7_g"]),
    "six.bed": ("track name=genes\n" + BED, ["Abc", "D e", "G3"]),
    "twelve.bed": (BED.replace("\n", "\t0\t0\t0\t2\t5,5,\t0,9,\n"), ["Abc", "D e", "G3"]),
}
SAVINGS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "titled": lambda text: ("My genes\n" + text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "reversed": lambda text: "\n\n".join(reversed(text.splitlines())).encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FILES)
def test_every_dialect_gives_the_same_transcripts(shell, monkeypatch, name, saving):
    monkeypatch.setattr(table_reader, "BLOCK_CHARACTERS", 60)
    text, names = FILES[name]
    file, strands, _, genes, _ = read_genes(shell.write("genes", SAVINGS[saving](text)))
    found = zip(*file.intervals.T.tolist(), strands.tolist(), file.names.tolist(), strict=True)
    assert sorted(found) == [(*row[:3], names[row[3]]) for row in EXPECTED]
    assert (set(file.sequences.tolist()), len(set(genes))) == ({"1"}, 3)


def test_the_sequence_after_a_gff3_is_not_read(shell):
    assert len(read_genes(shell.write("a", NCBI_GFF3 + "##FASTA\n>1\nACGT\n")).genes) == 4


MISTAKES = {
    "": "there are no genes",
    ">1\nACGT\n": "looks like FASTA",
    "1\t5\t900\n": "column 6 must give the strand",
    BED + "1\t9\t5\tx\t0\t+\n": "line 5: the start, 9, is after",
    BED + "1\t5\t9\tx\t+\t0\n": "line 5: expected a strand",
    BRAKER + "1\tx\tgene\t5\n": "line 9: expected 9 columns",
    BRAKER + gff("gene 9 5 + g3"): "line 9: the start, 9, is after",
    gff("mRNA 5 9 + Note=x"): "line 1: the transcript has no ID",
    gff('gene 5 9 + "gene_id ""g"";"'): "line 1: a column is in quotation marks",
    gff("repeat_region 5 9 + ID=r"): "no feature is a gene",
}


@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named(shell, monkeypatch, text):
    monkeypatch.setattr(table_reader, "BLOCK_CHARACTERS", 60)
    with pytest.raises(FileError, match=MISTAKES[text]):
        read_genes(shell.write("a", text))


def genes_of(shell, text):
    """Each gene, as the sorted list of its transcripts."""
    file, strands, _, genes, _ = read_genes(shell.write("genes", text))
    columns = file.sequences.tolist(), *file.intervals.T.tolist(), strands.tolist()
    found = list(zip(*columns, file.names.tolist(), strict=True))
    return sorted(sorted(compress(found, genes == gene)) for gene in set(genes))


def random_genes(random, dialect, sequence, offset, strand):
    """Every such file has the same identifiers, and only its names differ."""
    lines = []
    for gene in range(3):
        first, name = offset + 1000 * gene + 1, f"N{random.integers(10**6)}"
        features = [("gene", first, first + 900, "")]
        for transcript in range(random.integers(1, 4)):
            start, own = first + random.integers(100), f"g{gene}.t{transcript}"
            features.append(("mRNA", start, first + 900, own))
            features += [("exon", start, first + 200, own), ("exon", first + 700, first + 900, own)]
        for kind, start, end, own in features:
            number = 1 + (start == first + 700)
            attributes = {
                "gff3": {
                    "gene": f"ID=g{gene};Name={name}",
                    "mRNA": f"ID={own};Parent=g{gene}",
                    "exon": f"Parent={own}",
                }[kind],
                "gtf": f'gene_id "g{gene}"; transcript_id "{own}"; gene_name "{name}";',
            }.get(dialect)
            if dialect == "exons" and kind == "exon":
                attributes = f'gene_id "g{gene}"; transcript_id "{own}"; exon_number {number};'
            if dialect == "bed" and kind == "mRNA":
                lines.append(f"{sequence}\t{start}\t{end}\tg{gene}\t0\t{strand}\n")
            elif attributes:
                lines.append(
                    f"{sequence}\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n"
                )
    return lines


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("place", [("2", 0, "+"), ("1", 0, "-"), ("1", 5000, "+")], ids=str)
@pytest.mark.parametrize("dialect", ["gff3", "gtf", "exons", "bed"])
def test_joined_files_give_what_they_give_apart(shell, monkeypatch, dialect, place, seed):
    monkeypatch.setattr(table_reader, "BLOCK_CHARACTERS", [300, 10**6][seed % 2])
    random = np.random.default_rng(seed)
    first, second = (random_genes(random, dialect, *each) for each in (("1", 0, "+"), place))
    apart = sorted(genes_of(shell, "".join(first)) + genes_of(shell, "".join(second)))
    assert len(apart) == 6
    together = random.permutation(first + second) if seed > 1 else first + second
    assert genes_of(shell, "".join(together)) == apart


@pytest.mark.parametrize(("distance", "genes"), [(1_900_000, 1), (2_100_000, 2)])
def test_one_identifier_at_distant_loci(shell, distance, genes):
    exons = (f'exon {at} {at + 9} + gene_id "g"; transcript_id "t";' for at in (1, distance))
    assert len(genes_of(shell, gff("\n".join(exons)))) == genes
    assert (
        len(genes_of(shell, f"1\t5\t6\tg\t0\t+\n1\t{distance}\t{distance + 1}\tg\t0\t+")) == genes
    )


def test_the_row_of_a_gene_holds_its_transcripts_together(shell):
    text = gff("gene 1 900 + ID=g\nmRNA 1 99 + ID=a;Parent=g\nmRNA 800 900 + ID=b;Parent=g")
    assert list(map(len, genes_of(shell, text))) == [2]


def test_a_transcript_takes_the_name_of_one_with_the_same_start(shell):
    text = gff("""
        transcript 5 900 + gene_id "M"; transcript_id "new";
        transcript 5 300 + gene_id "M"; transcript_id "a"; note "x; gene_name y"; gene_name "A";
        transcript 9 900 + gene_id "M"; transcript_id "newer";
        transcript 700 900 + gene_id "M"; transcript_id "b"; gene_name "B";
    """)
    assert [[row[-1] for row in gene] for gene in genes_of(shell, text)] == [
        ["A", "A"],
        ["M"],
        ["B"],
    ]


def test_whatever_is_passed_over_is_counted(shell, caplog):
    caplog.set_level("INFO", "cpgfind")
    read_genes(shell.write("a", NCBI_GFF3 + gff("exon 5 9 + Note=lost")))
    assert "2 rows of other types, such as region, cDNA_match; 1 parts" in caplog.text
    assert "1 mature miRNAs" in caplog.text


def test_a_damaged_part_is_not_passed_over(shell):
    text = ENSEMBL_GTF + gff('exon x 5100 + gene_id "G3"; transcript_id "T4";')
    with pytest.raises(FileError, match="line 8: expected a position"):
        read_genes(shell.write("a", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # A new isoform from StringTie, at a locus with one name.
        (
            'transcript 5 90 + gene_id "M"; transcript_id "a"; gene_name "A";\n'
            'transcript 9 90 + gene_id "M"; transcript_id "b";',
            [[(4, 90, "A"), (8, 90, "A")]],
        ),
        (
            'transcript 5 90 + gene_id "A"; transcript_id "A";\n'
            'transcript 9 90 + gene_id "A"; transcript_id "A_2";',
            [[(4, 90, "A"), (8, 90, "A")]],
        ),
        (
            'transcript 5 90 + gene_id "A"; transcript_id "a";\n'
            'transcript 140 190 + gene_id "A"; transcript_id "b";',
            [[(4, 90, "A"), (139, 190, "A")]],
        ),
        (
            'exon 5 9 + gene_id "A"; transcript_id "a"; exon_number 1;\n'
            'CDS 50 90 + gene_id "A"; transcript_id "a"; exon_number 1;',
            [[(4, 90, "A")]],
        ),
        # TAIR's second parent of a CDS is its protein.
        (
            "mRNA 5 90 + ID=a;Parent=g\nprotein 50 80 + ID=p\nCDS 50 80 + Parent=a,p",
            [[(4, 90, "g")]],
        ),
        (
            'gene 5 90 + gene_id "A,B"; gene_name "N";\n'
            'transcript 9 90 + gene_id "A,B"; transcript_id "a";',
            [[(8, 90, "N")]],
        ),
        ("gene 5 90 . ID=g;Name=N\nmRNA 9 90 + ID=a;Parent=g", [[(8, 90, "N")]]),
        ("gene 5 90 + ID=g;Name=N\nmRNA 9 90 . ID=a;Parent=g", [[(8, 90, "N")]]),
        ("gene 5 90 + ID=g;Name=N\nmRNA 9 90 + ID=a;Parent=g;gene=Own", [[(8, 90, "Own")]]),
        # Ensembl's miRNA is the precursor.
        ("gene 5 90 + ID=g\nmiRNA 9 90 + ID=a;Parent=g", [[(8, 90, "g")]]),
        (
            'transcript 5 90 + gene_id "A"; transcript_id "a";\n'
            'exon 9 50 - gene_id "B"; transcript_id "a";',
            [[(4, 90, "A")], [(8, 50, "B")]],
        ),
        (
            'transcript 5 50 - gene_id "M"; transcript_id "a"; gene_name "A";\n'
            'transcript 9 90 - gene_id "M"; transcript_id "b"; gene_name "B";\n'
            'transcript 5 90 - gene_id "M"; transcript_id "new";',
            [[(4, 50, "A")], [(4, 90, "B"), (8, 90, "B")]],
        ),
        ("mRNA 5 90 + ID=a;Parent=g\nCDS 50 90 + ID=c", [[(4, 90, "g")]]),
        ("mRNA 5 190 + ID=a;Parent=g\nsnoRNA 50 150 + ID=s;Parent=a", [[(4, 190, "g")]]),
        ("mRNA 5 90 + ID=a;Parent=g\nrepeat_region 9 0 . ID=r", [[(4, 90, "g")]]),
    ],
)
@pytest.mark.parametrize("ending", ["", ">1\nACGT\n"])
def test_what_makes_one_gene(shell, text, expected, ending):
    found = genes_of(shell, gff(text).replace("\tx\t", "\t\t" if ending else "\tx\t") + ending)
    assert [[(row[1], row[2], row[4]) for row in gene] for gene in found] == expected


@pytest.mark.parametrize(
    "header",
    [
        "#chrom start end refseq score strand",
        "chrom start end id score strand gene_type",
        "#chr start end name",
        "chrom start end name score orientation",
    ],
)
def test_the_name_and_the_strand_stand_as_in_bed_unless_a_title_says_otherwise(shell, header):
    text = header.replace(" ", "\t") + "\n1\t5\t90\tNM_1\t0\t-" + "\tcoding" * ("type" in header)
    assert genes_of(shell, text) == [[("1", 5, 90, -1, "NM_1")]]


@pytest.mark.parametrize(
    "text",
    [
        "gene chrom start end biotype strand\nAbc 1 5 90 coding -",
        "Geneid Chr Start End Strand\nAbc 1 5 90 -",
        "chrom start end strand gene_id\n1 5 90 - Abc",
        "chrom start end gene_id hgnc_symbol strand\n1 5 90 G1 Abc -",
        "chrom start end gene_biotype external_gene_name strand\n1 5 90 coding Abc -",
        "name start end id strand\n1 5 90 Abc -",
    ],
)
def test_a_title_finds_the_name_wherever_it_stands(shell, text):
    assert genes_of(shell, text.replace(" ", "\t")) == [[("1", 5, 90, -1, "Abc")]]
