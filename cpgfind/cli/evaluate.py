from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.formats.output_streams import OutputFiles


@command("cpgfind evaluate ours.bed theirs.bed --truth truth.bed --fasta genome.fa")
@click.argument("calls", nargs=-1, required=True, type=shared.INPUT)
@click.option("--truth", required=True, type=shared.INPUT, metavar="BED", help="The true regions.")
@shared.fasta_option("The sequences to compare on; may be repeated.")
@shared.model_option("-m", "--model", help="Take the alphabet from this model.  [default: DNA]")
@shared.output
@shared.unlabelled
@shared.reading
def evaluate(files: OutputFiles, output: str, unlabelled: str | None, **options: Any) -> None:
    """Compare files of islands with regions known to be true.

    Writes precision, recall and F1 by base, by CpG and by region, and the mean of the three F1s.
    Sequence that is not DNA has no figures by CpG.
    """
    from cpgfind import api
    from cpgfind.analysis.evaluation import accuracy_table
    from cpgfind.output.writers import TsvWriter

    writer = TsvWriter(files.open(output, ["tsv"]))
    results = api.evaluate(unlabelled=unlabelled or "auto", **options)
    writer.add(accuracy_table(options["calls"], results))
