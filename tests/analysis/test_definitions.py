"""The standard definitions, against plain and slow versions of them and against EMBOSS."""

import json
import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import cpgfind
from cpgfind.analysis.definitions import as_seen_by, standard_islands
from cpgfind.core.options import STANDARD_METHODS
from tests.helpers import CASES, CHR20, POOR, RICH, bash, fasta, needs, rows, write_indexed


def counts(text):
    return text.count("C"), text.count("G"), text.count("CG")


def plain_ucsc(text, shortest=201):
    position = 0
    while (first := text.find("CG", position)) >= 0:
        total = highest = 0
        for index in range(first, len(text)):
            total += 17 if text.startswith("CG", index) else -1
            if total > highest:
                highest, position = total, index + 2
            if total <= 0:
                break
        (c, g, cpg), length = counts(text[first:position]), position - first
        ratio = float(np.float32(cpg) / np.float32(c * g / length))
        if length >= shortest and 2 * (c + g) > length and ratio > 0.6:
            yield first, position


def is_rich(text):
    c, g, cpg = counts(text)
    has_cpg = cpg >= 7 and Fraction(cpg * len(text), c * g) >= Fraction(65, 100)
    return has_cpg and Fraction(c + g, len(text)) >= Fraction(55, 100)


def plain_takai_jones(text, shortest=500):
    def window(start):
        return start + 200 <= len(text) and is_rich(text[start : start + 200])

    def trimmed(start, end):
        while end - start >= 200 and not is_rich(text[start:end]):
            start, end = start + 1, end - 1
        return (start, end) if end - start >= 200 else None

    found, position = [], 0
    while position < len(text):
        if not window(position):
            position += 1
            continue
        last = position
        while window(last):
            last += 200
        while not window(last):
            last -= 1
        island, position = trimmed(position, last + 200), last + 200
        is_near = island and found and island[0] - found[-1][1] < 100
        if is_near and (both := trimmed(found[-1][0], island[1])):
            found[-1] = both
        elif island:
            found.append(island)
    return [(start, end) for start, end in found if end - start >= shortest]


def plain_gardiner_garden(text, shortest=200):
    windows = [counts(text[i : i + 100]) for i in range(len(text) - 99)]
    # A CpG belongs to the window that has its C.
    cpgs = [text.count("CG", i, i + 101) for i in range(len(windows))]
    gc = [c + g for c, g, _ in windows]
    pairs = zip(windows, cpgs, strict=True)
    ratios = [Fraction(100 * cpg, c * g) if c * g else 0 for (c, g, _), cpg in pairs]
    around = (slice(max(0, i - 50), max(0, i - 39)) for i in range(len(text)))
    marks = "".join("x" if sum(gc[s]) > 500 and sum(ratios[s]) > 6 else " " for s in around)
    return [match.span() for match in re.finditer(f"x{{{shortest},}}", marks)]


PLAIN = {
    "ucsc": plain_ucsc,
    "takai-jones": plain_takai_jones,
    "gardiner-garden": plain_gardiner_garden,
}


def patchwork(random):
    """Stretches on either side of every limit, with N and lower case, and often rich at an end."""

    def stretch():
        if random.random() < 0.15:
            return "N" * random.choice([1, 3, 12, 60])
        gc, cpg = random.uniform(0.35, 0.7), random.choice([0, 0.01, 0.04])
        weights = (1 - cpg) * np.array([1 - gc, gc, gc, 1 - gc]) / 2
        text = "".join(
            random.choice([*"ACGT", "CG"], random.integers(20, 500), p=[*weights, cpg])
        ).replace("CG", "CA", random.choice([0, 0, 10, 100]))
        return text.lower() if random.random() < 0.2 else text

    return "".join(stretch() for _ in range(random.integers(1, 10)))


def spans(islands):
    return [island[:3] for island in islands]


def expected(method, records, *shortest):
    return [
        (name, *span)
        for name, text in records.items()
        for span in PLAIN[method](text.upper(), *shortest)
    ]


@pytest.mark.parametrize("method", STANDARD_METHODS)
def test_each_agrees_with_its_plain_version(method):
    random = np.random.default_rng(1)
    records = {f"r{number}": patchwork(random) for number in range(150)}
    records |= {f"cg{size}": ("CG" * 400)[:size] for size in (0, 1, 200, 201, 202, 499, 500, 800)}
    records["real"] = RICH[:15_000]
    wanted = expected(method, records)
    assert len(wanted) > 50
    assert spans(cpgfind.decode(records, method=method)) == wanted


@pytest.mark.parametrize("shortest", [0, 100, 300])
@pytest.mark.parametrize("method", STANDARD_METHODS)
def test_the_least_length_can_be_lowered(method, shortest):
    random = np.random.default_rng(5)
    records = {f"r{number}": patchwork(random) for number in range(20)}
    records |= {f"cg{size}": "CG" * size for size in (1, 49, 50, 75, 100, 149, 150)}
    wanted = expected(method, records, max(1, shortest))
    found = spans(cpgfind.decode(records, method=method, min_length=float(shortest)))
    assert found == wanted != expected(method, records)


def test_a_higher_least_length_applies_after_merging():
    records = {"a": POOR + ("CG" * 150 + "A" * 3000) * 2 + "CG" * 50}
    (island,) = cpgfind.decode(records, method="ucsc", merge=3000, min_length=1000)
    assert island[1:3] == (len(POOR), len(POOR) + 3600)


@pytest.mark.parametrize(("least", "cited"), [(None, 500), (300, 300), (900, 500)])
def test_the_methods_give_the_least_length_in_force(shell, least, cited):
    options = ["--min-length", least] if least else []
    shell.run("decode", "rich.fa", "--method=takai-jones", "--summary=a.html", *options)
    assert f"at least {cited} bp, 55%" in shell.read("a.html")
    assert ("bp were discarded" in shell.read("a.html")) == (least == 900)


def test_ucsc_rounds_a_ratio_of_exactly_six_tenths_as_cpg_lh_does():
    found = cpgfind.decode(CASES / "oe_exactly_0.6.fa", method="ucsc")
    assert spans(found) == [("tie", 200, 500)]


def test_ucsc_needs_over_half_g_and_c_and_counts_n_in_the_length():
    records = {
        "half": "CGAT" * 60 + "ATCG",
        "over_half": "CGAT" * 60 + "ACG",
        "rich_only_with_n": "CGGGGCCCNNNNN" * 30 + "CG",
    }
    found = cpgfind.decode(records, method="ucsc")
    assert [island.sequence for island in found] == ["over_half", "rich_only_with_n"]


def test_takai_and_jones_join_only_what_is_under_100_bases_apart():
    records = {f"r{size}": "CG" * 400 + "A" * size + "CG" * 400 for size in range(275, 285)}
    found = spans(cpgfind.decode(records, method="takai-jones"))
    assert found == expected("takai-jones", records)
    assert min(second[1] - first[2] for first, second in pairwise(found) if second[1]) == 100


def test_islands_that_touch_stay_two():
    """Together, the one rich in C and the one rich in G have too low an observed/expected."""
    text = ("C" * 11 + "G" + "AT" * 4) * 45 + ("C" + "G" * 11 + "AT" * 4) * 45
    first, second = cpgfind.decode({"a": text}, method="takai-jones")
    assert first.end == second.start


@pytest.mark.parametrize("method", STANDARD_METHODS)
@pytest.mark.parametrize("alphabet", ["CGTA", "GATC", "tgca"])
def test_the_order_of_the_alphabet_makes_no_difference(method, alphabet):
    random = np.random.default_rng(4)
    sequences = cpgfind.Sequences({f"r{number}": patchwork(random) for number in range(50)})
    usual, other = (standard_islands(method, sequences.whole(a, 1)) for a in ("ACGT", alphabet))
    assert other.tolist() == usual.tolist() != []


@pytest.mark.parametrize("method", STANDARD_METHODS)
def test_a_region_through_an_index_gets_its_island_whole(shell, method):
    records = {"a": POOR + ("CG" * 500 + "N" * 20) * 100 + POOR}
    write_indexed("a.fa", records)
    region = cpgfind.Sequences("a.fa", region="a:50000-50001")
    assert cpgfind.decode(region, method=method) == cpgfind.decode(records, method=method)


def test_every_island_of_takai_and_jones_meets_their_criteria():
    islands = cpgfind.decode({"slice": CHR20}, method="takai-jones")
    assert len(islands) > 10
    assert all(end - start >= 500 and is_rich(CHR20[start:end]) for _, start, end, _ in islands)


@needs("newcpgreport")
@pytest.mark.parametrize("shortest", [200, 100])
def test_gardiner_garden_gives_the_islands_of_emboss(shell, shortest):
    records = {f"r{start}": CHR20[start : start + 2000] for start in range(200_000, 300_000, 2000)}
    shell.write("in.fa", fasta(records))
    report = bash(f"newcpgreport -minlen {shortest} -auto -stdout in.fa")
    theirs = [
        (entry.split()[0], int(first) - 1, int(last))
        for entry in report.split("ID   ")[1:]
        for first, last in re.findall(r"CpG island +(\d+)\.\.(\d+)", entry)
    ]
    assert len(theirs) > 5
    assert spans(cpgfind.decode("in.fa", method="gardiner-garden", min_length=shortest)) == theirs


def test_under_a_mask_only_ucsc_hides_short_stretches_of_lower_case():
    random = np.random.default_rng(2)
    records = {f"r{number}": patchwork(random) for number in range(150)}
    for method, hidden in (("ucsc", "[a-z]+"), ("takai-jones", "[a-z]{200,}|^[a-z]+$")):
        masked = {n: re.sub(hidden, lambda m: "N" * len(m[0]), t) for n, t in records.items()}
        found = spans(cpgfind.decode(cpgfind.Sequences(records, mask=True), method=method))
        assert found == expected(method, masked) != expected(method, records)


def test_what_ucsc_hides_is_still_there_for_the_other_definitions():
    records = {"a": POOR + ("CG" * 10 + "cg" * 40) * 10 + POOR}
    batch = cpgfind.Sequences(records, mask=True).whole("ACGT", 1)
    assert len(standard_islands("ucsc", as_seen_by("ucsc", batch))) == 0
    assert len(standard_islands("takai-jones", batch)) == 1


@pytest.mark.parametrize("method", STANDARD_METHODS)
def test_the_model_has_no_say_in_where_the_islands_are(method):
    bacterium = "".join(np.random.default_rng(3).choice([*"ACCGGT"], 60_000))
    records = {"gapped": POOR + "CG" * 150 + "N" * 20 + "CG" * 150 + POOR, "other": bacterium}
    found = spans(cpgfind.decode(records, method=method, min_gc=0.99))
    assert found == spans(cpgfind.decode(records, "durbin", method=method))
    assert [name for name, *_ in found[:2]] == ["gapped", "other"]
    assert found[0][1] < len(POOR) + 300 < len(POOR) + 320 < found[0][2]


def test_the_score_and_the_posterior_are_the_models():
    table = cpgfind.island_table({"rich": RICH}, method="ucsc")
    ((_, probabilities),) = cpgfind.posterior({"rich": RICH})
    places = list(zip(table["start"], table["end"], strict=True))
    means = [probabilities[start:end].mean() for start, end in places]
    assert table["mean_posterior"] == pytest.approx(means)
    scores = cpgfind.score({f"at{start}": RICH[start:end] for start, end in places})
    assert table["log_odds"] / table["length"] == pytest.approx([each[4] for each in scores])


def test_merging_and_a_least_length_apply_only_when_asked_for():
    def lengths(**options):
        found = cpgfind.decode({"slice": CHR20}, method="ucsc", **options)
        return [island.end - island.start for island in found]

    assert lengths(min_length=500) == [length for length in lengths() if length >= 500] != lengths()
    assert lengths(model=replace(cpgfind.load_model("mammal"), min_length=500)) == lengths()
    assert len(lengths(merge=2000)) < len(lengths())


@pytest.mark.parametrize("method", STANDARD_METHODS)
def test_merging_crosses_a_gap_but_never_the_end_of_a_record(method):
    island = "CG" * 400
    records = {"a": POOR + island, "b": "N" * 50 + island + "N" * 9000 + island + POOR}
    first, second, third = expected(method, records)
    merged = spans(cpgfind.decode(records, method=method, merge=10_000))
    assert merged == [first, ("b", second[1], third[2])]


@pytest.mark.parametrize("method", STANDARD_METHODS)
def test_every_output_has_the_same_islands(shell, method):
    wanted = expected(method, {"rich": RICH})
    command = "decode", "rich.fa", "--method", method
    assert spans(rows(shell.run(*command, "--summary", "a.json", "--summary", "a.html"))) == wanted
    assert spans(rows(shell.run(*command, "--format", "tsv")))[1:] == wanted
    assert spans(rows(shell.run(*command, "--format", "ucsc"))) == wanted
    tiles = rows(shell.run(*command, "--flanks"))
    assert spans(row for row in tiles if row[3] == "island") == wanted
    region = f"rich:{wanted[1][2]}-{wanted[1][2]}"
    assert spans(rows(shell.run(*command, "--region", region))) == wanted[1:2]

    summary = json.loads(shell.read("a.json"))
    assert (summary["islands"], summary["options"]["floors"]) == (len(wanted), None)
    cited = {"ucsc": "Micklem", "takai-jones": "Takai", "gardiner-garden": "newcpgreport"}
    methods = shell.read("a.html").split("<blockquote>")[1]
    assert [name for name in cited if cited[name] in methods] == [method]
    assert "SHA-256" not in methods


def test_a_plot_draws_them_beneath_our_calls():
    figure = cpgfind.plot({"rich": RICH}, compare=["ucsc", "takai-jones"])
    titles = [axes.get_ylabel() for axes in figure.axes]
    assert titles[-2:] == ["ucsc", "takai-jones"]
    with pytest.raises(cpgfind.CpgfindError, match="compare"):
        cpgfind.plot({"rich": RICH}, compare="viterbi")


def test_they_need_a_model_of_dna():
    with pytest.raises(cpgfind.CpgfindError, match="ACGT"):
        cpgfind.decode({"rolls": "1266"}, "casino", method="ucsc")


@pytest.mark.parametrize(
    ("options", "warning"),
    [(["--min-gc", 0.7], "--min-gc change no ucsc island"), (["--mask"], "--mask hid nothing")],
)
def test_an_option_that_changes_no_island_gets_a_warning(shell, options, warning):
    plain = shell.attempt("decode", "rich.fa", "--method", "ucsc")
    given = shell.attempt("decode", "rich.fa", "--method", "ucsc", *options)
    assert given.output == plain.output
    assert warning in given.errors
    assert not plain.errors
