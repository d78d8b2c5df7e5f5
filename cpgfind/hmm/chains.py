"""Markov chains over bases, one for each class, joined into one model.

A state is a context of K bases and a class, such as `TACG+`. A *word* is a context and the base
that follows. Both are numbered in base 4, with the oldest base as the highest digit. The
transitions of such a model form a *table* of (from class, to class, context, next base).
"""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from cpgfind.core.arrays import Floats, Integers, divide
from cpgfind.hmm.model import Factors, Model, Transitions

BASES = "ACGT"
MAX_ORDER = 5
SIGNS = ("+", "-", "--", "---")
ISLAND, BACKGROUND = 0, 1


def word_length(words: int) -> int:
    """The length of which there are this many words."""
    return round(math.log(words, 4))


def spelled(length: int) -> list[str]:
    return list(map("".join, product(BASES, repeat=length)))


def reversals(length: int) -> Integers:
    """For each word, its number when read backward, which is also its packed bits in Symbols."""
    return np.arange(4**length).reshape((4,) * length).T.ravel()


def reverse_complements(length: int) -> Integers:
    """For each word, the number of the word on the other strand."""
    return 4**length - 1 - reversals(length)


def chain_model(table: Floats) -> Model:
    classes, _, contexts, _ = table.shape
    source, context, target, base = np.indices((classes, contexts, classes, 4)).reshape(4, -1)
    transitions = Transitions(
        source * contexts + context,
        target * contexts + (4 * context + base) % contexts,
        table.swapaxes(1, 2).ravel(),
    )
    names = spelled(word_length(contexts))
    return Model(
        states=tuple(name + sign for sign in SIGNS[:classes] for name in names),
        alphabet=BASES,
        transitions=transitions.where(transitions.probabilities > 0),
        emissions=np.tile(np.eye(4), (classes * contexts // 4, 1)),
        island=np.arange(classes * contexts) < contexts,
    )


def factored_model(factors: Factors) -> Model:
    """The model whose transitions are in proportion to a switch times a weight."""
    table = factors.switches[:, :, None, None] * factors.weights
    return replace(
        chain_model(divide(table, table.sum(axis=(1, 3), keepdims=True))), factors=factors
    )


def start_by_class(shares: Floats, states: int) -> Floats:
    """Start in each class with its share, as if the bases before the sequence were all A.

    Were any context allowed, each short stretch would begin with hundreds of live states.
    """
    start = np.zeros((len(shares), states // len(shares)))
    start[:, :4] = shares[:, None] / 4
    return start.ravel()


def shape_of(model: Model) -> tuple[int, int] | None:
    """The classes and the order, if the states are those of chains, in any arrangement."""
    order = len(model.states[0].rstrip("+-"))
    classes = model.size // 4**order
    if not (1 <= order <= MAX_ORDER and 2 <= classes <= len(SIGNS)):
        return None
    standard = _standard(classes, order)
    if sorted(model.states) != sorted(standard.states):
        return None
    ranks = _ranks(model, standard)
    sources, targets = ranks[model.transitions.sources], ranks[model.transitions.targets]
    is_chain = (
        model.end is None
        and model.alphabet == BASES
        and np.array_equal(model.emissions, standard.emissions[ranks])
        and np.array_equal(model.island, standard.island[ranks])
        and np.array_equal(sources % 4 ** (order - 1), targets % 4**order // 4)
    )
    return (classes, order) if is_chain else None


def _standard(classes: int, order: int) -> Model:
    return chain_model(np.ones((classes, classes, 4**order, 4)))


def _ranks(model: Model, standard: Model) -> Integers:
    numbers = {state: number for number, state in enumerate(standard.states)}
    return np.array([numbers[state] for state in model.states])


def standard_ranks(model: Model) -> Integers:
    """Where each state of a chain model stands when they are in order, by class and context."""
    shape = shape_of(model)
    assert shape
    return _ranks(model, _standard(*shape))


def places_in_table(model: Model) -> tuple[Integers, ...]:
    """Where each transition of a chain model stands in its table."""
    ranks, contexts = standard_ranks(model), 4 ** len(model.states[0].rstrip("+-"))
    source, context = np.divmod(ranks[model.transitions.sources], contexts)
    target, following = np.divmod(ranks[model.transitions.targets], contexts)
    return source, target, context, following % 4


def as_table(model: Model, values: Floats | None = None) -> Floats:
    """Arrange a value for each transition of a chain model; by default, its probability."""
    shape = shape_of(model)
    assert shape
    table = np.zeros((shape[0], shape[0], 4 ** shape[1], 4))
    table[places_in_table(model)] = model.transitions.probabilities if values is None else values
    return table
