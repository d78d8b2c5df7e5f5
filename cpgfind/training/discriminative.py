"""Fit a rule to labels, by gradient descent on one loss.

Classes may switch only between tiles. At each tile, z is the score of the paths that have an island
there, less that of the paths that do not. The score of many paths is a soft maximum, as sharp as
the finished model's posterior, so z > 0 is all but the Viterbi call. The loss is the logistic loss
of z against the tile's target, plus a ridge that holds the rule near its start.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, sum_by
from cpgfind.core.progress import Progress
from cpgfind.core.threads import ordered_map
from cpgfind.genome.floors import eligible
from cpgfind.hmm import chains
from cpgfind.hmm.model import Model
from cpgfind.training import _loss
from cpgfind.training.examples import Examples, Teacher, examples_of, word_counts
from cpgfind.training.rule import SHARPNESS, Rule, neutral_rule, rule_of, stochastic_model
from cpgfind.training.task import Task

log = logging.getLogger(__name__)

STEPS = 1000
_TILES_PER_STEP = 16_000
# A step is always cut into these parts, so that its sum does not depend on the threads.
_PARTS = 2
_PEAK_RATE = 0.08
# F1 is best if a tile is called at a probability of about a third, so that is where z is 0.
SHIFT = 0.6
# The ridge on subwords of three bases or more, per square root of the labelled tiles.
_RIDGE, _SHORTEST_SHRUNK = 0.5, 3
# The ridge on every parameter, which keeps those that the data say little about where they were.
_PULL = 1
# A trained start has seen thousands of islands, and a fit to a few dozen is worse. So the rule
# moves only part of the way: half with this many labels, and nearly all with twice as many.
_HALFWAY_LABELS = 150
# Labels that a model made can be learnt ever more sharply, until its probabilities underflow.
_PENALTY_RANGE = (0.5, 4)
# The share of the penalty for an edge that is waived where the end of a record cuts an island off.
_END_DISCOUNT = 0.3
# Unknown sequence has no weight, but the paths through what is known may run this far into it.
CONTEXT = 1000
_SEED = 0
# These make a step of the optimiser matter about equally in every parameter.
_SUBWORD_SCALE, _BIAS_SCALE = 0.03, 0.01


def fit(task: Task, teachers: Sequence[Teacher], from_start: bool, copies: int = 1) -> Model:
    """Refit the task's starting model or, unless `from_start`, only take its floors and filter.

    `copies` is how often the input holds each locus.
    """
    symbols, (classes, order) = task.batch.symbols, task.options.shape
    known = np.concatenate([teacher.scope[:, :2] for teacher in teachers])
    segments = intervals.intersect(task.batch.segments, intervals.widened(known, CONTEXT))
    stretches = eligible(task.batch, segments, task.start, task.threads)
    examples = examples_of(symbols, segments, stretches, teachers, order)
    counts = word_counts(symbols, stretches, order)
    if not from_start:
        start, way = neutral_rule(classes).lengthened(order), 1.0
    else:
        regions = intervals.union(np.concatenate([teacher.regions for teacher in teachers]))
        labels = intervals.overlaps(regions, stretches).sum() / copies
        start = rule_of(task.start).lengthened(order)
        way = labels**4 / (labels**4 + _HALFWAY_LABELS**4)
        if way < 0.5:
            log.info("with so few islands to learn from (%d), the model changes little", labels)

    objective = _Objective(examples, start, Subwords(counts / counts.sum()), copies, task.threads)
    fitted = objective.rule(_descend(objective, task.progress))
    return _model(task, start.towards(fitted, way), segments)


def halfway(task: Task, fitted: Model, segments: Integers) -> Model:
    """The mean of a fitted model and the task's start."""
    rule = rule_of(fitted)
    return _model(task, rule_of(task.start).lengthened(rule.order).towards(rule, 0.5), segments)


def _model(task: Task, rule: Rule, segments: Integers) -> Model:
    model = stochastic_model(rule, word_counts(task.batch.symbols, segments, rule.order))
    edge = SHARPNESS * rule.penalties[chains.ISLAND, chains.BACKGROUND]
    bonus = float(f"{np.exp(_END_DISCOUNT * edge):.2g}")
    kept = {key: getattr(task.start, key) for key in ("min_length", "floors", "ceiling")}
    return replace(model, end_bonus=bonus, **kept)


class Subwords:
    """A linear map from parameters to a weight for each word, and its transpose.

    A weight is a sum over subwords, so that a rare word borrows from the common ones in it.
    For each length, a word gets the mean parameter of its subwords. A subword shares its parameter
    with its reverse complement, so both strands score alike. The weights are centred on the words'
    `frequencies`, and the last parameter is added to them all.
    """

    def __init__(self, frequencies: Floats) -> None:
        length, words = chains.word_length(len(frequencies)), np.arange(len(frequencies))
        columns, shares = [], []
        lengths: list[int] = []
        for size in range(1, length + 1):
            strandless = np.minimum(np.arange(4**size), chains.reverse_complements(size))
            for place in range(length - size + 1):
                columns.append(len(lengths) + strandless[words // 4**place % 4**size])
                shares.append(_SUBWORD_SCALE / (length - size + 1))
            lengths += [size] * 4**size
        self._columns, self._shares = np.array(columns), np.array(shares)
        self._frequencies = frequencies
        self.lengths = np.array([*lengths, 0])  # Of each parameter's subword.

    def weights(self, parameters: Floats) -> Floats:
        weights = self._shares @ parameters[self._columns]
        return weights - weights @ self._frequencies + _BIAS_SCALE * parameters[-1]

    def slopes(self, weight_slopes: Floats) -> Floats:
        """The gradient in the parameters, given that in the weights."""
        centred = weight_slopes - weight_slopes.sum() * self._frequencies
        parts = np.outer(self._shares, centred)
        slopes = sum_by(self._columns.ravel(), parts.ravel(), len(self.lengths))
        slopes[-1] = _BIAS_SCALE * weight_slopes.sum()
        return slopes


class _Objective:
    """The parameters are changes to a starting rule: of subwords by class, then of penalties."""

    def __init__(
        self, examples: Examples, start: Rule, subwords: Subwords, copies: int, threads: int
    ) -> None:
        self.examples, self.start, self.subwords, self.threads = examples, start, subwords, threads
        self.classes = len(start.weights)
        # A second copy of a locus is no new evidence, unless the sample has left out the first.
        self.tiles = len(examples.targets) / max(1, copies * examples.sampled_share)
        is_shrunk = np.tile(subwords.lengths >= _SHORTEST_SHRUNK, self.classes)
        strength = _RIDGE * np.sqrt(self.tiles * examples.targets.mean())
        self.ridge = _PULL + np.append(strength * is_shrunk, np.zeros(self.classes**2))

    def rule(self, parameters: Floats) -> Rule:
        subwords, penalties = (
            part.reshape(self.classes, -1) for part in np.split(parameters, [-(self.classes**2)])
        )
        return Rule(
            self.start.weights + np.array(list(map(self.subwords.weights, subwords))),
            (self.start.penalties + penalties).clip(*_PENALTY_RANGE) * (1 - np.eye(self.classes)),
        )

    def slopes(self, parameters: Floats, stretches: Integers) -> Floats:
        """The gradient of the whole loss, estimated from some stretches."""
        work = partial(rule_slopes, self.examples, self.rule(parameters))
        parts = ordered_map(work, np.array_split(stretches, _PARTS), self.threads)
        weights, penalties = (np.sum(halves, axis=0) for halves in zip(*parts, strict=True))
        slopes = np.concatenate([*map(self.subwords.slopes, weights), penalties.ravel()])
        scale = self.tiles / intervals.total(stretches)
        return scale * slopes + 2 * self.ridge * parameters


def rule_slopes(examples: Examples, rule: Rule, stretches: Integers) -> Rule:
    """The gradient of the loss in a rule's weights, and in each pair of its penalties."""
    classes, words = rule.weights.shape
    # The kernel's rows are four wide, and its last word stands for none.
    weights, switches = np.zeros((words + 1, 4)), np.zeros((4, 4))
    weights[:words, :classes] = SHARPNESS * (rule.weights - rule.weights[chains.BACKGROUND]).T
    switches[:classes, :classes] = np.exp(-SHARPNESS * rule.penalties)
    weight_slopes, switch_slopes = np.zeros_like(weights), np.zeros_like(switches)
    _loss.add_gradient(
        *(examples, stretches, classes, weights, switches, SHARPNESS, SHIFT),
        *(weight_slopes, switch_slopes),
    )
    both_ways = (switch_slopes + switch_slopes.T)[:classes, :classes]
    return Rule(weight_slopes[:words, :classes].T, -both_ways * (1 - np.eye(classes)))


def _minibatches(stretches: Integers) -> Iterator[Integers]:
    random = np.random.default_rng(_SEED)
    count = np.clip(intervals.total(stretches) // _TILES_PER_STEP, 1, len(stretches))
    while True:
        yield from np.array_split(random.permutation(stretches), count)


def _descend(objective: _Objective, progress: Progress) -> Floats:
    """Adam (Kingma and Ba 2015), at a rate that rises quickly and then falls to nothing."""
    parameters, mean, square = np.zeros((3, len(objective.ridge)))
    minibatches = _minibatches(objective.examples.stretches)
    for step in progress(range(1, STEPS + 1), "fitting", STEPS):
        slopes = objective.slopes(parameters, next(minibatches))
        mean += 0.1 * (slopes - mean)
        square += 0.01 * (slopes**2 - square)
        rate = _PEAK_RATE * min(10 * step / STEPS, (1 + np.cos(np.pi * step / STEPS)) / 2)
        parameters -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-9)
    return parameters
