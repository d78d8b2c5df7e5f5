"""Read the rows of a GFF3 or GTF file that are genes, transcripts or parts of transcripts."""

import re
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import unquote

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Flags, Integers
from cpgfind.core.tables import Column, Text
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
_ATTRIBUTES = 8
_NAME_KEYS = ("gene_name ", "gene_name=", "gene ", "gene=")
# AUGUSTUS, BRAKER and TSEBRA give a gene or a transcript nothing but its identifier.
_BARE = re.compile(r'([^\s=";]+);?')
# BRAKER 2 puts this before an identifier in some rows and not in others.
_FILE_NUMBERS = re.compile("^(file_[0-9]+_)+")
# A mature miRNA has about 22 bases, and its precursor at least 50.
_LONGEST_MATURE_MIRNA = 40
# The longest in the human genome has 1.2 Mb.
LONGEST_INTRON = 2_000_000


@dataclass(slots=True)
class Feature:
    """`name` is that of the gene, if the row gives it."""

    sequence: str
    strand: int
    start: int
    end: int
    line: int
    identifier: str
    name: str


@dataclass(slots=True)
class Transcript(Feature):
    gene: str = ""  # The identifier of its gene, or of whatever GFF3 gives as its parent.
    has_parent: bool = False
    is_mature_mirna: bool = False


@dataclass(slots=True)
class Parts(Feature):
    """The span of some exons, UTRs or CDS. The identifier is their transcript's."""

    gene: str
    exon_numbers: int  # Bit n is set if one of them is exon n.


_Kind = TypeVar("_Kind", bound=Feature)


class FeatureRows:
    """One block of a gene file. `other_types` are those of the rows that are of no use."""

    def __init__(self, block: Block) -> None:
        block.refuse(block.widths < 9, "expected 9 columns with tabs between them")
        is_quoted = np.frombuffer(block.text, np.uint8)[block.spans(_ATTRIBUTES)[:, 0]] == ord('"')
        block.refuse(is_quoted, "a column is in quotation marks, as a spreadsheet saves it")
        types = block.words(2)
        roles = types.map(_role, int)
        self.other_types, self._others = types[roles == OTHER], block.where(roles == OTHER)
        self._block, self._roles = block.where(roles != OTHER), roles[roles != OTHER]
        self._file, self._strands = intervals_in(self._block, GFF), strands_in(self._block, GFF)
        self._types = self._file.names
        # Ensembl has the type pseudogene for both a gene and its transcript.
        either = np.flatnonzero(self._types.map(re.compile(".+gene").fullmatch, bool))
        self._roles[either[self._values(either, "Parent=").map(bool, bool)]] = TRANSCRIPT

    def _values(self, rows: Integers, *keys: str) -> Text:
        return _attribute(self._block.where(rows), *keys)

    def _identifiers(self, rows: Integers, *keys: str) -> Text:
        found = self._values(rows, *keys)
        return found.reworded(_plain_identifier) if "file_" in "".join(found.words) else found

    def _features(self, kind: type[_Kind], rows: Integers, *attributes: Column) -> list[_Kind]:
        file = self._file
        places = self._strands[rows], *file.intervals[rows].T, file.lines[rows]
        columns = file.sequences[rows], *places, *attributes
        return list(map(kind, *(column.tolist() for column in columns)))

    def _own_identifiers(self, rows: Integers, keys: tuple[str, ...], missing: str) -> Text:
        """A row without one of the keys must have a bare identifier as its whole ninth column."""
        found = self._identifiers(rows, *keys).tolist()
        unnamed = [place for place, identifier in enumerate(found) if not identifier]
        texts = self._block.where(rows[unnamed]).words(_ATTRIBUTES).tolist()
        for place, text in zip(unnamed, texts, strict=True):
            if not (bare := _BARE.fullmatch(text)):
                raise self._block.error(rows[place], missing)
            found[place] = _plain_identifier(bare[1])
        return Text(found, np.arange(len(found)))

    def genes(self) -> list[Feature]:
        rows, keys = np.flatnonzero(self._roles == GENE), ("gene_id ", "ID=", "geneID=")
        own = self._own_identifiers(rows, keys, "the gene has no ID or gene_id")
        return self._features(Feature, rows, own, self._values(rows, "Name=", *_NAME_KEYS))

    def transcripts(self) -> list[Transcript]:
        rows, keys = np.flatnonzero(self._roles == TRANSCRIPT), ("transcript_id ", "ID=")
        own = self._own_identifiers(rows, keys, "the transcript has no ID or transcript_id")
        genes = self._identifiers(rows, "gene_id ", "Parent=", "geneID=")
        has_parent = self._values(rows, "Parent=").map(bool, bool)
        attributes = own, self._values(rows, *_NAME_KEYS), genes, has_parent, self._are_mature(rows)
        return self._features(Transcript, rows, *attributes)

    def _are_mature(self, rows: Integers) -> Flags:
        """NCBI's GTF says miRNA of the mature one, and Ensembl's of its precursor."""
        is_mature = intervals.lengths(self._file.intervals[rows]) <= _LONGEST_MATURE_MIRNA
        short = rows[is_mature]
        biotypes = self._values(short, "transcript_biotype ").map("miRNA".__eq__, bool)
        is_mature[is_mature] = biotypes | self._types[short].map("miRNA".__eq__, bool)
        return is_mature

    def parts(self, transcripts: list[Transcript]) -> list[Parts]:
        """Those that could say something new: they lie inside none of these with a known gene.

        There are millions, so neighbouring rows are fused. Of one transcript, exon 1 at 10-20,
        exon 2 at 30-40 and exon 3 at 50-60 give two Parts: 10-20 and 30-60.
        """
        rows = np.flatnonzero(self._roles == PART)
        owners = self._identifiers(rows, "transcript_id ", "Parent=", "gene_id ")
        is_new = ~self._lie_in(rows, owners, [each for each in transcripts if each.gene])
        rows, owners = rows[is_new], owners[is_new]
        if not len(rows):
            return []
        genes = self._identifiers(rows, "gene_id ", "geneID=")
        exon_bits = self._values(rows, "exon_number ").map(_exon_bit, int)
        exon_bits *= self._types[rows].map("exon".__eq__, bool)

        # The first row of each run stands for the run, and is stretched to span it.
        firsts, spans = self._run_starts(rows, owners, genes, exon_bits), self._file.intervals[rows]
        self._file.intervals[rows[firsts], 0] = np.minimum.reduceat(spans[:, 0], firsts)
        self._file.intervals[rows[firsts], 1] = np.maximum.reduceat(spans[:, 1], firsts)
        names = self._values(rows[firsts], *_NAME_KEYS)
        exons = np.bitwise_or.reduceat(exon_bits, firsts)
        return self._features(Parts, rows[firsts], owners[firsts], names, genes[firsts], exons)

    def _run_starts(self, rows: Integers, owners: Text, genes: Text, exons: Integers) -> Integers:
        """Which of the rows cannot be fused with the one before."""
        sequences, strands = self._file.sequences.choices[rows], self._strands[rows]
        changes_owner = np.diff((owners.choices, genes.choices, sequences, strands)).any(axis=0)
        is_far = abs(np.diff(self._file.intervals[rows, 0])) > LONGEST_INTRON
        repeats_exon = exons[1:] & exons[:-1] > 0
        # Exon 1 stays apart, since the same identifier may begin anew beside it.
        is_alone = (exons == _exon_bit("1")) | ~owners.map(bool, bool)
        is_apart = changes_owner | is_far | repeats_exon | is_alone[1:] | is_alone[:-1]
        return np.flatnonzero(np.append(True, is_apart))

    def _lie_in(self, rows: Integers, owners: Text, transcripts: list[Transcript]) -> Flags:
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
        is_marked = _attribute(self._others, "Is_circular=").map("true".__eq__, bool)
        return self._others.words(0)[is_marked].reworded(unquote).tolist()


def _attribute(block: Block, *keys: str) -> Text:
    """What follows the first of these keys that each row has. geneID= is gffread's."""
    spans = block.spans(_ATTRIBUTES, 2**20)
    values = np.zeros_like(spans)
    for key in keys:
        _attributes.find_values(block.text, spans, key.encode(), values)
    return block.words_in(values)


def _exon_bit(number: str) -> int:
    return 1 << int(number) if number.isdecimal() and int(number[:9]) < 63 else 0


def _role(kind: str) -> int:
    return next((role for role, ends in _ENDINGS.items() if kind.lower().endswith(ends)), OTHER)


def _plain_identifier(identifier: str) -> str:
    return _FILE_NUMBERS.sub("", identifier)
