"""The textbook's numbers."""

import json

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import cpgfind
from tests.helpers import DATA, fasta, make_model, rows

EXAMPLES = json.loads((DATA / "worked_examples.json").read_text())


def as_file(example):
    """The example with a letter for each symbol, and its observations in those letters."""
    alphabet = "abcd"[: len(example["symbols"])]
    fields = {key: example[key] for key in ("states", "start", "transitions", "emissions")}
    text = "".join(alphabet[example["symbols"].index(word)] for word in example["observed"])
    return fields | {"alphabet": alphabet}, text


def names_along(runs):
    return [name for _, start, end, name in runs for _ in range(start, end)]


def test_casino(shell):
    example = EXAMPLES["casino"]
    shell.write("rolls.fa", fasta({"rolls": example["rolls"]}))
    path = names_along(rows(shell.run("decode", "-m", "casino", "--states", "rolls.fa")))
    assert "".join(name[0] for name in path) == example["viterbi"]
    (score,) = cpgfind.score("rolls.fa", "casino")
    assert score.log_likelihood == pytest.approx(example["forward_ln_p"], rel=1e-13)
    assert score.viterbi_log_probability == pytest.approx(example["viterbi_ln_p"], rel=1e-11)
    assert shell.run("score", "-m", "casino", "rolls.fa").splitlines() == [
        "name\tlength\tlog_likelihood\tviterbi_log_probability",
        "rolls\t300\t-516.927712\t-539.494003",
    ]


def check(example, model, text):
    assert names_along(cpgfind.state_path({"days": text}, model)) == example["viterbi"]
    (score,) = cpgfind.score({"days": text}, model)
    assert np.exp(score.log_likelihood) == pytest.approx(example["forward_p"], rel=1e-9)
    assert np.exp(score.viterbi_log_probability) == pytest.approx(example["viterbi_p"], rel=1e-9)


def test_fever(shell):
    fields, text = as_file(EXAMPLES["fever"])
    check(EXAMPLES["fever"], shell.write("fever.yaml", yaml.dump(fields)), text)


def test_weather_as_plain_weights():
    fields, text = as_file(EXAMPLES["weather"])
    check(EXAMPLES["weather"], make_model(**fields), text)


def test_weather_is_refused_as_a_model_file(shell):
    shell.write("weather.yaml", yaml.dump(as_file(EXAMPLES["weather"])[0]))
    error = shell.fail("score", "-m", "weather.yaml", "rich.fa")
    assert "Cloudy sums to 0.875" in error
    assert "Rainy sums to 1.175" in error


def test_cpg_chains():
    example, matrix = EXAMPLES["cpg_chains"], cpgfind.load_model("durbin").matrix
    assert_allclose(matrix[:4, :4] / 0.999, example["plus"], rtol=0.0011)
    assert_allclose(matrix[4:, 4:] / 0.99999, example["minus"], rtol=1e-9)
    assert_allclose(matrix[:4, 4:].sum(axis=1), 1e-3)
    assert_allclose(matrix[4:, :4].sum(axis=1), 1e-5)
    scores = cpgfind.score({a + b: a + b for a in "ACGT" for b in "ACGT"}, "durbin")
    bits = [2 * score.log_odds_bits_per_base for score in scores]
    assert_allclose(bits, np.ravel(example["log_odds_bits"]), atol=0.0075)


def test_the_posterior_finds_loaded_stretches_that_viterbi_misses(shell):
    shell.write("rare.yaml", shell.run("models", "casino").replace("0.95, 0.05", "0.99, 0.01"))
    rare = ["-m", "rare.yaml"]
    shell.run("simulate", *rare, "--length", 10_000, "--labels", "true.bed", "-o", "rolls.fa")
    truth = rows(shell.read("true.bed"))

    def found(*method):
        calls = rows(shell.run("decode", *rare, *method, "rolls.fa"))
        return {t for t in truth if any(c[1] < t[2] and t[1] < c[2] for c in calls)}

    by_viterbi, by_posterior = found(), found("--method", "posterior")
    assert by_viterbi < by_posterior
    assert len(by_posterior) >= 1.5 * len(by_viterbi)
