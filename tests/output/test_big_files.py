"""pyBigWig and UCSC's own library read our bigWig and bigBed files."""

import struct

import bbi
import numpy as np
import pyBigWig
import pytest
from numpy.testing import assert_allclose

import cpgfind
from cpgfind.genome import loading
from cpgfind.output import big_file, big_trees
from tests.helpers import CHR20, POOR, RICH, fasta, rows

RECORDS = {"chr20": CHR20[:400_000], "empty": "", "HG002#1#b": RICH, "gap": "NN", "a": POOR}


@pytest.fixture(params=["usual", "deep"])
def genome(shell, monkeypatch, request):
    if request.param == "deep":
        monkeypatch.setattr(big_trees, "_MOST_CHILDREN", 2)
        monkeypatch.setattr(big_file, "ROWS_PER_BLOCK", 3)
    return shell.write("genome.fa", fasta(RECORDS))


def test_a_bigwig_holds_the_rows_of_the_bedgraph(shell, genome):
    shell.run("posterior", genome, "-o", "a.bw")
    expected = rows(shell.run("posterior", genome))
    sizes = {"chr20": 400_000, "HG002#1#b": 40_000, "a": 3000}
    with pyBigWig.open("a.bw") as track:
        assert track.chroms() == sizes
        found = [(name, a, b, round(v, 3)) for name in sizes for a, b, v in track.intervals(name)]
    assert found == expected
    with bbi.open("a.bw") as track:
        for name, start, end, value in expected[::50]:
            assert_allclose(track.fetch(name, start, end), value, atol=1e-6)


@pytest.mark.parametrize("size", [2**13, 2**15, 2**17])
def test_the_zoom_levels_sum_up_the_bases(shell, genome, size):
    shell.run("posterior", genome, "--precision", 7, "-o", "a.bw")
    tracks = dict(cpgfind.posterior(genome))
    values = tracks["chr20"][2**17 : 3 * 2**17].reshape(-1, size)
    with bbi.open("a.bw") as track:
        assert track.zooms == big_file._ZOOM_BINS
        for summary, function in {"mean": np.mean, "max": np.max, "min": np.min}.items():
            found = track.fetch("chr20", 2**17, 3 * 2**17, len(values), summary=summary)
            assert_allclose(found, function(values, axis=1), atol=1e-5)
        totals, everything = track.info["summary"], np.concatenate(list(tracks.values()))
    assert totals["basesCovered"] == np.isfinite(everything).sum()
    expected = [function(everything) for function in (np.nanmean, np.nanstd, np.nanmax)]
    assert_allclose([totals[key] for key in ("mean", "std", "max")], expected, atol=1e-5)


def test_sequences_share_the_blocks_of_a_zoom_level_but_no_summary(shell, genome):
    random = np.random.default_rng(0)
    places = random.integers((240_000, 500), (290_000, 9000), (40, 2)).tolist()
    records = {f"{'zéA'[n % 3]}{n}": CHR20[at : at + size] for n, (at, size) in enumerate(places)}
    shell.run("posterior", shell.write("a.fa", fasta(records)), "--precision", 7, "-o", "a.bw")
    with pyBigWig.open("a.bw") as track, bbi.open("a.bw") as ucsc:
        for name, values in cpgfind.posterior("a.fa"):
            assert_allclose(track.stats(name), values.mean(), atol=1e-5)
            if name.isascii():  # pybbi takes no other.
                assert_allclose(ucsc.fetch(name, 0, len(values), 1), values.mean(), atol=1e-5)
    data = (shell.folder / "a.bw").read_bytes()
    (last_tree,) = struct.unpack_from("<Q", data, 64 + 24 * len(big_file._ZOOM_BINS) - 8)
    assert struct.unpack_from("<Q", data, last_tree + 8)[0] < len(records) / 2


def test_the_stated_counts_and_the_closing_signature(shell, genome, monkeypatch):
    """UCSC's tools check these, but neither library does."""
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    files = genome, "rich.fa"
    shell.run("decode", *files, "-o", "a.bb", "-o", "a.bed")
    shell.run("posterior", *files, "-o", "a.bw")
    for name in ("a.bb", "a.bw"):
        data = (shell.folder / name).read_bytes()
        rows_at, tree_at = struct.unpack_from("<QQ", data, 16)
        count, blocks = (struct.unpack_from("<Q", data, at)[0] for at in (rows_at, tree_at + 8))
        assert count == (blocks if name == "a.bw" else len(rows(shell.read("a.bed"))))
        assert data[-4:] == data[:4]


@pytest.mark.parametrize(("longest", "status"), [(40_000, 0), (39_999, 1)])
def test_a_sequence_too_long_for_the_format_is_refused(shell, monkeypatch, longest, status):
    monkeypatch.setattr(big_file, "_LONGEST_SEQUENCE", longest)
    outcome = shell.attempt("decode", "rich.fa", "-o", "a.bb")
    assert (outcome.status, "at most 39,999 bases" in outcome.errors) == (status, status)


def entries(path):
    with pyBigWig.open(path) as track:
        sizes = track.chroms().items()
        found = [(name, *row) for name, size in sizes for row in track.entries(name, 0, size)]
    return sorted(rows("".join("\t".join(map(str, entry)) + "\n" for entry in found)))


def test_a_bigbed_holds_the_score_of_the_bed_and_the_columns_of_the_tsv(shell, genome):
    genes = shell.write("genes.bed", "chr20\t259500\t270000\tNANOG\t0\t+\n")
    calls = shell.write("calls", f"chr20\t{(at := CHR20.index('CG', 259_500))}\t{at + 2}\t1\t4\n")
    evidence = "--genes", genes, "--methylation", f"day-1={calls}", "--layout=counts"
    shell.run("decode", genome, *evidence, "-o", "a.bb", "-o", "a.bed", "-o", "a.tsv")
    bed, (titles, *table) = sorted(rows(shell.read("a.bed"))), rows(shell.read("a.tsv"))
    for found, plain, full in zip(entries("a.bb"), bed, sorted(table), strict=True):
        assert found[:6] == (*plain[:3], f"CpG: {full[4]}", *plain[4:])
        assert ["NA" if cell in ("", "nan") else cell for cell in map(str, found[6:])] == [
            *map(str, full[3:])
        ]
    with bbi.open("a.bb") as track:
        assert dict(track.chromsizes) == {"chr20": 400_000, "HG002#1#b": 40_000}
        frame = track.fetch_intervals("chr20", 0, 400_000)
    assert list(frame.columns[6:]) == [title.replace("-", "_") for title in titles[3:]]
    assert frame.methylation_day_1.astype(float).dropna().tolist() == [0.25]


def test_flanks_have_a_colour_for_each_kind(shell, genome):
    shell.run("decode", genome, "--flanks", "-o", "a.bb", "-o", "a.bed")
    found = entries("a.bb")
    assert [row[:4] for row in found] == sorted(rows(shell.read("a.bed")))
    assert all(row[4:8] == (0, ".", *row[1:3]) for row in found)
    assert len({(row[3], row[8]) for row in found}) == len({row[8] for row in found}) == 4
    assert struct.unpack_from("<HH", (shell.folder / "a.bb").read_bytes(), 32) == (9, 9)


@pytest.mark.parametrize("command", ["decode -o a.bb", "posterior -o a.bw"])
def test_a_file_without_rows(shell, command):
    shell.run(*command.split(), shell.write("a.fa", ">a\nNNNN\n"))
    with bbi.open(command.split()[-1]) as track:
        assert (track.is_bigbed, dict(track.chromsizes)) == (command.endswith("bb"), {})


def test_more_sequences_than_16_bits_can_count(shell):
    sizes = {f"contig{number}": 4 + number % 3 for number in range(65_540)}
    shell.write("many.fa", fasta({name: "6" * size for name, size in sizes.items()}))
    shell.run("decode", "many.fa", "-m", "casino", "-o", "a.bb")
    shell.run("posterior", "many.fa", "-m", "casino", "--bin", 10, "-o", "a.bw")
    expected = rows(shell.run("posterior", "many.fa", "-m", "casino", "--bin", 10))
    with pyBigWig.open("a.bw") as track, bbi.open("a.bw") as ucsc, bbi.open("a.bb") as islands:
        assert track.chroms() == dict(islands.chromsizes) == sizes
        for name, *row in expected[::5000] + expected[-2:]:
            assert_allclose(track.intervals(name), [row], atol=1e-6)
            assert_allclose(ucsc.fetch(name, 0, 1), row[2], atol=1e-6)
            assert islands.fetch(name, 0, sizes[name]).all()
