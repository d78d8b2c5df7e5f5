"""Baum-Welch and Viterbi training: count under the model, update it, and repeat."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model
from cpgfind.hmm.symbols import Symbols

log = logging.getLogger(__name__)

# The relative error of a log-likelihood, generously.
_ROUNDING = 1e-10


def iterate(
    model: Model,
    symbols: Symbols,
    segments: Integers,
    update: Callable[[Model, Counts], Model],
    *,
    viterbi: bool,
    iterations: int,
    tolerance: float,
    threads: int,
    log_level: int = logging.INFO,
) -> tuple[Model, dict[str, Any]]:
    """The trained model, and an account of the run. Each score is from before its update."""
    measure = "Viterbi log probability" if viterbi else "log-likelihood"
    length = intervals.total(segments)
    reason = f"reached the limit of {iterations} iterations"
    scores: list[float] = []
    previous = None
    for iteration in range(1, iterations + 1):
        engine = Engine(model, threads)
        count = engine.viterbi_counts if viterbi else engine.expected_counts
        counts, score = count(symbols, segments)
        scores.append(score)
        log.log(log_level, "iteration %d: %s %.6f", iteration, measure, score)
        # Equal counts give an equal model, and so the same paths for ever.
        if viterbi and previous and all(map(np.array_equal, counts, previous)):
            reason = "converged: the paths no longer change"
            break
        model, previous = update(model, counts), counts
        if not viterbi and iteration > 1 and abs(score - scores[-2]) < tolerance * length:
            reason = f"converged: the log-likelihood changed by less than {tolerance:g} per base"
            break
    if not viterbi:
        _warn_of_falls(scores, tolerance * length)
    log.log(log_level, "stopped after %d iterations; %s", len(scores), reason)
    key = "viterbi_log_probabilities" if viterbi else "log_likelihoods"
    return model, {"stopped": reason, key: scores}


def _warn_of_falls(scores: list[float], negligible: float) -> None:
    """Only the textbook update without pseudocounts is sure to raise the likelihood."""
    falls = -np.diff(scores)
    if len(falls) and falls.max() > max(negligible, _ROUNDING * abs(scores[-1])):
        log.warning(
            "the log-likelihood fell, most of all at iteration %d, by %.6g; pseudocounts, a prior "
            "or tied parameters can pull the model away from the data",
            *(falls.argmax() + 2, falls.max()),
        )
