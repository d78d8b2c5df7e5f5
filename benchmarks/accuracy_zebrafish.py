"""Find zebrafish promoters, and little of the background. Both are records of 1 kb."""

import gzip
from pathlib import Path
from typing import Any, NamedTuple

from Bio.SeqIO.FastaIO import SimpleFastaParser

import cpgfind
from benchmarks.chromosomes import Rows
from cpgfind import Model
from cpgfind.core.options import STANDARD_METHODS

_LENGTH = 1000
# Where each promoter has its transcript start.
_START = 400


class Half(NamedTuple):
    promoters: dict[str, str]
    background: dict[str, str]


def _records(path: Path) -> list[tuple[str, str]]:
    with gzip.open(path, "rt") as file:
        return [(title.split()[0], bases.upper()) for title, bases in SimpleFastaParser(file)]


def _halves(data: Path) -> list[Half]:
    promoters = _records(data / "zebrafish/promoters.fa.gz")
    pieces = [
        (f"{name}_{at}", bases[at : at + _LENGTH])
        for name, bases in _records(data / "species/zebrafish.fa.gz")
        for at in range(0, len(bases) - _LENGTH + 1, _LENGTH)
    ]
    background = [(name, bases) for name, bases in pieces if "N" not in bases]
    first, second = len(promoters) // 2, len(background) // 2
    return [
        Half(dict(promoters[:first]), dict(background[:second])),
        Half(dict(promoters[first:]), dict(background[second:])),
    ]


def _trained(half: Half, scratch: Path) -> Model:
    genes = scratch / "starts.bed"
    genes.write_text("".join(f"{name}\t{_START}\t{_START + 1}\n" for name in half.promoters))
    return cpgfind.train(half.promoters | half.background, genes=genes)


def _shares(halves: list[Half], options: list[dict[str, Any]]) -> list[str]:
    """Of the starts in a call, and of the background called: in all, and then in each half."""
    found, called = [], []
    for half, own in zip(halves, options, strict=True):
        islands = cpgfind.decode(half.promoters, **own)
        found.append(sum(island.start <= _START < island.end for island in islands))
        islands = cpgfind.decode(half.background, **own)
        called.append(sum(island.end - island.start for island in islands))
    starts = [len(half.promoters) for half in halves]
    bases = [_LENGTH * len(half.background) for half in halves]
    return [
        f"{sum(part) / sum(whole):.1%} ({part[0] / whole[0]:.1%}, {part[1] / whole[1]:.1%})"
        for part, whole in ((found, starts), (called, bases))
    ]


def zebrafish(data: Path, scratch: Path) -> Rows:
    """A trained model calls the half that it has not seen."""
    halves = _halves(data)
    promoters, background = (sum(map(len, kind)) for kind in zip(*halves, strict=True))
    share = promoters / (promoters + background)
    yield [f"Records ({share:.0%} are promoters)", f"{promoters:,}", f"{background:,}"]
    yield ["mammal", *_shares(halves, [{}, {}])]
    models = [{"model": _trained(half, scratch)} for half in reversed(halves)]
    yield ["mammal, trained with genes", *_shares(halves, models)]
    for method in STANDARD_METHODS:
        yield [f"--method {method}", *_shares(halves, [{"method": method}] * 2)]
