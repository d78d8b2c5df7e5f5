"""Made-up reads on real sequence, for the tests of methylation."""

import re

import numpy as np

from benchmarks.methylation_files import Call
from cpgfind import Sequences
from cpgfind.methylation.methylome import open_methylome


def cpgs(text):
    return [match.start() for match in re.finditer("CG", text)]


def simulated(records, level=lambda name, position: 0.6, depth=12, seed=0):
    """A call for each CpG, some of them without reads."""
    random, calls = np.random.default_rng(seed), []
    for name, text in records.items():
        for position in cpgs(text):
            mean, total = level(name, position), int(random.poisson(depth))
            methylated = random.binomial(total, random.beta(20 * mean, 20 * (1 - mean)))
            calls.append(Call(name, position, ".", int(methylated), total))
    return calls


def covered(calls):
    return [call for call in calls if call.total]


def placed(paths, records, layout=None, **reading):
    """The sites of all batches, as calls."""
    calls = []
    with open_methylome(paths, layout) as methylome:
        for batch in Sequences(records, **reading).batches("ACGT", 1):
            sites = methylome.sites(batch)
            places = batch.places(np.column_stack((sites.positions, sites.positions)))
            rows = zip(
                places["chrom"].tolist(),
                places["start"],
                sites.methylated,
                sites.total,
                strict=True,
            )
            calls += [Call(name, at, ".", *counts) for name, at, *counts in rows]
    return calls
