"""Training without labels, by setting high-copy calls aside."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import cpgfind
from cpgfind.core import intervals
from cpgfind.core.progress import unreported
from cpgfind.training import copy_number, discriminative
from tests.helpers import CHR20, POOR, RICH, SLICE, fasta

LENIENT = replace(cpgfind.load_model("mammal"), ceiling=2)
BASES = np.array(list("ACGT"))


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(discriminative, "STEPS", 200)


def mutated(random, text, rate):
    bases = np.array(list(text))
    changed = random.random(len(bases)) < rate
    bases[changed] = random.choice(BASES, changed.sum())
    return "".join(bases)


def shuffled(random, text):
    """New sequence of the same kind: the pieces of 8 bases in another order."""
    return "".join(random.permutation([text[n : n + 8] for n in range(0, len(text), 8)]))


@pytest.fixture(scope="module")
def species():
    """Contigs with an island of their own, and contigs with a copy of one CpG-rich repeat."""
    random = np.random.default_rng(0)
    repeat = "".join(random.choice(["CG", "CG", "A", "T", "TT", "GA", "TC", "G", "C"], 500))

    def contig(middle):
        return shuffled(random, POOR) + middle + shuffled(random, POOR)

    islands = {f"island{n}": contig(shuffled(random, RICH[27_600:28_600])) for n in range(300)}
    return islands | {f"repeat{n}": contig(mutated(random, repeat, 0.01)) for n in range(100)}


def called(sequences, model):
    return Counter(
        name[:6] for name in {call.sequence for call in cpgfind.decode(sequences, model)}
    )


@pytest.mark.parametrize("haplotypes", [1, 4])
def test_a_genome_teaches_the_model_its_own_repeat(species, haplotypes):
    random = np.random.default_rng(1)
    assembly = {
        f"{name}#{copy}": mutated(random, text, 0.005)
        for copy in range(haplotypes)
        for name, text in species.items()
    }
    model = cpgfind.train(assembly, method="adapt", threads=2)
    assert called(species, "mammal") == {"island": 300, "repeat": 100}
    assert called(species, model) == {"island": 300}
    account = model.training["calls"]
    assert (model.training["method"], account["usual_copies"]) == ("adapt", haplotypes)
    assert account["set_aside"] == pytest.approx(100 * haplotypes, rel=0.05)
    assert model.floors == cpgfind.load_model("mammal").floors
    assert model.end_bonus > 100
    assert np.array_equal(cpgfind.train(assembly, method="adapt", threads=1).matrix, model.matrix)


@pytest.mark.parametrize("length", [7, 1 << 24])
def test_kmers_are_counted_on_both_strands_and_across_tasks(length, monkeypatch):
    monkeypatch.setattr(copy_number, "_TASK_LENGTH", length)
    parts = [RICH[:600], reverse_complement(RICH[200:500]), RICH[300:400] + "N" + RICH[401:450]]
    batch = cpgfind.Sequences(dict(zip("abc", parts, strict=True))).whole("ACGT", 1)
    words = (text[n : n + 20] for text in parts for n in range(len(text) - 19))
    expected = Counter(min(word, reverse_complement(word)) for word in words)
    wanted = np.unique(copy_number.sampled_kmers(batch.symbols, batch.segments)[0])
    counts = copy_number.occurrences(batch.symbols, batch.segments, wanted, 2, unreported)
    spelled = ["".join(BASES[kmer >> np.arange(38, -1, -2) & 3]) for kmer in wanted]
    assert counts.tolist() == [expected[word] for word in spelled]
    assert 0.08 < len(wanted) / len(expected) < 0.17
    assert set(counts) == {1, 2, 3}


def test_little_sequence_leaves_the_model_nearly_as_it_was(shell):
    outcome = shell.attempt("train", shell.write("a.fa", fasta({"a": RICH})), "-o", "a.yaml")
    assert "set aside 0" in outcome.errors
    ours, usual = ([call[:3] for call in cpgfind.decode(SLICE, m)] for m in ("a.yaml", "mammal"))
    assert cpgfind.evaluate(ours, usual, SLICE)[0].mean_f1 > 0.995
    unchanged = cpgfind.train({"poor": POOR})
    assert np.array_equal(unchanged.matrix, cpgfind.load_model("mammal").matrix)


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({}, "adapt"),
        ({"model": "human-order4"}, "adapt"),
        ({"model": "human"}, "baum-welch"),
        ({"order": 1}, "baum-welch"),
        ({"pseudocount": 0}, "baum-welch"),
        ({"model": "mammal", "iterations": 1}, "baum-welch"),
    ],
)
def test_the_options_choose_the_method(options, method):
    assert cpgfind.train({"a": RICH}, **options).training["method"] == method


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--method adapt -m human", "--method adapt needs a model of three classes"),
        ("--method adapt --iterations 3", "--iterations has no part in --method adapt"),
        ("--from-scratch", "--from-scratch has no part in --method adapt"),
    ],
)
def test_options_that_adapting_has_no_use_for(shell, options, cause):
    outcome = shell.attempt("train", "rich.fa", *options.split())
    assert outcome.status == 2
    assert cause in outcome.errors


@pytest.mark.parametrize(
    "options", ["", "--method baum-welch", "--method viterbi", "--labels a.bed"]
)
def test_a_genome_without_depletion_is_refused(shell, options):
    shell.write("a.fa", fasta({"a": "".join(np.random.default_rng(0).choice(BASES, 200_000))}))
    shell.write("a.bed", "a\t1000\t2000\n")
    error = shell.fail("train", "a.fa", *options.split())
    assert "nearly all of the input is not depleted of CpG" in error
    shell.run("train", "a.fa", "--update", "all", "--iterations", 1)


def test_a_tied_fit_whose_islands_are_not_the_richer_is_refused(shell):
    swapped = shell.run("models", "durbin").replace("+", "@").replace("-:", "+:")
    swapped = swapped.replace("-,", "+,").replace("-]", "+]").replace("@", "-")
    shell.write("a.fa", fasta({"a": CHR20}))
    assert "hardly richer" in shell.fail(
        "train",
        "a.fa",
        "-q",
        "-m",
        shell.write("a.yaml", swapped),
        "--iterations=1",
        "--update=tied",
    )


def test_no_known_symbol(shell):
    assert "no known symbol" in shell.fail("train", shell.write("n.fa", ">a\nNNNN"))


def test_a_satellite_that_is_most_of_the_input_is_not_taken_for_haplotypes():
    account = cpgfind.train({"a": CHR20[60_000:400_000], "b": POOR[:171] * 12_000}).training[
        "calls"
    ]
    assert account["usual_copies"] == 1


def test_floors_that_leave_no_island_are_refused(shell):
    assert "no single-copy island" in shell.fail("train", "rich.fa", "-q", "--min-cpg", 0.3)


@pytest.mark.parametrize(("chromosome", "is_high"), [(10**8, True), (20_000, False)])
def test_the_copy_limit_grows_with_the_genome(monkeypatch, chromosome, is_high):
    monkeypatch.setattr(copy_number, "_CHROMOSOME", chromosome)
    island = shuffled(np.random.default_rng(0), RICH[27_600:28_600])
    records = {"rest": CHR20[300_000:800_000], **dict.fromkeys("abcdef", island)}
    batch = cpgfind.Sequences(records).whole("ACGT", 1)
    copies = copy_number.high_copy(batch.symbols, batch.segments, batch.records[1:], 1, unreported)
    assert copies.is_high.tolist() == [is_high] * 6


@pytest.fixture
def taught(monkeypatch):
    """What the fit is given, in place of fitting it."""
    given = {}

    def fit(task, teachers, from_start, copies):
        given.update(bases=intervals.total(teachers[0].scope), copies=copies)
        given.update(labels=teachers[0].regions, floors=task.start.floors)
        return task.start

    monkeypatch.setattr(discriminative, "fit", fit)
    return given


def test_only_the_start_of_a_satellite_is_taught(taught):
    genome = CHR20[60_000:400_000]
    cpgfind.train({"a": genome, "b": POOR + RICH[28_000:28_200] * 200}, model=LENIENT)
    assert len(genome) + 10_000 < taught["bases"] < len(genome) + len(POOR) + 11_000


def test_the_number_of_haplotypes_reaches_the_fit(taught):
    cpgfind.train(dict.fromkeys("abc", CHR20[60_000:400_000]))
    assert taught["copies"] == 3


def test_copies_of_a_locus_are_no_more_evidence_than_one(caplog):
    caplog.set_level("INFO", "cpgfind")
    for names in ("a", "abc"):
        cpgfind.train(dict.fromkeys(names, CHR20[60_000:400_000]))
    once, thrice = re.findall(r"so few islands to learn from \((\d+)\)", caplog.text)
    assert once == thrice


@pytest.mark.parametrize(("copies", "fate"), [(2, "kept"), (4, "left_out"), (5, "set_aside")])
def test_a_call_with_a_few_copies_is_taught_neither_way(taught, copies, fate):
    island = shuffled(np.random.default_rng(0), RICH[27_600:28_600])
    genome = {"rest": CHR20[300_000:800_000]}
    alone = cpgfind.train(genome).training["calls"]
    account = cpgfind.train(genome | dict.fromkeys("abcde"[:copies], island)).training["calls"]
    assert account == alone | {fate: alone[fate] + copies}
    is_taught = taught["bases"] > 500_000 + len(island) - 1500 * alone["left_out"]
    assert is_taught == (fate != "left_out")


def test_a_contaminant_is_left_out(shell):
    genome = {"a": CHR20[60_000:400_000]}
    shell.write("clean.fa", fasta(genome))
    bacterium = "".join(np.random.default_rng(0).choice(BASES, 200_000))
    outcome = shell.attempt("train", shell.write("a.fa", fasta(genome | {"bug": bacterium})))
    assert outcome.output == shell.run("train", "clean.fa")
    assert re.search("200,000 bases are not depleted.* left out.* in bug", outcome.errors)


def test_labels_on_a_contaminant_are_left_out_with_it():
    genome = {"a": CHR20[60_000:400_000]}
    labels = [call[:3] for call in cpgfind.decode(genome)]
    bacterium = "".join(np.random.default_rng(0).choice(BASES, 200_000))
    clean = cpgfind.train(genome, labels)
    model = cpgfind.train(genome | {"bug": bacterium}, [*labels, ("bug", 0, 100_000)])
    assert (model.floors, model.training) == (clean.floors, clean.training)


def test_a_contaminant_without_labels_does_not_make_them_look_partial(losses):
    genome = {"a": CHR20[60_000:400_000], "poor": POOR}
    labels = [call[:3] for call in cpgfind.decode(genome)]
    bacterium = "".join(np.random.default_rng(0).choice(BASES, 400_000))
    model = cpgfind.train(genome | {"bug": bacterium}, labels)
    assert model.training["data"]["sequences"] == "a, poor"


@pytest.fixture(scope="module")
def fish():
    """Contigs whose promoter, in the middle, is rich in CpG but too poor in G+C for the floors."""
    random = np.random.default_rng(0)

    def contig():
        promoter = random.choice(["CG", *"ATATATATATATGCGC"], 750)
        return shuffled(random, POOR) + "".join(promoter)[:800] + shuffled(random, POOR)

    return {f"c{number}": contig() for number in range(400)}


def starts(shell, names, at=3400):
    return shell.write("starts.bed", "".join(f"{name}\t{at}\t{at + 1}\n" for name in names))


def test_genes_teach_promoters_that_the_model_misses(shell, fish):
    seen, unseen = dict(list(fish.items())[:300]), dict(list(fish.items())[300:])
    model = cpgfind.train(seen, genes=starts(shell, seen), method="adapt")
    assert len(cpgfind.decode(unseen, "mammal")) < 10
    calls = cpgfind.decode(unseen, model)
    assert sum(call.start < 3400 < call.end for call in calls) > 90
    assert all(call.start > 2600 and call.end < 4200 for call in calls)
    assert model.floors.gc < 0.4
    assert model.training["genes"] == {"starts": 300, "added": pytest.approx(300, abs=10)}


def test_starts_that_are_no_richer_than_chance_add_nothing(shell, fish, taught):
    model = cpgfind.train(fish | {"a": RICH}, method="adapt", genes=starts(shell, fish, at=1000))
    assert model.training["genes"]["added"] == 0
    assert taught["floors"] == cpgfind.load_model("mammal").floors


def test_a_start_that_has_a_call_is_not_added(shell, species, taught):
    genes = starts(shell, [name for name in species if "island" in name], at=3500)
    assert cpgfind.train(species, method="adapt", genes=genes).training["genes"] == {
        "starts": 300,
        "added": 0,
    }


@pytest.mark.parametrize(("floor", "value"), [("gc", 0.45), ("cpg", 0.1)])
def test_a_floor_that_the_user_sets_is_not_lowered(shell, fish, taught, floor, value):
    cpgfind.train(fish, method="adapt", genes=starts(shell, fish), **{f"min_{floor}": value})
    assert getattr(taught["floors"], floor) == value


@pytest.fixture
def losses(monkeypatch):
    """Each loss that was to be descended, in place of descending it."""
    seen = []

    def descend(objective, progress):
        seen.append(objective)
        return np.zeros_like(objective.ridge)

    monkeypatch.setattr(discriminative, "_descend", descend)
    return seen


def test_added_promoters_get_two_fits(shell, fish, losses):
    cpgfind.train(fish, genes=starts(shell, list(fish)[:50]), method="adapt")
    assert len(losses) == 2


def test_haplotypes_weigh_no_more_in_the_loss_than_one(losses):
    for names in ("a", "abc"):
        cpgfind.train(dict.fromkeys(names, CHR20[60_000:400_000]))
    assert losses[1].tiles == pytest.approx(losses[0].tiles, rel=0.1)


def test_decode_points_to_training_when_few_genes_start_in_an_island(shell, fish):
    options = shell.write("a.fa", fasta(fish)), "--genes", starts(shell, fish)
    assert (
        "`cpgfind train --genes`" in shell.attempt("decode", *options, "-oa.tsv", "-mmammal").errors
    )
    shell.run("train", *options, "-o", "a.yaml")
    assert shell.attempt("decode", *options, "-oa.tsv", "-m", "a.yaml").errors == ""
    assert shell.attempt("train", *options, "--method", "baum-welch").status == 2
