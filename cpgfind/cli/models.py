import click

from cpgfind.cli import shared
from cpgfind.core.options import require_choice


@click.command(epilog=shared.examples("cpgfind models", "cpgfind models durbin > mine.yaml"))
@click.argument("name", required=False)
@shared.output
def models(name: str | None, output: str) -> None:
    """List the shipped models, or print one to edit."""
    from cpgfind.cli.job import Job
    from cpgfind.model_file.catalog import load_model, shipped_models

    shipped = shipped_models()
    require_choice("the name", name, shipped)
    with Job(output, formats=["yaml" if name else "text"], model=name, quiet=True) as job:
        if name:
            job.write([shipped[name].read_bytes()])
        else:
            job.write(
                f"{title:<14}{model.size:>4} states  {model.description}\n".encode()
                for title, model in zip(shipped, map(load_model, shipped), strict=True)
            )
