"""Read a gene file: GFF3, GTF or BED, told apart by its first row."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.tables import Text
from cpgfind.errors import FileError
from cpgfind.formats.interval_columns import GFF, Columns, find_columns
from cpgfind.formats.interval_reader import IntervalFile, intervals_in, joined, strands_in
from cpgfind.formats.table_reader import TableReader, open_table
from cpgfind.genes.assembling import LONGEST_INTRON, assembled, gene_id, gene_names
from cpgfind.genes.features import OTHER, FeatureRows
from cpgfind.genes.transcripts import Transcripts, number_loci

log = logging.getLogger(__name__)


def read_genes(path: str) -> Transcripts:
    with open_table(path) as table:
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
    genes = number_loci(kinds, file.intervals, LONGEST_INTRON if are_starts else 0)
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
        other_types.update(rows.types[rows.roles == OTHER].tolist())
    examples = ", ".join(kind for kind, _ in other_types.most_common(3))
    left_out = Counter({f"rows of other types, such as {examples}": other_types.total()})
    found = assembled(genes, listed, parts, left_out)
    if not found:
        raise FileError(table.source, "no feature is a gene, a transcript or an exon of one")
    if reasons := "; ".join(f"{count:,} {what}" for what, count in left_out.items() if count):
        log.info(
            "%s: read %s transcripts, and passed over %s", table.source, f"{len(found):,}", reasons
        )

    file = IntervalFile(
        table.source,
        Text.of(each.sequence for each, _ in found),
        np.array([(each.start, each.end) for each, _ in found]),
        Text.of(gene_names(found)).reworded(_on_one_line),
        np.array([each.line for each, _ in found]),
    )
    strands = np.array([each.strand for each, _ in found])
    gene_ids = Text.of(gene_id(each) for each, _ in found)
    # The row of a gene holds together transcripts that do not overlap one another.
    loci = np.array([((gene or each).start, (gene or each).end) for each, gene in found])
    kinds = [file.sequences.choices, strands, gene_ids.choices, file.names.choices]
    return Transcripts(file, strands, gene_ids, number_loci(kinds, loci, 0), circular)


def _on_one_line(name: str) -> str:
    return " ".join(name.split())
