"""An HMM whose symbols are the read counts of successive CpGs, and its fit to a sample."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import betaln, comb

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, expand, offsets
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Model, Transitions
from cpgfind.hmm.symbols import Symbols
from cpgfind.training.iteration import iterate

log = logging.getLogger(__name__)

# The pairs of counts up to this depth number 230, and the engine takes 256 symbols.
MAX_DEPTH = 20
_PAIRS_BY_DEPTH = np.arange(1, MAX_DEPTH + 1) + 1
_ranks, METHYLATED = expand(_PAIRS_BY_DEPTH)
TOTAL = _ranks + 1  # With METHYLATED, the counts that each symbol stands for.

# A few million CpGs fix a dozen parameters as well as a whole genome does.
_MOST_FITTED = 2_000_000
_PIECE_LENGTH = 5000
_ITERATIONS, _TOLERANCE = 100, 1e-5
_FIRST_SWITCH = 0.01
_FIRST_DISPERSION, _DISPERSIONS = 0.1, (0.001, 0.9)


class State(NamedTuple):
    """Bounds on the mean level keep a state to its meaning in a sample that has no use for it."""

    name: str
    first_level: float
    levels: tuple[float, float]


STATES = (
    State("unmethylated", 0.05, (0.001, 0.2)),
    State("partly methylated", 0.5, (0.3, 0.999)),
    State("methylated", 0.85, (0.5, 0.999)),
)


def count_symbols(methylated: Integers, total: Integers) -> NDArray[np.uint8]:
    """Deeper CpGs are scaled down, and keep their level."""
    depths = np.minimum(total, MAX_DEPTH)
    scaled = np.rint(methylated * depths / total).astype(np.int64)
    return (offsets(_PAIRS_BY_DEPTH)[depths - 1] + scaled).astype(np.uint8)


def log_beta_binomial(level: float, dispersion: float) -> Floats:
    """For each symbol, given its depth. `dispersion` is the correlation of two reads of a CpG."""
    alpha, beta = np.array([level, 1 - level]) * (1 / dispersion - 1)
    ways = np.log(comb(TOTAL, METHYLATED))
    return ways + betaln(METHYLATED + alpha, TOTAL - METHYLATED + beta) - betaln(alpha, beta)


def _emissions(parameters: Sequence[Sequence[float]]) -> Floats:
    """Every state makes all depths equally likely, so depth alone is no evidence."""
    return np.exp([log_beta_binomial(*pair) for pair in parameters]) / MAX_DEPTH


def _most_likely(state: State, counts: Floats) -> Sequence[float]:
    """The level and the dispersion."""
    weights = counts / max(1, counts.sum())
    mean_level = np.clip(weights @ (METHYLATED / TOTAL), *state.levels)
    return minimize(
        lambda pair: -weights @ log_beta_binomial(*pair),
        (mean_level, _FIRST_DISPERSION),
        bounds=(state.levels, _DISPERSIONS),
        method="Nelder-Mead",
        options={"xatol": 1e-6, "fatol": 1e-10},
    ).x


def _likelier(new: Floats, old: Floats, counts: Floats) -> Floats:
    """Row by row, whichever probabilities explain the counts better.

    Baum-Welch raises the likelihood if no row gets worse. A pseudocount or an optimiser can miss
    the best by a little, and so fall behind a row that was already good.
    """
    gains = (counts * np.log(new / old)).sum(axis=-1, keepdims=True)
    return np.where(gains >= 0, new, old)


def _update(model: Model, counts: Counts) -> Model:
    switches = counts.transitions.reshape(model.size, model.size)
    # A pseudocount keeps every switch possible.
    matrix = (switches + 1) / (switches + 1).sum(axis=1, keepdims=True)
    start = (counts.start + 1) / (counts.start + 1).sum()
    emissions = _emissions(list(map(_most_likely, STATES, counts.emissions)))
    return replace(
        model,
        transitions=Transitions.from_matrix(_likelier(matrix, model.matrix, switches)),
        emissions=_likelier(emissions, model.emissions, counts.emissions),
        start=_likelier(start, model.initial, counts.start),
    )


def first_model() -> Model:
    size = len(STATES)
    matrix = _FIRST_SWITCH + np.eye(size) * (1 - size * _FIRST_SWITCH)
    return Model(
        states=tuple(state.name for state in STATES),
        alphabet="".join(map(chr, range(len(TOTAL)))),
        transitions=Transitions.from_matrix(matrix),
        emissions=_emissions([(state.first_level, _FIRST_DISPERSION) for state in STATES]),
        island=np.arange(size) == 0,
        # An implied start would move with the transitions, whether or not that suited the data.
        start=np.full(size, 1 / size),
    )


def fit(symbols: Symbols, segments: Integers, threads: int) -> Model:
    """Baum-Welch, on pieces from all over the sample if it is large."""
    if (step := -(-symbols.length // _MOST_FITTED)) > 1:
        segments = intervals.split(segments, _PIECE_LENGTH, segments[:, 0])[::step]
    model, account = iterate(
        *(first_model(), symbols, segments, _update),
        viterbi=False,
        iterations=_ITERATIONS,
        tolerance=_TOLERANCE,
        threads=threads,
        log_level=logging.DEBUG,
    )
    levels = model.emissions @ (METHYLATED / TOTAL)
    states = ", ".join(
        f"{name} {level:.2f}" for name, level in zip(model.states, levels, strict=True)
    )
    log.info("fitted in %d iterations; mean levels: %s", len(account["log_likelihoods"]), states)
    return model
