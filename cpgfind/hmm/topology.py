"""Which states are live after the last few symbols, and which edges join them.

A *context* is the last `order` symbols, any of which may be unknown; Begin and End are two
more. The states that are live in a context fill its *slots*. A *step* is a context and the next
symbol, and its *entries* are the edges that it can use. All of this depends only on which of
a model's numbers are zero.

In the 8-state model the context is one base. After a C, slot 0 is C+ and slot 1 is C-. The step
from there on a G has four entries: from each of those two slots to G+ and to G-.
"""

from functools import lru_cache

import numpy as np

from cpgfind.core.arrays import Flags, Integers, expand, offsets, sum_by
from cpgfind.errors import ModelError
from cpgfind.hmm.graph import Graph
from cpgfind.hmm.symbols import symbol_bits

_MAX_STEPS = 20_000
_MAX_ENTRIES = 20_000_000
# The columns of the kernels' Step.
FIRST_ENTRY, END_ENTRY, WIDTH_BEFORE, WIDTH_AFTER, FIRST_LABEL = range(5)


def topology_of(graph: Graph, unknown: bool) -> "Topology":
    """The topology for a graph. Training asks for the same one hundreds of times."""
    sources, targets, _ = graph.edges
    emits = graph.model.emissions > 0
    return _remembered(sources.tobytes(), targets.tobytes(), emits.tobytes(), len(emits), unknown)


@lru_cache(maxsize=4)
def _remembered(
    sources: bytes, targets: bytes, emits: bytes, states: int, unknown: bool
) -> "Topology":
    return Topology(
        np.frombuffer(sources, np.int64),
        np.frombuffer(targets, np.int64),
        np.frombuffer(emits, np.bool_).reshape(states, -1),
        unknown,
    )


def step_rows(
    entry_steps: Integers, contexts: Integers, following: Integers, widths: Integers
) -> Integers:
    """The kernels' Step for each step, given the step of each entry and the contexts it joins."""
    bounds = offsets(np.bincount(entry_steps, minlength=len(contexts)))
    columns = widths[contexts], widths[following], offsets(widths)[following]
    return np.column_stack((bounds[:-1], bounds[1:], *columns))


class Topology:
    """Contexts are numbered in base `letters + 1`, with the newest symbol as the highest digit.

    What lies before the start of a sequence counts as unknown. Steps on an unknown symbol far
    outnumber the rest, so they are listed only if `unknown` asks for them. A state that is live in
    a context is a *member*, and is numbered context * nodes + state.
    """

    def __init__(self, sources: Integers, targets: Integers, emits: Flags, unknown: bool) -> None:
        states, self.letters = emits.shape
        self.bits, self._nodes = symbol_bits(self.letters), states + 2
        self._sources, self._targets = sources, targets
        self._degrees = np.bincount(sources, minlength=self._nodes)
        # Two more symbols follow the alphabet: unknown, which any state emits, and End's own.
        self._emits = np.zeros((self.letters + 2, self._nodes), np.bool_)
        self._emits[: self.letters, :states] = emits.T
        self._emits[self.letters, :states] = emits.any(axis=1)
        self._emits[-1, -1] = True

        self.order, members = self._choose_order()
        if unknown:
            members = self._members_of_no_context()
            for order in range(self.order):
                members = self._lengthened(members, order, unknown)
        self.contexts = (self.letters + 1) ** self.order
        self.begin, self.end = self.contexts, self.contexts + 1
        self.width = self._clean_width(members, self.order)
        begin_and_end = np.array([self.begin, self.end]) * self._nodes + [states, states + 1]
        members = np.append(members, begin_and_end)
        self._list_steps()
        self._list_entries(members, self._fill_slots(members), unknown)

    def _clean_contexts(self, length: int) -> Integers:
        """The number of each context of known symbols, in the order of its packed bits.

        Bits that stand for no letter never occur, and borrow the last letter.
        """
        digits = np.minimum(np.arange(1 << self.bits), self.letters - 1)
        contexts = np.zeros(1, np.int64)
        for place in range(length):
            contexts = np.add.outer(digits * (self.letters + 1) ** place, contexts).ravel()
        return contexts

    def _clean_width(self, members: Integers, order: int) -> int:
        """The most states that are live after known symbols; the kernels need two or more."""
        sizes = np.bincount(members // self._nodes, minlength=(self.letters + 1) ** order)
        return max(2, int(sizes[self._clean_contexts(order)].max()))

    def _members_of_no_context(self) -> Integers:
        return np.flatnonzero(self._emits[self.letters])

    def _choose_order(self) -> tuple[int, Integers]:
        """Look further back for as long as that rules out a good share of the states.

        Of the 768 states of `mammal`, one base leaves 192 live, two leave 48, and four leave 3.
        """
        order, members = 0, self._members_of_no_context()
        width = self._clean_width(members, order)
        while width > 2 and self._tables_would_fit(order + 1):
            longer = self._lengthened(members, order, unknown=False)
            new_width = self._clean_width(longer, order + 1)
            if new_width > 0.75 * width:
                break
            order, members, width = order + 1, longer, new_width
        return order, members

    def _tables_would_fit(self, order: int) -> bool:
        steps = (self.letters + 1) ** (order + 1)
        # Each symbol of a context, and the next, may be known or not.
        entries = len(self._targets) * 2 ** (order + 1)
        return steps <= _MAX_STEPS and 0 < entries <= _MAX_ENTRIES

    def _exits(self, members: Integers, unknown: bool) -> tuple[Integers, Integers, Integers]:
        """Each way out of a member: the symbol, the member's place in the list, and the edge.

        The edge from C+ to G+ is an exit on G and, with `unknown`, another on the unknown symbol.
        """
        emits, nodes = self._emits.copy(), members % self._nodes
        emits[self.letters] &= unknown
        exits_by_node = sum_by(self._sources, emits.sum(axis=0)[self._targets], self._nodes)
        if exits_by_node[nodes].sum() > _MAX_ENTRIES:
            raise ModelError(f"the model's step tables would pass {_MAX_ENTRIES:,} entries")
        places, ranks = expand(self._degrees[nodes])
        edges = offsets(self._degrees)[nodes][places] + ranks
        is_exit = emits.take(self._targets[edges], axis=1)  # symbols by edges
        symbols, chosen = np.divmod(np.flatnonzero(is_exit), len(edges))
        return symbols, places[chosen], edges[chosen]

    def _lengthened(self, members: Integers, order: int, unknown: bool) -> Integers:
        """The members of contexts that have one symbol more.

        C+ is live after C and has an exit to G+ on G, so G+ is live after CG.
        """
        contexts = (self.letters + 1) ** order
        all_unknown = contexts - 1

        def member(older: Integers | int, symbols: Integers, states: Integers) -> Integers:
            return (symbols * contexts + older) * self._nodes + states

        members = members[members // self._nodes != all_unknown]
        symbols, places, edges = self._exits(members, unknown)
        reached = member((members // self._nodes)[places], symbols, self._targets[edges])
        is_not_end = symbols <= self.letters
        # A context that is all unknown may lie before the start, so any state can follow it.
        opening = member(all_unknown, *np.nonzero(self._emits[:-1]))
        found = np.sort(np.append(reached[is_not_end], opening))
        is_new = np.diff(found, prepend=-1) > 0
        return found[is_new]

    def _step(self, symbols: Integers, contexts: Integers | int) -> Integers:
        """The number of a step. Any context but End's can be left."""
        return symbols * (self.contexts + 1) + contexts

    def symbols_of(self, steps: Integers) -> Integers:
        return steps // (self.contexts + 1)

    def _list_steps(self) -> None:
        """For each step, the context that it leaves and the one that follows."""
        steps = np.arange(len(self._emits) * (self.contexts + 1))
        symbols, self.step_contexts = np.divmod(steps, self.contexts + 1)
        # Begin counts as the last context, which is all unknown.
        history = np.minimum(self.step_contexts, self.contexts - 1)
        # The new symbol comes in as the highest digit, and the oldest drops out.
        following = (symbols * self.contexts + history) // (self.letters + 1)
        self.step_following = np.where(symbols == len(self._emits) - 1, self.end, following)

        newest, older = np.divmod(self._clean_contexts(self.order + 1), self.contexts)
        self.clean_steps = self._step(newest, older)
        self.clean_contexts = older, self.step_following[self.clean_steps]

    def _fill_slots(self, members: Integers) -> Integers:
        """Give each member a slot in its context, and return those. End fills the spare ones."""
        sizes = np.bincount(members // self._nodes, minlength=self.end + 1)
        contexts, slots = expand(sizes)
        self.widths = np.maximum(sizes, self.width)
        self.first_slots = offsets(self.widths)
        self.slot_nodes = np.full(self.first_slots[-1], self._nodes - 1)
        self.slot_nodes[self.first_slots[contexts] + slots] = members % self._nodes
        return slots

    def _list_entries(self, members: Integers, slots: Integers, unknown: bool) -> None:
        """An entry for each way on from each member, in the order of the steps."""
        in_use = np.arange(len(members)) if unknown else self._in_use(members)
        steps, leaving, edges, arriving = self._ways_on(members, in_use, unknown)
        self.entry_from = slots[leaving].astype(np.int32)
        self.entry_to = slots[arriving].astype(np.int32)
        self.entry_edges = edges.astype(np.int32)
        emissions = self._targets[edges] * len(self._emits) + self.symbols_of(steps)
        self.entry_emissions = emissions.astype(np.int32)
        self.steps = step_rows(steps, self.step_contexts, self.step_following, self.widths)

    def _ways_on(self, members: Integers, places: Integers, unknown: bool) -> tuple[Integers, ...]:
        """For the members in these places: each exit's step, member left, edge, member reached."""
        symbols, owners, edges = self._exits(members[places], unknown)
        leaving = places[owners]
        steps = self._step(symbols, members[leaving] // self._nodes)
        reached = self.step_following[steps] * self._nodes + self._targets[edges]
        return steps, leaving, edges, np.searchsorted(members, reached)

    def _in_use(self, members: Integers) -> Integers:
        """The places of the members that a path can pass, if every symbol is known.

        Then an unknown context can only be one at the start, where a model may allow few states.
        """
        is_used = np.isin(members // self._nodes, self._clean_contexts(self.order), kind="table")
        reached = np.array([len(members) - 2])  # Begin
        for _ in range(self.order):
            is_used[reached] = True
            *_, arriving = self._ways_on(members, reached, unknown=False)
            reached = np.flatnonzero(np.bincount(arriving))
        is_used[-2] = True
        return np.flatnonzero(is_used)

    def clean_slots(self, contexts: Integers) -> Integers:
        """A row for each of these contexts of known symbols: where its slots are among all."""
        return self.first_slots[contexts, None] + np.arange(self.width)

    def opening_steps(self, symbols: Integers) -> Integers:
        """The steps from Begin on these first symbols, where -1 is unknown."""
        return self._step(symbols % (self.letters + 1), self.begin)

    def closing_steps(self, contexts: Integers) -> Integers:
        """The steps to End after each row of the last `order` symbols, where -1 is unknown."""
        base = self.letters + 1
        return self._step(
            np.full(len(contexts), base), contexts % base @ base ** np.arange(self.order)
        )

    def entries_of(self, steps: Integers) -> tuple[Integers, Integers]:
        """List the entries of some steps: the place of each one's step in `steps`, and itself."""
        firsts, ends = self.steps[steps, FIRST_ENTRY], self.steps[steps, END_ENTRY]
        places, ranks = expand(ends - firsts)
        return places, firsts[places] + ranks
