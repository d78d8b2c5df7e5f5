"""The textbook's training: labelled counts, Baum-Welch and Viterbi."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.hmm import chains
from tests.helpers import CHR20, POOR, RICH, SLICE, make_model, normalised, random_dna, random_model
from tests.oracles import hmmlearn_twin

LABELS = "rich\t9000\t10000\nrich\t27000\t30000\n"


@pytest.mark.parametrize("order", [1, 2, 5])
@pytest.mark.parametrize("pseudocount", [0, 0.5])
def test_counts_are_plain_maximum_likelihood(shell, order, pseudocount):
    text = RICH[:9500] + "N" + RICH[9501:20_000] + "N" * 50 + RICH[20_050:]
    signs = ["+" if 9000 <= i < 10_000 or 27_000 <= i < 30_000 else "-" for i in range(len(text))]
    states = [text[i + 1 - order : i + 1] + signs[i] for i in range(order - 1, len(text))]
    seen = Counter(pair for pair in pairwise(states) if "N" not in "".join(pair))
    options = {"method": "counts", "order": order, "pseudocount": pseudocount}
    model = cpgfind.train({"rich": text}, shell.write("a.bed", LABELS), **options)
    matrix, numbers = model.matrix, {state: n for n, state in enumerate(model.states)}
    assert_allclose(matrix.sum(axis=1), 1)
    for source in {source for source, _ in seen}:
        targets = [source[1:-1] + base + sign for sign in "+-" for base in "ACGT"]
        expected = normalised(np.array([seen[source, target] + pseudocount for target in targets]))
        assert_allclose(matrix[numbers[source], [numbers[target] for target in targets]], expected)


def test_a_prior_adds_its_rows_with_a_weight(shell):
    shell.write("a.bed", "a\t0\t3\tFair\na\t3\t5\tLoaded\n")
    model = cpgfind.train({"a": "12166"}, "a.bed", model="casino", prior="casino", prior_weight=10)
    assert_allclose(model.matrix, normalised(np.array([[2 + 9.5, 1 + 0.5], [1, 1 + 9]])))
    assert_allclose(model.emissions[1], np.array([1, 1, 1, 1, 1, 7]) / 12)
    assert_allclose(model.start, [6 / 11, 5 / 11])


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("a 0 3 Fair\na 3 5 Lodaed", "line 2: other labels name states of the model, but 'Lodaed'"),
        ("a 0 4 Fair\na 3 5 Loaded", "line 2: the interval overlaps"),
    ],
)
def test_state_labels_that_cannot_be_right(shell, labels, cause):
    shell.write("a.fa", ">a\n12166")
    assert cause in shell.fail(
        "train", "a.fa", "-m", "casino", "--labels", shell.write("b", labels)
    )


def test_labels_that_leave_the_state_open_or_break_the_model(shell):
    chained = cpgfind.with_duration(cpgfind.load_model("durbin"), "minimum", shortest=3, mean=9)
    with pytest.raises(cpgfind.CpgfindError, match="several ways"):
        cpgfind.train("rich.fa", shell.write("a.bed", LABELS), model=chained)
    with pytest.raises(cpgfind.CpgfindError, match="does not allow"):
        cpgfind.train({"a": "ACGT"}, shell.write("a.bed", "a 0 4 A+"), model="durbin")


@pytest.mark.parametrize("seed", range(24))
def test_textbook_baum_welch_never_lowers_the_likelihood(seed):
    random = np.random.default_rng(seed)
    model = random_model(random, 3, silent=seed % 3, end=seed % 2)
    sequences, _ = cpgfind.simulate(model, length=60, count=15, seed=seed)
    start = replace(model, start=None) if seed % 8 == 0 else model
    trained = cpgfind.train(sequences, model=start, iterations=12, tolerance=0, pseudocount=0)
    final = sum(score.log_likelihood for score in cpgfind.score(sequences, trained))
    scores = [*trained.training["log_likelihoods"], final]
    assert len(scores) == 13
    assert (np.diff(scores) > -1e-9).all()
    assert not trained.matrix[model.matrix == 0].any()
    assert not trained.emissions[model.emissions == 0].any()


def test_pseudocounts_keep_zeros_and_unvisited_states_stay_valid(shell):
    transitions = [[0.5, 0.5, 0], [0.5, 0.5, 0], [0.2, 0, 0.8]]
    model = make_model(transitions, [[1, 0], [0.5, 0.5], [0.3, 0.7]], "ab", start=[1, 0, 0])
    for pseudocount in (0, 1):
        trained = cpgfind.train({"a": "aabab"}, model=model, pseudocount=pseudocount)
        assert_allclose(trained.matrix[2], [0.5, 0, 0.5] if pseudocount else transitions[2])
        assert trained.matrix[0, 2] == trained.emissions[0, 1] == trained.start[1] == 0


def test_the_reason_for_stopping_is_true(shell):
    limited = shell.attempt("train", "rich.fa", "--iterations", 40, "--tolerance", 0)
    assert limited.errors.count("log-likelihood") == 40
    assert "reached the limit of 40 iterations" in limited.errors
    assert "converged" not in limited.errors + limited.output
    settled = cpgfind.train("rich.fa", tolerance=1e-6).training
    changes = np.abs(np.diff(settled["log_likelihoods"])) / len(RICH)
    assert settled["stopped"].startswith("converged")
    assert changes[-1] < 1e-6 <= changes[:-1].min()
    assert shell.attempt("train", "rich.fa", "--method", "baum-welch", "--quiet").errors == ""


@pytest.mark.parametrize(
    "options",
    [
        {"method": "baum-welch"},
        {"model": "human"},
        {"order": 2, "method": "baum-welch"},
        {"method": "viterbi"},
        {"model": "mammal", "iterations": 5},
    ],
)
def test_the_tied_update_stays_on_islands(options):
    model = cpgfind.train(SLICE, **options)
    pair = chains.as_table(model)
    assert_allclose(pair[0, 1].sum(axis=1), 1e-2)
    assert_allclose(pair[1, 0].sum(axis=1), 1e-9)
    island, background = normalised(pair[0, 0]), normalised(pair[1, 1])
    after_c = np.arange(len(island)) % 4 == 1
    assert_allclose(island[~after_c], background[~after_c])
    assert_allclose(*(normalised(chain[after_c][:, [0, 1, 3]]) for chain in (island, background)))
    assert 0.01 < sum(i.end - i.start for i in cpgfind.decode(SLICE, model)) / len(CHR20) < 0.05


def test_viterbi_training_stops_at_a_fixed_path():
    rolls, _ = cpgfind.simulate("casino", length=5000)
    trained = cpgfind.train(rolls, model="casino", method="viterbi")
    assert "paths no longer change" in trained.training["stopped"]
    again = cpgfind.train(rolls, model=trained, method="viterbi", iterations=1)
    assert cpgfind.state_path(rolls, again) == cpgfind.state_path(rolls, trained)
    assert np.array_equal(again.matrix, trained.matrix)
    assert not np.allclose(trained.matrix, cpgfind.load_model("casino").matrix, atol=1e-3)


@pytest.mark.parametrize("method", ["counts", "baum-welch"])
def test_simulating_and_training_recovers_the_casino(shell, method):
    casino = cpgfind.load_model("casino")
    simulate = ["simulate", "-m", "casino", "--length", 500, "-n", 1000, "--states"]
    shell.run(*simulate, "--labels", "true.bed", "-o", "rolls.fa")
    guess = [[0.8, 0.2], [0.3, 0.7]], [[1 / 6] * 6, [0.14] * 5 + [0.3]], "123456", casino.states
    options = (
        {"iterations": 500, "tolerance": 1e-9} if method == "baum-welch" else {"labels": "true.bed"}
    )
    trained = cpgfind.train("rolls.fa", model=make_model(*guess, start=[0.9, 0.1]), **options)
    assert_allclose(trained.matrix, casino.matrix, atol=0.006)
    assert_allclose(trained.emissions, casino.emissions, atol=0.01)
    assert_allclose(trained.start, casino.start, atol=0.08)


@pytest.mark.parametrize("method", ["counts", "baum-welch"])
def test_simulating_and_training_recovers_durbin(shell, method):
    shell.run(
        "simulate", "-m", "durbin", "--length", 15_000_000, "--labels", "true.bed", "-o", "a.fa"
    )
    options = {"labels": "true.bed"}
    if method == "baum-welch":
        options = {"update": "all", "iterations": 40, "tolerance": 0, "pseudocount": 0}
    matrix = cpgfind.train("a.fa", method=method, **options).matrix
    assert_allclose(matrix, cpgfind.load_model("durbin").matrix, atol=0.012)
    assert_allclose([matrix[:4, 4:].sum() / 4, matrix[4:, :4].sum() / 4], [1e-3, 1e-5], rtol=0.35)


def test_labelled_counts_recover_silent_routes_and_ends(shell):
    transitions = [[0.6, 0, 0.3], [0.3, 0.5, 0], [0, 1, 0]]
    emissions = [[0.8, 0.2], [0.1, 0.9], [0, 0]]
    model = make_model(transitions, emissions, "ab", start=[0.7, 0, 0.3], end=[0.1, 0.2, 0])
    cpgfind.save_model(model, "a.yaml")
    shell.run(
        "simulate", "-m", "a.yaml", "-n", 20_000, "--states", "--labels", "a.bed", "-o", "a.fa"
    )
    flat = make_model(normalised(model.matrix > 0) * [[0.5], [0.5], [1]], emissions, "ab")
    flat = replace(flat, start=np.array([0.5, 0, 0.5]), end=np.array([0.5, 0.5, 0]))
    trained = cpgfind.train("a.fa", "a.bed", model=flat)
    for field in ("matrix", "emissions", "start", "end"):
        assert_allclose(getattr(trained, field), getattr(model, field), atol=0.012)


def test_the_tied_update_keeps_zeros_the_start_and_the_order_of_states():
    durbin, order = cpgfind.load_model("durbin"), [4, 0, 5, 1, 6, 2, 7, 3]
    matrix = durbin.matrix
    matrix[:4, 5:] = 0
    parts = normalised(matrix)[np.ix_(order, order)], durbin.emissions[order], "ACGT"
    states = [durbin.states[state] for state in order]
    model = make_model(*parts, states, durbin.island[order], start=[0.25, 0] * 4)
    trained = cpgfind.train({"rich": RICH}, update="tied", model=model)
    assert (trained.training["update"], trained.states) == ("tied", model.states)
    assert np.array_equal(trained.matrix > 0, model.matrix > 0)
    assert np.array_equal(trained.start, model.start)
    assert_allclose(trained.matrix[1::2, 0], 0.01)


def test_labels_that_cannot_end_where_they_do():
    model = make_model([[0.4, 0.5], [0.5, 0.5]], np.ones((2, 1)), "a", end=[0.1, 0])
    with pytest.raises(cpgfind.CpgfindError, match="from background to End"):
        cpgfind.train({"x": "aaaa"}, [("x", 0, 2)], model=model)


# Durbin et al.'s tables as a student would type them, with switch rates of their own.
PLUS = [[0.180, 0.274, 0.426, 0.120], [0.171, 0.367, 0.274, 0.188]]
PLUS += [[0.161, 0.339, 0.375, 0.125], [0.079, 0.355, 0.384, 0.182]]
MINUS = [[0.300, 0.205, 0.285, 0.210], [0.322, 0.298, 0.078, 0.302]]
MINUS += [[0.248, 0.246, 0.298, 0.208], [0.177, 0.239, 0.292, 0.292]]
STATES = [base + sign for sign in "+-" for base in "ACGT"]


def hand_typed(shell, blur=0.0):
    plus, minus = ((1 - blur) * np.array(table) + blur / 4 for table in (PLUS, MINUS))
    switch = np.full((4, 4), 0.25)
    matrix = np.block([[0.99 * plus, 0.01 * switch], [0.001 * switch, 0.999 * minus]])
    lines = (f"  {state}: {row}\n" for state, row in zip(STATES, matrix.tolist(), strict=True))
    return shell.write(
        "hand.yaml", f"states: [{', '.join(STATES)}]\ntransitions:\n{''.join(lines)}"
    )


def test_a_hand_typed_model_is_trained_by_counts_and_the_first_line_says_so(shell):
    arguments = "rich.fa", "-m", hand_typed(shell), "--labels", shell.write("a.bed", LABELS)
    outcome = shell.attempt("train", *arguments, "-o", "a.yaml")
    assert outcome.errors == "cpgfind: training by --method counts, starting from hand.yaml\n"
    is_island = [9000 <= at < 10_000 or 27_000 <= at < 30_000 for at in range(len(RICH))]
    seen = Counter(pairwise(base + "-+"[sign] for base, sign in zip(RICH, is_island, strict=True)))
    expected = np.array([[seen[source, target] + 1 for target in STATES] for source in STATES])
    assert_allclose(cpgfind.load_model("a.yaml").matrix, normalised(expected))


def test_without_labels_each_iteration_is_hmmlearns(shell):
    path, (text,) = hand_typed(shell), cpgfind.simulate("durbin", length=200_000)[0].values()
    model = cpgfind.train({"a": text}, model=path, pseudocount=0, iterations=6, tolerance=0)
    twin, symbols = hmmlearn_twin(cpgfind.load_model(path), text, params="t", n_iter=6, tol=0)
    twin.fit(symbols)
    assert_allclose(model.matrix, twin.transmat_, rtol=1e-6)
    assert_allclose(model.training["log_likelihoods"], twin.monitor_.history)
    assert (np.diff(model.training["log_likelihoods"]) > 0).all()


def test_both_ways_recover_the_tables_and_each_start_gives_its_own_run(shell):
    sequences, labels = cpgfind.simulate("durbin", length=5_000_000)
    models = [cpgfind.train(sequences, labels, model=hand_typed(shell, 0.3))]
    models += [cpgfind.train(sequences, model=hand_typed(shell, blur)) for blur in (0, 0.3)]
    for model in models:
        assert_allclose(normalised(model.matrix[:4, :4]), PLUS, atol=0.02)
        assert_allclose(normalised(model.matrix[4:, 4:]), MINUS, atol=0.02)
    first, second = (model.training["log_likelihoods"] for model in models[1:])
    assert abs(first[1] - second[1]) > 1


@pytest.mark.parametrize("method", ["baum-welch", "viterbi"])
def test_a_model_that_drifts_is_written_only_if_asked_for(shell, method):
    arguments = "train", SLICE, "-q", "-m", "durbin", "--method", method
    assert re.search("drifted.*--update tied.*--update all", shell.fail(*arguments))
    for update in ("tied", "all"):
        assert f"update: {update}" in shell.run(*arguments, "--update", update)


def test_a_model_that_calls_nothing_has_not_drifted():
    assert cpgfind.train({"a": POOR}, model="durbin", iterations=1).training["update"] == "all"


@pytest.mark.parametrize(
    ("model", "with_labels", "without"),
    [
        (None, "discriminative", "adapt"),
        ("mammal", "discriminative", "adapt"),
        ("human", "discriminative", "baum-welch with --update tied"),
        ("durbin", "counts", "baum-welch with --update all"),
        ("own.yaml", "counts", "baum-welch with --update all"),
    ],
)
def test_only_a_model_that_cpgfind_tuned_is_tuned_again(shell, model, with_labels, without):
    cpgfind.save_model(replace(cpgfind.load_model("mammal"), name="", training={}), "own.yaml")
    shell.write("n.fa", ">rich\n" + RICH[:3000])
    labels = "--labels", shell.write("a.bed", "rich\t0\t100\n")
    for more, method in ((labels, with_labels), ((), without)):
        errors = shell.attempt("train", "n.fa", *more, *(["-m", model] if model else [])).errors
        first_line = f"cpgfind: training by --method {method}, starting from {model or 'mammal'}"
        assert errors.splitlines()[0] == first_line


def test_the_help_groups_the_options_by_method(shell):
    groups = dict(re.findall(r"Options for (.*):\n((?: .*\n)+)", shell.run("train", "--help")))
    homes = {"--model": "every method", "--genes": "adapt, fish", "--tolerance": "baum-welch"}
    homes |= {"--layout": "discriminative", "--prior-weight": "counts, baum-welch, viterbi"}
    for flag, methods in homes.items():
        assert f"{flag} " in groups[methods]


@pytest.mark.parametrize(("length", "status"), [(2000, 0), (8000, 1)])
def test_a_toy_sequence_is_not_refused_for_drifting(shell, length, status):
    shell.write("a.fa", ">a\n" + random_dna(20_000, 0.2, 0.4) + random_dna(length, 0.5, 0.7))
    assert shell.attempt("train", "a.fa", "-m", "durbin", "-o", "a.yaml").status == status
    assert status or shell.run("decode", "a.fa", "-m", "a.yaml")


def test_the_first_line_says_when_the_weights_of_the_model_are_not_used(shell):
    arguments = (
        "rich.fa",
        "-mdurbin",
        "--method=discriminative",
        "--labels",
        shell.write("a", LABELS),
    )
    assert "from scratch, in the shape of durbin\n" in shell.attempt("train", *arguments).errors
