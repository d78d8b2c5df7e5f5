"""Run the method that the options call for, and record how the model was made."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from cpgfind import __version__
from cpgfind.analysis.screening import Screen
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.progress import Progress
from cpgfind.errors import CpgfindError
from cpgfind.genome.batch import Batch
from cpgfind.genome.loading import Sequences
from cpgfind.hmm.model import Model
from cpgfind.training.methods import METHODS
from cpgfind.training.settings import TrainingOptions, method_of, starting_model
from cpgfind.training.task import Task


def train(
    sequences: Sequences, options: TrainingOptions, threads: int, progress: Progress
) -> Model:
    method = method_of(options)
    start = starting_model(options, method)
    batch = sequences.whole(start.alphabet, threads)
    if not len(batch.segments):
        raise CpgfindError("the input has no known symbol to train on")
    batch = _screened(batch) if start.floors else batch
    fit = resolve_name(f"{__package__}.{METHODS[method].function}")
    with batch.naming_failures():
        model, segments, account = fit(Task(batch, start, options, threads, progress))
    record: dict[str, Any] = {"program": f"cpgfind {__version__}", "method": method}
    if start.name or options.model:
        record["started_from"] = start.name or "unnamed"
    record["data"] = _describe(batch, segments) | ({"masked": True} if sequences.mask else {})
    return replace(
        model, name=options.name, description=options.description, training=record | account
    )


def _screened(batch: Batch) -> Batch:
    """Without what is not depleted of CpG. If that is nearly all, the method may refuse it."""
    screen = Screen()
    screen.add(batch)
    if screen.is_nearly_all:
        return batch
    screen.warn("are left out")
    return replace(batch, segments=intervals.subtract(batch.segments, batch.undepleted))


def _describe(batch: Batch, segments: Integers) -> dict[str, Any]:
    """The data by its content. File names differ between equal inputs, and may be private."""
    names = [batch.names[record] for record in dict.fromkeys(segments[:, 2].tolist())]
    shown = ", ".join(names[:5]).encode(errors="replace").decode()
    return {
        "sequences": shown + (f" and {len(names) - 5} more" if len(names) > 5 else ""),
        "length": intervals.total(segments),
    }
