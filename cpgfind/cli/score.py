from typing import Any

import click

from cpgfind.cli import shared


@click.command(epilog=shared.examples("cpgfind score -m durbin promoters.fa"))
@shared.fasta
@shared.model
@shared.output
@shared.region
@shared.reading
def score(**common: Any) -> None:
    """Write each record's likelihood and log-odds.

    The forward log-likelihood and the Viterbi log probability are in nats. A CpG model adds the
    log-odds of island against background, in bits per base. --region picks a record, which is
    scored whole.
    """
    from cpgfind.analysis.scoring import Scorer
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job

    with Job(formats=["tsv"], **common) as job:
        model = job.load_model()
        job.write(reports.scores(Scorer(model, job.threads), job.batches(model)))
