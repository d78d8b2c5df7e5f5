# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The kernel that gives the gradient of the training loss. discriminative.py defines the loss.

Along a stretch of tiles, with e[t] the exponentiated scores of tile t and S the switches:

    alpha[t] = (alpha[t - 1] S) e[t]        beta[t] = S (e[t + 1] beta[t + 1])

and a tile's log-odds of being in an island come from alpha[t] beta[t]. S is symmetric, so
e[t] beta[t] is alpha taken from the other end, and one sweep serves for both. The gradient goes
back along each sweep, handing what a tile's class owes to the classes that it came from.
"""

import cython
import numpy as np
from cython import address, double, p_double, pointer
from cython.cimports.libc.math import exp, log
from cython.cimports.libc.stdint import int64_t, uint16_t

# Rows are padded to four classes, so that a word's weights are added in vectors.
# `arriving` and `leaving` have a row for each sweep: before the factors of the tile, and after.
Tile = cython.struct(factors=double[4], arriving=double[8], leaving=double[8], slopes=double[4])
Switches = cython.struct(classes=int64_t, factors=p_double, slopes=p_double)
# Where the class numbers of chains.py matter.
_ISLAND = cython.declare(int64_t, 0)
_BACKGROUND = cython.declare(int64_t, 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _score(
    tile: pointer[Tile], words: pointer[uint16_t], size: int64_t, weights: p_double
) -> cython.void:
    sums = cython.declare(double[4], [0, 0, 0, 0])
    place: int64_t
    c: int64_t
    for place in range(size):
        for c in range(4):
            sums[c] += weights[4 * words[place] + c]
    for c in range(4):
        # The limit keeps a wild step of the optimiser from overflowing.
        tile.factors[c] = exp(max(-150.0, min(sums[c], 150.0))) if sums[c] else 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sweep(tiles: pointer[Tile], count: int64_t, switches: Switches, way: int64_t) -> cython.void:
    """Come in from plain background at one end: the left for `way` 0, the right for 1."""
    edge = cython.declare(double[4], [0, 0, 0, 0])
    edge[_BACKGROUND] = 1
    before: p_double = edge
    done: int64_t
    c: int64_t
    d: int64_t
    for done in range(count):
        tile: pointer[Tile] = tiles + (count - 1 - done if way else done)
        total: double = 0
        for d in range(switches.classes):
            arriving: double = 0
            for c in range(switches.classes):
                arriving += before[c] * switches.factors[4 * c + d]
            tile.arriving[4 * way + d] = arriving
            total += arriving * tile.factors[d]
        for d in range(switches.classes):
            tile.leaving[4 * way + d] = tile.arriving[4 * way + d] * tile.factors[d] / total
        before = tile.leaving + 4 * way


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sweep_back(
    tiles: pointer[Tile], owed: p_double, count: int64_t, switches: Switches, way: int64_t
) -> cython.void:
    """`owed` holds the loss's slope in each tile's log(alpha x beta), by class."""
    edge = cython.declare(double[4], [0, 0, 0, 0])
    edge[_BACKGROUND] = 1
    carried = cython.declare(double[4], [0, 0, 0, 0])
    per_weight = cython.declare(double[4])
    done: int64_t
    c: int64_t
    d: int64_t
    for done in range(count - 1, -1, -1):
        number: int64_t = count - 1 - done if way else done
        tile: pointer[Tile] = tiles + number
        before: p_double = address(edge[0])
        if done:
            before = tiles[number + (1 if way else -1)].leaving + 4 * way
        for d in range(switches.classes):
            tile.slopes[d] += carried[d]
            per_weight[d] = (carried[d] + owed[4 * number + d]) / tile.arriving[4 * way + d]
        for c in range(switches.classes):
            carried[c] = 0
            for d in range(switches.classes):
                part: double = before[c] * switches.factors[4 * c + d] * per_weight[d]
                switches.slopes[4 * c + d] += part
                carried[c] += part


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _log_odds(tile: pointer[Tile], classes: int64_t, slopes: p_double) -> double:
    """Also gives their slope in each class's log(alpha x beta)."""
    others: double = 0
    c: int64_t
    for c in range(classes):
        slopes[c] = tile.leaving[c] * tile.arriving[4 + c]
        others += slopes[c] if c != _ISLAND else 0
    odds: double = slopes[_ISLAND] / others
    for c in range(4):
        slopes[c] = 1 if c == _ISLAND else -slopes[c] / others if c < classes else 0
    return log(odds + 1e-300)


def add_gradient(
    examples: object,
    stretches: int64_t[:, ::1],
    classes: int64_t,
    weights: double[:, ::1],
    switch_factors: double[:, ::1],
    sharpness: double,
    shift: double,
    weight_slopes: double[:, ::1],
    switch_slopes: double[:, ::1],
) -> None:
    """Add the slopes of the loss over some stretches, given as rows of (first tile, end tile).

    `weights` and `switch_factors` come from scores times `sharpness`. The slopes are in the
    scores themselves: each word's weights, and minus each penalty.
    """
    words: uint16_t[:, ::1] = examples.words
    targets: double[::1] = examples.targets
    importance: double[::1] = examples.importance
    longest: int64_t = np.diff(stretches).max(initial=1)
    memory: double[::1] = np.empty(longest * cython.sizeof(Tile) // cython.sizeof(double))
    tiles: pointer[Tile] = cython.cast(pointer[Tile], address(memory[0]))
    owed: double[:, ::1] = np.empty((longest, 4))
    switches: Switches = Switches(
        classes, address(switch_factors[0, 0]), address(switch_slopes[0, 0])
    )
    size: int64_t = words.shape[1]
    slopes = cython.declare(double[4])
    row: int64_t
    number: int64_t
    place: int64_t
    c: int64_t
    with cython.nogil:
        for row in range(stretches.shape[0]):
            first: int64_t = stretches[row, 0]
            count: int64_t = stretches[row, 1] - first
            for number in range(count):
                _score(
                    tiles + number, address(words[first + number, 0]), size, address(weights[0, 0])
                )
            _sweep(tiles, count, switches, 0)
            _sweep(tiles, count, switches, 1)
            for number in range(count):
                z: double = _log_odds(tiles + number, classes, address(owed[number, 0])) / sharpness
                error: double = 1 / (1 + exp(shift - z)) - targets[first + number]
                for c in range(4):
                    owed[number, c] *= importance[first + number] * error
                    tiles[number].slopes[c] = owed[number, c]
            _sweep_back(tiles, address(owed[0, 0]), count, switches, 0)
            _sweep_back(tiles, address(owed[0, 0]), count, switches, 1)
            for number in range(count):
                slopes = tiles[number].slopes
                for place in range(size):
                    word: p_double = address(weight_slopes[words[first + number, place], 0])
                    for c in range(4):
                        word[c] += slopes[c]
