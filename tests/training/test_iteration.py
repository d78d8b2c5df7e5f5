"""Baum-Welch says so if its likelihood fell."""

import pytest

import cpgfind


@pytest.mark.parametrize(("pseudocount", "falls"), [(0, False), (10_000, True)])
def test_a_fall_in_the_likelihood_is_reported(caplog, pseudocount, falls):
    rolls, _ = cpgfind.simulate("casino", length=5000, seed=1)
    model = cpgfind.train(rolls, model="casino", pseudocount=pseudocount, iterations=5)
    scores = model.training["log_likelihoods"]
    assert (scores != sorted(scores)) == falls
    assert ("the log-likelihood fell, most of all at iteration 2" in caplog.text) == falls
