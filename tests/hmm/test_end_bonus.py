"""An island that the end of a record cuts off gains the model's bonus, and no other does."""

from dataclasses import replace

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Floors
from tests.helpers import CHR20, POOR, batch_of, random_cpg_model
from tests.oracles import Listing

PLAIN = replace(cpgfind.load_model("mammal"), end_bonus=1)
MIDDLES = {
    f"{call.start}+{at}": CHR20[at : at + 200]
    for call in cpgfind.decode({"a": CHR20})
    for at in range(call.start + 300, call.end - 500, 100)
}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("first", "last"), [(0, 7), (1, 7), (0, 6), (1, 6), (0, 1)])
def test_paths_are_weighed_as_a_listing_weighs_them(seed, first, last):
    random = np.random.default_rng(seed)
    model = replace(random_cpg_model(random), floors=Floors(gc=0.01), end_bonus=30)
    text = "".join(random.choice(list("ACGT"), 7))
    listing, batch = Listing(model, text[first:last]), batch_of(text, model)
    textbook = np.log(listing.likelihood)
    ends = [0] * (first == 0) + [-1] * (last == 7)
    listing.paths = [(p, w * 30 ** model.island[list(p)][ends].sum()) for p, w in listing.paths]
    listing.likelihood = sum(weight for _, weight in listing.paths)

    engine, segment = Engine(model), np.array([[first, last]]) + batch.records[0, 0]
    (values,) = engine.posterior(batch.symbols, segment, lambda _, values: values)
    assert_allclose(values, listing.posterior())
    (runs,) = engine.viterbi(batch.symbols, segment)
    best = model.island[list(listing.best()[1][0])]
    assert np.repeat(runs[:, 2], runs[:, 1] - runs[:, 0]).tolist() == best.tolist()
    assert_allclose(engine.log_likelihood(batch.symbols, segment), textbook)


def test_more_pieces_of_islands_are_called():
    assert len(cpgfind.decode(MIDDLES)) > len(cpgfind.decode(MIDDLES, PLAIN)) + 10
    with_unknown = {name: text[:1] + "N" + text[2:] for name, text in MIDDLES.items()}
    assert len(cpgfind.decode(with_unknown)) > len(cpgfind.decode(with_unknown, PLAIN)) + 10


def test_both_ends_gain_alike():
    counts = []
    for turned in (str, reverse_complement):
        records = {name: turned(POOR[:800] + text) for name, text in MIDDLES.items()}
        counts.append([len(cpgfind.decode(records, m, min_length=50)) for m in (PLAIN, "mammal")])
    assert counts[0][1] > counts[0][0] + 10
    assert_allclose(*counts, atol=5)


@pytest.mark.parametrize("flank", [POOR, "N" * 10], ids=["background", "gap"])
def test_no_other_edge_gains(flank):
    records = {name: flank + text + flank for name, text in MIDDLES.items()}
    assert cpgfind.decode(records) == cpgfind.decode(records, PLAIN) != []


def test_without_floors_there_is_no_bonus():
    off = {"min_cpg": 0, "min_gc": 0}
    assert cpgfind.decode(MIDDLES, **off) == cpgfind.decode(MIDDLES, PLAIN, **off)
