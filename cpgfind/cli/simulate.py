from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import SIMULATED_MODEL, refuse
from cpgfind.formats.output_streams import OutputFiles


@command("cpgfind simulate -m casino --length 300 --labels truth.bed > rolls.fa")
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
@shared.file_option("--labels", metavar="BED", help="Write the true islands here.")
@click.option("--states", is_flag=True, help="Label every run of one state, not only the islands.")
@shared.quiet
def simulate(
    files: OutputFiles, output: str, labels: str | None, model: str, **options: Any
) -> str:
    """Generate FASTA from a model, with its true labels."""
    from cpgfind.analysis import simulation
    from cpgfind.model_file.catalog import load_model
    from cpgfind.output.fasta_writer import print_fasta
    from cpgfind.output.writers import TextWriter, Writer

    settings = simulation.SimulationOptions(**options)
    if labels is None:
        refuse("needs --labels", states=settings.states)
    fasta = files.open(output, ["fasta"])
    truth = TextWriter(files.open(labels, ["bed"])) if labels else Writer()
    for part in simulation.simulate(load_model(model), settings):
        fasta.write(print_fasta(part.pieces, part.letters, simulation.record_name))
        truth.add(part.labels)
    fasta.write(b"\n")
    return f"simulated {settings.count:,} sequences"
