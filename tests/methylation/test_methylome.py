"""Calls land on the right CpGs of batches that come one by one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.methylation_files import STYLES, Call
from cpgfind import CpgfindError, Sequences
from cpgfind.genome import loading
from cpgfind.methylation import site_file, site_store
from cpgfind.methylation.methylome import open_methylome
from cpgfind.methylation.sites import Sites
from tests.helpers import CHR20, POOR, RICH, covered, placed, simulated

RECORDS = {"tiny": "CGCG", "none": "ATAT", "rich": RICH, "empty": "", "last": POOR + "CG"}
CALLS = simulated(RECORDS)


@pytest.fixture(autouse=True)
def a_batch_for_each_record(monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    monkeypatch.setattr(site_store, "ROWS_AT_ONCE", 50)


@pytest.fixture
def write(shell):
    """Records in files of their own come in batches of their own."""

    def apply(calls, style="table", records=RECORDS):
        paths = [shell.write(f"{name}.fa", f">{name}\n{text}\n") for name, text in records.items()]
        return shell.write("calls", STYLES[style].text(calls)), paths

    return apply


@pytest.mark.parametrize("style", STYLES)
def test_a_tiny_first_batch_is_placed_rightly(write, style):
    calls, paths = write(CALLS, style)
    assert next(Sequences(paths).batches("ACGT", 1)).names == ["tiny"]
    assert placed(calls, paths) == covered(CALLS)


def test_a_first_batch_that_cannot_settle_the_origin_is_reported(shell, write, caplog):
    calls, paths = write(CALLS[2:], "table-from-1")
    shell.write(calls, "tiny\t2\t3\t1\t5\n" + shell.read(calls))
    assert placed(calls, paths)[1:] == covered(CALLS[2:])
    assert (
        "1 sites were placed before the sequence showed that positions count from 1" in caplog.text
    )


@pytest.mark.parametrize(("row", "cpg"), [("c 2 2 50 1 1", 0), ("c 2 3 50 1 1", 2)])
def test_where_the_sequence_cannot_tell_an_end_at_the_start_counts_from_1(shell, row, cpg):
    assert placed(shell.write("calls", row), {"c": "CGCG"}) == [Call("c", cpg, ".", 1, 2)]


def test_a_first_batch_without_a_site_on_a_cpg_is_no_verdict(write, caplog):
    records = {"none": "ATAT", "rich": RICH}
    calls = covered(simulated(records))
    assert placed(*write([Call("none", 1, ".", 1, 2), *calls], records=records)) == calls
    assert f"used {len(calls):,} of {len(calls) + 1:,} sites; 1 is not on a CpG" in caplog.text


def test_a_call_on_the_wrong_strand_is_left_out(shell):
    text = "c 1 + CpG 1 5\nc 2 - CpG 0 4\n" * 2 + "c 2 + CpG 1 1\nc 1 - CpG 1 7\n"
    assert placed(shell.write("calls", text), {"c": "ACGT"}) == [Call("c", 1, ".", 10, 18)]


@pytest.mark.parametrize(("on_cpg", "is_refused"), [(5, False), (4, True)])
def test_half_of_the_sites_must_be_on_a_cpg(shell, on_cpg, is_refused):
    shell.write("calls", "c 1 2 2 5\n" * on_cpg + "c 8 9 2 5\n" * (10 - on_cpg))
    shell.write("c.fa", ">c\nACGTTTTTTTTTT\n")
    outcome = shell.attempt("decode", "c.fa", "--methylation", "calls", "--format", "tsv")
    assert (outcome.status, "another assembly" in outcome.errors) == (is_refused, is_refused)


def test_files_of_different_layouts_are_added_up(shell):
    paths = [shell.write(style, STYLES[style].text(CALLS)) for style in ("bismark", "methyldackel")]
    twice = [call._replace(methylated=2 * call.methylated, total=2 * call.total) for call in CALLS]
    assert placed(paths, RECORDS) == covered(twice)


def test_the_same_reads_are_not_added_twice(shell):
    text = STYLES["pb-cpg-tools"].text(CALLS)
    both, first, second = (
        shell.write(n, text.replace("Total", n)) for n in ("Total", "hap1", "hap2")
    )
    assert len(placed([first, second], RECORDS)) == len(covered(CALLS))
    with pytest.raises(CpgfindError, match="pass only the combined file"):
        placed([both, first], RECORDS)
    with pytest.raises(CpgfindError, match="only once"):
        placed([both, f"./{both}"], RECORDS)


def test_other_sequences_are_counted(write, caplog):
    calls, _ = write(CALLS)
    kept = [call for call in covered(CALLS) if call.sequence == "last"]
    assert placed(calls, {"last": RECORDS["last"]}) == kept
    assert f"{len(covered(CALLS)) - len(kept):,} are on sequences that are not in" in caplog.text


def test_no_shared_name(write):
    with pytest.raises(CpgfindError, match="has tiny, rich, last, but the sequences are chr1"):
        placed(write(CALLS)[0], {"chr1": RICH})


@pytest.mark.parametrize(
    ("other", "message"),
    [(CHR20[300_000:350_000], "are on a CpG.*assembly"), (POOR, "only 3000 bases.*assembly")],
    ids=["moved", "shorter"],
)
def test_another_assembly(write, other, message):
    with pytest.raises(CpgfindError, match=message):
        placed(write(CALLS)[0], {"rich": other})


def test_another_assembly_is_refused_as_soon_as_enough_is_seen(write, monkeypatch):
    monkeypatch.setattr(site_file, "ROWS_FOR_VERDICT", 100)
    batch = Sequences({"rich": CHR20[300_000:350_000]}).whole("ACGT", 1)
    reached = []
    with pytest.raises(CpgfindError, match="assembly"), open_methylome(write(CALLS)[0]) as opened:
        reached.append(opened.sites(batch))
    assert not reached


def test_masked_bases_do_not_speak_against_the_assembly(write, caplog):
    calls = covered(simulated({"rich": RICH}))
    records = {"rich": RICH[:3000] + RICH[3000:].lower()}
    expected = [call for call in calls if call.position + 2 <= 3000]
    assert placed(write(calls)[0], records, mask=True) == expected
    assert f"{len(calls) - len(expected):,} are on unknown or masked bases" in caplog.text
    assert "not on a CpG" not in caplog.text


def test_a_region_and_another_order_of_letters(write, caplog):
    calls, paths = write(CALLS)
    with open_methylome(calls, alphabet="CGTA") as opened:
        batches = Sequences(paths, region="rich:1-100").batches("CGTA", 1)
        found = [(opened.sites(batch).total.tolist(), len(batch.wanted)) for batch in batches]
    (totals,) = (totals for totals, is_wanted in found if is_wanted)
    assert totals == [call.total for call in covered(CALLS) if call.sequence == "rich"]
    assert not caplog.text


def test_coverage_of_any_intervals():
    random = np.random.default_rng(0)
    rows = random.integers((0, 0, 5), (300, 5, 9), (100, 3))
    stretches = np.sort(random.integers(310, size=(200, 2)))
    coverage = Sites.pooled([rows[:40], rows[40:]]).coverage(stretches)
    inside = [rows[(start <= rows[:, 0]) & (rows[:, 0] < end)] for start, end in stretches]
    assert coverage.cpgs.tolist() == [len(set(part[:, 0])) for part in inside]
    assert 0 in coverage.cpgs
    levels = [part[:, 1].sum() / part[:, 2].sum() if len(part) else np.nan for part in inside]
    assert_allclose(coverage.level, levels)
