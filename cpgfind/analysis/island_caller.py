"""Call islands."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpgfind.analysis import probability
from cpgfind.analysis.definitions import LEAST_LENGTHS, as_seen_by, standard_islands
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.core.options import (
    DECODING_METHODS,
    LARGEST,
    STANDARD_METHODS,
    refuse,
    require_choice,
    require_range,
    require_whole,
)
from cpgfind.errors import ModelError
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import eligible
from cpgfind.genome.regions import Reach
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model
from cpgfind.hmm.symbols import Symbols

log = logging.getLogger(__name__)

# Islands cover a few percent of a vertebrate genome, but far more of some parts: in chicken's
# microchromosomes, up to 50% of 60 kb, 26% of 500 kb and 15% of 3.6 Mb. These are the most that is
# plausible, by the least number of bases judged.
_MOST_SHARES = {50_000: 0.6, 500_000: 0.3, 5_000_000: 0.2}
# A short record, or part of one, may have been chosen for its islands, and is not judged.
_SHORTEST_JUDGED = 20_000


@dataclass(frozen=True)
class IslandOptions:
    method: str = "viterbi"
    threshold: float | None = None  # None: 0.5
    min_length: int | None = None  # None: the model's or the definition's own
    merge: int = 0

    def __post_init__(self) -> None:
        require_choice("the method", str(self.method), DECODING_METHODS)
        require_range("the threshold", self.threshold, 0, 1)
        require_range("the minimum length", self.min_length, 0)
        require_whole("the merging distance", self.merge, 0)
        if self.method != "posterior":
            refuse("needs `method='posterior'`", threshold=self.threshold)


def island_engine(model: Model, threads: int) -> Engine:
    if not (model.island & ~model.silent).any():
        raise ModelError("the model has no island states; list them under its key 'island'")
    return Engine(model, threads)


class LogOdds:
    """The classic test: a model's island chain against its background chain, in bits."""

    def __init__(self, model: Model, threads: int) -> None:
        self._engines = [
            Engine(model.restricted(states), threads) for states in (model.island, ~model.island)
        ]

    def __call__(self, symbols: Symbols, stretches: Integers) -> Floats:
        """Not finite where a chain cannot emit the stretch."""
        if not len(stretches):
            return np.empty(0)
        island, background = (
            engine.log_likelihood_or_minus_infinity(symbols, stretches) for engine in self._engines
        )
        with np.errstate(invalid="ignore"):
            return (island - background) / np.log(2)


class IslandCaller:
    def __init__(self, model: Model, options: IslandOptions, threads: int) -> None:
        self.model, self.options = model, options
        self.engine = island_engine(model, threads)
        self.threshold = 0.5 if options.threshold is None else options.threshold
        self.is_standard = options.method in STANDARD_METHODS
        own_min_length = LEAST_LENGTHS.get(options.method, model.min_length)
        self.min_length = own_min_length if options.min_length is None else options.min_length
        # A definition applies its least length before merging too. The option can only lower that.
        self.shortest_unmerged = max(1, int(min(own_min_length, self.min_length)))
        # What fails the floors has a probability of 0, which only a threshold of 0 lets through.
        self.floors = None if self.is_standard or options.threshold == 0 else model.floors
        self.count = self.covered = self._judged = self._judged_in_islands = 0
        self._too_short = 0

    def reach(self, margin: int = 0) -> Reach:
        """What the islands within a margin of a region depend on."""
        return Reach(self.floors, LARGEST if self.is_standard else margin, self.options.merge)

    def call(self, batch: Batch) -> Integers:
        """The islands in the batch's wanted segments, as intervals."""
        if self.is_standard:
            islands = standard_islands(self.options.method, batch, self.shortest_unmerged)
        else:
            with batch.naming_failures():
                found = [runs[runs[:, 2] == 1, :2] for runs in self._runs(batch)]
            islands = np.concatenate([np.empty((0, 2), np.int64), *found])
        # A standard definition may give two islands that touch, and they stay two.
        if self.options.merge or not self.is_standard:
            # It knows nothing of gaps either, and its islands may begin or end in one.
            wholes = batch.records if self.is_standard else batch.segments
            edges = islands[:-1, 1] - 1, islands[1:, 0]
            before, after = (intervals.locate(wholes, edge) for edge in edges)
            is_near = islands[1:, 0] - islands[:-1, 1] <= self.options.merge
            islands = intervals.join(islands, is_near & (before == after))
        is_long = intervals.lengths(islands) >= self.min_length
        self._too_short += len(batch.touching(islands[~is_long]))
        return islands[is_long]

    def _runs(self, batch: Batch) -> Iterator[Integers]:
        threshold = self.threshold
        stretches = batch.wanted_segments
        if self.floors:
            stretches = eligible(batch, stretches, self.model, self.engine.threads)
        if self.options.method == "viterbi":
            return self.engine.viterbi(batch.symbols, stretches)

        def above(pieces: Integers, values: Floats) -> Integers:
            return probability.level_runs(pieces, np.greater_equal(values, threshold, out=values))

        return self.engine.posterior(batch.symbols, stretches, above, None, threshold)

    def call_and_count(self, batch: Batch, margin: int = 0) -> tuple[Batch, Integers]:
        """The batch as the method sees it, and its islands within `margin` of a wanted region."""
        batch = as_seen_by(self.options.method, batch)
        islands = self.call(batch.widened(margin))
        self.count += len(batch.touching(islands))
        self.covered += intervals.total(batch.touching(islands))
        if dna.is_dna(batch.alphabet) and not self.is_standard:
            self._judge(batch, islands)
        return batch, islands

    def conclude(self) -> None:
        """After the last batch, warn if the calls that were counted cannot be CpG islands."""
        if self._too_short and not self.count:
            message = (
                "every island found was under %d bases, and so dropped; `min_length` lowers that"
            )
            log.info(message, self.min_length)
        if self.is_implausible:
            log.warning(
                "islands cover %.0f%% of the long sequences, which is implausible: CpGs may not be "
                "rare in this genome, or the model may not suit it%s",
                100 * min(1, self._judged_in_islands / self._judged),
                # The shipped models have names. One that the user has just trained has none.
                "; `cpgfind train` fits one that does" if self.model.name else "",
            )

    def _judge(self, batch: Batch, islands: Integers) -> None:
        searched = batch.clipped(intervals.numbered(batch.records))
        lengths = intervals.lengths(searched)
        judged = searched[
            (lengths == batch.lengths[searched[:, 2]]) & (lengths >= _SHORTEST_JUDGED)
        ]
        self._judged += intervals.total(intervals.subtract(judged, batch.unmasked.unknown))
        self._judged_in_islands += intervals.total(intervals.intersect(islands, judged))

    @property
    def is_implausible(self) -> bool:
        shares = (share for least, share in _MOST_SHARES.items() if self._judged >= least)
        return any(self._judged_in_islands > share * self._judged for share in shares)

    @cached_property
    def log_odds(self) -> LogOdds:
        return LogOdds(self.model, self.engine.threads)
