"""Turn a scoring rule for islands into an ordinary stochastic model that decodes by it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize

from cpgfind.core.arrays import Floats
from cpgfind.hmm.model import Model
from cpgfind.training.chains import BACKGROUND, ISLAND, chain_model

# The least chance of leaving an island at each base. An island that runs off the end of a contig
# is spared about log(1 / this) of its toll.
_LEAST_LEAVING = 0.01
# In nats, for any one word.
_STEEPEST_TILT = 10


class Rule(NamedTuple):
    """An island scores the weights of its words, less a toll; background scores nothing."""

    weights: Floats
    toll: float

    def scaled(self, factor: float) -> "Rule":
        """The same best path, with a sharper or a softer posterior."""
        return Rule(self.weights * factor, self.toll * factor)


def _pair(rule: Rule) -> Floats:
    pair = np.ones((2, 2, len(rule.weights) // 4, 4))
    pair[ISLAND, ISLAND] = np.exp(rule.weights).reshape(-1, 4)
    # A word that straddles an edge scores nothing, so that both strands get the same edges.
    pair[ISLAND, BACKGROUND] = pair[BACKGROUND, ISLAND] = np.exp(-rule.toll / 2)
    return pair


def weighted_model(rule: Rule) -> Model:
    """The rule as plain weights, which is quick to make and enough to find the best path."""
    model = chain_model(_pair(rule))
    return replace(model, start=np.where(model.island, np.exp(-rule.toll), 1))


def stochastic_model(rule: Rule, background: Floats) -> Model:
    """`background` is the chain that the model should follow outside islands, as far as it can.

    With W the matrix of weights, r its Perron vector and L its root, W[k,l] r[l] / (L r[k]) is
    stochastic, and changes the score of a path only at the ends of the sequence.
    """
    gains = rule.weights.reshape(background.shape)

    def chain(tilt: float) -> Floats:
        return background * np.exp(-tilt * gains)

    def excess(tilt: float) -> float:
        island, other = (_perron(chain(t)[None, None])[0] for t in (tilt - 1, tilt))
        return island / other - (1 - _LEAST_LEAVING)

    # Were the island chain to grow as fast as the background, the model would live in islands.
    # Tilting both chains alike cures that, and no path's posterior depends on it.
    tilt, most = 0.0, _STEEPEST_TILT / max(1e-9, np.abs(gains).max())
    if excess(0) > 0:
        tilt = optimize.brentq(excess, 0, most, xtol=1e-6) if excess(most) < 0 else most
    pair = _pair(rule) * chain(tilt)
    pair *= _following(_perron(pair)[1])
    return chain_model(pair / pair.sum(axis=(1, 3), keepdims=True))


def _following(vector: Floats) -> Floats:
    """For each chain, context and next base, the vector's item for the state that is reached."""
    return np.tile(vector, 4).reshape(len(vector), -1, 4)


def _perron(pair: Floats) -> tuple[float, Floats]:
    """The largest eigenvalue and its right vector, by power iteration."""
    vector, root = np.ones((len(pair), pair.shape[2])), 1.0
    vector[:-1] = 1e-100  # Starting from the background alone gets small items right sooner.
    for _ in range(20_000):
        previous, vector = vector, np.einsum("stcb,tcb->sc", pair, _following(vector))
        root = float(vector.max())
        vector /= root
        if np.abs(vector / previous - 1).max() < 1e-13:
            break
    return root, vector
