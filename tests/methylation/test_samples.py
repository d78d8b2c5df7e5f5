"""Samples with names are kept apart, and files of one name are pooled."""

import json

import numpy as np
import pytest

import cpgfind
from cpgfind.genome import loading
from tests.helpers import RICH, cpgs, rows

TITLES = "methylation", "covered_cpgs", "methylated_reads", "total_reads"


@pytest.fixture
def files(shell):
    for name, methylated in (("low", 1), ("high", 9), ("dose=5", 5)):
        lines = (f"rich\t{at}\t{at + 2}\t{methylated}\t10\n" for at in cpgs(RICH))
        shell.write(name, "".join(lines))


def decode(shell, *given, options=("--format=tsv",)):
    arguments = (f"--methylation={each}" for each in given)
    return shell.attempt("decode", "rich.fa", "--layout=counts", *arguments, *options)


def test_each_sample_has_its_own_columns(shell, files):
    outcome = decode(shell, "liver=low", "tumour.2=high", "dose=5")
    titles, *table = rows(outcome.output)
    assert titles[-12:] == tuple(t + end for end in ("_liver", "_tumour.2", "") for t in TITLES)
    assert table
    for (*row,) in table:
        sites = RICH.count("CG", row[1], row[2] + 1)
        assert row[-12:] == [n for k in (1, 9, 5) for n in (k / 10, sites, k * sites, 10 * sites)]
    assert outcome.errors == ""


@pytest.mark.parametrize("given", [("low", "high"), ("a=low", "a=high")])
def test_files_of_one_name_or_of_none_are_pooled_with_a_word(shell, files, given):
    outcome = decode(shell, *given)
    assert {(row[-4], row[-1] / row[-3]) for row in rows(outcome.output)[1:]} == {(0.5, 20)}
    assert "2 files are pooled as one sample: low, high" in outcome.errors


def test_the_summary_has_a_row_for_each(shell, files):
    decode(shell, "liver=low", "tumour=high", options=("--summary=a.json", "--summary=a.html"))
    summary, page = json.loads(shell.read("a.json")), shell.read("a.html")
    levels = {name: zones["shores"]["level"] for name, zones in summary["samples"].items()}
    assert (levels, summary["methylation"]) == ({"liver": 0.1, "tumour": 0.9}, None)
    assert summary["inputs"]["samples"] == {"liver": ["low"], "tumour": ["high"]}
    assert summary["quantiles"]["methylation_tumour"]["median"] == 0.9
    assert "<th>liver</th><td>10.0%" in page
    assert "methylation in tumour was 90.0% in islands" in page


def test_python_takes_a_mapping_and_the_plot_has_a_colour_for_each(shell, files):
    options = {"methylation": {"liver": "low", "tumour": ["high"]}, "layout": "counts"}
    table = cpgfind.island_table("rich.fa", **options)
    assert (set(table["methylation_liver"]), set(table["methylation_tumour"])) == ({0.1}, {0.9})
    (panel,) = (axes for axes in cpgfind.plot("rich.fa", **options).axes if axes.get_legend())
    assert [text.get_text() for text in panel.get_legend().get_texts()] == ["liver", "tumour"]
    assert [np.nanmax(line.get_ydata()) for line in panel.lines] == [0.1, 0.9]
    assert len({line.get_color() for line in panel.lines}) == 2


def test_a_named_file_is_still_an_input(shell, files, monkeypatch):
    assert "also an input" in decode(shell, "liver=low", options=("-o", "low")).errors
    monkeypatch.setenv("HOME", str(shell.folder))
    assert decode(shell, "liver=~/low").output == decode(shell, "liver=low").output != ""


def test_each_sample_has_fields_of_its_own_in_a_bigbed(shell, files):
    outcome = decode(shell, "day-1=low", "day.1=high", options=("-o", "a.bb"))
    assert (outcome.status, "must differ by more than" in outcome.errors) == (2, True)
    decode(shell, "WT=low", options=("-o", "a.bb"))
    assert b'float methylation_WT; "Methylation WT"' in (shell.folder / "a.bb").read_bytes()


def test_a_missing_file_in_a_folder_is_not_taken_for_a_sample(shell):
    assert "runs/dose=7: No such file" in decode(shell, "runs/dose=7").errors


@pytest.mark.parametrize("name", ["my liver", "a;b", "-a"])
def test_a_name_must_suit_every_format(shell, files, name):
    assert "name must be letters and digits" in decode(shell, f"{name}=low").errors


def test_a_sample_is_summed_over_the_batches(shell, files, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    sequences = "rich.fa", shell.write("later.fa", ">later\nACGT\n")
    summary = cpgfind.summary(sequences, methylation={"liver": "low"}, layout="counts")
    zones = summary["samples"]["liver"].values()
    assert sum(zone["covered_cpgs"] for zone in zones) == RICH.count("CG")
