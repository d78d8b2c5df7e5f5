"""Step tables: a model's numbers, arranged so that the kernels only look them up."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Floats, Integers, divide, offsets, sum_by
from cpgfind.hmm.classes import class_steps_of
from cpgfind.hmm.graph import Counts, Graph
from cpgfind.hmm.model import Model
from cpgfind.hmm.topology import topology_of

# Log scores are multiples of this, so their sums are exact in any order.
SCORE_UNIT = 2.0**-36
# Strides pay only while their table stays in the processor's cache.
_STRIDE_TABLE_BYTES = 1 << 19
_MAX_DENSE_BYTES = 1 << 23
# With weights below these, a step or a stride could underflow before it is rescaled.
_SMALLEST_WEIGHT = 1e-60
_SMALLEST_STRIDE = 1e-130


class StepTables:
    """The steps of one model, for the best path (`best`) or for the sum over all paths.

    Every step is listed as sparse entries. A narrow model also has a dense matrix for each step
    over known symbols, followed by one for each *stride* of `span` such steps; both are indexed by
    the packed bits of the sequence. `labels` gives the number to report for each state.
    `unknown` adds the steps on unknown symbols, and `by_class` those of classes.py. At a true end
    of the sequence the entries take `end_weights`, in which island states gain `end_bonus`.
    `unscaled` rows hold true logarithms, which are slower to work with.
    """

    def __init__(
        self,
        model: Model,
        labels: Integers,
        best: bool,
        unknown: bool,
        by_class: bool = False,
        end_bonus: float = 1,
        unscaled: bool = False,
    ) -> None:
        self.graph = graph = Graph(model, best)
        self.topology = topology = topology_of(graph, unknown)
        self.best, self.unscaled = best, unscaled
        emissions = np.ones((model.size + 2, topology.letters + 2))
        emissions[: model.size, : topology.letters] = model.emissions
        factors = [graph.edges.probabilities, emissions.ravel()]
        smallest = np.prod([factor[factor > 0].min(initial=1) for factor in factors])
        self.linear = bool(
            not (best or unscaled) and smallest >= _SMALLEST_WEIGHT and _mixes(graph)
        )
        self.zero = 0.0 if self.linear else -np.inf
        self._times = np.multiply if self.linear else np.add
        self._plus = np.add if self.linear else np.maximum
        self._classes = (
            class_steps_of(topology, model.island.tobytes()) if by_class and unknown else None
        )
        self._list_entries(np.append(labels, [0, 0]).astype(np.int32))
        self.weights = self.end_weights = self._entry_weights(*factors)
        if end_bonus != 1:
            self.end_weights = self._entry_weights(graph.with_end_bonus(end_bonus), factors[1])
        self._keys, self._entries = topology.entries_of(topology.clean_steps)
        self.span = self._choose_span(float(smallest))
        self._build_dense()

    def _converted(self, probabilities: Floats) -> Floats:
        if self.linear:
            return probabilities
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities)
        return np.round(logs / SCORE_UNIT) * SCORE_UNIT if self.best else logs

    def _list_entries(self, labels: NDArray[np.int32]) -> None:
        topology = self.topology
        self.steps, self.entry_from, self.entry_to = (
            topology.steps,
            topology.entry_from,
            topology.entry_to,
        )
        self.labels = labels[topology.slot_nodes]
        self._labels_before, self.clean_labels = (
            self.labels[topology.clean_slots(contexts)] for contexts in topology.clean_contexts
        )
        classes = self._classes
        self.first_class_step = len(self.steps) if classes else 0
        if classes:
            self.steps = np.concatenate((self.steps, classes.steps))
            self.entry_from = np.append(self.entry_from, classes.entry_from.astype(np.int32))
            self.entry_to = np.append(self.entry_to, classes.entry_to.astype(np.int32))
            self.labels = np.append(self.labels, labels[classes.slot_nodes])

    def _entry_weights(self, edges: Floats, emissions: Floats) -> Floats:
        factors = (edges, self.topology.entry_edges), (emissions, self.topology.entry_emissions)
        weights = self._times(*(self._converted(values)[used] for values, used in factors))
        if not self._classes:
            return weights
        averaged = self._classes.weights(np.multiply(*(values[used] for values, used in factors)))
        return np.append(weights, self._converted(averaged))

    def _choose_span(self, smallest: float) -> int:
        """How many symbols a stride covers; 0 if the model is better left sparse."""
        cells = len(self.topology.clean_steps) * self.topology.width**2
        too_sparse = self.topology.width > 4 and cells > 6 * len(self._entries)
        if too_sparse or 8 * cells > _MAX_DENSE_BYTES or not (self.linear or self.best):
            return 0
        span = 1
        while 8 * cells << (span * self.topology.bits) <= _STRIDE_TABLE_BYTES and (
            self.best or smallest ** (span + 1) >= _SMALLEST_STRIDE
        ):
            span += 1
        return span

    def _aligned(self, strides: Floats, singles: Floats) -> tuple[Floats, Floats]:
        """Shape two tables so that each stride lines up with the steps that can follow it."""
        contexts = 1 << (self.topology.order * self.topology.bits)
        return (
            strides.reshape(1, contexts, -1, *strides.shape[1:]),
            singles.reshape(-1, contexts, 1, *singles.shape[1:]),
        )

    def _cells(self) -> tuple[NDArray[np.signedinteger], ...]:
        """Where the entries of the clean steps stand in the dense table."""
        topology, entries = self.topology, self._entries
        return self._keys, topology.entry_from[entries], topology.entry_to[entries]

    def _build_dense(self) -> None:
        width = self.topology.width if self.span else 0
        singles = np.full((len(self.topology.clean_steps), width, width), self.zero)
        if self.span:
            singles[self._cells()] = self.weights[self._entries]
        # A path is steady while it keeps both its slot and its label.
        same_label = (self._labels_before == self.clean_labels)[:, :width]
        steady_once = np.where(same_label, singles.diagonal(axis1=1, axis2=2), self.zero)
        self._products, steady = [singles], steady_once
        for _ in range(1, self.span):
            left, right = self._aligned(self._products[-1], singles)
            terms = (self._times(left[..., [k]], right[..., [k], :]) for k in range(width))
            self._products.append(reduce(self._plus, terms).reshape(-1, width, width))
            steady = self._times(*self._aligned(steady, steady_once)).reshape(-1, width)
        self.dense = np.concatenate((singles, self._products[-1]))
        self.steady = np.concatenate((steady_once, steady))
        self.transposed = np.ascontiguousarray(self.dense.swapaxes(1, 2))

    def counts(self, tally: Floats) -> Counts:
        """Turn the kernel's tally, of sparse entries and then dense cells, into model counts."""
        entries = tally[: len(self.weights)].copy()
        if self.span:
            cells = tally[len(self.weights) :].reshape(self.dense.shape)
            singles = len(self._products[0])
            used = cells[:singles] + (0 if self.best else self._share_out(cells[singles:]))
            entries += sum_by(self._entries, used[self._cells()], len(entries))
        return self.entry_counts(entries)

    def _share_out(self, stride_counts: Floats) -> Floats:
        """Divide the counts of strides among their single steps, by the chain rule."""
        singles = self._products[0]
        slope, single_slope = divide(stride_counts, self._products[-1]), np.zeros_like(singles)
        for shorter in reversed(self._products[:-1]):
            left, right = self._aligned(shorter, singles)
            slope = slope.reshape(np.broadcast_shapes(left.shape, right.shape))
            single_slope += (left.swapaxes(-1, -2) @ slope).sum(axis=2).reshape(singles.shape)
            slope = (slope @ right.swapaxes(-1, -2)).sum(axis=0).reshape(shorter.shape)
        return (single_slope + slope) * singles

    def entry_counts(self, entries: Floats) -> Counts:
        """Turn a count for each sparse entry into model counts."""
        states, letters = self.graph.model.emissions.shape
        emitted = sum_by(self.topology.entry_emissions, entries, (states + 2) * (letters + 2))
        edges = sum_by(self.topology.entry_edges, entries, len(self.graph.edges.sources))
        return self.graph.unfold(edges, emitted.reshape(states + 2, -1)[:states, :letters])


def _mixes(graph: Graph) -> bool:
    """Whether every state in use leads to every other.

    If not, one state can fall behind another without limit and yet win in the end, which only
    logarithms can follow.
    """
    sources, targets, _ = graph.edges
    inner = (sources != graph.begin) & (targets != graph.end)
    used = set(targets[targets != graph.end].tolist())
    for tails, heads in ((sources[inner], targets[inner]), (targets[inner], sources[inner])):
        bounds = offsets(np.bincount(tails, minlength=graph.begin)).tolist()
        neighbours = heads[np.argsort(tails)].tolist()
        frontier = [min(used)] if used else []
        seen = set(frontier)
        while frontier:
            state = frontier.pop()
            new = set(neighbours[bounds[state] : bounds[state + 1]]) - seen
            seen |= new
            frontier += new
        if not used <= seen:
            return False
    return True
