import io
from typing import Any

import click

from cpgfind.cli import shared


@click.command(
    epilog=shared.examples(
        "cpgfind plot genome.fa --region chr20:10,000-60,000 --track genes.bed -o plot.png"
    )
)
@shared.fasta
@shared.model
@click.option(
    "-o", "--output", required=True, type=shared.FILE, metavar="FILE", help="A .png, .svg or .pdf."
)
@click.option(
    "--region",
    required=True,
    metavar="NAME[:START-END]",
    multiple=True,
    callback=shared.only_one,
    help="What to draw; 1-based and inclusive.",
)
@click.option(
    "--track",
    "tracks",
    multiple=True,
    type=shared.FILE,
    metavar="BED",
    help="Draw these intervals beneath; may be repeated.",
)
@shared.calling
@shared.floors
@shared.reading
def plot(
    tracks: tuple[str, ...],
    method: str,
    threshold: float | None,
    min_length: int | None,
    merge: int,
    **common: Any,
) -> None:
    """Draw a region: posterior, islands, CpGs and composition."""
    from cpgfind.analysis.islands import IslandCaller, IslandOptions
    from cpgfind.analysis.picture import MARGIN, draw
    from cpgfind.cli.job import Job
    from cpgfind.formats.interval_reader import read_labels
    from cpgfind.genome import annotations

    options = IslandOptions(method, threshold, min_length, merge)
    with Job(formats=["png", "svg", "pdf"], also_read=tracks, **common) as job:
        model, files = job.load_model(), list(map(read_labels, tracks))
        names: list[str] = []
        caller = IslandCaller(model, options, job.threads)
        # The names of all records matter only to tracks, and checking them slows an index.
        on_sizes = (lambda found, _: names.extend(found)) if files else None
        (batch,) = job.batches(model, caller.reach(MARGIN), on_sizes=on_sizes)
        for file in files:
            annotations.require_shared_name(file, [*names, *batch.aliases])
        picture = io.BytesIO()
        draw(caller, batch, files, picture, job.format)
        job.write([picture.getvalue()])
