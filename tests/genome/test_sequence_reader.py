"""Sequence files as people bring them, through every command that reads them."""

import bz2
import gzip
import io
import lzma
import re
import subprocess
from itertools import pairwise

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqIO.FastaIO import SimpleFastaParser
from Bio.SeqRecord import SeqRecord

import cpgfind
from cpgfind.core.options import DEFAULT_MODEL
from cpgfind.genome import loading
from cpgfind.genome import sequence_reader as reader
from tests.helpers import (
    CLEAN,
    COMMAND,
    POOR,
    RICH,
    TWO_RECORDS,
    bgzipped,
    fasta,
    flat_file,
    rows,
    two_bit,
)

COMMANDS = {
    "decode": ["decode"],
    "posterior": ["posterior"],
    "score": ["score"],
    "sample": ["sample"],
    "train": ["train", "-q", "--iterations", "2"],
    "evaluate": ["evaluate", "labels.bed", "--truth", "labels.bed", "--fasta"],
}


@pytest.fixture(params=COMMANDS)
def command(request, shell):
    shell.write("labels.bed", "one\t1300\t2200\ntwo\t1000\t1500\n")
    shell.write("clean.fa", CLEAN)
    return COMMANDS[request.param]


SAME_AS_CLEAN = {
    "narrow.fa": fasta(TWO_RECORDS, 1),
    "one_line.fa": fasta(TWO_RECORDS, 10**6),
    "crlf.fa": CLEAN.replace("\n", "\r\n"),
    "cr.fa": CLEAN.replace("\n", "\r"),
    "blank_lines.fa": CLEAN.replace("\n", "\n\n"),
    "trailing_spaces.fa": CLEAN.replace("\n", " \t\n"),
    "no_break_spaces.fa": CLEAN.replace("\n", "\N{NO-BREAK SPACE}\n"),
    "no_last_newline.fa": CLEAN.rstrip(),
    "bom.fa": "\ufeff" + CLEAN,
    "lower.fa": CLEAN.lower(),
    "rna.fa": CLEAN.replace("T", "U"),
    "preamble.fa": "\n# made today\n; by hand\n \n" + CLEAN,
    "utf8.fa": CLEAN.replace(">one", ">one Müller's > Peña's"),
    "latin1.fa": CLEAN.replace(">one", ">one Müller").encode("latin-1"),
    "spaced_name.fa": CLEAN.replace(">", "> "),
    "empty_records.fa": CLEAN + ">empty\n>gap\n" + "N" * 50 + "\n>few\nNNN\n>last",
    "a.fa.gz": gzip.compress(CLEAN.encode()),
    "misnamed.fa": gzip.compress(CLEAN.encode()),
    "plain.fa.gz": CLEAN,
    "a.fa.bgz": bgzipped(CLEAN),
    "a.fa.bz2": bz2.compress(CLEAN.encode()),
    "a.fa.xz": lzma.compress(CLEAN.encode()),
    "a.gb": flat_file("genbank"),
    "a.v2.gbff.gz": gzip.compress(flat_file("genbank").encode()),
    "a.embl": flat_file("embl"),
    "a.2bit": two_bit(),
    "genbank.txt": flat_file("genbank"),
    "web_page.txt": flat_file("genbank").replace(" ", "\N{NO-BREAK SPACE}"),
    "embl.txt": flat_file("embl"),
    "2bit.dat": gzip.compress(two_bit()),
    "no_accession.gb": re.sub("(ACCESSION|VERSION  )   .*", r"\1   .", flat_file("genbank")),
    "unknown.gb": re.sub("(ACCESSION|VERSION  )   .*", r"\1   unknown", flat_file("genbank")),
    "bad_reference.embl": flat_file("embl").replace("\nFH", "\nRN   [1]\nRP   all\nFH", 1),
    "joined_with_boms.gb": flat_file("genbank").replace("LOCUS", "\ufeffLOCUS"),
    "bad_feature.gb": flat_file("genbank").replace(
        "ORIGIN",
        f'     CDS             1..x\n{"":21}/product "no equals sign\n{"":21}here"\nORIGIN',
    ),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_variant_gives_the_output_of_the_clean_file(shell, command, name):
    expected = shell.run(*command, "clean.fa")
    assert expected
    assert shell.run(*command, shell.write(name, SAME_AS_CLEAN[name])) == expected


def test_several_files_pipes_and_a_named_format(shell, command):
    expected = shell.run(*command, "clean.fa")
    first, second = (shell.write(name, fasta({name: text})) for name, text in TWO_RECORDS.items())
    again = ["--fasta"] * (command[0] == "evaluate")
    assert shell.run(*command, first, *again, second) == expected
    assert shell.run(*command, shell.write("a", two_bit()), "--input-format", "2bit") == expected
    line = " ".join([*COMMAND, *command, "-", *again, f"<(gzip -c {second})"])
    piped = subprocess.run(
        ["bash", "-c", f"xz -c {first} | {line}"], capture_output=True, text=True
    )
    assert piped.stdout == expected, piped.stderr


@pytest.mark.parametrize("size", [1, 2, 7, 61, 1000])
@pytest.mark.parametrize("name", ["utf8.fa", "crlf.fa", "empty_records.fa", "a.gb"])
def test_the_size_of_pieces_and_batches_changes_nothing(shell, monkeypatch, name, size):
    shell.write(name, SAME_AS_CLEAN[name])
    expected = [shell.run(command, name) for command in ("posterior", "sample")]
    monkeypatch.setattr(reader, "PIECE_SIZE", size)
    monkeypatch.setattr(loading, "BATCH_LENGTH", size)
    assert [shell.run(command, name, "-t", 1) for command in ("posterior", "sample")] == expected
    assert "'>'" in shell.fail("decode", shell.write("joined.fa", ">a\nACGTACG>b\nACGT\n"))


ERRORS = {
    "empty.fa": ("", "empty"),
    "no_header.fa": ("ACGT\n" + CLEAN, "line 1: expected a FASTA header"),
    "reads.fq": ("@read\nACGT\n+\nIIII\n", "FASTQ"),
    "protein.fa": (">one\nMKVLAAGE\n", "protein"),
    "utf16.fa": (CLEAN.encode("utf-16"), "UTF-16"),
    "digits.fa": (">one\nACGT\nAC7T\n", "record one, position 7: found '7'"),
    "aligned.fa": (">one\nAC\n>two\nACGT-A\n", "record two, position 5"),
    "accent.fa": (">one\nACé\n", "position 3: found 'é'"),
    "latin1.fa": (b">one\nAC\xe9\n", "position 3"),
    "joined.fa": (">one\nACGT>next\nACGT\n", "last newline"),
    "bare.fa": (CLEAN + ">\nACGT\n", "record 3 has no name"),
    "twice.fa": (CLEAN + ">one again\nACGT\n", "named one; a name is the first word"),
    "cut.fa.gz": (gzip.compress(CLEAN.encode())[:-20], "truncated"),
    "spoilt.fa.gz": (gzip.compress(CLEAN.encode())[:40] + bytes(range(255, 0, -1)) * 9, "damaged"),
    "cut.fa.bgz": (bgzipped(CLEAN)[:-28], "end marker"),
    "cut.fa.xz": (lzma.compress(CLEAN.encode())[:-20], "truncated"),
    "cut.gb": (flat_file("genbank")[:-500], "cannot read a record"),
    "short.gb": (flat_file("genbank").replace(" 4000 bp", "14000 bp"), "holds 4,000 bases"),
    "no_bases.gb": ("LOCUS       a 9 bp\nCONTIG      join(b:1..9)\n//\n", "holds 0 bases"),
    "cut.embl": (flat_file("embl")[:-500], "cannot read a record"),
    "cut.2bit": (two_bit()[:-100], "record two does not hold its sequence"),
    "fasta.gb": (CLEAN, "no genbank record"),
    "lost_record.gb": ("LOCOS".join(flat_file("genbank").rsplit("LOCUS", 1)), "LOCUS line"),
    "then_fasta.embl": (flat_file("embl") + ">three\nACGT\n", "outside any record"),
    "version_1.2bit": (two_bit()[:4] + b"\1" + two_bit()[5:], "twoBitToFa"),
    "twice.2bit": (two_bit().replace(b"two", b"one", 1), "the same name"),
    "long_header.fa": (CLEAN + ">" + "x" * 3_000_000, "longer than"),
    "long_first_header.fa": (">one " + "A" * 3_000_000 + "\nACGT\n", "longer than"),
}


@pytest.mark.parametrize("name", ERRORS)
def test_a_bad_file_gives_an_error_that_names_the_cause(shell, command, name):
    content, cause = ERRORS[name]
    error = shell.fail(*command, shell.write(name, content))
    assert name in error
    assert cause in error


def test_genbank_on_standard_input(shell):
    text = flat_file("genbank")
    piped = subprocess.check_output([*COMMAND, "score", "-"], input=text, text=True)
    assert piped == shell.run("score", shell.write("clean.fa", CLEAN))


def test_a_directory_or_a_missing_file(shell, command):
    assert "directory" in shell.fail(*command, ".")
    assert "absent.fa: No such file" in shell.fail(*command, "absent.fa")


def test_a_name_repeated_across_files(shell):
    error = shell.fail("decode", "rich.fa", shell.write("b.fa", ">rich\nACGT\n"))
    assert "b.fa: two records are named rich (the other is in rich.fa)" in error


@pytest.mark.parametrize(
    "name", [b"NC_000001.11", b"HG002#1#chr1", b"gi|5|ref", b"caf\xe9", b"\xc3\xa9"]
)
def test_names_pass_untouched(shell, name):
    shell.write("a.fa", b">" + name + b" more words\n" + RICH.encode())
    shell.run("decode", "a.fa", "-o", "a.bed")
    assert (shell.folder / "a.bed").read_bytes().split(b"\t")[0] == name


ISLAND = RICH[27_150:31_150]


def with_hole(hole):
    return fasta({"a": ISLAND[:1500] + hole + ISLAND[1500 + len(hole) :]})


@pytest.mark.parametrize("options", [[], ["--merge", 100], ["--method", "posterior"]])
@pytest.mark.parametrize("hole", ["N" * 10, "RYSWKMBDHVn", "XXXXXxxxxx"])
def test_a_long_run_of_unknown_bases_is_a_gap(shell, hole, options):
    shell.write("a.fa", with_hole(hole))
    islands = rows(shell.run("decode", "-m", "durbin", "a.fa", *options))
    assert (1500, 1500 + len(hole)) in [(left[2], right[1]) for left, right in pairwise(islands)]
    covered = [p for _, a, b, _ in rows(shell.run("posterior", "a.fa")) for p in range(a, b)]
    assert covered == [*range(1500), *range(1500 + len(hole), 4000)]


@pytest.mark.parametrize("model", ["durbin", DEFAULT_MODEL])
def test_a_short_run_is_missing_data(shell, model):
    clean, holed = (shell.write(f"{n}.fa", with_hole("N" * n)) for n in (0, 9))
    islands = [
        [row[:3] for row in rows(shell.run("decode", "-m", model, f))] for f in (clean, holed)
    ]
    assert islands[0] == islands[1] != []
    assert sum(b - a for _, a, b, _ in rows(shell.run("posterior", "-m", model, holed))) == 4000


def test_an_unknown_base_makes_no_cpg(shell):
    shell.write("a.fa", fasta({"a": "CGCGCNGCGCG" * 100}))
    (island,) = rows(shell.run("decode", "-m", "durbin", "--format", "tsv", "a.fa"))[1:]
    assert island[3:6] == (1100, 400, 1.0)


@pytest.mark.parametrize("piece_size", [97, 1 << 18])
@pytest.mark.parametrize("shift", range(4))
def test_mask_hides_only_long_stretches_of_lower_case(shell, monkeypatch, shift, piece_size):
    monkeypatch.setattr(reader, "PIECE_SIZE", piece_size)
    text = ISLAND[shift:]
    soft = text[:900] + text[900:1099].lower() + text[1099:1500] + text[1500:1700].lower()
    hard = text[:1500] + "N" * 200
    rest = "NN" + text[1702:]
    shell.write("soft.fa", fasta({"b": "acgt", "a": "A" * shift + soft + rest, "c": "ac"}))
    shell.write("hard.fa", fasta({"b": "NNNN", "a": "A" * shift + hard + rest, "c": "NN"}))
    masked = cpgfind.Sequences("soft.fa", mask=True).whole("ACGT", 1).symbols
    expected = cpgfind.Sequences("hard.fa").whole("ACGT", 1).symbols
    assert masked.unknown.tolist() == expected.unknown.tolist()
    assert masked.data[:1010].tolist() == expected.data[:1010].tolist()
    assert shell.run("decode", "--mask", "soft.fa") == shell.run("decode", "hard.fa")
    assert shell.run("decode", "soft.fa") != shell.run("decode", "hard.fa")


def test_ucsc_counts_unknown_bases_in_its_ratio(shell):
    shell.write("a.fa", fasta({"a": "CGCGCNGCGCG" * 100}))
    (island,) = rows(shell.run("decode", "-m", "durbin", "--format", "ucsc", "a.fa"))
    assert island[-1] == 400 * 1100 / (500 * 500)


def test_many_records_come_out_as_each_would_alone(shell):
    records = {f"r{n}": (RICH[9300:9900], POOR[:50], "")[n % 3] for n in range(3000)}
    (alone,) = rows(
        shell.run("decode", "-m", "durbin", shell.write("one.fa", fasta({"r": records["r0"]})))
    )
    together = rows(shell.run("decode", "-m", "durbin", shell.write("many.fa", fasta(records))))
    assert together == [(f"r{n}", *alone[1:]) for n in range(0, 3000, 3)]


def test_biopython_reads_what_simulate_writes(shell):
    shell.run("simulate", "--length", 140_001, "-n", 3, "-o", "a.fa.gz")
    with gzip.open("a.fa.gz", "rt") as file:
        text = file.read()
    records = {record.id: str(record.seq) for record in SeqIO.parse(io.StringIO(text), "fasta")}
    assert [len(sequence) for sequence in records.values()] == [140_001] * 3
    assert text == fasta(records)


def test_a_line_break_that_biopython_left_in_is_an_error(shell, monkeypatch):
    def careless(lines):
        for title, letters in SimpleFastaParser(lines):
            yield SeqRecord(Seq(letters), title)

    monkeypatch.setattr(reader, "FastaIterator", careless)
    assert "position 61: found '\\n', but Biopython" in shell.fail("decode", "rich.fa")


def test_a_no_break_space_in_memory_is_a_space():
    assert cpgfind.score({"a": "ACG\N{NO-BREAK SPACE}T"}) == cpgfind.score({"a": "ACGT"})


def test_masked_bases_are_kept_in_batches_but_not_in_a_whole_genome():
    sequences = cpgfind.Sequences({"a": POOR + POOR.lower()}, mask=True)
    assert sequences.whole("ACGT", 1).before_mask is None
    (batch,) = sequences.batches("ACGT", 1)
    assert batch.spelled(batch.records).tolist() == [POOR + POOR]


@pytest.mark.parametrize(
    "odd", ["", " ", "\t", "\r", "\n\n", "\n >", "\n>\n", "\n> \tb\tmitochondrion\n", "\f", "\x1c"]
)
@pytest.mark.parametrize("line", [">a{}x\nACGT\n", ">a\nAC{}GT\n", ">a\nAC{}\nGT\n", ">a\nAC{}"])
def test_short_records_are_parsed_as_long_ones_are(monkeypatch, line, odd):
    text = "GG\n" + fasta({f"r{n}": "ACGT" * n for n in range(30)}) + line.format(odd)
    among_short = reader.fasta_piece("a.fa", text)
    monkeypatch.setattr(reader, "_MANY_HEADERS", 1000)
    assert reader.fasta_piece("a.fa", text) == among_short


def test_a_no_break_space_among_short_records_is_a_space(shell):
    records = {f"r{n}": POOR[100 * n :][:100] for n in range(20)}
    spaced = {name: f"{text[:30]}\xa0{text[30:]}" for name, text in records.items()}
    assert cpgfind.score(shell.write("a.fa", fasta(spaced))) == cpgfind.score(records)
