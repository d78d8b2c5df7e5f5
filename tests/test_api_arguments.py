"""What Python programs pass for sequences and intervals."""

import io

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import cpgfind
from tests.helpers import RICH, fasta, rows

RECORD = SeqRecord(Seq(RICH), "rich")


def test_records_are_sequences(shell):
    expected = cpgfind.decode("rich.fa")
    assert expected
    for source in (RECORD, [RECORD], SeqIO.parse("rich.fa", "fasta"), {"rich": RECORD}):
        assert cpgfind.decode(source) == expected
    assert len(cpgfind.decode(SeqRecord(Seq(RICH)))) == len(expected)
    twice = cpgfind.Sequences(SeqIO.parse("rich.fa", "fasta"))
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
