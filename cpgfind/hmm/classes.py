"""Steps that take the best path across unknown symbols without guessing them.

Where a state stands for the last symbols, plain Viterbi would fill in unknown ones as suits each
state best, and then count its own guesses as evidence. A *class* is the set of states that play one
part in different contexts, such as A+, C+, G+ and T+. Near an unknown symbol the path chooses only
its class, with the symbol summed out and the context that it spoils averaged over.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cpgfind.core.arrays import Floats, Integers, expand, sum_by
from cpgfind.hmm.topology import END_ENTRY, FIRST_ENTRY, FIRST_LABEL, Topology, step_rows


class ClassSteps(NamedTuple):
    """A second copy of each step, to be listed after those of the topology, and its entries."""

    steps: Integers
    entry_from: Integers
    entry_to: Integers
    slot_nodes: Integers  # A state to report for each class of each context.
    groups: Integers  # The class entry that each of the topology's entries belongs to.
    shares: Floats  # One over the number of states in the class that an entry leaves.

    def weights(self, entry_weights: Floats) -> Floats:
        return sum_by(self.groups, entry_weights, len(self.shares)) * self.shares


def _class_of_each_node(topology: Topology, island: bytes) -> Integers | None:
    """A state's rank among the live states of its kind, if that is the same in every context."""
    is_island = np.frombuffer(island + bytes(2), np.bool_)
    nodes = topology.slot_nodes[
        topology.first_slots[topology.clean_contexts[0], None] + topology.slots
    ]
    inside, outside = is_island[nodes], ~is_island[nodes] & (nodes < len(island))
    ranks = np.where(inside, inside.cumsum(1), inside.sum(1).max() + outside.cumsum(1)) - 1
    real = inside | outside
    classes = np.append(np.full(len(island), topology.width), [0, 0])
    classes[nodes[real]] = ranks[real]
    is_consistent = np.array_equal(classes[nodes[real]], ranks[real])
    return (
        classes if is_consistent and classes[topology.slot_nodes].max() < topology.width else None
    )


@lru_cache(maxsize=1)
def class_steps_of(topology: Topology, island: bytes) -> ClassSteps | None:
    """None for a model whose states do not stand for symbols in this way, or lack some moves."""
    node_classes = _class_of_each_node(topology, island) if topology.order else None
    if node_classes is None:
        return None
    width, (contexts, slots) = topology.width, expand(topology.widths)
    is_real = topology.slot_nodes <= len(island)
    keeps_slots = np.isin(contexts, topology.clean_contexts[0]) | ~is_real
    # ClassSteps are numbered through all contexts, `width` to each.
    classes = contexts * width + np.where(keeps_slots, slots, node_classes[topology.slot_nodes])
    slot_nodes = np.full(len(topology.widths) * width, len(island) + 1)
    slot_nodes[classes[is_real][::-1]] = topology.slot_nodes[is_real][::-1]

    steps, _ = topology.entries_of(np.arange(len(topology.steps)))
    sources = classes[topology.first_slots[topology.step_contexts[steps]] + topology.entry_from]
    targets = classes[topology.first_slots[topology.step_following[steps]] + topology.entry_to]
    keys = (steps * width + sources % width) * width + targets % width
    keys, groups = np.unique(keys, return_inverse=True)
    widths = np.full(len(topology.widths), width)
    rows = step_rows(keys // width**2, topology.step_contexts, topology.step_following, widths)
    rows[:, [FIRST_ENTRY, END_ENTRY]] += len(steps)
    rows[:, FIRST_LABEL] += len(topology.slot_nodes)
    members = np.bincount(classes[is_real])[sources]
    # An average would hide that some state of a class, or some symbol, is ruled out.
    symbols = np.where(steps // (topology.contexts + 1) == topology.letters, topology.letters, 1)
    is_full = np.bincount(groups)[groups] == members * symbols
    if not is_full[topology.step_contexts[steps] < topology.contexts].all():
        return None
    shares = np.empty(len(keys))
    shares[groups] = 1 / members
    return ClassSteps(
        rows, keys // width % width, keys % width, slot_nodes, groups.astype(np.int32), shares
    )
