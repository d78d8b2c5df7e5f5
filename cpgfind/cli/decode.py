from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.unmethylated import layout_option
from cpgfind.core.options import refuse
from cpgfind.errors import OptionError
from cpgfind.formats.file_names import ISLAND_FORMATS, output_format

evidence_options = shared.together(
    click.option(
        "--genes",
        type=shared.FILE,
        metavar="FILE",
        multiple=True,
        callback=shared.only_one,
        help="Genes to set beside the islands, as GFF3, GTF or BED.",
    ),
    click.option(
        "--methylation",
        type=shared.FILE,
        metavar="FILE",
        multiple=True,
        help="Per-CpG read counts to set beside the islands; may be repeated.",
    ),
    layout_option,
)


@click.command(
    epilog=shared.examples(
        "cpgfind decode genome.fa.gz > islands.bed",
        "cpgfind decode genome.fa.gz --genes genes.gff3 -o islands.tsv --summary islands.html",
        "cpgfind decode -m durbin --format tsv --region chr20 genome.fa",
    )
)
@shared.fasta
@shared.model
@shared.output
@shared.calling
@click.option(
    "--format",
    "format_name",
    type=click.Choice(ISLAND_FORMATS),
    help="BED6, a table of statistics, UCSC's cpgIslandExt columns, or GFF3.  "
    "[default: as the output is named, else bed]",
)
@click.option(
    "--summary",
    "summaries",
    type=shared.FILE,
    metavar="FILE",
    multiple=True,
    help="Also describe the run, as a .html page or as .json; may be repeated.",
)
@evidence_options
@click.option("--track-line", is_flag=True, help="Begin with the line that genome browsers want.")
@click.option("--flanks", is_flag=True, help="Tile each sequence: island, shore, shelf, open_sea.")
@click.option("--states", is_flag=True, help="Write the whole Viterbi path, as runs of one state.")
@shared.chrom_sizes
@shared.region
@shared.floors
@shared.reading
def decode(
    method: str,
    threshold: float | None,
    min_length: int | None,
    merge: int,
    format_name: str | None,
    summaries: tuple[str, ...],
    genes: str | None,
    methylation: tuple[str, ...],
    layout: str | None,
    track_line: bool,
    flanks: bool,
    states: bool,
    **common: Any,
) -> None:
    """Find islands, and write them as BED.

    FASTA is one or more sequence files, compressed or not, or - for standard input. The BED score
    is the island's log-odds against background in bits, limited to 0-1000. An output named .bb is
    written as bigBed. --genes and --methylation add to the TSV, the GFF3 and the summary.
    """
    from itertools import chain, starmap

    from cpgfind.analysis.flanks import FLANK_LENGTH, SHORE_LENGTH
    from cpgfind.analysis.islands import IslandCaller, IslandOptions
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job
    from cpgfind.genome.dna import is_dna
    from cpgfind.output.island_writer import track_heading
    from cpgfind.pipeline.statistics import IslandStatistics

    options = IslandOptions(method, threshold, min_length, merge)
    evidence = {"genes": genes, "methylation": bool(methylation)}
    if not methylation:
        refuse("needs --methylation", layout=layout)
    if flanks or states:
        refuse("must be bed with --flanks or --states", format=format_name not in (None, "bed"))
        refuse("does not go with --flanks or --states", summary=bool(summaries), **evidence)
        format_name = "bed"
    if states:
        given = {"method": method != "viterbi", "min_length": min_length, "merge": merge > 0}
        refuse("does not go with --states", flanks=flanks, **given)
    kinds = {path: output_format(path, ["json", "html"]) for path in summaries}
    with Job(
        formats=[format_name] if format_name else [*ISLAND_FORMATS, "bigbed"],
        also_read=[genes, *methylation],
        also_written=summaries,
        **common,
    ) as job:
        if not summaries and job.format not in ("tsv", "gff3"):
            refuse("needs --summary, or an output in TSV or GFF3", **evidence)
        refuse("is for text, not bigBed", track_line=track_line and job.format == "bigbed")
        model = job.load_model()
        if job.format == "ucsc" and not is_dna(model.alphabet):
            raise OptionError("--format ucsc needs a DNA model")
        title = "Viterbi path" if states else "Islands and flanks" if flanks else "CpG islands"
        heading = track_heading(title) if track_line else b""
        if states:
            job.write(chain([heading], reports.state_path(model, job.batches(model), job.threads)))
            return
        caller = IslandCaller(model, options, job.threads)
        if flanks:
            tiles = reports.flank_tiles(caller, job.batches(model, caller.reach(FLANK_LENGTH)))
            job.write(chain([heading], tiles))
        elif summaries or job.format in ("gff3", "bigbed") or any(evidence.values()):
            # A plain run does not pay for importing these.
            from cpgfind.cli.evidence import Evidence
            from cpgfind.cli.publishing import publish
            from cpgfind.pipeline.provenance import provenance

            record = provenance(caller, common["model"], job.sequences, genes, methylation, layout)
            with Evidence(caller, genes, methylation, layout) as opened:
                # The shore of an island outside a region may reach into it.
                margin = SHORE_LENGTH if methylation else 0
                called = caller.call_each(opened.batches(job, margin), margin)
                publish(job, starmap(opened.describe, called), record, kinds, heading)
        else:
            called = caller.call_each(job.batches(model, caller.reach()))
            calls = (IslandStatistics(caller, batch, islands) for batch, islands in called)
            job.write(chain([heading], reports.islands(calls, job.format)))
        job.summary = f"{caller.count:,} islands cover {caller.covered:,} bases"
