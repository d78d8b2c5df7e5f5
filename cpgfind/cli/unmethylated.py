from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.methylation.layouts import LAYOUTS

_HIGHEST_BED_SCORE = 1000

layout_option = click.option(
    "--layout",
    type=click.Choice(list(LAYOUTS)),
    help="The columns of the methylation files.  [default: recognised in each file]",
)


@click.command(
    epilog=shared.examples(
        "cpgfind unmethylated pileup.bed.gz --fasta genome.fa.gz > unmethylated.bed",
        "cpgfind unmethylated first.cov.gz second.cov.gz --fasta genome.fa --min-cpgs 10",
    )
)
@click.argument("files", nargs=-1, required=True, type=shared.FILE, metavar="FILE...")
@shared.fasta_option("The assembly that the reads were mapped to; may be repeated.")
@shared.output
@click.option(
    "--min-cpgs",
    type=int,
    metavar="N",
    help="Drop regions with fewer CpGs that have reads.  [default: 20]",
)
@layout_option
@shared.reading
def unmethylated(
    files: tuple[str, ...], min_cpgs: int | None, layout: str | None, **common: Any
) -> None:
    """Find unmethylated regions in per-CpG calls, and write them as BED.

    FILE has read counts from modkit, pb-CpG-tools, Bismark, MethylDackel or ENCODE, or is a table
    of chrom, start, end, methylated and total. The counts of several files are added up. The BED
    score is the number of CpGs with reads, limited to 1000.
    """
    from cpgfind.cli.job import Job
    from cpgfind.core import intervals
    from cpgfind.methylation.segmentation import unmethylated_regions
    from cpgfind.output.rows import print_table

    with Job(formats=["bed"], also_read=files, **common) as job:
        output = job.open()  # First, so that a bad path does not waste the work.
        count = covered = 0
        for batch, rows in unmethylated_regions(
            files, job.sequences, min_cpgs, layout, job.threads
        ):
            scores = rows[:, 2].clip(max=_HIGHEST_BED_SCORE)
            output.write(print_table(*batch.places(rows), "unmethylated", scores, "."))
            count, covered = count + len(rows), covered + intervals.lengths(rows).sum()
        job.summary = f"{count:,} unmethylated regions cover {covered:,} bases"
