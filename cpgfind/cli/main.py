"""The `cpgfind` command, and the one place where errors become exit codes."""

import gc
import os
import signal
from typing import Any, NoReturn

import click

from cpgfind import __version__
from cpgfind.cli import process
from cpgfind.cli.decode import decode
from cpgfind.cli.duration import duration
from cpgfind.cli.evaluate import evaluate
from cpgfind.cli.messages import tell, with_flags
from cpgfind.cli.models import models
from cpgfind.cli.plot import plot
from cpgfind.cli.posterior import posterior
from cpgfind.cli.sample import sample
from cpgfind.cli.score import score
from cpgfind.cli.shared import examples
from cpgfind.cli.simulate import simulate
from cpgfind.cli.train import train
from cpgfind.cli.trellis import trellis
from cpgfind.cli.unmethylated import unmethylated
from cpgfind.errors import CpgfindError, OptionError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CpgfindError as error:
            message = with_flags(str(error), self.commands[str(ctx.invoked_subcommand)])
            _fail(ctx, message, 2 if isinstance(error, OptionError) else 1)
        except MemoryError:
            _fail(ctx, "out of memory", 1)
        except BrokenPipeError:
            process.end_by(signal.SIGPIPE)


def _fail(context: click.Context, message: str, status: int) -> NoReturn:
    tell(f"error: {message}")
    context.exit(status)


@click.group(
    cls=_Commands,
    commands=[
        *(decode, posterior, unmethylated, train, evaluate, plot),
        *(score, trellis, sample, simulate, duration, models),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples("cpgfind decode genome.fa > islands.bed", "cpgfind decode --help"),
)
@click.version_option(__version__, prog_name="cpgfind", message="%(prog)s %(version)s")
def cpgfind() -> None:
    """Find CpG islands with hidden Markov models."""


def main() -> NoReturn:
    process.handle_signals()
    process.occupy_closed_streams()
    # The threads of numpy's linear algebra slow its import, and its sums depend on their number.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")  # Many buffers are large and little used.
    gc.set_threshold(100_000)  # Imports make many objects, and next to no cycles.
    status = 0
    try:
        cpgfind(prog_name="cpgfind")
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else 1
    except OSError as error:  # From click, as it prints help or usage.
        tell(f"error: {error}")
        status = 1
    os._exit(status)  # An orderly exit would wait for a thread that may be reading a stalled pipe.
