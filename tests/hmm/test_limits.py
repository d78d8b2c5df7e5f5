"""What is too large is refused before the work begins."""

import numpy as np
import pytest

from cpgfind.errors import ModelError
from cpgfind.hmm.graph import Graph
from cpgfind.hmm.model import Transitions, stationary
from cpgfind.hmm.symbols import Packer
from tests.helpers import make_model


def tangle(size):
    """Each state leads to the next, and to two at random."""
    random = np.random.default_rng(0)
    sources, targets = np.repeat(np.arange(size), 3), random.integers(size, size=3 * size)
    targets[::3] = (np.arange(size) + 1) % size
    return Transitions.from_unsorted(sources, targets, np.full(3 * size, 1 / 3))


def test_a_tangled_chain_is_solved_unless_it_is_too_large():
    sources, targets, probabilities = chain = tangle(1500)
    shares = stationary(chain, 1500)
    assert np.bincount(targets, shares[sources] * probabilities) == pytest.approx(shares)
    assert shares.sum() == pytest.approx(1)
    with pytest.raises(ModelError, match="give the model a 'start'"):
        stationary(tangle(50_000), 50_000)


def test_a_silent_hub_with_too_many_routes():
    matrix, emissions = np.zeros((801, 801)), np.ones((801, 1))
    matrix[0, 1:], matrix[1:, 0], emissions[0] = 1 / 800, 1, 0
    with pytest.raises(ModelError, match="more than 500,000 routes"):
        Graph(make_model(matrix, emissions, "a"), best=True)


def test_the_packer_takes_256_symbols_and_no_more():
    packer = Packer({byte: byte for byte in range(256)}, 256)
    packer.add(bytes(range(256)))
    assert packer.finish().at(np.arange(256)).tolist() == list(range(256))
    with pytest.raises(ModelError, match="256 symbols at most"):
        Packer({0: 256}, 257)
