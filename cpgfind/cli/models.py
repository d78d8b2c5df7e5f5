import click

from cpgfind.cli import shared
from cpgfind.cli.command import command
from cpgfind.core.options import require_choice
from cpgfind.formats.output_streams import OutputFiles, require_separate


@command("cpgfind models", "cpgfind models durbin > mine.yaml")
@click.argument("name", required=False)
@shared.output
def models(files: OutputFiles, name: str | None, output: str) -> None:
    """List the shipped models, or print one to edit."""
    from cpgfind.model_file.catalog import load_model, shipped_models

    shipped = shipped_models()
    require_choice("the name", name, shipped)
    file = files.open(output, ["yaml" if name else "text"])
    if name:
        require_separate([str(shipped[name])], [output])
        file.write(shipped[name].read_bytes())
        return
    for title, model in zip(shipped, map(load_model, shipped), strict=True):
        file.write(f"{title:<14}{model.size:>4} states  {model.description}\n".encode())
