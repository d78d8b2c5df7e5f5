"""Which states are live after the last few symbols, and which edges join them.

A *context* is the last `order` symbols, any of which may be unknown; Begin and End are two
more. The states that are live in a context fill its *slots*. A *step* is a context and the next
symbol, and its *entries* are the edges that it can use. All of this depends only on which of
a model's numbers are zero.
"""

from functools import lru_cache

import numpy as np

from cpgfind.core.arrays import Flags, Integers, expand, offsets
from cpgfind.errors import ModelError
from cpgfind.hmm.graph import Graph
from cpgfind.hmm.symbols import symbol_bits

_MAX_STEPS = 20_000
_MAX_ENTRIES = 20_000_000
_MAX_SEARCH = 100_000_000


def layout_of(graph: Graph) -> "Layout":
    """The layout for a graph. Training asks for the same one hundreds of times."""
    sources, targets, _ = graph.edges
    emits = graph.model.emissions > 0
    return _remembered(sources.tobytes(), targets.tobytes(), emits.tobytes(), len(emits))


@lru_cache(maxsize=2)
def _remembered(sources: bytes, targets: bytes, emits: bytes, states: int) -> "Layout":
    return Layout(
        np.frombuffer(sources, np.int64),
        np.frombuffer(targets, np.int64),
        np.frombuffer(emits, np.bool_).reshape(states, -1),
    )


def step_rows(
    entry_steps: Integers, contexts: Integers, following: Integers, widths: Integers
) -> Integers:
    """The kernel's Step for each step, given the step of each entry and the contexts it joins."""
    bounds = offsets(np.bincount(entry_steps, minlength=len(contexts)))
    columns = widths[contexts], widths[following], offsets(widths)[following]
    return np.column_stack((bounds[:-1], bounds[1:], *columns))


class Layout:
    """Contexts are numbered in base `letters + 1`, with the newest symbol as the highest digit."""

    def __init__(self, sources: Integers, targets: Integers, emits: Flags) -> None:
        states, self.letters = emits.shape
        self.bits = symbol_bits(self.letters)
        # Two more symbols follow the alphabet: unknown, which any state emits, and End's own.
        allowed = np.zeros((self.letters + 2, states + 2), np.bool_)
        allowed[: self.letters, :states] = emits.T
        allowed[self.letters, :states] = emits.any(axis=1)
        allowed[-1, -1] = True

        self.order, live = self._choose_order(sources, targets, allowed[:-1])
        self.contexts = len(live)
        self.width = self._clean_width(live, self.order)
        self.slots = np.arange(self.width)
        live = np.vstack((live, np.eye(2, states + 2, states, np.bool_)))
        self.widths = np.maximum(live.sum(axis=1), self.width)
        self.first_slots = offsets(self.widths)
        self._link(live, sources, targets, allowed)

    def _clean_windows(self, length: int) -> Integers:
        """Number, as contexts are, each window of known symbols in the order of its packed bits.

        Bits that stand for no letter never occur, and borrow the last letter.
        """
        digits = np.minimum(np.arange(1 << self.bits), self.letters - 1)
        windows = np.zeros(1, np.int64)
        for place in range(length):
            windows = np.add.outer(digits * (self.letters + 1) ** place, windows).ravel()
        return windows

    def _clean_width(self, live: Flags, order: int) -> int:
        # Two is the least because the fastest loop is written for two.
        return max(2, int(live[self._clean_windows(order)].sum(axis=1).max()))

    def _choose_order(
        self, sources: Integers, targets: Integers, allowed: Flags
    ) -> tuple[int, Flags]:
        """Look further back for as long as that rules out a good share of the states."""
        order, live = 0, allowed[-1:]
        by_target = np.argsort(targets, kind="stable")
        reached, firsts = np.unique(targets[by_target], return_index=True)
        while (
            self._clean_width(live, order) > 2
            and len(allowed) ** (order + 2) <= _MAX_STEPS
            and 0 < len(live) * len(allowed) * len(sources) <= _MAX_SEARCH
        ):
            following = np.zeros_like(live)
            following[:, reached] = np.logical_or.reduceat(live[:, sources[by_target]], firsts, 1)
            following[-1] = True  # Unknown symbols also stand for those before the start.
            longer = (allowed[:, None] & following).reshape(-1, live.shape[1])
            if self._clean_width(longer, order + 1) > 0.75 * self._clean_width(live, order):
                break
            order, live = order + 1, longer
        return order, live

    def _link(self, live: Flags, sources: Integers, targets: Integers, allowed: Flags) -> None:
        """List the entries of every step. A step's number is symbol * (windows + 1) + context."""
        nodes, begin, end = live.shape[1], self.contexts, self.contexts + 1
        symbols, contexts = np.divmod(np.arange(len(allowed) * (begin + 1)), begin + 1)
        following = (symbols * begin + np.minimum(contexts, begin - 1)) // (self.letters + 1)
        following[symbols == len(allowed) - 1] = end

        members = np.flatnonzero(live)
        member_contexts, member_slots = expand(live.sum(axis=1))
        member_nodes = members % nodes
        self.slot_nodes = np.full(self.first_slots[-1], nodes - 1)
        self.slot_nodes[self.first_slots[member_contexts] + member_slots] = member_nodes

        degrees = np.bincount(sources, minlength=nodes)
        choices = np.bincount(sources, allowed.sum(axis=0)[targets], nodes)
        if choices[member_nodes].sum() > _MAX_ENTRIES:
            raise ModelError(f"the model's step tables would pass {_MAX_ENTRIES:,} entries")
        owners, ranks = expand(degrees[member_nodes])
        edges = offsets(degrees)[member_nodes[owners]] + ranks
        entry_symbols, chosen = np.nonzero(allowed[:, targets[edges]])
        owners, self.entry_edges = owners[chosen], edges[chosen].astype(np.int32)
        entry_steps = entry_symbols * (begin + 1) + member_contexts[owners]
        entry_targets = targets[self.entry_edges]
        arrivals = np.searchsorted(members, following[entry_steps] * nodes + entry_targets)
        self.entry_emissions = (entry_targets * len(allowed) + entry_symbols).astype(np.int32)
        self.entry_from = member_slots[owners].astype(np.int32)
        self.entry_to = member_slots[arrivals].astype(np.int32)

        self.step_contexts, self.step_following = contexts, following
        self.steps = step_rows(entry_steps, contexts, following, self.widths)
        newest, older = np.divmod(self._clean_windows(self.order + 1), begin)
        self.clean_steps = newest * (begin + 1) + older
        self.clean_contexts = (older, following[self.clean_steps])

    def opening_steps(self, symbols: Integers) -> Integers:
        """The steps from Begin on these first symbols, where -1 is unknown."""
        return symbols % (self.letters + 1) * (self.contexts + 1) + self.contexts

    def closing_steps(self, contexts: Integers) -> Integers:
        """The steps to End after each row of the last `order` symbols, where -1 is unknown."""
        base = self.letters + 1
        return base * (self.contexts + 1) + contexts % base @ base ** np.arange(self.order)

    def entries_of(self, steps: Integers) -> tuple[Integers, Integers]:
        """List the entries of some steps: the place of each one's step in `steps`, and itself."""
        firsts, lasts = self.steps[steps, 0], self.steps[steps, 1]
        places, ranks = expand(lasts - firsts)
        return places, firsts[places] + ranks
