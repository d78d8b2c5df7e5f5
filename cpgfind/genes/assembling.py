"""Put the features of a GFF3 or GTF file together as transcripts, in whatever order they came.

A transcript has a row of its own, or is implied by its parts, or is a gene that lists none.
Identifiers are local: one stands for a feature only on its own sequence and strand, and only where
that feature lies. So files that use the same identifiers may be joined.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from urllib.parse import unquote

from cpgfind.genes.features import Feature

# The longest in the human genome has 1.2 Mb.
LONGEST_INTRON = 2_000_000
_START = attrgetter("start")


class _Directory:
    """Finds the feature that another one refers to."""

    def __init__(self, features: Iterable[Feature]) -> None:
        self._features = defaultdict[tuple[str, int, str], list[Feature]](list)
        for feature in sorted(features, key=_START):
            self._features[feature.sequence, feature.strand, feature.identifier].append(feature)

    def find(self, identifier: str, child: Feature) -> Feature | None:
        """The one of this identifier that overlaps the child, on its strand or on none."""
        for strand in (child.strand, 0) if child.strand else (0, 1, -1):
            namesakes = self._features.get((child.sequence, strand, identifier), ())
            after = bisect_right(namesakes, child.start, key=_START)
            for feature in namesakes[max(0, after - 1) : after + 1]:
                if feature.start < child.end and child.start < feature.end:
                    return feature
        return None


def assembled(
    genes: list[Feature], listed: list[Feature], parts: list[Feature], left_out: Counter[str]
) -> list[tuple[Feature, Feature | None]]:
    """Each transcript, with the row of its gene if it has one. `left_out` gains what is dropped."""
    parts, unnamed = list(_for_each_parent(parts)), sum(not part.identifier for part in parts)
    left_out["parts that name no transcript"] += unnamed
    # Most transcripts are referred to by nothing, and a directory of them all would be large.
    referred_to = {part.identifier for part in parts} | {each.gene for each in listed}
    transcript_rows = _Directory(each for each in listed if each.identifier in referred_to)
    gene_rows = _Directory(genes)
    orphans = []
    for part in parts:
        if transcript := transcript_rows.find(part.identifier, part):
            transcript.gene = transcript.gene or part.gene  # Only TSEBRA's parts name the gene.
        elif not gene_rows.find(part.identifier, part):
            orphans.append(part)

    found = []
    for transcript in [*listed, *_implied_transcripts(orphans)]:
        # AUGUSTUS calls the transcripts of g1 g1.t1, g1.t2 and so on.
        named = transcript.gene.partition(",")[0] or re.sub(
            r"\.t[0-9]+$", "", transcript.identifier
        )
        transcript.gene, gene = named, gene_rows.find(named, transcript)
        is_child = not gene and named != transcript.identifier
        if transcript.detail == "mature" or (is_child and transcript_rows.find(named, transcript)):
            left_out["mature miRNAs and other products of a transcript"] += 1
        else:
            found.append((transcript, gene))
    transcribed = {id(gene) for _, gene in found}
    lone = (gene for gene in genes if id(gene) not in transcribed)
    return found + [(replace(gene, gene=gene.identifier), gene) for gene in lone]


def _for_each_parent(parts: list[Feature]) -> Iterator[Feature]:
    """In GFF3, transcripts may share an exon."""
    for part in parts:
        if "," in part.identifier and not part.gene:
            yield from (replace(part, identifier=each) for each in part.identifier.split(","))
        elif part.identifier:
            yield part


def _implied_transcripts(parts: list[Feature]) -> list[Feature]:
    """Parts span one transcript, until they lie too far apart or number an exon a second time."""
    transcripts = []
    growing: dict[tuple[str, int, str, str], tuple[Feature, set[str]]] = {}
    for part in sorted(parts, key=_START):
        key = part.sequence, part.strand, part.identifier, part.gene
        transcript, exon_numbers = growing.get(key, (part, set()))
        distance = part.start - transcript.end
        is_distant = distance > LONGEST_INTRON or (distance > 0 and part.detail in exon_numbers)
        if transcript is part or is_distant:
            transcript, exon_numbers = growing[key] = replace(part, detail=""), set()
            transcripts.append(transcript)
        transcript.end = max(transcript.end, part.end)
        exon_numbers.update(filter(None, [part.detail]))
    return sorted(transcripts, key=attrgetter("line"))


def gene_names(transcripts: list[tuple[Feature, Feature | None]]) -> list[str]:
    """A transcript's own name for its gene wins, then the gene's row, then a transcript's that
    starts at the same base. StringTie gives one identifier to several genes, and some no name."""
    by_start = {_first_base(each): each.name for each, _ in transcripts if each.name and not _}
    names = (
        each.name or (gene and gene.name) or by_start.get(_first_base(each)) or gene_id(each)
        for each, gene in transcripts
    )
    return [unquote(name, errors="surrogateescape") for name in names]


def gene_id(transcript: Feature) -> str:
    """Ensembl's identifiers are like gene:ENSG00000012048."""
    return transcript.gene.removeprefix("gene:")


def _first_base(transcript: Feature) -> tuple[str, int, str, int]:
    place = transcript.end if transcript.strand < 0 else transcript.start
    return transcript.sequence, transcript.strand, transcript.gene, place
