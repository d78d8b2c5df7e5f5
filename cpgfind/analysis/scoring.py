"""Scores of whole records and of islands."""

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, divide, sum_by
from cpgfind.core.tables import Table, Text
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model
from cpgfind.hmm.symbols import Symbols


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


class Scorer:
    def __init__(self, model: Model, threads: int) -> None:
        self._engine = Engine(model, threads)
        is_cpg_model = dna.is_dna(model.alphabet) and model.island.any() and not model.island.all()
        self.log_odds = LogOdds(model, threads) if is_cpg_model else None

    def score(self, batch: Batch) -> Table:
        """A record's segments are independent sequences, so their scores add up."""
        wanted = batch.touching(intervals.numbered(batch.records)[batch.filled_records])
        records, symbols = wanted[:, 2], batch.symbols
        segments = batch.segments[intervals.overlaps(batch.segments, wanted)]

        def by_record(values: Floats) -> Floats:
            return sum_by(segments[:, 2], values, len(batch.records))[records]

        table: Table = {"name": Text(batch.names, records), "length": intervals.lengths(wanted)}
        with batch.naming_failures():
            table["log_likelihood"] = by_record(self._engine.log_likelihood(symbols, segments))
            best = self._engine.viterbi_score(symbols, segments)
            table["viterbi_log_probability"] = by_record(best)
        if self.log_odds:
            known = intervals.subtract(segments, symbols.unknown)
            bases = sum_by(known[:, 2], intervals.lengths(known), len(batch.records))[records]
            bits = by_record(self.log_odds(symbols, segments))
            table["log_odds_bits_per_base"] = divide(bits, bases)
        return table
