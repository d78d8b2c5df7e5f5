from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.formats.output_streams import OutputFiles


@command("cpgfind sample -n 100 --seed 1 promoter.fa > paths.bed")
@shared.fasta
@shared.model
@shared.output
@click.option("-n", "--count", default=1, show_default=True, help="How many paths to draw.")
@shared.seed
@click.option("--states", is_flag=True, help="Write every run of one state, not only the islands.")
@shared.region
@shared.floors
@shared.reading
def sample(
    files: OutputFiles, output: str, count: int, seed: int, states: bool, **options: Any
) -> None:
    """Draw paths at random, in proportion to their probability.

    Rows are named sample_1, sample_2 and so on, or sample_1:STATE with --states. No island is
    dropped for its length.
    """
    from cpgfind.analysis.paths import by_state
    from cpgfind.output.writers import SampleWriter
    from cpgfind.pipeline.pipeline import Pipeline

    file, pipeline = files.open(output, ["bed"]), Pipeline(**options)
    writer = SampleWriter(file, by_state(pipeline.model, states))
    writer.write_all(pipeline.samples(count, seed, states))
