"""A region that is read through an index gives what the whole run gives there."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from Bio import bgzf

import cpgfind
from cpgfind.genome import depletion, indexed, sequence_index
from tests.helpers import CHR20, POOR, RICH, fasta, flat_file, rows, two_bit, write_indexed

MASKED = RICH[:9000] + RICH[9000:9250].lower() + RICH[9250:20_000] + "N" * 40 + RICH[20_000:]
RECORDS = {"first": POOR, "long": CHR20[200_000:400_000], "empty": "", "masked": MASKED}


@pytest.fixture
def loaded(monkeypatch):
    """Counts the bases that are read through an index. A small margin has to grow often."""
    monkeypatch.setattr(indexed, "_FIRST_MARGIN", 50)
    monkeypatch.setattr(depletion, "_TILE", 4000)
    monkeypatch.setattr(depletion, "REACH", 8000)
    counts, letters = [], sequence_index._FastaIndex.letters

    def counting(self, record, start, end):
        counts.append(end - start)
        return letters(self, record, start, end)

    monkeypatch.setattr(sequence_index._FastaIndex, "letters", counting)
    return counts


@pytest.mark.parametrize(
    "command",
    [
        *(
            "decode --format tsv --mask",
            "decode --merge 9000",
            "decode --flanks",
            "decode --states",
        ),
        *("decode --method posterior --threshold 0", "decode -m durbin", "score", "sample -n 2"),
        *("posterior --precision 9", "posterior --bin 3000", "sample --states"),
    ],
)
def test_random_regions_match_a_run_without_the_index(shell, loaded, command):
    shell.write("plain.fa", fasta(RECORDS))
    files = [
        write_indexed("a.fa", RECORDS, 71, "\r\n"),
        write_indexed("a.fa.gz", RECORDS, packed=True),
    ]
    random = np.random.default_rng(len(command))
    for file in files * 2:
        options = []
        for name in random.choice(["long", "long", "masked", "first", "empty"], 3):
            start = random.integers(1, len(RECORDS[name]) + 1) if RECORDS[name] else None
            options += [
                "--region",
                f"{name}:{start}-{start + random.integers(20_000)}" if start else name,
            ]
        expected = shell.run(*command.split(), "plain.fa", *options)
        loaded.clear()
        assert shell.run(*command.split(), file, *options) == expected
        assert loaded


def test_only_the_neighbourhood_is_read_unless_the_index_is_older_than_its_file(shell, loaded):
    command = ["decode", write_indexed("a.fa", RECORDS), "--region", "long:106,000-106,100"]
    (island,) = rows(shell.run(*command))
    assert island in rows(shell.run("decode", "a.fa"))
    assert sum(loaded) < 100_000
    os.utime("a.fa.fai", (0, 0))
    loaded.clear()
    outcome = shell.attempt(*command)
    assert (rows(outcome.output), loaded) == ([island], [])
    assert "the older of the two" in outcome.errors


def test_an_older_index_is_not_trusted_for_sizes(shell):
    """The change lies in mid-record and keeps the file's size, so only the date shows it."""
    text = shell.read(write_indexed("a.fa", RECORDS))
    shell.write("a.fa", text[:100_000] + "  " + text[100_002:])
    os.utime("a.fa.fai", (0, 0))
    shell.run("decode", "a.fa", "--region", "first", "--chrom-sizes", "sizes")
    assert dict(rows(shell.read("sizes")))["long"] < len(RECORDS["long"])


def with_and_without_index(shell, *command):
    indexed = shell.attempt(*command)
    Path(command[1] + ".fai").unlink()
    return indexed, shell.attempt(*command)


def test_several_regions_come_once_each_and_in_the_order_of_the_input(shell):
    regions = ["masked", "long:106,050-106,100", "long:106,000-106,060", "long:106,200-106,300"]
    options = [word for region in regions for word in ("--region", region)]
    found = rows(shell.run("decode", write_indexed("a.fa", RECORDS), *options))
    assert found == [
        row
        for row in rows(shell.run("decode", "a.fa"))
        if row[0] == "masked" or (row[0] == "long" and row[1] < 106_000 < row[2])
    ]
    whole = dict(cpgfind.posterior("a.fa"))
    parts = [whole["long"][105_999:106_100], whole["long"][106_199:106_300], whole["masked"]]
    ours = cpgfind.posterior(cpgfind.Sequences("a.fa", region=regions))
    for (_, values), expected in zip(ours, parts, strict=True):
        np.testing.assert_array_equal(values, expected)
    assert "no sequence is named other" in shell.fail(
        "decode", "a.fa", *options, "--region", "other"
    )


def test_sizes_come_from_the_index(shell):
    write_indexed("a.fa", RECORDS)
    shell.run("posterior", "a.fa", "--region", "long:1-9", "--chrom-sizes", "sizes", "-o", "a.bw")
    assert rows(shell.read("sizes")) == [
        (name, len(text)) for name, text in RECORDS.items() if text
    ]


@pytest.mark.skipif(not shutil.which("samtools"), reason="needs samtools")
def test_the_indexes_of_samtools(shell, loaded):
    """Some versions leave out empty records, which must not change a sample."""
    shell.write("a.fa", fasta(RECORDS))
    expected = shell.run("sample", "a.fa", "--region", "masked:5k-30k")
    line = "bgzip -k a.fa && samtools faidx a.fa && samtools faidx a.fa.gz"
    subprocess.run(line, shell=True, check=True, env=os.environ | {"LD_PRELOAD": ""})
    for file in ("a.fa", "a.fa.gz"):
        loaded.clear()
        assert shell.run("sample", file, "--region", "masked:5k-30k") == expected
        assert loaded


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(">long a", ">long another"),
        lambda text: text.replace(">long", ">lung"),
        lambda text: text + ">more\nACGT\n",
        lambda text: text[:-100],
        lambda text: text[:5000] + text[5061:] + "A" * 60 + "\n",
        lambda text: text.replace("\n>long", "\n>first\nACGT\n>long"),
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_an_index_of_another_file_changes_nothing(shell, change, packed):
    changed = change(shell.read(write_indexed("clean.fa", RECORDS))).encode()
    write_indexed("a", RECORDS, packed=packed)
    with bgzf.BgzfWriter("a") if packed else Path("a").open("wb") as file:
        file.write(changed)
    command = "decode", "a", "--region", "long:106,000-106,100", "--chrom-sizes", "/dev/stderr"
    indexed, plain = with_and_without_index(shell, *command)
    assert indexed[:2] == plain[:2]
    assert "the index does not fit" in indexed.errors
    assert indexed.errors.endswith(plain.errors)


def test_lines_that_are_not_as_a_fresh_index_says_are_an_error(shell):
    text = shell.read(write_indexed("a", RECORDS))
    shell.write("a", text[:5000] + text[5001:100_000] + "A" + text[100_000:])
    os.utime("a", (0, 0))
    assert "the index does not fit" in shell.fail("decode", "a", "--region", "long:50,000-50,100")


@pytest.mark.parametrize("content", ["", "long 5 5\n", "long x 1 1 1\n", "long 9 9 0 0\n"])
def test_a_damaged_index_is_passed_over(shell, content):
    shell.write(write_indexed("a.fa", RECORDS) + ".fai", content)
    indexed, plain = with_and_without_index(shell, "decode", "a.fa", "--region", "long")
    assert indexed[:2] == (0, plain.output)
    assert "a.fa.fai: the index does not fit" in indexed.errors


@pytest.mark.parametrize(
    "genes", ["masked\t5\t99999\tg\t0\t+\n", "first\t5\t6\nother\t5\t6\n", "other\t5\t6\n"]
)
def test_an_index_does_not_change_the_verdict_on_genes(shell, loaded, genes):
    options = "--region", "long:106,000-106,100", "--format=tsv", "--genes", shell.write("g", genes)
    indexed, plain = with_and_without_index(shell, "decode", write_indexed("a", RECORDS), *options)
    assert loaded
    assert indexed == plain
    assert plain.errors


def test_an_index_does_not_change_the_verdict_on_methylation(shell):
    sites = shell.write("sites", f"first\t{POOR.index('AAAA') + 2}\t+\tCpG\t0.5\t4\n")
    options = "--region", "long:106,000-106,100", "--format=tsv", "--methylation", sites
    indexed, plain = with_and_without_index(shell, "decode", write_indexed("a", RECORDS), *options)
    assert indexed == plain
    assert "another assembly" in plain.errors


def test_a_shelf_reaches_into_the_region_from_an_island_beyond_a_gap(shell, loaded, monkeypatch):
    monkeypatch.setattr(depletion, "REACH", 0)
    write_indexed("a", {"c": "CG" * 300 + "N" * 3500 + "AT" * 5000})
    command = "decode", "a", "--flanks", "--region", "c:4401-4500"
    indexed, plain = with_and_without_index(shell, *command)
    assert loaded
    assert indexed == plain
    assert "shelf" in plain.output


def test_a_2bit_file_is_its_own_index(shell, monkeypatch):
    shell.write("a.2bit", two_bit())
    expected = shell.run(
        "posterior", shell.write("a.gb", flat_file("genbank")), "--region", "two:900-1,500"
    )
    monkeypatch.delattr(shutil, "copyfileobj")  # Without an index, the file is copied.
    assert shell.run("posterior", "a.2bit", "--region", "two:900-1,500") == expected


@pytest.mark.parametrize("name", ["AB000001.2", "AB000001", "one"])
def test_a_genbank_record_answers_to_each_of_its_names(shell, name):
    text = flat_file("genbank").replace("ACCESSION   one", "ACCESSION   AB000001")
    shell.write("a.gb", text.replace("VERSION     one", "VERSION     AB000001.2"))
    (island,) = rows(shell.run("decode", "a.gb", "--region", f"{name}:1-3000"))
    assert island[0] == "AB000001.2"
    assert cpgfind.evaluate([island[:3]], [(name, *island[1:3])], "a.gb")[0].mean_f1 == 1


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("numbers", [{4: 1 << 40}, {1: 1 << 49}, {1: 1 << 50, 3: 1, 4: 1000}])
def test_an_index_with_huge_numbers_is_passed_over(shell, packed, numbers):
    fields = shell.read(write_indexed("a", {"long": RICH}, packed=packed) + ".fai").split()
    shell.write("a.fai", "\t".join(str(numbers.get(*each)) for each in enumerate(fields)))
    outcome = shell.attempt("decode", "a", "--region", "long")
    assert (outcome.status, rows(outcome.output)[0][0]) == (0, "long")
    assert "the index does not fit" in outcome.errors
