"""What the commands do, for Python programs. docs/python.md has examples."""

import os
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from cpgfind.analysis import evaluation, simulation
from cpgfind.analysis.evaluation import Accuracy
from cpgfind.analysis.island_caller import IslandOptions
from cpgfind.core.arrays import Floats
from cpgfind.core.options import PLOT_DPI, PLOT_WIDTH, SIMULATED_MODEL, require_range
from cpgfind.core.progress import Progress, unreported
from cpgfind.core.tables import Table, as_arrays
from cpgfind.core.threads import thread_count
from cpgfind.errors import OptionError
from cpgfind.formats.interval_reader import (
    IntervalFile,
    given_labels,
    is_frame,
    is_interval,
    read_labels,
)
from cpgfind.genome import dna
from cpgfind.genome.loading import Sequences
from cpgfind.genome.regions import region_texts
from cpgfind.genome.sources import FilePath, SequenceSource, path_of
from cpgfind.hmm import island_lengths
from cpgfind.hmm.model import Model
from cpgfind.methylation.samples import MethylationSource, samples_of
from cpgfind.model_file.catalog import load_model
from cpgfind.pipeline.pipeline import Pipeline, tables_of
from cpgfind.pipeline.search import Evidence, IslandSearch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = TypeVar("Row")
Source: TypeAlias = Sequences | SequenceSource
# A file, rows of (sequence, start, end), or a data frame.
Intervals: TypeAlias = FilePath | Iterable[Any]
ModelSource: TypeAlias = Model | FilePath
Regions: TypeAlias = str | Iterable[str] | None


class SearchOptions(TypedDict, total=False):
    """The options of `decode`, and the files to set beside the islands."""

    region: Regions
    genes: FilePath | None
    methylation: MethylationSource
    layout: str | None
    method: str
    threshold: float | None
    min_length: int | None
    merge: int
    min_cpg: float | None
    min_gc: float | None
    threads: int | None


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
    """What does not apply to the model is None. The last four are numbers of islands."""

    sequence: str
    length: int
    log_likelihood: float
    viterbi_log_probability: float
    log_odds_bits_per_base: float | None = None
    cpg_count: int | None = None
    gc_fraction: float | None = None
    observed_expected: float | None = None
    islands: int | None = None
    ucsc: int | None = None
    takai_jones: int | None = None
    gardiner_garden: int | None = None


def _has_sites(model: Model | None) -> bool:
    """Regions of DNA are never single sites, but those of another alphabet may be."""
    return model is not None and not dna.is_dna(model.alphabet)


def _intervals(source: Intervals, allow_sites: bool) -> IntervalFile:
    if isinstance(source, str | os.PathLike):
        return read_labels(os.fspath(source), allow_sites)
    return given_labels(source, allow_sites)


def _sets_of_intervals(given: Any) -> list[Any]:
    if given is None:
        return []
    if isinstance(given, str | os.PathLike) or is_frame(given) or not isinstance(given, Iterable):
        return [given]
    items = list(given)
    return [items] if not items or is_interval(items[0]) else items


def _within(sequences: Source, region: Regions) -> Sequences:
    limited = copy(Sequences.of(sequences))
    if region is not None:
        limited.regions = region_texts(region)
    return limited


def _rows(kind: Callable[..., Row], tables: Iterable[Table]) -> list[Row]:
    by_table = (map(kind, *(column.tolist() for column in table.values())) for table in tables)
    return list(chain.from_iterable(by_table))


def decode(
    sequences: Source,
    model: ModelSource | None = None,
    *,
    region: Regions = None,
    method: str = "viterbi",
    threshold: float | None = None,
    min_length: int | None = None,
    merge: int = 0,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> list[Island]:
    """Find the islands."""
    pipeline = Pipeline(_within(sequences, region), model, min_cpg, min_gc, threads)
    calling = IslandOptions(method, threshold, min_length, merge)
    search = IslandSearch(pipeline, calling, Evidence(None, {}, None))
    return _rows(Island, (found.islands for found in search.findings(["log_odds"])))


def _search(
    sequences: Source,
    model: ModelSource | None,
    *,
    region: Regions = None,
    genes: FilePath | None = None,
    methylation: MethylationSource = (),
    layout: str | None = None,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
    **calling: Any,
) -> IslandSearch:
    evidence = Evidence(path_of(genes), samples_of(methylation), layout)
    pipeline = Pipeline(_within(sequences, region), model, min_cpg, min_gc, threads)
    return IslandSearch(pipeline, IslandOptions(**calling), evidence)


def island_table(
    sequences: Source, model: ModelSource | None = None, **options: Unpack[SearchOptions]
) -> dict[str, NDArray[Any]]:
    """The islands and their statistics, as the columns of the TSV: ready for a data frame."""
    search = _search(sequences, model, **options)
    return as_arrays([found.islands for found in search.findings(search.columns)])


def gene_table(
    sequences: Source, model: ModelSource | None = None, **options: Unpack[SearchOptions]
) -> dict[str, NDArray[Any]]:
    """Each of the `genes` with its nearest island, as `cpgfind decode --gene-table` writes them."""
    if not options.get("genes"):
        raise OptionError("a gene table needs `genes`")
    search = _search(sequences, model, **options)
    return as_arrays([found.genes for found in search.findings(list_genes=True)])


def summary(
    sequences: Source, model: ModelSource | None = None, **options: Unpack[SearchOptions]
) -> dict[str, Any]:
    """The figures of the run, as `cpgfind decode --summary` writes them in JSON."""
    from cpgfind.pipeline.summary import Summary

    search = _search(sequences, model, **options)
    tallies = [found.tally for found in search.findings(summarise=True) if found.tally]
    return Summary(search.caller, search.provenance(), tallies).figures()


def plot(
    sequences: Source,
    model: ModelSource | None = None,
    *,
    compare: str | Iterable[str] = (),
    tracks: Intervals | Iterable[Intervals] | None = None,
    width: float = PLOT_WIDTH,
    dpi: int = PLOT_DPI,
    **options: Unpack[SearchOptions],
) -> "Figure":
    """Draw a single record, or a region of one, as a matplotlib figure `width` inches wide."""
    from cpgfind.output.picture import draw
    from cpgfind.pipeline.view import view_of

    require_range("`width`", width, 3, 30)
    require_range("`dpi`", dpi, 30, 1200)
    files = [_intervals(each, allow_sites=True) for each in _sets_of_intervals(tracks)]
    compared = [compare] if isinstance(compare, str) else list(compare)
    search = _search(sequences, model, **options)
    return draw(view_of(search, files, compared), width, dpi)


def flanks(
    sequences: Source,
    model: ModelSource | None = None,
    *,
    region: Regions = None,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
    **options: Any,
) -> list[Run]:
    """Tile the sequences as island, shore, shelf and open sea, with the options of `decode`."""
    pipeline = Pipeline(_within(sequences, region), model, min_cpg, min_gc, threads)
    return _rows(Run, tables_of(pipeline.flanks(IslandOptions(**options))))


def state_path(
    sequences: Source,
    model: ModelSource | None = None,
    *,
    region: Regions = None,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> list[Run]:
    """The Viterbi path, as runs of one state."""
    pipeline = Pipeline(_within(sequences, region), model, min_cpg, min_gc, threads)
    return _rows(Run, tables_of(pipeline.state_path()))


def posterior(
    sequences: Source,
    model: ModelSource | None = None,
    *,
    region: Regions = None,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> Iterator[tuple[str, Floats]]:
    """Yield each record's name and the island probability of each base, which is NaN in a gap."""
    return Pipeline(_within(sequences, region), model, min_cpg, min_gc, threads).probabilities()


def score(
    sequences: Source,
    model: ModelSource | None = None,
    *,
    region: Regions = None,
    threads: int | None = None,
) -> list[Score]:
    """Score each record. Log probabilities are in nats."""
    tables = Pipeline(_within(sequences, region), model, threads=threads).scores()
    titles = "name", *Score._fields[1:]
    padded = ({t: each.get(t, np.full(len(each["name"]), None)) for t in titles} for each in tables)
    return _rows(Score, padded)


def trellis(
    sequences: Source, model: ModelSource | None = None, *, region: str | None = None
) -> dict[str, NDArray[Any]]:
    """The Viterbi, forward and backward tables of a record or a region, as the TSV's columns."""
    return as_arrays(list(Pipeline(_within(sequences, region), model).trellis()))


def sample(
    sequences: Source,
    model: ModelSource | None = None,
    *,
    region: Regions = None,
    count: int = 1,
    seed: int = 0,
    states: bool = False,
    min_cpg: float | None = None,
    min_gc: float | None = None,
    threads: int | None = None,
) -> list[list[Run]]:
    """Draw paths from the posterior: for each, its islands or, with `states`, all its runs."""
    pipeline = Pipeline(_within(sequences, region), model, min_cpg, min_gc, threads)
    tables = list(pipeline.samples(count, seed, states))
    numbers = [number for table in tables for number in table.pop("sample").tolist()]
    paths: list[list[Run]] = [[] for _ in range(count)]
    for number, run in zip(numbers, _rows(Run, tables), strict=True):
        paths[number - 1].append(run)
    return paths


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
    pieces, letters, labels = zip(*simulation.simulate(model, options), strict=True)
    places, text = np.concatenate(pieces), b"".join(letters).decode()
    lengths = np.zeros(count + 1, np.int64)
    np.maximum.at(lengths, places[:, 2], places[:, 1])
    bounds = enumerate(pairwise(np.cumsum(lengths).tolist()), 1)
    sequences = {simulation.record_name(n): text[start:end] for n, (start, end) in bounds}
    return sequences, _rows(Run, labels)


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

    tables = unmethylated_regions(methylation, Sequences.of(sequences), min_cpgs, layout, threads)
    return _rows(UnmethylatedRegion, tables)


def train(
    sequences: Source,
    labels: Intervals | Iterable[Intervals] | None = None,
    *,
    genes: FilePath | None = None,
    methylation: MethylationSource = (),
    layout: str | None = None,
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
    # Only training pays for importing these.
    from cpgfind.genes.gene_context import Genes
    from cpgfind.training import plan, settings

    title = "an unnamed model" if isinstance(model, Model) else str(model or "")
    model = None if model is None else load_model(model)
    reads = None
    if samples := samples_of(methylation):
        from cpgfind.methylation.teachers import teachers_of  # It loads scipy.

        reads = partial(teachers_of, samples)
    options = settings.TrainingOptions(
        labels=[_intervals(each, _has_sites(model)) for each in _sets_of_intervals(labels)] or None,
        genes=None if genes is None else Genes(str(path_of(genes))),
        methylation=reads,
        layout=layout,
        method=method,
        model=model,
        model_title=title,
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
    return plan.train(Sequences.of(sequences), options, thread_count(threads), progress)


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
    truth_file, *call_files = (
        _intervals(s, _has_sites(model)) for s in (truth, *_sets_of_intervals(calls))
    )
    alphabet = None
    if model is not None:
        alphabet = dna.BASES if dna.is_dna(model.alphabet) else model.alphabet
    threads = thread_count(threads)
    batch = Sequences.of(sequences).whole(alphabet, threads)
    regions, records = evaluation.placed_truth(batch, truth_file, unlabelled)
    results = list(evaluation.evaluate(batch, regions, records, call_files))
    if batch.alphabet == dna.BASES and unlabelled != "background":
        from cpgfind.training.completeness import check_truth

        check_truth(batch, regions, records, truth_file.source, threads)
    return results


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
