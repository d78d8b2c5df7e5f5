"""The fit to labels: its loss, its model, and what it learns or refuses."""

from itertools import product

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.core import intervals
from cpgfind.hmm.chains import BACKGROUND, ISLAND, spelled
from cpgfind.training import discriminative, examples
from cpgfind.training.discriminative import Subwords
from cpgfind.training.rule import SHARPNESS, Rule, neutral_rule, rule_of, stochastic_model
from tests.helpers import CHR20, RICH, SLICE, fasta, normalised

SEEN, UNSEEN = {"seen": CHR20[:420_000]}, {"unseen": CHR20[420_000:]}


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(discriminative, "STEPS", 200)


def random_rule(random, classes, order, spread):
    rule = neutral_rule(classes).lengthened(order)
    noise = spread * random.standard_normal(rule.weights.shape)
    return rule._replace(weights=rule.weights + noise - noise[BACKGROUND])


def listed_loss(data, rule):
    """The loss of one stretch, from a listing of every path through its tiles."""
    scores = np.column_stack((rule.weights, np.zeros(len(rule.weights))))[:, data.words].sum(axis=2)
    tiles = np.arange(len(data.words))
    paths = np.array(list(product(range(len(scores)), repeat=len(tiles))))
    edged = np.pad(paths, ((0, 0), (1, 1)), constant_values=BACKGROUND)
    totals = scores[paths, tiles].sum(1) - rule.penalties[edged[:, :-1], edged[:, 1:]].sum(1)
    weights = np.exp(SHARPNESS * totals)
    z = np.log((weights @ (paths == ISLAND)) / (weights @ (paths != ISLAND))) / SHARPNESS
    odds = z - discriminative.SHIFT
    return data.importance @ (np.logaddexp(0, odds) - data.targets * odds)


@pytest.mark.parametrize("seed", range(6))
def test_the_gradient_is_that_of_the_listed_loss(seed):
    random, classes = np.random.default_rng(seed), 2 + seed % 2
    rule = random_rule(random, classes, 1, 0.1)
    rule = rule._replace(penalties=rule.penalties / 10)
    words = random.integers(17, size=(5, 6), dtype=np.uint16)
    data = examples.Examples(words, random.random(5), 1 + random.random(5), np.array([[0, 5]]), 1)
    slopes = discriminative.rule_slopes(data, rule, data.stretches)
    lopsided = np.triu(random.standard_normal((classes, classes)), 1)
    change = Rule(random.standard_normal(rule.weights.shape), lopsided + lopsided.T)
    up, down = (
        listed_loss(data, Rule(*(a + step * b for a, b in zip(rule, change, strict=True))))
        for step in (1e-6, -1e-6)
    )
    expected = (slopes.weights * change.weights).sum() + (slopes.penalties * lopsided).sum()
    assert (up - down) / 2e-6 == pytest.approx(expected, rel=1e-5)


def test_the_subword_gradient_is_the_transpose_of_the_map():
    random = np.random.default_rng(0)
    subwords = Subwords(normalised(random.random(64)))
    parameters, slopes = random.random(len(subwords.lengths)), random.random(64)
    assert subwords.weights(parameters) @ slopes == pytest.approx(
        parameters @ subwords.slopes(slopes)
    )


def test_examples_spell_the_sequence_and_average_their_teachers():
    text = RICH[:40] + "N" + RICH[41:100]
    batch = cpgfind.Sequences({"a": text}).whole("ACGT", 1)
    whole, origin = batch.segments, batch.records[0, 0]
    teachers = [examples.Teacher(origin + np.array([[0, end]]), whole) for end in (16, 64)]
    found = examples.examples_of(batch.symbols, whole, whole, teachers, order=2)
    expected = [text[max(0, end - 3) : end] for end in range(1, 101)] + [""] * 28
    spellings = np.array([*spelled(3), ""])[found.words.ravel()]
    assert spellings.tolist() == [word * (word in spelled(3)) for word in expected]
    assert found.targets.tolist() == [0.75, 0.5, 0, 0]


@pytest.mark.parametrize(("classes", "order"), [(2, 1), (3, 1), (3, 3)])
def test_the_stochastic_model_weighs_paths_by_its_rule(classes, order):
    random = np.random.default_rng(order)
    rule = random_rule(random, classes, order, 0.01)
    model = stochastic_model(rule, normalised(random.random((4**order, 4)) + 1))
    assert_allclose(model.matrix.sum(axis=1), 1)
    assert model.initial[model.island].sum() < 1e-6
    for ours, expected in zip(rule_of(model), rule, strict=True):
        assert_allclose(ours, expected, atol=1e-4)

    text, matrix = RICH[9300:9400], model.matrix
    words = np.array([spelled(order + 1).index(text[n : n + order + 1]) for n in range(90)])
    differences = []
    for _ in range(5):
        kinds = np.repeat([BACKGROUND, *random.integers(classes, size=7), BACKGROUND], 10)
        states = kinds * 4**order + words % 4**order
        score = (rule.weights[kinds, words][1:] - rule.penalties[kinds[:-1], kinds[1:]]).sum()
        differences.append(np.log(matrix[states[:-1], states[1:]]).sum() - SHARPNESS * score)
    assert np.ptp(differences) < 0.01


def labels_for(sequences, model="mammal"):
    return [island[:3] for island in cpgfind.decode(sequences, model)]


@pytest.mark.parametrize(
    ("options", "size"), [({"order": 1}, 8), ({"order": 2}, 48), ({"classes": 2, "order": 3}, 128)]
)
def test_labels_are_learnt_from_scratch_and_alike_on_both_strands(options, size):
    """The labels are another model's calls. They are learnt on one half and sought on the other."""
    model = cpgfind.train(SEEN, labels_for(SEEN), from_scratch=True, threads=2, **options)
    assert (model.size, model.training["method"]) == (size, "discriminative")
    plain = cpgfind.train(SEEN, labels_for(SEEN), order=options["order"], method="counts")
    calls = [labels_for(UNSEEN, each) for each in (model, plain)]
    ours, theirs = cpgfind.evaluate(calls, labels_for(UNSEEN), UNSEEN)
    assert ours.mean_f1 > max(0.75, theirs.mean_f1)

    forward, reverse = (cpgfind.decode({"a": s}, model) for s in (RICH, reverse_complement(RICH)))
    mirrored = [(len(RICH) - island.end, len(RICH) - island.start) for island in reverse[::-1]]
    assert_allclose([island[1:3] for island in forward], mirrored, atol=options["order"], rtol=0)
    again = cpgfind.train(SEEN, labels_for(SEEN), from_scratch=True, threads=1, **options)
    assert np.array_equal(again.matrix, model.matrix)


@pytest.mark.parametrize(("options", "start"), [({}, "mammal"), ({"order": 1}, "human")])
def test_a_few_labels_leave_the_start_nearly_as_it_was(options, start):
    model = cpgfind.train(SEEN, labels_for(SEEN, "durbin"), **options)
    assert (model.training["started_from"], model.floors) == (
        start,
        cpgfind.load_model(start).floors,
    )
    (accuracy,) = cpgfind.evaluate(labels_for(UNSEEN, model), labels_for(UNSEEN, start), UNSEEN)
    assert accuracy.mean_f1 > 0.98


def planted(insert, count):
    """Real background with a labelled insert every 2,000 bases."""
    pieces = [
        CHR20[start : start + 2000 - len(insert)] + insert
        for start in 62_000 + 2000 * np.arange(count)
    ]
    return {"a": "".join(pieces)}, [
        ("a", 2000 * n - len(insert), 2000 * n) for n in range(1, count + 1)
    ]


def test_many_short_labels_move_the_model_and_lower_the_length_filter():
    sequence, labels = planted("CGA" * 30, 380)
    model = cpgfind.train(sequence, labels)
    assert model.min_length == 45
    before, after = cpgfind.evaluate(
        [labels_for(sequence, m) for m in ("mammal", model)], labels, sequence
    )
    assert after.mean_f1 > 0.85 > before.mean_f1


@pytest.mark.parametrize("options", [{"from_scratch": True, "order": 2}, {"method": "counts"}])
def test_only_the_floor_that_the_labels_need_is_lowered(options):
    sequence, labels = planted("ATTACGTTAATCAGTCA" * 36, 60)
    model = cpgfind.train(sequence, labels, **options)
    assert model.floors.cpg == 0.03
    assert 0.25 <= model.floors.gc < 0.4
    assert cpgfind.evaluate(labels_for(sequence, model), labels, sequence)[0].region.recall > 0.9


def test_a_large_genome_is_learnt_from_a_sample_of_all_its_records(monkeypatch):
    monkeypatch.setattr(examples, "MOST_BASES", 40_000)
    genome = {f"copy{n}": SEEN["seen"] for n in range(5)}
    taken = []
    sample = discriminative.examples_of
    monkeypatch.setattr(
        discriminative, "examples_of", lambda *a: taken.append(sample(*a)) or taken[0]
    )
    model = cpgfind.train(genome, labels_for(genome), from_scratch=True, order=1)
    assert taken[0].sampled_share < 0.4
    assert cpgfind.evaluate(labels_for(UNSEEN, model), labels_for(UNSEEN), UNSEEN)[0].mean_f1 > 0.75
    pieces = intervals.even_sample(np.array([[0, 10**6], [2 * 10**6, 3 * 10**6]]), 1000, 20_000)
    assert np.bincount(pieces[:, 0] // 500_000).tolist() == [5, 5, 0, 0, 5, 5]


@pytest.mark.parametrize("options", [{"from_scratch": True, "order": 1}, {"method": "counts"}])
def test_each_file_of_labels_speaks_for_its_own_sequences(options):
    both = SEEN | UNSEEN
    apart = cpgfind.train(
        both, [labels_for(SEEN), labels_for(UNSEEN)], unlabelled="skip", **options
    )
    assert_allclose(apart.matrix, cpgfind.train(both, labels_for(both), **options).matrix)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([(60_000, 840_000)], "cover most of the sequence (100%)"),
        ([(start, start + 900) for start in range(70_000, 800_000, 7000)], "hardly richer in CpG"),
        ([(0, 500)], "lies in a gap"),
    ],
)
def test_labels_that_cannot_give_a_useful_model(shell, labels, cause):
    shell.write("a.bed", "".join(f"chr20\t{start}\t{end}\n" for start, end in labels))
    assert cause in shell.fail("train", SLICE, "--labels", "a.bed")


def test_labels_that_the_fit_cannot_tell_from_chance(shell):
    """Every insert is rich in CpG, but only one in fifty has a label."""
    sequence, labels = planted("CGA" * 30, 380)
    shell.write("a.bed", "".join(f"a\t{start}\t{end}\n" for _, start, end in labels[::50]))
    shell.write("a.fa", fasta(sequence))
    assert "from chance" in shell.fail(
        "train",
        "a.fa",
        "--labels",
        "a.bed",
        "--from-scratch",
        "--order",
        1,
        "--unlabelled=background",
    )


@pytest.mark.parametrize("options", [{"model": "durbin"}, {"order": 1, "classes": 3}])
def test_a_start_that_was_not_fitted_for_its_calls_does_not_hold_the_model_back(options):
    model = cpgfind.train(SEEN, labels_for(SEEN), method="discriminative", **options)
    assert cpgfind.evaluate(labels_for(UNSEEN, model), labels_for(UNSEEN), UNSEEN)[0].mean_f1 > 0.75
