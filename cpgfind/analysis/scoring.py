"""Score whole records: their probability under a model and, for DNA, their islands."""

import numpy as np

from cpgfind.analysis.definitions import as_seen_by, standard_islands
from cpgfind.analysis.island_caller import IslandCaller, IslandOptions, LogOdds
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, divide, sum_by
from cpgfind.core.options import LARGEST, STANDARD_METHODS
from cpgfind.core.tables import Table, Text
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model


class Scorer:
    def __init__(self, model: Model, threads: int) -> None:
        self._is_dna = dna.is_dna(model.alphabet)
        has_islands = self._is_dna and (model.island & ~model.silent).any()
        self._caller = IslandCaller(model, IslandOptions(), threads) if has_islands else None
        self._engine = self._caller.engine if self._caller else Engine(model, threads)
        self._log_odds = LogOdds(model, threads) if has_islands and not model.island.all() else None

    def score(self, read: Batch) -> Table:
        """A record's segments are independent sequences, so their scores add up."""
        batch = read.widened(LARGEST)
        wanted = batch.touching(intervals.numbered(batch.records)[batch.filled_records])
        records, symbols, segments = wanted[:, 2], batch.symbols, batch.wanted_segments

        def by_record(values: Floats) -> Floats:
            return sum_by(segments[:, 2], values, len(batch.records))[records]

        def count(islands: Integers) -> Integers:
            return np.bincount(batch.record_numbers(islands), minlength=len(batch.records))[records]

        table: Table = {"name": Text(batch.names, records), "length": intervals.lengths(wanted)}
        with batch.naming_failures():
            table["log_likelihood"] = by_record(self._engine.log_likelihood(symbols, segments))
            best = self._engine.viterbi_score(symbols, segments)
            table["viterbi_log_probability"] = by_record(best)
        if not self._is_dna:
            return table
        bases = dna.composition(symbols, batch.alphabet, wanted)
        if self._log_odds:
            bits = by_record(self._log_odds(symbols, segments))
            table["log_odds_bits_per_base"] = divide(bits, bases.known)
        table["cpg_count"], table["gc_fraction"] = bases.cpg, bases.gc_fraction
        table["observed_expected"] = bases.observed_expected
        if self._caller:
            table["islands"] = count(self._caller.call(batch))
        for method in STANDARD_METHODS:
            islands = standard_islands(method, as_seen_by(method, batch))
            table[method.replace("-", "_")] = count(islands)
        return table
