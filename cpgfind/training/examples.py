"""The labelled sequence that the trainer sees: stretches of tiles, each with a target."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, divide, expand, offsets, sum_by
from cpgfind.errors import CpgfindError
from cpgfind.genome import dna
from cpgfind.hmm import chains
from cpgfind.hmm.symbols import Symbols

TILE = 32
# More sequence than this adds time and memory, and next to no accuracy.
MOST_BASES = 64_000_000
_LONGEST_STRETCH = 1 << 15
# A little of the sequence that fails the floors keeps the model sound when they are lowered.
_INELIGIBLE_SHARE, _INELIGIBLE_STRETCH = 0.15, 2048
# The accuracy figure counts CpGs as well as bases, so a CpG weighs as much as this many bases.
_CPG_IMPORTANCE = 20
_TILES_AT_ONCE = 1 << 14


class Teacher(NamedTuple):
    """One source of labels. The rest of its scope is background, and all else is unknown to it."""

    regions: Integers
    scope: Integers

    def within(self, stretches: Integers) -> "Teacher":
        return Teacher(*(intervals.intersect(rows, stretches) for rows in self))

    def without(self, unknown: Integers) -> "Teacher":
        return Teacher(*(intervals.subtract(rows, unknown) for rows in self))


class Examples(NamedTuple):
    """The word that ends at each base of each tile. One past the last word stands for none."""

    words: NDArray[np.uint16]
    targets: Floats  # The labelled share of each tile.
    importance: Floats
    stretches: Integers  # (first tile, end tile)
    sampled_share: float  # Of the eligible sequence.


def examples_of(
    symbols: Symbols,
    segments: Integers,
    eligible: Integers,
    teachers: Sequence[Teacher],
    order: int,
) -> Examples:
    """A tile's target is the mean of the teachers that know it. If none does, it has no weight."""
    if not len(eligible):
        raise CpgfindError("none of the sequence passes the floors; lower `min_cpg` or `min_gc`")
    chosen = intervals.even_sample(eligible, _LONGEST_STRETCH, MOST_BASES)
    wanted = int(_INELIGIBLE_SHARE * intervals.total(chosen))
    others = intervals.even_sample(
        intervals.subtract(segments, eligible), _INELIGIBLE_STRETCH, wanted
    )
    stretches = np.concatenate((chosen, others))
    stretches = stretches[np.argsort(stretches[:, 0])]
    tiles = intervals.split(intervals.numbered(stretches), TILE, stretches[:, 0])
    bounds = offsets(np.bincount(tiles[:, 2]))

    labelled = np.sum([_covered(tiles, intervals.intersect(*each)) for each in teachers], axis=0)
    known = np.sum([_covered(tiles, teacher.scope) for teacher in teachers], axis=0)
    words, cpgs = np.empty((len(tiles), TILE), np.uint16), np.empty(len(tiles))
    ends = symbols.word_ends(stretches, order + 1)
    for first in range(0, len(tiles), _TILES_AT_ONCE):
        part = slice(first, first + _TILES_AT_ONCE)
        words[part] = _words(symbols, tiles[part], ends, order)
        cpgs[part] = dna.composition(symbols, dna.BASES, tiles[part]).cpg
    lengths = intervals.lengths(tiles)
    importance = np.minimum(known / lengths, 1) * (lengths + _CPG_IMPORTANCE * cpgs) / TILE
    by_stretch = intervals.between(bounds[:-1], bounds[1:])
    share = intervals.total(chosen) / intervals.total(eligible)
    return Examples(words, divide(labelled, known), importance, by_stretch, share)


def _covered(tiles: Integers, regions: Integers) -> Floats:
    parts = intervals.intersect(intervals.numbered(tiles), regions)
    return sum_by(parts[:, 2], intervals.lengths(parts), len(tiles))


def _words(symbols: Symbols, tiles: Integers, ends: Integers, order: int) -> NDArray[np.uint16]:
    """`ends` has the places where a word of known bases ends."""
    parts = intervals.intersect(intervals.numbered(tiles), ends)
    rows, ranks = expand(intervals.lengths(parts))
    positions, owners = parts[rows, 0] + ranks, parts[rows, 2]
    words = np.full((len(tiles), TILE), 4 ** (order + 1), np.uint16)
    packed = symbols.words_at(positions - order, order + 1)
    words[owners, positions - tiles[owners, 0]] = chains.reversals(order + 1)[packed]
    return words


def word_counts(symbols: Symbols, stretches: Integers, order: int) -> Floats:
    """How often each word occurs on either strand, plus one."""
    grouped = np.column_stack((stretches[:, :2], np.zeros_like(stretches[:, 0])))
    packed = symbols.count_words(symbols.word_ends(grouped, order + 1), order + 1, 1)[0]
    counts = packed[chains.reversals(order + 1)]
    return counts + counts[chains.reverse_complements(order + 1)] + 1.0
