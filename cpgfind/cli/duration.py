from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.core.options import DISTRIBUTIONS, EIGHT_STATE_MODEL


@click.command(
    epilog=shared.examples(
        "cpgfind duration minimum -m durbin --shortest 200 --mean 1000 -o minimum.yaml",
        "cpgfind duration negative-binomial -m durbin --stages 4 --mean 1000 -o peaked.yaml",
    )
)
@click.argument("distribution", type=click.Choice(list(DISTRIBUTIONS)), metavar="DISTRIBUTION")
@shared.model_option(
    "-m", "--model", default=EIGHT_STATE_MODEL, help="A shipped model or a model file."
)
@shared.output
@click.option("--mean", type=float, metavar="M", help="The mean length.")
@click.option("--shortest", type=int, metavar="N", help="The least length.")
@click.option("--longest", type=int, metavar="N", help="The greatest length.")
@click.option(
    "--stages", type=int, metavar="R", help="Geometric stages to add up; more is narrower."
)
@shared.quiet
def duration(distribution: str, model: str, output: str, quiet: bool, **settings: Any) -> None:
    """Derive a model with a chosen distribution of island lengths.

    \b
    DISTRIBUTION is one of:
      geometric          --mean
      minimum            --shortest --mean       geometric beyond the shortest
      range              --shortest --longest    uniform between them
      negative-binomial  --stages --mean
    """
    from cpgfind.cli.job import Job
    from cpgfind.hmm.island_lengths import derive
    from cpgfind.model_file.model_writer import model_text

    with Job(output, formats=["yaml"], model=model, quiet=quiet) as job:
        derived = derive(job.load_model(), distribution, **settings)
        job.write([model_text(derived).encode()])
        job.summary = f"derived {derived.size:,} states"
