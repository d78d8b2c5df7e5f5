"""A model as a graph of emitting states, Begin and End, with its silent states folded away."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np

from cpgfind.core.arrays import Floats, sum_by
from cpgfind.errors import ModelError
from cpgfind.hmm.model import MAX_TRANSITIONS, Model, Transitions

# A route costs as much as a transition, once it is folded into an edge.
_MAX_DETOURS = MAX_TRANSITIONS


class Counts(NamedTuple):
    """How often each parameter of a model was used, in the shape of that parameter."""

    transitions: Floats
    start: Floats
    end: Floats
    emissions: Floats


class _Detour(NamedTuple):
    """A way through a silent state, and its share of the edge that it was folded into."""

    edge: int
    entering: int
    leaving: int
    share: float


class Graph:
    """Nodes are the model's states, then Begin, then End.

    With `best`, an edge weighs as much as the best route through silent states; otherwise as
    much as all of them together.
    """

    def __init__(self, model: Model, best: bool) -> None:
        self.model = model
        self.begin, self.end = model.size, model.size + 1
        states = np.arange(model.size)
        sources, targets, probabilities = model.transitions
        stops = np.where(model.silent, 0.0, 1.0) if model.end is None else model.end
        every = Transitions(
            np.concatenate((sources, np.full(model.size, self.begin), states)),
            np.concatenate((targets, states, np.full(model.size, self.end))),
            np.concatenate((probabilities, model.initial, stops)),
        )
        self._detours: list[_Detour] = []
        if model.silent.any():
            every = self._fold(every, best)
        silent = np.append(model.silent, [False, False])
        kept = np.flatnonzero(
            ~silent[every.sources] & ~silent[every.targets] & (every.probabilities > 0)
        )
        self._total = len(every.sources)
        self._kept = kept[np.lexsort((every.targets[kept], every.sources[kept]))]
        self.edges = every.where(self._kept)

    def _fold(self, edges: Transitions, best: bool) -> Transitions:
        """Add an edge around each silent state in turn. Existing edges keep their numbers."""
        sources, targets, weights = (column.tolist() for column in edges)
        leaving: dict[int, dict[int, int]] = defaultdict(dict)
        entering: dict[int, dict[int, int]] = defaultdict(dict)
        for edge in np.flatnonzero(edges.probabilities).tolist():
            leaving[sources[edge]][targets[edge]] = entering[targets[edge]][sources[edge]] = edge
        for state in self.model.silent_order():
            if len(self._detours) + len(entering[state]) * len(leaving[state]) > _MAX_DETOURS:
                raise ModelError(f"the silent states open more than {_MAX_DETOURS:,} routes")
            for first, second in product(entering[state].values(), leaving[state].values()):
                source, target = sources[first], targets[second]
                if target not in leaving[source]:
                    leaving[source][target] = entering[target][source] = len(weights)
                    sources.append(source)
                    targets.append(target)
                    weights.append(0.0)
                edge, detour = leaving[source][target], weights[first] * weights[second]
                if detour > (weights[edge] if best else 0):
                    weights[edge] = detour if best else weights[edge] + detour
                    self._detours.append(_Detour(edge, first, second, detour / weights[edge]))
            for target in leaving[state]:
                del entering[target][state]
        return Transitions(np.array(sources), np.array(targets), np.array(weights))

    def with_end_bonus(self, bonus: float) -> Floats:
        """The weights of the edges, with a bonus on those between an island and Begin or End."""
        sources, targets, weights = self.edges
        island = np.append(self.model.island, [False, False])
        gains = (sources == self.begin) & island[targets] | (targets == self.end) & island[sources]
        return np.where(gains, bonus * weights, weights)

    def unfold(self, edge_counts: Floats, emission_counts: Floats) -> Counts:
        """Hand the counts of folded edges back to the model's own transitions."""
        counts = sum_by(self._kept, edge_counts, self._total)
        for edge, entering, leaving, share in reversed(self._detours):
            moved = counts[edge] * share
            counts[edge] -= moved
            counts[entering] += moved
            counts[leaving] += moved
        cuts = len(self.model.transitions.sources) + self.model.size * np.arange(3)
        transitions, start, end, _ = np.split(counts, cuts)
        return Counts(transitions, start, end, emission_counts)
