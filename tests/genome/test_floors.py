"""The floors, against a count of every window, and what they guarantee."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.genome import floors
from cpgfind.hmm.model import Floors
from tests.helpers import POOR, RICH, SLICE, fasta, rows
from tests.oracles import hmmlearn_twin

ISLAND = RICH[26_500:29_500]


def by_counting(text, cpg, gc, window):
    size, passes = min(window, len(text)), np.zeros(len(text), bool)
    for start in range(len(text) - size + 1):
        part = text[start : start + size]
        if part.count("CG") / size >= cpg and (part.count("C") + part.count("G")) / size >= gc:
            passes[start : start + size] = True
    return passes


def stretches_of(flags):
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


@pytest.mark.parametrize("seed", range(60))
def test_eligible_bases_are_those_in_a_passing_window(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(floors, "_TASK_LENGTH", [1, 37, 10**6][seed % 3])
    window = int(random.choice([2, 7, 28, 29, 57, 100, 100, 200]))
    limits = Floors(random.choice([0, 0.03, 0.07, 0.12]), random.choice([0, 0.45, 0.55]), window)
    records = {
        str(n): "".join(random.choice(list("AACCGGTTN"), random.integers(1, 600)))
        + POOR[: 200 * n]
        + "CG" * 9
        for n in range(4)
    }
    batch = cpgfind.Sequences(records).whole("ACGT", 1)
    expected = [
        [origin + start, origin + end, record]
        for record, (origin, text) in enumerate(
            zip(batch.records[:, 0], records.values(), strict=True)
        )
        for start, end in stretches_of(by_counting(text, *limits))
    ]
    model = replace(cpgfind.load_model("human"), floors=limits)
    assert floors.eligible(batch, batch.segments, model, 2).tolist() == expected


@pytest.mark.parametrize("name", ["mammal", "human"])
def test_each_eligible_stretch_is_decoded_as_hmmlearn_would_and_the_rest_is_background(name):
    model, text = cpgfind.load_model(name), POOR[:900] + RICH[9200:9900] + POOR[900:1800]
    passes = by_counting(text, *model.floors)
    assert 0.2 < passes.mean() < 0.8
    path, posterior = np.zeros(len(text), bool), np.zeros(len(text))
    for start, end in stretches_of(passes):
        twin, observed = hmmlearn_twin(model, text[start:end], implementation="scaling")
        path[start:end] = model.island[twin.decode(observed)[1]]
        posterior[start:end] = twin.predict_proba(observed)[:, model.island].sum(axis=1)
    calls = cpgfind.decode({"a": text}, model, min_length=1)
    assert [list(call[1:3]) for call in calls] == stretches_of(path) != []
    assert_allclose(next(cpgfind.posterior({"a": text}, model))[1], posterior, atol=1e-9)


def test_every_kind_of_path_is_background_where_the_floors_fail():
    """Without floors this model takes a repeat of G and C for an island, though it has no CpG."""
    textbook, text = cpgfind.load_model("durbin"), ISLAND + "GGGGGGGCCCCT" * 500 + ISLAND
    model, failing = replace(textbook, floors=Floors(0.03)), ~by_counting(text, 0.03, 0, 500)

    def island_bases(runs):
        flags = np.zeros(len(text), bool)
        for run in runs:
            flags[run.start : run.end] = not run.name.endswith("-")
        return flags

    assert island_bases(cpgfind.state_path({"a": text}, textbook))[failing].any()
    whole = [
        cpgfind.state_path({"a": text}, model),
        *cpgfind.sample({"a": text}, model, count=3, states=True),
    ]
    for runs in whole:
        assert "".join(run.name[0] * (run.end - run.start) for run in runs) == text
    for runs in [*whole, *cpgfind.sample({"a": text}, model, count=3)]:
        assert island_bases(runs)[~failing].any()
        assert not island_bases(runs)[failing].any()


def poor_arrays(count):
    """Tandem arrays of random units, with errors, that are poor in CpG or in GC."""
    random = np.random.default_rng(0)
    while count:
        size = int(np.exp(random.uniform(0, np.log(201))))
        bases = np.resize(random.choice(list("ACGT"), size, p=random.dirichlet([3] * 4)), 4000)
        errors = random.random(len(bases)) < random.choice([0, 0.02, 0.08])
        bases[errors] = random.choice(list("ACGT"), errors.sum())
        text = "".join(bases)
        if text.count("CG") < 0.012 * len(text) or np.isin(bases, list("CG")).mean() < 0.38:
            count -= 1
            yield text


@pytest.mark.parametrize("name", ["mammal", "human", "human-order4", "baum-welch"])
def test_no_call_reaches_far_into_a_poor_array_and_its_neighbour_is_still_called(name):
    model = cpgfind.train(SLICE, method=name) if name == "baum-welch" else name
    arrays = dict(enumerate([*poor_arrays(150), "TTAGGG" * 700, "A" * 4000]))
    assert cpgfind.decode({f"a{n}": text for n, text in arrays.items()}, model) == []
    beside = {f"a{n}": POOR + ISLAND + text for n, text in arrays.items()}
    edge, calls = len(POOR + ISLAND), cpgfind.decode(beside, model)
    assert max(call.end for call in calls) <= edge + 500
    assert {call.sequence for call in calls if call.start < edge - 1000} == set(beside)
    assert max(values[edge + 500 :].max() for _, values in cpgfind.posterior(beside, model)) < 0.5


@pytest.mark.parametrize("command", ["decode", "posterior", "sample"])
def test_options_override_the_floors(shell, command):
    shell.write("a.fa", fasta({"a": RICH + "A" * 3000}))
    text = shell.run("models", "human")
    assert "floors:\n  cpg: 0.03\n  gc: 0.45\n  window: 500\n" in text
    usual = shell.run(command, "a.fa", "-m", "human")
    for cpg, gc in ((0, 0), (0.1, 0.45), (0.03, 0.7)):
        shell.write(
            "a.yaml", text.replace("cpg: 0.03", f"cpg: {cpg}").replace("gc: 0.45", f"gc: {gc}")
        )
        options = ["--min-cpg", cpg] * (cpg != 0.03) + ["--min-gc", gc] * (gc != 0.45)
        overridden = shell.run(command, "a.fa", "-m", "human", *options)
        assert rows(overridden) == rows(shell.run(command, "a.fa", "-m", "a.yaml")) != rows(usual)


def test_floors_need_dna_and_a_sensible_value(shell):
    for options, cause in (
        (["-m", "casino", "--min-gc", 0.5], "--min-gc needs a model with the alphabet ACGT"),
        (["--min-gc", 45], "--min-gc must be from 0 to 1"),
        (["--min-cpg", "nan"], "--min-cpg must be from 0 to 0.5"),
    ):
        outcome = shell.attempt("decode", "rich.fa", *options)
        assert outcome.status == 2
        assert cause in outcome.errors


def test_a_whole_path_spells_the_sequence_and_can_be_counted_again(shell):
    text = RICH[:20_000] + "A" * 700 + "N" * 10 + RICH[20_000:]
    shell.write("a.fa", fasta({"a": text}))
    shell.run("decode", "--states", "a.fa", "-o", "path.bed")
    path, padded = rows(shell.read("path.bed")), "AAA" + text.replace("N", "A")
    for _, start, end, state in path:
        assert {padded[n : n + 4] for n in range(start, end)} == {state.rstrip("+-")}
    assert all(a[3] != b[3] for a, b in pairwise(path) if a[2] == b[1])
    inside = np.zeros(len(text), bool)
    for _, start, end, state in path:
        inside[start:end] = state.endswith("+")
    assert stretches_of(inside) == [
        list(call[1:3]) for call in cpgfind.decode("a.fa", min_length=1)
    ]
    assert cpgfind.train("a.fa", "path.bed", model="mammal").training["method"] == "counts"
