"""Read a gene file: GFF3, GTF or BED, told apart by its first row."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from cpgfind.errors import FileError
from cpgfind.formats.input_streams import display_name, open_text
from cpgfind.formats.interval_columns import MAX_POSITION, is_gff
from cpgfind.formats.text_table import Block, read_blocks
from cpgfind.genes._attributes import read_features
from cpgfind.genes.transcripts import STRANDS, Transcripts

_SEQUENCE, _START, _END, _NAME, _STRAND = 0, 1, 2, 3, 5
_TYPES = {_SEQUENCE: object, _START: float, _END: float, _NAME: object, _STRAND: object}


def read_genes(path: str) -> Transcripts:
    source = display_name(path)
    with open_text(path) as stream:
        blocks = map(_split_at_tabs, read_blocks(source, stream))
        first = next(blocks, None)
        if first is None:
            raise FileError(source, "there are no genes; expected GFF3, GTF or BED")
        if is_gff(first.fields(0)):
            return _read_gff(first, stream)
        if len(first.fields(0)) <= _END:
            raise first.error(0, "expected a sequence name, a start and an end")
        return _read_bed(source, chain([first], blocks), len(first.fields(0)))


def _split_at_tabs(block: Block) -> Block:
    """Where there are tabs, a name may have spaces in it."""
    return replace(block, delimiter="\t") if block.rows[0].count("\t") >= _END else block


def _read_gff(first: Block, rest: IO[str]) -> Transcripts:
    if '\t"' in first.rows[0]:
        raise first.error(
            0, "a column is in quotation marks, as a spreadsheet saves it; remove them"
        )
    line = int(first.line_numbers()[0])
    # A block that ends in a newline has an empty string after its last line.
    lines = first.lines[line - first.first_line : None if first.lines[-1] else -1]
    return read_features(first.source, chain(lines, rest), line)


def _read_bed(source: str, blocks: Iterable[Block], width: int) -> Transcripts:
    parts = [_bed_columns(block, width) for block in blocks]
    sequences, spans, strands, labels, lines = map(np.concatenate, zip(*parts, strict=True))
    if not strands.any() and (spans[:, 1] - spans[:, 0] > 1).any():
        message = "column 6 must give the strand, unless each row is the one base of a start"
        raise FileError(source, message)
    names = [name.strip() for name in labels.tolist()]
    # A row without a name is a gene by itself.
    genes = [f"\t{row}" if name in ("", ".") else name for row, name in enumerate(names)]
    sequence_names = [name.strip() for name in sequences.tolist()]
    return Transcripts(source, sequence_names, spans, strands, genes, names, lines)


def _bed_columns(block: Block, width: int) -> tuple[NDArray[Any], ...]:
    columns = block.parse(width, {place: kind for place, kind in _TYPES.items() if place < width})
    starts, ends = columns[_START], columns[_END]
    is_whole = (starts == np.rint(starts)) & (ends == np.rint(ends))
    is_interval = is_whole & (starts >= 0) & (starts < ends) & (ends < MAX_POSITION)
    if not is_interval.all():
        message = "expected a start from 0 and an end after it, as whole numbers"
        raise block.error(int(is_interval.argmin()), message)
    missing = np.full(len(starts), ".", object)
    strands = [STRANDS.get(sign.strip()) for sign in columns.get(_STRAND, missing).tolist()]
    if None in strands:
        raise block.error(strands.index(None), "expected a strand in column 6: +, - or .")
    spans = np.column_stack((starts, ends)).astype(np.int64)
    names = columns.get(_NAME, missing)
    return columns[_SEQUENCE], spans, np.array(strands), names, block.line_numbers()
