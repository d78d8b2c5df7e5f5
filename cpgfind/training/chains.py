"""Two Markov chains over DNA, island and background, joined into one model.

A *word* of order K is K bases of context and the base that follows, numbered in base 4 with the
oldest base first. A chain is an array of contexts by next bases. A pair of chains is an array of
(from chain, to chain, context, next base), with the island chain first.
"""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Floats, Integers
from cpgfind.genome.dna import BASES
from cpgfind.hmm.model import Model, Transitions
from cpgfind.hmm.symbols import Symbols

MAX_ORDER = 5
SHORTEST_ISLAND = 200
ISLAND, BACKGROUND = 0, 1


def word_length(words: int) -> int:
    """The length of which there are this many words."""
    return round(math.log(words, 4))


def spelled(length: int) -> NDArray[np.str_]:
    """The letters of every word of this length, a word to a column."""
    return np.array(list(BASES))[np.indices((4,) * length).reshape(length, -1)]


def chain_model(pair: Floats) -> Model:
    """The model whose states are a context and a sign, such as `TACG+`."""
    contexts = pair.shape[2]
    order = word_length(contexts)
    source, target, context, base = np.indices(pair.shape).reshape(4, -1)
    return Model(
        states=tuple(
            "".join(word) + sign for sign in "+-" for word in product(BASES, repeat=order)
        ),
        alphabet=BASES,
        transitions=Transitions.from_unsorted(
            source * contexts + context,
            target * contexts + (4 * context + base) % contexts,
            pair.ravel(),
        ),
        emissions=np.tile(np.eye(4), (contexts // 2, 1)),
        island=np.arange(2 * contexts) < contexts,
        min_length=SHORTEST_ISLAND,
    )


def uniform_model(order: int) -> Model:
    """A model that allows every transition of its order."""
    return chain_model(np.full((2, 2, 4**order, 4), 1 / 8))


def switching(chains: Floats, leaving: float, entering: float) -> Floats:
    """Pair two chains at fixed switch rates. A base follows the chain that it belongs to."""
    rates = np.array([[1 - leaving, leaving], [entering, 1 - entering]])
    return rates[:, :, None, None] * chains


def order_of(model: Model) -> int | None:
    """The order of a model whose states are those of a pair of chains, in any arrangement."""
    order = word_length(max(1, model.size // 2))
    if not 1 <= order <= MAX_ORDER or model.end is not None or model.alphabet != BASES:
        return None
    standard = uniform_model(order)
    if sorted(model.states) != sorted(standard.states):
        return None
    ranks = _standard_ranks(model, standard)
    sources, targets = ranks[model.transitions.sources], ranks[model.transitions.targets]
    is_chain = (
        np.array_equal(model.emissions, standard.emissions[ranks])
        and np.array_equal(model.island, standard.island[ranks])
        and np.array_equal(sources % 4 ** (order - 1), targets % 4**order // 4)
    )
    return order if is_chain else None


def _standard_ranks(model: Model, standard: Model) -> Integers:
    numbers = {state: number for number, state in enumerate(standard.states)}
    return np.array([numbers[state] for state in model.states])


def places_in_pair(model: Model) -> tuple[Integers, ...]:
    """Where each transition of a chain model stands in a pair of chains."""
    contexts = model.size // 2
    ranks = _standard_ranks(model, uniform_model(word_length(contexts)))
    source, context = np.divmod(ranks[model.transitions.sources], contexts)
    target, following = np.divmod(ranks[model.transitions.targets], contexts)
    return source, target, context, following % 4


def as_pair(model: Model, values: Floats) -> Floats:
    """Arrange a value for each transition of a chain model as a pair of chains."""
    pair = np.zeros((2, 2, model.size // 2, 4))
    pair[places_in_pair(model)] = values
    return pair


def reverse_complements(length: int) -> Integers:
    """For each word of this length, the number of the word on the other strand."""
    return np.arange(4**length)[::-1].reshape((4,) * length).T.ravel()


def count_words(symbols: Symbols, ends: Integers, order: int, groups: int) -> Integers:
    """Count the words of an order that end in each row of (start, end, group)."""
    counts = symbols.count_words(ends, order + 1, groups)
    # Packed words have their oldest base in the lowest bits.
    return counts[:, reverse_complements(order + 1)[::-1]]
