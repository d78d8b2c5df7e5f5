"""Edge cases of training: on a fish, on partly measured DNA, and as the textbook says."""

import subprocess
from dataclasses import replace

import pytest

import cpgfind
from cpgfind.training import discriminative
from tests.helpers import COMMAND, RICH, cpgs, fasta, made_up_genome, make_model, random_dna

FISH = made_up_genome(60)[0]
TEXT, ISLANDS = made_up_genome(50, observed_expected=0.15, island_gc=0.65)
LABELS = [("a", *island) for island in ISLANDS]


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(discriminative, "STEPS", 20)


def in_island(at):
    return at % 10_000 >= 9000


def write_reads(shell, name, is_unmethylated=in_island, is_read=lambda at: True):
    rows = ((at, 0 if is_unmethylated(at) else 9) for at in cpgs(TEXT) if is_read(at))
    return shell.write(name, "".join(f"a\t{at}\t{at + 1}\t{n}\t10\n" for at, n in rows))


def test_the_advice_for_a_piped_fish_names_a_file():
    run = subprocess.run(
        [*COMMAND, "decode", "-"], input=fasta({"a": FISH}), capture_output=True, text=True
    )
    assert "`cpgfind train genome.fa -o species.yaml`" in run.stderr


def test_a_few_genes_do_not_overrule_a_fishs_sequence(shell):
    genome = {"a": TEXT[:10_000] + FISH}
    model = cpgfind.train(genome, genes=shell.write("a.bed", "a\t9500\t9501\n"))
    assert model.training["method"] == "fish"


def test_a_fishs_model_has_the_usual_least_length():
    assert cpgfind.train({"a": FISH[:100_000]}, method="fish").min_length == 200


def test_a_start_that_genes_share_counts_once_in_the_share_reached(shell):
    rows = ["9500\t9501\tg1\t0\t+", "9500\t9501\tg2\t0\t-", "4000\t4001\tg3\t0\t+"]
    genes = shell.write("a.bed", "".join(f"a\t{row}\n" for row in rows))
    genome = shell.write("a.fa", fasta({"a": TEXT[:30_000]}))
    assert "reaches 50% of the starts" in shell.attempt("train", genome, "--genes", genes).errors


def test_the_tied_update_keeps_the_ceiling_of_a_start_with_three_classes():
    start = replace(cpgfind.load_model("mammal"), ceiling=1.1)
    assert cpgfind.train({"a": RICH}, model=start, iterations=1).ceiling == 1.1


def test_a_label_beside_an_unlabelled_island_is_still_taught():
    pairs = "".join(
        TEXT[end - 5000 : end + 700] + TEXT[end + 9000 : end + 10_000] for _, end in ISLANDS[:-1:2]
    )
    labels = [("a", at + 4000, at + 5000) for at in range(0, len(pairs), 6700)]
    account = cpgfind.train({"a": pairs}, labels).training
    assert account["labels"]["bases"] == 1000 * len(labels)


def test_a_tuned_start_is_the_judge_of_whether_labels_are_complete(caplog):
    shorter = "".join(TEXT[start - 3000 : start + 600] for start, _ in ISLANDS[10:])
    text, labels = TEXT[:100_000] + shorter, LABELS[:10]
    cpgfind.train({"a": text}, labels, model=replace(cpgfind.load_model("mammal"), min_length=800))
    assert "incomplete" not in caplog.text
    cpgfind.train({"a": text}, labels, model="mammal")
    assert "incomplete" in caplog.text


def test_the_held_out_figure_is_the_mean_over_samples(shell):
    samples = {
        "x": write_reads(shell, "x.tsv"),
        "y": write_reads(shell, "y.tsv", lambda at: in_island(at) and at // 10_000 % 2),
    }
    x, y, both = (
        cpgfind.train({"a": TEXT}, methylation=reads).training["held_out"]["mean_f1_of_start"]
        for reads in (*samples.values(), samples)
    )
    assert x > y + 0.1
    assert both == pytest.approx((x + y) / 2, abs=1e-3)


def test_unmethylated_regions_that_are_poor_in_cpg_are_refused(shell):
    reads = write_reads(shell, "a.tsv", lambda at: 1000 < at % 10_000 < 8000)
    with pytest.raises(cpgfind.CpgfindError, match=r"the unmethylated regions .*CpG"):
        cpgfind.train({"a": TEXT}, methylation=reads)


def test_training_reads_the_layout_that_is_named(shell):
    with pytest.raises(cpgfind.CpgfindError, match="columns, but found 5"):
        cpgfind.train({"a": TEXT}, methylation=write_reads(shell, "a.tsv"), layout="modkit")


def test_a_model_without_cpg_states_is_counted_whatever_its_record_says():
    start = replace(cpgfind.load_model("casino"), training={"method": "discriminative"})
    assert cpgfind.train({"a": "12166"}, [("a", 3, 5)], model=start).training["method"] == "counts"


def test_a_counted_model_is_trained_further_as_the_textbook_says():
    counted = cpgfind.train({"a": TEXT}, LABELS, model="durbin")
    assert cpgfind.train({"a": TEXT}, LABELS, model=counted).training["method"] == "counts"


def test_a_model_of_gc_alone_is_not_said_to_drift():
    emissions = [[0.2, 0.3, 0.3, 0.2], [0.3, 0.2, 0.2, 0.3]]
    start = make_model([[0.99, 0.01], [0.01, 0.99]], emissions, "ACGT")
    genome = {"a": random_dna(5000, 0.2, gc=0.6) + random_dna(5000, 0.2, gc=0.35)}
    assert cpgfind.decode(genome, cpgfind.train(genome, model=start, iterations=3))


@pytest.mark.parametrize(("ratio", "has_drifted"), [(0.58, True), (0.72, False)])
def test_drift_is_judged_by_the_cpgs_of_the_calls(shell, ratio, has_drifted):
    text = random_dna(20_000, 0.2, gc=0.4) + random_dna(8000, ratio, gc=0.7)
    outcome = shell.attempt("train", shell.write("a.fa", fasta({"a": text})), "-m", "durbin")
    assert (outcome.status, "drifted" in outcome.errors) == (has_drifted, has_drifted)


def test_full_baum_welch_takes_dna_that_is_not_depleted():
    model = cpgfind.train({"a": random_dna(60_000)}, model="durbin", update="all", iterations=1)
    assert model.training["data"]["length"] == 60_000


def test_the_first_line_names_a_start_from_scratch_and_one_without_a_name(caplog):
    caplog.set_level("INFO", "cpgfind")
    cpgfind.train({"a": TEXT}, LABELS, from_scratch=True)
    assert caplog.messages[0].endswith("starting from scratch")
    caplog.clear()
    cpgfind.train({"a": TEXT}, LABELS, model=replace(cpgfind.load_model("durbin"), name=""))
    assert caplog.messages[0].endswith("starting from an unnamed model")
