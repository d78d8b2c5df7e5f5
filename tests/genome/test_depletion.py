"""DNA that is not depleted of CpG gets no island, and nothing else loses one."""

import json

import numpy as np
import pytest

import cpgfind
from cpgfind.genome import dna, loading
from tests.genome.test_indexed import write_indexed
from tests.helpers import CHR20, RICH, fasta, rows

HUMAN = CHR20[60_000:]
BACTERIUM = "".join(np.random.default_rng(0).choice(list("ACGT"), 700_000))
GAP = "N" * 100


def undepleted(text):
    batch = cpgfind.Sequences({"first": RICH, "a": text}).whole("ACGT", 1)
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


def test_only_50_kb_or_more_are_judged():
    assert undepleted(BACTERIUM[:49_999]) == []
    assert undepleted(BACTERIUM[:50_000]) == [[0, 50_000]]
    assert undepleted(BACTERIUM) == [[0, 700_000]]


@pytest.mark.parametrize("before", [100_000, 240_000, 260_000, 780_000])
def test_a_contig_in_a_scaffold_is_judged_by_itself(before):
    scaffold = GAP.join([HUMAN[:before], BACTERIUM[:60_000], HUMAN[:20_000]])
    assert undepleted(scaffold) == [[before + 100, before + 60_100]]


def test_short_contigs_are_pooled_along_their_record():
    assert len(undepleted(GAP.join(BACTERIUM[at : at + 20_000] for at in range(3)))) == 3
    assert undepleted(GAP.join([BACTERIUM[:20_000], HUMAN[:45_000]])) == []


def test_a_pool_ends_with_its_tile():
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
