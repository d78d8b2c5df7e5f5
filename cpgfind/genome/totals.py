"""The composition of a whole batch, from its packed bases, 32 at a time."""

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch

_LOW_BITS = np.uint64(0x5555555555555555)
_BASES_PER_WORD = 32
# Few enough to stay in the processor's cache.
_WORDS_AT_ONCE = 1 << 14


def whole_composition(batch: Batch) -> Integers:
    """The counts of a dna.Composition, summed over all records of a batch in the alphabet ACGT.

    A, C, G and T are 00, 01, 10 and 11. Unknown bases and spacers are 00, and so count for nothing.
    """
    assert batch.alphabet.upper() == dna.BASES
    count = -(-batch.symbols.length // _BASES_PER_WORD)
    words = batch.symbols.data[: 8 * (count + 1)].view("<u8")  # The last is padding.
    c = g = cpg = 0
    for first in range(0, count, _WORDS_AT_ONCE):
        low = words[first : first + _WORDS_AT_ONCE + 1]
        high = low >> 1
        is_strong = (low ^ high) & _LOW_BITS
        is_c, is_g = (is_strong & low)[:-1], is_strong & high
        precedes_g = is_g[:-1] >> 2 | is_g[1:] << 62
        c += int(np.bitwise_count(is_c).sum())
        g += int(np.bitwise_count(is_g[:-1]).sum())
        cpg += int(np.bitwise_count(is_c & precedes_g).sum())
    return np.array([batch.known_length, c, g, cpg])
