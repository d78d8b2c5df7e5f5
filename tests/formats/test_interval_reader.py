"""Label files as people bring them."""

import gzip

import pytest

import cpgfind
from cpgfind.formats.interval_reader import read_labels
from tests.helpers import POOR, RICH, fasta, rows

CLEAN = "rich\t9000\t10000\nrich\t27000\t30000\n"
COUNT = ["train", "--method", "counts", "--labels"]
SAME_AS_CLEAN = {
    "wide": "rich\t9000\t10000\tan island\t0\t+\nrich\t27000\t30000\tx\t5\t-\n",
    "spaces": CLEAN.replace("\t", "   "),
    "comments": "# note\nbrowser position rich:1-5\ntrack name='a b'\n\n" + CLEAN + "# end\n",
    "header": "chrom\tstart_hg19\tend_hg19\n" + CLEAN,
    "quoted": '"seqnames"\t"start"\t"end"\n' + CLEAN.replace("rich", '"rich"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": "\ufeff" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "untidy": "rich 28000 30000\nrich 5 5\nrich 9000 10000\nrich 27000 29000\nrich 9100 9200",
    "commas": "chrom,start,end\n" + CLEAN.replace("\t", ",") + ",,\n",
    "spaced_commas": CLEAN.replace("\t", " , "),
    "semicolons": CLEAN.replace("\t", ";"),
    "numbers": "rich\t9,000\t1e+04\nrich\t27000.0\t3e+04\n",
    "spreadsheet_numbers": "rich\t9.000E+03\t1.0000E+04\nrich\t27000\t30000\n",
    "aligned": CLEAN.replace("rich\t9", "rich\t\t9"),
    "title": "My islands\t\t\n\nchrom\tstart\tend\n" + CLEAN,
    "wordy_comment": "# filtered by length from left to right\n"
    + CLEAN.replace("\n", "\ta\t0\t+\tb\n"),
    "split_title": "Table S1\tCpG islands\n" + CLEAN,
    "polars_titles": "column_1,column_2,column_3\n" + CLEAN.replace("\t", ","),
    "r_titles": "V1\tV2\tV3\n" + CLEAN,
    "ucsc": "#bin\tchrom\tchromStart\n585\trich\t9000\t10000\tCpG: 32\t1000\n"
    "585\trich\t27000\t30000\tCpG: 90\t3000\n",
    "r_row_names": "chr\tstart\tend\n1\trich\t9000\t10000\n7\trich\t27000\t30000\n",
    "pandas_index": ",chrom,start,end\n0,rich,9000,10000\n1,rich,27000,30000\n",
    "granges": "seqnames start end width\nrich 9001 10000 1000\nrich 27001 30000 3000\n",
    "granges_round_width": "seqnames start end width\nrich 9001 10000 1e+03\n"
    "rich 27001 30000 3000\n",
    "size_of_something_else": "chrom start end size\nrich 9000 10000 1001\nrich 27000 30000 7\n",
    "joined_with_headers": CLEAN.replace("rich", "chrom\tstart\tend\nrich"),
    "joined_with_boms": CLEAN.replace("rich", "\ufeffrich"),
    "row_in_a_comment": "#rich\t5\t900\n" + CLEAN,
    "named_row_in_a_comment": "#chr1\t5\t900\tgene\n" + CLEAN.replace("\n", "\tgene\n"),
    "comment_as_wide_as_the_rows": "#Islands from chr20\n" + CLEAN,
    "comment_like_a_header": "# chr1 from ENCODE\n" + CLEAN,
    "comment_with_a_few_tabs": "#source\tENCODE\tliver\n" + CLEAN.replace("\n", "\ta\t0\t+\n"),
    "commented_granges": "#seqnames\tstart\tend\twidth\tnote\nrich\t9001\t10000\t1000\t\n"
    "rich\t27001\t30000\t3000\tx\n",
    "gff3": "##gff-version 3\nrich\t.\tregion\t1\t40000\t.\t.\t.\tID=r\n"
    "rich\tmy tool\tCpG_island\t9001\t10000\t.\t+\t.\tNote=a b\n###\n"
    "rich\t.\tCpG_island\t27001\t30000\t.\t.\t.\t.\n##FASTA\n>rich\nACGT\n",
    "ucsc_without_bin": "rich\t9000\t10000\tCpG: 32\t1000\nrich\t27000\t30000\tCpG: 90\t3000\n",
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_variant_gives_the_model_of_the_clean_file(shell, name):
    expected = shell.run(*COUNT, shell.write("clean.bed", CLEAN), "rich.fa")
    assert shell.run(*COUNT, shell.write(name, SAME_AS_CLEAN[name]), "rich.fa") == expected


@pytest.mark.parametrize(
    ("line", "sequence"),
    [
        ("20\t100\t200\t30\t400", "20"),
        ("#chrom\tstart\tend\tsummit\n20\t100\t200\t300", "20"),
        ('"","chr","start","end"\n"1",20,100,200', "20"),
        ("#bin\tchrom\tchromStart\tchromEnd\n585\t20\t100\t200", "20"),
        ("a%23b\tx\tCpG_island\t101\t200\t.\t.\t.\tID=1", "a#b"),
        ("585\t20\t100\t200\tCpG: 32", "20"),
        ("20\t100\t200\tCpG: 32\t100", "20"),
        ("585 chr1 100 200 CpG: 32", "chr1"),
        ("20\t 101\t 200\t 289\t CpG: 28\t 62.3\t 0.82\t 0.91", "20"),
        ("585\t20\t100\t200\tCpG: 28\t100\t28\t62", "20"),
        ("chrom\tstart\tend\nc\t101\t200\t289\tCpG: 28\t62.3\t0.82\t0.91\tnote", "c"),
        ("track 100 200", "track"),
        ("a,b,c\t100\t200", "a,b,c"),
    ],
)
def test_a_first_field_is_a_name_unless_the_rest_says_otherwise(shell, line, sequence):
    labels = read_labels(shell.write("a.bed", line))
    assert (labels.sequences.tolist(), labels.intervals.tolist()) == ([sequence], [[100, 200]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("chr20\t1\t5\n", "this file has chr20, but the sequences are rich"),
        (CLEAN + "rich\t39000\t40001\n", "line 3: the interval ends at 40001"),
        ("rich\t39000\t40001\n", "another assembly"),
        ("rich\t9\t5\n", "line 1: the start, 9, is after the end"),
        ("# nothing\nrich\t5\t5\n", "no intervals"),
        ("rich\t-1\t5\n", "not '-1'"),
        ("rich\t1\t1.23E+04\n", "not '1.23E+04'"),
        ("rich\t1\t1.234E+04\n", "not '1.234E+04'"),
        ("rich,9000,x\n" + CLEAN.replace("\t", ","), "line 1: expected a position"),
        ("#ref\toffset\tspan\n" + CLEAN, "line 1: the columns must begin"),
        ("chrom\tstart\tend\n\t1\t5\n", "line 2: expected a sequence name in column 1"),
        ("chrom\tstart\tend\nrich\tn/a\t5\n", "line 2: expected a position"),
        ("rich\t1\n", "expected a sequence name"),
        (CLEAN + "rich\tx\ty\n", "line 3"),
        ("start\tend\tchrom\n1\t5\trich\n", "columns must begin"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("chrom\tstart\tlength\nrich\t100\t500\n", "columns must begin"),
        ("rich:9001-10000\n", "line 1: expected a sequence name"),
        ("rich:9001-10000 an island\n" + CLEAN, "line 1: expected a position"),
        ("not an interval\n", "line 1: the columns must begin"),
        ("rich\tNA\tNA\n" + CLEAN, "not 'NA'"),
        ("rich\t9 000\t10 000\n", "not '9 000'"),
        ("rich 4 708 5 978\n", "thousands"),
        ("rich 4\u202f708 5\u202f978\n", "thousands"),
        ("rich,4,708,5,978\n", "thousands"),
        ("chr\tstart\tend\n1\t1\t4708\t5978\n2\t2\t4708\t5978\n", "row number"),
        ("0\t20\t4708\t5978\n", "could be the sequence or a row number"),
        ("rich\t.\tCpG_island\t0\t900\t.\t.\t.\t.\n", "from 1, not '0'"),
        ("".join(f"rich\t.\t{k}\t1\t9\t.\t+\t.\t.\n" for k in ("gene", "exon")), "several types"),
    ],
)
@pytest.mark.parametrize("command", [["train", "--labels"], ["evaluate", "ok.bed", "--truth"]])
def test_bad_labels_give_an_error_that_names_the_cause(shell, command, content, cause):
    shell.write("ok.bed", CLEAN)
    sequences = ["--fasta"] * (command[0] == "evaluate") + ["rich.fa"]
    error = shell.fail(*command, shell.write("bad.bed", content), *sequences)
    assert "bad.bed" in error
    assert cause in error


def test_labels_for_other_sequences_are_counted_out(shell):
    outcome = shell.attempt(*COUNT, shell.write("more.bed", CLEAN + "other\t1\t9\n"), "rich.fa")
    assert "used 2 of 3 intervals" in outcome.errors
    assert outcome.output == shell.run(*COUNT, shell.write("clean.bed", CLEAN), "rich.fa")


def test_a_long_sequence_without_labels_is_left_out(shell):
    shell.write("clean.bed", CLEAN)
    shell.write("more.fa", fasta({"long": RICH * 3, "short": POOR}))
    alone = shell.run(*COUNT, "clean.bed", "rich.fa")
    outcome = shell.attempt(*COUNT, "clean.bed", "rich.fa", "more.fa")
    assert outcome.output == alone
    assert "2 of 3 sequences have no label; they were left out" in outcome.errors
    assert (
        shell.run(*COUNT, "clean.bed", "rich.fa", "more.fa", "--unlabelled", "background") != alone
    )


def test_a_short_sequence_without_labels_is_background(shell):
    shell.write("short.fa", fasta({"short": POOR}))
    outcome = shell.attempt(*COUNT, shell.write("clean.bed", CLEAN), "rich.fa", "short.fa")
    assert "used as background" in outcome.errors
    assert "length: 43000" in outcome.output


PER_SITE = {
    "bismark.cov": "rich\t{g}\t{g}\t90\t18\t2\n",
    "CpG_report.txt": "rich\t{g}\t+\t18\t2\tCG\tCGA\n",
    "merged.bedGraph": "rich\t{c}\t{end}\t90\t18\t2\n",
    "strands.bedGraph": "rich\t{c}\t{g}\t90\nrich\t{g}\t{end}\t85\n",
    "modkit.bed": "rich\t{c}\t{g}\tm\t20\t.\t{c}\t{g}\t255,0,0\t20 90.00 18 2 0 0 0 0 0\n",
    "dnmtools.counts": "rich {c} + CpG 0.9 20\n",
    "methylKit.txt": "rich.{g}\trich\t{g}\tF\t20\t90.00\t10.00\n",
    "starts.bed": "rich\t{c}\t{g}\tGENE\t0\t+\n",
}


def per_site(name):
    cpgs = (place for place in range(5000) if RICH.startswith("CG", place))
    return "".join(PER_SITE[name].format(c=c, g=c + 1, end=c + 2) for c in cpgs)


@pytest.mark.parametrize("name", PER_SITE)
@pytest.mark.parametrize(
    "command",
    [
        "train rich.fa --labels",
        "evaluate ok.bed --fasta rich.fa --truth",
        "evaluate --truth ok.bed --fasta rich.fa",
    ],
)
def test_a_per_site_file_is_no_list_of_islands(shell, command, name):
    shell.write("ok.bed", CLEAN)
    error = shell.fail(*command.split(), shell.write(name, per_site(name)))
    assert f"{name}: this is a per-site file" in error
    assert "cpgfind unmethylated FILE --fasta FASTA" in error


def test_sites_can_be_drawn_and_a_state_path_can_be_trained_on(shell):
    starts = shell.write("starts.bed", per_site("starts.bed"))
    shell.run("plot", "rich.fa", "--region", "rich:1-5000", "--track", starts, "-o", "a.svg")
    assert "starts.bed" in shell.read("a.svg")
    shell.run("decode", "rich.fa", "-m", "durbin", "--states", "-o", "path.bed")
    assert "method: counts" in shell.run("train", "rich.fa", "-m", "durbin", "--labels", "path.bed")


@pytest.mark.parametrize("name", ["a.gff3", "a.gff.xz", "a.tsv", "a.tsv.gz", "a.bed.zst"])
@pytest.mark.parametrize("options", [[], ["--track-line", "--genes", "genes"]])
def test_our_own_output_is_read_back(shell, name, options):
    shell.write("genes", "1\t5\t6\tmy gene\n")
    shell.write("a.fa", fasta({"HG002#1;é%41": RICH, "1": "CG" * 300}))
    shell.run("decode", "a.fa", "-m", "durbin", "-o", name, "--summary", "a.json", *options)
    labels = read_labels(name)
    found = list(zip(labels.sequences.tolist(), *labels.intervals.T, strict=True))
    assert found == [island[:3] for island in cpgfind.decode("a.fa", "durbin")]
    assert found[-1] == ("1", 0, 600)


@pytest.mark.parametrize("name", ["a.gff3", "a.tsv"])
def test_our_own_output_without_islands_is_no_calls(shell, name):
    shell.run("decode", "rich.fa", "--min-length", 10**6, "-o", name)
    report = shell.run("evaluate", name, "--truth", shell.write("a", CLEAN), "--fasta", "rich.fa")
    assert rows(report)[1][:2] == (name, 0)


@pytest.mark.parametrize("command", ["posterior", "decode --flanks"])
def test_rows_that_tile_the_sequence_are_no_calls(shell, command):
    shell.run(*command.split(), "rich.fa", "-o", "tiles")
    error = shell.fail(
        "evaluate", "tiles", "--truth", shell.write("a", CLEAN), "--fasta", "rich.fa"
    )
    assert "tiles: the intervals cover most of the sequence" in error
