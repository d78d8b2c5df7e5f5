"""What every command is run inside: checks on its files, its outputs, and its console."""

from collections.abc import Iterator
from typing import Any

import click

from cpgfind.cli import shared
from cpgfind.cli.shared import INPUT, MODEL, OUTPUT, Decorator
from cpgfind.errors import CpgfindError
from cpgfind.formats.output_streams import OutputFiles, require_separate

_READING_OPTIONS = ("mask", "region", "input_format")


class Command(click.Command):
    """Gives its function `files`, through which to open outputs, and `sequences` for the FASTA.

    For `decode a.fa --mask`, `sequences` stands in for the two options `fasta` and `mask`.
    The outputs are published only if the function returns. What it returns is told on a terminal.
    """

    def invoke(self, ctx: click.Context) -> None:
        from cpgfind.cli.console import Console
        from cpgfind.model_file.catalog import model_path

        options, outputs = ctx.params, self._paths(ctx, OUTPUT)
        inputs = [*self._paths(ctx, INPUT), *map(model_path, self._paths(ctx, MODEL))]
        require_separate(inputs, outputs)
        quiet = options.pop("quiet", True)
        with Console(self, quiet, outputs) as console, OutputFiles() as files:
            ctx.obj, options["files"] = console, files
            if "fasta" in options:
                self._replace_fasta_with_sequences(options)
                console.follow(options["sequences"])
            console.outcome = super().invoke(ctx)

    def _replace_fasta_with_sequences(self, options: dict[str, Any]) -> None:
        from cpgfind.genome.loading import Sequences
        from cpgfind.genome.sources import is_bare_sequence

        if any(map(is_bare_sequence, options["fasta"])):
            raise CpgfindError(
                "that looks like bases, but a file is needed; save them in one, or pipe "
                f"them: echo ACGT... | cpgfind {self.name} -"
            )
        reading = {name: options.pop(name) for name in _READING_OPTIONS if name in options}
        options["sequences"] = Sequences(options.pop("fasta"), **reading)

    def _paths(self, context: click.Context, kind: click.Path) -> list[str]:
        values = [context.params[str(p.name)] for p in self.params if p.type is kind]
        return list(_flattened(values))


def _flattened(value: Any) -> Iterator[str]:
    """The paths in an option's value, which may be several, or several for each sample."""
    if isinstance(value, str):
        yield value
    elif value:
        for part in value.values() if isinstance(value, dict) else value:
            yield from _flattened(part)


def command(*examples: str, kind: type[Command] = Command) -> Decorator:
    return click.command(cls=kind, epilog=shared.examples(*examples))
