"""Find the transcripts among the features of a GFF3 or GTF file.

A transcript has a row of its own, or is implied by its exons, or is a gene that lists none.
The rows may come in any order. This is compiled because a mammal's file has millions of them.
"""

import re
import sys
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int64_t

from cpgfind.errors import FileError
from cpgfind.formats.interval_columns import MAX_POSITION
from cpgfind.genes.transcripts import STRANDS, Transcripts

_GENE, _TRANSCRIPT, _PART, _OTHER = range(4)
# AUGUSTUS and BRAKER give just g1 for a gene, and g1.t1 for its transcript.
_BARE = re.compile(r'(([^\s=";]+?)(?:\.t[0-9]+)?);?')
# BRAKER 2 puts this before an identifier in some rows and not in others.
_FILE_NUMBERS = re.compile("^(file_[0-9]+_)+")
_REMARKS = ("#", "\ufeff#", "track ", "browser ")


@cache
def _role(kind: str) -> int:
    """By the endings of the Sequence Ontology's types, such as lnc_RNA and ncRNA_gene."""
    kind = kind.strip().lower()
    if kind.endswith("gene"):
        return _GENE
    if kind.endswith(("rna", "transcript", "gene_segment", "ribozyme")):
        return _TRANSCRIPT
    return _PART if kind.endswith(("exon", "cds", "utr", "codon")) else _OTHER


@cython.cfunc
def _follows_semicolon(attributes: str, place: Py_ssize_t) -> cython.bint:
    """Or begins the text. Spaces do not count."""
    while place > 0 and attributes[place - 1] == " ":
        place -= 1
    return place == 0 or attributes[place - 1] == ";"


@cython.cfunc
def _value(attributes: str, key: str) -> str:
    """What follows a key such as `ID=` or `gene_id `, without quotes; or nothing."""
    start: Py_ssize_t = attributes.find(key)
    while start > 0 and not _follows_semicolon(attributes, start):
        start = attributes.find(key, start + 1)
    if start < 0:
        return ""
    start += len(key)
    is_quoted: cython.bint = attributes.startswith('"', start)
    end: Py_ssize_t = attributes.find('"' if is_quoted else ";", start + is_quoted)
    value: str = attributes[start + is_quoted : end if end >= 0 else len(attributes)]
    return _FILE_NUMBERS.sub("", value) if value.startswith("file_") else value


@cython.cfunc
def _gene_id(attributes: str) -> str:
    """The second is gffread's key, in a GFF3 file without rows for genes."""
    return _value(attributes, "gene_id ") or _value(attributes, "geneID=")


@cython.cfunc
def _parent(attributes: str) -> str:
    parents: str = _value(attributes, "Parent=")
    return parents.partition(",")[0] if "," in parents else parents


@cython.cfunc
def _symbol(attributes: str) -> str:
    for key in ("gene_name ", "gene_name=", "gene ", "gene="):
        if symbol := _value(attributes, key):
            return symbol
    return ""


@cython.cclass
class _Row:
    """`gene` is the identifier of the gene."""

    sequence: str
    gene: str
    start: int64_t
    end: int64_t
    strand: cython.int
    line: Py_ssize_t


def read_features(source: str, lines: Iterable[str], first_line: int) -> Transcripts:
    features: _Features = _Features(source)
    # Most rows are parts of the transcript just read, and can be passed over by this text alone.
    settled: str = "\0"
    number: Py_ssize_t = first_line - 1
    line: str
    for line in lines:
        number += 1
        if settled in line:
            continue
        fields: list[str] = line.rstrip().split("\t")
        if len(fields) < 9 or line[0] == "#":
            if line.startswith(("##FASTA", ">")):
                break
            if line.startswith(_REMARKS) or not line.strip():
                continue
            message = f"expected 9 columns with tabs between them, but found {len(fields)}"
            raise FileError(source, message, number)
        role = _role(fields[2])
        # Ensembl has the type pseudogene for both a gene and its transcript.
        if role == _TRANSCRIPT or (role == _GENE and "Parent=" in fields[8]):
            settled = features.add_transcript(fields, number)
        elif role == _GENE:
            features.add_gene(fields, number)
        elif role == _PART:
            features.add_part(fields, number)
        elif "Is_circular=true" in fields[8]:
            features.circular.add(_unescaped(fields[0]))
    return features.transcripts()


@cython.cclass
class _Features:
    source: str
    genes: dict[str, _Row]
    names: dict[str, str]  # By the identifier of the gene.
    listed: list[_Row]  # The transcripts that have a row.
    listed_ids: set[str]
    parents: set[str]
    implied: dict[tuple[str, str], _Row]  # By sequence and identifier.
    circular: set[str]

    def __init__(self, source: str) -> None:
        self.source = source
        self.genes, self.names, self.listed, self.implied = {}, {}, [], {}
        self.listed_ids, self.parents, self.circular = set(), set(), set()

    @cython.cfunc
    def row(self, fields: list[str], line: Py_ssize_t, gene: str) -> _Row:
        row: _Row = _Row()
        row.sequence, row.gene, row.line = fields[0], gene, line
        try:
            row.start, row.end, row.strand = int(fields[3]) - 1, int(fields[4]), STRANDS[fields[6]]
        except (ValueError, OverflowError, KeyError):
            row.start = row.end = 0
        if not 0 <= row.start < row.end < MAX_POSITION:
            message = "expected a start from 1, an end that is not before it, and a strand"
            raise FileError(self.source, message, line)
        if gene not in self.names:
            self.names[gene] = _symbol(fields[8])
        return row

    @cython.cfunc
    def add_gene(self, fields: list[str], line: Py_ssize_t) -> cython.void:
        attributes: str = fields[8]
        gene: str = _gene_id(attributes) or _value(attributes, "ID=")
        if not gene and (bare := _BARE.fullmatch(attributes)):
            gene = bare[1]
        if not gene:
            raise FileError(self.source, "the gene has no ID or gene_id", line)
        self.names[gene] = (
            _value(attributes, "Name=") or _symbol(attributes) or self.names.get(gene, "")
        )
        self.genes[gene] = self.row(fields, line, gene)

    @cython.cfunc
    def add_transcript(self, fields: list[str], line: Py_ssize_t) -> str:
        """Returns a text that only the rows of its parts hold."""
        attributes: str = fields[8]
        own: str
        if own := _value(attributes, "transcript_id "):
            gene, settled = _gene_id(attributes), f'transcript_id "{own}"'
        elif own := _value(attributes, "ID="):
            parent: str = _parent(attributes)
            self.parents.add(parent)
            gene, settled = parent or _gene_id(attributes), f"Parent={own};"
        elif bare := _BARE.fullmatch(attributes):
            own, gene, settled = bare[1], bare[2], f'transcript_id "{bare[1]}"'
        else:
            raise FileError(self.source, "the transcript has no ID or transcript_id", line)
        self.listed.append(self.row(fields, line, gene or own))
        self.listed_ids.add(own)
        return settled

    @cython.cfunc
    def add_part(self, fields: list[str], line: Py_ssize_t) -> cython.void:
        owner: str = _parent(fields[8]) or _value(fields[8], "transcript_id ")
        if owner and owner not in self.listed_ids:
            part: _Row = self.row(fields, line, _gene_id(fields[8]) or owner)
            whole: _Row = self.implied.setdefault((part.sequence, owner), part)
            whole.start, whole.end = min(whole.start, part.start), max(whole.end, part.end)

    def transcript_rows(self) -> list[_Row]:
        row: _Row
        rows, transcribed = [], set()
        # A mature miRNA is the child of a transcript, and has no start of its own.
        precursors = (self.parents & self.listed_ids) - self.genes.keys()
        implied = [
            part
            for (_, owner), part in self.implied.items()
            if owner not in self.listed_ids and owner not in self.genes
        ]
        for row in self.listed + implied:
            if row.gene not in precursors:
                rows.append(row)
                transcribed.add(row.gene)
        return rows + [whole for gene, whole in self.genes.items() if gene not in transcribed]

    def transcripts(self) -> Transcripts:
        rows = self.transcript_rows()
        if not rows:
            raise FileError(self.source, "no feature is a gene, a transcript or an exon of one")
        # Ensembl's identifiers are like gene:ENSG00000012048.
        names = {
            gene: _unescaped(name or gene.removeprefix("gene:"))
            for gene, name in self.names.items()
        }
        sequences, genes, table = [], [], np.empty((len(rows), 4), np.int64)
        cells: int64_t[:, ::1] = table
        row: _Row
        place: Py_ssize_t
        for place, row in enumerate(rows):
            sequences.append(sys.intern(_unescaped(row.sequence)))
            genes.append(row.gene)
            cells[place, 0], cells[place, 1] = row.start, row.end
            cells[place, 2], cells[place, 3] = row.strand, row.line
        return Transcripts(
            self.source,
            sequences,
            intervals=table[:, :2],
            strands=table[:, 2],
            genes=genes,
            names=[names[gene] for gene in genes],
            lines=table[:, 3],
            circular=self.circular,
        )


@cython.cfunc
def _unescaped(text: str) -> str:
    return unquote(text, errors="surrogateescape") if "%" in text else text
