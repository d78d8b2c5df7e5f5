from typing import Any

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.formats.output_streams import OutputFiles


@command("cpgfind score -m durbin promoters.fa")
@shared.fasta
@shared.model
@shared.output
@shared.region
@shared.reading
def score(files: OutputFiles, output: str, **options: Any) -> None:
    """Write each record's likelihood and log-odds.

    The forward log-likelihood and the Viterbi log probability are in nats. A CpG model adds the
    log-odds of island against background, in bits per base. --region picks a record, which is
    scored whole.
    """
    from cpgfind.output.writers import TsvWriter, write
    from cpgfind.pipeline.runs import Pipeline

    file, pipeline = files.open(output, ["tsv"]), Pipeline(**options)
    write(pipeline.scores(), pipeline.sequences, TsvWriter(file, decimals=6))
