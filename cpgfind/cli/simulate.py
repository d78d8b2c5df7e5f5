from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.core.options import SIMULATED_MODEL, refuse


@click.command(
    epilog=shared.examples("cpgfind simulate -m casino --length 300 --labels truth.bed > rolls.fa")
)
@shared.model_option(
    "-m", "--model", default=SIMULATED_MODEL, help="A shipped model or a model file."
)
@shared.output
@click.option(
    "--length",
    type=int,
    metavar="N",
    help="Length of each sequence; for a model with `end`, the most.  [default: 100000]",
)
@click.option("-n", "--count", default=1, show_default=True, help="How many sequences to make.")
@shared.seed
@click.option("--labels", type=shared.FILE, metavar="BED", help="Write the true islands here.")
@click.option("--states", is_flag=True, help="Label every run of one state, not only the islands.")
@shared.quiet
def simulate(
    length: int | None, count: int, seed: int, labels: str | None, states: bool, **common: Any
) -> None:
    """Generate FASTA from a model, with its true labels."""
    from cpgfind.analysis import paths, simulation
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job

    if labels is None:
        refuse("needs --labels", states=states)
    with Job(formats=["fasta"], labels_output=labels, **common) as job:
        model = job.load_model()
        parts = simulation.simulate(
            model, simulation.SimulationOptions(length, count, seed, states)
        )
        bed_file, fasta_file = job.open(labels) if labels else None, job.open()
        for fasta, bed in reports.simulated(parts, paths.label_names(model, states)):
            fasta_file.write(fasta)
            if bed_file:
                bed_file.write(bed)
                bed_file.flush()
        job.summary = f"simulated {count:,} sequences"
