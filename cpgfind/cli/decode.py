from itertools import starmap
from typing import TYPE_CHECKING, Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import refuse
from cpgfind.formats.file_names import ISLAND_FORMATS, named_format
from cpgfind.formats.output_streams import OutputFiles, require_no_sequences

if TYPE_CHECKING:
    from cpgfind.analysis.island_caller import IslandOptions
    from cpgfind.output.writers import Writer


@command(
    "cpgfind decode genome.fa.gz > islands.bed",
    "cpgfind decode genome.fa.gz --genes genes.gff3 -o islands.bed -o islands.tsv",
    "cpgfind decode genome.fa.gz --method ucsc --region chr20",
)
@shared.fasta
@shared.model
@shared.outputs
@shared.calling
@click.option(
    "--format",
    "format_name",
    type=click.Choice(ISLAND_FORMATS),
    help="BED6, a table of statistics, UCSC's cpgIslandExt columns, GFF3, or the bases.  "
    "[default: as the output is named, else bed]",
)
@click.option(
    "--summary",
    "summaries",
    type=shared.OUTPUT,
    metavar="FILE",
    multiple=True,
    help="Also describe the run, as a .html page or as .json; may be repeated.",
)
@shared.evidence
@shared.file_option("--gene-table", help="Also list each gene with its nearest island, as TSV.")
@shared.track_line
@click.option(
    "--flanks",
    is_flag=True,
    help="Label every base as island, shore (within 2 kb), shelf (the next 2 kb) or open_sea.",
)
@click.option("--states", is_flag=True, help="Write the state of every base on the best path.")
@shared.chrom_sizes
@shared.region
@shared.floors
@shared.reading
def decode(files: OutputFiles, flanks: bool, states: bool, **options: Any) -> str:
    """Find CpG islands, and write them as BED.

    FASTA is one or more sequence files, compressed or not, or - for standard input. The BED score,
    from 0 to 1000, says how strongly the model favours island over background. An output named .bb
    is written as bigBed. --genes and --methylation add to TSV, GFF3, bigBed and the summary.
    """
    from cpgfind.analysis.island_caller import IslandOptions
    from cpgfind.output.writers import sizes_writer

    sizes = sizes_writer(files, options.pop("chrom_sizes"))
    calling = IslandOptions(*shared.take(options, "method", "threshold", "min_length", "merge"))
    if not (flanks or states):
        return _write_islands(files, sizes, calling, **options)
    extras = "summaries", "gene_table", "genes", "methylation", "layout"
    given = zip(("summary", *extras[1:]), shared.take(options, *extras), strict=True)
    refuse("does not go with --flanks or --states", **{name: bool(each) for name, each in given})
    refuse(
        "must be bed with --flanks or --states", format=options["format_name"] not in (None, "bed")
    )
    if states:
        chosen = {"method": calling.method != "viterbi", "merge": calling.merge > 0}
        refuse("does not go with --states", flanks=flanks, min_length=calling.min_length, **chosen)
    _write_tiles(files, sizes, calling, "states" if states else "flanks", **options)
    return ""


def _write_islands(
    files: OutputFiles,
    sizes: "Writer",
    calling: "IslandOptions",
    outputs: tuple[str, ...],
    format_name: str | None,
    summaries: tuple[str, ...],
    gene_table: str | None,
    track_line: bool,
    **options: Any,
) -> str:
    from cpgfind.output import format_writers, tracks
    from cpgfind.output.writers import TsvWriter, Writer, Writers
    from cpgfind.pipeline.pipeline import Pipeline
    from cpgfind.pipeline.search import Evidence, IslandSearch

    evidence = Evidence(*shared.take(options, *Evidence._fields))
    formats = [format_name] if format_name else [*ISLAND_FORMATS, "bigbed"]
    is_page = any(named_format(path, ["html", "json"]) for path in outputs)
    refuse("is for the islands; a page or JSON goes to --summary", output=is_page)
    opened = [files.open(path, formats) for path in outputs]
    for path in outputs:  # Opening lets any FASTA output replace another, as `simulate` needs.
        require_no_sequences(path)
    summary_files = [files.open(path, ["json", "html"]) for path in summaries]
    gene_writer = TsvWriter(files.open(gene_table, ["tsv"])) if gene_table else Writer()
    if not evidence.genes:
        refuse("needs --genes", gene_table=gene_table)
    if not summaries and not any(file.format in format_writers.WITH_STATISTICS for file in opened):
        unused = {
            "genes": bool(evidence.genes and not gene_table),
            "methylation": bool(evidence.methylation),
        }
        refuse("needs --summary, or an output in TSV, GFF3 or bigBed", **unused)

    pipeline = Pipeline(**options)
    search = IslandSearch(pipeline, calling, evidence)
    line = tracks.track_line("islands", pipeline, calling.method) if track_line else ""
    headed = format_writers.with_headings(opened, line)
    writer = Writers(sizes, *(format_writers.island_writer(*each, search) for each in headed))
    tallies = []
    for found in search.findings(writer.columns, bool(gene_table), bool(summaries)):
        writer.add_sizes(found.sizes)
        writer.add(found.islands)
        gene_writer.add(found.genes)
        if found.tally:
            tallies.append(found.tally)
    writer.finish()
    gene_writer.finish()
    for file in summary_files:
        from cpgfind.output.summary_page import summary_text
        from cpgfind.pipeline.summary import Summary

        file.write(summary_text(Summary(search.caller, search.provenance(), tallies), file.format))
    return f"{search.caller.count:,} islands cover {search.caller.covered:,} bases"


def _write_tiles(
    files: OutputFiles,
    sizes: "Writer",
    calling: "IslandOptions",
    kind: str,
    outputs: tuple[str, ...],
    format_name: str | None,
    track_line: bool,
    **options: Any,
) -> None:
    """Flanks or states, which cover the sequences from end to end."""
    from cpgfind.output import format_writers, tracks
    from cpgfind.output.writers import TextWriter, Writers, write, write_many_rows
    from cpgfind.pipeline.pipeline import Pipeline

    formats = ["bed"] if format_name or kind == "states" else ["bed", "bigbed"]
    opened, pipeline = [files.open(path, formats) for path in outputs], Pipeline(**options)
    line = tracks.track_line(kind, pipeline, calling.method) if track_line else ""
    headed = format_writers.with_headings(opened, line)
    if kind == "flanks":
        writer = Writers(sizes, *starmap(format_writers.flanks_writer, headed))
        write(pipeline.flanks(calling), writer)
    else:
        writers = list(starmap(TextWriter, headed))
        write_many_rows(pipeline.state_path(), writers, sizes, pipeline.threads)
