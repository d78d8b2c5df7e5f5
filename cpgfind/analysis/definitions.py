"""The standard definitions of an island, which owe nothing to a model. They search whole records.

To each of them, an unknown base is a base that is neither C nor G.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cpgfind.analysis import _definitions
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.errors import OptionError
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import in_rich_windows
from cpgfind.hmm.model import Floors
from cpgfind.hmm.symbols import Symbols

LEAST_LENGTHS = {"ucsc": 201, "takai-jones": 500, "gardiner-garden": 200}
_TAKAI_JONES_WINDOW = 200


def _found(
    kernel: Callable[..., int], symbols: Symbols, stretches: Integers, shortest: int
) -> Integers:
    """The kernel must report nothing under `shortest`, or it would overrun the rows."""
    symbols.check(stretches)
    found = np.empty((intervals.total(stretches) // shortest + 1, 2), np.int64)
    return found[: kernel(symbols.data, np.ascontiguousarray(stretches), found)].copy()


def _ucsc(symbols: Symbols, records: Integers, shortest: int) -> Integers:
    """Micklem and Hillier's. A running sum gains 17 at a CpG and loses 1 at any other base.

    When it is back at 0, the candidate runs from its first CpG to the one with the highest sum, and
    the search starts afresh after that. It is kept if, over its whole length, it has over 50% G+C
    and an observed/expected over 0.6.
    """
    candidates = _found(
        partial(_definitions.highest_sums, shortest=shortest), symbols, records, shortest
    )
    bases = dna.composition(symbols, dna.BASES, candidates)
    lengths = intervals.lengths(candidates)
    # cpg_lh divides in single precision, which rounds most ratios of exactly 0.6 upwards.
    c, g, cpg, size = np.array([bases.c, bases.g, bases.cpg, lengths], np.float32)
    has_cpg = (cpg / (c * g / size)).astype(float) > 0.6
    return candidates[(2 * bases.gc > lengths) & has_cpg]


def _takai_jones(symbols: Symbols, records: Integers, shortest: int) -> Integers:
    """A stretch is *rich* with 55% G+C, an observed/expected of 0.65, and 7 CpGs.

    A window of 200 bases slides until it is rich, and more are added while they are. The whole is
    trimmed at both ends until it is rich. Two that are under 100 bases apart are joined and trimmed
    again, unless that would leave under 200 bases.
    """
    long_enough = records[intervals.lengths(records) >= shortest]
    stretches = in_rich_windows(
        symbols, long_enough, Floors(7 / 200, 0.55, _TAKAI_JONES_WINDOW), threads=1
    )
    found = _found(_definitions.rich_stretches, symbols, stretches, _TAKAI_JONES_WINDOW)
    return found[intervals.lengths(found) >= shortest]


def _gardiner_garden(symbols: Symbols, records: Integers, shortest: int) -> Integers:
    """As EMBOSS 6.6's newcpgreport runs it, at its defaults.

    It marks a base if the windows of 100 around it average over 50% G+C and an observed/expected
    over 0.6. Its average adds up 11 windows and divides by 10. An island is a run of marks.
    """
    return _found(partial(_definitions.marked_runs, shortest=shortest), symbols, records, shortest)


DEFINITIONS = {"ucsc": _ucsc, "takai-jones": _takai_jones, "gardiner-garden": _gardiner_garden}


def as_seen_by(method: str, batch: Batch) -> Batch:
    """Under a mask, UCSC hides every lower-case base, and not only long stretches."""
    return batch.wholly_masked() if method == "ucsc" else batch


def standard_islands(method: str, batch: Batch, shortest: int | None = None) -> Integers:
    """The islands on the wanted records of a batch, which is `as_seen_by` the method."""
    if not dna.is_dna(batch.alphabet):
        raise OptionError(f"{method} islands need a model of DNA, with the alphabet ACGT")
    symbols = batch.symbols
    if batch.alphabet.upper() != dna.BASES:
        symbols = _in_usual_order(symbols, batch.alphabet)
    records = batch.touching(intervals.numbered(batch.records))
    return DEFINITIONS[method](symbols, records, shortest or LEAST_LENGTHS[method])


def _in_usual_order(symbols: Symbols, alphabet: str) -> Symbols:
    """Renumber the four bases in each byte as the kernels expect, with A as 0 and T as 3."""
    numbers, shifts = np.array(list(map(dna.BASES.index, alphabet.upper()))), np.arange(0, 8, 2)
    recoded = (numbers[np.arange(256)[:, None] >> shifts & 3] << shifts).sum(axis=1)
    renumbered = replace(symbols, data=recoded.astype(np.uint8)[symbols.data])
    return renumbered.hiding(symbols.unknown, copy=False)
