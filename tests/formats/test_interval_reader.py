"""Label files as people bring them."""

import gzip

import pytest

from cpgfind.formats.interval_reader import read_labels
from tests.helpers import POOR, RICH, fasta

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
    "semicolons": CLEAN.replace("\t", ";"),
    "numbers": "rich\t9,000\t1e+04\nrich\t27000.0\t3e+04\n",
    "ucsc": "#bin\tchrom\tchromStart\n585\trich\t9000\t10000\tCpG: 32\t1000\n"
    "585\trich\t27000\t30000\tCpG: 90\t3000\n",
    "ucsc_without_bin": "rich\t9000\t10000\tCpG: 32\t1000\nrich\t27000\t30000\tCpG: 90\t3000\n",
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_variant_gives_the_model_of_the_clean_file(shell, name):
    expected = shell.run(*COUNT, shell.write("clean.bed", CLEAN), "rich.fa")
    assert shell.run(*COUNT, shell.write(name, SAME_AS_CLEAN[name]), "rich.fa") == expected


@pytest.mark.parametrize(
    ("line", "sequence"),
    [
        ("20\t100\t200\t300\t400", "20"),
        ("585\t20\t100\t200\tCpG: 32", "20"),
        ("20\t100\t200\tCpG: 32\t100", "20"),
        ("585 chr1 100 200 CpG: 32", "chr1"),
        ("track 100 200", "track"),
        ("a,b,c\t100\t200", "a,b,c"),
    ],
)
def test_a_first_field_is_a_name_unless_the_rest_says_otherwise(shell, line, sequence):
    labels = read_labels(shell.write("a.bed", line))
    assert (labels.sequences, labels.intervals.tolist()) == ([sequence], [[100, 200]])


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
        ("rich\t1\n", "expected a sequence name"),
        (CLEAN + "rich\tx\ty\n", "line 3"),
        ("start\tend\tchrom\n1\t5\trich\n", "columns must begin"),
        (CLEAN.encode("utf-16"), "UTF-16"),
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
