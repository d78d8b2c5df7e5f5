"""Choose the writer for each output, by its format."""

from collections.abc import Sequence

from cpgfind.core.options import refuse
from cpgfind.errors import OptionError
from cpgfind.formats.output_streams import Output
from cpgfind.genome import dna
from cpgfind.output.big_writers import BigFlanksWriter, BigIslandsWriter, BigWigWriter
from cpgfind.output.island_writer import (
    BedWriter,
    FastaWriter,
    Gff3Writer,
    IslandTsvWriter,
    UcscWriter,
)
from cpgfind.output.writers import TextWriter, Writer
from cpgfind.pipeline.search import IslandSearch

# These have a place for what genes and methylation add.
WITH_STATISTICS = ("tsv", "gff3", "bigbed")


def with_headings(outputs: Sequence[Output], track_line: str) -> list[tuple[Output, str]]:
    """The line is for the text that a browser reads. A TSV gets it only if there is no other."""
    headed = [output for output in outputs if output.format in ("bed", "ucsc", "gff3", "bedgraph")]
    headed = headed or [output for output in outputs if output.format == "tsv"]
    refuse("does not go with bigBed, bigWig or FASTA", track_line=bool(track_line) and not headed)
    return [(output, track_line if output in headed else "") for output in outputs]


def island_writer(output: Output, heading: str, search: IslandSearch) -> Writer:
    match output.format:
        case "tsv":
            return IslandTsvWriter(output, heading, search.columns)
        case "gff3":
            return Gff3Writer(output, heading, search.columns, search.provenance())
        case "bigbed":
            return BigIslandsWriter(output, search.columns)
        case "fasta":
            return FastaWriter(output)
        case "ucsc":
            if not dna.is_dna(search.caller.model.alphabet):
                raise OptionError("`format='ucsc'` needs a DNA model")
            return UcscWriter(output, heading)
    return BedWriter(output, heading)


def flanks_writer(output: Output, heading: str) -> Writer:
    return BigFlanksWriter(output) if output.format == "bigbed" else TextWriter(output, heading)


def track_writer(output: Output, heading: str, decimals: int) -> Writer:
    is_bigwig = output.format == "bigwig"
    return BigWigWriter(output) if is_bigwig else TextWriter(output, heading, decimals)
