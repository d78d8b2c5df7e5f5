"""Names for the arrays that pass between modules, and index arithmetic on them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]


def offsets(sizes: Integers | Flags) -> Integers:
    """Where each item starts when they are laid end to end, and then the total."""
    return np.concatenate(([0], np.cumsum(sizes)))


def expand(sizes: Integers) -> tuple[Integers, Integers]:
    """List the parts of items of these sizes: each part's item, and its rank within it."""
    items = np.repeat(np.arange(len(sizes)), sizes)
    return items, np.arange(len(items)) - offsets(sizes)[items]


def sum_by(groups: NDArray[np.signedinteger], values: Floats | Integers, count: int) -> Floats:
    """Add up the values of each of `count` groups."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def divide(numerator: Floats | Integers, denominator: Floats | Integers) -> Floats:
    """Divide, giving 0 where the denominator is 0."""
    quotient = np.zeros(np.broadcast_shapes(numerator.shape, denominator.shape))
    np.divide(numerator, denominator, out=quotient, where=denominator != 0)
    return quotient
