from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.command import Command, command
from cpgfind.core.options import UPDATES
from cpgfind.formats.output_streams import OutputFiles
from cpgfind.training.methods import METHODS


class _GroupedByMethod(Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Options for every method": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                users = [name for name, each in METHODS.items() if parameter.name in each.options]
                title = f"Options for {', '.join(users) or 'every method'}"
                groups.setdefault(title, []).append(row)
        for title, rows in groups.items():
            with formatter.section(title):
                formatter.write_dl(rows)


@command(
    "cpgfind train genome.fa.gz -o species.yaml",
    "cpgfind train genome.fa.gz --genes genes.gff3 -o species.yaml",
    "cpgfind train genome.fa.gz --methylation pileup.bed.gz -o species.yaml",
    "cpgfind train chr20.fa.gz --labels unmethylated.bed -o model.yaml",
    "cpgfind train dna.fa -m hand.yaml --labels islands.bed -o counted.yaml",
    kind=_GroupedByMethod,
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
@shared.unlabelled
@shared.file_option(
    "--genes", kind=shared.INPUT, help="Also learn from these genes' starts: GFF3, GTF or BED."
)
@shared.methylation
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    help="[default: as above; baum-welch if an option of that method is given without labels]",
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
    help="tied stays on CpG islands; all is the textbook update.  "
    "[default: all for a model that cpgfind did not tune, else tied]",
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
@click.option("--name", default="", help="A name to record in the model.")
@click.option("--description", default="", help="A description to record in the model.")
@shared.reading
def train(files: OutputFiles, output: str, labels: tuple[str, ...], **options: Any) -> str:
    """Fit a model to a new species, or to known islands.

    From a genome alone, the default model is adapted to pass over the species' CpG-rich repeats
    (adapt), or in a genome like a fish's the islands are learnt afresh (fish). With --labels or
    --methylation, the model is tuned to reproduce the measured islands (discriminative).

    A starting model that cpgfind did not tune, such as your own, durbin or casino, is trained as
    the textbook says: by counts with --labels, and by full Baum-Welch without.
    """
    from cpgfind import api
    from cpgfind.model_file.model_writer import model_text

    file, console = files.open(output, ["yaml"]), click.get_current_context().obj
    model = api.train(labels=labels or None, progress=console.progress, **options)
    file.write(model_text(model).encode())
    return f"trained {model.size:,} states on {model.training['data']['length']:,} bases"
