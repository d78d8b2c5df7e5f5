from typing import Any

import click

from cpgfind.cli import shared


@click.command(
    epilog=shared.examples(
        "cpgfind evaluate ours.bed theirs.bed --truth truth.bed --fasta genome.fa"
    )
)
@click.argument("calls", nargs=-1, required=True, type=shared.FILE)
@click.option("--truth", required=True, type=shared.FILE, metavar="BED", help="The true regions.")
@shared.fasta_option("The sequences to compare on; may be repeated.")
@shared.model_option("-m", "--model", help="Take the alphabet from this model.  [default: DNA]")
@shared.output
@shared.unlabelled
@shared.reading
def evaluate(calls: tuple[str, ...], truth: str, unlabelled: str | None, **common: Any) -> None:
    """Compare BED, GFF3 or TSV files of calls with a truth.

    Writes precision, recall and F1 by base, by CpG and by region, and the mean of the three F1s.
    Sequence that is not DNA has no figures by CpG.
    """
    from cpgfind import api
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job

    with Job(formats=["tsv"], also_read=[truth, *calls], **common) as job:
        results = api.evaluate(
            calls,
            truth,
            job.sequences,
            model=common["model"],
            unlabelled=unlabelled or "auto",
            threads=job.threads,
        )
        job.write(reports.accuracies(calls, results))
