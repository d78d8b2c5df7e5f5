"""Fit a pair of chains to tell labelled islands from the rest, and calibrate it."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize

from cpgfind.analysis import track
from cpgfind.analysis.evaluation import Accuracy, Truth
from cpgfind.analysis.islands import IslandCaller, IslandOptions
from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers
from cpgfind.errors import CpgfindError
from cpgfind.genome.batch import Batch
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.model import Model
from cpgfind.training import chains, regression
from cpgfind.training.weighted import Rule, stochastic_model, weighted_model

log = logging.getLogger(__name__)

# More sequence than this adds time and memory, and next to no accuracy.
_MOST_BASES = 200_000_000
_SAMPLE_PIECE = 1_000_000
# Settings that score within about this of the best are averaged, since the best is partly luck.
_NOISE = 0.004
# Tolls in nats, from the softest posterior to the sharpest.
_TOLLS = (20, 24, 30, 40)
_LEAST_AGREEMENT = 0.9


def fit(
    batch: Batch, segments: Integers, regions: Integers, order: int, min_length: int, threads: int
) -> tuple[Model, dict[str, Any]]:
    """The model for labelled `regions` within the segments, and what the fit measured."""
    segments = _sample(segments)
    covered = intervals.intersect(intervals.union(regions), segments)
    island, background = (
        _symmetric_chain(batch, stretches, order)
        for stretches in (covered, intervals.subtract(segments, covered))
    )
    log.info("fitting a weight for each word of %d bases", order + 1)
    # Real bases are far from independent, so the chains' own log-odds are much too sure.
    guess = np.log(island / background).ravel() / 100
    weights = regression.word_weights(batch.symbols, segments, covered, guess)

    judge = _Judge(batch, segments, regions, background, min_length, threads)
    log.info("tuning the tolls per base and per island")
    rule = judge.best_rule(weights)
    log.info("calibrating the posterior")
    model = replace(judge.best_scale(rule), min_length=min_length)
    figure = judge.accuracy(model).mean_f1
    log.info("mean F1 on the training labels: %.3f", figure)
    return model, {"mean_f1_on_training_labels": round(figure, 4)}


def _sample(segments: Integers) -> Integers:
    if intervals.lengths(segments).sum() <= _MOST_BASES:
        return segments
    pieces = intervals.split(segments, _SAMPLE_PIECE, segments[:, 0])
    share = _MOST_BASES / intervals.lengths(segments).sum()
    log.info("using an even sample of %.0f%% of the sequence", 100 * share)
    return pieces[np.diff(np.floor(np.arange(len(pieces) + 1) * share)) > 0]


def _symmetric_chain(batch: Batch, stretches: Integers, order: int) -> Floats:
    """The chain of labelled counts, taken over both strands."""
    grouped = np.column_stack((stretches[:, :2], np.zeros_like(stretches[:, 0])))
    counts = chains.count_words(
        batch.symbols, batch.symbols.word_ends(grouped, order + 1), order, 1
    )[0]
    if not counts.any():
        raise CpgfindError("the labels must cover some of the known bases, and not all of them")
    both = (counts + counts[chains.reverse_complements(order + 1)] + 1.0).reshape(-1, 4)
    return both / both.sum(axis=1, keepdims=True)


def _average(points: Floats, losses: Floats) -> Floats:
    """The mean of the points, one to a column, that do about as well as the best."""
    return np.average(points, axis=1, weights=np.exp((losses.min() - losses) / _NOISE))


def _directions(words: int) -> Floats:
    """Ways to change all weights: per base, per CpG, and per G or C.

    Each is sized to matter about equally, and the last two spare a borderline island.
    """
    letters = chains.spelled(chains.word_length(words))
    cpg = ((letters[:-1] == "C") & (letters[1:] == "G")).mean(axis=0)
    gc = np.isin(letters, ["C", "G"]).mean(axis=0)
    return np.array([np.ones(words), 32 * (cpg - 0.04), 8 * (gc - 0.55)]) / regression.WINDOW


class _Judge:
    """Tries rules on the training sequence, through the same calls that `decode` makes."""

    def __init__(
        self,
        batch: Batch,
        segments: Integers,
        regions: Integers,
        background: Floats,
        min_length: int,
        threads: int,
    ) -> None:
        self.batch = replace(batch, segments=segments)
        regions = regions[intervals.overlaps(regions, segments)]
        self.truth, self.covered = Truth(batch.symbols, regions), intervals.union(regions)
        self.background, self.min_length, self.threads = background, min_length, threads

    def calls(self, model: Model, method: str = "viterbi") -> Integers:
        return IslandCaller(
            model, IslandOptions(method, min_length=self.min_length), self.threads
        ).call(self.batch)

    def accuracy(self, model: Model) -> Accuracy:
        return self.truth.accuracy(self.calls(model))

    def best_rule(self, weights: Floats) -> Rule:
        """Tune the toll per island and per base on grids; then, if it pays, CpG and GC as well."""
        directions = _directions(len(weights))

        def rule(point: Floats) -> Rule:
            shifted = weights + point[1:] @ directions[: len(point) - 1]
            return Rule(shifted, float(np.exp(point[0])))

        def loss(point: Floats) -> float:
            accuracy = self.accuracy(weighted_model(rule(point)))
            # An arithmetic mean would reward one call that covers everything, for its region F1.
            return -float(np.cbrt(accuracy.base.f1 * accuracy.cpg.f1 * accuracy.region.f1))

        centre = np.array([1.0, 2.0])
        for reach in np.array([[2, 4], [0.8, 1.5], [0.6, 1]]):
            ranges = tuple(zip(centre - reach, centre + reach, strict=True))
            *_, grid, losses = optimize.brute(loss, ranges, Ns=5, full_output=True, finish=None)
            centre = _average(grid.reshape(2, -1), losses.ravel())
        if not losses.any():
            raise CpgfindError("the labelled regions look like the rest; try `method='counts'`")

        middle = np.array([centre[0] + 0.2, centre[1] - 0.2, 0.5, 0.25])
        reach = np.array([0.6, 1, 1.2, 1.2])
        finer = optimize.differential_evolution(
            loss,
            optimize.Bounds(middle - reach, middle + reach),
            popsize=4,
            maxiter=7,
            tol=0,
            seed=0,
            polish=False,
        )
        wider = _average(finer.population.T, finer.population_energies)
        return rule(wider if loss(wider) < loss(centre) - _NOISE else centre)

    def best_scale(self, rule: Rule) -> Model:
        """The best-calibrated posterior among those whose calls agree with the Viterbi calls."""
        candidates = []
        for toll in _TOLLS:
            model = stochastic_model(rule.scaled(toll / rule.toll), self.background)
            viterbi = Truth(self.batch.symbols, self.calls(model))
            agreement = viterbi.accuracy(self.calls(model, "posterior")).base.f1
            shortfall = max(0, _LEAST_AGREEMENT - agreement)
            candidates.append((shortfall, self._log_loss(model), model))
        return min(candidates, key=lambda candidate: candidate[:2])[2]

    def _log_loss(self, model: Model) -> float:
        """How surprising the labels are under the posterior, read to two decimals."""
        loss = 0.0
        for runs in track.track(Engine(model, self.threads), self.batch, track.TrackOptions(2)):
            hits = intervals.intersect(runs, self.covered)
            chance, hit_chance = ((rows[:, 2] + 1) / 102 for rows in (runs, hits))
            loss -= float(intervals.lengths(runs) @ np.log(1 - chance))
            loss -= float(intervals.lengths(hits) @ np.log(hit_chance / (1 - hit_chance)))
        return loss
