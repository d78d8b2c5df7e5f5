from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.formats.output_streams import OutputFiles


@command(
    "cpgfind trellis -m durbin genome.fa --region chr20:10,001-10,100",
    "echo 3151166666 | cpgfind trellis -m casino -",
)
@shared.fasta
@shared.model
@shared.output
@click.option(
    "--region",
    metavar="NAME[:START-END]",
    multiple=True,
    help="Take this as the whole sequence; 1-based and inclusive.  [default: a single record]",
)
@shared.reading
def trellis(files: OutputFiles, output: str, **options: Any) -> None:
    """Write the Viterbi, forward and backward tables.

    There is a row for each position and each state that a path can be in there. The three tables
    are natural logarithms. `posterior` is the probability of the state at that position, and
    `on_path` says whether the Viterbi path goes through it. The sequence may have up to 100,000
    symbols.
    """
    from cpgfind.output.writers import TrellisWriter
    from cpgfind.pipeline.pipeline import Pipeline

    file, pipeline = files.open(output, ["tsv"]), Pipeline(**options)
    TrellisWriter(file, decimals=6).write_all(pipeline.trellis())
