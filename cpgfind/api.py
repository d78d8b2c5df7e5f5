"""What the commands do, for Python programs. docs/python.md has examples."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cpgfind.analysis import evaluation, paths, probability, simulation
from cpgfind.analysis.evaluation import Accuracy
from cpgfind.analysis.flanks import FLANK_LENGTH, KINDS, tile
from cpgfind.analysis.islands import IslandCaller, IslandOptions, island_engine
from cpgfind.analysis.scoring import Scorer
from cpgfind.core.arrays import Floats, Integers, offsets
from cpgfind.core.options import DEFAULT_MODEL, SIMULATED_MODEL
from cpgfind.core.progress import Progress, unreported
from cpgfind.core.threads import thread_count
from cpgfind.formats.interval_reader import LabelFile, given_labels, is_interval, read_labels
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import with_floors
from cpgfind.genome.loading import Sequences
from cpgfind.genome.regions import Reach
from cpgfind.genome.sources import FilePath, SequenceSource
from cpgfind.hmm import island_lengths
from cpgfind.hmm.model import Model
from cpgfind.model_file.catalog import load_model
from cpgfind.output.fasta_writer import NAME_PREFIX
from cpgfind.pipeline.statistics import IslandStatistics

Source: TypeAlias = Sequences | SequenceSource
Intervals: TypeAlias = FilePath | Iterable[Sequence[Any]]
ModelSource: TypeAlias = Model | FilePath


class Island(NamedTuple):
    """Positions are 0-based and half-open, here and in Run. `log_odds` is in bits."""

    sequence: str
    start: int
    end: int
    log_odds: float


class Run(NamedTuple):
    """A stretch in one state, or of one kind."""

    sequence: str
    start: int
    end: int
    name: str


class UnmethylatedRegion(NamedTuple):
    """`cpgs` counts those that have reads."""

    sequence: str
    start: int
    end: int
    cpgs: int


class Score(NamedTuple):
    sequence: str
    length: int
    log_likelihood: float
    viterbi_log_probability: float
    log_odds_bits_per_base: float | None


def _sequences(source: Source) -> Sequences:
    return source if isinstance(source, Sequences) else Sequences(source)


def _intervals(source: Intervals, model: Model | None) -> LabelFile:
    """Regions of DNA are never single sites, but those of another alphabet may be."""
    allow_sites = model is not None and not dna.is_dna(model.alphabet)
    if isinstance(source, str | os.PathLike):
        return read_labels(os.fspath(source), allow_sites)
    return given_labels(source, allow_sites)


def _sets_of_intervals(given: Any) -> list[Any]:
    if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable):
        return [given]
    items = list(given)
    return [items] if not items or is_interval(items[0]) else items


def _model(model: ModelSource, min_cpg: float | None, min_gc: float | None) -> Model:
    return with_floors(load_model(model), min_cpg, min_gc)


def _batches(source: Source, model: Model, threads: int, reach: Reach | None) -> Iterator[Batch]:
    return _sequences(source).batches(model.alphabet, threads, reach)


def _columns(batch: Batch, rows: Integers) -> tuple[Iterable[str], list[int], list[int]]:
    sequences, starts, ends = batch.places(rows)
    return map(batch.names.__getitem__, sequences.choices.tolist()), starts.tolist(), ends.tolist()


def _runs(batch: Batch, rows: Integers, names: Sequence[str]) -> Iterator[Run]:
    return map(Run, *_columns(batch, rows), map(names.__getitem__, rows[:, 2].tolist()))


def decode(
    sequences: Source,
    model: ModelSource = DEFAULT_MODEL,
    *,
    method: str = "viterbi",
    threshold: float | None = None,
    min_length: int | None = None,
    merge: int = 0,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> list[Island]:
    """Find the islands."""
    model, threads = _model(model, min_cpg, min_gc), thread_count(threads)
    caller = IslandCaller(model, IslandOptions(method, threshold, min_length, merge), threads)
    islands: list[Island] = []
    for batch, found in caller.call_each(_batches(sequences, model, threads, caller.reach())):
        described = IslandStatistics(caller, batch, found)
        islands += map(Island, *_columns(batch, described.islands), described.bits.tolist())
    return islands


def flanks(
    sequences: Source,
    model: ModelSource = DEFAULT_MODEL,
    *,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
    **options: Any,
) -> list[Run]:
    """Tile the sequences as island, shore, shelf and open sea, with the options of `decode`."""
    model, threads = _model(model, min_cpg, min_gc), thread_count(threads)
    runs: list[Run] = []
    caller = IslandCaller(model, IslandOptions(**options), threads)
    batches = _batches(sequences, model, threads, caller.reach(FLANK_LENGTH))
    for batch, tiles in tile(caller, batches):
        runs += _runs(batch, tiles, KINDS)
    return runs


def state_path(
    sequences: Source,
    model: ModelSource = DEFAULT_MODEL,
    *,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> list[Run]:
    """The Viterbi path, as runs of one state."""
    model, threads = _model(model, min_cpg, min_gc), thread_count(threads)
    walker = paths.Walker(model, states=True, threads=threads)
    runs: list[Run] = []
    for batch in _batches(sequences, model, threads, None):
        for rows in walker.best_path(batch):
            runs += _runs(batch, rows, model.states)
    return runs


def posterior(
    sequences: Source,
    model: ModelSource = DEFAULT_MODEL,
    *,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> Iterator[tuple[str, Floats]]:
    """Yield each record's name and the island probability of each base, which is NaN in a gap."""
    model, threads = _model(model, min_cpg, min_gc), thread_count(threads)
    engine = island_engine(model, threads)
    batches = _batches(sequences, model, threads, Reach(model.floors))
    return (record for batch in batches for record in probability.probabilities(engine, batch))


def score(
    sequences: Source, model: ModelSource = DEFAULT_MODEL, *, threads: int | None = None
) -> list[Score]:
    """Score each record. Log probabilities are in nats."""
    model, threads = load_model(model), thread_count(threads)
    scorer = Scorer(model, threads)
    scores: list[Score] = []
    for batch in _batches(sequences, model, threads, None):
        records, *figures = scorer.score(batch)
        columns = (
            [None] * len(records) if values is None else values.tolist() for values in figures
        )
        scores += map(Score, map(batch.names.__getitem__, records.tolist()), *columns)
    return scores


def sample(
    sequences: Source,
    model: ModelSource = DEFAULT_MODEL,
    *,
    count: int = 1,
    seed: int = 0,
    states: bool = False,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> list[list[Run]]:
    """Draw paths from the posterior: for each, its islands or, with `states`, all its runs."""
    model, threads = _model(model, min_cpg, min_gc), thread_count(threads)
    sampler = paths.Sampler(model, count, seed, states, threads)
    runs: list[Run] = []
    draws = [np.empty(0, np.int64)]
    for batch in _batches(sequences, model, threads, sampler.reach):
        for rows in sampler.sample(batch):
            runs += _runs(batch, rows, sampler.names)
            draws.append(rows[:, 3])
    numbers = np.concatenate(draws)
    runs = list(map(runs.__getitem__, np.argsort(numbers, kind="stable").tolist()))
    return [runs[a:b] for a, b in pairwise(offsets(np.bincount(numbers, minlength=count)))]


def simulate(
    model: ModelSource = SIMULATED_MODEL,
    *,
    length: int | None = None,
    count: int = 1,
    seed: int = 0,
    states: bool = False,
) -> tuple[dict[str, str], list[Run]]:
    """Generate sequences by name, with their true islands or, with `states`, their whole paths."""
    model, options = load_model(model), simulation.SimulationOptions(length, count, seed, states)
    pieces, letters, runs = zip(*simulation.simulate(model, options), strict=True)
    places, text = np.concatenate(pieces), b"".join(letters).decode()
    lengths = np.zeros(count + 1, np.int64)
    np.maximum.at(lengths, places[:, 2], places[:, 1])
    names = [f"{NAME_PREFIX}{number}" for number in range(count + 1)]
    bounds = pairwise(np.cumsum(lengths).tolist())
    starts, ends, records, labels = np.concatenate(runs).T.tolist()
    kinds = paths.label_names(model, states)
    return (
        {name: text[start:end] for name, (start, end) in zip(names[1:], bounds, strict=True)},
        list(
            map(Run, map(names.__getitem__, records), starts, ends, map(kinds.__getitem__, labels))
        ),
    )


def unmethylated(
    methylation: FilePath | Iterable[FilePath],
    sequences: Source,
    *,
    min_cpgs: int | None = None,
    layout: str | None = None,
    threads: int | None = None,
) -> list[UnmethylatedRegion]:
    """Find the unmethylated regions in per-CpG calls, as `cpgfind unmethylated` does."""
    from cpgfind.methylation.segmentation import unmethylated_regions  # It loads scipy.

    regions: list[UnmethylatedRegion] = []
    for batch, rows in unmethylated_regions(
        methylation, _sequences(sequences), min_cpgs, layout, thread_count(threads)
    ):
        regions += map(UnmethylatedRegion, *_columns(batch, rows), rows[:, 2].tolist())
    return regions


def train(
    sequences: Source,
    labels: Intervals | Iterable[Intervals] | None = None,
    *,
    method: str | None = None,
    model: ModelSource | None = None,
    order: int | None = None,
    classes: int | None = None,
    from_scratch: bool = False,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    update: str | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    pseudocount: float | None = None,
    prior: ModelSource | None = None,
    prior_weight: float | None = None,
    unlabelled: str | None = None,
    name: str = "",
    description: str = "",
    threads: int | None = None,
    progress: Progress = unreported,
) -> Model:
    """Fit a model. The options, and their defaults, are those of `cpgfind train`.

    `progress` may be `tqdm.tqdm`, for a bar along each long part of the work.
    """
    from cpgfind.training import plan, settings  # Only training pays for importing it.

    model = None if model is None else load_model(model)
    sets = [] if labels is None else _sets_of_intervals(labels)
    options = settings.TrainingOptions(
        labels=tuple(_intervals(each, model) for each in sets),
        method=method,
        model=model,
        order=order,
        classes=classes,
        from_scratch=from_scratch,
        min_cpg=min_cpg,
        min_gc=min_gc,
        update=update,
        iterations=iterations,
        tolerance=tolerance,
        pseudocount=pseudocount,
        prior=None if prior is None else load_model(prior),
        prior_weight=prior_weight,
        unlabelled=unlabelled,
        name=name,
        description=description,
    )
    return plan.train(_sequences(sequences), options, thread_count(threads), progress)


def evaluate(
    calls: Intervals | Iterable[Intervals],
    truth: Intervals,
    sequences: Source,
    *,
    model: ModelSource | None = None,
    unlabelled: str = "auto",
    threads: int | None = None,
) -> list[Accuracy]:
    """Compare one or several sets of calls with true regions. Each is a file or a list.

    `model` gives the alphabet, where the sequences could be mistaken for DNA.
    """
    model = None if model is None else load_model(model)
    truth_file, *call_files = (_intervals(s, model) for s in (truth, *_sets_of_intervals(calls)))
    alphabet = None
    if model is not None:
        alphabet = dna.BASES if dna.is_dna(model.alphabet) else model.alphabet
    batch = _sequences(sequences).whole(alphabet, thread_count(threads))
    return list(evaluation.evaluate(batch, truth_file, call_files, unlabelled))


def with_duration(
    model: ModelSource,
    distribution: str,
    *,
    mean: float | None = None,
    shortest: int | None = None,
    longest: int | None = None,
    stages: int | None = None,
) -> Model:
    """Derive a model whose island lengths follow a distribution.

    `geometric` takes `mean`; `minimum` takes `shortest` and `mean`; `range` is uniform from
    `shortest` to `longest`; `negative-binomial` takes `stages` and `mean`.
    """
    return island_lengths.derive(load_model(model), distribution, mean, shortest, longest, stages)
