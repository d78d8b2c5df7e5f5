"""`score` says whether each record has an island."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import cpgfind
from cpgfind.core.options import DECODING_METHODS
from tests.helpers import CHR20, POOR, RICH, fasta, rows

RECORDS = {f"r{start}": CHR20[start : start + 5000] for start in range(240_000, 340_000, 5000)} | {
    "none": POOR,
    "gapped": RICH[:28_000] + "N" * 50 + RICH[28_000:],
    "masked": RICH[:28_000] + RICH[28_000:28_150].lower() + RICH[28_150:],
}
METHODS = [method for method in DECODING_METHODS if method != "posterior"]


@pytest.mark.parametrize("mask", [False, True])
def test_the_counts_of_islands_are_those_of_decode(mask):
    sequences = cpgfind.Sequences(RECORDS, mask=mask)
    found = [Counter(i.sequence for i in cpgfind.decode(sequences, method=m)) for m in METHODS]
    counts = {score.sequence: list(score[-4:]) for score in cpgfind.score(sequences)}
    assert counts == {name: [each[name] for each in found] for name in RECORDS}
    assert counts["none"] == [0, 0, 0, 0]


def test_the_composition_is_of_the_known_bases(shell):
    titles, *table = rows(shell.run("score", shell.write("in.fa", fasta(RECORDS))))
    added = "cpg_count gc_fraction observed_expected islands ucsc takai_jones gardiner_garden"
    assert " ".join(titles[5:]) == added
    for row, text in zip(table, map(str.upper, RECORDS.values()), strict=True):
        c, g, cpg, known = *map(text.count, ("C", "G", "CG")), len(text) - text.count("N")
        assert row[5:8] == approx((cpg, (c + g) / known, cpg * known / (c * g)), abs=1e-6)


def test_a_region_picks_a_record_which_is_scored_whole():
    part = cpgfind.Sequences(RECORDS, region="gapped:1-10")
    assert cpgfind.score(part) == [s for s in cpgfind.score(RECORDS) if s.sequence == "gapped"]


def test_a_model_without_islands_or_with_its_bases_in_another_order():
    durbin = cpgfind.load_model("durbin")
    usual = cpgfind.score(RECORDS, durbin)
    reordered = replace(durbin, alphabet="CTAG", emissions=durbin.emissions[:, [1, 3, 0, 2]])
    assert [each[5:] for each in cpgfind.score(RECORDS, reordered)] == [each[5:] for each in usual]
    plain = cpgfind.score(RECORDS, replace(durbin, island=np.zeros(8, bool)))
    assert plain == [each._replace(log_odds_bits_per_base=None, islands=None) for each in usual]


def test_a_bacterium_is_scored_and_has_no_islands(caplog):
    bacterium = "".join(np.random.default_rng(1).choice([*"ACCGGT"], 60_000))
    assert cpgfind.score({"phage": bacterium})[0].islands == 0
    assert "not depleted" in caplog.text


def test_a_set_of_amplicons_is_not_implausible(shell):
    amplicons = {f"a{number}": RICH[27_900:28_900] for number in range(100)}
    outcome = shell.attempt("decode", shell.write("amplicons.fa", fasta(amplicons)))
    assert (len(rows(outcome.output)), outcome.errors) == (100, "")
