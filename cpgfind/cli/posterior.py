from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.core.options import refuse


@click.command(
    epilog=shared.examples(
        "cpgfind posterior genome.fa.gz > track.bedGraph",
        "cpgfind posterior genome.fa.gz --bin 10 -o track.bw",
    )
)
@shared.fasta
@shared.model
@shared.output
@click.option("--precision", default=3, show_default=True, help="Decimals to round to.")
@click.option("--bin", "bin_size", default=1, metavar="N", help="Average over bins of N bases.")
@click.option("--track-line", is_flag=True, help="Begin with the line that genome browsers want.")
@shared.chrom_sizes
@shared.region
@shared.floors
@shared.reading
def posterior(precision: int, bin_size: int, track_line: bool, **common: Any) -> None:
    """Write each base's island probability as bedGraph or bigWig.

    Neighbours with equal rounded values share a row, and gaps have none. An output named .bw or
    .bigWig is written as bigWig.
    """
    from itertools import chain

    from cpgfind.analysis.islands import island_engine
    from cpgfind.analysis.probability import TrackOptions, track_rows
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job
    from cpgfind.genome.regions import Reach
    from cpgfind.output.island_writer import TRACK_LINE

    options = TrackOptions(precision, bin_size)
    with Job(formats=["bedgraph", "bigwig"], **common) as job:
        model = job.load_model()
        engine = island_engine(model, job.threads)
        reach = Reach(model.floors, bin_size)
        if job.format == "bigwig":
            from cpgfind.output.bigwig_writer import write_bigwig

            refuse("is for bedGraph, not bigWig", track_line=track_line)
            sizes: dict[str, int] = {}
            batches = job.batches(
                model,
                reach,
                on_sizes=lambda names, lengths: sizes.update(
                    (name, size) for name, size in zip(names, lengths.tolist(), strict=True) if size
                ),
            )
            rows = track_rows(engine, batches, options)
            write_bigwig(job.output, job.scratch(), rows, 10**precision, sizes)
        else:
            text = reports.bedgraph(engine, job.batches(model, reach), options)
            job.write(chain([TRACK_LINE] * track_line, text))
