"""Duration models, and the simulation that shows their lengths."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import cpgfind
from cpgfind.hmm.graph import Graph
from cpgfind.hmm.topology import topology_of
from tests.helpers import make_model, rows


@pytest.mark.parametrize(
    ("request_", "law"),
    [
        ("geometric --mean 12", stats.geom(1 / 12)),
        ("minimum --shortest 10 --mean 15", stats.geom(1 / 6, loc=9)),
        ("range --shortest 5 --longest 20", stats.randint(5, 21)),
        ("range --shortest 7 --longest 7", stats.randint(7, 8)),
        ("negative-binomial --stages 4 --mean 20", stats.nbinom(4, 0.2, loc=4)),
    ],
)
def test_simulated_lengths_follow_the_distribution(shell, request_, law):
    durbin = cpgfind.load_model("durbin")
    matrix = durbin.matrix
    matrix[4:] = np.hstack((matrix[4:, :4] * 1e4, matrix[4:, 4:] * 0.9))
    cpgfind.save_model(
        make_model(matrix, durbin.emissions, "ACGT", durbin.states, durbin.island), "a"
    )
    shell.run("duration", *request_.split(), "-m", "a", "-o", "b")
    shell.run("simulate", "-m", "b", "--length", 600_000, "--labels", "c", "-o", "d")
    lengths = np.array([end - start for _, start, end, _ in rows(shell.read("c"))[1:-1]])
    assert len(lengths) > 15_000
    assert law.pmf(lengths).all()
    grid = np.arange(100)
    assert_allclose((lengths[:, None] <= grid).mean(axis=0), law.cdf(grid), atol=0.013)


def test_the_chain_keeps_the_bases_and_costs_only_its_transitions():
    durbin = cpgfind.load_model("durbin")
    same = cpgfind.with_duration(durbin, "geometric", mean=1000)
    assert_allclose(same.matrix, durbin.matrix, rtol=1e-9)
    entries = [
        len(topology_of(Graph(model, best=False), unknown=True).entry_edges)
        for n in (100, 400)
        for model in [cpgfind.with_duration(durbin, "minimum", shortest=n, mean=1000)]
    ]
    assert entries[1] < 4.1 * entries[0]


def test_decoded_islands_keep_to_the_range(shell):
    shell.run("duration", "range", "-m", "durbin", "--shortest", 150, "--longest", 300, "-o", "a")
    lengths = [island.end - island.start for island in cpgfind.decode("rich.fa", "a", min_length=1)]
    assert 150 <= min(lengths) < max(lengths) <= 300


def test_a_chain_past_the_limit_is_refused(shell):
    assert "50,000 states" in shell.fail("duration", "range", "--shortest", 1, "--longest", 20_000)


def test_simulated_labels_are_the_true_states(shell):
    simulate = ["simulate", "-m", "durbin", "--length", 200_000, "-n", 2, "--seed", 5]
    text = shell.run(*simulate, "--labels", "a.bed", "--states")
    assert text == shell.run(*simulate) != shell.run(*simulate[:-1], 6)
    sequences, runs = cpgfind.simulate("durbin", length=200_000, count=2, seed=5, states=True)
    assert runs == rows(shell.read("a.bed"))
    assert "".join(run.name[0] * (run.end - run.start) for run in runs) == "".join(
        sequences.values()
    )
    assert text.replace("\n", "") == "".join(f">{name}{bases}" for name, bases in sequences.items())


def test_a_model_with_an_end_sets_its_own_lengths():
    model = make_model([[0.9]], [[1.0]], "a", end=[0.1])
    lengths = list(map(len, cpgfind.simulate(model, count=30_000)[0].values()))
    assert (len(lengths), min(lengths)) == (30_000, 1)
    assert np.mean(lengths) == pytest.approx(10, abs=0.2)
    assert set(cpgfind.simulate(replace(model, end=None), length=3, count=5)[0].values()) == {"aaa"}
