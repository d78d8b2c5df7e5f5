"""Tell which calls are repeats, from how often their k-mers occur in the whole input."""

from typing import NamedTuple

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers, offsets
from cpgfind.core.progress import Progress
from cpgfind.core.threads import ordered_map
from cpgfind.hmm.symbols import Symbols
from cpgfind.training import _kmers

KMER = 20
# A call is a repeat if over this share of its k-mers are high-copy.
_HIGH_SHARE = 0.25
# In a chromosome of this size, a k-mer is high-copy if it has over twice the usual copies. A larger
# input holds more paralogues of each gene, so the limit grows, as the square root of its size.
_HIGH_COPIES, _CHROMOSOME = 2, 100_000_000
_FEW_COPIES = 2
_PROBE, _PROBED_BASES = 1000, 2_000_000
_TASK_LENGTH = 1 << 24


class Copies(NamedTuple):
    """A call that is neither unique nor high-copy has a few copies, as a duplicated gene has."""

    usual: int  # How often unique sequence occurs: the number of haplotypes.
    is_unique: Flags
    is_high: Flags


def high_copy(
    symbols: Symbols, segments: Integers, calls: Integers, threads: int, progress: Progress
) -> Copies:
    probes = intervals.even_sample(segments, _PROBE, _PROBED_BASES)
    kmers, owners = sampled_kmers(symbols, intervals.numbered(np.concatenate((calls, probes))))
    wanted, ranks = np.unique(kmers, return_inverse=True)
    counts = occurrences(symbols, segments, wanted, threads, progress)[ranks]

    in_call = owners < len(calls)
    usual = _usual_copies(counts[~in_call], owners[~in_call])
    haploid_length = intervals.total(segments) / usual
    limit = usual * _HIGH_COPIES * np.sqrt(max(1, haploid_length / _CHROMOSOME))
    kmers_by_call = np.bincount(owners[in_call], minlength=len(calls))

    def passes(limit: float) -> Flags:
        over = np.bincount(owners[in_call], counts[in_call] > limit, len(calls))
        return over > _HIGH_SHARE * kmers_by_call

    return Copies(usual, ~passes(limit), passes(_FEW_COPIES * limit))


def sampled_kmers(symbols: Symbols, stretches: Integers) -> tuple[Integers, Integers]:
    """One in eight k-mers of rows of (start, end, owner), chosen by content, and their owners."""
    ends = np.ascontiguousarray(symbols.word_ends(stretches, KMER))
    symbols.check(ends)
    kmers, sizes = np.empty(intervals.total(ends) + 1, np.int64), np.empty_like(ends[:, 0])
    _kmers.sample(symbols.data, ends, KMER, kmers, sizes)
    return kmers[: sizes.sum()], np.repeat(ends[:, 2], sizes)


def occurrences(
    symbols: Symbols, segments: Integers, wanted: Integers, threads: int, progress: Progress
) -> Integers:
    """How often each of some sorted k-mers occurs, on either strand."""
    pieces = intervals.split(symbols.word_ends(segments, KMER), _TASK_LENGTH, np.zeros(1, np.int64))
    pieces[:, 0] -= KMER - 1
    parts = intervals.grouped(pieces, _TASK_LENGTH)

    def hits(part: slice) -> Integers:
        found = sampled_kmers(symbols, pieces[part])[0]
        found.sort()  # Then the search goes through memory in order.
        places = np.searchsorted(wanted, found)
        return places[wanted.take(places, mode="clip") == found] if len(wanted) else places[:0]

    counts = np.zeros(len(wanted), np.int64)
    for places in progress(ordered_map(hits, parts, threads), "counting copies", len(parts)):
        np.add.at(counts, places, 1)
    return counts


def _usual_copies(counts: Integers, probes: Integers) -> int:
    """The median over the probes. Most of an input may be repeats, so those count for less."""
    if not len(counts):
        return 1
    bounds = offsets(np.unique(probes, return_counts=True)[1])
    medians = counts[np.lexsort((counts, probes))][(bounds[:-1] + bounds[1:]) // 2]
    return int(np.quantile(medians, 0.5, weights=medians**-0.5, method="inverted_cdf"))
