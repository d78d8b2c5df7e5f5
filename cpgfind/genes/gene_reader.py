"""Read a gene file: GFF3, GTF or BED, told apart by its first row."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.tables import Text
from cpgfind.errors import FileError
from cpgfind.formats.interval_columns import GFF, VOCABULARY, Columns, find_columns
from cpgfind.formats.interval_reader import IntervalFile, intervals_in, joined, strands_in
from cpgfind.formats.table_reader import TableReader, open_table
from cpgfind.genes.assembling import assembled, gene_id, gene_names
from cpgfind.genes.features import LONGEST_INTRON, FeatureRows
from cpgfind.genes.transcripts import Transcripts, number_loci

log = logging.getLogger(__name__)

# Transcripts of one identifier that lie further apart than this are of two genes.
_ONE_LOCUS = 1000


def read_genes(path: str) -> Transcripts:
    with open_table(path, VOCABULARY) as table:
        columns = find_columns(table)
        if table.first is None:
            raise FileError(table.source, "there are no genes; expected GFF3, GTF or BED")
        return _read_gff(table) if columns is GFF else _read_bed(table, columns)


def _read_bed(table: TableReader, columns: Columns) -> Transcripts:
    parts, signs = [], []
    for block in table:
        parts.append(intervals_in(block, columns))
        signs.append(strands_in(block, columns))
        message = "expected an end after the start; in BED, a single base is like 99 to 100"
        block.refuse(intervals.lengths(parts[-1].intervals) == 0, message)
    file, strands = joined(table.source, parts), np.concatenate(signs)
    are_starts = intervals.lengths(file.intervals).max() == 1
    if not (strands.any() or are_starts):
        message = "column 6 must give the strand, unless each row is the one base of a start"
        raise FileError(table.source, message)
    names = file.names.reworded(lambda name: "" if name == "." else _on_one_line(name))
    # A row without a name is a gene by itself. Starts do not overlap, so those near enough count.
    identities = np.where(names.map(bool, bool), names.choices, -file.lines)
    kinds = [file.sequences.choices, strands, identities]
    genes = number_loci(kinds, file.intervals, LONGEST_INTRON if are_starts else _ONE_LOCUS)
    return Transcripts(replace(file, names=names), strands, names, genes)


def _read_gff(table: TableReader) -> Transcripts:
    if not table.has_tabs:
        raise FileError(table.source, "expected 9 columns with tabs between them")
    genes, listed, parts, circular, other_types = [], [], [], set(), Counter[str]()
    for rows in map(FeatureRows, table):
        genes += rows.genes()
        listed += (transcripts := rows.transcripts())
        parts += rows.parts(transcripts)
        circular.update(rows.circular())
        other_types.update(rows.other_types.tolist())
    examples = ", ".join(kind for kind, _ in other_types.most_common(3))
    left_out = Counter({f"rows of other types, such as {examples}": other_types.total()})
    found = assembled(genes, listed, parts, left_out)
    if not found:
        raise FileError(table.source, "no feature is a gene, a transcript or an exon of one")
    if reasons := "; ".join(f"{count:,} {what}" for what, count in left_out.items() if count):
        log.info(
            "%s: read %s transcripts, and passed over %s", table.source, f"{len(found):,}", reasons
        )

    sequences = Text.of(each.sequence for each, _ in found)
    strands = np.array([each.strand for each, _ in found])
    gene_ids = Text.of(gene_id(each) for each, _ in found)
    # The row of a gene holds together transcripts that do not overlap one another.
    extents = np.array([((gene or each).start, (gene or each).end) for each, gene in found])
    loci = number_loci([sequences.choices, strands, gene_ids.choices], extents, _ONE_LOCUS)
    names = Text.of(gene_names(found, loci)).reworded(_on_one_line)
    spans = np.array([(each.start, each.end) for each, _ in found])
    file = IntervalFile(
        table.source, sequences, spans, names, np.array([each.line for each, _ in found])
    )
    # A locus may hold genes of several names.
    return Transcripts(file, strands, gene_ids, loci * len(names.words) + names.choices, circular)


def _on_one_line(name: str) -> str:
    return " ".join(name.split())
