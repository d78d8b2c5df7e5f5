from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.core.options import refuse
from cpgfind.formats.file_names import ISLAND_FORMATS


@click.command(
    epilog=shared.examples(
        "cpgfind decode genome.fa.gz > islands.bed",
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
    flanks: bool,
    states: bool,
    **common: Any,
) -> None:
    """Find islands, and write them as BED.

    FASTA is one or more sequence files, compressed or not, or - for standard input. The BED score
    is the island's log-odds against background in bits, limited to 0-1000.
    """
    from cpgfind.analysis.flanks import FLANK_LENGTH
    from cpgfind.analysis.islands import IslandCaller, IslandOptions
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job

    options = IslandOptions(method, threshold, min_length, merge)
    if flanks or states:
        refuse("must be bed with --flanks or --states", format=format_name not in (None, "bed"))
        format_name = "bed"
    if states:
        given = {"method": method != "viterbi", "min_length": min_length, "merge": merge > 0}
        refuse("does not go with --states", flanks=flanks, **given)
    with Job(formats=[format_name] if format_name else ISLAND_FORMATS, **common) as job:
        model = job.load_model()
        if states:
            job.write(reports.state_path(model, job.batches(model), job.threads))
            return
        caller = IslandCaller(model, options, job.threads)
        if flanks:
            job.write(reports.flank_tiles(caller, job.batches(model, caller.reach(FLANK_LENGTH))))
        else:
            job.write(reports.islands(caller, job.batches(model, caller.reach()), job.format))
        job.summary = f"{caller.count:,} islands cover {caller.covered:,} bases"
