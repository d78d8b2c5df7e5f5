from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import refuse
from cpgfind.formats.file_names import ISLAND_FORMATS
from cpgfind.formats.output_streams import OutputFiles


@command(
    "cpgfind decode genome.fa.gz > islands.bed",
    "cpgfind decode genome.fa.gz --genes genes.gff3 -o islands.tsv --summary islands.html",
    "cpgfind decode -m durbin --format tsv --region chr20 genome.fa",
)
@shared.fasta
@shared.model
@shared.output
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
@shared.track_line
@click.option("--flanks", is_flag=True, help="Tile each sequence: island, shore, shelf, open_sea.")
@click.option("--states", is_flag=True, help="Write the whole Viterbi path, as runs of one state.")
@shared.chrom_sizes
@shared.region
@shared.floors
@shared.reading
def decode(
    files: OutputFiles,
    output: str,
    format_name: str | None,
    summaries: tuple[str, ...],
    track_line: bool,
    flanks: bool,
    states: bool,
    **options: Any,
) -> str:
    """Find islands, and write them as BED.

    FASTA is one or more sequence files, compressed or not, or - for standard input. The BED score
    is the island's log-odds against background in bits, limited to 0-1000. An output named .bb is
    written as bigBed. --genes and --methylation add to the TSV, the GFF3 and the summary.
    """
    from cpgfind.analysis.islands import IslandOptions
    from cpgfind.output import writers
    from cpgfind.output.island_writer import island_writer
    from cpgfind.pipeline.runs import Pipeline
    from cpgfind.pipeline.search import Evidence, IslandSearch

    calling = IslandOptions(*shared.take(options, "method", "threshold", "min_length", "merge"))
    evidence = Evidence(*shared.take(options, *Evidence._fields))
    given = {"genes": evidence.genes, "methylation": bool(evidence.methylation)}
    if flanks or states:
        refuse("must be bed with --flanks or --states", format=format_name not in (None, "bed"))
        refuse("does not go with --flanks or --states", summary=bool(summaries), **given)
        format_name = "bed"
    if states:
        chosen = {"method": calling.method != "viterbi", "merge": calling.merge > 0}
        refuse("does not go with --states", flanks=flanks, min_length=calling.min_length, **chosen)
    file = files.open(output, [format_name] if format_name else [*ISLAND_FORMATS, "bigbed"])
    summary_files = [files.open(path, ["json", "html"]) for path in summaries]
    if not summaries and file.format not in ("tsv", "gff3"):
        refuse("needs --summary, or an output in TSV or GFF3", **given)
    if file.format in ("bigbed", "fasta"):
        refuse("does not go with bigBed or FASTA", track_line=track_line)
    title = "Viterbi path" if states else "Islands and flanks" if flanks else "CpG islands"
    heading = writers.track_line(title) if track_line else ""

    pipeline = Pipeline(**options)
    if flanks or states:
        tables = pipeline.flanks(calling) if flanks else pipeline.state_path()
        writers.TextWriter(file, heading).add_all(tables, pipeline.threads)
        return ""
    search = IslandSearch(pipeline, calling, evidence, summarise=bool(summaries))
    writer = island_writer(file, heading, search)
    writers.write(search.tables(writer.columns), pipeline.sequences, writer)
    for summary_file in summary_files:
        from cpgfind.output.summary_page import summary_text

        summary_file.write(summary_text(search.summary, summary_file.format))
    return f"{search.caller.count:,} islands cover {search.caller.covered:,} bases"
