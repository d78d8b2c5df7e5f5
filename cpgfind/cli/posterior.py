from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.formats.output_streams import OutputFiles


@command(
    "cpgfind posterior genome.fa.gz > track.bedGraph",
    "cpgfind posterior genome.fa.gz --bin 10 -o track.bw",
)
@shared.fasta
@shared.model
@shared.outputs
@click.option("--precision", default=3, show_default=True, help="Decimals to round to.")
@click.option("--bin", "bin_size", default=1, metavar="N", help="Average over bins of N bases.")
@shared.track_line
@shared.chrom_sizes
@shared.region
@shared.floors
@shared.reading
def posterior(
    files: OutputFiles, outputs: tuple[str, ...], track_line: bool, **options: Any
) -> None:
    """Write each base's island probability as bedGraph or bigWig.

    Neighbours with equal rounded values share a row, and gaps have none. An output named .bw or
    .bigWig is written as bigWig.
    """
    from cpgfind.analysis.probability import TrackOptions
    from cpgfind.output import format_writers, tracks
    from cpgfind.output.writers import Writers, sizes_writer, write
    from cpgfind.pipeline.pipeline import Pipeline

    sizes = sizes_writer(files, options.pop("chrom_sizes"))
    rounding = TrackOptions(*shared.take(options, "precision", "bin_size"))
    opened = [files.open(path, ["bedgraph", "bigwig"]) for path in outputs]
    pipeline = Pipeline(**options)
    line = tracks.track_line("probability", pipeline) if track_line else ""
    headed = format_writers.with_headings(opened, line)
    writers = [format_writers.track_writer(*each, rounding.precision) for each in headed]
    write(pipeline.track(rounding), Writers(sizes, *writers))
