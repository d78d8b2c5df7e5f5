"""Interval arithmetic against sets of positions."""

import numpy as np
import pytest

from cpgfind.core import intervals


def positions(rows):
    return sorted(position for start, end, *_ in rows for position in range(start, end))


@pytest.mark.parametrize("seed", range(60))
def test_operations_match_sets(seed):
    random = np.random.default_rng(seed)
    raw = [np.sort(random.integers(40, size=(random.integers(6), 2))) for _ in range(2)]
    a, b = map(intervals.union, raw)
    in_a, in_b = (set(positions(rows)) for rows in raw)
    assert positions(a) == sorted(in_a)
    assert (a[1:, 0] > a[:-1, 1]).all()
    assert positions(intervals.intersect(a, b)) == sorted(in_a & in_b)
    assert positions(intervals.subtract(a, b)) == sorted(in_a - in_b)
    assert intervals.overlaps(raw[0], b).tolist() == [bool(in_b & set(range(*r))) for r in raw[0]]
    parts = intervals.split(a, 7, np.full(len(a), 3))
    assert positions(parts) == sorted(in_a)
    assert ((parts[:, 0] - 3) // 7 == (parts[:, 1] - 4) // 7).all()
    assert [row for group in intervals.grouped(a, 9) for row in a[group].tolist()] == a.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_interleaving_restores_the_order(seed):
    random = np.random.default_rng(seed)
    rows = np.column_stack((np.sort(random.integers(30, size=60)), np.arange(60)))
    is_first = (random.random(30) < random.random())[rows[:, 0]]
    streams = (
        np.array_split(rows[chosen], random.integers(1, 40)) for chosen in (is_first, ~is_first)
    )
    assert np.array_equal(np.concatenate(list(intervals.interleaved(*streams, column=0))), rows)


@pytest.mark.parametrize("seed", range(40))
def test_an_even_sample_takes_each_piece_that_completes_a_share(seed):
    random = np.random.default_rng(seed)
    stretches = np.cumsum(random.integers(1, 500, 2 * (seed % 9))).reshape(-1, 2)
    longest, bases = int(random.integers(1, 60)), int(random.integers(1500)) * (seed % 7 > 0)
    pieces = [
        [at, min(at + longest, end)]
        for start, end in stretches
        for at in range(start, end, longest)
    ]
    share = min(1, bases / max(1, intervals.total(stretches)))
    expected = [piece for n, piece in enumerate(pieces) if int((n + 1) * share) > int(n * share)]
    assert intervals.even_sample(stretches, longest, bases).tolist() == expected
