"""Islands, flanks and tracks, against plain Python on the exact posterior and path."""

import re
from itertools import groupby, pairwise

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.hmm import engine
from tests.helpers import CHR20, POOR, RICH, SLICE, fasta, rows

GAPPED = "NN" + RICH[:9500] + "N" * 25 + RICH[9500:28_000] + "NNN" + RICH[28_000:]
RECORDS = {"first": POOR, "gapped": GAPPED, "none": "N" * 100, "last": RICH[26_000:28_000]}


@pytest.fixture
def genome(shell, shrink, monkeypatch):
    shrink(500, task_cells=5000)
    monkeypatch.setattr(engine, "_DETAILED_TASK_LENGTH", 1300)
    return shell.write("genome.fa", fasta(RECORDS))


def runs_of(name, values):
    position = 0
    for value, group in groupby(values):
        size = len(list(group))
        if value is not None:
            yield name, position, position + size, value
        position += size


def as_known(values):
    return [None if np.isnan(value) else value for value in values]


def test_the_default_finds_known_promoters():
    """The transcripts of SOX12, TRIB3 and CSNK2A1 start inside CpG islands."""
    islands = cpgfind.decode(SLICE)
    for position in (306_300, 361_500, 524_300):
        assert any(island.start < position < island.end for island in islands)
    assert sum(island.end - island.start for island in islands) < 0.05 * len(CHR20)


def test_bed_holds_the_island_runs_of_the_state_path(shell, genome):
    signs = {name: [None] * len(text) for name, text in RECORDS.items()}
    for name, start, end, state in rows(shell.run("decode", "--states", "-m", "durbin", genome)):
        signs[name][start:end] = [state.endswith("+") or None] * (end - start)
        assert set(RECORDS[name][start:end]) <= {state[0], "N"}
    expected = [run[:3] for name in RECORDS for run in runs_of(name, signs[name])]
    for options, shortest in ([], 200), (["--min-length", 1], 1), (["--min-length", 900], 900):
        found = rows(shell.run("decode", "-m", "durbin", genome, *options))
        assert [row[:3] for row in found] == [r for r in expected if r[2] - r[1] >= shortest] != []
        assert all(row[3::2] == ("island", ".") and row[4] in range(1001) for row in found)


def test_merge_joins_at_exactly_the_distance_and_before_the_length_filter(shell):
    decode = ["decode", "-m", "durbin", "rich.fa"]
    pieces = rows(shell.run(*decode, "--min-length", 1))
    distance, left, right = min((b[1] - a[2], a, b) for a, b in pairwise(pieces))
    whole = ["--min-length", right[2] - left[1]]
    joined = ("rich", left[1], right[2])
    assert joined in [row[:3] for row in rows(shell.run(*decode, "--merge", distance, *whole))]
    assert joined not in [row[:3] for row in rows(shell.run(*decode, "--merge", distance - 1))]


@pytest.mark.parametrize("threshold", [0, 0.1, 0.5, 0.99])
def test_posterior_calls_are_the_runs_above_the_threshold(shell, genome, threshold):
    expected = [
        run[:3]
        for name, values in cpgfind.posterior(genome)
        for run in runs_of(name, [value >= threshold or None for value in values])
    ]
    options = ["--method", "posterior", "--threshold", threshold, "--min-length", 1]
    assert [row[:3] for row in rows(shell.run("decode", genome, *options))] == expected


@pytest.mark.parametrize("precision", [0, 1, 3, 7])
def test_the_track_is_the_rounded_posterior(shell, genome, precision):
    expected = [
        run
        for name, values in cpgfind.posterior(genome)
        for run in runs_of(name, as_known(values.round(precision)))
    ]
    assert rows(shell.run("posterior", genome, "--precision", precision)) == expected


@pytest.mark.parametrize("size", [2, 100, 777, 10**6])
def test_bins_are_means_that_stop_at_gaps(shell, genome, size):
    expected = []
    for name, values in cpgfind.posterior(genome):
        bins = np.where(np.isnan(values), np.nan, np.arange(len(values)) // size)
        for _, start, end, _ in runs_of(name, as_known(bins)):
            values[start:end] = values[start:end].mean()
        expected += runs_of(name, as_known(values.round(3)))
    assert rows(shell.run("posterior", genome, "--bin", size)) == expected


def test_the_track_line_comes_only_on_request(shell):
    first, rest = shell.run("posterior", "rich.fa", "--track-line").split("\n", 1)
    assert first.startswith("track type=bedGraph ")
    assert rest == shell.run("posterior", "rich.fa")


@pytest.mark.parametrize("option", ["--format=bed", "--format=tsv", "--flanks", "--states"])
def test_decode_has_a_track_line_too(shell, option):
    first, rest = shell.run("decode", "rich.fa", option, "--track-line").split("\n", 1)
    assert first.startswith('track name="cpgfind ')
    assert rest == shell.run("decode", "rich.fa", option)


def test_statistics_in_every_format(shell, genome):
    posterior = dict(cpgfind.posterior(genome))
    titles, *table = rows(shell.run("decode", genome, "--format", "tsv"))
    assert titles[3:] == (
        *("length", "cpg_count", "gc_fraction", "observed_expected", "log_odds", "mean_posterior"),
        *("gardiner_garden", "takai_jones"),
    )
    bed, ucsc = (rows(shell.run("decode", genome, "--format", kind)) for kind in ("bed", "ucsc"))
    lines = rows(shell.run("decode", genome, "--format", "gff3"))
    gff = [row for row in lines if len(row) > 1]
    assert lines[0] == ("##gff-version 3",)
    assert [row[0] for row in lines if row[0].startswith("##s")] == [
        f"##sequence-region {name} 1 {len(text)}" for name, text in RECORDS.items() if text
    ]
    assert len(table) >= 3
    for row, bed_row, ucsc_row, gff_row in zip(table, bed, ucsc, gff, strict=True):
        name, start, end = row[:3]
        text = RECORDS[name][start:end]
        size, known = len(text), len(text) - text.count("N")
        c, g, cpg = map(text.count, ("C", "G", "CG"))
        ratio = cpg * known / (c * g)
        bits = known * cpgfind.score({"island": text})[0].log_odds_bits_per_base
        mean = posterior[name][start:end].mean()
        assert_allclose(row[3:9], [size, cpg, (c + g) / known, ratio, bits, mean], atol=5.1e-4)
        assert bed_row == (name, start, end, "island", round(bits), ".")
        assert ucsc_row[:7] == (name, start, end, f"CpG: {cpg}", size, cpg, c + g)
        assert_allclose(ucsc_row[7:], [200 * cpg / size, 100 * (c + g) / size, ratio], atol=0.051)
        assert gff_row[:8] == (name, "cpgfind", "CpG_island", start + 1, end, round(bits), ".", ".")
        assert f";cpg_count={cpg};" in gff_row[8]


def test_gff3_escapes_only_what_would_not_parse_in_a_name(shell):
    shell.write("a.fa", fasta(dict.fromkeys(["HG002#1;a=b,%~é", "gi|5.1:x", "#1", ">2"], RICH)))
    features = [row for row in rows(shell.run("decode", "a.fa", "--format", "gff3")) if row[1:]]
    assert {row[0] for row in features} == {"HG002#1;a=b,%25~é", "gi|5.1:x", "%231", "%3E2"}
    assert features[0][8].startswith("ID=HG002#1%3Ba%3Db%2C%25~é:")
    assert len({re.match("ID=([^;]*);Name=", row[8])[1] for row in features}) == len(features)


def test_flanks_tile_by_distance(shell, genome):
    islands, expected = cpgfind.decode(genome), []
    for name in ("first", "gapped", "last"):
        places = np.arange(len(RECORDS[name]))
        distance = np.full(len(places), 10**6)
        for _, start, end, _ in (island for island in islands if island.sequence == name):
            distance = np.minimum(distance, np.maximum(start - places, places - end + 1))
        kinds = np.array(["island", "shore", "shelf", "open_sea"])
        expected += runs_of(name, kinds[np.digitize(distance, [1, 2001, 4001])])
    assert rows(shell.run("decode", "--flanks", genome)) == expected == cpgfind.flanks(genome)


@pytest.mark.parametrize(
    ("command", "clipped"),
    [
        ("decode", False),
        ("decode --method posterior --merge 500 --format ucsc", False),
        ("decode --flanks", True),
        ("decode --states", True),
        ("posterior", True),
        ("posterior --bin 700", True),
        ("sample -n 3", True),
    ],
)
@pytest.mark.parametrize(
    ("first", "last"), [(9400, 9400), (9505, 9520), (9900, 28_100), (1, 99_999)]
)
def test_a_region_gives_what_the_whole_run_gives_there(
    shell, genome, command, clipped, first, last
):
    expected = [
        (name, *((max(start, first - 1), min(end, last)) if clipped else (start, end)), *rest)
        for name, start, end, *rest in rows(shell.run(*command.split(), genome))
        if name == "gapped" and start < last and end >= first
    ]
    region = f"gapped:{first:,}-{last:,}"
    assert rows(shell.run(*command.split(), genome, "--region", region)) == expected


def test_regions_by_name(shell, genome):
    assert [row[0] for row in rows(shell.run("score", genome, "--region", "last"))] == [
        "name",
        "last",
    ]
    assert "no sequence is named chr1; the input starts with first" in shell.fail(
        "decode", genome, "--region", "chr1:1-5"
    )
    assert "starts past" in shell.fail("decode", genome, "--region", "last:2001-2002")
    shell.write("cut.fa", fasta({"chr20:5-9": RICH}))
    assert shell.run("decode", "cut.fa", "--region", "chr20:5-9") == shell.run("decode", "cut.fa")
    ((_, part),) = cpgfind.posterior(cpgfind.Sequences(genome, region="gapped:9501-9600"))
    assert_allclose(part, dict(cpgfind.posterior(genome))["gapped"][9500:9600])


def test_scores_add_up_over_gaps(genome):
    parts = cpgfind.score(dict(zip("ab", GAPPED.split("N" * 25), strict=True)))
    scores = {score.sequence: score for score in cpgfind.score(genome)}
    assert list(scores) == ["first", "gapped", "last"]
    assert scores["gapped"].length == len(GAPPED)
    assert_allclose(scores["gapped"][2:4], np.add(parts[0][2:4], parts[1][2:4]))
    assert scores["first"].log_odds_bits_per_base < 0 < scores["last"].log_odds_bits_per_base


def test_samples_repeat_with_their_seed_and_on_any_threads(shell, genome):
    output = shell.run("sample", genome, "-n", 5, "--seed", 7, "-t", 1)
    assert output == shell.run("sample", genome, "-n", 5, "--seed", 7, "-t", 3)
    assert output != shell.run("sample", genome, "-n", 5, "--seed", 8)
    third = [row[:3] for row in rows(output) if row[3] == "sample_3"]
    assert third == [run[:3] for run in cpgfind.sample(genome, count=5, seed=7)[2]]
    states = rows(shell.run("sample", genome, "--states", "--region", "first"))
    assert "".join(name.rstrip("+-")[-1] * (end - start) for _, start, end, name in states) == POOR


@pytest.mark.parametrize(("model", "slack"), [("human", 1), ("mammal", 4)])
def test_the_other_strand_gives_mirrored_islands(model, slack):
    forward, reverse = (cpgfind.decode({"a": s}, model) for s in (CHR20, reverse_complement(CHR20)))
    mirrored = [(len(CHR20) - island.end, len(CHR20) - island.start) for island in reverse[::-1]]
    assert_allclose([island[1:3] for island in forward], mirrored, atol=slack, rtol=0)


@pytest.mark.parametrize("model", ["human", "mammal"])
def test_the_ends_of_short_contigs_attract_no_islands(model):
    whole = cpgfind.decode(SLICE, model)
    contigs = {str(start): CHR20[start : start + 1000] for start in range(60_000, 840_000, 1000)}
    new = [
        call
        for call in cpgfind.decode(contigs, model)
        if not any(i.start - 1000 < int(call.sequence) < i.end for i in whole)
    ]
    assert len(new) < 0.01 * len(contigs)


def test_an_implausible_share_of_islands_is_reported_once(shell):
    text = "".join(np.random.default_rng(0).choice(list("ACGT"), 40_000))
    outcome = shell.attempt("decode", shell.write("a.fa", fasta(dict.fromkeys("abc", text))))
    assert outcome.status == 0
    assert outcome.errors.count("\n") == outcome.errors.count("cpgfind train") == 1
    assert shell.attempt("decode", SLICE).errors == ""
    assert "implausible" in shell.attempt("decode", "a.fa", "--region=b", "--region=c").errors
    shell.run("train", "rich.fa", "--method=viterbi", "--iterations=1", "-o", "mine.yaml")
    errors = shell.attempt("decode", "a.fa", "-m", "mine.yaml").errors
    assert ("implausible" in errors, "cpgfind train" in errors) == (True, False)


def test_a_message_says_when_the_least_length_has_dropped_every_island(shell):
    def errors(*texts):
        records = {f"r{number}": text for number, text in enumerate(texts)}
        return shell.attempt("decode", "-m", "durbin", shell.write("a.fa", fasta(records))).errors

    short = "CGGCGCGCCG" * 15
    assert "under 200 bases, and so dropped; --min-length" in errors(short)
    assert errors(short, short * 2) == errors("AT" * 200) == ""
    shell.write("a.fa", fasta({"a": short + "AT" * 500}))
    assert shell.attempt("decode", "-m", "durbin", "a.fa", "--region", "a:900-").errors == ""


def test_rules_for_dna_apply_to_dna_alone(shell):
    shell.write("rolls.fa", ">a\n" + "6" * 60_000)
    outcome = shell.attempt("decode", "-m", "casino", "--format", "tsv", "rolls.fa")
    assert rows(outcome.output)[0][3:] == ("length", "log_odds", "mean_posterior")
    assert outcome.errors == ""
    assert "alphabet" in shell.fail("decode", "-m", "casino", shell.write("n.fa", ">a\n66N6"))
    for option in (["--mask"], ["--format", "ucsc"]):
        assert shell.attempt("decode", "-m", "casino", "rolls.fa", *option).status == 2


def test_the_name_of_the_output_can_choose_gff3(shell):
    shell.run("decode", "rich.fa", "-o", "a.gff3")
    assert shell.read("a.gff3") == shell.run("decode", "rich.fa", "--format", "gff3")


def test_a_region_without_an_end_and_a_mask_that_hides_everything(shell):
    open_ended = shell.run("posterior", "rich.fa", "--region", "rich:20,000")
    assert open_ended == shell.run("posterior", "rich.fa", "--region", "rich:20000-40000")
    assert (
        "every base is masked"
        in shell.attempt("decode", "--mask", shell.write("a", ">a\nacgt")).errors
    )


def test_flanks_warn_of_an_implausible_share_of_islands(caplog):
    cpgfind.flanks({"a": "CG" * 30_000}, "durbin")
    assert "implausible" in caplog.text
