"""Work out from a table's first rows where its intervals are, or say why that cannot be done."""

import re
from typing import NamedTuple

from cpgfind.errors import FileError
from cpgfind.formats.table_block import Block, position
from cpgfind.formats.table_header import Header
from cpgfind.formats.table_reader import TableReader

VOCABULARY = {
    "start": r".*(start|begin).*|from|first|left",
    "end": r".*(end|stop).*|to|last|right",
    "length": r"length|width|size",
    "strand": r"strand",
    "score": r"score",
    "sequence": r".*(chr|seq|contig|scaffold|geno).*",
    "name": r"name|gene|(.*_)?(gene_?name|symbol)|state|label",
    "identifier": r"(.*_)?gene_?(stable_)?id",
}
STRANDS = {"+": 1, "-": -1, ".": 0, "?": 0, "*": 0, "": 0}
PER_SITE = (
    "this is a per-site file, of single bases or CpGs, but regions are needed; for methylation "
    "levels, make them with `cpgfind unmethylated FILE --fasta FASTA`; transcript starts go "
    "to `cpgfind train --genes`"
)
# A table is judged by this many rows, so that a huge one of the wrong kind is refused at once.
ROWS_JUDGED = 1000
# Two numbers whose thousands are set off like fields, as in "4 708 5 978".
_GROUPED = re.compile(r"[0-9]{1,3}( [0-9]{3})* [0-9]{1,3}( [0-9]{3})+( |$)")
# A name, a sequence, a strand, four positions and the number of exons.
_GENE_PREDICTION = re.compile(r"(\S+ ){2,3}[-+]( [0-9]+){5} [0-9]+,")
# cpg_lh's own rows have a score before the name, and a percentage where UCSC's table has a length.
_CPG_LH_ROW = re.compile(r"\S+( [0-9]+){3} CpG: [0-9]+ [0-9]+\.[0-9] ")


class Columns(NamedTuple):
    """Which field holds what. The end follows the start; `origin` is the first base's number."""

    sequence: int
    start: int
    name: int | None
    strand: int | None
    origin: int = 0


BED = Columns(sequence=0, start=1, name=3, strand=5)
# BED after one more column: UCSC's `bin`, or the row numbers of R and pandas.
NUMBERED_BED = Columns(sequence=1, start=2, name=4, strand=6)
GFF = Columns(sequence=0, start=3, name=2, strand=6, origin=1)
CPG_LH = Columns(sequence=0, start=1, name=4, strand=None, origin=1)


def find_columns(table: TableReader) -> Columns:
    header, block = table.header, table.first
    if block is None:
        return _titled_columns(table.source, header, []) if header else BED
    rows = list(map(block.fields, range(min(len(block), ROWS_JUDGED))))
    if _is_gff(rows[0]):
        return GFF
    if _CPG_LH_ROW.match(" ".join(rows[0])):
        return CPG_LH
    _refuse_other_tables(block, rows[0])
    if header is None:
        return _untitled_columns(block, rows, table.has_tabs)
    # R leaves out the title of its row numbers, so a shorter header settles nothing.
    is_short = len(header.titles) + 1 == len(rows[0])
    if is_short and _untitled_columns(block, rows, table.has_tabs).sequence:
        header = header._replace(meanings=["", *header.meanings])
    return _titled_columns(table.source, header, rows)


def _is_gff(fields: list[str]) -> bool:
    """Whether a source and a type come before the positions, and a strand after them."""
    if len(fields) < 8 or fields[6] not in ("+", "-", ".", "?"):
        return False
    return position(fields[3]) is not None and position(fields[2]) is None


def _refuse_other_tables(block: Block, fields: list[str]) -> None:
    first, second, third, *_ = *fields, "", ""
    is_report = second.isdigit() and third in ("+", "-")  # Bismark's CpG report, or dnmtools.
    is_methyl_kit = first == f"{second}.{third}"
    if _GENE_PREDICTION.match(" ".join(fields)):
        message = "this is UCSC's genePred, but only BED, GFF3 and GTF are read; run genePredToGtf"
        raise FileError(block.source, message)
    if is_report or is_methyl_kit:
        raise FileError(block.source, PER_SITE)


def _titled_columns(source: str, header: Header, rows: list[list[str]]) -> Columns:
    """A table in another order than BED's is as likely to count from 1 as from 0."""
    meanings = header.meanings
    places = {meaning: meanings.index(meaning) for meaning in meanings}
    start = places.get("start", 0)
    is_named = meanings[start - 1] == "sequence" or (start == 1 and "sequence" not in places)
    if start not in (1, 2) or places.get("end") != start + 1 or not is_named:
        message = (
            "the columns must begin with sequence name, start and end, under titles such as chrom, "
            f"start and end; but the header begins {' '.join(header.titles[:4])[:80]!r}"
        )
        raise FileError(source, message, header.line)
    # Where no title says otherwise, the name and the strand stand as in BED.
    others = [*range(start + 2, len(meanings)), *range(start - 1)]
    named = (at for kind in ("name", "identifier") for at in others if meanings[at] == kind)
    name = next(named, start + 2)
    strand = places.get("strand", start + 4)
    has_name = _cell(meanings, name) not in ("length", "strand", "score")
    has_strand = "strand" in places or _are_strands(rows, strand)
    # A length that is always end - start + 1, as from GRanges, shows that starts count from 1.
    is_inclusive = "length" in places and all(
        (span := _span(row, start))
        and position(_cell(row, places["length"])) == span[1] - span[0] + 1
        for row in rows
    )
    return Columns(
        start - 1,
        start,
        name if has_name else None,
        strand if has_strand else None,
        int(is_inclusive),
    )


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _are_strands(rows: list[list[str]], column: int) -> bool:
    cells = {_cell(row, column) for row in rows}
    return bool(cells & {"+", "-"}) and cells <= STRANDS.keys()


def _untitled_columns(block: Block, rows: list[list[str]], has_tabs: bool) -> Columns:
    """A sequence's name can be a number too, so a leading number proves nothing."""
    if not has_tabs:
        _refuse_grouped_digits(block, rows)
    first, columns = rows[0], BED
    if len(first) >= 4 and position(first[0]) is not None:
        if first[1][:1].isalpha() or _cell(first, 4).startswith("CpG:"):
            columns = NUMBERED_BED
        elif all(position(row[0]) is not None and _span(row, NUMBERED_BED.start) for row in rows):
            raise block.error(
                0,
                "the first column could be the sequence or a row number; "
                "remove the row numbers, or add a header that names every column",
            )
    if _are_strands(rows, columns.start + 2):
        return columns._replace(name=None, strand=columns.name)
    return columns


def _refuse_grouped_digits(block: Block, rows: list[list[str]]) -> None:
    """One position of four digits or more shows that the thousands are not set off."""
    if any(len(field) > 3 for row in rows for field in row[1:3]):
        return
    for number, row in enumerate(rows):
        if match := _GROUPED.match(" ".join(row[1:])):
            raise block.error(
                number,
                f"{match[0].strip()!r} could be two positions with their thousands set off; "
                "write plain numbers, with tabs between the columns",
            )


def _span(row: list[str], column: int) -> tuple[int, int] | None:
    start, end, *_ = *map(position, row[column : column + 2]), None, None
    return None if start is None or end is None or start > end else (start, end)
