"""The engine against a listing of every path, and against hmmlearn."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.analysis.paths import state_engine
from cpgfind.errors import ImpossibleSequenceError
from cpgfind.hmm import step_tables
from cpgfind.hmm.chains import spelled
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.step_tables import StepTables
from tests.helpers import (
    CHR20,
    POOR,
    RICH,
    batch_of,
    make_model,
    normalised,
    random_cpg_model,
    random_model,
)
from tests.oracles import Listing, hmmlearn_twin


def states_of(parts):
    runs = np.concatenate(list(parts))
    return np.repeat(runs[:, 2], runs[:, 1] - runs[:, 0])


def posterior_of(engine, data, negligible=0):
    return np.concatenate(list(engine.posterior(*data, lambda _, values: values, None, negligible)))


def prepared(model, text):
    batch = batch_of(text, model)
    return batch.symbols, batch.segments


def small_case(seed):
    random = np.random.default_rng(seed)
    emitting, silent = random.integers(1, 4), random.integers(3) * (seed % 2)
    alphabet = ["ab", "abc", "abcde"][seed % 3]
    model = random_model(random, emitting, silent, end=seed % 4 > 1, alphabet=alphabet)
    length = random.integers(1, 5 if silent else 9)
    return model, "".join(random.choice(list(alphabet), length))


@pytest.mark.parametrize("seed", range(240))
def test_small_models_match_every_path(seed, shrink):
    shrink([1, 3, 4096][seed // 4 % 3])
    model, text = small_case(seed)
    listing, data, engine = Listing(model, text), prepared(model, text), Engine(model)
    if not listing.paths:
        posterior = partial(engine.posterior, summarise=lambda *_: None)
        for algorithm in (engine.log_likelihood, engine.viterbi, engine.expected_counts, posterior):
            with pytest.raises(ImpossibleSequenceError):
                list(algorithm(*data))
        return
    top, best_paths = listing.best()
    assert engine.viterbi_score(*data) == pytest.approx(np.log(top), abs=1e-9)
    assert tuple(states_of(state_engine(model, 1).viterbi(*data))) in map(
        listing.visible, best_paths
    )
    assert engine.log_likelihood(*data) == pytest.approx(np.log(listing.likelihood), abs=1e-12)
    assert_allclose(posterior_of(engine, data), listing.posterior(), atol=1e-12)
    for ours, expected in zip(engine.expected_counts(*data)[0], listing.counts(), strict=True):
        assert_allclose(ours, expected, atol=1e-12)
    ours = engine.viterbi_counts(*data)[0]
    assert any(all(map(np.allclose, ours, listing.counts([(path, 1)]))) for path in best_paths)


@pytest.mark.parametrize("seed", range(40))
def test_sampled_paths_follow_the_posterior(seed, shrink):
    shrink([2, 4096][seed // 4 % 2], task_cells=10_000)
    model, _ = small_case(seed)
    # The model's own output is sure to have a path.
    (text,) = cpgfind.simulate(model, length=4 if model.silent.any() else 8, seed=seed)[0].values()
    if not (expected := Listing(model, text).distribution()):
        assert model.end is not None
        return
    draws, (symbols, segments) = 20_000, prepared(model, text)
    seeds = np.arange(draws, dtype=np.uint64)[:, None]
    paths = states_of(state_engine(model, 2).sample(symbols, segments.repeat(draws, 0), seeds))
    seen = Counter(map(tuple, paths.reshape(draws, -1).tolist()))
    assert set(seen) <= set(expected)
    for path, share in expected.items():
        assert abs(seen[path] - draws * share) < 5 * np.sqrt(draws * share) + 4


def test_sampled_islands_average_to_the_posterior():
    """Long steady stretches take the stride shortcut, which short sequences never reach."""
    text, draws = {"rich": RICH[8000:12000]}, 4000
    cover = np.zeros(4000)
    for path in cpgfind.sample(text, "durbin", count=draws, seed=3):
        for run in path:
            cover[run.start : run.end] += 1 / draws
    assert_allclose(cover, next(cpgfind.posterior(text, "durbin"))[1], atol=0.035)


@pytest.mark.parametrize("seed", range(40))
def test_unknown_bases_are_summed_over(seed, shrink):
    shrink([2, 4096][seed % 2])
    random = np.random.default_rng(seed)
    model = random_cpg_model(random, order=1 + seed // 2 % 2)
    letters = random.choice(list("ACGT"), 7)
    letters[random.integers(7, size=2)] = "N"
    text = "".join(letters)
    listing, data, engine = Listing(model, text), prepared(model, text), Engine(model)
    assert engine.log_likelihood(*data) == pytest.approx(np.log(listing.likelihood))
    assert_allclose(posterior_of(engine, data), listing.posterior(), atol=1e-12)
    for ours, expected in zip(engine.expected_counts(*data)[0], listing.counts(), strict=True):
        assert_allclose(ours, expected, atol=1e-12)
    assert engine.viterbi_score(*data) == pytest.approx(np.log(listing.best()[0]))


def test_an_unknown_base_does_not_hide_that_a_sequence_is_impossible():
    cycle = np.kron(np.full((2, 2), 0.5), np.roll(np.eye(4), 1, axis=1))
    model = make_model(cycle, np.tile(np.eye(4), (2, 1)), "ACGT", island=np.arange(8) < 4)
    assert len(cpgfind.state_path({"a": "ACNTA"}, model)) == 5
    with pytest.raises(cpgfind.CpgfindError, match="position 4"):
        cpgfind.state_path({"a": "ACNAC"}, model)


@pytest.mark.parametrize("seed", range(36))
def test_the_best_path_chooses_only_a_class_at_unknown_bases(seed, shrink):
    shrink([2, 4096][seed % 2])
    random, classes, order = np.random.default_rng(seed), 2 + seed % 3, 1 + seed // 18
    model = random_cpg_model(random, order, classes)
    known = "".join(random.choice(list("ACGT"), order))
    text = known + "".join(random.choice(list("ACGTN"), 4)) + "NA"
    contexts, matrix = 4**order, model.matrix
    # For each position, the contexts that the bases up to it allow.
    options = [
        [n for n, word in enumerate(spelled(order)) if re.fullmatch(pattern, word)]
        for end in range(len(text))
        for pattern in [("N" * order + text)[end + 1 : end + 1 + order].replace("N", ".")]
    ]

    def block(position, source, target):
        rows, columns = (
            contexts * kind + np.array(options[place])
            for kind, place in ((source, position - 1), (target, position))
        )
        return matrix[np.ix_(rows, columns)]

    # Before the start there are no bases to sum out, so the best context stands for them.
    scores = np.array([model.start[contexts * c + np.array(options[0])] for c in range(classes)])
    paths = [(c,) for c in range(classes)]
    if order == 2:
        ways = [
            [(scores[c][:, None] * block(1, c, d)).max() for c in range(classes)]
            for d in range(classes)
        ]
        scores, paths = np.max(ways, axis=1), [(c, d) for d, c in enumerate(np.argmax(ways, 1))]
    scores = scores.ravel()
    for position in range(order, len(text)):
        ways = [
            [scores[c] * block(position, c, d).sum(axis=1).mean() for c in range(classes)]
            for d in range(classes)
        ]
        scores = np.max(ways, axis=1)
        paths = [(*paths[c], d) for d, c in enumerate(np.argmax(ways, axis=1))]
    ours = states_of(state_engine(model, 1).viterbi(*prepared(model, text))) // contexts
    assert tuple(ours) == paths[scores.argmax()]


@pytest.mark.parametrize("order", range(1, 6))
@pytest.mark.parametrize("classes", [2, 3, 4])
def test_chains_of_every_shape_stay_narrow_and_match_hmmlearn(classes, order):
    """hmmlearn gets N as a fifth symbol that every state emits alike, at half the weight."""
    random = np.random.default_rng(order)
    model, length = random_cpg_model(random, order, classes), [400, 300, 100, 24, 11][order - 1]
    clean = RICH[9000 : 9000 + length]
    holed = clean[:7] + "NN" + clean[9:]
    tables = StepTables(model, model.island.astype(int), best=True, unknown=False)
    assert (tables.topology.width, tables.topology.order) == (classes, order)
    assert tables.span >= 1

    emissions = np.column_stack((model.emissions, np.ones(model.size))) / 2
    twin, _ = hmmlearn_twin(replace(model, alphabet="ACGTN", emissions=emissions), "")
    twin.implementation, engine = "scaling", Engine(model)
    for text in (clean, holed):
        observed, data = np.array([["ACGTN".index(x)] for x in text]), prepared(model, text)
        likelihood, posterior = twin.score_samples(observed)
        assert engine.log_likelihood(*data) == pytest.approx(likelihood + length * np.log(2))
        assert_allclose(posterior_of(engine, data), posterior[:, model.island].sum(1), atol=1e-10)
        score, path = twin.decode(observed)
        assert engine.viterbi_score(*data) == pytest.approx(score + length * np.log(2))
        if text == clean:
            assert np.array_equal(states_of(state_engine(model, 1).viterbi(*data)), path)


@pytest.mark.parametrize("name", ["mammal", "human", "durbin"])
def test_many_short_runs_of_n_make_no_island(name):
    holed = "".join(POOR[start : start + 11] + "N" * 9 for start in range(0, 3000, 20))
    assert (
        cpgfind.decode(
            {"a": holed, "b": "NA" + holed}, replace(cpgfind.load_model(name), floors=None)
        )
        == []
    )


def real_case(kind, seed):
    random = np.random.default_rng(seed)
    if kind == "dense":
        return random_model(random, 16, alphabet="ACGT", zeros=0), RICH[:3000]
    if kind == "sparse":
        model = random_model(random, 40, alphabet="ACGT", zeros=0.9)
        return model, cpgfind.simulate(model, length=3000)[0]["sequence_1"]
    if kind == "three classes":
        return random_cpg_model(random, 2, classes=3), RICH[:6000]
    if kind == "duration":
        return cpgfind.with_duration(random_cpg_model(random), "range", shortest=3, longest=9), POOR
    return random_cpg_model(random, kind), RICH[: {1: 20_000, 2: 6000, 4: 300}[kind]]


@pytest.mark.parametrize("kind", [1, 2, 4, "dense", "sparse", "duration", "three classes"])
@pytest.mark.parametrize("seed", range(2))
def test_long_sequences_match_hmmlearn(kind, seed):
    model, text = real_case(kind, seed)
    twin, observed = hmmlearn_twin(model, text, n_iter=1, implementation="scaling")
    data, engine = prepared(model, text), Engine(model, threads=2)
    score, path = twin.decode(observed)
    assert engine.viterbi_score(*data) == pytest.approx(score, rel=1e-10)
    ours = states_of(state_engine(model, 1).viterbi(*data))
    # Equal scores allow for two paths that tie.
    steps = np.log(model.matrix[ours[:-1], ours[1:]]).sum() + np.log(model.initial[ours[0]])
    assert steps + np.log(model.emissions[ours, observed[:, 0]]).sum() == pytest.approx(
        score, 1e-12
    )
    assert kind == "duration" or (ours != path).mean() < 0.01
    assert np.array_equal(states_of(engine.viterbi(*data)), model.island[ours])
    assert engine.log_likelihood(*data) == pytest.approx(twin.score(observed), rel=1e-12)
    expected = twin.predict_proba(observed)[:, model.island].sum(axis=1)
    assert_allclose(posterior_of(engine, data), expected, atol=1e-10)

    options = {"update": "all", "iterations": 1, "pseudocount": 0}
    trained = cpgfind.train({"test": text}, model=model, **options)
    twin.fit(observed)
    visited = twin.transmat_.sum(axis=1) > 0
    assert_allclose(trained.matrix[visited], twin.transmat_[visited], atol=1e-9)
    assert_allclose(trained.emissions[visited], twin.emissionprob_[visited], atol=1e-9)
    assert_allclose(trained.start, twin.startprob_, atol=1e-9)


@pytest.mark.parametrize("name", ["human", "durbin"])
def test_hmmlearn_finds_the_same_islands(name):
    model, text = cpgfind.load_model(name), CHR20[240_000:340_000]
    twin, observed = hmmlearn_twin(model, text)
    ours = states_of(Engine(model).viterbi(*prepared(model, text)))
    assert ours.any()
    assert np.array_equal(ours, model.island[twin.decode(observed)[1]])


@pytest.mark.parametrize("name", ["human", "mammal"])
@pytest.mark.parametrize(("length", "threads"), [(7, 1), (64, 3), (1001, 2)])
def test_results_do_not_depend_on_blocks_or_threads(name, length, threads, shrink):
    model = cpgfind.load_model(name)
    text = RICH[:9000] + "NNN" + RICH[9000:20_000] + "N" * 30 + "ANNC" + RICH[20_000:]
    data = prepared(model, text)

    def results(engine):
        every_state = state_engine(model, engine.threads)
        paths = [np.concatenate(list(each.viterbi(*data))) for each in (engine, every_state)]
        close = posterior_of(engine, data), *engine.expected_counts(*data)[0]
        return [*paths, engine.viterbi_score(*data), *engine.viterbi_counts(*data)[0]], close

    usual = results(Engine(model))
    shrink(length)
    other = results(Engine(model, threads))
    assert all(map(np.array_equal, usual[0], other[0]))
    for ours, expected in zip(other[1], usual[1], strict=True):
        assert_allclose(ours, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("size", [2, 3, 5, 16, 17])
@pytest.mark.parametrize("alphabet", ["ab", "abcde"])
@pytest.mark.parametrize("has_ties", [False, True])
def test_strides_give_the_path_that_single_steps_give(size, alphabet, has_ties, monkeypatch):
    random = np.random.default_rng(size)
    model = random_model(random, size, alphabet=alphabet, zeros=0)
    if has_ties:
        # Every row holds the same few numbers, so many paths score exactly alike.
        shuffled = partial(random.permuted, axis=1)
        tables = (np.tile(1.0 + np.arange(n) % 2, (size, 1)) for n in (size, len(alphabet)))
        model = make_model(*(normalised(shuffled(table)) for table in tables), alphabet)
    data = prepared(model, "".join(random.choice(list(alphabet), 30_000)))
    by_strides = states_of(state_engine(model, 2).viterbi(*data))
    monkeypatch.setattr(step_tables, "_STRIDE_TABLE_BYTES", 0)
    assert (by_strides == states_of(state_engine(model, 1).viterbi(*data))).all()


@pytest.mark.parametrize("negligible", [1e-6, 5e-4, 0.5])
@pytest.mark.parametrize("name", ["durbin", "mammal"])
def test_only_negligible_probabilities_are_skipped(name, negligible):
    model = cpgfind.load_model(name)
    data = prepared(model, RICH)
    exact, quick = (posterior_of(Engine(model), data, limit) for limit in (0, negligible))
    assert_allclose(quick[quick > 0], exact[quick > 0], rtol=1e-9)
    assert (exact[quick == 0] < negligible).all()
    assert negligible < 1e-5 or (quick == 0).any()


def test_a_state_that_falls_far_behind_can_still_win():
    """With no way between the states, scaled probabilities would underflow and lose one."""
    model = make_model(np.eye(2), [[0.9, 0.1], [0.1, 0.9]], "ab", start=[0.5, 0.5])
    data = prepared(model, "a" * 2001 + "b" * 2000)
    expected = np.log(0.5) + 2000 * np.log(0.09)
    assert Engine(model).log_likelihood(*data) == pytest.approx(expected, rel=1e-12)
    assert_allclose(posterior_of(Engine(model), data), 0.9, rtol=1e-8)


@pytest.mark.parametrize("rate", [1e-4, 1e-12, 1e-25])
def test_the_default_start_is_stationary_even_where_it_is_tiny(rate):
    model = make_model([[0.99, 0.01], [rate, 1 - rate]], np.eye(2), "ab")
    assert_allclose(model.initial, np.array([rate, 0.01]) / (rate + 0.01), rtol=1e-9)


def test_a_large_model_has_a_stationary_start():
    durbin = cpgfind.load_model("durbin")
    model = cpgfind.with_duration(durbin, "range", shortest=200, longest=400)
    assert model.size > 1024
    assert_allclose(model.initial @ model.matrix, model.initial, rtol=1e-8)


def test_a_model_cannot_be_changed_in_place():
    model = replace(cpgfind.load_model("casino"))
    with pytest.raises(ValueError, match="read-only"):
        model.emissions[0, 0] = 2
