"""Files as real programs write them, each standing for a kind. tests/data/cases has them."""

import csv
import io
import json
import shutil

import pytest
from Bio import SeqIO
from pytest import approx

import cpgfind
from cpgfind import CpgfindError
from cpgfind.formats.interval_reader import read_labels
from cpgfind.genes.gene_reader import read_genes
from tests.helpers import CASES, RICH, SLICE, rows


@pytest.fixture(autouse=True)
def cases(shell):
    shutil.copytree(CASES, shell.folder, dirs_exist_ok=True)


def summary(shell, *arguments):
    return json.loads(shell.run("decode", *arguments, "-o", "a.tsv", "--summary", "-"))


def islands(shell, *arguments):
    text = shell.run("decode", *arguments, "--format", "tsv")
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


HEADED = ("total_context", "total_first", "swapped_context", "context_first")


@pytest.mark.parametrize(
    ("genome", "file"),
    [
        *(("two.fa", f"header_{name}.tsv") for name in HEADED),
        ("two.fa", "unmethylated_total.tsv"),
        *(("g.fa", name) for name in ("allc_header.tsv", "nanopolish_freq.tsv", "dss.txt")),
        ("g.fa", "bismark_ffs.CpG_report.txt"),
    ],
)
def test_a_methylation_file_gives_what_the_plain_counts_give(shell, genome, file):
    plain = {"g.fa": "truth.counts", "two.fa": "two.counts.tsv"}[genome]
    expected = summary(shell, genome, "--methylation", plain)["methylation"]
    assert expected["islands"]["level"] < 0.1 < 0.8 < expected["elsewhere"]["level"]
    for layout in [[], ["--layout=counts"]][: 1 if "bismark" in file else 2]:
        assert summary(shell, genome, "--methylation", file, *layout)["methylation"] == expected
    regions = [shell.run("unmethylated", each, "--fasta", genome) for each in (file, plain)]
    assert regions[0] == regions[1] != ""


def test_modbam2bed_counts_only_the_reads_with_a_call(shell):
    (island,) = islands(shell, "g.fa", "--methylation", "modbam2bed14.bed")
    assert float(island["methylation"]) == approx(0.0125, abs=1e-4)


def test_a_file_that_only_resembles_modkit_is_refused(shell):
    error = shell.fail("unmethylated", "modkit_21_columns.bed", "--fasta", "g.fa")
    assert "line 1: the counts do not add up" in error


@pytest.mark.parametrize("name", ["g,1", "g;1;2"])
def test_a_name_may_hold_another_separator(shell, name):
    shell.write("a.fa", shell.read("g.fa").replace(">g", f">{name}"))
    shell.write("calls", shell.read("truth.counts").replace("g\t", f"{name}\t"))
    assert float(islands(shell, "a.fa", "--methylation", "calls")[0]["methylation"]) < 0.1


def test_methylation_may_use_the_locus_name_of_a_genbank_record(shell):
    record = SeqIO.read("g.fa", "fasta")
    record.id, record.annotations = "AB000001.2", {"molecule_type": "DNA"}
    SeqIO.write(record, "g.gb", "genbank")
    (island,) = islands(shell, "g.gb", "--methylation", "truth.counts")
    assert (island["chrom"], float(island["methylation"]) < 0.1) == ("AB000001.2", True)


def test_unmethylated_reports_its_fit_in_one_line(shell):
    (line,) = shell.attempt("unmethylated", "truth.counts", "--fasta", "g.fa").errors.splitlines()
    assert "fitted in" in line


@pytest.mark.parametrize(
    ("genome", "file", "expected", "genes"),
    [
        ("two.fa", "two_haplotypes.gff3", "promoter A promoter A", 2),
        ("two.fa", "same_id.gtf", "promoter PLCXD1 promoter PLCXD1", 2),
        ("two.fa", "joined.gff3", "promoter AAA promoter BBB", 2),
        ("two.fa", "joined_fasta.gff3", "promoter AAA promoter BBB", 2),
        ("two.fa", "two_parents.gff3", "promoter t2 intergenic NA", 2),
        ("two.fa", "strand4.bed", "promoter NA promoter NA", 4),
        ("g.fa", "ncbi_mirna.gff3", "intragenic MIR1", 1),
        ("g.fa", "mirna.gtf", "intragenic M", 1),
        ("g.fa", "stringtie_merged.gtf", "promoter BETA", 2),
        ("g.fa", "stringtie_real_merge.gtf", "promoter BETA", 2),
        ("g.fa", "tsebra.gtf", "promoter g_1", 1),
        ("g.fa", "ncbi_unknown_transcript.gtf", "intergenic NA", 2),
        ("g.fa", "ucsc_same_id_two_loci.gtf", "intergenic NA", 2),
        ("g.fa", "same_id_next_locus.gtf", "promoter G1", 2),
        ("g.fa", "gene_and_transcript_one_id_no_gene_row.gff3", "promoter Y1", 2),
    ],
)
def test_a_gene_file_gives_its_genes(shell, genome, file, expected, genes):
    found = islands(shell, genome, "--genes", file)
    assert " ".join(f"{row['context']} {row['gene']}" for row in found) == expected
    assert summary(shell, genome, "--genes", file)["genes"]["genes"] == genes


def test_gene_predictions_are_named(shell):
    error = shell.fail("decode", "g.fa", "--genes", "refGene.txt", "--format", "tsv")
    assert "genePred, but only BED, GFF3 and GTF are read" in error


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("seqnames start end width strand\ng 5301 9400 4100 +\n", (5300, 9400)),
        ("# chr1 from ENCODE, by gene name\ng\t5300\t9400\ta\t0\t+\n", (5300, 9400)),
        ("g\t5,300\t9,400\ta\t0\t+\n", (5300, 9400)),
        ("g\t5300\t1.23E+04\ta\t0\t+\n", "line 1: expected a position"),
        ("start\tend\tchrom\n1\t5\tg\n", "line 1: the columns must begin"),
        ("name\tstart\tend\tchrom\na\t1\t5\tg\n", "line 1: the columns must begin"),
        ("a\tb\tc\ng\t1\t5\n", "titles such as chrom, start and end"),
    ],
)
def test_a_table_is_read_one_way_as_labels_and_as_genes(shell, text, expected):
    for read in (read_labels, lambda path: read_genes(path).file):
        if isinstance(expected, str):
            with pytest.raises(CpgfindError, match=expected):
                read(shell.write("a", text))
        else:
            assert read(shell.write("a", text)).intervals.tolist() == [list(expected)]


@pytest.mark.parametrize("option", ["--genes=joined.gff3", "--methylation=two.counts.tsv"])
def test_no_row_comes_before_the_error_that_no_name_matches(shell, option):
    outcome = shell.attempt("decode", "g.fa", "--format", "tsv", option)
    assert (outcome.status, outcome.output) == (1, "")


@pytest.mark.parametrize(
    ("file", "in_tsv", "in_gff3"),
    [
        ("quote.gff3", ['"AAA', '"B" subunit'], ['"AAA', '"B" subunit']),
        ("na.bed", ["NA", "'=1+1"], ["NA", "%3D1+1"]),
    ],
)
def test_the_name_of_a_gene_stays_text(shell, file, in_tsv, in_gff3):
    assert [row["gene"] for row in islands(shell, "two.fa", "--genes", file)] == in_tsv
    assert "\tNA\n" not in shell.run("decode", "two.fa", "--genes", file, "--format", "tsv")
    lines = shell.run("decode", "two.fa", "--genes", file, "--format", "gff3").splitlines()
    assert [line.partition(";gene=")[2] for line in lines[-2:]] == in_gff3


def test_gff3_escapes_only_what_its_specification_says(shell):
    text = shell.run("decode", "g.fa", "--genes", "odd_names.gtf", "--format", "gff3")
    assert text.endswith(";gene=A%3BB%3Dc%2C d%25 [x]|é\n")


def test_an_index_of_lines_with_spaces_changes_nothing(shell):
    (island,) = rows(shell.run("decode", "spaces_in_lines.fa"))
    line = shell.read("spaces_in_lines.fa").splitlines(True)[1]
    shell.write(
        "spaces_in_lines.fa.fai", f"g\t10000\t3\t{len(''.join(line.split()))}\t{len(line)}\n"
    )
    assert rows(shell.run("decode", "spaces_in_lines.fa", "--region", "g:5000-5500")) == [island]


def test_bases_in_place_of_a_file_get_advice_for_the_shell(shell):
    assert "| cpgfind decode -" in shell.fail("decode", "ACGCGCGCGATCGCG")


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("locus_name_with_space.gb", "my_promoter"),
        ("locus_nodate.gb", "pXY010"),
        ("locus_collide.gb", "NODE_212_length_1620_cov_3.5"),
        ("badref.gb", "contig1"),
        ("cloneA.gb", "cloneA"),
        ("ncbi_region1.gb", "NC_000020.11:270301-271920"),
    ],
)
def test_a_genbank_file_gives_its_island_under_a_name_of_its_own(shell, file, name):
    assert [row[:3] for row in rows(shell.run("decode", file))] == [(name, 464, 1184)]


@pytest.mark.parametrize("stem", [("cloneA", "cloneB"), ("ncbi_region1", "ncbi_region2")])
def test_two_exports_are_two_records(shell, stem):
    assert len({row[0] for row in rows(shell.run("decode", *(f"{s}.gb" for s in stem)))}) == 2


def test_a_range_of_a_chromosome_does_not_pass_for_the_whole(shell):
    text = shell.read("ncbi_region1.gb").replace("270301..271920", "complement(270301..271920) X_1")
    assert shell.run("decode", shell.write("a.gb", text)).startswith(
        "NC_000020.11:c271920-270301\t"
    )
    assert "no sequence is named" in shell.fail("decode", "a.gb", "--region", "NC_000020:1-900")


def test_the_raw_output_of_cpg_lh_counts_from_1(shell):
    ours = [list(row[1:3]) for row in rows(shell.run("decode", SLICE, "--method", "ucsc"))]
    assert read_labels("cpg_lh_raw.txt").intervals.tolist() == ours


@pytest.mark.parametrize(
    ("file", "layout"),
    [
        ("bsbolt.CGmap", "cgmap"),
        ("biscuit_mergecg.bed", "biscuit"),
        ("biscuit_e.bed", "biscuit"),
        ("dnm_nano.counts", "dnmtools"),
        ("allc_snp.tsv", "allc"),
        ("methylkit_db.txt", "methylkit"),
    ],
)
def test_the_same_reads_from_six_programs(shell, file, layout):
    for options in ([], ["--layout", layout]):
        (island,) = islands(shell, "meth_genome.fa", "--methylation", file, *options)
        assert island["methylation"] == "0.0324"


@pytest.mark.parametrize(("apart", "genes"), [(1000, 1), (1001, 2)])
def test_transcripts_of_one_name_are_one_gene_up_to_a_kilobase_apart(shell, apart, genes):
    text = f"g\t100\t200\tA\t0\t+\ng\t{200 + apart}\t5000\tA\t0\t+\n"
    assert len(set(read_genes(shell.write("a.bed", text)).genes)) == genes


@pytest.mark.parametrize("stock", ["Exported File", "New_DNA", "Untitled", "Untitled_Sequence"])
def test_the_stock_names_of_other_editors(shell, stock):
    shell.write("my clone.gb", shell.read("cloneA.gb").replace("Exported", stock))
    assert shell.run("decode", "my clone.gb").startswith("my_clone\t")


@pytest.mark.parametrize(
    "opening", ["KRAS\t", "TTN ", "ATM ACGTACGTAC ", "TTN\nTGCCATGGAACATAATCCTA\n"]
)
def test_a_name_before_pasted_bases_is_an_error(shell, opening):
    assert "line 1" in shell.fail("decode", shell.write("a.txt", opening + RICH[:2000]))


@pytest.mark.parametrize(
    "form",
    [
        "5'\u2013{}{}\u20133'",
        "{}\nNNNNN\n{}",
        "ATG {}{}",
        "NNNNACNGT {}{}",
        "{}\nACGTRACGTA ACGTACGTAC\n{}",
    ],
)
def test_pasted_bases_that_hold_no_name(shell, form):
    shell.write("a.txt", form.format(RICH[:60], RICH[60:2000]))
    length = 2000 + sum(map(str.isalpha, form))
    assert cpgfind.score("a.txt")[0].length == length


def test_two_stock_names_in_one_file_are_two_records(shell):
    text = (CASES / "cloneA.gb").read_text()
    shell.write("two.gb", text + text.replace("Exported", "New_DNA"))
    assert [score.sequence for score in cpgfind.score("two.gb")] == ["two", "New_DNA"]


@pytest.mark.parametrize("mark", ", ")
def test_a_commented_header_that_begins_with_the_place_needs_no_tabs(shell, mark):
    lines = "#chrom start end id score strand gene_name\nrich 9500 12000 t1 0 + ABC\n"
    genes = shell.write("genes.txt", lines.replace(" ", mark))
    assert "ABC" in cpgfind.island_table("rich.fa", genes=genes)["gene"]


def test_a_comment_that_is_wider_than_the_rows_is_no_header(shell):
    shell.write("a.bed", "#note\tmade by\tAnn\tlater\tv1\nrich\t9000\t10000\n")
    assert cpgfind.evaluate("a.bed", "a.bed", "rich.fa")[0].mean_f1 == 1


@pytest.mark.parametrize(
    "bases", [RICH[:900] + "\n", RICH[:60].lower() + "\n"], ids=["line", "case"]
)
def test_a_region_that_another_tool_cut_out_is_not_replaced(shell, bases):
    outcome = shell.attempt("decode", "-o", shell.write("a.fa", f">chr1:1-900\n{bases}"), "rich.fa")
    assert (outcome.status, shell.read("a.fa")) == (1, f">chr1:1-900\n{bases}")


def test_a_long_name_between_pasted_sequences_is_an_error(shell):
    shell.write("a.txt", f"{RICH[:60]}\nhuman_KRAS_promoter\n{RICH[60:120]}\n")
    assert "human_KRAS_promoter looks like a name" in shell.fail("decode", "a.txt")


def test_a_commented_header_has_a_title_for_a_last_cell_that_is_empty(shell):
    lines = "#gene chrom start end strand note\nABC rich 9500 12000 + \n".replace(" ", "\t")
    assert "ABC" in cpgfind.island_table("rich.fa", genes=shell.write("a.tsv", lines))["gene"]


def test_islands_of_any_alphabet_replace_those_of_an_earlier_run(shell):
    shell.write("dice.fa", ">a\n" + "6" * 100)
    for _ in range(2):
        shell.run("decode", "dice.fa", "-m", "casino", "-o", "a.fa")
    assert shell.read("a.fa").startswith(">a:1-100\n666")
