"""Answers that owe nothing to the engine: a listing of every path, and hmmlearn."""

from collections import Counter

import numpy as np
from hmmlearn.hmm import CategoricalHMM


def every_path(model, text):
    """Yield (all states, probability) for each path that emits the text. N is any symbol."""
    matrix, silent = model.matrix, model.silent

    def extend(path, probability, done):
        if path and done == len(text):
            stop = float(not silent[path[-1]]) if model.end is None else model.end[path[-1]]
            if stop:
                yield path, probability * stop
        for state, chance in enumerate(matrix[path[-1]] if path else model.initial):
            if chance and silent[state]:
                yield from extend((*path, state), probability * chance, done)
            elif chance and done < len(text):
                letter = text[done]
                emission = (
                    1 if letter == "N" else model.emissions[state, model.alphabet.index(letter)]
                )
                if emission:
                    yield from extend((*path, state), probability * chance * emission, done + 1)

    return extend((), 1.0, 0)


class Listing:
    """What follows from having every path in hand."""

    def __init__(self, model, text):
        self.model, self.text, self.paths = model, text, list(every_path(model, text))
        self.likelihood = sum(probability for _, probability in self.paths)

    def visible(self, path):
        return tuple(state for state in path if not self.model.silent[state])

    def best(self):
        """The best probability, and the paths that reach it."""
        top = max(probability for _, probability in self.paths)
        return top, [path for path, probability in self.paths if probability > top * (1 - 1e-9)]

    def distribution(self):
        shares = Counter()
        for path, probability in self.paths:
            shares[self.visible(path)] += probability / self.likelihood
        return shares

    def posterior(self):
        return sum(self.model.island[list(p)] * share for p, share in self.distribution().items())

    def counts(self, weighted_paths=None):
        """Uses of transitions, start, end and emissions, as the engine's Counts has them."""
        size, alphabet = self.model.size, self.model.alphabet
        transitions, start, end = np.zeros((size, size)), np.zeros(size), np.zeros(size)
        emissions = np.zeros((size, len(alphabet)))
        for path, weight in weighted_paths or [(p, w / self.likelihood) for p, w in self.paths]:
            start[path[0]] += weight
            end[path[-1]] += weight
            np.add.at(transitions, (list(path[:-1]), list(path[1:])), weight)
            for state, letter in zip(self.visible(path), self.text, strict=True):
                if letter != "N":
                    emissions[state, alphabet.index(letter)] += weight
        return transitions[self.model.transitions[:2]], start, end, emissions


def hmmlearn_twin(model, text, **options):
    """The model as hmmlearn's, and the text as its input."""
    twin = CategoricalHMM(model.size, n_features=len(model.alphabet), init_params="", **options)
    twin.startprob_, twin.transmat_ = model.initial.copy(), model.matrix
    twin.emissionprob_ = model.emissions.copy()
    return twin, np.array([model.alphabet.index(letter) for letter in text])[:, None]
