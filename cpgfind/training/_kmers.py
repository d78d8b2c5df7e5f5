# cython: boundscheck=False, wraparound=False, cdivision=True
"""The kernel that samples the k-mers of packed DNA, the same ones on either strand."""

import cython
from cython.cimports.libc.stdint import int64_t, uint8_t, uint64_t


def sample(
    data: cython.const[uint8_t][::1],
    ends: int64_t[:, ::1],
    length: int64_t,
    kmers: int64_t[::1],
    sizes: int64_t[::1],
) -> None:
    """List the k-mers that end in each row of `ends` and have a low hash, and count them by row.

    A k-mer is given as the lesser of itself and its reverse complement.
    """
    mask: uint64_t = (cython.cast(uint64_t, 1) << 2 * length) - 1
    golden_ratio: uint64_t = 0x9E3779B97F4A7C15
    forward: uint64_t = 0
    reverse: uint64_t = 0
    count: int64_t = 0
    row: int64_t
    position: int64_t
    with cython.nogil:
        for row in range(ends.shape[0]):
            first: int64_t = ends[row, 0]
            count_before: int64_t = count
            for position in range(first - length + 1, ends[row, 1]):
                base: uint64_t = data[position >> 2] >> 2 * (position & 3) & 3
                forward = (forward << 2 | base) & mask
                reverse = reverse >> 2 | (3 - base) << 2 * (length - 1)
                kmer: uint64_t = min(forward, reverse)
                # Always writing, and seldom counting, leaves no branch to mispredict.
                kmers[count] = kmer
                count += (kmer * golden_ratio >> 61 == 0) & (position >= first)
            sizes[row] = count - count_before
