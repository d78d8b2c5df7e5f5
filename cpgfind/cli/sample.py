from typing import Any

import click

from cpgfind.cli import shared


@click.command(epilog=shared.examples("cpgfind sample -n 100 --seed 1 promoter.fa > paths.bed"))
@shared.fasta
@shared.model
@shared.output
@click.option("-n", "--count", default=1, show_default=True, help="How many paths to draw.")
@shared.seed
@click.option("--states", is_flag=True, help="Write every run of one state, not only the islands.")
@shared.region
@shared.floors
@shared.reading
def sample(count: int, seed: int, states: bool, **common: Any) -> None:
    """Draw paths from the exact posterior, as BED.

    Rows are named sample_1, sample_2 and so on, or sample_1:STATE with --states. No island is
    dropped for its length.
    """
    from cpgfind.analysis.paths import Sampler
    from cpgfind.cli import reports
    from cpgfind.cli.job import Job

    with Job(formats=["bed"], **common) as job:
        model = job.load_model()
        sampler = Sampler(model, count, seed, states, job.threads)
        job.write(reports.samples(sampler, job.batches(model, sampler.reach)))
