"""Find the unmethylated regions of a sample, with a model that is fitted to it."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpgfind.analysis.screening import report_mitochondria
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import require_range
from cpgfind.core.tables import Table
from cpgfind.core.threads import thread_count
from cpgfind.errors import OptionError
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.loading import Sequences
from cpgfind.genome.sources import FilePath
from cpgfind.hmm.engine import Engine
from cpgfind.hmm.symbols import Packer, Symbols
from cpgfind.methylation import count_model
from cpgfind.methylation.methylome import open_methylome

log = logging.getLogger(__name__)

MIN_CPGS = 20
# CpGs with reads that lie further apart than this say nothing of the bases between them.
MAX_DISTANCE = 500


class _Covered(NamedTuple):
    """A batch's CpGs with reads, which are the symbols from `first` on."""

    batch: Batch  # Without its bases.
    positions: NDArray[Any]
    first: int
    segments: Integers  # Of the symbols: the chains of CpGs that the model reads in one go.


class Segmented(NamedTuple):
    """A batch's CpGs with reads, and its regions as (start, end, number of those CpGs)."""

    batch: Batch  # Without its bases.
    positions: NDArray[Any]
    regions: Integers


def unmethylated_regions(
    paths: FilePath | Iterable[FilePath],
    sequences: Sequences,
    min_cpgs: int | None,
    layout: str | None,
    threads: int | None,
) -> list[Table]:
    """`cpgs` counts those of a region that have reads."""
    require_range("`min_cpgs`", min_cpgs, 1)
    if sequences.regions:
        raise OptionError("a region limits output; the methylation model uses whole records")
    threads = thread_count(threads)
    batches = sequences.batches(dna.BASES, threads)
    parts = segment(paths, batches, min_cpgs or MIN_CPGS, layout, threads)
    inside = sum(int(part.regions[:, 2].sum()) for part in parts)
    covered = sum(len(part.positions) for part in parts)
    if covered and not inside:
        log.warning("no unmethylated region has enough CpGs with reads (see `min_cpgs`)")
    elif 2 * inside > covered:
        log.warning(
            "the regions hold %.0f%% of the CpGs with reads; they mark islands only where the "
            "rest of the genome is methylated, and was sequenced",
            100 * inside / covered,
        )
    return [batch.places(regions) | {"cpgs": regions[:, 2]} for batch, _, regions in parts]


def segment(
    paths: FilePath | Iterable[FilePath],
    batches: Iterable[Batch],
    min_cpgs: int,
    layout: str | None,
    threads: int,
) -> list[Segmented]:
    """Fit one model to the reads on all the batches, and find the regions of each that has any."""
    symbols, parts = _gather(paths, batches, layout)
    if not parts:
        return []
    segments = np.concatenate([part.segments for part in parts])
    engine = Engine(count_model.fit(symbols, segments, threads), threads)
    return [
        Segmented(part.batch, part.positions, _regions(engine, symbols, part, min_cpgs))
        for part in parts
    ]


def _gather(
    paths: FilePath | Iterable[FilePath], batches: Iterable[Batch], layout: str | None
) -> tuple[Symbols, list[_Covered]]:
    """The sequence comes by only once, so keep what the model needs: five bytes for a CpG."""
    letters = len(count_model.TOTAL)
    packer, parts = Packer({code: code for code in range(letters)}, letters), []
    with open_methylome(paths, layout) as methylome:
        for batch in batches:
            sites = methylome.sites(batch)
            if len(sites.within(batch.mitochondria).positions):
                report_mitochondria(batch.mitochondrial_names, "whose reads are left out")
            sites = sites.within(batch.nuclear(batch.segments))
            if len(sites.positions):
                compact = sites.positions.astype(np.min_scalar_type(batch.symbols.length))
                segments = packer.length + _chains(batch, sites.positions)
                parts.append(_Covered(batch.without_bases(), compact, packer.length, segments))
                packer.add(count_model.count_symbols(sites.methylated, sites.total).tobytes())
            del batch
    return packer.finish(), parts


def _chains(batch: Batch, positions: Integers) -> Integers:
    """Ranges of sites that no record's end, gap or long stretch without reads comes between."""
    is_apart = np.diff(positions) > MAX_DISTANCE
    is_apart |= np.diff(intervals.locate(batch.segments, positions)) > 0
    bounds = np.concatenate(([0], np.flatnonzero(is_apart) + 1, [len(positions)]))
    return intervals.between(bounds[:-1], bounds[1:])


def _regions(engine: Engine, symbols: Symbols, part: _Covered, min_cpgs: int) -> Integers:
    """Each reaches from the C of its first CpG to the G of its last."""
    runs = np.concatenate(list(engine.viterbi(symbols, part.segments)))
    runs = runs[(runs[:, 2] == 1) & (intervals.lengths(runs) >= min_cpgs), :2] - part.first
    firsts, lasts = part.positions[runs - np.array([0, 1])].astype(np.int64).T
    return np.column_stack((firsts, lasts + 2, intervals.lengths(runs)))
