"""Tell a genome like a fish's from one like a mammal's, by the CpGs of its AT-rich DNA.

That DNA holds next to no islands, so it shows how far the genome at large has lost its CpGs.
"""

from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.genome import dna
from cpgfind.hmm.symbols import Symbols

_WINDOW, _SAMPLED_BASES = 1000, 4_000_000
_MOST_GC = 0.42
# The median observed/expected of these windows is up to 0.27 in mammals and birds, and from 0.31 in
# most fish.
_FISH_OBSERVED_EXPECTED = 0.29
# Centromeres are as rich in CpG, but within a window over this share of their words recur.
_WORD, _MOST_RECURRING = 10, 0.1
_WORDS_AT_ONCE = 1 << 14  # Few enough to stay in the cache.
# In AT-rich bases: the fewest that give a verdict, and so many that no more are needed.
_ENOUGH, _PLENTY = 300_000, 10_000_000


class Census(NamedTuple):
    """How many AT-rich bases there are, and how many of those have kept a fish's share of CpGs."""

    at_rich: float = 0
    like_a_fish: float = 0

    @property
    def is_fish(self) -> bool:
        return self.at_rich >= _ENOUGH and 2 * self.like_a_fish > self.at_rich

    @property
    def is_settled(self) -> bool:
        return self.at_rich >= _PLENTY

    def including(self, symbols: Symbols, segments: Integers) -> "Census":
        """Add an estimate for some more DNA, from a sample of it."""
        windows = intervals.even_sample(segments, _WINDOW, _SAMPLED_BASES)
        bases_per_window = _WINDOW * intervals.total(segments) / max(1, intervals.total(windows))
        bases = dna.composition(symbols, dna.BASES, windows)
        is_at_rich = (bases.known == _WINDOW) & (bases.gc_fraction < _MOST_GC)
        with_cpgs = windows[is_at_rich & (bases.observed_expected > _FISH_OBSERVED_EXPECTED)]
        # This look is slow, and could only confirm that a mammal is none.
        if 2 * len(with_cpgs) > is_at_rich.sum():
            with_cpgs = with_cpgs[~_is_tandem_repeat(symbols, with_cpgs)]
        return Census(
            self.at_rich + bases_per_window * int(is_at_rich.sum()),
            self.like_a_fish + bases_per_window * len(with_cpgs),
        )


def _is_tandem_repeat(symbols: Symbols, windows: Integers) -> Flags:
    is_repeat = np.empty(len(windows), np.bool_)
    for group in intervals.grouped(windows, _WORDS_AT_ONCE):
        starts = windows[group, :1] + np.arange(_WINDOW - _WORD + 1)
        words = np.sort(symbols.words_at(starts, _WORD).astype(np.uint32))
        is_repeat[group] = (words[:, 1:] == words[:, :-1]).mean(axis=1) > _MOST_RECURRING
    return is_repeat
