from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import DISTRIBUTIONS, EIGHT_STATE_MODEL
from cpgfind.formats.output_streams import OutputFiles


@command(
    "cpgfind duration minimum -m durbin --shortest 200 --mean 1000 -o minimum.yaml",
    "cpgfind duration negative-binomial -m durbin --stages 4 --mean 1000 -o peaked.yaml",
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
def duration(files: OutputFiles, output: str, **options: Any) -> str:
    """Derive a model with a chosen distribution of island lengths.

    \b
    DISTRIBUTION is one of:
      geometric          --mean
      minimum            --shortest --mean       geometric beyond the shortest
      range              --shortest --longest    uniform between them
      negative-binomial  --stages --mean
    """
    from cpgfind.api import with_duration
    from cpgfind.model_file.model_writer import model_text

    file, derived = files.open(output, ["yaml"]), with_duration(**options)
    file.write(model_text(derived).encode())
    return f"derived {derived.size:,} states"
