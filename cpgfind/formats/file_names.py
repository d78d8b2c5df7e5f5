"""What the name of a file says of its format and compression.

To write a new format, give it a row in FORMATS, and list it among a command's `formats`.
"""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from cpgfind.errors import OptionError


class Format(NamedTuple):
    """`suffixes` are those that a file of this format may have; the first is the usual one.

    A binary format is never compressed, and never goes under an unknown suffix such as .txt.
    """

    suffixes: tuple[str, ...]
    is_binary: bool = False


FORMATS = {
    "bed": Format((".bed", ".bed3", ".bed4", ".bed6")),
    "tsv": Format((".tsv", ".tab")),
    "ucsc": Format((".bed", ".tsv", ".tab")),
    "gff3": Format((".gff3", ".gff")),
    "bedgraph": Format((".bedgraph", ".bdg", ".bg", ".bed")),  # Its rows are valid BED4.
    "bigwig": Format((".bw", ".bigwig"), is_binary=True),
    "bigbed": Format((".bb", ".bigbed"), is_binary=True),
    "json": Format((".json",)),
    "html": Format((".html", ".htm")),
    "sizes": Format((".sizes", ".tsv", ".tab")),
    "fasta": Format((".fa", ".fasta", ".fna", ".fas")),
    "genbank": Format((".gb", ".gbk", ".gbff", ".genbank")),
    "embl": Format((".embl",)),
    "2bit": Format((".2bit",), is_binary=True),
    "yaml": Format((".yaml", ".yml")),
    "text": Format((".txt",)),
    "png": Format((".png",), is_binary=True),
    "svg": Format((".svg",)),
    "pdf": Format((".pdf",), is_binary=True),
}
ISLAND_FORMATS = ("bed", "tsv", "ucsc", "gff3", "fasta")
SEQUENCE_FORMATS = ("fasta", "genbank", "embl", "2bit")
# Every .gz is written as BGZF, which is gzip that tabix and samtools can index.
COMPRESSIONS = {
    **dict.fromkeys([".gz", ".gzip", ".bgz", ".bgzf"], "bgzf"),
    **dict.fromkeys([".bz2", ".bzip2"], "bz2"),
    ".xz": "xz",
    **dict.fromkeys([".zst", ".zstd"], "zstd"),
}
# Suffixes that promise something which no command writes.
_FOREIGN = {
    *(".gtf", ".gff2", ".wig", ".bed12", ".bedpe", ".narrowpeak", ".broadpeak"),
    *(".vcf", ".bcf", ".sam", ".bam", ".cram", ".fastq", ".fq", ".tbi", ".csi", ".fai"),
    *(".csv", ".jsonl", ".xml", ".toml", ".xls", ".xlsx", ".ods"),
    *(".parquet", ".feather", ".h5", ".hdf5", ".npy", ".npz", ".pkl", ".rds", ".sqlite"),
    *(".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp", ".eps", ".ps", ".svgz"),
    *(".zip", ".tar", ".tgz", ".7z", ".rar", ".z", ".lz", ".lz4", ".lzma", ".lzo", ".br"),
}
_TELLING = _FOREIGN.union(COMPRESSIONS, *(row.suffixes for row in FORMATS.values())) - {".txt"}


class Ending(NamedTuple):
    """For islands.BED.gz, the suffix is .bed and the compression bgzf."""

    suffix: str
    compression: str | None


def ending_of(path: str) -> Ending:
    suffixes = ["", *(f".{part}" for part in PurePath(path).name.lower().split(".")[1:])]
    compression = COMPRESSIONS.get(suffixes[-1])
    return Ending(suffixes[-2 if compression else -1], compression)


def named_format(path: str, formats: Sequence[str]) -> str | None:
    """The first of these formats that the name stands for."""
    suffix = ending_of(path).suffix
    return next((name for name in formats if suffix in FORMATS[name].suffixes), None)


def output_format(path: str, formats: Sequence[str]) -> str:
    """Which of the formats on offer to write: the one named, or else the first.

    A name that promises anything else is refused.
    """
    suffix, compression = ending_of(path)
    chosen = named_format(path, formats)
    if chosen is None:
        chosen = formats[0]
        if suffix in _TELLING or (suffix and FORMATS[chosen].is_binary):
            usual = " or ".join(dict.fromkeys(FORMATS[name].suffixes[0] for name in formats))
            raise OptionError(f"{path}: this output cannot be written as {suffix}; name it {usual}")
    if compression and FORMATS[chosen].is_binary:
        usual = FORMATS[chosen].suffixes[0]
        raise OptionError(f"{path}: a {usual} file cannot be compressed; end the name in {usual}")
    return chosen
