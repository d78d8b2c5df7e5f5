from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import UPDATES
from cpgfind.formats.output_streams import OutputFiles
from cpgfind.training.methods import METHODS


@command(
    "cpgfind train genome.fa.gz -o species.yaml",
    "cpgfind train genome.fa.gz --genes genes.gff3 -o species.yaml",
    "cpgfind train genome.fa.gz --methylation pileup.bed.gz -o species.yaml",
    "cpgfind train chr20.fa.gz --labels unmethylated.bed -o model.yaml",
    "cpgfind train genome.fa.gz --method baum-welch -o eight-states.yaml",
)
@shared.fasta
@shared.output
@click.option(
    "--labels",
    multiple=True,
    type=shared.INPUT,
    metavar="BED",
    help="Known islands, or known states; may be repeated.",
)
@shared.file_option(
    "--genes", kind=shared.INPUT, help="Also learn from these genes' starts: GFF3, GTF or BED."
)
@shared.methylation
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    help="[default: discriminative with labels; without, adapt, or baum-welch if an option "
    "of that method is given]",
)
@shared.model_option("-m", "--model", help="The model to start from.  [default: built in]")
@click.option(
    "--order",
    type=int,
    metavar="K",
    help="Bases of context, 1 to 5.  [default: 4 for discriminative, else 1]",
)
@click.option(
    "--classes",
    type=int,
    metavar="N",
    help="2, or 3 for two backgrounds.  [default: 3; 2 at order 1]",
)
@click.option("--from-scratch", is_flag=True, help="Do not start from a shipped model.")
@shared.floors
@click.option(
    "--update",
    type=click.Choice(UPDATES),
    help="tied stays on CpG islands; all is the textbook update.  [default: tied for CpG models]",
)
@click.option("--iterations", type=int, metavar="N", help="The most rounds to run.  [default: 100]")
@click.option(
    "--tolerance",
    type=float,
    metavar="X",
    help="Stop at a smaller change of log-likelihood per base; 0 never does.  [default: 1e-7]",
)
@click.option(
    "--pseudocount",
    type=float,
    metavar="X",
    help="Add to the count of each allowed parameter.  [default: 1, or 0 with --prior]",
)
@shared.model_option("--prior", help="Take pseudocounts from this model's probabilities.")
@click.option(
    "--prior-weight", type=float, metavar="W", help="How many counts each of its rows is worth."
)
@shared.unlabelled
@click.option("--name", default="", help="A name to record in the model.")
@click.option("--description", default="", help="A description to record in the model.")
@shared.reading
def train(files: OutputFiles, output: str, labels: tuple[str, ...], **options: Any) -> str:
    """Fit a model to a new species, or to known islands.

    Without --labels, the default model is adapted to a new species: it learns to pass over that
    genome's own CpG-rich repeats. With labels, it is tuned to reproduce them. The textbook's
    methods are counts, baum-welch and viterbi, which the options from --update to --prior-weight
    are for.
    """
    from cpgfind import api
    from cpgfind.model_file.model_writer import model_text

    file, console = files.open(output, ["yaml"]), click.get_current_context().obj
    model = api.train(labels=labels or None, progress=console.progress, **options)
    file.write(model_text(model).encode())
    return f"trained {model.size:,} states on {model.training['data']['length']:,} bases"
