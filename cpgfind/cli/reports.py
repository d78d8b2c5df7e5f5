"""Each command's results, as a stream of text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cpgfind.analysis import paths
from cpgfind.analysis.flanks import KINDS, tile
from cpgfind.analysis.islands import IslandCaller
from cpgfind.analysis.probability import TrackOptions, track
from cpgfind.analysis.scoring import Scorer
from cpgfind.core.arrays import Integers
from cpgfind.core.threads import ordered_map
from cpgfind.genome.batch import Batch
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model
from cpgfind.output.fasta_writer import NAME_PREFIX, print_fasta
from cpgfind.output.island_writer import ISLAND_WRITERS, header
from cpgfind.output.rows import Column, Decimal, Text, Words, print_rows, print_table
from cpgfind.pipeline.statistics import IslandStatistics

if TYPE_CHECKING:  # Every run of `decode` would wait for these imports.
    from cpgfind.analysis.evaluation import Accuracy
    from cpgfind.analysis.simulation import Simulated

Chunks = Iterator[bytes | memoryview]


def _bed(
    batch: Batch, parts: Iterable[Integers], fourth: Callable[[Integers], Column], threads: int
) -> Chunks:
    """Print arrays of (start, end, value) as four columns."""
    return ordered_map(
        lambda rows: print_table(*batch.places(rows), fourth(rows[:, 2])), parts, threads
    )


def islands(calls: Iterable[IslandStatistics], format_name: str) -> Chunks:
    style = ISLAND_WRITERS[format_name]
    for number, found in enumerate(calls):
        table = found.table(style.statistics)
        if number == 0:
            yield style.header(table)
        yield style.rows(table)


def flank_tiles(caller: IslandCaller, batches: Iterable[Batch]) -> Chunks:
    kinds = Words.of(KINDS)
    for batch, tiles in tile(caller, batches):
        yield print_table(*batch.places(tiles), Text(kinds, tiles[:, 2]))


def state_path(model: Model, batches: Iterable[Batch], threads: int) -> Chunks:
    walker, names = paths.Walker(model, states=True, threads=threads), Words.of(model.states)
    for batch in batches:
        parts = walker.best_path(batch)
        yield from _bed(batch, parts, lambda labels: Text(names, labels), threads)


def samples(sampler: paths.Sampler, batches: Iterable[Batch]) -> Chunks:
    names = Words.of([f":{name}" if sampler.states else "" for name in sampler.names])
    for batch in batches:
        for runs in sampler.sample(batch):
            sequences, starts, ends = batch.places(runs)
            place = sequences, "\t", starts, "\t", ends
            yield print_rows(*place, "\tsample_", runs[:, 3] + 1, Text(names, runs[:, 2]), "\n")


def bedgraph(engine: Engine, batches: Iterable[Batch], options: TrackOptions) -> Chunks:
    for batch in batches:
        parts = track(engine, batch, options)
        yield from _bed(
            batch, parts, lambda units: Decimal(units, options.precision), engine.threads
        )


def sizes(names: list[str], lengths: Integers) -> memoryview:
    """The names and lengths of the records that are not empty."""
    return print_table(Text(Words.of(names), np.flatnonzero(lengths)), lengths[lengths > 0])


def scores(scorer: Scorer, batches: Iterable[Batch]) -> Chunks:
    titles = ["name", "length", "log_likelihood", "viterbi_log_probability"]
    heading = header(titles + ["log_odds_bits_per_base"] * bool(scorer.log_odds))
    for batch in batches:
        records, lengths, *figures = scorer.score(batch)
        columns = [Decimal.rounded(values, 6) for values in figures if values is not None]
        yield heading
        yield print_table(Text(batch.words, records), lengths, *columns)
        heading = b""


def accuracies(names: Sequence[str], results: Sequence["Accuracy"]) -> Chunks:
    kinds, measures = ("base", "cpg", "region"), ("precision", "recall", "f1")
    yield header(["calls", "count", *(f"{k}_{m}" for k in kinds for m in measures), "mean_f1"])
    for name, result in zip(names, results, strict=True):
        figures = [getattr(getattr(result, k), m) for k in kinds for m in measures]
        cells = ["NA" if np.isnan(f) else f"{f:.4f}" for f in [*figures, result.mean_f1]]
        shown = " ".join(name.split())  # A tab in a file's name would shift the columns.
        yield header([shown, str(result.calls), *cells])


def simulated(
    parts: Iterable["Simulated"], label_names: Sequence[str]
) -> Iterator[tuple[bytes | memoryview, bytes | memoryview]]:
    """Pairs of FASTA text and BED text."""
    names, prefix = Words.of(label_names), Words.of([NAME_PREFIX])
    for pieces, letters, runs in parts:
        starts, ends, records, labels = runs.T
        first = Text(prefix, np.zeros_like(records))
        bed = print_rows(first, records, "\t", starts, "\t", ends, "\t", Text(names, labels), "\n")
        yield print_fasta(pieces, letters), bed
    yield b"\n", b""
