"""How much better a model's island states explain a stretch than its background states do."""

import numpy as np

from cpgfind.core.arrays import Floats, Integers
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
