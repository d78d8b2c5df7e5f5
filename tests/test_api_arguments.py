"""What Python programs pass for sequences and intervals."""

import io
import json

import numpy as np
import pandas
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import cpgfind
from tests.helpers import CASES, RICH, fasta, rows

RECORD = SeqRecord(Seq(RICH), "rich")


def test_records_are_sequences(shell):
    def parsed():
        return SeqIO.parse(io.StringIO(shell.read("rich.fa")), "fasta")

    expected = cpgfind.decode("rich.fa")
    assert expected
    for source in (RECORD, [RECORD], parsed(), {"rich": RECORD}):
        assert cpgfind.decode(source) == expected
    assert len(cpgfind.decode(SeqRecord(Seq(RICH)))) == len(expected)
    twice = cpgfind.Sequences(parsed())
    assert cpgfind.decode(twice) == cpgfind.decode(twice) == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        *(
            (source, "pass a path, a SeqRecord")
            for source in (Seq(RICH), RICH, [Seq(RICH)], b"ACGT", None, 5, [RECORD, "rich.fa"])
        ),
        (io.StringIO(">a\nACGT\n"), "pass a path"),
        (iter([]), "used already"),
        ([RECORD, RECORD], "two records are named rich"),
        ({"a": 5}, "must hold letters"),
        ({"a": Seq(None, 5)}, "must hold letters"),
        ({1: "ACGT"}, "not one word"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_anything_else_is_told_what_to_pass(source, cause):
    with pytest.raises(cpgfind.CpgfindError, match=cause) as caught:
        cpgfind.decode(source)
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize(
    "calls",
    [
        [["1", 0, 10]],
        (("1", 0.0, 10.0, "x"),),
        np.array([[1, 0, 10]]),
        zip(["1"], [0], [10], strict=True),
        [[["1", 0, 10]]],
        [(("1", 0, 10),)],
    ],
)
def test_intervals_may_be_any_rows(calls):
    (accuracy,) = cpgfind.evaluate(calls, [["1", 0, 20]], {"1": RICH})
    assert accuracy.base == (1, 0.5)


@pytest.mark.parametrize("truth", [[("a", 5)], [("a", "0", "9")], [("a", 0, 9.5)], ("a", 0, 9), 7])
def test_a_row_that_is_no_interval_is_an_error(truth):
    with pytest.raises(cpgfind.CpgfindError, match="the intervals: "):
        cpgfind.evaluate([], truth, {"a": RICH})


@pytest.mark.parametrize(
    ("letters", "options"), [("123456", []), ("HT", []), ("abc", ["-m", "abc.yaml"])]
)
def test_other_alphabets_are_evaluated_by_base_and_region(shell, letters, options):
    shell.write(
        "abc.yaml", "{states: [s], alphabet: abc, transitions: {s: [1]}, emissions: {s: [1, 0, 0]}}"
    )
    shell.write("a.fa", fasta({"a": letters * 50}))
    shell.write("calls", "a\t0\t10\n")
    shell.write("truth", "a\t0\t30\n")
    (_, figures) = rows(
        shell.run("evaluate", "calls", "--truth", "truth", "--fasta", "a.fa", *options)
    )
    assert figures[2:] == (1, 0.3333, 0.5, "NA", "NA", "NA", 1, 1, 1, 0.75)


@pytest.mark.parametrize(
    "call",
    [
        lambda: cpgfind.Sequences("rich.fa", region=("rich", 0, 8000)),
        lambda: cpgfind.sample("rich.fa", seed=None),
        lambda: cpgfind.simulate(seed=None),
        lambda: cpgfind.decode("rich.fa", min_length="200"),
        lambda: cpgfind.unmethylated(CASES / "truth.counts", {}),
        lambda: cpgfind.load_model({}),
        lambda: cpgfind.decode("rich.fa", method=None),
        lambda: cpgfind.island_table("rich.fa", genes=[("rich", 1, 9)]),
        lambda: cpgfind.island_table("rich.fa", methylation=pandas.DataFrame({"a": [1]})),
        lambda: cpgfind.island_table("rich.fa", methylation=[5]),
        lambda: cpgfind.island_table("rich.fa", layout="counts"),
        lambda: cpgfind.evaluate({"a": [1], "b": [2], "c": [3]}, [("rich", 1, 9)], "rich.fa"),
    ],
)
def test_a_wrong_kind_of_argument_is_our_error(shell, call):
    with pytest.raises(cpgfind.CpgfindError):
        call()


def test_intervals_may_be_a_data_frame(shell):
    islands = cpgfind.decode("rich.fa")
    frame = pandas.DataFrame(cpgfind.island_table("rich.fa"))
    shuffled = frame[frame.columns[::-1]].rename(columns={"chrom": "Chromosome"})
    frames = [frame, shuffled, pandas.DataFrame(map(list, islands)), dict(frame)]
    assert [each.mean_f1 for each in cpgfind.evaluate(frames, shuffled, "rich.fa")] == [1] * 4
    granges = frame[["chrom", "end"]].assign(
        gene_start=5, start=frame.start + 1, width=frame.length
    )
    assert cpgfind.evaluate(granges, frame, "rich.fa")[0].mean_f1 == 1
    assert cpgfind.evaluate(frame[1:], frame, "rich.fa")[0].region.recall < 1
    models = [cpgfind.train("rich.fa", labels, method="counts") for labels in (frame, islands)]
    assert np.array_equal(*(model.matrix for model in models))


def test_the_table_and_the_summary_are_those_of_the_command(shell):
    genes = shell.write("genes.bed", "chrX\t5500\t9000\tA\t0\t+\n")
    files = {"genes": genes, "methylation": CASES / "two.counts.tsv"}
    options = [f"--{name}={path}" for name, path in files.items()]
    shell.run("decode", CASES / "two.fa", *options, "--merge=5", "-oa.tsv", "--summary=a.json")
    table = pandas.DataFrame(cpgfind.island_table(CASES / "two.fa", merge=5, **files))
    written = pandas.read_table("a.tsv", true_values=["yes"], false_values=["no"])
    assert table["gene"].isna().tolist() == [False, True]
    pandas.testing.assert_frame_equal(
        table.fillna("none"), written.fillna("none"), atol=1e-3, check_dtype=False
    )
    assert cpgfind.summary(CASES / "two.fa", merge=5, **files) == json.loads(shell.read("a.json"))


def test_a_table_without_islands_still_has_its_columns():
    table = cpgfind.island_table({"a": "ATAT"}, cpgfind.load_model("durbin"))
    assert (list(table)[:4], len(pandas.DataFrame(table))) == (
        ["chrom", "start", "end", "length"],
        0,
    )
    assert cpgfind.summary({"a": "ATAT"}, cpgfind.load_model("durbin"))["islands"] == 0


def test_the_figure_has_a_panel_for_each_track():
    part = cpgfind.Sequences({"a": "ACGT", "rich": RICH}, region="rich:8001-12000")
    plain = cpgfind.plot({"a": "ACGT", "rich": RICH}, region="rich:8001-12000")
    assert (plain.axes[0].get_title("left"), plain.axes[0].get_xlim()) == (
        "rich:8,001-12,000",
        (8000, 12_000),
    )
    assert len(cpgfind.plot(part, tracks=[("rich", 9000, 9500)]).axes) == len(plain.axes) + 1


@pytest.mark.parametrize(
    "name",
    ["decode", "flanks", "state_path", "sample", "score", "summary", "island_table", "posterior"],
)
def test_a_function_takes_the_region_as_its_command_does(name):
    function, genome, region = getattr(cpgfind, name), {"a": RICH, "b": RICH}, "b:9001-12000"
    results = function(genome, region=region), function(cpgfind.Sequences(genome, region=region))
    given, wrapped, whole = (
        repr(list(each) if name == "posterior" else each) for each in (*results, function(genome))
    )
    assert given == wrapped != whole
