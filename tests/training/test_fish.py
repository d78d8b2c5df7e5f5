"""A genome like a fish's is refused by the default model, and learnt from its own sequence."""

import json

import numpy as np
import pytest

import cpgfind
from cpgfind.analysis import genome_kind
from cpgfind.genome import loading
from cpgfind.training import discriminative, fish
from tests.helpers import CHR20, POOR, f1_on_another, fasta, made_up_genome, random_dna

FISH, ISLANDS = made_up_genome(100)
FROG = made_up_genome(100, observed_expected=0.2)[0]


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(discriminative, "STEPS", 100)


def is_refused(sequences, function=cpgfind.decode, **options):
    try:
        list(function(sequences, **options))
    except cpgfind.CpgfindError as error:
        assert "like a fish's" in str(error)
        return True
    return False


def cut(text):
    return {str(at): text[at : at + 2500] for at in range(0, len(text), 2500)}


def write_starts(shell, places):
    return shell.write("starts.bed", "".join(f"a\t{at}\t{at + 1}\n" for at in places))


@pytest.mark.parametrize("command", ["decode", "posterior", "decode --flanks", "sample"])
def test_the_refusal_comes_before_any_row_and_gives_commands_that_work(shell, command):
    outcome = shell.attempt(*command.split(), shell.write("my fish.fa", fasta({"a": FISH})))
    assert outcome[:2] == (1, "")
    assert "`cpgfind train 'my fish.fa' -o species.yaml`" in outcome.errors
    assert "`cpgfind decode 'my fish.fa' -m species.yaml`" in outcome.errors


@pytest.mark.parametrize("name", ["decode", "posterior", "island_table", "summary", "flanks"])
def test_the_functions_refuse_unless_the_model_is_named(name):
    assert is_refused({"a": FISH}, getattr(cpgfind, name))
    assert not is_refused({"a": FISH}, getattr(cpgfind, name), model="mammal")


def test_what_is_never_refused():
    assert not is_refused({"a": FISH}, method="ucsc")
    assert not is_refused({"a": FISH}, cpgfind.score)
    assert not is_refused(cpgfind.Sequences({"a": FISH}, region="a"))
    assert not is_refused({"a": FISH[:300_000]})
    assert not is_refused({str(at): FISH[at : at + 4000] for at in range(0, len(FISH), 4000)})
    assert is_refused({str(at): FISH[at : at + 5000] for at in range(0, len(FISH), 5000)})


@pytest.mark.parametrize(("ratio", "expected"), [(0.24, False), (0.32, True)])
def test_only_the_at_rich_dna_is_judged(ratio, expected):
    at_rich, other_ratio = random_dna(500_000, ratio, gc=0.38), 0.1 if expected else 0.6
    assert is_refused({"a": at_rich, "b": random_dna(10**6, other_ratio, gc=0.47)}) == expected


def test_a_centromere_is_no_fish_and_a_bacterium_neither_makes_nor_hides_one():
    satellite = random_dna(171, 0.5, gc=0.38) * 6000
    assert not is_refused({"a": CHR20, "centromere": satellite})
    assert not is_refused({"centromere": satellite})
    assert not is_refused({"a": CHR20, "bug": random_dna(10**6, gc=0.35)})
    assert is_refused({"a": FISH, "bug": random_dna(2 * 10**6)})


def test_records_that_were_held_in_doubt_still_get_their_islands(monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    genome = {"odd": FISH[:600_000] + CHR20[250_000:290_000], "b": FROG, "c": CHR20}
    assert cpgfind.decode(genome) == cpgfind.decode(genome, "mammal")


def test_each_batch_weighs_as_much_as_its_bases(monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    monkeypatch.setattr(genome_kind, "_SAMPLED_BASES", 50_000)
    assert is_refused({"a": FISH} | dict.fromkeys("bc", FROG[:200000]))


def test_reading_stops_once_the_verdict_is_sure(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    monkeypatch.setattr(genome_kind, "_PLENTY", 500_000)
    shell.write("a.fa", fasta({"a": FISH, "b": FROG, "c": FROG, "d": FROG + "!"}))
    assert "like a fish's" in shell.fail("decode", "a.fa", "-t", 1)
    assert not is_refused({"a": FROG, "b": FISH, "c": FISH})


def test_train_says_that_it_is_a_fish_and_learns_its_islands(shell):
    outcome = shell.attempt("train", shell.write("a.fa", fasta({"a": FISH})), "-o", "a.yaml")
    first_line = outcome.errors.splitlines()[0]
    assert "--method fish" in first_line and "like a fish's" in first_line
    assert f1_on_another("a.yaml") > 0.9 > 0.3 > f1_on_another("mammal")
    model = cpgfind.load_model("a.yaml")
    density = FISH.count("CG") / len(FISH)
    assert model.floors == pytest.approx((1.4 * density, 0, 1000), abs=1e-4)

    shell.run("decode", "a.fa", "-m", "a.yaml", "--summary", "a.json", "--summary", "a.html")
    assert "fitted by self-training" in shell.read("a.html")
    assert json.loads(shell.read("a.json"))["options"]["ceiling"] == model.ceiling > 0.8


def test_dna_that_is_rich_in_cpg_only_for_its_gc_is_not_called():
    decoy = random_dna(2000, 0.45, gc=0.6)
    model = cpgfind.train({"a": FISH})
    assert decoy.count("CG") / 2000 > 1.9 * FISH.count("CG") / len(FISH)
    assert cpgfind.decode({"a": FISH[:4000] + decoy + FISH[4000:8000]}, model) == []


def test_a_call_with_a_few_copies_is_taught_as_a_repeat(caplog):
    caplog.set_level("INFO", "cpgfind")
    copies = dict.fromkeys("bc", FISH[5000:15000])
    calls = cpgfind.train({"a": FISH} | copies).training["calls"]
    assert (calls["set_aside"], calls["left_out"]) == (3, 0)
    assert "set aside 3 that are repeats" in caplog.text


def test_the_method_forces_either_route(shell):
    assert cpgfind.train({"a": FROG}).training["method"] == "adapt"
    assert f1_on_another(cpgfind.train({"a": FROG}, method="fish"), observed_expected=0.2) > 0.8
    for options in ({"method": "adapt"}, {"model": "mammal"}):
        assert cpgfind.train({"a": FISH}, **options).training["started_from"] == "mammal"
    assert shell.attempt("train", "rich.fa", "--method", "fish", "-m", "mammal").status == 2
    assert cpgfind.train({"a": FISH}, min_gc=0.3).floors.gc == 0.3


def test_a_fish_that_is_rich_in_cpg_loses_nothing_and_a_bacterium_stays_out():
    rich = {"a": random_dna(10**6, 0.7, gc=0.4), "b": random_dna(300_000, 0.9, gc=0.4, seed=1)}
    rich["b"] += "CG" * 20 + "ACGTTCGA" * 50
    model = cpgfind.train(rich)
    assert model.ceiling == pytest.approx(1.15, abs=0.02)
    assert model.training["data"]["length"] == sum(map(len, rich.values()))
    assert "b" in {call.sequence for call in cpgfind.decode(rich, model)}
    assert cpgfind.summary(rich, model)["not_depleted"] == []

    plain, mixed = (
        cpgfind.train({"a": FISH} | more) for more in ({}, {"b": random_dna(2 * 10**6)})
    )
    assert np.array_equal(plain.matrix, mixed.matrix)


def test_a_genome_as_rich_as_a_lampreys_needs_the_method_by_name(shell):
    text = random_dna(500_000, 0.9, gc=0.4) + "ACGTTCGA" * 50
    assert "--method fish" in shell.fail("train", shell.write("a.fa", fasta({"a": text})))
    assert cpgfind.train("a.fa", method="fish").ceiling > 1.2


def test_genes_choose_the_route_for_a_frog_and_the_share_reached_is_told(shell):
    genes = write_starts(shell, [start + 500 for start, _ in ISLANDS])
    outcome = shell.attempt("train", shell.write("a.fa", fasta({"a": FROG})), "--genes", genes)
    assert "method: fish" in outcome.output
    assert "where mammal reaches" in outcome.errors.splitlines()[0]
    assert "the new model reaches 100% of the starts (1" in outcome.errors


@pytest.mark.parametrize(
    ("genome", "usual", "own", "is_needed"),
    [
        (FROG, (30, 0.05), (70, 0.15), True),
        (FROG, (34, 0.05), (90, 0.15), False),  # The usual model reaches more than a few.
        (FROG, (30, 0.05), (60, 0.15), False),  # Chance gives too much of the gain.
        (FROG, (0, 0.01), (2, 0.0), False),  # Two starts may be luck.
        (FISH, (40, 0.05), (55, 0.1), True),
        (FISH, (60, 0.05), (62, 0.1), False),  # The genes overrule the sequence.
    ],
    ids=range(6),
)
def test_how_far_better_the_fish_start_must_be(shell, monkeypatch, genome, usual, own, is_needed):
    def reach(task, model):
        reached, by_chance = usual if model.name == "mammal" else own
        return fish.promoters.Reach(reached, 100, by_chance)

    monkeypatch.setattr(fish.promoters, "reach", reach)
    model = cpgfind.train({"a": genome + CHR20[250_000:290_000]}, genes=write_starts(shell, [9]))
    assert model.training["method"] == ("fish" if is_needed else "adapt")


def test_a_start_is_reached_from_300_bases(shell, caplog):
    caplog.set_level("INFO", "cpgfind")
    genome = {"a": CHR20[100_000:120_000]}
    ((_, start, end, _),) = cpgfind.decode(genome)
    cpgfind.train(
        genome, genes=write_starts(shell, [start - 301, start - 300, end + 299, end + 300])
    )
    assert (
        f"reaches 50% of the starts ({(end - start + 600) / 20_000:.0%} by chance)" in caplog.text
    )


@pytest.mark.parametrize(
    ("gc", "count", "method"), [(0.5, 12, "fish"), (0.62, 12, "adapt"), (0.5, 6, "adapt")]
)
def test_a_few_starts_choose_the_route_only_if_the_usual_calls_are_poor_in_gc(
    shell, gc, count, method
):
    islands = (POOR + random_dna(1500, 1.2, gc, seed) for seed in range(count))
    poor = made_up_genome(60, observed_expected=0.2, island_gc=0.33)[0]
    genes = write_starts(shell, [start + 500 for start, _ in ISLANDS[:12]])
    assert cpgfind.train({"a": poor + "".join(islands)}, genes=genes).training["method"] == method


def test_train_judges_a_genome_in_very_short_contigs():
    assert cpgfind.train(cut(FISH)).training["method"] == "fish"
    for method in ("adapt", "baum-welch"):
        with pytest.raises(cpgfind.CpgfindError, match="not depleted"):
            cpgfind.train(cut(random_dna(200_000)), method=method)


def test_a_fishs_model_stays_one_and_can_start_a_fit_to_labels():
    model, labels = cpgfind.train({"a": FISH}), [("a", *island) for island in ISLANDS]
    again = cpgfind.train({"a": FISH}, model=model)
    assert (again.training["method"], again.training["started_from"]) == ("fish", "unnamed")
    with pytest.raises(cpgfind.CpgfindError, match="train such a model first"):
        cpgfind.train({"a": FISH}, labels, method="fish")
    assert cpgfind.train({"a": FISH}, labels, model=model).ceiling == model.ceiling


def test_one_long_contig_does_not_keep_the_short_ones_from_being_judged():
    genome = cut(FISH[:-10_000]) | {"long": FISH[-10_000:]}
    assert cpgfind.train(genome).training["method"] == "fish"


def test_a_mitochondrion_among_short_contigs_is_no_evidence_of_a_fish():
    contigs, circle = cut(FISH[:300_000]), FISH[300_000:400_000]
    genome = contigs | {"rich": CHR20[250_000:290_000]}
    assert cpgfind.train(genome | {"other": circle}).training["method"] == "fish"
    assert cpgfind.train(genome | {"chrM": circle}).training["method"] == "adapt"


def test_scattered_tandem_repeats_do_not_hide_a_fish():
    satellite = "ATTACGTAATTGACTAGTCA" * 100
    assert is_refused({"a": "".join(FISH[at:][:8000] + satellite for at in range(0, 10**6, 8000))})
