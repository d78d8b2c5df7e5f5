"""Let a model emit sequences."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpgfind.core.arrays import Integers
from cpgfind.errors import ModelError
from cpgfind.hmm import _generate
from cpgfind.hmm.graph import Graph
from cpgfind.hmm.model import Model

_CHUNK = 1 << 17


class Emitted(NamedTuple):
    """The next symbols and their states. `pieces` places them; one that starts at 0 is new."""

    pieces: Integers
    states: Integers
    symbols: NDArray[np.uint8]


def generate(model: Model, count: int, longest: int, seed: int) -> Iterator[Emitted]:
    """Emit `count` sequences, none empty, each until End or until it has `longest` symbols."""
    graph = Graph(model, best=False)
    sources, targets, _ = graph.edges
    stops = (targets == graph.end) & ((sources == graph.begin) | (model.end is None))
    sources, targets, probabilities = graph.edges.where(~stops).normalised(graph.end)
    bounds = np.searchsorted(sources, np.arange(graph.end + 1))
    if not np.diff(bounds)[np.append(~model.silent, True)].all():
        raise ModelError("the model has a state from which it can neither go on nor stop")
    thresholds = np.concatenate([probabilities[a:b].cumsum() for a, b in pairwise(bounds)])
    emissions = model.emissions.cumsum(axis=1)
    # Rounding must not leave room for a last symbol that has no probability.
    emissions[emissions >= emissions[:, -1:]] = 1

    random, progress = np.random.default_rng(seed), np.array([graph.begin, 0, count])
    while progress[2]:
        chances = random.random((_CHUNK, 2))
        pieces, states = np.empty((_CHUNK, 2), np.int64), np.empty(_CHUNK, np.int64)
        symbols = np.empty(_CHUNK, np.uint8)
        size, parts = _generate.generate(
            bounds,
            targets,
            thresholds,
            emissions,
            chances,
            longest,
            progress,
            states,
            symbols,
            pieces,
        )
        if size:
            yield Emitted(pieces[:parts], states[:size], symbols[:size])
