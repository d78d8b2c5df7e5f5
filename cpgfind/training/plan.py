"""Choose a method and a starting model from the options, run it, and record how it was done."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cpgfind import __version__
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import TRAINING_METHODS, UPDATES, refuse, require_choice, require_range
from cpgfind.errors import CpgfindError, OptionError
from cpgfind.formats.interval_reader import LabelFile
from cpgfind.genome import annotations
from cpgfind.genome.batch import Batch
from cpgfind.genome.loading import Sequences
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.training import chains, counts, iteration, updates

# Leaving out some true background does little harm, and taking in unlabelled islands does much.
_TOLERATED_MISSING_LABELS = 3


@dataclass(frozen=True)
class TrainingOptions:
    """None stands for an option that was not given, so that a needless one can be refused."""

    labels: LabelFile | None = None
    method: str | None = None
    model: Model | None = None
    order: int | None = None
    update: str | None = None
    iterations: int | None = None
    tolerance: float | None = None
    pseudocount: float | None = None
    prior: Model | None = None
    prior_weight: float | None = None
    unlabelled: str | None = None
    name: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        require_choice("the method", self.method, TRAINING_METHODS)
        require_choice("the update", self.update, UPDATES)
        require_range("the order", self.order, 1, chains.MAX_ORDER)
        require_range("the number of iterations", self.iterations, 1)
        require_range("the tolerance", self.tolerance, 0)
        require_range("the pseudocount", self.pseudocount, 0)
        require_range("the prior's weight", self.prior_weight, 0)
        if self.model is not None:
            refuse("is for the built-in models; it does not go with `model`", order=self.order)
        if (self.prior is None) != (self.prior_weight is None):
            raise OptionError("`prior` and `prior_weight` go together")


def train(sequences: Sequences, options: TrainingOptions, threads: int) -> Model:
    start = options.model or updates.built_in_start(options.order or 1)
    method = _method(options, start)
    batch = sequences.whole(start.alphabet, threads)
    if not len(batch.segments):
        raise CpgfindError("the input has no known symbol to train on")
    record: dict[str, Any] = {"program": f"cpgfind {__version__}", "method": method}
    if options.model and options.model.name:
        record["started_from"] = options.model.name
    with batch.naming_failures():
        if options.labels is None:
            segments = batch.segments
            model, account = _iterate(batch, start, method, options, threads)
        else:
            placed = annotations.place(options.labels, batch)
            policy = options.unlabelled or "auto"
            used = annotations.records_covered(placed, batch, policy, _TOLERATED_MISSING_LABELS)
            segments = batch.segments[used[batch.segments[:, 2]]]
            model, account = _from_labels(batch, segments, placed, start, method, options, threads)
    record["data"] = _describe(batch, segments) | ({"masked": True} if sequences.mask else {})
    return replace(
        model, name=options.name, description=options.description, training=record | account
    )


def _method(options: TrainingOptions, start: Model) -> str:
    """The method to use, once it is clear that every option given has a use in it."""
    is_chain = chains.order_of(start) is not None
    smoothing = {"pseudocount": options.pseudocount, "prior": options.prior}
    if options.labels is None:
        method = options.method or "baum-welch"
        refuse("needs `labels`", unlabelled=options.unlabelled)
    else:
        by_state = counts.names_states(options.labels, start)
        method = options.method or ("discriminative" if is_chain and not by_state else "counts")
        iterative = {key: getattr(options, key) for key in ("update", "iterations", "tolerance")}
        refuse("is for training without `labels`", **iterative)
        if method == "discriminative" and by_state:
            raise OptionError("labels that name states need `method='counts'`")
    if (method in ("discriminative", "counts")) != (options.labels is not None):
        need = "needs" if options.labels is None else "does not use"
        raise OptionError(f"`method='{method}'` {need} `labels`")
    if method == "discriminative":
        refuse("has no part in discriminative training; add `method='counts'`", **smoothing)
    if method == "viterbi":
        refuse("has no part in Viterbi training", tolerance=options.tolerance)
    if not is_chain and (method == "discriminative" or options.update == "tied"):
        raise OptionError("this way of training needs a CpG model, with states such as A+ and A-")
    return method


def _pseudocounts(model: Model, options: TrainingOptions) -> tuple[Counts, dict[str, Any]]:
    flat = options.pseudocount
    flat = float(options.prior is None) if flat is None else flat
    account: dict[str, Any] = {"pseudocount": flat}
    if options.prior:
        account |= {"prior": options.prior.name or "unnamed", "prior_weight": options.prior_weight}
    return updates.pseudocounts(model, flat, options.prior, options.prior_weight or 0), account


def _iterate(
    batch: Batch, start: Model, method: str, options: TrainingOptions, threads: int
) -> tuple[Model, dict[str, Any]]:
    kind = options.update or ("all" if chains.order_of(start) is None else "tied")
    settings: dict[str, Any] = {"update": kind, "iterations": options.iterations or 100}
    tolerance = 1e-7 if options.tolerance is None else options.tolerance
    if method == "baum-welch":
        settings["tolerance"] = tolerance
    # A start that moved with the transitions could lower the likelihood.
    held = start.initial if kind == "all" and start.start is None else None

    extra, smoothing = _pseudocounts(start, options)

    def update(model: Model, found: Counts) -> Model:
        total = updates.add(found, extra)
        model = (updates.update_tied if kind == "tied" else updates.update_all)(model, total)
        return model if held is None else replace(model, start=held)

    model, account = iteration.iterate(
        start,
        batch.symbols,
        batch.segments,
        update,
        viterbi=method == "viterbi",
        iterations=settings["iterations"],
        tolerance=tolerance,
        threads=threads,
    )
    return model, settings | smoothing | account


def _from_labels(
    batch: Batch,
    segments: Integers,
    placed: annotations.Labels,
    start: Model,
    method: str,
    options: TrainingOptions,
    threads: int,
) -> tuple[Model, dict[str, Any]]:
    regions = intervals.union(placed.rows)
    if not intervals.overlaps(regions, segments).any():
        raise CpgfindError(f"every interval of {placed.file.source} lies in a gap")
    described = {
        "labels": {"regions": len(regions), "bases": int(intervals.lengths(regions).sum())}
    }
    if method == "counts":
        extra, account = _pseudocounts(start, options)
        found = counts.labelled_counts(start, batch, segments, placed)
        return updates.update_all(start, updates.add(found, extra)), described | account

    from cpgfind.training import discriminative  # SciPy takes half a second to import.

    order, shortest = chains.word_length(start.size // 2), start.min_length
    if options.model is None:  # Calls could not match labels that the filter would drop.
        shortest = min(shortest, int(np.median(intervals.lengths(regions))) // 2)
    model, account = discriminative.fit(batch, segments, regions, order, shortest, threads)
    return model, {"order": order} | described | account


def _describe(batch: Batch, segments: Integers) -> dict[str, Any]:
    """The data by its content. File names differ between equal inputs, and may be private."""
    names = [batch.names[record] for record in dict.fromkeys(segments[:, 2].tolist())]
    shown = ", ".join(names[:5]).encode(errors="replace").decode()
    return {
        "sequences": shown + (f" and {len(names) - 5} more" if len(names) > 5 else ""),
        "length": int(intervals.lengths(segments).sum()),
    }
