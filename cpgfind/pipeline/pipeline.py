"""Run a model over sequences. Each step takes a batch, and returns what it made of it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from cpgfind.analysis import paths, probability
from cpgfind.analysis.flanks import FLANK_LENGTH, KINDS, tiles
from cpgfind.analysis.island_caller import IslandCaller, IslandOptions, island_engine
from cpgfind.analysis.scoring import Scorer
from cpgfind.analysis.screening import Screen, screened
from cpgfind.analysis.textbook_tables import trellis_tables
from cpgfind.core.arrays import Floats, Integers
from cpgfind.core.options import DEFAULT_MODEL
from cpgfind.core.tables import Table, Text
from cpgfind.core.threads import thread_count
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import with_floors
from cpgfind.genome.loading import Sequences
from cpgfind.genome.one_region import OneRegion
from cpgfind.genome.regions import Reach
from cpgfind.genome.sources import FilePath, SequenceSource
from cpgfind.hmm.model import Model
from cpgfind.model_file.catalog import load_model

log = logging.getLogger(__name__)


class Result(NamedTuple):
    """What was made of one batch. The tables may be worked out only as they are drawn."""

    sizes: Table  # Of the batch's records, whether or not they have rows in the tables.
    tables: Iterable[Table]


def tables_of(results: Iterable[Result]) -> Iterator[Table]:
    return chain.from_iterable(result.tables for result in results)


class Pipeline:
    """Sequences, and the model to run over them. search.py finds their islands."""

    def __init__(
        self,
        sequences: Sequences | SequenceSource,
        model: Model | FilePath | None,
        min_cpg: float | None = None,
        min_gc: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.sequences, self.threads = Sequences.of(sequences), thread_count(threads)
        self.model_source = DEFAULT_MODEL if model is None else model
        self.model = with_floors(load_model(self.model_source), min_cpg, min_gc)
        # The user answers for a model that they name, and a region says little of its genome.
        self._refuses_fish = model is None and not self.sequences.regions
        self._has_own_floors = bool(min_cpg or min_gc)

    def caller(self, options: IslandOptions) -> IslandCaller:
        caller = IslandCaller(self.model, options, self.threads)
        if caller.is_standard and self._has_own_floors:
            message = "`min_cpg` and `min_gc` change no %s island: its thresholds are fixed"
            log.warning(message, options.method)
        return caller

    def batches(self, reach: Reach | None = None, use_index: bool = True) -> Iterator[Batch]:
        batches = self.sequences.batches(self.model.alphabet, self.threads, reach, use_index)
        if (reach or self.model).floors:
            return screened(
                batches, Screen(self.model.ceiling, self._refuses_fish), self.sequences.paths
            )
        return batches

    def flanks(self, options: IslandOptions) -> Iterator[Result]:
        caller = self.caller(options)

        def step(read: Batch) -> Result:
            batch, islands = caller.call_and_count(read, FLANK_LENGTH)
            return Result(batch.sizes, [_named(batch, tiles(batch, islands), KINDS)])

        # A shore can reach into the wanted region across a gap.
        yield from map(step, self.batches(caller.reach(FLANK_LENGTH)))
        caller.conclude()

    def state_path(self) -> Iterator[Result]:
        walker = paths.Walker(self.model, states=True, threads=self.threads)

        def step(batch: Batch) -> Result:
            tables = (_named(batch, runs, self.model.states) for runs in walker.best_path(batch))
            return Result(batch.sizes, tables)

        return map(step, self.batches())

    def samples(self, count: int, seed: int, states: bool) -> Iterator[Table]:
        """`sample` numbers the paths from 1."""
        sampler = paths.Sampler(self.model, count, seed, states, self.threads)

        def step(batch: Batch) -> Iterator[Table]:
            for runs in sampler.sample(batch):
                yield _named(batch, runs, sampler.names) | {"sample": runs[:, 3] + 1}

        return chain.from_iterable(map(step, self.batches(sampler.reach)))

    def track(self, options: probability.TrackOptions) -> Iterator[Result]:
        engine, scale = island_engine(self.model, self.threads), 10**options.precision

        def step(batch: Batch) -> Result:
            parts = probability.track(engine, batch, options)
            tables = (batch.places(runs) | {"probability": runs[:, 2] / scale} for runs in parts)
            return Result(batch.sizes, tables)

        return map(step, self.batches(Reach(self.model.floors, options.bin_size)))

    def probabilities(self) -> Iterator[tuple[str, Floats]]:
        step = partial(probability.by_base, island_engine(self.model, self.threads))
        return chain.from_iterable(map(step, self.batches(Reach(self.model.floors))))

    def scores(self) -> Iterator[Table]:
        """Any sequence has a score, so none is refused."""
        scorer = Scorer(self.model, self.threads)
        screen = Screen(self.model.ceiling) if self.model.floors else None
        for batch in self.sequences.batches(self.model.alphabet, self.threads):
            if screen:
                screen.add(batch)
            yield scorer.score(batch)
            del batch
        if screen:
            screen.report("get no island")

    def trellis(self) -> Iterator[Table]:
        region = OneRegion(self.sequences)
        for batch in self.sequences.batches(self.model.alphabet, self.threads):
            region.look_in(batch)
            del batch
        yield from trellis_tables(self.model, region.batch)


def _named(batch: Batch, runs: Integers, names: Sequence[str]) -> Table:
    """From rows of (start, end, index into `names`)."""
    return batch.places(runs) | {"name": Text(names, runs[:, 2])}
