# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The kernels that read the trellis: its cells, or the posterior, which is alpha times beta."""

from typing import Any

import cython
import numpy as np
from cython import address, bint, double, p_double, pointer
from cython.cimports.cpgfind.hmm._recurrence import (
    Leg,
    Step,
    Steps,
    Trellis,
    fill_backward,
    fill_forward,
    key_of,
    look_inside,
    plus,
    share,
    step_of,
    take_block,
    times,
)
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t, int64_t


def cells(trellis: Trellis, index: int64_t) -> Any:
    """The position, label, alpha and beta of each cell of a block. Spare cells have the label 0."""
    take_block(trellis, index, False)
    fill_forward(trellis)
    fill_backward(trellis)
    count: int64_t = trellis.plan.last_row + trellis.plan.last_width
    places: int64_t[:, ::1] = np.zeros((2, count), np.int64)
    number: int64_t
    move: int64_t
    slot: int64_t
    for number in range(trellis.plan.leg_count):
        leg: Leg = trellis.plan.legs[number]
        for move in range(leg.moves):
            step: pointer[Step] = step_of(trellis.steps, leg, move)
            row: int64_t = leg.row + (move + 1) * leg.width
            for slot in range(step.width_after):
                places[0, row + slot] = leg.start + move
                places[1, row + slot] = trellis.steps.labels[step.first_label + slot]
    return *np.asarray(places), np.array(trellis.alpha[:count]), np.array(trellis.beta[:count])


def posterior(
    trellis: Trellis, chosen: int64_t[::1], probabilities: double[::1], negligible: double
) -> None:
    """For each symbol of the chosen blocks, the probability of a state whose label is not 0.

    `probabilities` starts as zeros, and one that is below `negligible` may be left so.
    """
    out: p_double = address(probabilities[0])
    index: int64_t
    number: int64_t
    with cython.nogil:
        for index in range(chosen.shape[0]):
            take_block(trellis, chosen[index], negligible > 0)
            fill_forward(trellis)
            fill_backward(trellis)
            reaches_end: bint = trellis.plan.block.end == trellis.plan.block.segment_end
            for number in range(trellis.plan.leg_count - reaches_end):
                leg: Leg = trellis.plan.legs[number]
                if not leg.dense:
                    _weigh_sparse(trellis, leg, out)
                elif leg.width == 2:
                    _weigh_dense(trellis, leg, 2, out, negligible)
                elif leg.width == 3:
                    _weigh_dense(trellis, leg, 3, out, negligible)
                else:
                    _weigh_dense(trellis, leg, leg.width, out, negligible)
                out += leg.moves * leg.span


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
        joint: double = times(alpha[slot], beta[slot], linear)
        whole = plus(whole, joint, linear, False)
        if labels[slot]:
            part = plus(part, joint, linear, False)
    return share(part, whole, linear)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _weigh_sparse(trellis: Trellis, leg: Leg, out: p_double) -> cython.void:
    move: int64_t
    for move in range(leg.moves):
        step: pointer[Step] = step_of(trellis.steps, leg, move)
        row: int64_t = leg.row + (move + 1) * leg.width
        out[move] = _labelled_share(
            address(trellis.alpha[row]),
            address(trellis.beta[row]),
            address(trellis.steps.labels[step.first_label]),
            step.width_after,
            trellis.steps.linear,
        )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _weigh_steps(
    steps: Steps, leg: Leg, width: int64_t, alpha: p_double, beta: p_double, out: p_double
) -> cython.void:
    move: int64_t
    for move in range(leg.moves):
        row: int64_t = (move + 1) * width
        labels: pointer[int32_t] = address(steps.clean_labels[key_of(leg, move) * width])
        out[move] = _labelled_share(alpha + row, beta + row, labels, width, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_negligible(
    trellis: Trellis, leg: Leg, width: int64_t, move: int64_t, negligible: double
) -> bint:
    """Whether nearly all paths pass a stride steadily with the label 0, so none of it counts."""
    key: int64_t = key_of(leg, move)
    first_step: int64_t = key & (leg.first_key - 1)
    matrix: p_double = address(trellis.steps.dense[key * width * width])
    steady: p_double = address(trellis.steps.steady[key * width])
    labels: pointer[int32_t] = address(trellis.steps.clean_labels[first_step * width])
    before: p_double = address(trellis.alpha[leg.row + move * width])
    after: p_double = address(trellis.beta[leg.row + (move + 1) * width])
    unlabelled: double = 0
    whole: double = 0
    i: int64_t
    j: int64_t
    for i in range(width):
        if not labels[i]:
            unlabelled += before[i] * steady[i] * after[i]
        for j in range(width):
            whole += before[i] * matrix[i * width + j] * after[j]
    return whole - unlabelled < negligible * whole


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _weigh_dense(
    trellis: Trellis, leg: Leg, width: int64_t, out: p_double, negligible: double
) -> cython.void:
    """Leave `out` at zero along negligible strides, and take the others a symbol at a time."""
    alpha: p_double = address(trellis.alpha[leg.row])
    beta: p_double = address(trellis.beta[leg.row])
    if leg.span == 1:
        _weigh_steps(trellis.steps, leg, width, alpha, beta, out)
        return
    alpha, beta = address(trellis.inner_alpha[0]), address(trellis.inner_beta[0])
    first: int64_t = 0
    move: int64_t
    for move in range(leg.moves + 1):
        if move == leg.moves or _is_negligible(trellis, leg, width, move, negligible):
            if first < move:
                singles: Leg = look_inside(trellis, leg, first, move, True)
                _weigh_steps(trellis.steps, singles, width, alpha, beta, out + first * leg.span)
            first = move + 1
