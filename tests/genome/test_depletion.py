"""DNA that is not depleted of CpG gets no island, and nothing else loses one."""

import json

import numpy as np
import pytest

import cpgfind
from cpgfind.genome import dna, loading
from tests.helpers import CHR20, POOR, RICH, batch_of, fasta, random_dna, rows, write_indexed

HUMAN = CHR20[60_000:]
BACTERIUM = "".join(np.random.default_rng(0).choice(list("ACGT"), 700_000))
GAP = "N" * 100


def undepleted(text, others=RICH):
    batch = cpgfind.Sequences({"first": others, "a": text}).whole("ACGT", 1)
    return (batch.undepleted(0.8) - batch.records[1, 0]).tolist()


@pytest.mark.parametrize("alphabet", ["ACGT", "CGTA", "gatc"])
def test_bases_are_counted_as_python_counts_them(alphabet):
    random = np.random.default_rng(0)
    text = "".join(random.choice(list("ACCGGTN"), 400))
    batch = cpgfind.Sequences({"a": text}).whole(alphabet, 1)
    stretches = np.sort(random.integers(401, size=(500, 2)))
    parts = [text[start:end] for start, end in stretches]
    expected = [[len(p) - p.count("N"), *map(p.count, ("C", "G", "CG"))] for p in parts]
    assert (
        np.transpose(dna.composition(batch.symbols, alphabet, stretches + 1)).tolist() == expected
    )


@pytest.mark.parametrize(
    ("others", "shortest"), [(RICH, 50_000), (HUMAN, 5000)], ids=["few", "many"]
)
def test_how_short_a_record_is_judged_depends_on_the_size_of_the_input(others, shortest):
    assert undepleted(BACTERIUM[: shortest - 1], others) == []
    assert undepleted(BACTERIUM[:shortest], others) == [[0, shortest]]
    assert undepleted(BACTERIUM, others) == [[0, 700_000]]


def test_islands_do_not_outweigh_the_depleted_dna_between_them():
    locus = "ACGTTCGC" * 500 + POOR[:2000]
    bases = dna.composition(
        batch_of(locus, cpgfind.load_model("human")).symbols, "ACGT", np.array([[1, 6001]])
    )
    assert bases.observed_expected > 1.5
    assert undepleted(locus, HUMAN) == []
    assert undepleted("ACGTTCGC" * 750, HUMAN) == [[0, 6000]]


@pytest.mark.parametrize(("ratio", "fails"), [(0.74, False), (0.86, True)])
def test_the_ceiling(ratio, fails):
    assert bool(undepleted(random_dna(60_000, ratio))) == fails


def test_the_windows_are_spread_along_the_stretch():
    assert undepleted(BACTERIUM[:40_000] + HUMAN[:200_000]) == []


def test_the_size_of_the_input_counts_every_batch_and_every_indexed_record(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 300_000)
    write_indexed("a.fa", {"a": HUMAN, "bug": BACTERIUM[:8000]})
    write_indexed("locus.fa", {"bug": BACTERIUM[:8000]})
    assert "bug" not in shell.run("decode", "a.fa") + shell.run("decode", "a.fa", "--region=bug")
    assert "bug" in shell.run("decode", "locus.fa", "--region=bug")


@pytest.mark.parametrize(("failing", "short"), [(10, 1), (9, 1), (10, 0)])
def test_where_many_records_fail_the_shorter_ones_are_said_to_be_in_doubt(failing, short, caplog):
    genome = {"a": HUMAN} | {f"bug{n}": BACTERIUM[:6000] for n in range(failing)}
    calls = cpgfind.decode(genome | {"short": BACTERIUM[:3000] * short})
    assert {call.sequence for call in calls} == {"a", "short" if short else "a"}
    assert ("same origin may remain" in caplog.text) == (failing == 10 and short == 1)


def test_a_bacterium_is_refused_though_its_shortest_contigs_cannot_be_judged(shell):
    contigs = {f"c{n}": BACTERIUM[n * 7000 :][: (3000, 7000)[n % 2]] for n in range(100)}
    assert "nearly all" in shell.fail("decode", shell.write("a.fa", fasta(contigs)))
    promoters = {f"p{n}": RICH[27_000:30_000] for n in range(100)} | {"bug": BACTERIUM[:6000]}
    assert len({call.sequence for call in cpgfind.decode(promoters)}) == 100


@pytest.mark.parametrize("before", [100_000, 240_000, 260_000, 780_000])
def test_a_contig_in_a_scaffold_is_judged_by_itself(before):
    scaffold = GAP.join([HUMAN[:before], BACTERIUM[:60_000], HUMAN[:20_000]])
    assert undepleted(scaffold) == [[before + 100, before + 60_100]]


def test_a_gap_saves_no_part_of_a_scaffold_that_fails():
    assert undepleted(GAP.join([BACTERIUM[:60_000], BACTERIUM[:900]])) == [
        [0, 60_000],
        [60_100, 61_000],
    ]
    assert len(undepleted(("N" * 30_000).join([BACTERIUM[:3000]] * 2), HUMAN)) == 2
    assert undepleted(("N" * 30_000).join([BACTERIUM[:2000]] * 2), HUMAN) == []


def test_short_contigs_are_judged_only_with_their_record():
    assert undepleted(GAP.join([HUMAN, BACTERIUM[:49_000], HUMAN])) == []
    assert len(undepleted(GAP.join(BACTERIUM[at : at + 20_000] for at in range(3)))) == 3
    assert undepleted(GAP.join([BACTERIUM[:20_000], HUMAN[:45_000]])) == []


def test_a_long_scaffold_is_judged_in_tiles():
    contigs = [BACTERIUM[:40_000]] * 6 + [HUMAN[:40_000]] * 12
    assert len(undepleted((GAP * 20).join(contigs))) == 6


def test_what_is_left_over_at_either_end_shares_the_verdict_of_its_neighbour():
    assert undepleted(HUMAN[:239_900] + GAP + BACTERIUM[:270_000]) == [[240_000, 510_000]]


def test_a_long_stretch_without_a_gap_is_found_in_tiles():
    assert undepleted(HUMAN[:500_000] + BACTERIUM[:520_000] + HUMAN) == [[500_000, 1_000_000]]


def test_a_contaminant_gets_nothing_and_is_named(shell):
    clean = shell.write("clean.fa", fasta({"human": HUMAN}))
    shell.write("a.fa", fasta({"bug": BACTERIUM[:100_000], "human": HUMAN}))
    outcome = shell.attempt("decode", "a.fa", "--summary", "a.json", "--summary", "a.html")
    assert outcome[:2] == (0, shell.run("decode", clean))
    assert "100,000 bases are not depleted" in outcome.errors
    assert outcome.errors.endswith("are in bug\n")
    listed = json.loads(shell.read("a.json"))["not_depleted"]
    assert listed == [{"sequence": "bug", "start": 0, "end": 100_000}]
    assert "They are in bug;" in shell.read("a.html")
    assert rows(shell.run("posterior", "a.fa", "--region", "bug")) == [("bug", 0, 100_000, 0)]
    assert cpgfind.sample(cpgfind.Sequences("a.fa", region="bug")) == [[]]


@pytest.mark.parametrize("command", ["decode", "posterior", "decode --flanks", "sample"])
def test_an_input_that_is_nearly_all_so_is_refused_but_for_the_textbook(shell, command):
    shell.write("a.fa", fasta({"bug": BACTERIUM[:100_000], "plasmid": BACTERIUM[-5000:]}))
    assert "nearly all of the input is not depleted" in shell.fail(*command.split(), "a.fa")
    for options in (["-m", "durbin"], ["--min-cpg=0", "--min-gc=0"]):
        outcome = shell.attempt(*command.split(), "a.fa", *options)
        assert (outcome.status, "not depleted" in outcome.errors) == (0, False)
    assert outcome.output.startswith("bug\t")
    assert shell.run("score", "a.fa")


def test_only_the_whole_input_can_be_refused(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    bug = shell.write("bug.fa", fasta({"bug": BACTERIUM[:100_000]}))
    assert cpgfind.decode(cpgfind.Sequences(bug, region="bug")) == []
    for files in ([bug, "rich.fa"], ["rich.fa", bug]):
        assert cpgfind.decode(files) == cpgfind.decode("rich.fa")


def test_a_region_through_an_index_gets_the_verdict_of_the_whole_run(shell):
    text = HUMAN + GAP + BACTERIUM[:60_000] + GAP + HUMAN[:400_000] + BACTERIUM + HUMAN * 2
    shell.write("plain.fa", fasta({"a": text}))
    write_indexed("a.fa", {"a": text})
    for start in (800_000, 1_245_000, 1_500_000, 1_935_000, 1_990_000):
        region = f"--region=a:{start}-{start + 20_000}"
        assert shell.attempt("posterior", "a.fa", region) == shell.attempt(
            "posterior", "plain.fa", region
        )
