"""A weight for each word of DNA, from logistic regression on windows of labelled sequence."""

from itertools import product

import numpy as np
from scipy import optimize, sparse, special

from cpgfind.core import intervals
from cpgfind.core.arrays import Floats, Integers, sum_by
from cpgfind.genome import dna
from cpgfind.hmm.symbols import Symbols
from cpgfind.training import chains

# A window is a few tiles, and a tile this share of a typical label. For unmethylated regions that
# makes windows of about 600 and 1,000 bases, which did best in cross-validation.
_TILE_SHARE = 1 / 12
_TILE_RANGE = (80, 250)
_TILES_PER_WINDOW = (3, 5)
# A weight is reported for a window of this many bases.
WINDOW = 800
_RIDGE = 2500
# Windows at this CpG density are the hard ones. Sparser background is thinned, to save time.
_CONTESTED_DENSITY = 0.04
# The most log-odds that a window of a repeat without CpG should have.
_BARREN_ODDS = -3
_TELOMERE = "TTAGGG"
_MOST_TILES = 120_000


def word_weights(symbols: Symbols, segments: Integers, truth: Integers, start: Floats) -> Floats:
    """Weights, equal on both strands, whose sum over a window is its log-odds of being an island.

    `start` is a first guess, with an item for each word.
    """
    order = chains.word_length(len(start)) - 1
    typical = np.average(intervals.lengths(truth), weights=intervals.lengths(truth))
    tile = int(np.clip(typical * _TILE_SHARE, *_TILE_RANGE))
    tiles = intervals.split(segments[:, :2], tile, segments[:, 0])
    windows, targets, importance = _windows(symbols, tiles, truth)
    used = np.unique(windows.indices)
    words, windows = _word_counts(symbols, segments, tiles[used], order), windows[:, used]

    pairs, longer = _features(order)
    # The pair counts are large and alike, so the optimiser works on them whitened.
    sums = windows @ (words @ pairs)
    spread = sums.T @ (sums * (importance * targets)[:, None]) + np.eye(pairs.shape[1])
    whitening = np.linalg.inv(np.linalg.cholesky(spread)).T
    basis = sparse.hstack((pairs @ whitening, longer / np.sqrt(_RIDGE))).tocsr()
    shrunk = np.arange(basis.shape[1]) >= pairs.shape[1]

    repeats = _barren_repeats(order) * WINDOW

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights = basis @ parameters
        odds = windows @ (words @ weights.astype(np.float32))
        errors = importance * (special.expit(odds) - targets)
        held = parameters * np.where(shrunk, 1, 1e-6)
        excess = np.maximum(0, repeats @ weights - _BARREN_ODDS)
        slope = words.T @ (windows.T @ errors).astype(np.float32)
        slope = slope + excess @ repeats
        misfit = importance @ (np.logaddexp(0, odds) - targets * odds)
        total = misfit + (held @ parameters + excess @ excess) / 2
        return total, basis.T @ slope + held

    guess = np.zeros(basis.shape[1])
    guess[~shrunk] = np.linalg.lstsq(pairs @ whitening, start, rcond=None)[0]
    settings = {"maxfun": 250, "maxcor": 40, "ftol": 1e-7}
    fit = optimize.minimize(loss, guess, jac=True, method="L-BFGS-B", options=settings)
    return basis @ fit.x


def _barren_repeats(order: int) -> Floats:
    """The share of each word in each common repeat that has no CpG, a repeat to a row.

    They are too rare for the labels to teach, and would otherwise be called for looking unlike
    methylated DNA. Short words cannot rule them out without ruling out real islands too.
    """
    units = ["".join(unit) for size in (3, 4) for unit in product(dna.BASES, repeat=size)]
    units = [unit for unit in (*units, _TELOMERE) if order >= 3 and "CG" not in 2 * unit]
    shares, digits = np.zeros((len(units), 4 ** (order + 1))), str.maketrans(dna.BASES, "0123")
    for row, unit in zip(shares, units, strict=True):
        for start in range(len(unit)):
            row[int((3 * unit)[start : start + order + 1].translate(digits), 4)] += 1 / len(unit)
    return np.unique(shares, axis=0)


def _windows(
    symbols: Symbols, tiles: Integers, truth: Integers
) -> tuple[sparse.csr_array, Floats, Floats]:
    """A sample of windows: their tiles, the share of each that is labelled, and its importance."""
    lengths = intervals.lengths(tiles)
    parts = intervals.intersect(intervals.numbered(tiles), truth)
    labelled = sum_by(parts[:, 2], intervals.lengths(parts).astype(float), len(tiles))
    cpgs = dna.count_cpgs(symbols, dna.BASES, tiles)
    segment = np.cumsum(np.append(0, tiles[1:, 0] != tiles[:-1, 1]))
    # Neighbouring windows share their luck, and so their tiles.
    luck = np.random.default_rng(0).random(len(tiles) // 16 + 1).repeat(16)[: len(tiles)]

    members, scales = [], []
    for size in _TILES_PER_WINDOW:
        rows = np.arange(len(tiles)).repeat(size)
        columns = rows + np.tile(np.arange(size), len(tiles))
        inside = (columns < len(tiles)) & (segment[rows] == segment[columns % len(tiles)])
        entries = (np.ones(inside.sum()), (rows[inside], columns[inside]))
        members.append(sparse.csr_array(entries, shape=(len(tiles), len(tiles))))
        scales.append(np.full(len(tiles), 1 / size / len(_TILES_PER_WINDOW)))
    windows = sparse.vstack(members).tocsr()
    bases = windows @ lengths
    targets, density = windows @ labelled / bases, windows @ cpgs / bases / _CONTESTED_DENSITY

    chance = np.where(targets > 0, 1, np.clip(density**3, 0.03, 1))
    chance *= min(1, _MOST_TILES * len(members) / 2 / chance.sum())
    kept = np.tile(luck, len(members)) < chance
    if len(tiles) <= _MOST_TILES / 4:
        kept, chance = np.ones_like(kept), np.ones_like(chance)
    # CpG-rich windows matter more, as they do in the accuracy figure.
    importance = np.concatenate(scales) * (density + 0.1) / chance
    scaled = sparse.diags_array(WINDOW / np.maximum(bases[kept], 2 * lengths.max())) @ windows[kept]
    return scaled.tocsr(), targets[kept], importance[kept]


def _word_counts(
    symbols: Symbols, segments: Integers, tiles: Integers, order: int
) -> sparse.csr_array:
    """How often each word ends in each tile."""
    ends, blocks = symbols.word_ends(segments, order + 1), []
    for part in intervals.grouped(tiles, 200_000):
        inside = intervals.intersect(intervals.numbered(tiles[part]), ends)
        counts = chains.count_words(symbols, inside, order, len(tiles[part]))
        blocks.append(sparse.csr_array(counts.astype(np.float32)))
    return sparse.vstack(blocks).tocsr()


def _features(order: int) -> tuple[Floats, sparse.csr_array]:
    """What each word holds of each pair of bases, and of each longer subword, on either strand.

    A word's weight is a sum over its subwords, so a rare word borrows from common ones.
    """
    words, blocks = np.arange(4 ** (order + 1)), []
    for length in range(2, order + 2):
        places = order + 2 - length
        subwords = (words[:, None] >> 2 * np.arange(places)) % 4**length
        either = np.minimum(np.arange(4**length), chains.reverse_complements(length))
        columns = np.unique(either, return_inverse=True)[1][subwords.ravel()]
        entries = (np.full(subwords.size, 1 / places), (words.repeat(places), columns))
        blocks.append(sparse.csr_array(entries))
    return blocks[0].toarray(), sparse.hstack([sparse.csr_array((len(words), 0)), *blocks[1:]])
