"""Put the features of a GFF3 or GTF file together as transcripts, in whatever order they came.

A transcript has a row of its own, or is implied by its parts, or is a gene that lists none.
Identifiers are local: one stands for a feature only on its own sequence and strand, and only where
that feature lies. So files that use the same identifiers may be joined.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote

from cpgfind.core.arrays import Integers
from cpgfind.genes.features import LONGEST_INTRON, Feature, Parts, Transcript

_Kind = TypeVar("_Kind", bound=Feature)
_START = attrgetter("start")


class Assembled(NamedTuple):
    transcript: Transcript
    gene_row: Feature | None


class _Directory(Generic[_Kind]):
    """Finds the feature that another one refers to."""

    def __init__(self, features: Iterable[_Kind]) -> None:
        self._features = defaultdict[tuple[str, int, str], list[_Kind]](list)
        for feature in sorted(features, key=_START):
            self._features[feature.sequence, feature.strand, feature.identifier].append(feature)

    def find(self, identifier: str, child: Feature) -> _Kind | None:
        """The one of this identifier that overlaps the child, on its strand or on none."""
        for strand in (child.strand, 0) if child.strand else (0, 1, -1):
            namesakes = self._features.get((child.sequence, strand, identifier), ())
            after = bisect_right(namesakes, child.start, key=_START)
            for feature in namesakes[max(0, after - 1) : after + 1]:
                if feature.start < child.end and child.start < feature.end:
                    return feature
        return None


def assembled(
    genes: list[Feature], listed: list[Transcript], parts: list[Parts], left_out: Counter[str]
) -> list[Assembled]:
    """Each transcript, with the row of its gene if it has one. `left_out` gains what is dropped."""
    left_out["parts that name no transcript"] += sum(not part.identifier for part in parts)
    # Most transcripts are referred to by nothing, and a directory of them all would be large.
    referred_to = {each for part in parts for each in _parents(part)}
    referred_to |= {each.gene for each in listed}
    transcript_rows = _Directory(each for each in listed if each.identifier in referred_to)
    gene_rows = _Directory(genes)
    orphans: list[Parts] = []
    for part in parts:
        parents = _parents(part)
        owners = list(filter(None, (transcript_rows.find(each, part) for each in parents)))
        for owner in owners:
            owner.gene = owner.gene or part.gene  # Only TSEBRA's parts name the gene.
        # One parent with a row is enough: TAIR gives a CDS its protein as a second.
        if not owners and not any(gene_rows.find(each, part) for each in parents):
            orphans += (replace(part, identifier=each) for each in parents)

    found = []
    for transcript in [*listed, *_implied_transcripts(orphans)]:
        # Only GFF3 makes a list with commas. In GTF, they are part of an identifier.
        named = transcript.gene.partition(",")[0] if transcript.has_parent else transcript.gene
        # AUGUSTUS calls the transcripts of g1 g1.t1, g1.t2 and so on.
        named = named or re.sub(r"\.t[0-9]+$", "", transcript.identifier)
        transcript.gene, gene = named, gene_rows.find(named, transcript)
        is_child = transcript.has_parent and not gene and named != transcript.identifier
        if transcript.is_mature_mirna or (is_child and transcript_rows.find(named, transcript)):
            left_out["mature miRNAs and other products of a transcript"] += 1
        else:
            found.append(Assembled(transcript, gene))
    transcribed = {id(gene) for _, gene in found}
    lone = (gene for gene in genes if id(gene) not in transcribed)
    return found + [Assembled(_spanning(gene, gene.identifier), gene) for gene in lone]


def _spanning(each: Feature, gene: str) -> Transcript:
    place = each.sequence, each.strand, each.start, each.end, each.line
    return Transcript(*place, each.identifier, each.name, gene)


def _parents(part: Parts) -> list[str]:
    """In GFF3, transcripts may share an exon."""
    return list(filter(None, [part.identifier] if part.gene else part.identifier.split(",")))


def _implied_transcripts(parts: list[Parts]) -> list[Transcript]:
    """Parts span one transcript, until they lie too far apart or number an exon a second time."""
    transcripts = []
    growing: dict[tuple[str, int, str, str], tuple[Transcript | None, int]] = {}
    for part in sorted(parts, key=_START):
        key = part.sequence, part.strand, part.identifier, part.gene
        transcript, exon_numbers = growing.get(key, (None, 0))
        longest_step = 0 if exon_numbers & part.exon_numbers else LONGEST_INTRON
        if transcript is None or part.start - transcript.end > longest_step:
            transcript, exon_numbers = _spanning(part, part.gene), 0
            transcripts.append(transcript)
        transcript.end, transcript.name = (
            max(transcript.end, part.end),
            transcript.name or part.name,
        )
        growing[key] = transcript, exon_numbers | part.exon_numbers
    return sorted(transcripts, key=attrgetter("line"))


def gene_names(found: list[Assembled], loci: Integers) -> list[str]:
    """A transcript's own name for its gene wins, and then that on the gene's row.

    StringTie names only the known transcripts of a locus, which may hold several genes. A new one
    takes the only name there, or else that of a transcript with the same start.
    """
    by_start = defaultdict[int, dict[int, str]](dict)
    for (transcript, gene_row), locus in zip(found, loci.tolist(), strict=True):
        if transcript.name and not (gene_row and gene_row.name):
            by_start[locus][_first_base(transcript)] = transcript.name
    distinct = {locus: {*names.values()} for locus, names in by_start.items()}
    only_names = {locus: names.pop() for locus, names in distinct.items() if len(names) == 1}

    def name(transcript: Transcript, gene_row: Feature | None, locus: int) -> str:
        given = transcript.name or (gene_row and gene_row.name) or only_names.get(locus)
        return given or by_start[locus].get(_first_base(transcript)) or gene_id(transcript)

    names = (name(*each, locus) for each, locus in zip(found, loci.tolist(), strict=True))
    return [unquote(each, errors="surrogateescape") for each in names]


def gene_id(transcript: Transcript) -> str:
    """Ensembl's identifiers are like gene:ENSG00000012048."""
    return transcript.gene.removeprefix("gene:")


def _first_base(transcript: Feature) -> int:
    return transcript.end if transcript.strand < 0 else transcript.start
