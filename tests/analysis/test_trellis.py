"""The textbook's tables, against every path listed, hmmlearn and the worked examples."""

import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import cpgfind
from tests.helpers import DATA, RICH, fasta, make_model, random_cpg_model, random_model, rows
from tests.oracles import Listing, every_path, hmmlearn_twin

EXAMPLES = json.loads((DATA / "worked_examples.json").read_text())


def trellis(model, text):
    return cpgfind.trellis({"test": text}, model)


def arriving(model, text):
    """By last state, the probabilities of the paths that emit the text, wherever they go next."""
    found = defaultdict(list)
    for path, probability in every_path(replace(model, end=None), text):
        found[model.states[path[-1]]].append(probability)
    return found


def leaving(model, state, text):
    """The probability of the rest of the text, and of stopping, after a state."""
    number = model.states.index(state)
    stop = 1 if model.end is None else model.end[number]
    onward = every_path(replace(model, start=model.matrix[number]), text)
    return sum(probability for _, probability in onward) + stop * (not text)


@pytest.mark.parametrize("seed", range(40))
def test_every_cell_against_every_path(seed, shrink):
    shrink(2)
    random = np.random.default_rng(seed)
    model = random_model(random, 3, silent=seed % 3, end=seed % 2, alphabet="ACGT")
    texts = ("".join(random.choice([*"ACGTACGTN"], 4)) for _ in range(1000))
    text = next(text for text in texts if next(every_path(model, text), None))
    listing, expected = Listing(model, text), []
    for position in range(1, len(text) + 1):
        for state, paths in sorted(arriving(model, text[:position]).items()):
            through = sum(
                share
                for path, share in listing.distribution().items()
                if model.states[path[position - 1]] == state
            )
            values = max(paths), sum(paths), leaving(model, state, text[position:]), through
            expected.append((position, text[position - 1], state, *map(approx, values)))

    table = trellis(model, text)
    columns = [np.exp(c) if i in (3, 4, 5) else c for i, c in enumerate(table.values())]
    assert list(zip(*columns[:-1], strict=True)) == expected
    path = tuple(map(model.states.index, table["state"][table["on_path"]]))
    assert path in map(listing.visible, listing.best()[1])


@pytest.mark.parametrize("seed", range(4))
def test_a_long_sequence_against_hmmlearn(seed):
    random = np.random.default_rng(seed)
    if seed % 2:
        model, text = random_cpg_model(random, order=2), RICH[:9000]
    else:
        model, text = random_model(random, 5, zeros=0), "".join(random.choice([*"abc"], 9000))
    twin, observed = hmmlearn_twin(model, text)
    likelihood, posterior = twin.score_samples(observed)
    best, _ = twin.decode(observed)

    table = trellis(model, text)
    positions, states = table["position"] - 1, np.array([*map(model.states.index, table["state"])])
    assert table["posterior"] == approx(posterior[positions, states], abs=1e-8)
    joint = table["forward"] + table["backward"]
    assert np.exp(joint - likelihood) == approx(table["posterior"], abs=1e-6)
    assert table["viterbi"][positions == 8999].max() == approx(best, abs=1e-6)
    path = states[table["on_path"]]  # Paths may tie, so it is judged by its probability.
    steps = model.initial[path[0]], *model.matrix[path[:-1], path[1:]]
    assert np.log(steps * model.emissions[path, observed[:, 0]]).sum() == approx(best, abs=1e-6)


@pytest.mark.parametrize("name", ["fever", "weather"])
def test_the_small_worked_examples(name):
    example = EXAMPLES[name]
    alphabet = "wxyz"[: len(example["symbols"])]
    model = make_model(
        *(example["transitions"], example["emissions"], alphabet, example["states"]),
        island=[False] * len(example["states"]),
        start=example["start"],
    )
    table = trellis(
        model, "".join(alphabet[example["symbols"].index(s)] for s in example["observed"])
    )
    last = table["position"] == 3
    assert np.exp(table["viterbi"][last]).max() == approx(example["viterbi_p"])
    assert np.exp(table["forward"][last]).sum() == approx(example["forward_p"])
    assert table["state"][table["on_path"]].tolist() == example["viterbi"]


def test_the_casino_of_the_book(shell):
    example = EXAMPLES["casino"]
    titles, *table = rows(shell.run("trellis", "-m", "casino", shell.write("a", example["rolls"])))
    assert " ".join(titles) == "position symbol state viterbi forward backward posterior on_path"
    assert "".join(row[2][0] for row in table if row[7] == "yes") == example["viterbi"]
    assert max(row[3] for row in table[-2:]) == approx(example["viterbi_ln_p"], abs=1e-6)
    assert np.logaddexp(table[-1][4], table[-2][4]) == approx(example["forward_ln_p"], abs=1e-6)


def test_a_dead_end_and_a_state_named_like_a_formula(shell):
    model = make_model([[1, 0], [0, 1]], [[1, 0], [0.5, 0.5]], "ab", ["=A", "B"], start=[0.5, 0.5])
    cpgfind.save_model(model, "model.yaml")
    lines = shell.run("trellis", "-m", "model.yaml", shell.write("a", "ab")).splitlines()
    assert lines[1] == "1\ta\t'=A\t-0.693147\t-0.693147\t-inf\t0.000000\tno"
    assert len(lines) == 4


def test_floors_and_the_price_of_ends_do_not_apply():
    model, text = cpgfind.load_model("human"), RICH[28_000:28_200]
    ours, textbook = trellis(model, text), trellis(replace(model, floors=None, end_bonus=1), text)
    assert all((ours[title] == textbook[title]).all() for title in textbook)
    last = ours["position"] == 200
    (score,) = cpgfind.score({"test": text}, model)
    assert np.logaddexp.reduce(ours["forward"][last]) == approx(score.log_likelihood)


def test_a_region_is_a_sequence_of_its_own_and_a_gap_has_no_rows():
    records = {"other": "ACGT", "gapped": RICH[:100] + "N" * 10 + RICH[110:200]}
    table = cpgfind.trellis(records, "durbin", region="gapped:91-120")
    assert table["position"][::2].tolist() == [*range(91, 101), *range(111, 121)]
    parts = [trellis("durbin", text)["forward"] for text in (RICH[90:100], RICH[110:120])]
    assert table["forward"] == approx(np.concatenate(parts))


def test_what_is_refused(shell):
    assert len(trellis("durbin", "A" * 100_000)["state"]) == 200_000
    assert "--region" in shell.fail("trellis", shell.write("long", fasta({"a": "A" * 100_001})))
    assert "no trellis" in shell.fail("trellis", shell.write("gap", ">a\nNN\n"))
    assert "is empty" in shell.fail("trellis", shell.write("empty", ">a\n"))
    with pytest.raises(cpgfind.CpgfindError, match="choose one of the sequences"):
        cpgfind.trellis({"a": "ACGT", "b": "ACGT"})
    with pytest.raises(cpgfind.CpgfindError, match="cannot emit the symbol at position 2"):
        trellis(make_model([[1]], [[1, 0]], "ab"), "ab")


def test_the_limit_is_on_the_region_and_not_on_its_record():
    table = cpgfind.trellis({"a": "A" * 100_001}, "durbin", region="a:100001-")
    assert table["position"].tolist() == [100_001] * 2
