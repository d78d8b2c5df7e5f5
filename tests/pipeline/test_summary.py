"""The summary agrees with the islands that were written, and with the letters themselves."""

import hashlib
import json
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import cpgfind
from benchmarks.methylation_files import STYLES
from cpgfind.genome import loading
from cpgfind.output.summary_page import COMPARISON
from cpgfind.pipeline.summary import BIN_EDGES
from tests.helpers import CHR20, COMMAND, POOR, RICH, covered, fasta, rows, simulated

RECORDS = {
    "one": CHR20[200_000:400_003] + "N" * 50 + "C",
    "empty": "",
    "two": "G" + RICH[:9000] + "NN" + RICH[9002:],
    "poor": POOR,
}


def summarised(shell, *arguments):
    output = shell.run("decode", *arguments, "--summary", "a.json", "--summary", "a.html")
    return rows(output), json.loads(shell.read("a.json"))


def composition(*texts):
    joined = "N".join(texts)
    known, (c, g, cpg) = len(joined) - joined.count("N"), map(joined.count, ("C", "G", "CG"))
    return {"gc_fraction": (c + g) / known, "observed_expected": cpg * known / (c * g)}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(key for key, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("batch_length", [1, 1 << 24])
def test_the_summary_agrees_with_the_bed(shell, monkeypatch, batch_length):
    monkeypatch.setattr(loading, "BATCH_LENGTH", batch_length)
    bed, summary = summarised(shell, "-m", "durbin", shell.write("a.fa", fasta(RECORDS)))
    assert bed == rows(shell.run("decode", "-m", "durbin", "a.fa"))
    texts = [RECORDS[name][start:end] for name, start, end, *_ in bed]
    lengths = list(map(len, texts))
    known = {name: len(text) - text.count("N") for name, text in RECORDS.items() if text}
    assert (summary["islands"], summary["island_bases"]) == (len(bed), sum(lengths))
    assert summary["island_share"] == approx(sum(lengths) / sum(known.values()), abs=1e-6)
    assert summary["genome"] == approx(composition(*RECORDS.values()), abs=6e-7)
    for entry, name in zip(summary["sequences"], known, strict=True):
        own = [end - start for chrom, start, end, *_ in bed if chrom == name]
        assert list(entry.values()) == [name, len(RECORDS[name]), known[name], len(own), sum(own)]
    each = [{"length": len(text), **composition(text)} for text in texts]
    for key in each[0]:
        expected = np.percentile([island[key] for island in each], [0, 5, 25, 50, 75, 95, 100])
        assert list(summary["quantiles"][key].values()) == approx(expected, abs=1e-6)
        assert sum(summary["histograms"][key]["counts"]) == len(bed)
    assert [island["length"] for island in summary["longest"]] == sorted(lengths)[::-1][:10]
    assert f"{len(bed)} islands cover {sum(lengths):,} bases" in Page(shell.read("a.html")).text


def test_the_classic_criteria(shell):
    shell.write("a.fa", fasta({"a": CHR20, "short": "CG" * 99, "edge": "CG" * 250}))
    (titles, *table), summary = summarised(
        shell, "a.fa", "-mdurbin", "--min-length=0", "--format=tsv"
    )
    texts = [{"a": CHR20}.get(name, "CG" * 250)[start:end] for name, start, end, *_ in table]
    for key, least in {
        "gardiner_garden": (200, 0.5, 0.6),
        "takai_jones": (500, 0.55, 0.65),
    }.items():
        meets = [min(np.subtract([len(t), *composition(t).values()], least)) >= 0 for t in texts]
        assert [row[titles.index(key)] for row in table] == ["yes" if m else "no" for m in meets]
        assert 0 < summary["criteria"][key] == sum(meets) < len(table)


def test_an_island_exactly_at_every_limit_meets_the_criteria():
    text = "CG" * 9 + "G" * 51 + "C" * 51 + "A" * 120
    assert composition(text) == {"gc_fraction": 0.5, "observed_expected": 0.6}
    records = {"at": text, "gc_under": text + "A", "ratio_under": text.replace("A", "C", 1)}
    options = {"method": "posterior", "threshold": 0}  # Each record is one island.
    table = cpgfind.island_table(records, **options)
    assert table["gardiner_garden"].tolist() == [True, False, False]


def test_a_region_is_widened_to_hold_its_islands(shell):
    _, start, end, *_ = rows(shell.run("decode", "rich.fa"))[0]
    regions = [f"--region=rich:{start - 99}-{start + 1}", "--region=rich:1-1000"]
    _, summary = summarised(shell, "rich.fa", *regions)
    assert (summary["island_bases"], summary["known_bases"]) == (end - start, end - start + 1100)
    assert summary["genome"] == approx(composition(RICH[:1000], RICH[start - 100 : end]), abs=1e-6)


def test_methylation_in_islands_in_shores_and_elsewhere(shell):
    calls = covered(simulated(RECORDS, depth=2))
    lines = (
        f"{c.sequence}\t{c.position}\t{c.position + 2}\t{c.methylated}\t{c.total}\n" for c in calls
    )
    shell.write("calls", "".join(lines))
    command = shell.write("a.fa", fasta(RECORDS)), "--methylation", "calls", "--layout", "counts"
    tiles = rows(shell.run("decode", "a.fa", "--flanks"))

    def level(*places, by_depth=False):
        inside = [
            c for c in calls for n, a, b, *_ in places if c.sequence == n and a <= c.position < b
        ]
        weights = [c.total for c in inside] if by_depth else None
        return [np.average([c.methylated / c.total for c in inside], weights=weights), len(inside)]

    (titles, *table), summary = summarised(shell, *command, "--format", "tsv")
    assert titles[-4:-2] == ("methylation", "covered_cpgs")
    for row in table:
        assert row[-4:-2] == approx(level(row, by_depth=True), abs=6e-5)
    zones = {"islands": ["island"], "shores": ["shore"], "elsewhere": ["shelf", "open_sea"]}
    for zone, kinds in zones.items():
        expected = level(*(tile for tile in tiles if tile[3] in kinds))
        assert list(summary["methylation"][zone].values()) == approx(expected, abs=1e-6)

    name, start, end, _ = shore = next(tile for tile in tiles if tile[3] == "shore")
    bed, summary = summarised(shell, *command, "--region", f"{name}:{start + 1}-{end}")
    assert (bed, summary["methylation"]["islands"]["level"]) == ([], None)
    assert list(summary["methylation"]["shores"].values()) == approx(level(shore), abs=1e-6)


def test_a_deep_spike_in_does_not_sway_the_levels(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    records, counts = {"a": POOR * 9, "spike": POOR}, {"a": "9\t10", "spike": "0\t50000"}
    cpgs = ((name, cpg) for name in records for cpg in re.finditer("CG", records[name]))
    shell.write("calls", "".join(f"{n}\t{c.start()}\t{c.end()}\t{counts[n]}\n" for n, c in cpgs))
    _, summary = summarised(shell, shell.write("a.fa", fasta(records)), "--methylation", "calls")
    assert summary["methylation"]["elsewhere"]["level"] == approx(0.9 * 9 / 10)


def test_a_late_mistake_leaves_no_summary(shell):
    calls = shell.write("calls", "chr1\t7\t9\t3\t9\n")
    error = shell.fail(
        "decode", "rich.fa", "--methylation", calls, "--layout=counts", "--summary=a.html"
    )
    assert "no sequence name matches" in error


def test_provenance_is_the_same_from_any_folder(shell):
    model = shell.write("mine.yaml", shell.run("models", "durbin").replace("name: durbin\n", ""))

    def outputs(folder, threads):
        command = "decode", folder / "rich.fa", "-m", folder / model, "--merge", 7, "-t", threads
        return shell.run(*command, "--format=gff3", "--summary=a.json"), shell.read("a.json")

    gff, text = outputs(Path(), 1)
    assert outputs(shell.folder, 2) == (gff, text)
    summary = json.loads(text)
    assert summary["model"]["name"] == "mine.yaml"
    assert summary["model"]["sha256"] == hashlib.sha256(Path(model).read_bytes()).hexdigest()
    assert (summary["options"]["merge"], summary["options"]["min_length"]) == (7, 200)
    for key in ("model", "options", "inputs"):
        assert json.loads(re.search(f"^#!{key} (.*)", gff, re.MULTILINE)[1]) == summary[key]


def test_pipes(shell):
    command = [*COMMAND, "decode", "-", "-o", "a.bed", "--summary", "-"]
    summary = json.loads(subprocess.check_output(command, input=fasta(RECORDS).encode()))
    assert summary["inputs"]["sequences"] == ["standard input"]
    assert summary["islands"] == len(rows(shell.read("a.bed"))) > 0


def test_the_page_keeps_names_as_text_and_needs_no_network(shell):
    name = '<script>"&amp;'
    genome = shell.write("<i>.fa", fasta({name: RICH}).encode() + b">caf\xe9\nACGT\n")
    genes = shell.write("<u>.bed", f"{name}\t0\t40000\t<img src=x>\t0\t+\n")
    _, summary = summarised(shell, genome, "--genes", genes)
    assert summary["sequences"][0]["name"] == name
    page = Page(shell.read("a.html"))
    assert all(text in page.text for text in (name, genome, genes, "<img src=x>", "Mouse chr17"))
    assert page.tags.isdisjoint({"script", "i", "u", "img", "link"})
    assert page.attributes.isdisjoint({"src", "href"})


def test_the_page_does_not_grow_with_the_contigs(shell):
    records = {f"contig{number}": "CG" * 150 for number in range(3000)}
    _, summary = summarised(shell, shell.write("a.fa", fasta(records)), "-m", "durbin")
    assert len(summary["sequences"]) == summary["islands"] == 3000
    text = Page(shell.read("a.html")).text
    assert text.count("contig") < 50
    assert "The other 2,975\nhave 2,975 islands" in text
    assert "implausible" not in text


@pytest.mark.parametrize("sequence", [POOR, "NNNN", ""], ids=["poor", "unknown", "empty"])
def test_no_islands(shell, sequence):
    _, summary = summarised(shell, shell.write("a.fa", f">a\n{sequence}\n"))
    assert (summary["islands"], summary["quantiles"]["length"]) == (0, None)
    assert "No islands were found" in shell.read("a.html")


def test_dice_have_no_composition(shell):
    _, summary = summarised(shell, "-m", "casino", shell.write("a.fa", ">a\n" + "6" * 50))
    assert (summary["genome"], summary["criteria"], list(summary["quantiles"])) == (
        None,
        None,
        ["length"],
    )
    assert "Human" not in shell.read("a.html")


def test_the_comparison_has_the_bins_of_the_summary():
    for run in json.loads(COMPARISON.read_bytes()):
        for name, histogram in run["histograms"].items():
            assert histogram["edges"] == BIN_EDGES[name].tolist()


def test_genes_are_counted_once_each_and_only_in_the_region(shell):
    (_, start, end, *_), *_ = rows(shell.run("decode", "rich.fa"))
    starts = [(start + 5, "in"), (start + 9, "in"), (end + 50, "in"), (end + 90, "out")]
    lines = (f"rich\t{at}\t{at + 1}\t{name}\t0\t+\n" for at, name in [*starts, (39_000, "far")])
    options = "--genes", shell.write("genes.bed", "".join(lines)), "--region", f"rich:1-{end + 999}"
    genes = summarised(shell, "rich.fa", *options)[1]["genes"]
    assert (genes["transcripts"], genes["genes"], genes["starting_in_island"]) == (4, 2, 1)
    assert genes["share_starting_in_island"] == 0.5
    text = Page(shell.read("a.html")).text
    assert ("Whole input" in text, "All bases searched: GC" in text) == (False, True)


def test_a_shore_reaches_into_the_region_from_an_island_beyond_a_gap(shell):
    _, start, end, *_ = rows(shell.run("decode", "rich.fa"))[0]
    records = {"a": RICH[start:end] + "N" * 50 + POOR[:1500]}
    calls = [call for call in covered(simulated(records)) if call.position > end - start]
    shell.write("calls", STYLES["table"].text(calls))
    options = "--methylation", "calls", "--region", f"a:{end - start + 100}-"
    zones = summarised(shell, shell.write("a.fa", fasta(records)), *options)[1]["methylation"]
    assert zones["shores"]["covered_cpgs"] > zones["elsewhere"]["covered_cpgs"] == 0


def shapes(page, kind):
    found = re.findall(f'<polyline class="{kind}" points="([^"]*)"', page)
    return [np.array(re.split("[ ,]", points), float).reshape(-1, 2) for points in found]


def test_each_sequence_is_drawn_with_its_own_islands(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    files = [shell.write(f"{n}.fa", fasta({n: t})) for n, t in (("a", POOR * 20), ("b", RICH))]
    summarised(shell, *files)
    longest, second = shapes(shell.read("a.html"), "dense")
    assert (longest[:, 1].min(), second[:, 1].min()) == (100, 0)


def test_the_filled_histogram_is_this_run(shell):
    summarised(shell, "-m", "durbin", shell.write("a.fa", fasta({"a": "CG" * 150})))
    page = shell.read("a.html")
    ours, human, mouse = (shapes(page, kind)[0][:, 1] for kind in ("filled", "other1", "other2"))
    assert sorted(set(ours)) == [0, 100]
    assert min(len(set(human)), len(set(mouse))) > 5


@pytest.mark.parametrize(
    ("percent", "kilobases", "length", "is_warned"),
    [
        (70, 60, 20_000, True),
        (70, 60, 2000, False),
        (70, 40, 20_000, False),
        (50, 400, 20_000, False),
        (35, 500, 20_000, True),
        (25, 4000, 20_000, False),
        (25, 5000, 20_000, True),
        (16, 5000, 20_000, False),
    ],
)
def test_what_share_is_implausible_depends_on_the_length(
    shell, percent, kilobases, length, is_warned
):
    text = ("CG" * 10 * percent).ljust(2000, "A") * (kilobases // 2)
    records = {f"r{at}": text[at : at + length] for at in range(0, len(text), length)}
    outcome = shell.attempt(
        "decode", shell.write("a.fa", fasta(records)), "--summary", "a.html", "-m", "durbin"
    )
    assert ("implausible" in outcome.errors) == ("implausible" in shell.read("a.html")) == is_warned


def test_regions_are_not_implausible(shell):
    shell.write("a.fa", fasta({"a": RICH[24_000:34_000] * 100}))
    regions = (f"--region=a:{at + 3700}-{at + 4199}" for at in range(0, 10**6, 10_000))
    outcome = shell.attempt("decode", "a.fa", *regions)
    assert (len(rows(outcome.output)) > 0, outcome.errors) == (True, "")


def test_the_methods_say_how_the_model_was_made(shell):
    def methods(model):
        summarised(shell, "rich.fa", "-m", model)
        return " ".join(Page(shell.read("a.html").split("<blockquote>")[1]).text.split())

    shell.write("slice.fa", fasta({"slice": CHR20}))
    starts = "".join(f"slice\t{at}\t{at + 1}\n" for at in range(1000, len(CHR20), 10_000))
    shell.run("train", "slice.fa", "--genes", shell.write("starts.bed", starts), "-o", "a.yaml")
    record, text = cpgfind.load_model("a.yaml").training, methods("a.yaml")
    kept, set_aside = record["calls"]["kept"], record["calls"]["set_aside"]
    assert f"on {record['data']['length']:,} bases, starting from the model “mammal”" in text
    assert f"{kept} were taught as islands and {set_aside} were set aside" in text
    assert f"Of 84 annotated transcript starts, {record['genes']['added']} CpG-rich" in text

    shell.run("train", "rich.fa", "-m", "a.yaml", "--method=viterbi", "-o", "b.yaml")
    assert "Viterbi training on 40,000 bases, starting from the model “unnamed”" in methods(
        "b.yaml"
    )
    assert "with 4,699 labelled regions" in methods("mammal")
    shell.run("duration", "geometric", "-m", "durbin", "--mean=900", "-o", "d.yaml")
    assert "lengths the distribution “geometric”" in methods("d.yaml")
    edited = shell.run("models", "durbin") + "training: {method: counts, data: mine, calls: [1]}\n"
    assert "fitted by counting." in methods(shell.write("c.yaml", edited))


@pytest.mark.parametrize("method", ["viterbi", "ucsc"])
def test_a_mask_leaves_the_known_bases_as_they_are(shell, method):
    text = RICH + POOR.lower() + "N" * 50 + "ACGTacgt" * 9
    shell.write("a.fa", fasta({"a": text}))
    _, summary = summarised(shell, "a.fa", "--mask", "--method", method)
    assert summary["known_bases"] == summary["sequences"][0]["known_bases"] == len(text) - 50
    assert summary["genome"] == approx(composition(text.upper()), abs=1e-6)


def test_a_mask_does_not_make_a_share_implausible(shell):
    shell.write("a.fa", fasta({"a": ("CG" * 500 + "a" * 3000) * 60}))
    outcome = shell.attempt("decode", "a.fa", "--mask", "-m", "durbin")
    assert (len(rows(outcome.output)), outcome.errors) == (60, "")


def test_the_page_is_the_same_however_many_batches_there_are(shell, monkeypatch):
    records = {"a": RICH[:15_000], "b": RICH[15_000:], "c": POOR, "d": RICH}
    paths = [shell.write(f"{name}.fa", fasta({name: text})) for name, text in records.items()]
    shell.run("decode", *paths, "--summary", "one.html")
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    shell.run("decode", *paths, "--summary", "four.html")
    assert shell.read("four.html").splitlines() == shell.read("one.html").splitlines()


def test_a_mitochondrion_is_listed_though_other_batches_follow(shell, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_LENGTH", 1)
    paths = [shell.write("m.fa", fasta({"chrM": RICH[:16_500]})), "rich.fa"]
    assert cpgfind.summary(paths)["mitochondria"] == ["chrM"]
