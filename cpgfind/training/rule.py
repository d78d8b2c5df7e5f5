"""A scoring rule for paths, and the ordinary stochastic model that decodes by it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpgfind.core.arrays import Floats
from cpgfind.hmm import chains
from cpgfind.hmm.chains import BACKGROUND
from cpgfind.hmm.model import Factors, Model

# A model's log probabilities are this many times its rule's scores. That leaves the best path as it
# is, and makes the posterior sharp enough to agree with it.
SHARPNESS = 10
# The least chance of leaving any class but plain background, at each base.
_LEAST_LEAVING = 0.01
_TILT_STEP, _MOST_TILT_STEPS = 0.05, 200
_DIGITS = 5
_HEAVIEST = 1  # Several times any weight that training gives.
# CpGs per base: in islands, in plain background and in the further backgrounds.
_NEUTRAL_DENSITIES, _NEUTRAL_PENALTY = (0.07, 0.02, 0.045, 0.03), 2.5
# Below this a probability counts as this, so that a rule's scores stay finite.
_TINY = 1e-100


class Rule(NamedTuple):
    """A path scores its class's weight for each word, less a penalty for each switch of class."""

    weights: Floats  # classes by words
    penalties: Floats  # classes by classes, and symmetric

    @property
    def order(self) -> int:
        return chains.word_length(self.weights.shape[1]) - 1

    def lengthened(self, order: int) -> "Rule":
        """The same rule on longer words: each scores the mean of its two ends, on both strands."""
        weights = self.weights
        for _ in range(self.order, order):
            weights = (np.tile(weights, 4) + np.repeat(weights, 4, axis=1)) / 2
        mirrored = weights[:, chains.reverse_complements(order + 1)]
        return self._replace(weights=(weights + mirrored) / 2)

    def towards(self, other: "Rule", way: float) -> "Rule":
        """The rule that lies this share of the way to another."""
        return Rule(*(old + way * (new - old) for old, new in zip(self, other, strict=True)))


def neutral_rule(classes: int) -> Rule:
    """Each class prefers its own density of CpG, and knows nothing else."""
    densities = np.array(_NEUTRAL_DENSITIES[:classes])[:, None]
    is_cpg = np.array(chains.spelled(2)) == "CG"
    # The log-likelihood of a Poisson process, damped because real CpGs come in clumps.
    weights = 0.3 * (is_cpg * np.log(densities) - densities)
    return Rule(weights - weights[BACKGROUND], _NEUTRAL_PENALTY * (1 - np.eye(classes)))


def rule_of(model: Model) -> Rule:
    """The inverse of `stochastic_model`. For other chain models, the nearest rule."""
    logs = np.log(np.maximum(chains.as_table(model), _TINY))
    staying = np.einsum("ccxb->cxb", logs)
    # By context, this is minus the penalty plus log(r[to] / r[from]), with r as below.
    switching = (logs - staying).mean(axis=3)
    # In a switch and its reverse the r cancel, and in their difference the penalty does.
    penalties = -(switching + switching.swapaxes(0, 1)).mean(axis=2) / 2
    log_r = (switching[BACKGROUND] - switching[:, BACKGROUND]) / 2
    over_background = staying - staying[BACKGROUND]
    scores = over_background - _following(log_r) + log_r[:, :, None]
    # A forbidden transition becomes merely a very unlikely one.
    weights = (scores.reshape(len(scores), -1) / SHARPNESS).clip(-_HEAVIEST, _HEAVIEST)
    return Rule(weights, penalties / SHARPNESS)


def stochastic_model(rule: Rule, word_counts: Floats) -> Model:
    """Plain background follows the chain of these counts of words, as far as it can.

    With W the matrix of exponentiated scores, r its Perron vector and L its root,
    W[k,l] r[l] / (L r[k]) is stochastic. Along a path the r cancel, but for those at its ends.
    For example, W = [[1, 4], [1, 1]] has r = (2, 1) and L = 3, and becomes [[1, 2], [2, 1]] / 3.
    """
    by_context = word_counts.reshape(-1, 4)
    background = by_context / by_context.sum(axis=1, keepdims=True)
    gains = SHARPNESS * (rule.weights - rule.weights[BACKGROUND]).reshape(-1, *background.shape)
    weights = np.exp(gains) * _tilted(background, gains)
    switches = np.exp(-SHARPNESS * rule.penalties)
    _, r = _perron(switches, weights)
    # The division by L r[k] is left to `factored_model`, which makes each row sum to 1.
    model = chains.factored_model(_readable(switches, weights * _following(r)))
    return replace(model, factors=None) if rule.order == 1 else _with_start(model, len(switches))


def _readable(switches: Floats, weights: Floats) -> Factors:
    """Moving each class's scale into the switches brings the weights near to probabilities."""
    scales = np.exp(np.log(weights.sum(axis=2)).mean(axis=1))
    return Factors(
        _rounded(switches * scales / scales[:, None]), _rounded(weights / scales[:, None, None])
    )


def _with_start(model: Model, classes: int) -> Model:
    """The stationary start takes too long to work out each time that a large model is loaded."""
    shares = _rounded(model.initial.reshape(classes, -1).sum(axis=1))
    shares[BACKGROUND] += 1 - shares.sum()
    return replace(model, start=chains.start_by_class(shares, model.size))


def _tilted(background: Floats, gains: Floats) -> Floats:
    """A factor for each word, common to all classes, so that no path's posterior depends on it.

    The model would spend its time in whichever class's chain grows fastest. Each chain that grows
    about as fast as plain background is slowed, by making the words that it favours rarer.
    """
    chain = background
    for _ in range(_MOST_TILT_STEPS):
        roots = np.array([_perron(np.ones((1, 1)), (chain * np.exp(g))[None])[0] for g in gains])
        too_fast = roots > (1 - _LEAST_LEAVING) * roots[BACKGROUND]
        too_fast[BACKGROUND] = False
        if not too_fast.any():
            break
        chain = chain * np.exp(-_TILT_STEP * gains[too_fast].sum(axis=0))
        chain /= chain.sum(axis=1).mean()
    return chain


def _following(values: Floats) -> Floats:
    """From a value for each class and context: for each next base, that of the context reached."""
    return np.tile(values, 4).reshape(len(values), -1, 4)


def _perron(switches: Floats, weights: Floats) -> tuple[float, Floats]:
    """The largest eigenvalue and its right vector, by power iteration."""
    vector, root = np.full(weights.shape[:2], _TINY), 1.0
    vector[min(BACKGROUND, len(vector) - 1)] = 1  # This start gets the small items right sooner.
    for _ in range(20_000):
        previous, vector = vector, switches @ (weights * _following(vector)).sum(axis=2)
        root = float(vector.max())
        vector /= root
        if np.abs(vector / previous - 1).max() < 1e-11:
            break
    return root, vector


def _rounded(values: Floats) -> Floats:
    """Few enough digits for the model file to be read by eye, and to hold the model exactly."""
    return np.array([float(f"{value:.{_DIGITS}g}") for value in values.flat]).reshape(values.shape)
