import io
from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.decode import evidence_options
from cpgfind.core.options import refuse
from cpgfind.errors import CpgfindError, OptionError


@click.command(
    epilog=shared.examples(
        "cpgfind plot promoter.gb -o promoter.png",
        "cpgfind plot genome.fa --region chr20:10,000-60,000 --genes genes.gtf -o plot.png",
    )
)
@shared.fasta
@shared.model
@click.option(
    "-o", "--output", required=True, type=shared.FILE, metavar="FILE", help="A .png, .svg or .pdf."
)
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
    type=shared.FILE,
    metavar="BED",
    help="Draw these intervals beneath; may be repeated.",
)
@evidence_options
@shared.calling
@shared.floors
@shared.reading
def plot(
    tracks: tuple[str, ...],
    genes: str | None,
    methylation: tuple[str, ...],
    layout: str | None,
    method: str,
    threshold: float | None,
    min_length: int | None,
    merge: int,
    **common: Any,
) -> None:
    """Draw a region: posterior, islands, CpGs and composition."""
    from dataclasses import replace

    from cpgfind.analysis.islands import IslandCaller, IslandOptions
    from cpgfind.cli.evidence import Evidence
    from cpgfind.cli.job import Job
    from cpgfind.formats.interval_reader import read_labels
    from cpgfind.genome import placement
    from cpgfind.output.picture import MARGIN, draw
    from cpgfind.pipeline.provenance import model_name

    options = IslandOptions(method, threshold, min_length, merge)
    if not methylation:
        refuse("needs --methylation", layout=layout)
    with Job(
        formats=["png", "svg", "pdf"], also_read=[*tracks, genes, *methylation], **common
    ) as job:
        model, files = job.load_model(), list(map(read_labels, tracks))
        caller = IslandCaller(model, options, job.threads)
        is_whole = not job.sequences.regions
        names: list[str] = []

        def note_names(found: list[str], lengths: Any) -> None:
            names.extend(found)
            if is_whole and len(names) > 1:
                shown = ", ".join(names[:3])
                raise OptionError(f"choose one of the sequences with --region; they begin {shown}")

        with Evidence(caller, genes, methylation, layout) as evidence:
            # Asking for the names of all records can rule out an index.
            batches = evidence.batches(job, MARGIN, note_names if files or is_whole else None)
            # A copy of the batch keeps its sequence while the rest of the input is read.
            (found,) = (evidence.describe(replace(each), caller.call(each)) for each in batches)
        if is_whole:
            found.batch.wanted = found.batch.records
        if not len(found.batch.touching(found.batch.records)):
            raise CpgfindError("the record is empty, so there is nothing to draw")
        for file in files:
            placement.require_shared_name(file, [*names, *found.batch.aliases])
        picture = io.BytesIO()
        draw(found, model_name(model, common["model"]), files, picture, job.format)
        job.write([picture.getvalue()])
