"""Each program's file gives the reads that were written into it."""

import gzip
import lzma

import numpy as np
import pandas
import pytest

from benchmarks.methylation_files import STYLES
from cpgfind import CpgfindError
from cpgfind.formats import table_reader
from cpgfind.methylation.site_reader import MethylationReader
from tests.helpers import POOR, RICH, covered, placed, simulated

RECORDS = {"HG002#1#chr1": RICH[8000:14_000], "2": POOR}
CALLS = simulated(RECORDS, depth=4)
TABLE, MODKIT = STYLES["table"].text(CALLS), STYLES["modkit"].text(CALLS)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(table_reader, "BLOCK_CHARACTERS", 700)


def read(shell, text, layout=None):
    reader = MethylationReader(shell.write("calls", text), layout)
    return [row for part in reader for row in zip(*(each.tolist() for each in part), strict=True)]


@pytest.mark.parametrize("style", STYLES)
def test_every_layout_gives_the_same_reads(shell, style):
    assert placed(shell.write("calls", STYLES[style].text(CALLS)), RECORDS) == covered(CALLS)


# Spelt out from each program's description, apart from the writers that the other tests use.
@pytest.mark.parametrize(
    ("line", "strand"),
    [
        ("c\t7\t8\tm\t9\t-\t7\t8\t255,0,0\t9 33.33 3 4 2 1 5 0 0", -1),
        ("c\t7\t8\tm,CG,0\t9\t+\t7\t8\t255,0,0\t9\t33.33\t3\t4\t2\t1\t5\t0\t0", 1),
        ("c\t7\t8\tmy sample\t1000\t?\t7\t8\t0,255,0\t9\t33", 0),
        ("c\t7\t8\t30.1\thap1\t9\t3\t6\t33.3", 0),
        ("c\t7\t8\t33.3\tTotal\t9\t3\t6\t0.9\t0.1", 0),
        ("c\t7\t7\t33.3333333333333\t3\t6", 0),
        ("c\t7\t-\t3\t6\tCG\tCGT\tCGTA\tCGTAA\tACGTAA", -1),
        ("c\t7\t+\tCGA\t3\t9\t1", 1),
        ("c\t7\t8\t5mC\t750\t-\t7\t8\t0,0,0\t12\t33.33\t6\t3\t3", -1),
        ("c 7 + CpGx 0.333333 9", 1),
        ("c\t7\t+\tCpG\t0.58\t9\t0.22\t0.36", 1),
        ("c\t7\t9\t0.333\t9\tC:0.333:9,G:.:0", 0),
        ("c\tG\t5\tCHH\tCA\t0.0\t0\t9\nc\tG\t7\tCG\tCG\t0.33\t3\t9", 0),
        ("c\t5\t6\tC\tCHG\tCA\tTTCAG\t0.000\t9\nc\t7\t8\tC\tCG\tCG\tAACGT\t0.333\t9", 0),
        ("chrBase chr base strand coverage freqC freqT\nc.7 c 7 R 9 33.33 66.67", -1),
    ],
)
def test_a_row_of_three_in_nine(shell, line, strand):
    assert read(shell, line) == [("c", 7, strand, 3, 9)]


def _fields(text, change):
    return "".join("\t".join(change(line.split("\t"))) + "\n" for line in text.splitlines())


HEADED = "chrom\tstart\tend\tmethylated\ttotal\n" + TABLE
SAVED = {
    "gzip": gzip.compress(MODKIT.encode()),
    "xz": lzma.compress(MODKIT.encode()),
    "windows": "\ufeff" + MODKIT.replace("\n", "\r\n"),
    "no last newline": TABLE.rstrip(),
    "blank lines and remarks": TABLE.replace("\n", " \t\n\n# note\n"),
    "title": "Sample 7, liver\n\n" + HEADED,
    "commas": HEADED.replace("\t", ", ") + ",,,,\n",
    "semicolons": HEADED.replace("\t", ";"),
    "quotes": _fields(HEADED, lambda fields: [f'"{field}"' for field in fields]),
    "floats": _fields(TABLE, lambda fields: [fields[0], *(f"{int(n):e}" for n in fields[1:])]),
    "missing": TABLE + "2\t5\t7\tNA\tNA\n",
    "unsorted": "".join(sorted(TABLE.splitlines(True), key=lambda line: line[::-1])),
    "joined": STYLES["modkit"].text(CALLS[:99]) + STYLES["modkit"].text(CALLS[99:]),
    "other order": _fields(HEADED, lambda fields: [*fields[:3], fields[4], "x", fields[3]]),
    "row names": HEADED.replace("\n", "\n1\t").removesuffix("1\t"),
    "cut to 11 columns": _fields(MODKIT, lambda fields: fields[:11]),
    "two motifs": MODKIT.replace("\tm\t", "\tm,CG,0\t").replace("\th\t", "\tm,CGCG,0\t"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(shell, form):
    assert placed(shell.write("calls", SAVED[form]), RECORDS) == covered(CALLS)


def test_a_header_can_say_that_a_column_is_unmethylated(shell):
    assert read(shell, "#chr pos meth unmeth\nc 7 3 6\n") == [("c", 7, 0, 3, 9)]


def test_other_contexts_are_left_out(shell):
    assert read(shell, "c 3 + 0 5 CHH CAA\nc 8 + 3 6 CG CGA\n") == [("c", 8, 1, 3, 9)]


def test_summed_modifications_get_a_warning(shell, caplog):
    assert read(shell, MODKIT.replace("\tm\t", "\tC\t")) == read(shell, MODKIT)
    assert caplog.text.count("not 5mC alone") == 1


def test_a_file_that_fits_two_layouts_needs_the_option(shell):
    text = "c 7 8 1 9\nc 20 21 0 4\n"
    with pytest.raises(CpgfindError, match=r"two layouts.*'counts'.*'fraction'"):
        read(shell, text)
    assert read(shell, text, "counts")[0][3] == 1
    assert read(shell, text, "fraction")[0][3] == 9


def test_a_mean_probability_need_not_be_of_whole_reads(shell):
    assert read(shell, "c 7 + CpG 0.9 2 0.1 0.8\n") == [("c", 7, 1, 2, 2)]


def test_a_cgmap_counts_from_1_where_either_origin_hits_a_cpg(shell):
    (call,) = placed(shell.write("calls", "c G 4 CG CG 0.33 3 9\n"), {"c": "AACGCGAA"})
    assert call.position == 2


def test_the_option_allows_further_columns(shell):
    assert read(shell, "c 7 9 3 9 liver x\n", "counts") == [("c", 7, 0, 3, 9)]


@pytest.mark.parametrize("seed", range(30))
def test_the_order_of_named_columns_and_any_others_change_nothing(shell, seed):
    random, calls = np.random.default_rng(seed), [c for each in CALLS for c in each.stranded()]
    counts = {
        title: [getattr(call, title) for call in calls]
        for title in random.permutation(["methylated", "unmethylated", "total"])[: 2 + seed % 2]
    }
    others = {
        "strand": [call.strand for call in calls],
        "context": ["CG"] * len(calls),
        "end": [call.position + 1 for call in calls],
        "percent": [round(call.percent, 1) for call in calls],
        "name": random.choice(["a", "liver"], len(calls)),
        "type": random.choice(["Total", "other"], len(calls)),
        "x": random.integers(9, size=len(calls)),
        "my note": random.choice(["", "a b", "7"], len(calls)),
        "score": random.random(len(calls)),
    }
    table = {"chrom": [call.sequence for call in calls], "pos": [call.position for call in calls]}
    table |= counts | {title: others[title] for title in others if random.random() < 0.6}
    frame = pandas.DataFrame(table)[random.permutation(list(table))]
    frame.to_csv("calls", sep="\t,;"[seed % 3], index=seed % 5 == 0)
    layout = random.choice([None, "counts", "coverage"])
    assert placed("calls", RECORDS, layout) == covered(CALLS)


@pytest.mark.parametrize("layout", [None, "counts"])
def test_unknown_titles_are_an_error_that_lists_the_known_ones(shell, layout):
    with pytest.raises(CpgfindError, match=r"line 1: .*unknown: good, bad\. Known .*meth, "):
        read(shell, "chrom\tstart\tend\tgood\tbad\n" + TABLE, layout)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr pos meth unmeth total\nc 7 3 6 10\n", "do not add up"),
        ("chr pos meth total percent\nc 7 3 9 66.7\n", "percentage does not agree"),
        ("chr pos total percent\nc 7 10 0.9\n", "less than one read.*`fraction`"),
        ("chr pos unmeth total\nc 7 9 3\n", "more reads are unmethylated"),
        ("chr pos meth methylated total\nc 7 3 3 9\n", "meth and methylated could each be"),
        ("c 7 8 m 9 + 7 8 0 9 33.33 3 5 0 0 0 0 0\n", "do not add up"),
        ("c 7 + CpG 0.9 9 0.1 0.3\n", "levels do not add up"),
        ("c 7 7 + 3 9 6\n", "more reads are methylated"),
        ("c 7 8 5mC 750 + 7 8 0,0,0 4 33.33\n", "modbam2bed"),
        ("c 7 8 . 4 + 7 8 0,0,0 4 33\n", "percentage does not agree"),
        ("chr start end num_motifs_in_group n x\nc 7 9 2 8 4\n", "pools several CpGs"),
    ],
)
def test_a_file_that_only_resembles_a_layout_is_refused(shell, text, message):
    with pytest.raises(CpgfindError, match=message):
        read(shell, text)


@pytest.mark.parametrize("title", ["name", "mod_code", "whatever"])
def test_modkit_is_filtered_whatever_its_codes_and_their_title(shell, title):
    other = "2\t5\t6\t472552\t9\t+\t5\t6\t0\t9\t0\t0\t9\t0\t0\t0\t0\t0\n"
    assert read(shell, MODKIT.replace("name", title, 1) + other) == read(shell, MODKIT)


@pytest.mark.parametrize(
    "opening",
    [
        "Chromosome name,Start,End,Unmethylated,Total\n",
        "#ref\tfrom\tto\tU\tcov\n",
        "#seqid from to unmethylated total\n",
        "#seqid\tfrom\tto\tunmethylated\ttotal\n",
        "#chrom\tstart\tend\tmethylated\ttotal\nc\t1\t2\t3\t9\n#chrom\tstart\tend\tunmethylated\ttotal\n",
    ],
)
def test_no_header_is_passed_over(shell, opening):
    with pytest.raises(CpgfindError, match="header"):
        read(shell, opening + "c\t7\t8\t6\t9\n".replace("\t", "," if "," in opening else "\t"))


@pytest.mark.parametrize(
    "text",
    [
        "#chrom\tstart\tend\tunmethylated\ttotal\n# made by a script\nc\t7\t8\t6\t9\n",
        "#chrom\tstart\tend\tunmethylated\ttotal\nc\t7\t8\t6\t9\tliver\tx\n",
        "# coverage by position\nc\t7\t8\t3\t9\n",
        "Sample name,chrom,start,methylated,total\nliver,c,7,3,9\n",
        "chr pos base meth total context name percent\nc 7 C 3 9 promoter 12345 33%\n",
        "chr\tpos\tmeth\ttotal\nc\t5\t\t\nc\t7\t3\t9\n",
        "chr,pos,meth,total\nc,5,,\nc,7,3,9\n",
        "# Columns: chrom start end unmethylated total\nc\t7\t8\t6\t9\n",
        "chr pos context meth total\nc 5 chh 0 9\nc 7 CPG 3 9\n",
        "chr pos mod_type meth total\nc 7 5hmc 1 9\nc 7 5mc 3 9\n",
        "chr pos mod meth total\nc 7 5hmCG 1 9\nc 7 5mCG 3 9\n",
        "chr pos mod type meth total\nc 7 m hap1 1 4\nc 7 m Total 3 9\n",
    ],
)
def test_headers_as_people_write_them(shell, text):
    assert read(shell, text) == [("c", 7, 0, 3, 9)]


def test_rows_that_are_passed_over_are_counted(shell, caplog):
    caplog.set_level("INFO", "cpgfind")
    rows = read(shell, MODKIT)
    assert f"passed over {len(rows):,} rows for other modifications" in caplog.text


GOOD = "c\t7\t9\t3\t9\n" * 200


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (">c\n" + RICH, "looks like FASTA"),
        (TABLE.encode("utf-16"), "UTF-16"),
        (gzip.compress(MODKIT.encode())[:-30], "truncated"),
        ("x" * 3_000_000, "line 1: the line is longer"),
        ("track type=bedGraph\nc\t7\t8\t90.5\n", "line 2: the file has no counts.*pass"),
        ("c 7 9 3 9 liver x\n", "no known layout; add a header"),
        ("c 7 9 0 0\n", "no row has reads"),
        (MODKIT.replace("\tm\t", "\ta\t"), "called for 5mC"),
        ("c 7 8 33.3 3 9\n", "line 1: the percentage does not agree"),
        ("c 7 8 33,3 3 6\n", "line 1: expected a number in column 4, not '33,3'"),
        ("c 7 500 3 9\n", "line 1: the row is not one site"),
        ("c\t?\t9\t3\t9\n" + GOOD, "line 1: expected a position.* in column 2"),
        (GOOD + "\nc\t7\t9\t3", "line 202: expected 5 columns, but found 4"),
        (GOOD + GOOD.replace("\n", "", 1), "line 201: expected 5 columns, but found 9"),
        (GOOD + '"c\t7\t9\t3\t9\n' + GOOD, "line 201: a quotation mark"),
        (GOOD + "c\t7\t9\t9\t3\n", "line 201: more reads are methylated"),
        (GOOD + "c\t7\t9\t-1\t3\n", "line 201: column 4 must be a count"),
        (GOOD + "c\t7\t9\t1\t1e12\n", "line 201: column 5 must be a count"),
        (GOOD + "c\t7.5\t9\t1\t3\n", "line 201: expected a position.* in column 2"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_mistake_is_named(shell, text, message):
    with pytest.raises(CpgfindError, match=f"^calls.*{message}"):
        read(shell, text)
