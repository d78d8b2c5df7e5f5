from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.formats.output_streams import OutputFiles


@command(
    "cpgfind unmethylated pileup.bed.gz --fasta genome.fa.gz > unmethylated.bed",
    "cpgfind unmethylated first.cov.gz second.cov.gz --fasta genome.fa --min-cpgs 10",
)
@click.argument("paths", nargs=-1, required=True, type=shared.INPUT, metavar="FILE...")
@shared.fasta_option("The assembly that the reads were mapped to; may be repeated.")
@shared.output
@click.option(
    "--min-cpgs",
    type=int,
    metavar="N",
    help="Drop regions with fewer CpGs that have reads.  [default: 20]",
)
@shared.layout
@shared.reading
def unmethylated(files: OutputFiles, output: str, **options: Any) -> str:
    """Find unmethylated regions in methylation data, as BED.

    FILE has read counts from modkit, pb-CpG-tools, Bismark, MethylDackel or ENCODE, or is a table
    of chrom, start, end, methylated and total. The counts of several files are added up. The BED
    score is the number of CpGs with reads, limited to 1000.
    """
    from cpgfind.methylation.segmentation import unmethylated_regions
    from cpgfind.output.island_writer import UnmethylatedWriter

    writer = UnmethylatedWriter(files.open(output, ["bed"]))
    tables = unmethylated_regions(**options)
    writer.write_all(tables)
    return f"{sum(len(table['chrom']) for table in tables):,} unmethylated regions"
