"""An output holds what its name says, or is refused."""

import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from Bio import bgzf

import cpgfind
from cpgfind.formats.compression import zstd

DECOMPRESSORS = {
    **dict.fromkeys([".gz", ".GZ", ".bgz"], gzip.decompress),
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": zstd.decompress,
}


@pytest.mark.parametrize("compression", ["", *DECOMPRESSORS])
@pytest.mark.parametrize(
    ("stem", "kind"),
    [("a.bed", "bed"), ("a.TSV", "tsv"), ("a.gff3", "gff3"), ("a.bed.gff", "gff3")],
)
def test_the_name_chooses_format_and_compression(shell, stem, kind, compression):
    shell.run("decode", "rich.fa", "-o", stem + compression)
    written = DECOMPRESSORS.get(compression, bytes)(Path(stem + compression).read_bytes())
    assert written.decode() == shell.run("decode", "rich.fa", "--format", kind)


@pytest.mark.parametrize("name", ["a", "gz", "a.txt", "a.out", "hg38.fa.islands", "a.gtf.1"])
@pytest.mark.parametrize("command", ["decode rich.fa --format gff3", "posterior rich.fa", "models"])
def test_a_name_that_says_nothing_takes_any_text(shell, command, name):
    shell.run(*command.split(), "-o", name)
    assert shell.read(name) == shell.run(*command.split())


@pytest.mark.parametrize(
    "command",
    [
        "decode rich.fa -o a.gtf",
        "decode rich.fa -o a.csv.gz",
        "decode rich.fa -o a.bed.zip",
        "decode rich.fa -o a.tar.gz",
        "decode rich.fa -o a.bed.gz.xz",
        "decode rich.fa --format gff3 -o a.bed",
        "decode rich.fa --flanks -o a.gff3",
        "decode rich.fa --chrom-sizes a.json",
        "posterior rich.fa -o a.bw.gz",
        "posterior rich.fa -o a.wig",
        "score rich.fa -o a.bed",
        "sample rich.fa -o a.gff3",
        "simulate -o a.2bit",
        "simulate --labels a.gff3",
        "train rich.fa -o a.json",
        "duration geometric --mean 500 -o a.tsv",
        "models durbin -o a.html",
        "evaluate x --truth x --fasta rich.fa -o a.xlsx",
        "plot rich.fa --region rich -o a.png.gz",
    ],
)
def test_a_name_that_says_something_else_is_refused(shell, command):
    outcome = shell.attempt(*command.split())
    assert (outcome.status, outcome.output) == (2, "")
    assert outcome.errors.startswith(f"cpgfind: error: {command.split()[-1]}: ")
    assert [path.name for path in Path().iterdir()] == ["rich.fa"]


def test_a_saved_model_keeps_to_its_name(shell):
    casino = cpgfind.load_model("casino")
    cpgfind.save_model(casino, "a.yaml.zst")
    assert cpgfind.load_model("a.yaml.zst").states == casino.states
    with pytest.raises(cpgfind.CpgfindError, match=r"name it \.yaml"):
        cpgfind.save_model(casino, "a.json")


def test_gzip_is_in_blocks_with_one_end_marker(shell):
    command = ["posterior", "rich.fa", "--precision", 12]
    shell.run(*command, "-o", "a.gz")
    with Path("a.gz").open("rb") as file:
        *sizes, last = (size for *_, size in bgzf.BgzfBlocks(file))
    assert len(sizes) > 1
    assert (all(sizes), sum(sizes), last) == (True, len(shell.run(*command)), 0)
