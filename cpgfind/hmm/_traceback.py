# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The kernel that follows a path, the best or a sampled one, through the backward rows.

From its present slot, each option for the next weighs the move there times beta after it. The best
path takes the heaviest, and a sampled path draws one by weight. So the traceback runs from left to
right and needs no stored pointers.
"""

from typing import Any

import cython
import numpy as np
from cython import address, bint, double, p_double, pointer
from cython.cimports.cpgfind.hmm._recurrence import (
    Block,
    Leg,
    Step,
    Steps,
    Trellis,
    fill_backward,
    key_of,
    look_inside,
    plus,
    share,
    step_at,
    step_of,
    take_block,
    times,
)
from cython.cimports.libc.math import ldexp
from cython.cimports.libc.stdint import int64_t, uint64_t

Run = cython.struct(start=int64_t, end=int64_t, label=int64_t, segment=int64_t)
_NO_LABEL = cython.declare(int64_t, -1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scramble(value: uint64_t) -> uint64_t:
    """SplitMix64 (Steele, Lea and Flood 2014): a random number for any counter."""
    value += cython.cast(uint64_t, 0x9E3779B97F4A7C15)
    value = (value ^ value >> 30) * cython.cast(uint64_t, 0xBF58476D1CE4E5B9)
    value = (value ^ value >> 27) * cython.cast(uint64_t, 0x94D049BB133111EB)
    return value ^ value >> 31


@cython.final
@cython.cclass
class Path:
    """Where a path stands, and the runs of one label that it has left behind."""

    trellis: Trellis
    steps: Steps
    slot = cython.declare(int64_t, visibility="public")
    options: double[::1]
    label: int64_t
    run_start: int64_t
    runs: int64_t[:, ::1]
    run_count: int64_t
    tally: p_double
    # For sampling: the segment's seed, and the random number that decides when a stay ends.
    seed: uint64_t
    uniform: double

    def __init__(self, trellis: Trellis, widest: int64_t) -> None:
        self.trellis, self.steps, self.options = trellis, trellis.steps, np.empty(widest)

    def guess_slot(self, index: int64_t) -> None:
        """Stand in any slot from which the path can go on at the start of a block."""
        take_block(self.trellis, index, True)
        block: Block = self.trellis.plan.block
        beta: p_double = address(self.trellis.backward_checkpoints[block.checkpoint])
        slot: int64_t
        self.slot = 0
        for slot in range(self.trellis.plan.next_checkpoint - block.checkpoint):
            self.slot = slot if beta[slot] > beta[self.slot] else self.slot

    def follow(
        self, first: int64_t, end: int64_t, seeds: uint64_t[:, ::1], tally: double[::1]
    ) -> Any:
        """Go on from `slot` through some blocks. Returns rows of (start, end, label, segment).

        A segment's row of `seeds` seeds its sampling. A tally that is not empty gains the entries
        and cells that the path uses.
        """
        self.runs, self.run_count, self.label = np.empty((0, 4), np.int64), 0, _NO_LABEL
        self.tally = address(tally[0]) if tally.shape[0] else cython.NULL
        index: int64_t
        number: int64_t
        with cython.nogil:
            for index in range(first, end):
                take_block(self.trellis, index, not self.tally)
                block: Block = self.trellis.plan.block
                self._make_room(block.end - block.start + 2)
                if block.start == block.segment_start:
                    self.slot = 0
                elif index == first:
                    before: pointer[Step] = step_at(self.trellis.plan, block.start - 1)
                    self._relabel(self.steps.labels[before.first_label + self.slot], block.start)
                # The test for a steady block pays only on a path that seldom changes.
                if self.run_count <= 4 * (index - first + 1) and self._is_steady(index):
                    continue
                fill_backward(self.trellis)
                if self.trellis.dead_end >= 0:
                    break
                self.seed = 0
                for number in range(seeds.shape[1]):
                    self.seed = _scramble(self.seed ^ seeds[block.segment, number])
                self.uniform = self._random(block.start, 0)
                for number in range(self.trellis.plan.leg_count):
                    self._walk(self.trellis.plan.legs[number])
            self._relabel(_NO_LABEL, self.trellis.plan.block.end)
        return np.asarray(self.runs)[: self.run_count]

    # Runs

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _make_room(self, more: int64_t) -> cython.void:
        if self.run_count + more > self.runs.shape[0]:
            with cython.gil:
                runs = np.empty((2 * (self.run_count + more), 4), np.int64)
                runs[: self.run_count] = self.runs[: self.run_count]
                self.runs = runs

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _relabel(self, label: int64_t, position: int64_t) -> cython.void:
        if label != self.label:
            if self.label != _NO_LABEL and position > self.run_start:
                run: pointer[Run] = cython.cast(pointer[Run], address(self.runs[self.run_count, 0]))
                run.start, run.end = self.run_start, position
                run.label, run.segment = self.label, self.trellis.plan.block.segment
                self.run_count += 1
            self.label, self.run_start = label, position

    # Choosing the next slot

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _random(self, position: int64_t, draw: int64_t) -> double:
        """One of the two numbers in [0, 1) that belong to a position, whatever thread asks."""
        counter: uint64_t = 2 * (position - self.trellis.plan.block.segment_start) + draw
        return ldexp(_scramble(self.seed ^ _scramble(counter)) >> 11, -53)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _stays(self, staying: double, whole: double) -> bint:
        """Whether the path keeps its slot. Ties stay, so that strides and single steps agree.

        A sampled path stays if its random number is below the chance of staying. Divided by that
        chance the number is uniform again, so one serves for a whole stay.
        """
        if self.steps.best:
            return staying >= whole
        chance: double = share(staying, whole, self.steps.linear)
        if self.uniform >= chance:
            return False
        self.uniform /= chance
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _draw(self, width: int64_t, position: int64_t) -> cython.void:
        linear: bint = self.steps.linear
        options: p_double = address(self.options[0])
        staying: double = options[self.slot]
        options[self.slot] = self.steps.zero
        moving: double = self.steps.zero
        slot: int64_t
        for slot in range(width):
            moving = plus(moving, options[slot], linear, False)
        if self._stays(staying, plus(staying, moving, linear, False)):
            return
        remaining: double = self._random(position, 1)
        for slot in range(width):
            if options[slot] > self.steps.zero and remaining >= 0:
                self.slot = slot
                remaining -= share(options[slot], moving, linear)
        self.uniform = self._random(position + 1, 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _choose(self, width: int64_t, position: int64_t) -> cython.void:
        """Move to one of `options`."""
        if not self.steps.best:
            self._draw(width, position)
            return
        chosen: int64_t = self.slot
        top: double = self.options[chosen]
        slot: int64_t
        for slot in range(width):
            chosen = slot if self.options[slot] > top else chosen
            top = max(top, self.options[slot])
        self.slot = chosen

    # Walking along a leg

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk(self, leg: Leg) -> cython.void:
        beta: p_double = address(self.trellis.beta[leg.row])
        if not leg.dense:
            self._walk_sparse(leg, beta)
        elif leg.width == 2:
            self._walk_dense(leg, 2, beta)
        elif leg.width == 3:
            self._walk_dense(leg, 3, beta)
        else:
            self._walk_dense(leg, leg.width, beta)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk_dense(self, leg: Leg, width: int64_t, beta: p_double) -> cython.void:
        """Pass over steady strides, and take the others again a symbol at a time."""
        if leg.span == 1:
            self._walk_steps(leg, width, beta)
            return
        linear: bint = self.steps.linear
        move: int64_t = 0
        while move < leg.moves:
            steady: p_double = address(self.steps.steady[self.slot])
            here: p_double = beta + move * width + self.slot
            while move < leg.moves and self._stays(
                times(steady[key_of(leg, move) * width], here[width], linear), here[0]
            ):
                here += width
                move += 1
            if move < leg.moves:
                singles: Leg = look_inside(self.trellis, leg, move, move + 1, False)
                self._walk_steps(singles, width, address(self.trellis.inner_beta[0]))
                move += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk_steps(self, leg: Leg, width: int64_t, beta: p_double) -> cython.void:
        move: int64_t
        slot: int64_t
        for move in range(leg.moves):
            beta += width
            key: int64_t = key_of(leg, move)
            first_cell: int64_t = (key * width + self.slot) * width
            leaving: p_double = address(self.steps.dense[first_cell])
            for slot in range(width):
                self.options[slot] = times(leaving[slot], beta[slot], self.steps.linear)
            self._choose(width, leg.start + move)
            self._relabel(self.steps.clean_labels[key * width + self.slot], leg.start + move)
            if self.tally:
                self.tally[self.steps.weights.shape[0] + first_cell + self.slot] += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk_sparse(self, leg: Leg, beta: p_double) -> cython.void:
        move: int64_t
        entry: int64_t
        slot: int64_t
        for move in range(leg.moves):
            beta += leg.width
            position: int64_t = leg.start + move
            step: pointer[Step] = step_of(self.steps, leg, move)
            for slot in range(step.width_after):
                self.options[slot] = self.steps.zero
            # A step's entries are sorted by the slot that they leave.
            first: int64_t = step.first_entry
            while first < step.end_entry and self.steps.entry_from[first] < self.slot:
                first += 1
            end: int64_t = first
            while end < step.end_entry and self.steps.entry_from[end] == self.slot:
                slot = self.steps.entry_to[end]
                self.options[slot] = times(leg.weights[end], beta[slot], self.steps.linear)
                end += 1
            self.slot = self.slot if self.slot < step.width_after else 0
            self._choose(step.width_after, position)
            if position == self.trellis.plan.block.segment_end:
                self._relabel(_NO_LABEL, position)
            else:
                self._relabel(self.steps.labels[step.first_label + self.slot], position)
            if self.tally:
                for entry in range(first, end):
                    self.tally[entry] += self.steps.entry_to[entry] == self.slot

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_steady(self, index: int64_t) -> bint:
        """Whether staying put through a whole block scores as well as its checkpoints promise."""
        block: Block = self.trellis.plan.block
        if not self.steps.best or self.tally or block.end == block.segment_end:
            return False
        steady: p_double = address(self.steps.steady[0]) + self.slot
        score: double = 0
        other: double = 0
        number: int64_t
        move: int64_t
        for number in range(self.trellis.plan.leg_count):
            leg: Leg = self.trellis.plan.legs[number]
            if not leg.dense:
                return False
            for move in range(leg.moves):
                # Two sums in turn, so that each addition need not wait for the last.
                score, other = other, score + steady[key_of(leg, move) * leg.width]
        beta: p_double = address(self.trellis.backward_checkpoints[self.slot])
        score += other + beta[self.trellis.plan.next_checkpoint]
        return score == beta[block.checkpoint] + self.trellis.scores[index]
