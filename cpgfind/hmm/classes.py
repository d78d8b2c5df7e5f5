"""Steps that take the best path across unknown symbols without guessing them.

Where a state stands for the last symbols, plain Viterbi would fill in unknown ones as suits each
state best, and then count its own guesses as evidence. A *class* is the set of states that play one
part in different contexts, such as A+, C+, G+ and T+. Near an unknown symbol the path chooses only
its class, with the symbol summed out and the context that it spoils averaged over.

In the 8-state model, the step from C to an unknown base has 16 entries, from C+ or C- to any state.
They fall into four groups: + to +, + to -, - to + and - to -. Each group becomes one entry.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Floats, Integers, expand, sum_by
from cpgfind.hmm.topology import END_ENTRY, FIRST_ENTRY, FIRST_LABEL, Topology, step_rows


class ClassSteps(NamedTuple):
    """A second copy of each step, to be listed after those of the topology, and its entries."""

    steps: Integers
    entry_from: Integers
    entry_to: Integers
    slot_nodes: Integers  # A state to report for each class of each context.
    groups: NDArray[np.int32]  # The class entry that each of the topology's entries belongs to.
    shares: Floats  # One over the number of states in the class that an entry leaves.

    def weights(self, entry_weights: Floats) -> Floats:
        return sum_by(self.groups, entry_weights, len(self.shares)) * self.shares


class _Groups(NamedTuple):
    """A group is the entries of one step that join the same two classes."""

    of_entries: NDArray[np.int32]  # The other fields have an item for each group.
    steps: Integers
    slot_from: Integers
    slot_to: Integers
    entry_counts: Integers
    class_sizes: Integers  # The live states of the class that the group leaves.


@lru_cache(maxsize=1)
def class_steps_of(topology: Topology, island: bytes) -> ClassSteps | None:
    """None for a model whose states do not stand for symbols in this way, or lack some moves."""
    is_island = np.frombuffer(island, np.bool_)
    node_classes = _class_of_each_node(topology, is_island) if topology.order else None
    if node_classes is None:
        return None
    end_node = len(is_island) + 1
    is_real = topology.slot_nodes != end_node  # End also pads the rows.
    class_slots = _class_slots(topology, node_classes, is_real)
    groups = _group_entries(topology, class_slots, is_real)
    if not _are_complete(topology, groups):
        return None

    widths = np.full(len(topology.widths), topology.width)
    rows = step_rows(groups.steps, topology.step_contexts, topology.step_following, widths)
    # These entries and labels will be listed after the topology's own.
    rows[:, [FIRST_ENTRY, END_ENTRY]] += len(topology.entry_from)
    rows[:, FIRST_LABEL] += len(topology.slot_nodes)
    # The last value written stays, so going backward lets a class's first state stand for it.
    slot_nodes = np.full(widths.sum(), end_node)
    slot_nodes[class_slots[is_real][::-1]] = topology.slot_nodes[is_real][::-1]
    shares = 1 / groups.class_sizes
    return ClassSteps(rows, groups.slot_from, groups.slot_to, slot_nodes, groups.of_entries, shares)


def _class_of_each_node(topology: Topology, is_island: Flags) -> Integers | None:
    """A state's rank among the live states, islands first, if that is the same in every context.

    After a C, C+ has rank 0 and C- has rank 1. So do G+ and G- after a G, and so + is class 0.
    """
    live = topology.slot_nodes[topology.clean_slots(topology.clean_contexts[0])]  # context by slot
    is_state = live < len(is_island)  # The rest of a row is padding.
    in_island = np.append(is_island, [False, False])[live]
    island_classes = in_island.sum(axis=1).max()
    island_ranks = in_island.cumsum(axis=1) - 1
    background_ranks = island_classes + (is_state & ~in_island).cumsum(axis=1) - 1
    states, ranks = live[is_state], np.where(in_island, island_ranks, background_ranks)[is_state]

    no_class, begin_and_end = topology.width, [0, 0]
    classes = np.append(np.full(len(is_island), no_class), begin_and_end)
    classes[states] = ranks
    has_one_rank = np.array_equal(classes[states], ranks)
    all_have_a_class = classes[topology.slot_nodes].max() < no_class
    return classes if has_one_rank and all_have_a_class else None


def _class_slots(topology: Topology, node_classes: Integers, is_real: Flags) -> Integers:
    """For each of the topology's slots, that of its class. Every context has `width` of those."""
    contexts, slots = expand(topology.widths)
    # After known symbols each class has one live state, whose slot the other steps know it by.
    keeps_slot = np.isin(contexts, topology.clean_contexts[0]) | ~is_real
    within_context = np.where(keeps_slot, slots, node_classes[topology.slot_nodes])
    return contexts * topology.width + within_context


def _group_entries(topology: Topology, class_slots: Integers, is_real: Flags) -> _Groups:
    """Number each entry by its step and its two classes. Equal numbers make a group."""
    steps = np.repeat(np.arange(len(topology.steps)), intervals.lengths(topology.steps))
    sources = class_slots[topology.first_slots[topology.step_contexts][steps] + topology.entry_from]
    targets = class_slots[topology.first_slots[topology.step_following][steps] + topology.entry_to]
    shape = len(topology.steps), topology.width, topology.width
    keys = np.ravel_multi_index((steps, sources % topology.width, targets % topology.width), shape)
    distinct, entry_counts = np.unique(keys, return_counts=True)
    of_entries = np.searchsorted(distinct, keys).astype(np.int32)
    group_steps, slot_from, slot_to = np.unravel_index(distinct, shape)
    class_sizes = np.empty(len(distinct), np.int64)
    class_sizes[of_entries] = np.bincount(class_slots[is_real])[sources]
    return _Groups(of_entries, group_steps, slot_from, slot_to, entry_counts, class_sizes)


def _are_complete(topology: Topology, groups: _Groups) -> bool:
    """Whether each state of a class can go on by each symbol. An average would hide it if not.

    From one unknown base to another, + to + must have 16 entries: four states times four bases.
    """
    is_unknown = topology.symbols_of(groups.steps) == topology.letters
    expected = groups.class_sizes * np.where(is_unknown, topology.letters, 1)
    leaves_begin = topology.step_contexts[groups.steps] == topology.begin
    return bool(((groups.entry_counts == expected) | leaves_begin).all())
