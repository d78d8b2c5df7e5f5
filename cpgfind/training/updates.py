"""From counts to a new model."""

from dataclasses import replace

import numpy as np

from cpgfind.core.arrays import Floats, divide, sum_by
from cpgfind.errors import ModelError
from cpgfind.genome.dna import BASES
from cpgfind.hmm import chains
from cpgfind.hmm.graph import Counts
from cpgfind.hmm.model import Floors, Model

_C, _G = BASES.index("C"), BASES.index("G")
# Switch rates that keep the tied update on islands. They act as penalties, and are no mean lengths.
TIED_LEAVING, TIED_ENTERING = 1e-2, 1e-9
_SHORTEST_ISLAND = 200
_FLOORS = Floors(cpg=0.03, gc=0.45)


def _parameters(model: Model) -> Counts:
    end = np.zeros(model.size) if model.end is None else model.end
    return Counts(model.transitions.probabilities, model.initial, end, model.emissions)


def pseudocounts(model: Model, flat: float, prior: Model | None, weight: float) -> Counts:
    """`flat` for each parameter that may be above zero, plus `weight` times the prior's value."""
    allowed = [values > 0 for values in _parameters(model)]
    added = [np.zeros(mask.shape) for mask in allowed] if prior is None else _aligned(prior, model)
    return Counts(*((flat + weight * a) * mask for a, mask in zip(added, allowed, strict=True)))


def _aligned(prior: Model, model: Model) -> list[Floats]:
    """The prior's parameters in the places of the model's."""
    if sorted(prior.states) != sorted(model.states) or sorted(prior.alphabet) != sorted(
        model.alphabet
    ):
        raise ModelError("the prior must have the same states and alphabet as the model")
    numbers = {state: number for number, state in enumerate(prior.states)}
    states = np.array([numbers[state] for state in model.states])
    known = dict(zip(zip(*prior.transitions[:2], strict=True), prior.transitions[2], strict=True))
    edges = zip(states[model.transitions.sources], states[model.transitions.targets], strict=True)
    _, start, end, emissions = _parameters(prior)
    symbols = [prior.alphabet.index(symbol) for symbol in model.alphabet]
    transitions = np.array([known.get(edge, 0.0) for edge in edges])
    return [transitions, start[states], end[states], emissions[states][:, symbols]]


def add(counts: Counts, more: Counts) -> Counts:
    return Counts(*map(np.add, counts, more))


def update_all(model: Model, counts: Counts) -> Model:
    """Maximum likelihood for every free parameter. A row that has no counts stays as it was."""
    sources, old = model.transitions.sources, _parameters(model)
    stops = counts.end * (model.end is not None)
    totals = sum_by(sources, counts.transitions, model.size) + stops

    def estimate(part: Floats, whole: Floats, fallback: Floats) -> Floats:
        return np.where(whole > 0, divide(part, whole), fallback)

    probabilities = estimate(counts.transitions, totals[sources], old.transitions)
    start = estimate(counts.start, counts.start.sum(keepdims=True), old.start)
    return replace(
        model,
        transitions=model.transitions._replace(probabilities=probabilities),
        emissions=estimate(counts.emissions, counts.emissions.sum(1, keepdims=True), old.emissions),
        start=None if model.start is None else start,
        end=None if model.end is None else estimate(stops, totals, old.end),
    )


def _tied_pair(counts: Floats) -> Floats:
    """The chains that differ only in P(G after C), from counts by chain, context and next base."""
    counts = counts + 1e-9  # A context that was never seen still needs a row.
    pooled = counts.sum(axis=0)
    pair = np.stack([pooled / pooled.sum(axis=1, keepdims=True)] * 2)
    cpg = counts[:, _C::4, _G] / counts[:, _C::4].sum(axis=2)
    others = pooled[_C::4] * (np.arange(4) != _G)
    pair[:, _C::4] = (1 - cpg[..., None]) * others / others.sum(axis=1, keepdims=True)
    pair[:, _C::4, _G] = cpg
    # A base follows the chain of the class that it belongs to.
    rates = np.array([[1 - TIED_LEAVING, TIED_LEAVING], [TIED_ENTERING, 1 - TIED_ENTERING]])
    return rates[:, :, None, None] * pair


def update_tied(model: Model, counts: Counts) -> Model:
    """Only transitions change. A forbidden one stays so, and its class's other bases make up."""
    pair = _tied_pair(chains.as_table(model, counts.transitions).sum(axis=0))
    allowed = pair * (chains.as_table(model) > 0)
    pair = allowed * divide(pair.sum(axis=3, keepdims=True), allowed.sum(axis=3, keepdims=True))
    tied = model.transitions._replace(probabilities=pair[chains.places_in_table(model)])
    return replace(model, transitions=tied.normalised(model.size))


def built_in_start(order: int) -> Model:
    """Even bases, with CpG as common as chance in islands and at a fifth of that elsewhere."""
    counts = np.ones((2, 4**order, 4))
    counts[chains.BACKGROUND, _C::4, _G] = 0.15
    model = chains.chain_model(_tied_pair(counts))
    return replace(model, min_length=_SHORTEST_ISLAND, floors=_FLOORS)
