from typing import Any

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.formats.output_streams import OutputFiles


@command("cpgfind score promoters.fa", "echo 3151166666 | cpgfind score -m casino -")
@shared.fasta
@shared.model
@shared.output
@shared.region
@shared.reading
def score(files: OutputFiles, output: str, **options: Any) -> None:
    """Say whether each sequence has an island.

    For DNA there are its CpGs, GC fraction and observed/expected CpG, and the number of its islands
    by the model and by each standard definition. The likelihood and the Viterbi probability are
    natural logarithms. The log-odds of island against background is in bits per base. --region
    picks a record, which is scored whole.
    """
    from cpgfind.output.writers import TsvWriter
    from cpgfind.pipeline.pipeline import Pipeline

    file, pipeline = files.open(output, ["tsv"]), Pipeline(**options)
    TsvWriter(file, decimals=6).write_all(pipeline.scores())
