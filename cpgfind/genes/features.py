"""Read the rows of a GFF3 or GTF file that are genes, transcripts or parts of transcripts."""

import re
from dataclasses import dataclass

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.tables import Text
from cpgfind.formats.interval_columns import GFF
from cpgfind.formats.interval_reader import intervals_in, strands_in
from cpgfind.formats.table_block import Block
from cpgfind.genes import _attributes

GENE, TRANSCRIPT, PART, OTHER = range(4)
# By the endings of the Sequence Ontology's types, such as lnc_RNA and ncRNA_gene.
_ENDINGS = {
    GENE: ("gene",),
    TRANSCRIPT: ("rna", "transcript", "transcript_variant", "gene_segment", "ribozyme"),
    PART: ("exon", "cds", "utr", "codon"),
}
_TYPE, _ATTRIBUTES = 2, 8
_NAME_KEYS = ("gene_name ", "gene_name=", "gene ", "gene=")
# AUGUSTUS, BRAKER and TSEBRA give a gene or a transcript nothing but its identifier.
_BARE = re.compile(r'([^\s=";]+);?')
# BRAKER 2 puts this before an identifier in some rows and not in others.
_FILE_NUMBERS = re.compile("^(file_[0-9]+_)+")
# A mature miRNA has about 22 bases, and its precursor at least 50.
_LONGEST_MATURE_MIRNA = 40


@dataclass(slots=True)
class Feature:
    """A part goes by the identifier of its transcript. `gene` is that of the gene, if given."""

    sequence: str
    strand: int
    start: int
    end: int
    line: int
    identifier: str
    gene: str
    name: str
    detail: str  # A part's exon_number, or `mature` for a mature miRNA.


class FeatureRows:
    """One block of a gene file."""

    def __init__(self, block: Block) -> None:
        block.refuse(block.widths < 9, "expected 9 columns with tabs between them")
        self._block, self._file = block, intervals_in(block, GFF)
        self._strands = strands_in(block, GFF)
        self._attributes = block.spans(_ATTRIBUTES, 2**20)
        is_quoted = np.frombuffer(block.text, np.uint8)[self._attributes[:, 0]] == ord('"')
        block.refuse(is_quoted, "a column is in quotation marks, as a spreadsheet saves it")
        self.types = self._file.names
        self.roles = self.types.map(_role, int)
        # Ensembl has the type pseudogene for both a gene and its transcript.
        could_be_both = np.flatnonzero(self.types.map(re.compile(".+gene").fullmatch, bool))
        self.roles[could_be_both[self._values(could_be_both, "Parent=").map(bool, bool)]] = (
            TRANSCRIPT
        )

    def _values(self, rows: Integers, *keys: str) -> Text:
        """What follows the first of these keys that each row has. geneID= is gffread's."""
        spans = self._attributes[rows]
        values = np.zeros_like(spans)
        for key in keys:
            _attributes.find_values(self._block.text, spans, key.encode(), values)
        return self._block.words_in(values)

    def _identifiers(self, rows: Integers, *keys: str) -> Text:
        found = self._values(rows, *keys)
        return found.reworded(_plain_identifier) if "file_" in "".join(found.words) else found

    def _features(self, rows: Integers, *attributes: Text) -> list[Feature]:
        file = self._file
        places = self._strands[rows], *file.intervals[rows].T, file.lines[rows]
        columns = file.sequences[rows], *places, *attributes
        return list(map(Feature, *(column.tolist() for column in columns)))

    def _named(self, rows: Integers, features: list[Feature], missing: str) -> list[Feature]:
        """Give those without an identifier the bare one that is all of their ninth column."""
        unnamed = [place for place, feature in enumerate(features) if not feature.identifier]
        texts = self._block.words_in(self._attributes[rows[unnamed]]).tolist()
        for place, text in zip(unnamed, texts, strict=True):
            if not (bare := _BARE.fullmatch(text)):
                raise self._block.error(rows[place], missing)
            features[place].identifier = _plain_identifier(bare[1])
        return features

    def genes(self) -> list[Feature]:
        rows = np.flatnonzero(self.roles == GENE)
        own, nothing = self._identifiers(rows, "gene_id ", "ID=", "geneID="), self._values(rows)
        names = self._values(rows, "Name=", *_NAME_KEYS)
        found = self._features(rows, own, nothing, names, nothing)
        return self._named(rows, found, "the gene has no ID or gene_id")

    def transcripts(self) -> list[Feature]:
        rows = np.flatnonzero(self.roles == TRANSCRIPT)
        own = self._identifiers(rows, "transcript_id ", "ID=")
        genes = self._identifiers(rows, "gene_id ", "Parent=", "geneID=")
        kinds = Text(["", "mature"], self._are_mature(rows).astype(np.int64))
        found = self._features(rows, own, genes, self._values(rows, *_NAME_KEYS), kinds)
        return self._named(rows, found, "the transcript has no ID or transcript_id")

    def _are_mature(self, rows: Integers) -> Flags:
        """NCBI's GTF says miRNA of the mature one, and Ensembl's of its precursor."""
        is_mature = intervals.lengths(self._file.intervals[rows]) <= _LONGEST_MATURE_MIRNA
        short = rows[is_mature]
        biotypes = self._values(short, "transcript_biotype ").map("miRNA".__eq__, bool)
        is_mature[is_mature] = biotypes | self.types[short].map("miRNA".__eq__, bool)
        return is_mature

    def parts(self, transcripts: list[Feature]) -> list[Feature]:
        """Those that could say something new: they lie inside none of these with a known gene."""
        rows = np.flatnonzero(self.roles == PART)
        owners = self._identifiers(rows, "transcript_id ", "Parent=", "gene_id ", "ID=")
        is_new = ~self._lie_in(rows, owners, [each for each in transcripts if each.gene])
        rows, owners = rows[is_new], owners[is_new]
        genes = self._identifiers(rows, "gene_id ", "geneID=")
        names, numbers = self._values(rows, *_NAME_KEYS), self._values(rows, "exon_number ")
        return self._features(rows, owners, genes, names, numbers)

    def _lie_in(self, rows: Integers, owners: Text, transcripts: list[Feature]) -> Flags:
        sequences = self._file.sequences
        numbers = {name: number for number, name in enumerate(sequences.words)}
        places = {
            t.identifier: (numbers[t.sequence], t.strand, t.start, t.end) for t in transcripts
        }
        found = np.array([places.get(owner, (-1, 0, 0, 0)) for owner in owners.words], np.int64)
        sequence, strand, start, end = found.reshape(-1, 4)[owners.choices].T
        starts, ends = self._file.intervals[rows].T
        is_beside = (sequence == sequences.choices[rows]) & (strand == self._strands[rows])
        return is_beside & (start <= starts) & (ends <= end)

    def circular(self) -> list[str]:
        """The sequences that these rows mark as circular."""
        rows = np.flatnonzero(self.roles == OTHER)
        is_marked = self._values(rows, "Is_circular=").map("true".__eq__, bool)
        return self._file.sequences[rows[is_marked]].tolist()


def _role(kind: str) -> int:
    return next((role for role, ends in _ENDINGS.items() if kind.lower().endswith(ends)), OTHER)


def _plain_identifier(identifier: str) -> str:
    return _FILE_NUMBERS.sub("", identifier)
