"""A discrete hidden Markov model, held as its allowed transitions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, Self

import numpy as np

from cpgfind.core.arrays import Flags, Floats, Integers, divide, sum_by
from cpgfind.errors import ModelError

MAX_STATES = 50_000
MAX_TRANSITIONS = 500_000
MOST_CPG = 0.5
# Of observed/expected CpG. Most vertebrates are at 0.2 to 0.6, and unmethylated genomes near 1.
USUAL_CEILING = 0.8
FLOORS_NEED = "a model with the alphabet ACGT, in that order, and with background states"
# Up to here a dense solver takes less time than importing a sparse one.
_DENSE_SOLVER_STATES = 1024


class Transitions(NamedTuple):
    """Parallel arrays with an item for each allowed transition, sorted by source."""

    sources: Integers
    targets: Integers
    probabilities: Floats

    @classmethod
    def from_matrix(cls, matrix: Floats) -> Self:
        sources, targets = np.nonzero(matrix)
        return cls(sources, targets, matrix[sources, targets])

    @classmethod
    def from_unsorted(cls, sources: Integers, targets: Integers, probabilities: Floats) -> Self:
        order = np.lexsort((targets, sources))
        order = order[probabilities[order] > 0]
        return cls(sources[order], targets[order], probabilities[order])

    def where(self, keep: Flags | Integers) -> Self:
        return type(self)(self.sources[keep], self.targets[keep], self.probabilities[keep])

    def row_sums(self, size: int) -> Floats:
        return sum_by(self.sources, self.probabilities, size)

    def normalised(self, size: int) -> Self:
        totals = self.row_sums(size)[self.sources]
        return self._replace(probabilities=divide(self.probabilities, totals))

    def matrix(self, size: int) -> Floats:
        matrix = np.zeros((size, size))
        matrix[self.sources, self.targets] = self.probabilities
        return matrix


class Floors(NamedTuple):
    """An island's bases must each lie in a window with this many CpGs, and G or C, per base."""

    cpg: float = 0
    gc: float = 0
    window: int = 500


class Factors(NamedTuple):
    """The few numbers that a model of chains.py was multiplied out from."""

    switches: Floats  # from class by to class
    weights: Floats  # to class by context by next base


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The fields mirror the model file. The engine takes the numbers as plain weights."""

    states: tuple[str, ...]
    alphabet: str
    transitions: Transitions
    emissions: Floats  # states by symbols, with zeros for a silent state
    island: Flags
    start: Floats | None = None  # None: the stationary distribution
    end: Floats | None = None  # None: a sequence may stop anywhere
    min_length: int = 1
    floors: Floors | None = None
    end_bonus: float = 1  # With floors, the weight of a path for each true end in an island
    ceiling: float = USUAL_CEILING  # With floors, the most observed/expected of depleted DNA
    factors: Factors | None = None
    name: str = ""
    description: str = ""
    training: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for array in (*self.transitions, self.emissions, self.island, self.start, self.end):
            if array is not None:
                array.setflags(write=False)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.size} states over {self.alphabet}>"

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def matrix(self) -> Floats:
        """The transition probabilities as a square array."""
        return self.transitions.matrix(self.size)

    @property
    def takes_floors(self) -> bool:
        return self.alphabet.upper() == "ACGT" and bool((~self.island & ~self.silent).any())

    @cached_property
    def silent(self) -> Flags:
        return self.emissions.sum(axis=1) == 0

    @cached_property
    def initial(self) -> Floats:
        """The probabilities of the first state, whether given or implied."""
        if self.start is not None:
            return self.start
        weights = stationary(self.transitions, self.size) * ~self.silent
        return divide(weights, np.asarray(weights.sum()))

    def silent_order(self) -> list[int]:
        """The silent states, each after those that lead to it."""
        sources, targets, _ = self.transitions
        inner = self.silent[sources] & self.silent[targets]
        sorter = TopologicalSorter[int](dict.fromkeys(np.flatnonzero(self.silent).tolist(), ()))
        for source, target in zip(sources[inner].tolist(), targets[inner].tolist(), strict=True):
            sorter.add(target, source)
        try:
            return list(sorter.static_order())
        except CycleError as error:
            loop = " -> ".join(self.states[state] for state in error.args[1])
            raise ModelError(f"the silent states form a loop: {loop}") from None

    def restricted(self, keep: Flags) -> "Model":
        """The chain that never leaves the kept states, and starts in any of them alike."""
        keep = keep & ~self.silent
        usable = keep | self.silent
        sources, targets, _ = self.transitions
        inner = self.transitions.where(usable[sources] & usable[targets]).normalised(self.size)
        return replace(self, transitions=inner, start=keep / max(1, int(keep.sum())), end=None)


def stationary(transitions: Transitions, size: int) -> Floats:
    """The long-run share of each state, starting from all states alike.

    Inverse iteration keeps tiny shares accurate, and copes with chains that fall into parts.
    """
    transitions = transitions.normalised(size)
    diagonal = np.full(size, 1 + 1e-13)
    solve: Callable[[Floats], Floats]
    if size <= _DENSE_SOLVER_STATES:
        solve = np.linalg.inv(np.diag(diagonal) - transitions.matrix(size).T).dot
    else:
        from cpgfind.hmm.sparse_solver import sparse_solver

        solve = sparse_solver(diagonal, *transitions)
    shares = np.ones(size)
    for _ in range(6):
        shares = solve(shares)
        shares /= shares.sum()
    return np.where(shares > 1e-40, shares, 0)
