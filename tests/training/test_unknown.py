"""What was not measured is not taught as background: with labels, with reads and in `evaluate`."""

import re

import numpy as np
import pytest

import cpgfind
from cpgfind.core import intervals
from cpgfind.methylation import teachers as reads
from cpgfind.training import discriminative, examples, held_out
from tests.helpers import RICH, cpgs, f1_on_another, fasta, made_up_genome, random_dna

MAMMAL = {"observed_expected": 0.15, "island_gc": 0.65}
TEXT, ISLANDS = made_up_genome(400, **MAMMAL)
GENOME, LABELS = {"a": TEXT}, [("a", *island) for island in ISLANDS]


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(discriminative, "STEPS", 150)


@pytest.fixture
def taught(monkeypatch):
    """The teachers that the fit is given, in place of fitting. Positions count from 1."""
    given = []
    monkeypatch.setattr(discriminative, "fit", lambda task, own, _: given.extend(own) or task.start)
    return given


def knows(teacher, position):
    return intervals.overlaps(np.array([[position + 1, position + 2]]), teacher.scope)[0]


def write_reads(shell, text, is_read=lambda at: True, name="reads.tsv", record="a"):
    """The last 1 kb of each 10 kb is unmethylated."""
    rows = ((at, 0 if at % 10_000 >= 9000 else 9) for at in cpgs(text) if is_read(at))
    return shell.write(name, "".join(f"{record}\t{at}\t{at + 1}\t{n}\t10\n" for at, n in rows))


def test_a_tile_weighs_as_much_of_it_as_is_known():
    batch = cpgfind.Sequences({"a": "A" * 128}).whole("ACGT", 1)
    whole = batch.segments
    teacher = examples.Teacher(np.array([[1, 100]]), np.array([[1, 41]]))
    found = examples.examples_of(batch.symbols, whole, whole, [teacher, teacher], order=2)
    assert found.importance.tolist() == [1, 0.5, 0, 0]
    assert found.targets.tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("options", [{}, {"from_scratch": True}])
@pytest.mark.parametrize("labels", [LABELS[:160], LABELS[::3]], ids=["first", "scattered"])
def test_incomplete_labels_still_give_a_good_model(labels, options, caplog):
    model = cpgfind.train(GENOME, labels, **options)
    assert re.search(r"looks incomplete: it touches only \d+ of the 2\d\d clearest", caplog.text)
    assert f1_on_another(model, **MAMMAL) > 0.95
    assert model.training["mean_f1_on_training_labels"] > 0.95


def test_only_the_calls_without_a_label_and_their_margins_are_unknown(taught):
    cpgfind.train(GENOME, LABELS[::2])
    places = 9500, 10_500, 15_000, 17_800, 18_200, 19_500, 20_800, 21_200
    assert [knows(taught[0], at) for at in places] == [1, 1, 1, 1, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("count", "kept", "options", "is_complete"),
    [
        (400, lambda n: n % 7, {}, True),
        (400, lambda n: n % 3, {}, False),
        (400, lambda n: n % 3, {"unlabelled": "background"}, True),
        (4, lambda n: n == 0, {}, True),
        (12, lambda n: n == 0, {}, False),
    ],
)
def test_when_labels_look_complete(count, kept, options, is_complete, taught, caplog):
    genome = {"a": TEXT[: 10_000 * count]}
    cpgfind.train(genome, [LABELS[n] for n in range(count) if kept(n)], **options)
    assert (intervals.total(taught[0].scope) == len(genome["a"])) == is_complete
    assert ("incomplete" not in caplog.text) == is_complete


def test_labels_need_not_include_the_weaker_calls(taught, caplog):
    weak = "".join(TEXT[start - 3000 : start + 500] for start, _ in ISLANDS[200:390])
    cpgfind.train({"a": TEXT[: 2 * 10**6] + weak}, LABELS[:200])
    assert "incomplete" not in caplog.text


@pytest.mark.parametrize("step", [1, 3])
def test_repeats_are_no_sign_of_missing_labels_and_stay_background(step, taught, caplog):
    repeat = random_dna(3000, 0.15, 0.4, seed=3) + random_dna(1500, gc=0.65, seed=4)
    cpgfind.train({"a": TEXT[: 10**6] + repeat * 80}, LABELS[:100:step])
    assert ("incomplete" in caplog.text) == (step > 1)
    assert knows(taught[0], 10**6 + 10 * len(repeat) - 700)


@pytest.mark.parametrize("step", [1, 3])
def test_a_fishs_labels_are_judged_by_a_fishs_model(step, caplog):
    text, islands = made_up_genome(100)
    labels = [("a", *island) for island in islands[::step]]
    cpgfind.evaluate([labels], labels, {"a": text})
    assert ("incomplete" in caplog.text) == (step > 1)


def test_evaluate_says_when_the_truth_looks_incomplete(caplog):
    cpgfind.evaluate([LABELS], LABELS, GENOME)
    cpgfind.evaluate([LABELS], LABELS[::2], GENOME, unlabelled="background")
    cpgfind.evaluate([LABELS], LABELS, GENOME | {"b": TEXT[::-1]}, unlabelled="skip")
    assert "incomplete" not in caplog.text
    (accuracy,) = cpgfind.evaluate([LABELS], LABELS[::2], GENOME)
    assert re.search("looks incomplete.*precision", caplog.text)
    assert accuracy.base.precision == 0.5


@pytest.mark.parametrize(("figures", "is_halfway"), [([0.8, 0.76], True), ([0.8, 0.74], False)])
def test_a_fit_that_gains_little_is_averaged_with_its_start(figures, is_halfway, monkeypatch):
    fitted, scores = cpgfind.load_model("human-order4"), iter(figures)
    monkeypatch.setattr(discriminative, "fit", lambda *_: fitted)
    monkeypatch.setattr(held_out, "mean_f1", lambda *_: next(scores))
    models = cpgfind.train({"a": TEXT[:100_000]}, LABELS[:10]), fitted, cpgfind.load_model("mammal")
    ours, fit, start = (discriminative.rule_of(model).weights for model in models)
    assert ours == pytest.approx((fit + start) / 2 if is_halfway else fit, abs=1e-4)


@pytest.mark.parametrize(
    "is_read",
    [lambda at: True, lambda at: at < 1_700_000, lambda at: at // 50_000 % 3 == 0],
    ids=["all", "part", "targets"],
)
def test_reads_train_a_model_whatever_they_cover(shell, is_read):
    arguments = (
        shell.write("a.fa", fasta(GENOME)),
        "--methylation",
        write_reads(shell, TEXT, is_read),
    )
    outcome = shell.attempt("train", *arguments, "-o", "a.yaml")
    assert "warning" not in outcome.errors
    assert f1_on_another("a.yaml", **MAMMAL) > 0.95
    account, last_line = cpgfind.load_model("a.yaml").training, outcome.errors.splitlines()[-1]
    regions, ours, starts = account["held_out"].values()
    assert f"{regions} unmethylated regions that the fit did not see: {ours:.3f} for" in last_line
    assert min(ours, starts) > 0.9


def test_the_comparison_is_of_the_two_models_on_the_held_out_blocks(shell):
    """Only there are the islands too poor in GC for the start, and the fit cannot learn that."""
    poor = made_up_genome(400, 0.15, island_gc=0.3)[0]
    blocks = ((poor if n % 8 == 4 else TEXT)[n * 100_000 : (n + 1) * 100_000] for n in range(40))
    text = "".join(blocks)
    account = cpgfind.train({"a": text}, methylation=write_reads(shell, text)).training
    assert account["held_out"]["mean_f1"] < 0.2 < 0.9 < account["mean_f1_on_training_labels"]


def test_a_place_is_known_where_half_of_the_cpgs_have_reads(shell, taught):
    sites = cpgs(TEXT)
    ranks = dict(zip(sites, range(len(sites)), strict=True))

    def is_read(at):
        in_island = at % 10_000 >= 9000
        return {1: not in_island, 2: ranks[at] % 8 == 0, 3: ranks[at] % 4}.get(at // 10_000, True)

    cpgfind.train(GENOME, methylation=write_reads(shell, TEXT, is_read))
    places = 5000, 9500, 15_000, 19_500, 29_500, 39_500, 398_900, 399_100, 450_000, 501_100
    assert [knows(taught[0], at) for at in places] == [1, 1, 1, 0, 0, 1, 1, 0, 0, 1]


def test_records_are_read_in_groups_and_samples_teach_apart(shell, taught, monkeypatch):
    monkeypatch.setattr(reads, "BATCH_LENGTH", 1)
    genome = {"a": TEXT[:50_000], "empty": "NNN", "b": TEXT[50_000:80_000]}
    first, second = (write_reads(shell, genome[n], name=f"{n}.tsv", record=n) for n in "ab")
    cpgfind.train(genome, methylation=[first, second])
    cpgfind.train(genome, [LABELS[:5]], methylation={"x": first, "y": second}, unlabelled="skip")
    assert [len(teacher.regions) for teacher in taught] == [8, 5, 5, 3]
    assert taught[3].regions[0] == pytest.approx([59_006, 60_006], abs=100)


@pytest.mark.parametrize("model", [None, "mammal"])
def test_reads_serve_a_fish(shell, model):
    text = made_up_genome(400)[0]
    fitted = cpgfind.train({"a": text}, methylation=write_reads(shell, text), model=model)
    assert fitted.floors.gc < 0.4
    assert f1_on_another(fitted) > 0.85
    assert (fitted.training["held_out"]["mean_f1_of_start"] < 0.3) == (model == "mammal")


def test_reads_that_cannot_teach(shell):
    shell.write("a.fa", fasta({"a": TEXT[:100_000]}))
    path = write_reads(shell, TEXT[:100_000], lambda at: at % 10_000 < 9000)
    assert "no unmethylated region" in shell.fail("train", "a.fa", "-q", "--methylation", path)
    for options in (["--method", "counts"], ["--method", "adapt"], ["--iterations", 2]):
        assert shell.attempt("train", "a.fa", "--methylation", path, *options).status == 2
    with pytest.raises(cpgfind.CpgfindError, match="`layout` needs"):
        cpgfind.train({"a": RICH}, layout="counts")


def test_reads_that_lie_only_in_a_held_out_block_are_learnt_from(shell, taught):
    path = write_reads(shell, TEXT, lambda at: 405_000 < at < 495_000)
    assert "held_out" not in cpgfind.train(GENOME, methylation=path).training
    assert len(taught[0].regions) == 9
    with pytest.raises(cpgfind.CpgfindError, match="`unlabelled` needs"):
        cpgfind.train(GENOME, methylation=path, unlabelled="skip")


@pytest.mark.parametrize("step", [1, 3])
def test_counts_warn_of_incomplete_labels(step, caplog):
    cpgfind.train(GENOME, LABELS[::step], model="durbin")
    assert ("Counts take the rest for background" in caplog.text) == (step > 1)


def test_nothing_is_held_out_if_the_other_reads_lie_just_beside_the_block(shell, taught):
    path = write_reads(shell, TEXT, lambda at: 405_000 < at < 525_000)
    assert "held_out" not in cpgfind.train(GENOME, methylation=path).training
    assert len(taught[0].regions) == 12


def test_labels_that_name_states_are_not_judged_as_islands(shell, caplog):
    lines = (f"a\t{at}\t{at + 1}\t{TEXT[at]}{'-+'[at >= 9000]}\n" for at in range(8000, 10_000))
    cpgfind.train(GENOME, shell.write("states.bed", "".join(lines)), model="durbin")
    assert "incomplete" not in caplog.text
