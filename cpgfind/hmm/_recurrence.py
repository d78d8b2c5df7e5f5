# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The one recurrence behind forward, backward and Viterbi. docs/algorithms.md has a glossary.

An example
----------
Take the 8-state model and the sequence ACG. At the A only A+ and A- are possible, so a row of the
trellis needs two numbers, not eight. Say that the forward row there is (0.1, 0.9). Reading the C is
a *step*: a matrix from the states that were live to those that now are.

    step A to C     C+    C-             step C to G     G+    G-
             A+   0.27  0.01                      C+   0.27  0.01
             A-   0.01  0.20                      C-   0.01  0.08

The next row is the row times the step:

    C+ = 0.1 x 0.27 + 0.9 x 0.01 = 0.036
    C- = 0.1 x 0.01 + 0.9 x 0.20 = 0.181

and the one after is (0.036 x 0.27 + 0.181 x 0.01, 0.036 x 0.01 + 0.181 x 0.08) = (0.0115, 0.0148).
The two steps can be multiplied beforehand, into one *stride* for ACG that gives the same row with
half the work. A *move* is a step or a stride.

The backward algorithm takes the same matrices from right to left, by columns. Viterbi takes their
logarithms, with + in place of x and the maximum in place of +. The functions `times` and `plus`
stand for either pair, so the recurrence is written once, in `_advance`.

Where things are
----------------
A move's *key* is the packed bits of its context and its symbols, read straight from the sequence.
With A, C, G, T = 0, 1, 2, 3 and the oldest base lowest, the step from A to C has the key
0 + 4 x 1 = 4, and the stride ACG has 0 + 4 x 1 + 16 x 2 = 36. Strides come after the 16 steps, so
that one is matrix 16 + 36. With w live states, the cell from slot i to slot j of matrix k is

    dense[(k * w + i) * w + j]

A block is covered by *legs*. A leg is `moves` moves of `span` symbols each, from position `start`.
Its rows lie end to end in `alpha` and in `beta`: the one before move m is at `row + m * width`, and
the one after its last move is the first row of the next leg. Near an unknown symbol or an end of
the segment, more states are live and there is no key. There a leg is the single step numbered
`step`, which is held as a list of entries. Elsewhere `step` is -1.
"""

from typing import Any

import cython
import numpy as np
from cython import address, bint, double, p_double, pointer
from cython.cimports.cpgfind.hmm._recurrence import (
    Block,
    Leg,
    Step,
    bits_at,
    key_of,
    plus,
    step_of,
    times,
)
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.libc.math import INFINITY, ldexp, log
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t
from cython.cimports.libc.string import memcpy


class Steps:
    """A model's StepTables, as the kernels read them."""

    def __init__(self, tables: Any) -> None:
        topology = tables.topology
        self.linear, self.best, self.span = tables.linear, tables.best, tables.span
        # A row that sinks below `floor` is multiplied by `lift`, which loses no digit.
        if self.linear:
            self.zero, self.one, self.floor, self.lift = 0, 1, ldexp(1, -256), ldexp(1, 512)
        else:
            self.zero, self.one, self.floor, self.lift = -INFINITY, 0, -4096, 4096
        if tables.unscaled:
            self.floor = self.zero
        self.letters, self.bits, self.order = topology.letters, topology.bits, topology.order
        self.contexts, self.width = topology.contexts, topology.width
        self.rows, self.clean_steps = tables.steps, topology.clean_steps
        self.first_class_step = tables.first_class_step
        self.entry_from, self.entry_to = tables.entry_from, tables.entry_to
        self.labels, self.clean_labels = tables.labels, tables.clean_labels.ravel()
        self.weights, self.steady = tables.weights, tables.steady.ravel()
        self.end_weights = tables.end_weights
        self.dense, self.transposed = tables.dense.ravel(), tables.transposed.ravel()


class Plan:
    """The legs that cover the block in hand."""

    def __init__(self, steps: Steps, blocks: Any) -> None:
        self.steps, self.blocks = steps, blocks.rows
        self.data, self.unknown = blocks.symbols.data, blocks.symbols.unknown
        size = (blocks.longest + 1) * cython.sizeof(Leg)
        self.legs = cython.cast(pointer[Leg], PyMem_Malloc(size))
        if not self.legs:
            raise MemoryError

    def __dealloc__(self) -> None:
        PyMem_Free(self.legs)

    def checkpoint_widths(self) -> Any:
        """How many slots each block starts with; 0 for the first of a segment."""
        widths: int64_t[::1] = np.zeros(self.blocks.shape[0], np.int64)
        index: int64_t
        with cython.nogil:
            for index in range(widths.shape[0]):
                self.block = _block(self, index)
                if self.block.start > self.block.segment_start:
                    widths[index] = step_at(self, self.block.start).width_before
        return np.asarray(widths)


class Trellis:
    """One thread's forward (`alpha`) and backward (`beta`) rows, for one block at a time."""

    def __init__(self, steps: Steps, blocks: Any) -> None:
        self.steps, self.plan, self.scores = steps, Plan(steps, blocks), blocks.scores
        self.forward_checkpoints = blocks.forward_checkpoints
        self.backward_checkpoints = blocks.backward_checkpoints
        cells = (blocks.longest + 2) * steps.width
        self.alpha, self.beta = np.empty(cells), np.empty(cells)
        inner = cells if steps.span else 1
        self.inner_alpha, self.inner_beta = np.empty(inner), np.empty(inner)
        self.scratch = np.empty(2 * steps.width)
        self.dead_end = -1  # The first position at which a row had no path left.

    def sweep_forward(self, first: int64_t, end: int64_t) -> None:
        """Leave a checkpoint at the end of each block that its segment goes on from."""
        index: int64_t
        with cython.nogil:
            for index in range(first, end):
                if _block(self.plan, index).end < _block(self.plan, index).segment_end:
                    take_block(self, index, True)
                    fill_forward(self)
                    _keep_last_row(self)

    def seek_dead_end(self, first: int64_t, end: int64_t) -> None:
        """Go through the blocks of a segment by single steps, so that `dead_end` is exact."""
        index: int64_t
        with cython.nogil:
            for index in range(first, end):
                take_block(self, index, False)
                fill_forward(self)
                if index + 1 < end:
                    _keep_last_row(self)

    def sweep_backward(self, first: int64_t, end: int64_t, scoring: bint) -> None:
        """Leave a checkpoint at the start of each block, and its part of the segment's score.

        The first block of a segment needs no checkpoint, and is taken only for `scoring`.
        """
        linear: bint = self.steps.linear
        log_lift: double = log(self.steps.lift) if linear else self.steps.lift
        index: int64_t
        with cython.nogil:
            for index in range(end - 1, first - 1, -1):
                block: Block = _block(self.plan, index)
                if block.start == block.segment_start and not scoring:
                    continue
                take_block(self, index, True)
                self.lifts = 0
                fill_backward(self)
                self.scores[index] = -self.lifts * log_lift
                if block.start == block.segment_start:
                    self.scores[index] += log(self.beta[0]) if linear else self.beta[0]
                else:
                    kept: p_double = address(self.backward_checkpoints[block.checkpoint])
                    _copy(kept, address(self.beta[0]), self.plan.legs[0].width)


# Planning a block


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _block(plan: Plan, index: int64_t) -> Block:
    return cython.cast(pointer[Block], address(plan.blocks[index, 0]))[0]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _first_run(plan: Plan, position: int64_t) -> int64_t:
    """The first run of unknown symbols that ends after this position's context starts."""
    low: int64_t = 0
    high: int64_t = plan.unknown.shape[0]
    while low < high:
        middle: int64_t = (low + high) // 2
        if plan.unknown[middle, 1] + plan.steps.order <= position:
            low = middle + 1
        else:
            high = middle
    return low


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _step_number(plan: Plan, position: int64_t, run: int64_t) -> int64_t:
    """Spell out the step at a position, as Topology numbers it. `run` is from `_first_run`."""
    unknown_symbol: int64_t = plan.steps.letters
    end_symbol: int64_t = unknown_symbol + 1
    bits: int64_t = plan.steps.bits
    runs: int64_t = plan.unknown.shape[0]
    context: int64_t = 0
    digit: int64_t = 1
    symbol: int64_t = 0
    by_class: bint = False
    place: int64_t
    for place in range(position - plan.steps.order, position + 1):
        while run < runs and plan.unknown[run, 1] <= place:
            run += 1
        if place == plan.block.segment_end:
            symbol = end_symbol
        elif place < plan.block.segment_start:
            symbol = unknown_symbol
        elif run < runs and plan.unknown[run, 0] <= place:
            symbol, by_class = unknown_symbol, True
        else:
            symbol = bits_at(address(plan.data[0]), place * bits, (1 << bits) - 1)
        if place < position:
            context += symbol * digit
            digit *= unknown_symbol + 1
    if position == plan.block.segment_start:
        context = plan.steps.contexts  # Begin
    # A path can change over from states to classes only once its context is complete. If an
    # unknown symbol comes sooner, the path goes by class from the start.
    complete: int64_t = min(plan.block.segment_start + plan.steps.order, plan.block.segment_end)
    if position < complete and run < runs:
        by_class |= plan.unknown[run, 0] < complete
    return symbol * (plan.steps.contexts + 1) + context + by_class * plan.steps.first_class_step


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def step_at(plan: Plan, position: int64_t) -> pointer[Step]:
    """The step at any position of the block's segment."""
    number: int64_t = _step_number(plan, position, _first_run(plan, position))
    return cython.cast(pointer[Step], address(plan.steps.rows[number, 0]))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _aim(
    plan: Plan, leg: pointer[Leg], start: int64_t, moves: int64_t, span: int64_t
) -> cython.void:
    """Say where a leg lies, and so where its keys are read."""
    bits: int64_t = plan.steps.bits
    leg.start, leg.moves, leg.span, leg.data = start, moves, span, address(plan.data[0])
    leg.first_bit, leg.bits_per_move = (start - plan.steps.order) * bits, span * bits
    leg.mask = (cython.cast(uint64_t, 1) << (plan.steps.order + span) * bits) - 1
    leg.first_key = plan.steps.clean_steps.shape[0] if span > 1 else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_leg(plan: Plan, start: int64_t, moves: int64_t, span: int64_t, step: int64_t) -> int64_t:
    """Returns the position after the leg."""
    leg: pointer[Leg] = plan.legs + plan.leg_count
    _aim(plan, leg, start, moves, span)
    leg.step, leg.row, leg.dense = step, plan.last_row, step < 0 and plan.steps.span > 0
    leg.width = plan.last_width = plan.steps.width
    if step >= 0:
        listed: pointer[Step] = step_of(plan.steps, leg[0], 0)
        leg.width, plan.last_width = listed.width_before, listed.width_after
    is_true_start: bint = start == plan.block.segment_start and plan.block.at_true_start
    if is_true_start or (start == plan.block.segment_end and plan.block.at_true_end):
        leg.weights = address(plan.steps.end_weights[0])
    else:
        leg.weights = address(plan.steps.weights[0])
    plan.last_row += moves * leg.width
    plan.leg_count += 1
    return start + moves * span


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cover(plan: Plan, block: Block, span: int64_t) -> cython.void:
    """Cover a block with legs. The step to End stands at the position after the last symbol."""
    plan.block, plan.leg_count, plan.last_row = block, 0, 0
    order: int64_t = plan.steps.order
    runs: int64_t = plan.unknown.shape[0]
    position: int64_t = block.start
    run: int64_t = _first_run(plan, position)
    while position < block.end + (block.end == block.segment_end):
        while run < runs and plan.unknown[run, 1] + order <= position:
            run += 1
        known: int64_t = block.end - position
        if run < runs:
            known = min(known, plan.unknown[run, 0] - position)
        if known <= 0 or position < block.segment_start + max(order, 1):
            position = _add_leg(plan, position, 1, 1, _step_number(plan, position, run))
        elif 1 < span <= known:
            position = _add_leg(plan, position, known // span, span, -1)
        else:
            position = _add_leg(plan, position, known, 1, -1)
    # The first block of a segment starts from Begin, and has no checkpoint of its own.
    plan.next_checkpoint = block.checkpoint
    if block.start > block.segment_start:
        plan.next_checkpoint += plan.legs[0].width


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def take_block(trellis: Trellis, index: int64_t, strides: bint) -> cython.void:
    """Plan a block, and make room for its rows."""
    _cover(trellis.plan, _block(trellis.plan, index), trellis.steps.span if strides else 1)
    cells: int64_t = trellis.plan.last_row + trellis.plan.last_width
    if cells > trellis.alpha.shape[0]:
        with cython.gil:
            trellis.alpha, trellis.beta = np.empty(2 * cells), np.empty(2 * cells)


# The recurrence


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(target: p_double, source: p_double, width: int64_t) -> cython.void:
    memcpy(target, source, width * cython.sizeof(double))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rescale(trellis: Trellis, row: p_double, width: int64_t, position: int64_t) -> cython.void:
    """Lift a row that has sunk below the floor, and note one that has no path left."""
    peak: double = trellis.steps.zero
    slot: int64_t
    for slot in range(width):
        if row[slot] >= trellis.steps.floor:
            return
        peak = max(peak, row[slot])
    if peak == trellis.steps.zero and trellis.dead_end < 0:
        trellis.dead_end = position
    while trellis.steps.zero < peak < trellis.steps.floor:
        peak = times(peak, trellis.steps.lift, trellis.steps.linear)
        for slot in range(width):
            row[slot] = times(row[slot], trellis.steps.lift, trellis.steps.linear)
        trellis.lifts += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _multiply(
    old: p_double, matrix: p_double, new: p_double, width: int64_t, by_columns: bint, linear: bint
) -> cython.void:
    """A row times a matrix, two terms at a time to halve the loads and stores of `new`."""
    down: int64_t = 1 if by_columns else width
    across: int64_t = width if by_columns else 1
    i: int64_t
    j: int64_t
    for i in range(0, width, 2):
        for j in range(width):
            cell: p_double = matrix + i * down + j * across
            value: double = times(old[i], cell[0], linear)
            if i + 1 < width:
                value = plus(value, times(old[i + 1], cell[down], linear), linear, True)
            new[j] = plus(new[j], value, linear, True) if i else value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance_dense(
    trellis: Trellis, leg: Leg, rows: p_double, width: int64_t, forward: bint, linear: bint
) -> cython.void:
    # A narrow row is worked on in local arrays, which the compiler turns into registers. A wide
    # one goes backward through the transposed table, so that its loads are in order.
    narrow: bint = width <= 4
    narrow_old = cython.declare(double[4])
    narrow_new = cython.declare(double[4])
    old: p_double = address(narrow_old[0]) if narrow else address(trellis.scratch[0])
    new: p_double = address(narrow_new[0]) if narrow else address(trellis.scratch[width])
    table: p_double = address(trellis.steps.dense[0])
    if not (forward or narrow):
        table = address(trellis.steps.transposed[0])
    floor: double = trellis.steps.floor
    heading: int64_t = 1 if forward else -1
    move: int64_t = 0 if forward else leg.moves - 1
    row: p_double = rows if forward else rows + leg.moves * width
    slot: int64_t
    for slot in range(width):
        old[slot] = row[slot]
    while move != (leg.moves if forward else -1):
        matrix: p_double = table + key_of(leg, move) * width * width
        _multiply(old, matrix, new, width, narrow and not forward, linear)
        row += heading * width
        for slot in range(width):
            row[slot] = old[slot] = new[slot]
        if new[width - 1] < floor and new[width - 2] < floor:  # Else there is no need to look.
            _rescale(trellis, row, width, leg.start + move * leg.span)
            for slot in range(width):
                old[slot] = row[slot]
        move += heading


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance_at_width(
    trellis: Trellis, leg: Leg, rows: p_double, width: int64_t, forward: bint
) -> cython.void:
    if forward and trellis.steps.linear:
        _advance_dense(trellis, leg, rows, width, True, True)
    elif forward:
        _advance_dense(trellis, leg, rows, width, True, False)
    elif trellis.steps.linear:
        _advance_dense(trellis, leg, rows, width, False, True)
    else:
        _advance_dense(trellis, leg, rows, width, False, False)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _advance_sparse(trellis: Trellis, leg: Leg, rows: p_double, forward: bint) -> cython.void:
    linear: bint = trellis.steps.linear
    best: bint = trellis.steps.best
    sources: pointer[int32_t] = address(trellis.steps.entry_from[0])
    targets: pointer[int32_t] = address(trellis.steps.entry_to[0])
    if not forward:
        sources, targets = targets, sources
    done: int64_t
    slot: int64_t
    entry: int64_t
    for done in range(leg.moves):
        move: int64_t = done if forward else leg.moves - 1 - done
        step: pointer[Step] = step_of(trellis.steps, leg, move)
        old: p_double = rows + (move + (not forward)) * leg.width
        new: p_double = rows + (move + forward) * leg.width
        width: int64_t = step.width_after if forward else step.width_before
        for slot in range(width):
            new[slot] = trellis.steps.zero
        # The sum for one slot stays in a register for as long as the entries lead there.
        slot = 0
        total: double = new[0]
        for entry in range(step.first_entry, step.end_entry):
            if targets[entry] != slot:
                new[slot], slot = total, targets[entry]
                total = new[slot]
            value: double = times(old[sources[entry]], leg.weights[entry], linear)
            total = plus(total, value, linear, best)
        new[slot] = total
        _rescale(trellis, new, width, leg.start + move)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _advance(trellis: Trellis, leg: Leg, rows: p_double, forward: bint) -> cython.void:
    """Fill the rows of a leg from its first one, or backward from the one after its last.

    Constant arguments let the compiler make an unrolled loop for each case.
    """
    if not leg.dense:
        _advance_sparse(trellis, leg, rows, forward)
    elif leg.width == 2:
        _advance_at_width(trellis, leg, rows, 2, forward)
    elif leg.width == 3:
        _advance_at_width(trellis, leg, rows, 3, forward)
    elif leg.width == 4:
        _advance_at_width(trellis, leg, rows, 4, forward)
    elif leg.width > 4:
        _advance_at_width(trellis, leg, rows, leg.width, forward)


# Filling a block


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _edge_row(steps: Steps, row: p_double, width: int64_t) -> cython.void:
    """The row of Begin or End, which stands alone in slot 0."""
    slot: int64_t
    for slot in range(width):
        row[slot] = steps.zero if slot else steps.one


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _keep_last_row(trellis: Trellis) -> cython.void:
    kept: p_double = address(trellis.forward_checkpoints[trellis.plan.next_checkpoint])
    _copy(kept, address(trellis.alpha[trellis.plan.last_row]), trellis.plan.last_width)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def fill_forward(trellis: Trellis) -> cython.void:
    alpha: p_double = address(trellis.alpha[0])
    block: Block = trellis.plan.block
    legs: pointer[Leg] = trellis.plan.legs
    if block.start == block.segment_start:
        _edge_row(trellis.steps, alpha, legs[0].width)
    else:
        _copy(alpha, address(trellis.forward_checkpoints[block.checkpoint]), legs[0].width)
    number: int64_t
    for number in range(trellis.plan.leg_count):
        _advance(trellis, legs[number], alpha + legs[number].row, True)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def fill_backward(trellis: Trellis) -> cython.void:
    beta: p_double = address(trellis.beta[0])
    last: p_double = beta + trellis.plan.last_row
    legs: pointer[Leg] = trellis.plan.legs
    if trellis.plan.block.end == trellis.plan.block.segment_end:
        _edge_row(trellis.steps, last, trellis.plan.last_width)
    else:
        kept: p_double = address(trellis.backward_checkpoints[trellis.plan.next_checkpoint])
        _copy(last, kept, trellis.plan.last_width)
    number: int64_t
    for number in range(trellis.plan.leg_count - 1, -1, -1):
        _advance(trellis, legs[number], beta + legs[number].row, False)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def look_inside(trellis: Trellis, leg: Leg, first: int64_t, end: int64_t, both: bint) -> Leg:
    """Some strides of a leg as single steps, with rows in `inner_beta`, or in `both` arrays."""
    before: p_double = address(trellis.alpha[leg.row + first * leg.width])
    after: p_double = address(trellis.beta[leg.row + end * leg.width])
    _aim(trellis.plan, address(leg), leg.start + first * leg.span, (end - first) * leg.span, 1)
    _copy(address(trellis.inner_beta[leg.moves * leg.width]), after, leg.width)
    _advance(trellis, leg, address(trellis.inner_beta[0]), False)
    if both:
        _copy(address(trellis.inner_alpha[0]), before, leg.width)
        _advance(trellis, leg, address(trellis.inner_alpha[0]), True)
    return leg
