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
@click.option(
    "--fasta",
    required=True,
    multiple=True,
    type=shared.FILE,
    metavar="FASTA",
    help="The sequences to compare on; may be repeated.",
)
@shared.output
@shared.unlabelled
@shared.reading
def evaluate(calls: tuple[str, ...], truth: str, unlabelled: str | None, **common: Any) -> None:
    """Compare BED files of calls with a truth.

    Writes precision, recall and F1 by base, by CpG and by region, and the mean of the three F1s.
    """
    from cpgfind import api
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job

    with Job(also_read=[truth, *calls], **common) as job:
        policy = unlabelled or "auto"
        results = api.evaluate(calls, truth, job.sequences, unlabelled=policy, threads=job.threads)
        job.write(reports.accuracies(calls, results))
