"""Set our models beside the standard methods and other programs, on whole chromosomes."""

import numpy as np

import cpgfind
from benchmarks.chromosomes import Chromosome, Rows, decimals
from cpgfind import Model
from cpgfind.analysis.flanks import SHORE_LENGTH
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import STANDARD_METHODS

Callers = dict[str, Integers]
_WITH_GENES = "trained with genes"
# The programs that the standard methods stand for, by their files in peers/.
_ORIGINALS = {
    "ucsc": "cpg_lh_unmasked",
    "takai-jones": "takai_jones",
    "gardiner-garden": "newcpgreport",
}


def rivals(chromosome: Chromosome) -> Callers:
    """The standard methods, and the other programs whose islands the data folder holds."""
    callers = {f"--method {method}": chromosome.call(method=method) for method in STANDARD_METHODS}
    files = {"CpGIScan": "cpgiscan", "UCSC's track": "ucsc"}
    files |= {"makeCGI": "makeCGI", "CpGcluster": "cpgcluster"}
    prefix = "peers/" if chromosome.stem == "chr20" else f"{chromosome.stem}."
    paths = {name: chromosome.data / f"{prefix}{file}.bed" for name, file in files.items()}
    return callers | {
        name: chromosome.intervals(path) for name, path in paths.items() if path.exists()
    }


def from_start(chromosome: Chromosome, start: str) -> Callers:
    """A shipped model as it is, adapted, and trained with genes."""
    models: dict[str, Model | str] = {
        start: start,
        f"{start}, adapted": cpgfind.train(chromosome.sequence, model=start),
        f"{start}, {_WITH_GENES}": cpgfind.train(
            chromosome.sequence, model=start, genes=chromosome.path("tss")
        ),
    }
    return {name: chromosome.call(model) for name, model in models.items()}


def textbook(chromosome: Chromosome) -> Callers:
    """The models of eight states."""
    baum_welch = cpgfind.train(chromosome.sequence, method="baum-welch")
    return {"human": chromosome.call("human"), "Baum-Welch": chromosome.call(baum_welch)}


def human_callers(chr22: Chromosome, chr20: Chromosome) -> Callers:
    counts = cpgfind.train(chr20.sequence, chr20.labels("blood_unmethylated"), method="counts")
    callers = from_start(chr22, "mammal") | textbook(chr22)
    callers |= {name: chr22.call(name) for name in ("human-order4", "durbin")}
    return callers | {"Counts, from chr20": chr22.call(counts)}


def comparison(chromosome: Chromosome, callers: Callers) -> Rows:
    """A model that was trained on the starts gets no figure for them."""
    known = len(chromosome.bases) - chromosome.bases.upper().count(b"N")
    for name, calls in callers.items():
        share = intervals.overlaps(chromosome.read("tss"), intervals.union(calls)).mean()
        by_chance = intervals.total(intervals.union(calls)) / known
        starts = "" if _WITH_GENES in name else f"{share:.0%}; {by_chance:.1%}"
        yield [name, f"{len(calls):,}", *decimals(chromosome.scores(calls)), starts]


def agreement(chr20: Chromosome) -> Rows:
    for method, program in _ORIGINALS.items():
        ours = chr20.call(method=method)
        theirs = chr20.intervals(chr20.data / "peers" / f"{program}.bed")
        identical = set(map(tuple, ours.tolist())) & set(map(tuple, theirs[:, :2].tolist()))
        counts = (f"{len(islands):,}" for islands in (ours, theirs, identical))
        figures = chr20.accuracy(ours, theirs).base.f1, *chr20.scores(theirs)
        yield [method, program, *counts, *decimals(figures)]


def beside_ucsc(chr22: Chromosome) -> Rows:
    def kilobases(stretches: Integers) -> str:
        return f"{intervals.total(stretches) / 1000:,.0f} kb"

    tracks = ours, theirs = chr22.call(), intervals.union(chr22.read("ucsc"))
    shores = [intervals.subtract(intervals.widened(each, SHORE_LENGTH), each) for each in tracks]
    alone = (~intervals.overlaps(ours, theirs)).sum(), (~intervals.overlaps(theirs, ours)).sum()
    yield ["Islands", *(f"{len(each):,}" for each in tracks), ""]
    yield ["Islands that the other track does not touch", *map(str, alone), ""]
    yield ["Median length", *(f"{np.median(intervals.lengths(each)):,.0f}" for each in tracks), ""]
    yield ["Bases in islands", *map(kilobases, (*tracks, intervals.intersect(*tracks)))]
    yield ["Bases in shores", *map(kilobases, (*shores, intervals.intersect(*shores)))]
    crossed = intervals.intersect(ours, shores[1]), intervals.intersect(theirs, shores[0])
    yield ["Island bases that are shore in the other track", *map(kilobases, crossed), ""]
