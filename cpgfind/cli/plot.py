from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import PLOT_DPI, PLOT_WIDTH, STANDARD_METHODS
from cpgfind.formats.output_streams import OutputFiles


@command(
    "cpgfind plot promoter.gb -o promoter.png",
    "cpgfind plot genome.fa --region chr20:10,000-60,000 --genes genes.gtf -o plot.png",
)
@shared.fasta
@shared.model
@shared.file_option("-o", "--output", required=True, help="A .png, .svg or .pdf.")
@click.option(
    "--region",
    metavar="NAME[:START-END]",
    multiple=True,
    callback=shared.only_one,
    help="What to draw; 1-based and inclusive.  [default: all of a single record]",
)
@click.option(
    "--track",
    "tracks",
    multiple=True,
    type=shared.INPUT,
    metavar="BED",
    help="Draw these intervals beneath; may be repeated.",
)
@click.option(
    "--compare",
    multiple=True,
    type=click.Choice(STANDARD_METHODS),
    help="Draw the islands of this standard definition beneath; may be repeated.",
)
@click.option("--width", default=PLOT_WIDTH, show_default=True, metavar="INCHES", help="3 to 30.")
@click.option("--dpi", default=PLOT_DPI, show_default=True, help="Pixels to the inch, for PNG.")
@shared.evidence
@shared.calling
@shared.floors
@shared.reading
def plot(files: OutputFiles, output: str, tracks: tuple[str, ...], **options: Any) -> None:
    """Draw a region with its islands, CpGs and GC content."""
    from cpgfind import api
    from cpgfind.output.picture import picture_bytes

    file = files.open(output, ["png", "svg", "pdf"])
    file.write(picture_bytes(api.plot(tracks=tracks or None, **options), file.format))
