"""Find the transcripts among the features of a GFF3 or GTF file.

A transcript has a row of its own, or is implied by its exons, or is a gene that lists none.
The rows may come in any order.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import TypeAlias
from urllib.parse import unquote

import numpy as np

from cpgfind.errors import FileError
from cpgfind.formats.interval_columns import MAX_POSITION
from cpgfind.formats.text_table import Block
from cpgfind.formats.transcripts import STRANDS, Transcripts

_GENE, _TRANSCRIPT, _PART, _OTHER = range(4)
# Each looks behind for the start of its key only after the key, since a search for text is fast.
_ID = re.compile(r"ID=(?<![^; ]ID=)([^;]+)")
_NAME = re.compile(r"Name=(?<![^; ]Name=)([^;]+)")
_SYMBOL = re.compile(r'gene(?<![^; ]gene)(?:_name)?(?:=| ")([^";]+)')
_PARENT = re.compile(r"Parent=([^;,]+)")
# BRAKER 2 puts file_1_ before an identifier in some rows and not in others.
_GENE_ID = re.compile(r'gene_?(?:id|ID)[ =]"?(?:file_[0-9]+_)*([^";]+)')
_TRANSCRIPT_ID = re.compile(r'transcript_id "?(?:file_[0-9]+_)*([^";]+)"?')
# AUGUSTUS and BRAKER give just g1 for a gene, and g1.t1 for its transcript.
_BARE = re.compile(r'(([^\s=";]+?)(?:\.t[0-9]+)?);?')

# Sequence, start, end, strand and line.
_Place: TypeAlias = tuple[str, int, int, int, int]


@cache
def _role(kind: str) -> int:
    """By the endings of the Sequence Ontology's types, such as lnc_RNA and ncRNA_gene."""
    if kind.endswith("gene"):
        return _GENE
    if kind.endswith(("RNA", "transcript", "gene_segment", "ribozyme")):
        return _TRANSCRIPT
    return _PART if kind.lower().endswith(("exon", "cds", "utr", "codon")) else _OTHER


def read_features(source: str, blocks: Iterable[Block]) -> Transcripts:
    features = _Features(source)
    features.read(chain.from_iterable(enumerate(block.lines, block.first_line) for block in blocks))
    return features.transcripts()


class _Features:
    def __init__(self, source: str) -> None:
        self.source = source
        self.genes: dict[str, _Place] = {}
        self.names: dict[str, str] = {}  # By the identifier of the gene.
        self.listed: list[tuple[_Place, str]] = []  # Transcripts with a row, and their genes.
        self.listed_ids: set[str] = set()
        self.parents: set[str] = set()
        self.implied: dict[tuple[str, str], tuple[_Place, str]] = {}  # By sequence and identifier.
        self.circular: set[str] = set()

    def read(self, lines: Iterable[tuple[int, str]]) -> None:
        # Most rows are parts of the transcript just read, and are known by this text alone.
        settled = "\n"
        for number, line in lines:
            if settled in line:
                continue
            fields = line.rstrip().split("\t")
            if len(fields) < 9 or line[0] == "#":
                if line.startswith(("##FASTA", ">")):
                    return
                if (
                    line.lstrip("\ufeff").startswith(("#", "track ", "browser "))
                    or not line.strip()
                ):
                    continue
                message = f"expected 9 columns with tabs between them, but found {len(fields)}"
                raise FileError(self.source, message, number)
            role = _role(fields[2])
            # Ensembl has the type pseudogene for both a gene and its transcript.
            if role == _TRANSCRIPT or (role == _GENE and "Parent=" in fields[8]):
                settled = self._add_transcript(self._place(fields, number), fields[8])
            elif role == _GENE:
                self._add_gene(self._place(fields, number), fields[8])
            elif role == _PART:
                self._add_part(fields, number)
            elif "Is_circular=true" in fields[8]:
                self.circular.add(_unescaped(fields[0]))

    def _place(self, fields: list[str], line: int) -> _Place:
        try:
            start, end, strand = int(fields[3]), int(fields[4]), STRANDS[fields[6]]
        except (ValueError, KeyError):
            start = end = 0
        if not 0 < start <= end < MAX_POSITION:
            message = "expected a start from 1, an end that is not before it, and a strand"
            raise FileError(self.source, message, line)
        return fields[0], start - 1, end, strand, line

    def _add_gene(self, place: _Place, attributes: str) -> None:
        found = _ID.search(attributes) or _GENE_ID.search(attributes) or _BARE.fullmatch(attributes)
        if not found:
            raise FileError(self.source, "the gene has no ID or gene_id", place[-1])
        self.genes[found[1]] = place
        if name := _NAME.search(attributes) or _SYMBOL.search(attributes):
            self.names[found[1]] = name[1]

    def _add_transcript(self, place: _Place, attributes: str) -> str:
        """Returns a text that only the rows of its parts hold."""
        if found := _TRANSCRIPT_ID.search(attributes):
            own, settled = found[1], found[0] if found[0].endswith('"') else f"{found[0]};"
            gene = self._gene_of(attributes, own)
        elif found := _ID.search(attributes):
            own, settled = found[1], f"Parent={found[1]};"
            parent = _PARENT.search(attributes)
            gene = self._named(parent[1], attributes) if parent else self._gene_of(attributes, own)
            self.parents.add(parent[1] if parent else "")
        elif found := _BARE.fullmatch(attributes):
            own, gene, settled = found[1], found[2], f'transcript_id "{found[1]}"'
        else:
            raise FileError(self.source, "the transcript has no ID or transcript_id", place[-1])
        self.listed.append((place, gene))
        self.listed_ids.add(own)
        return settled

    def _add_part(self, fields: list[str], line: int) -> None:
        attributes = fields[8]
        found = _PARENT.search(attributes) or _TRANSCRIPT_ID.search(attributes)
        if not found or found[1] in self.listed_ids:
            return
        sequence, start, end, strand, _ = place = self._place(fields, line)
        key = sequence, found[1]
        first, gene = self.implied.get(key) or (place, self._gene_of(attributes, found[1]))
        self.implied[key] = (sequence, min(start, first[1]), max(end, first[2]), strand, line), gene

    def _gene_of(self, attributes: str, transcript: str) -> str:
        found = _GENE_ID.search(attributes)
        return self._named(found[1] if found else transcript, attributes)

    def _named(self, gene: str, attributes: str) -> str:
        if gene not in self.names:
            symbol = _SYMBOL.search(attributes)
            self.names[gene] = symbol[1] if symbol else ""
        return gene

    def transcripts(self) -> Transcripts:
        known_genes, ids = self.genes, self.listed_ids
        # A mature miRNA is the child of a transcript, and has no start of its own.
        with_children = (self.parents & ids) - known_genes.keys()
        rows = [row for row in self.listed if row[1] not in with_children]
        rows += [
            row
            for (_, own), row in self.implied.items()
            if own not in ids and own not in known_genes
        ]
        used = {gene for _, gene in rows}
        rows += [(place, gene) for gene, place in known_genes.items() if gene not in used]
        if not rows:
            raise FileError(self.source, "no feature is a gene, a transcript or an exon of one")
        genes, sequences = [gene for _, gene in rows], [place[0] for place, _ in rows]
        starts, ends, strands, lines = (
            np.array([place[column] for place, _ in rows]) for column in range(1, 5)
        )
        plain = {name: _unescaped(name) for name in set(sequences)}
        # Ensembl's identifiers are like gene:ENSG00000012048.
        names = {
            gene: _unescaped(self.names.get(gene) or gene.removeprefix("gene:"))
            for gene in set(genes)
        }
        return Transcripts(
            self.source,
            [plain[name] for name in sequences],
            np.column_stack((starts, ends)),
            strands,
            genes,
            [names[gene] for gene in genes],
            lines,
            self.circular,
        )


def _unescaped(text: str) -> str:
    return unquote(text, errors="surrogateescape")
