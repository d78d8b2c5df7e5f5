"""The model of read counts, against scipy and hmmlearn, and the regions that it finds."""

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from numpy.testing import assert_allclose
from scipy.stats import betabinom

import cpgfind
from benchmarks.methylation_files import STYLES, Call
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.symbols import Packer
from cpgfind.methylation import count_model
from cpgfind.methylation.count_model import MAX_DEPTH, METHYLATED, TOTAL, count_symbols
from cpgfind.training.iteration import iterate
from tests.helpers import CHR20, covered, simulated

SHAPES = np.array([(0.6, 12), (3, 4), (14, 1.5)])
MATRIX = np.array([(0.96, 0.02, 0.02), (0.005, 0.99, 0.005), (0.005, 0.005, 0.99)])
EMISSIONS = betabinom.pmf(METHYLATED, TOTAL, SHAPES[:, :1], SHAPES[:, 1:]) / MAX_DEPTH


def oracle(start, matrix, emissions):
    model = CategoricalHMM(3, n_features=len(TOTAL))
    model.startprob_, model.transmat_, model.emissionprob_ = start, matrix, emissions
    return model


def test_each_pair_of_counts_has_its_symbol():
    assert count_symbols(METHYLATED, TOTAL).tolist() == list(range(230))
    deep = count_symbols(np.array([0, 300, 1000]), np.array([21, 1000, 1000]))
    assert (METHYLATED[deep].tolist(), TOTAL[deep].tolist()) == ([0, 6, 20], [20] * 3)


def test_the_emissions_are_beta_binomial():
    for (alpha, beta), expected in zip(SHAPES, EMISSIONS, strict=True):
        ours = count_model.log_beta_binomial(alpha / (alpha + beta), 1 / (alpha + beta + 1))
        assert_allclose(np.exp(ours) / MAX_DEPTH, expected)


@pytest.mark.parametrize("most_fitted", [10**6, 15_000])
def test_the_fit_finds_the_model_that_made_the_counts(monkeypatch, most_fitted):
    monkeypatch.setattr(count_model, "_MOST_FITTED", most_fitted)
    drawn, _ = oracle(np.full(3, 1 / 3), MATRIX, EMISSIONS).sample(30_000, random_state=0)
    packer = Packer({code: code for code in range(230)}, 230)
    packer.add(drawn.astype(np.uint8).tobytes())
    symbols, segments = packer.finish(), np.array([[0, len(drawn)]])
    model = count_model.fit(symbols, segments, 1)
    assert_allclose(model.matrix, MATRIX, atol=0.012)
    assert (abs(model.emissions - EMISSIONS).sum(axis=1) < 0.05).all()

    runs = np.concatenate(list(Engine(model).viterbi(symbols, segments)))
    path = oracle(model.initial, model.matrix, model.emissions).predict(drawn)
    assert (np.repeat(runs[:, 2], runs[:, 1] - runs[:, 0]) == (path == 0)).all()


def regions_of(shell, calls, records, **options):
    return cpgfind.unmethylated(
        shell.write("calls", STYLES["table"].text(calls)), records, **options
    )


@pytest.mark.parametrize("surroundings", [0.85, 0.45], ids=["methylated", "partly methylated"])
def test_planted_regions_are_found(shell, surroundings):
    planted, records = [(258_000, 260_500), (277_500, 279_500)], {"c": CHR20[:400_000]}

    def level(name, position):
        if any(start <= position < end for start, end in planted):
            return 0.03
        return surroundings if position > 200_000 else 0.85

    calls = covered(simulated(records, level))
    regions = regions_of(shell, calls, records)
    assert len(regions) == len(planted)
    for region, (start, end) in zip(regions, planted, strict=True):
        inside = [call.position for call in calls if start <= call.position < end]
        found = [call.position for call in calls if region.start <= call.position < region.end]
        assert region == ("c", found[0], found[-1] + 2, len(found))
        assert len(set(found) ^ set(inside)) <= 2


BLOCK = "ACGT" * 25


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ({"a": BLOCK + "A" * 496 + BLOCK}, [("a", 1, 695, 50)]),
        ({"a": BLOCK + "A" * 497 + BLOCK}, [("a", 1, 99, 25), ("a", 598, 696, 25)]),
        ({"a": BLOCK + "N" * 10 + BLOCK}, [("a", 1, 99, 25), ("a", 111, 209, 25)]),
        ({"a": BLOCK, "b": BLOCK}, [("a", 1, 99, 25), ("b", 1, 99, 25)]),
    ],
    ids=["near", "far", "gap", "records"],
)
def test_what_ends_a_region(shell, caplog, records, expected):
    assert regions_of(shell, simulated(records, lambda *_: 0.01), records) == expected
    assert "the regions hold 100% of the CpGs" in caplog.text


def test_cpgs_without_reads_are_missing(shell):
    records = {"a": BLOCK * 8}
    calls = [Call("a", at, ".", 0, 0 if 100 < at < 700 else 9) for at in range(1, 800, 4)]
    assert regions_of(shell, calls, records) == [("a", 1, 99, 25), ("a", 701, 799, 25)]
    assert len(regions_of(shell, calls, records, min_cpgs=25)) == 2
    assert regions_of(shell, calls, records, min_cpgs=26) == []


def test_a_methylated_sample_has_no_regions(shell, caplog):
    records = {"c": CHR20[200_000:300_000]}
    calls = simulated(records, lambda name, position: 0.6 if position < 50_000 else 0.9)
    assert regions_of(shell, calls, records) == []
    assert "no unmethylated region" in caplog.text


@pytest.mark.parametrize("seed", range(8))
def test_the_likelihood_never_falls(monkeypatch, seed):
    """Few sites, in short chains, are where the start and the pseudocounts weigh most."""
    random, accounts = np.random.default_rng(seed), []
    levels = np.repeat(random.choice([0.05, 0.85], 12, p=[0.2, 0.8]), 25)
    total = random.integers(1, 25, len(levels))
    packer = Packer({code: code for code in range(len(TOTAL))}, len(TOTAL))
    packer.add(count_symbols(random.binomial(total, levels), total).tobytes())

    def recording(*arguments, **options):
        accounts.append(iterate(*arguments, **options | {"tolerance": 0, "iterations": 25}))
        return accounts[0]

    monkeypatch.setattr(count_model, "iterate", recording)
    bounds = np.arange(0, 301, [300, 30][seed % 2])
    count_model.fit(packer.finish(), np.column_stack((bounds[:-1], bounds[1:])), 1)
    assert np.diff(accounts[0][1]["log_likelihoods"]).min() > -1e-9


@pytest.mark.parametrize("state", range(3))
def test_the_best_level_and_dispersion_are_found(state):
    alpha, beta = SHAPES[state]
    found = count_model._most_likely(count_model.STATES[state], 10**6 * EMISSIONS[state])
    assert_allclose(found, [alpha / (alpha + beta), 1 / (alpha + beta + 1)], rtol=1e-3)
