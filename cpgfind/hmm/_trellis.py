# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The recurrence, and what is read off it: paths, posteriors and expected counts.

Forward, backward and Viterbi are one recurrence, `_advance`, run in either direction and in one
of three arithmetics: probabilities (`linear`), the best log score (`best`) or log probabilities.
"""

from typing import Any

import cython
import numpy as np
from cython import address, bint, double, p_double, pointer
from cython.cimports.libc.math import INFINITY, exp, fabs, ldexp, log, log1p
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy

# A row of Layout.steps, and a row of Blocks.rows.
Step = cython.struct(first=int64_t, last=int64_t, before=int64_t, after=int64_t, labels=int64_t)
Block = cython.struct(
    start=int64_t, end=int64_t, segment=int64_t, opening=int64_t, closing=int64_t, mark=int64_t
)
# `moves` moves of `span` symbols each, whose rows of the trellis start at `row` and are `width`
# wide. `step` is -1 where each move is looked up by its key: the packed bits of its symbols and
# their context. The first key starts at `bit` of `data`, and each is `pitch` bits after the last.
Leg = cython.struct(
    start=int64_t,
    moves=int64_t,
    span=int64_t,
    width=int64_t,
    row=int64_t,
    step=int64_t,
    dense=bint,
    data=cython.p_const_uchar,
    bit=int64_t,
    pitch=int64_t,
    mask=uint64_t,
    first_key=int64_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _times(a: double, b: double, linear: bint) -> double:
    return a * b if linear else a + b


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _plus(a: double, b: double, linear: bint, best: bint) -> double:
    if linear:
        return a + b
    larger: double = max(a, b)
    return larger if best or larger == -INFINITY else larger + log1p(exp(-fabs(a - b)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _share(part: double, whole: double, linear: bint) -> double:
    return part / whole if linear else exp(part - whole)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _multiply(
    old: p_double, m: p_double, new: p_double, width: int64_t, linear: bint
) -> cython.void:
    """Add a row times a matrix to `new`, two terms at a time to halve the loads and stores."""
    i: int64_t
    j: int64_t
    for i in range(0, width, 2):
        a: double = old[i]
        b: double = old[i + 1] if i + 1 < width else 0 if linear else -INFINITY
        first: p_double = m + i * width
        second: p_double = m + min(i + 1, width - 1) * width
        for j in range(width):
            both: double = _plus(
                _times(a, first[j], linear), _times(b, second[j], linear), linear, True
            )
            new[j] = _plus(new[j], both, linear, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _labelled_share(
    alpha: p_double, beta: p_double, labels: pointer[int32_t], width: int64_t, linear: bint
) -> double:
    part: double = 0 if linear else -INFINITY
    whole: double = part
    slot: int64_t
    for slot in range(width):
        joint: double = _times(alpha[slot], beta[slot], linear)
        whole = _plus(whole, joint, linear, False)
        if labels[slot]:
            part = _plus(part, joint, linear, False)
    return _share(part, whole, linear)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _window(data: cython.p_const_uchar, bit: int64_t, mask: uint64_t) -> int64_t:
    word: uint64_t = 0
    memcpy(address(word), data + (bit >> 3), 8)
    return word >> (bit & 7) & mask


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(leg: Leg, move: int64_t) -> int64_t:
    """A move's place in the dense tables, where strides come after single steps."""
    return leg.first_key + _window(leg.data, leg.bit + move * leg.pitch, leg.mask)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scramble(value: uint64_t) -> uint64_t:
    """SplitMix64 (Steele, Lea and Flood 2014): a random number for any counter."""
    value += cython.cast(uint64_t, 0x9E3779B97F4A7C15)
    value = (value ^ value >> 30) * cython.cast(uint64_t, 0xBF58476D1CE4E5B9)
    value = (value ^ value >> 27) * cython.cast(uint64_t, 0x94D049BB133111EB)
    return value ^ value >> 31


def _two_arrays(size: int64_t) -> tuple[Any, Any]:
    return np.empty(size), np.empty(size)


@cython.final
@cython.cclass
class Trellis:
    """One thread's workspace for one block at a time."""

    # The model, as in Tables and Layout.
    linear: bint
    best: bint
    letters: int64_t
    bits: int64_t
    order: int64_t
    windows: int64_t
    width: int64_t
    span: int64_t
    steps: int64_t[:, ::1]
    first_lane_step: int64_t
    clean_steps: int64_t[::1]
    entry_from: int32_t[::1]
    entry_to: int32_t[::1]
    weights: double[::1]
    dense: double[:, :, ::1]
    transposed: double[:, :, ::1]
    steady: double[:, ::1]
    labels: int32_t[::1]
    clean_labels: int32_t[:, ::1]
    # The arithmetic. A row that sinks below `floor` is multiplied by `lift`, which is exact.
    zero: double
    one: double
    floor: double
    lift: double
    lifts: int64_t
    dead_end = cython.declare(int64_t, visibility="readonly")
    # The sequence, as in Symbols and Blocks.
    data: cython.const[uint8_t][::1]
    unknown: int64_t[:, ::1]
    blocks: int64_t[:, ::1]
    forward_marks: double[::1]
    backward_marks: double[::1]
    scores: double[::1]
    # The block in hand.
    block: Block
    leg_memory: uint8_t[::1]
    legs: pointer[Leg]
    leg_count: int64_t
    last_row: int64_t
    last_width: int64_t
    alpha: double[::1]
    beta: double[::1]
    inner_alpha: double[::1]
    inner_beta: double[::1]
    options: double[::1]
    # The path in hand.
    slot = cython.declare(int64_t, visibility="public")
    label: int64_t
    run_start: int64_t
    runs: int64_t[:, ::1]
    run_count: int64_t
    stream: uint64_t
    patience: double
    tally: p_double

    def __init__(self, tables: Any, symbols: Any, blocks: Any) -> None:
        layout = tables.layout
        self.linear, self.best, self.span = tables.linear, tables.best, tables.span
        self.letters, self.bits, self.order = layout.letters, layout.bits, layout.order
        self.windows, self.width = layout.windows, layout.width
        self.steps, self.clean_steps = tables.steps, layout.clean_steps
        self.first_lane_step = tables.first_lane_step
        self.entry_from, self.entry_to = tables.entry_from, tables.entry_to
        self.weights, self.steady = tables.weights, tables.steady
        self.dense, self.transposed = tables.dense, tables.transposed
        self.labels, self.clean_labels = tables.labels, tables.clean_labels
        if self.linear:
            self.zero, self.one, self.floor, self.lift = 0, 1, ldexp(1, -256), ldexp(1, 512)
        else:
            self.zero, self.one, self.floor, self.lift = -INFINITY, 0, -4096, 4096
        self.dead_end = -1
        self.data, self.unknown, self.blocks = symbols.data, symbols.unknown, blocks.rows
        self.forward_marks, self.backward_marks = blocks.forward_marks, blocks.backward_marks
        self.scores = blocks.scores
        rows = blocks.longest + 2
        self.leg_memory = np.empty(rows * cython.sizeof(Leg), np.uint8)
        self.legs = cython.cast(pointer[Leg], address(self.leg_memory[0]))
        self.alpha, self.beta = _two_arrays(rows * self.width)
        self.inner_alpha, self.inner_beta = _two_arrays(rows * self.width if self.span else 1)
        self.options = np.empty(layout.widths.max())

    # Looking up moves

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _aim(self, leg: pointer[Leg], start: int64_t, moves: int64_t, span: int64_t) -> cython.void:
        leg.start, leg.moves, leg.span, leg.data = start, moves, span, address(self.data[0])
        leg.bit, leg.pitch = (start - self.order) * self.bits, span * self.bits
        leg.mask = (cython.cast(uint64_t, 1) << (self.order + span) * self.bits) - 1
        leg.first_key = self.clean_steps.shape[0] if span > 1 else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(self, leg: Leg, move: int64_t) -> pointer[Step]:
        step: int64_t = leg.step
        if step < 0:
            step = self.clean_steps[_key(leg, move)]
        return cython.cast(pointer[Step], address(self.steps[step, 0]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _first_run(self, position: int64_t) -> int64_t:
        """The first run of unknown symbols that ends after this position's context starts."""
        low: int64_t = 0
        high: int64_t = self.unknown.shape[0]
        while low < high:
            middle: int64_t = (low + high) // 2
            if self.unknown[middle, 1] + self.order <= position:
                low = middle + 1
            else:
                high = middle
        return low

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _odd_step(self, position: int64_t, run: int64_t) -> int64_t:
        """The number of a step near an unknown symbol or an end of the segment."""
        context: int64_t = 0
        symbol: int64_t = 0
        by_lane: bint = False
        place: int64_t
        for place in range(position - self.order, position + 1):
            context = (symbol * self.windows + context) // (self.letters + 1)
            while run < self.unknown.shape[0] and self.unknown[run, 1] <= place:
                run += 1
            if place == self.block.closing:
                symbol = self.letters + 1
            elif place < self.block.opening:
                symbol = self.letters
            elif run < self.unknown.shape[0] and self.unknown[run, 0] <= place:
                symbol, by_lane = self.letters, True
            else:
                symbol = _window(address(self.data[0]), place * self.bits, (1 << self.bits) - 1)
        if position == self.block.opening:
            context = self.windows
        # A path cannot change over to lanes until its context is whole, so it may start on them.
        whole: int64_t = min(self.block.opening + self.order, self.block.closing)
        if position < whole and run < self.unknown.shape[0]:
            by_lane |= self.unknown[run, 0] < whole
        return symbol * (self.windows + 1) + context + by_lane * self.first_lane_step

    # Planning a block

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_leg(self, start: int64_t, moves: int64_t, span: int64_t, step: int64_t) -> int64_t:
        leg: pointer[Leg] = self.legs + self.leg_count
        self._aim(leg, start, moves, span)
        leg.step, leg.row = step, self.last_row
        leg.dense = step < 0 and self.span > 0
        leg.width = self.width if step < 0 else self.steps[step, 2]
        self.last_width = self.width if step < 0 else self.steps[step, 3]
        self.last_row += moves * leg.width
        self.leg_count += 1
        return start + moves * span

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _take(self, index: int64_t) -> cython.void:
        self.block = cython.cast(pointer[Block], address(self.blocks[index, 0]))[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _plan(self, index: int64_t, strides: bint) -> cython.void:
        """Cover a block with legs. The step to End stands at the position after the last symbol."""
        self._take(index)
        self.leg_count = self.last_row = 0
        position: int64_t = self.block.start
        run: int64_t = self._first_run(position)
        while position < self.block.end + (self.block.end == self.block.closing):
            while run < self.unknown.shape[0] and self.unknown[run, 1] + self.order <= position:
                run += 1
            clean: int64_t = self.block.end - position
            if run < self.unknown.shape[0]:
                clean = min(clean, self.unknown[run, 0] - position)
            if clean <= 0 or position < self.block.opening + max(self.order, 1):
                position = self._add_leg(position, 1, 1, self._odd_step(position, run))
            elif strides and 1 < self.span <= clean:
                position = self._add_leg(position, clean // self.span, self.span, -1)
            else:
                position = self._add_leg(position, clean, 1, -1)
        if self.last_row + self.last_width > self.alpha.shape[0]:
            with cython.gil:
                self.alpha, self.beta = _two_arrays(2 * (self.last_row + self.last_width))

    def entry_widths(self, widths: int64_t[::1]) -> None:
        """Note how many slots each block that continues a segment starts with."""
        index: int64_t
        for index in range(widths.shape[0]):
            self._take(index)
            start: int64_t = self.block.start
            if start > self.block.opening:
                widths[index] = self.steps[self._odd_step(start, self._first_run(start)), 2]

    # The recurrence

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _rescale(self, row: p_double, width: int64_t, position: int64_t) -> cython.void:
        peak: double = self.zero
        slot: int64_t
        for slot in range(width):
            if row[slot] >= self.floor:
                return
            peak = max(peak, row[slot])
        if peak == self.zero and self.dead_end < 0:
            self.dead_end = position
        while self.zero < peak < self.floor:
            peak = _times(peak, self.lift, self.linear)
            for slot in range(width):
                row[slot] = _times(row[slot], self.lift, self.linear)
            self.lifts += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _advance_pair(self, leg: Leg, rows: p_double, forward: bint, linear: bint) -> cython.void:
        """`_advance` for two live states, which then stay in registers."""
        table: p_double = address(self.dense[0, 0, 0])
        heading: int64_t = 1 if forward else -1
        move: int64_t = 0 if forward else leg.moves - 1
        row: p_double = rows if forward else rows + 2 * leg.moves
        floor: double = self.floor
        a: double = row[0]
        b: double = row[1]
        while 0 <= move < leg.moves:
            m: p_double = table + 4 * _key(leg, move)
            a, b = (
                _plus(_times(a, m[0], linear), _times(b, m[1 + forward], linear), linear, True),
                _plus(_times(a, m[2 - forward], linear), _times(b, m[3], linear), linear, True),
            )
            row += 2 * heading
            row[0], row[1] = a, b
            if max(a, b) < floor:
                self._rescale(row, 2, leg.start + move * leg.span)
                a, b = row[0], row[1]
            move += heading

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _advance(self, leg: Leg, rows: p_double, forward: bint) -> cython.void:
        """Fill the rows of a leg from its first one, or backward from the one after its last."""
        linear: bint = self.linear
        best: bint = self.best
        if leg.dense and leg.width == 2:
            # Constant arguments let the compiler make a loop for each case.
            if forward and linear:
                self._advance_pair(leg, rows, True, True)
            elif forward:
                self._advance_pair(leg, rows, True, False)
            elif linear:
                self._advance_pair(leg, rows, False, True)
            else:
                self._advance_pair(leg, rows, False, False)
            return
        table: p_double = address((self.dense if forward else self.transposed)[0, 0, 0])
        tails: pointer[int32_t] = address((self.entry_from if forward else self.entry_to)[0])
        heads: pointer[int32_t] = address((self.entry_to if forward else self.entry_from)[0])
        done: int64_t
        i: int64_t
        j: int64_t
        for done in range(leg.moves):
            move: int64_t = done if forward else leg.moves - 1 - done
            old: p_double = rows + (move + (not forward)) * leg.width
            new: p_double = rows + (move + forward) * leg.width
            width: int64_t = leg.width
            if forward and leg.step >= 0:
                width = self._step(leg, move).after
            for j in range(width):
                new[j] = self.zero
            if leg.dense:
                m: p_double = table + _key(leg, move) * width * width
                if linear:
                    _multiply(old, m, new, width, True)
                else:
                    _multiply(old, m, new, width, False)
            else:
                step: pointer[Step] = self._step(leg, move)
                for i in range(step.first, step.last):
                    value: double = _times(old[tails[i]], self.weights[i], linear)
                    new[heads[i]] = _plus(new[heads[i]], value, linear, best)
            self._rescale(new, width, leg.start + move * leg.span)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _begin(self, row: p_double, width: int64_t, mark: p_double, at_edge: bint) -> cython.void:
        slot: int64_t
        for slot in range(width):
            row[slot] = (self.zero if slot else self.one) if at_edge else mark[slot]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _forward(self) -> cython.void:
        alpha: p_double = address(self.alpha[0])
        mark: p_double = address(self.forward_marks[self.block.mark])
        self._begin(alpha, self.legs[0].width, mark, self.block.start == self.block.opening)
        index: int64_t
        for index in range(self.leg_count):
            self._advance(self.legs[index], alpha + self.legs[index].row, True)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _next_mark(self) -> int64_t:
        return self.block.mark + (
            self.legs[0].width if self.block.start > self.block.opening else 0
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _backward(self) -> cython.void:
        beta: p_double = address(self.beta[0])
        mark: p_double = address(self.backward_marks[self._next_mark()])
        self._begin(
            beta + self.last_row, self.last_width, mark, self.block.end == self.block.closing
        )
        index: int64_t
        for index in range(self.leg_count - 1, -1, -1):
            self._advance(self.legs[index], beta + self.legs[index].row, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _look_inside(self, leg: Leg, first: int64_t, last: int64_t) -> Leg:
        """Some strides of a leg as single steps, with their backward rows in `inner_beta`."""
        after: p_double = address(self.beta[leg.row + last * leg.width])
        self._aim(address(leg), leg.start + first * leg.span, (last - first) * leg.span, 1)
        self._begin(address(self.inner_beta[leg.moves * leg.width]), leg.width, after, False)
        self._advance(leg, address(self.inner_beta[0]), False)
        return leg

    def sweep_forward(self, first: int64_t, last: int64_t, strides: bint) -> None:
        """Leave a mark at the end of each block that its segment goes on from."""
        index: int64_t
        with cython.nogil:
            for index in range(first, last):
                self._take(index)
                if self.block.end < self.block.closing or not strides:
                    self._plan(index, strides)
                    self._forward()
                if self.block.end < self.block.closing:
                    mark: p_double = address(self.forward_marks[self._next_mark()])
                    memcpy(mark, address(self.alpha[self.last_row]), 8 * self.last_width)

    def sweep_backward(self, first: int64_t, last: int64_t) -> None:
        """Leave a mark at the start of each block, and its part of the segment's log score."""
        log_lift: double = log(self.lift) if self.linear else self.lift
        index: int64_t
        with cython.nogil:
            for index in range(last - 1, first - 1, -1):
                self._plan(index, True)
                self.lifts = 0
                self._backward()
                self.scores[index] = -self.lifts * log_lift
                if self.block.start == self.block.opening:
                    self.scores[index] += log(self.beta[0]) if self.linear else self.beta[0]
                else:
                    mark: p_double = address(self.backward_marks[self.block.mark])
                    memcpy(mark, address(self.beta[0]), 8 * self.legs[0].width)

    # Posteriors

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh_steps(self, leg: Leg, alpha: p_double, beta: p_double, out: p_double) -> cython.void:
        move: int64_t
        labels: pointer[int32_t] = address(self.clean_labels[0, 0])
        if leg.dense and leg.width == 2:
            for move in range(leg.moves):
                row: int64_t = 2 * move + 2
                out[move] = _labelled_share(
                    alpha + row, beta + row, labels + 2 * _key(leg, move), 2, True
                )
            return
        for move in range(leg.moves):
            step: pointer[Step] = self._step(leg, move)
            row, labels = (move + 1) * leg.width, address(self.labels[step.labels])
            out[move] = _labelled_share(alpha + row, beta + row, labels, step.after, self.linear)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_quiet(self, leg: Leg, move: int64_t, width: int64_t, negligible: double) -> bint:
        """Whether all paths but a negligible share pass a stride steadily, with the label 0."""
        key: int64_t = _key(leg, move)
        m: p_double = address(self.dense[key, 0, 0])
        before: p_double = address(self.alpha[leg.row + move * width])
        after: p_double = address(self.beta[leg.row + (move + 1) * width])
        labels: pointer[int32_t] = address(
            self.clean_labels[_key(leg, move) & (leg.first_key - 1), 0]
        )
        quiet: double = 0
        whole: double = 0
        i: int64_t
        j: int64_t
        for i in range(width):
            if not labels[i]:
                quiet += before[i] * self.steady[key, i] * after[i]
            for j in range(width):
                whole += before[i] * m[i * width + j] * after[j]
        return whole - quiet < negligible * whole

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh_strides(self, leg: Leg, out: p_double, negligible: double) -> cython.void:
        """Leave `out` at zero along quiet strides, and take the others one symbol at a time."""
        alpha: p_double = address(self.inner_alpha[0])
        first: int64_t = 0
        move: int64_t
        for move in range(leg.moves + 1):
            if move < leg.moves and not (
                self._is_quiet(leg, move, 2, negligible)
                if leg.width == 2
                else self._is_quiet(leg, move, leg.width, negligible)
            ):
                continue
            if first < move:
                singles: Leg = self._look_inside(leg, first, move)
                self._begin(
                    alpha, leg.width, address(self.alpha[leg.row + first * leg.width]), False
                )
                self._advance(singles, alpha, True)
                self._weigh_steps(
                    singles, alpha, address(self.inner_beta[0]), out + first * leg.span
                )
            first = move + 1

    def posterior(
        self, chosen: int64_t[::1], probabilities: double[::1], negligible: double
    ) -> None:
        """For each symbol of the chosen blocks, the probability of a state whose label is not 0.

        `probabilities` starts as zeros, and one that is below `negligible` may be left so.
        """
        out: p_double = address(probabilities[0])
        index: int64_t
        number: int64_t
        with cython.nogil:
            for index in range(chosen.shape[0]):
                self._plan(chosen[index], negligible > 0)
                self._forward()
                self._backward()
                for number in range(self.leg_count - (self.block.end == self.block.closing)):
                    leg: Leg = self.legs[number]
                    if leg.span > 1:
                        self._weigh_strides(leg, out, negligible)
                    else:
                        alpha: p_double = address(self.alpha[leg.row])
                        self._weigh_steps(leg, alpha, address(self.beta[leg.row]), out)
                    out += leg.moves * leg.span

    # Expected counts

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _count_dense(self, leg: Leg, width: int64_t) -> cython.void:
        move: int64_t
        i: int64_t
        j: int64_t
        for move in range(leg.moves):
            cell: int64_t = _key(leg, move) * width * width
            m: p_double = address(self.dense[0, 0, 0]) + cell
            tally: p_double = self.tally + self.weights.shape[0] + cell
            before: p_double = address(self.alpha[leg.row + move * width])
            after: p_double = address(self.beta[leg.row + (move + 1) * width])
            whole: double = 0
            for j in range(width):
                self.options[j] = 0
            for i in range(width):
                for j in range(width):
                    self.options[j] += before[i] * m[i * width + j]
            for j in range(width):
                whole += self.options[j] * after[j]
            whole = 1 / whole
            for i in range(width):
                share: double = before[i] * whole
                for j in range(width):
                    tally[i * width + j] += share * m[i * width + j] * after[j]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _through(self, entry: int64_t, row: int64_t, width: int64_t) -> double:
        """The weight of all paths that use a sparse entry."""
        before: double = self.alpha[row + self.entry_from[entry]]
        after: double = self.beta[row + width + self.entry_to[entry]]
        return _times(_times(before, self.weights[entry], self.linear), after, self.linear)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _count_sparse(self, leg: Leg) -> cython.void:
        move: int64_t
        entry: int64_t
        for move in range(leg.moves):
            step: pointer[Step] = self._step(leg, move)
            row: int64_t = leg.row + move * leg.width
            whole: double = self.zero
            for entry in range(step.first, step.last):
                whole = _plus(whole, self._through(entry, row, leg.width), self.linear, False)
            for entry in range(step.first, step.last):
                self.tally[entry] += _share(
                    self._through(entry, row, leg.width), whole, self.linear
                )

    def count(self, first: int64_t, last: int64_t, tally: double[::1]) -> None:
        """Add the expected uses of each sparse entry, and then each dense cell, to the tally."""
        self.tally = address(tally[0])
        index: int64_t
        number: int64_t
        with cython.nogil:
            for index in range(first, last):
                self._plan(index, True)
                self._forward()
                self._backward()
                for number in range(self.leg_count):
                    leg: Leg = self.legs[number]
                    if not leg.dense:
                        self._count_sparse(leg)
                    elif leg.width == 2:
                        self._count_dense(leg, 2)
                    else:
                        self._count_dense(leg, leg.width)

    # Paths, best or sampled

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _random(self, position: int64_t, draw: int64_t) -> double:
        counter: uint64_t = _scramble(2 * (position - self.block.opening) + draw)
        return ldexp(_scramble(self.stream ^ counter) >> 11, -53)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _stays(self, staying: double, whole: double) -> bint:
        """Whether the path keeps its slot. Ties stay, so strides and single steps agree.

        A sampled path spends one random number, its patience, on a whole stay.
        """
        if self.best:
            return staying >= whole
        chance: double = _share(staying, whole, self.linear)
        if self.patience >= chance:
            return False
        self.patience /= chance
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _draw(self, width: int64_t, position: int64_t) -> cython.void:
        """Let a sampled path stay or move, by the weights in `options`."""
        options: p_double = address(self.options[0])
        staying: double = options[self.slot]
        options[self.slot] = self.zero
        moving: double = self.zero
        slot: int64_t
        for slot in range(width):
            moving = _plus(moving, options[slot], self.linear, False)
        if self._stays(staying, _plus(staying, moving, self.linear, False)):
            return
        remaining: double = self._random(position, 1)
        for slot in range(width):
            if options[slot] > self.zero and remaining >= 0:
                self.slot = slot
                remaining -= _share(options[slot], moving, self.linear)
        self.patience = self._random(position + 1, 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _relabel(self, label: int64_t, position: int64_t) -> cython.void:
        if label != self.label:
            if self.label >= 0 and position > self.run_start:
                run: pointer[int64_t] = address(self.runs[self.run_count, 0])
                run[0], run[1] = self.run_start, position
                run[2], run[3] = self.label, self.block.segment
                self.run_count += 1
            self.label, self.run_start = label, position

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _choose(self, width: int64_t, position: int64_t) -> cython.void:
        if not self.best:
            self._draw(width, position)
            return
        chosen: int64_t = self.slot
        top: double = self.options[chosen]
        slot: int64_t
        for slot in range(width):
            chosen = slot if self.options[slot] > top else chosen
            top = max(top, self.options[slot])
        self.slot = chosen

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk_dense(self, leg: Leg, rows: p_double, width: int64_t) -> cython.void:
        position: int64_t
        slot: int64_t
        for position in range(leg.start, leg.start + leg.moves):
            rows += width
            key: int64_t = _key(leg, position - leg.start)
            cell: int64_t = (key * width + self.slot) * width
            m: p_double = address(self.dense[0, 0, 0]) + cell
            for slot in range(width):
                self.options[slot] = _times(m[slot], rows[slot], self.linear)
            self._choose(width, position)
            self._relabel(self.clean_labels[key, self.slot], position)
            if self.tally:
                self.tally[self.weights.shape[0] + cell + self.slot] += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk_sparse(self, leg: Leg, rows: p_double) -> cython.void:
        move: int64_t
        entry: int64_t
        slot: int64_t
        for move in range(leg.moves):
            rows += leg.width
            position: int64_t = leg.start + move
            step: pointer[Step] = self._step(leg, move)
            for slot in range(step.after):
                self.options[slot] = self.zero
            first: int64_t = step.first
            while first < step.last and self.entry_from[first] < self.slot:
                first += 1
            last: int64_t = first
            while last < step.last and self.entry_from[last] == self.slot:
                slot = self.entry_to[last]
                self.options[slot] = _times(self.weights[last], rows[slot], self.linear)
                last += 1
            self.slot = self.slot if self.slot < step.after else 0
            self._choose(step.after, position)
            ended: bint = position == self.block.closing
            self._relabel(-1 if ended else self.labels[step.labels + self.slot], position)
            if self.tally:
                for entry in range(first, last):
                    self.tally[entry] += self.entry_to[entry] == self.slot

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk(self, leg: Leg, rows: p_double) -> cython.void:
        if not leg.dense:
            self._walk_sparse(leg, rows)
        elif leg.span > 1:
            self._walk_strides(leg, rows)
        elif leg.width == 2:
            self._walk_dense(leg, rows, 2)
        else:
            self._walk_dense(leg, rows, leg.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk_strides(self, leg: Leg, rows: p_double) -> cython.void:
        """Pass over steady strides, and take the others again one symbol at a time."""
        linear: bint = self.linear
        move: int64_t = 0
        while move < leg.moves:
            steady: p_double = address(self.steady[0, self.slot])
            row: p_double = rows + move * leg.width + self.slot
            while move < leg.moves and self._stays(
                _times(steady[_key(leg, move) * leg.width], row[leg.width], linear), row[0]
            ):
                row += leg.width
                move += 1
            if move < leg.moves:
                singles: Leg = self._look_inside(leg, move, move + 1)
                if leg.width == 2:
                    self._walk_dense(singles, address(self.inner_beta[0]), 2)
                else:
                    self._walk(singles, address(self.inner_beta[0]))
                move += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_steady(self, index: int64_t) -> bint:
        """Whether the best path passes a whole block unchanged, which its marks can tell."""
        if not self.best or self.tally or self.block.end == self.block.closing:
            return False
        score: double = 0
        other: double = 0
        number: int64_t
        move: int64_t
        for number in range(self.leg_count):
            leg: Leg = self.legs[number]
            if not leg.dense:
                return False
            for move in range(leg.moves):
                # Two sums in turn, so that each addition need not wait for the last.
                score, other = other, score + self.steady[_key(leg, move), self.slot]
        score += other + self.backward_marks[self._next_mark() + self.slot]
        return score == self.backward_marks[self.block.mark + self.slot] + self.scores[index]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _label_on_entry(self) -> int64_t:
        """The label of the symbol before a block that continues a segment."""
        position: int64_t = self.block.start - 1
        step: int64_t = self._odd_step(position, self._first_run(position))
        return self.labels[self.steps[step, 4] + self.slot]

    def guess_slot(self, index: int64_t) -> None:
        """Put the path in any slot from which it can go on at the start of a block."""
        self._plan(index, True)
        mark: p_double = address(self.backward_marks[self.block.mark])
        slot: int64_t
        self.slot = 0
        for slot in range(self.legs[0].width if self.block.start > self.block.opening else 0):
            self.slot = slot if mark[slot] > mark[self.slot] else self.slot

    def trace(
        self, first: int64_t, last: int64_t, seeds: uint64_t[:, ::1], tally: double[::1]
    ) -> Any:
        """Follow the path from `slot` through some blocks: rows of (start, end, label, segment).

        A segment's row of `seeds` seeds its sampling. A tally that is not empty gains the entries
        and cells that the path uses.
        """
        self.runs, self.run_count, self.label = np.empty((0, 4), np.int64), 0, -1
        self.tally = address(tally[0]) if tally.shape[0] else cython.NULL
        index: int64_t
        number: int64_t
        with cython.nogil:
            for index in range(first, last):
                self._plan(index, not self.tally)
                needed: int64_t = self.run_count + self.block.end - self.block.start + 2
                if needed > self.runs.shape[0]:
                    with cython.gil:
                        runs = np.empty((16 * needed, 4), np.int64)
                        runs[: self.run_count] = self.runs[: self.run_count]
                        self.runs = runs
                if self.block.start == self.block.opening:
                    self.slot = 0
                elif index == first:
                    self._relabel(self._label_on_entry(), self.block.start)
                is_calm: bint = self.run_count <= 4 * (index - first + 1)
                if is_calm and self._is_steady(index):
                    continue
                self._backward()
                self.stream = 0
                for number in range(seeds.shape[1]):
                    self.stream = _scramble(self.stream ^ seeds[self.block.segment, number])
                self.patience = self._random(self.block.start, 0)
                for number in range(self.leg_count):
                    self._walk(self.legs[number], address(self.beta[self.legs[number].row]))
            self._relabel(-1, self.block.end)
        return np.asarray(self.runs)[: self.run_count]
