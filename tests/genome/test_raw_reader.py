"""Bases without a header, as people paste them."""

import gzip
import io
import re
import subprocess

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import cpgfind
from cpgfind.genome import sequence_reader
from tests.helpers import COMMAND, RICH, fasta, make_model, rows

BASES = RICH[27_000:30_007]
LINES = fasta({"x": BASES}).partition("\n")[2]


def listing(file_format, opening):
    """From the line that opens the bases to the end of the record, as Biopython writes it."""
    text = io.StringIO()
    record = SeqRecord(Seq(BASES), "x", "x", annotations={"molecule_type": "DNA"})
    SeqIO.write(record, text, file_format)
    return opening + text.getvalue().partition(opening)[2]


GENBANK = listing("genbank", "ORIGIN")
PASTED = {
    "one line": BASES,
    "lines": LINES,
    "windows": "\ufeff\r\n" + LINES.replace("\n", "\r\n"),
    "a comment": "# from the browser\n" + LINES.lower(),
    "rna": LINES.replace("T", "U"),
    "a short first line": BASES[:5] + "\n" + BASES[5:],
    "a short line among others": BASES[:60] + "\n" + BASES[60:63] + "\n" + BASES[63:],
    "from a paper": f"5'-{BASES}-3'\n",
    "from a paper, with primes": "5\N{PRIME} " + LINES + " 3\N{PRIME}",
    "genbank": GENBANK,
    "genbank, bases alone": "\n".join(GENBANK.splitlines()[1:-1]),
    "genbank, on one line": " ".join(GENBANK.splitlines()[1:-1]),
    "from a web page": GENBANK.replace(" ", "\N{NO-BREAK SPACE}"),
    "genbank, all on one line": " ".join(GENBANK.split()),
    "genbank, with a note": GENBANK.replace("ORIGIN", "ORIGIN  1 kb from a cat's PstI site"),
    "embl": listing("embl", "SQ   "),
    "embl, on one line": " ".join(listing("embl", "SQ   ").split()),
    "numbered at both ends, downwards": "".join(
        f"{9000 - at} {BASES[at : at + 31]} {8970 - at}\n" for at in range(0, len(BASES), 31)
    ),
}


@pytest.mark.parametrize("size", [97, 1 << 18])
@pytest.mark.parametrize("kind", PASTED)
def test_it_is_one_record_named_after_the_file(shell, monkeypatch, kind, size):
    monkeypatch.setattr(sequence_reader, "PIECE_SIZE", size)
    clean = shell.run("score", shell.write("clean.fa", fasta({"clone_7": BASES})))
    outcome = shell.attempt("score", shell.write("clone 7.txt", PASTED[kind]))
    assert outcome.output == clean
    assert "one sequence, clone_7" in outcome.errors


def test_names_from_a_compressed_file_and_a_pipe(shell):
    shell.write("p53.v2.seq.gz", gzip.compress(LINES.encode()))
    assert cpgfind.score(shell.folder / "p53.v2.seq.gz")[0][:2] == ("p53.v2", len(BASES))
    piped = subprocess.check_output([*COMMAND, "score", "-"], input=BASES, text=True)
    assert rows(piped)[1][:2] == ("stdin", len(BASES))


def test_the_symbols_of_another_alphabet_are_all_kept(shell):
    shell.write("rolls.txt", "1 2 6\n6 6\n")
    assert cpgfind.score("rolls.txt", "casino") == cpgfind.score({"rolls": "12666"}, "casino")
    marks = make_model([[1]], [[0.5, 0.5]], "#.")
    assert cpgfind.score(shell.write("marks.txt", "#..\n.#\n"), marks)[0].length == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINES + ">next\nACGT\n", "since one follows these bases"),
        (LINES + "ACGT>next\nACGT\n", "a header is joined on"),
        ("\nKRAS\n" + LINES, "line 2: expected a FASTA header"),
        ("my favourite promoter region\n" + LINES, "line 1: expected a FASTA header"),
        ("chr1\t100\t200\n", "line 1: expected a FASTA header"),
        ("1\t100\t200\n", "line 1: expected a FASTA header"),
        (LINES + "AC7GT\n", f"position {len(BASES) + 3}: found '7'"),
        (f"{LINES}TP53\n{LINES}", "TP53 looks like a name"),
        (GENBANK + GENBANK, "ORIGIN looks like a name"),
        (f"3'-{BASES}-5'", "line 1: expected a FASTA header"),
        ("1 acgtacgtac\n13 acgt\n", "the numbers 1 and 13 have 10 bases"),
        ("ORIGINAL " + LINES, "line 1: expected a FASTA header"),
        (re.sub(" 121 .*", "", GENBANK), "the numbers 61 and 181 have 60 bases between"),
        (PASTED["genbank, bases alone"] + "\n1 acgt", "the numbers 3001 and 1 have 7 bases"),
        ("1\tACGTACGT\n2\tGGCCGGCC\n", "the numbers 1 and 2 have 8 bases"),
        ("1\t100\tCG\t3\t10\n", "the numbers 1 and 100 have 0 bases"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_is_not_bases_alone_is_refused(shell, text, cause):
    assert cause in shell.fail("decode", shell.write("pasted.txt", text))


@pytest.mark.parametrize("size", range(1, 8))
def test_a_piece_never_ends_within_a_number(shell, monkeypatch, size):
    monkeypatch.setattr(sequence_reader, "PIECE_SIZE", size)
    shell.write("a.txt", "1001 acgtacgtac\n1011 ggccggccgg 1021 acgtacgtac 1031 cg //")
    assert cpgfind.score("a.txt")[0].length == 32


def test_a_long_first_line_may_have_codes_of_ambiguity(shell):
    assert cpgfind.score(shell.write("read.txt", "NRY" + LINES))[0].length == len(BASES) + 3


def test_digits_are_symbols_when_no_model_gives_the_alphabet(shell):
    calls = [("rolls", 0, 4)]
    rolls = shell.write("rolls.txt", "6 6 6 6 1 2 3\n")
    assert cpgfind.evaluate(calls, calls, rolls) == cpgfind.evaluate(
        calls, calls, {"rolls": "6666123"}
    )


@pytest.mark.parametrize("size", [10, 61, 62, 63, 1 << 18])
@pytest.mark.parametrize(
    ("above", "name"),
    [("", "TTN"), ("# mine\n", "Cat"), (LINES, "KRAS"), (LINES + "\n", "GCAT")],
    ids=lambda value: value[-5:],
)
def test_the_name_of_a_gene_is_not_read_as_bases(shell, monkeypatch, size, above, name):
    monkeypatch.setattr(sequence_reader, "PIECE_SIZE", size)
    error = shell.fail("decode", shell.write("a.txt", f"{above}{name}\n{LINES}"))
    assert f"line {len(above.splitlines()) + 1}: expected a FASTA header" in error
    assert f"{name} looks like a name" in error


@pytest.mark.parametrize("width", [10, 60])
def test_codes_of_ambiguity_in_narrow_lines_or_the_last_are_no_name(shell, width):
    text = fasta({"x": BASES[:120] + "KRAS"}, width).partition("\n")[2] + "ACGT\n" * (width == 10)
    assert cpgfind.score(shell.write("a.txt", text))[0].length == len("".join(text.split()))
