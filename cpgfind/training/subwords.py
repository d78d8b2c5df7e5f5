"""Word weights as sums over subwords, so that a rare word borrows from the common ones in it."""

import numpy as np

from cpgfind.core.arrays import Floats, sum_by
from cpgfind.hmm import chains

# These make a step of the optimiser matter about equally in every parameter.
_SUBWORD_SCALE, _BIAS_SCALE = 0.03, 0.01


class Subwords:
    """A linear map from parameters to a weight for each word, and its transpose.

    For each length, a word gets the mean parameter of its subwords. A subword shares its parameter
    with its reverse complement, so both strands score alike. The weights are centred on the words'
    `frequencies`, and the last parameter is added to them all.
    """

    def __init__(self, frequencies: Floats) -> None:
        length, words = chains.word_length(len(frequencies)), np.arange(len(frequencies))
        columns, shares = [], []
        lengths: list[int] = []
        for size in range(1, length + 1):
            strandless = np.minimum(np.arange(4**size), chains.reverse_complements(size))
            for place in range(length - size + 1):
                columns.append(len(lengths) + strandless[words // 4**place % 4**size])
                shares.append(_SUBWORD_SCALE / (length - size + 1))
            lengths += [size] * 4**size
        self._columns, self._shares = np.array(columns), np.array(shares)
        self._frequencies = frequencies
        self.lengths = np.array([*lengths, 0])  # Of each parameter's subword.

    def weights(self, parameters: Floats) -> Floats:
        weights = self._shares @ parameters[self._columns]
        return weights - weights @ self._frequencies + _BIAS_SCALE * parameters[-1]

    def slopes(self, weight_slopes: Floats) -> Floats:
        """The gradient in the parameters, given that in the weights."""
        centred = weight_slopes - weight_slopes.sum() * self._frequencies
        parts = np.outer(self._shares, centred)
        slopes = sum_by(self._columns.ravel(), parts.ravel(), len(self.lengths))
        slopes[-1] = _BIAS_SCALE * weight_slopes.sum()
        return slopes
