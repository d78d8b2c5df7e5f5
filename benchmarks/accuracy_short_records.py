"""Call short records, with the default model's `end_bonus` and without it."""

from dataclasses import replace

import numpy as np

import cpgfind
from benchmarks.chromosomes import Chromosome, Rows
from cpgfind import Model
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers

_CONTIG = 2000


def _with_and_without_bonus() -> tuple[Model, Model]:
    model = cpgfind.load_model("mammal")
    return model, replace(model, end_bonus=1)


def _middles(stretches: Integers, size: int) -> Integers:
    starts = stretches[intervals.lengths(stretches) >= size, :2].sum(axis=1) // 2 - size // 2
    return intervals.between(starts, starts + size)


def pieces(chr22: Chromosome) -> Rows:
    """Background pieces are evenly spaced, have no N, and touch no truth or UCSC island."""
    ucsc, truths = chr22.read("ucsc"), [intervals.union(chr22.read(each)) for each in chr22.truths]
    confirmed = ucsc[np.all([intervals.overlaps(ucsc, truth) for truth in truths], axis=0)]
    avoided = intervals.union(np.concatenate([ucsc[:, :2], *truths]))
    for size in 200, 300:
        spaced = _middles(chr22.tiles(_CONTIG), size)
        is_known = np.array([b"N" not in bases for bases in chr22.records(spaced).values()])
        background = spaced[is_known & ~intervals.overlaps(spaced, avoided)]
        for kind, chosen in ("Island", _middles(confirmed, size)), ("Background", background):
            calls = (chr22.call(model, chosen) for model in _with_and_without_bonus())
            shares = (f"{intervals.overlaps(chosen, each).mean():.2%}" for each in calls)
            yield [kind, str(size), f"{len(chosen):,}", *shares]


def contigs(chromosome: Chromosome) -> Rows:
    """Changes in mean F1: from cutting into contigs, and from the bonus on each of the two."""
    whole, plain_whole, cut, plain_cut = (
        np.array(chromosome.scores(chromosome.call(model, parts)))
        for parts in (None, chromosome.tiles(_CONTIG))
        for model in _with_and_without_bonus()
    )
    changes = np.column_stack((cut - whole, cut - plain_cut, whole - plain_whole))
    for truth, row in zip(chromosome.truths, changes, strict=True):
        yield [chromosome.stem, truth, *(f"{change:+.3f}" for change in row)]


def new_calls(chr22: Chromosome) -> Rows:
    """Calls on contigs where the whole chromosome has no island."""
    calls = chr22.call(pieces=chr22.tiles(_CONTIG))
    yield [f"{len(calls):,}", str((~intervals.overlaps(calls, chr22.call())).sum())]
