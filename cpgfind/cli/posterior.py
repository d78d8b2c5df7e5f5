from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import refuse
from cpgfind.formats.output_streams import OutputFiles

_VIEW = "visibility=full autoScale=off viewLimits=0:1"


@command(
    "cpgfind posterior genome.fa.gz > track.bedGraph",
    "cpgfind posterior genome.fa.gz --bin 10 -o track.bw",
)
@shared.fasta
@shared.model
@shared.output
@click.option("--precision", default=3, show_default=True, help="Decimals to round to.")
@click.option("--bin", "bin_size", default=1, metavar="N", help="Average over bins of N bases.")
@shared.track_line
@shared.chrom_sizes
@shared.region
@shared.floors
@shared.reading
def posterior(files: OutputFiles, output: str, track_line: bool, **options: Any) -> None:
    """Write each base's island probability as bedGraph or bigWig.

    Neighbours with equal rounded values share a row, and gaps have none. An output named .bw or
    .bigWig is written as bigWig.
    """
    from cpgfind.analysis.probability import TrackOptions
    from cpgfind.output import writers
    from cpgfind.pipeline.runs import Pipeline

    rounding = TrackOptions(*shared.take(options, "precision", "bin_size"))
    file = files.open(output, ["bedgraph", "bigwig"])
    heading = writers.track_line("Island probability", "bedGraph", _VIEW) if track_line else ""
    writer: writers.Writer = writers.TextWriter(file, heading, rounding.precision)
    if file.format == "bigwig":
        from cpgfind.output.big_writers import BigWigWriter

        refuse("is for bedGraph, not bigWig", track_line=track_line)
        writer = BigWigWriter(file)
    pipeline = Pipeline(**options)
    writers.write(pipeline.track(rounding), pipeline.sequences, writer)
