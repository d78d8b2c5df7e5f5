"""The limits of what is taken for a contaminant, a mitochondrion or a missed promoter."""

import struct

import pytest

import cpgfind
from cpgfind.genome import loading
from cpgfind.training import discriminative
from tests.helpers import CASES, CHR20, RICH, fasta, random_dna, rows

HUMAN = CHR20[60_000:]
BACTERIUM = random_dna(80_000, 1.2)
CIRCLE = RICH[20_000:36_500]


def called(source):
    return {call.sequence for call in cpgfind.decode(source)}


@pytest.mark.parametrize(("size", "is_judged"), [(249_999, False), (250_000, True)])
def test_short_records_are_judged_in_an_input_of_250_kb(size, is_judged):
    genome = {"host": HUMAN[: size - 8000], "bug": BACTERIUM[:8000]}
    assert ("bug" not in called(genome)) == is_judged


def test_the_size_of_the_input_adds_up_over_all_earlier_batches(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    hosts = [shell.write(f"{name}.fa", fasta({name: HUMAN[:100_000]})) for name in "abc"]
    bug = shell.write("bug.fa", fasta({"bug": BACTERIUM[:8000]}))
    assert "bug" in called([*hosts[:2], bug])
    assert "bug" not in called([*hosts, bug])


@pytest.mark.parametrize(("host", "is_judged"), [(209_999, False), (210_000, True)])
def test_an_index_counts_each_record_once_in_the_size_of_the_input(shell, host, is_judged):
    shell.write("a.fa", f">bug\n{BACTERIUM[:40_000]}\n>host\n{HUMAN[:host]}\n")
    shell.write(
        "a.fa.fai", f"bug\t40000\t5\t40000\t40001\nhost\t{host}\t40012\t{host}\t{host + 1}\n"
    )
    outcome = shell.attempt("decode", "a.fa", "--region", "bug")
    assert (outcome.status, outcome.output == "") == (0, is_judged)
    assert "index" not in outcome.errors


def test_a_contaminant_is_not_saved_by_a_part_that_is_mildly_depleted():
    mosaic = BACTERIUM[:16_000] + random_dna(8000, 0.6, seed=1)
    assert called({"host": HUMAN, "bug": mosaic}) == {"host"}


def test_a_few_bases_before_a_gap_count_for_little():
    poor_end = "CAGT" * 25 + "N" * 1000 + BACTERIUM[-900:]
    assert called({"host": HUMAN, "bug": BACTERIUM[:8000] + poor_end * 4}) == {"host"}


@pytest.mark.parametrize(("length", "names"), [(4999, {"MT"}), (5000, set())])
def test_a_record_is_known_for_a_mitochondrion_from_5_kb(length, names):
    assert called({"MT": RICH[26_000:][:length]}) == names


def test_a_mitochondrion_is_reported_though_other_batches_follow(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    outcome = shell.attempt("decode", shell.write("m.fa", fasta({"chrM": CIRCLE})), "rich.fa")
    assert "chrM: mitochondrial DNA" in outcome.errors


@pytest.mark.parametrize("options", [[], ["--region", "mitochondrion_genome"]])
def test_the_name_of_a_2bit_record_may_say_that_it_is_a_mitochondrion(shell, options):
    name = b"mitochondrion_genome"
    index = bytes([len(name)]) + name + struct.pack("<I", 21 + len(name))
    bases = int(CIRCLE.translate(str.maketrans("TCAG", "0123")), 4).to_bytes(len(CIRCLE) // 4)
    record = struct.pack("<4I", len(CIRCLE), 0, 0, 0) + bases
    shell.write("a.2bit", struct.pack("<4I", 0x1A412743, 0, 1, 0) + index + record)
    outcome = shell.attempt("decode", "a.2bit", *options)
    assert outcome[:2] == (0, "")
    assert "mitochondrion_genome: mitochondrial DNA" in outcome.errors


def test_a_reversed_range_of_a_genbank_record_is_named_as_ncbi_names_it(shell):
    text = (CASES / "ncbi_region1.gb").read_text()
    shell.write("a.gb", text.replace("270301..271920", "complement(270301..271920)"))
    assert rows(shell.run("decode", "a.gb"))[0][0] == "NC_000020.11:c271920-270301"


@pytest.mark.parametrize(
    ("starts", "rich_controls", "added"), [(30, 28, 30), (30, 40, 0), (20, 0, 20), (19, 0, 0)]
)
def test_missed_promoters_are_added_if_20_are_three_times_as_often_rich_as_by_chance(
    shell, monkeypatch, starts, rich_controls, added
):
    monkeypatch.setattr(discriminative, "fit", lambda task, *_: task.start)
    rich, poor = "ATTACGTAAT" * 80, "ATTAGCTAAT" * 80  # Too poor in G+C to be called.
    controls = {f"c{n}": rich if n < rich_controls else poor for n in range(100)}
    promoters = {f"p{n}": rich for n in range(starts)}
    genes = shell.write("starts.bed", "".join(f"{name}\t400\t401\n" for name in promoters))
    model = cpgfind.train(controls | promoters, method="adapt", genes=genes)
    assert model.training["genes"] == {"starts": starts, "added": added}
