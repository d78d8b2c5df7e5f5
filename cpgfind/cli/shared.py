"""Arguments and options that several commands have."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click
from click.shell_completion import CompletionItem

from cpgfind.core.options import (
    DECODING_METHODS,
    DEFAULT_MODEL,
    MOST_DEFAULT_THREADS,
    UNLABELLED_POLICIES,
)
from cpgfind.formats.file_names import SEQUENCE_FORMATS
from cpgfind.methylation.layouts import LAYOUTS

Decorator: TypeAlias = Callable[[Any], Any]

# The readers and writers report their own errors. These types say which options are files, to the
# shell's completion and to command.py.
INPUT, OUTPUT, MODEL = (click.Path(allow_dash=True, readable=False) for _ in range(3))


def examples(*lines: str) -> str:
    """An epilog that click will not rewrap."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def take(options: dict[str, Any], *names: str) -> list[Any]:
    """Remove some options, and return their values."""
    return [options.pop(name) for name in names]


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _complete_model(context: click.Context, parameter: object, typed: str) -> list[CompletionItem]:
    from cpgfind.model_file.catalog import shipped_models

    names = [CompletionItem(name) for name in shipped_models() if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


def only_one(context: click.Context, parameter: object, values: tuple[str, ...]) -> str | None:
    """For an option that people may repeat in good faith, where click would keep only the last."""
    if len(values) > 1:
        raise click.BadParameter("give it only once")
    return values[0] if values else None


def model_option(*names: str, help: str, default: str | None = None) -> Decorator:
    return click.option(
        *names,
        type=MODEL,
        default=default,
        show_default=True,
        metavar="NAME|YAML",
        shell_complete=_complete_model,
        help=help,
    )


def file_option(*names: str, kind: click.Path = OUTPUT, **settings: Any) -> Decorator:
    """For one file. A second is refused."""
    settings = {"metavar": "FILE"} | settings
    return click.option(*names, type=kind, multiple=True, callback=only_one, **settings)


def _samples(context: click.Context, parameter: object, values: tuple[str, ...]) -> object:
    if context.resilient_parsing or not values:
        return {}
    from cpgfind.methylation.samples import samples_in, samples_of

    return samples_of(samples_in(values))


def fasta_option(help: str) -> Decorator:
    return click.option(
        "--fasta", required=True, multiple=True, type=INPUT, metavar="FASTA", help=help
    )


fasta = click.argument("fasta", nargs=-1, required=True, type=INPUT)
model = model_option(
    "-m", "--model", help=f"A shipped model or a model file.  [default: {DEFAULT_MODEL}]"
)
_WRITE_HERE = "Write to this file, whose name chooses the format and compression"
output = file_option("-o", "--output", default=["-"], help=f"{_WRITE_HERE}.")
outputs = click.option(
    "-o",
    "--output",
    "outputs",
    type=OUTPUT,
    default=["-"],
    multiple=True,
    metavar="FILE",
    help=f"{_WRITE_HERE}; may be repeated.",
)
region = click.option(
    "--region",
    metavar="NAME[:START-END]",
    multiple=True,
    help="Limit the output to this region, 1-based and inclusive as in samtools; may be repeated.",
)
chrom_sizes = file_option("--chrom-sizes", help="Also write each sequence's name and length.")
seed = click.option("--seed", default=0, show_default=True, help="Seed of the random numbers.")
unlabelled = click.option(
    "--unlabelled",
    type=click.Choice(UNLABELLED_POLICIES),
    help="Whether a sequence with no label is left out, or has no islands.  [default: auto]",
)
quiet = click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
reading = together(
    click.option("--mask", is_flag=True, help="Skip repeats that are in lower case (soft-masked)."),
    click.option(
        "--input-format",
        type=click.Choice(SEQUENCE_FORMATS),
        help="Format of the sequences.  [default: by extension, else by content]",
    ),
    click.option(
        "-t",
        "--threads",
        type=int,
        help="How many to use; it never changes a result.  "
        f"[default: the job's CPUs, up to {MOST_DEFAULT_THREADS}]",
    ),
    quiet,
)
calling = together(
    click.option(
        "--method",
        type=click.Choice(DECODING_METHODS),
        default="viterbi",
        show_default=True,
        help="viterbi takes the model's most probable path, and posterior each base's "
        "probability. The rest are the standard definitions.",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="P",
        help="Least probability of an island base, for --method posterior.  [default: 0.5]",
    ),
    click.option(
        "--min-length",
        type=int,
        metavar="N",
        help="Drop shorter islands, after merging.  [default: the model's, 200 for CpG models, "
        "or the standard definition's]",
    ),
    click.option(
        "--merge",
        default=0,
        metavar="N",
        help="Join islands that are at most N bases apart.",
    ),
)
floors = together(
    click.option(
        "--min-cpg",
        type=float,
        metavar="X",
        help="An island needs this many CpGs per base in the DNA around it; 0 turns this floor "
        "off.  [default: the model's]",
    ),
    click.option(
        "--min-gc",
        type=float,
        metavar="X",
        help="The same for the fraction of G and C.  [default: the model's]",
    ),
)
track_line = click.option(
    "--track-line", is_flag=True, help="Begin with the line that genome browsers want."
)
layout = click.option(
    "--layout",
    type=click.Choice(list(LAYOUTS)),
    help="The columns of the methylation files.  [default: recognised in each file]",
)
methylation = together(
    click.option(
        "--methylation",
        type=INPUT,
        metavar="[NAME=]FILE",
        multiple=True,
        callback=_samples,
        help="Methylated and total reads at each CpG; may be repeated. Files are pooled "
        "unless their samples have different names.",
    ),
    layout,
)
evidence = together(
    file_option("--genes", kind=INPUT, help="Genes to compare the islands with: GFF3, GTF or BED."),
    methylation,
)
