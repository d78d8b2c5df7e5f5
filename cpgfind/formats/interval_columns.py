"""Work out from a table's first rows where its intervals are, or say why that cannot be done."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from cpgfind.errors import FileError
from cpgfind.formats.table_rows import Row

MAX_POSITION = 10**15
# What R and pandas make of a whole number: 1e+05, 100000.0. A spreadsheet's 1.23E+08 has lost
# digits, and 1.000 may mean a thousand, so neither is read.
_EXACT = re.compile(r"[0-9]{1,15}(\.0|(\.[0-9]+)?e\+[0-9]{1,2})|[0-9]{1,3}(,[0-9]{3})+")
# Two numbers whose thousands are set off like fields, as in "4 708 5 978".
_GROUPED = re.compile(r"[0-9]{1,3}( [0-9]{3})* [0-9]{1,3}( [0-9]{3})+( |$)")
# A number, a missing one, or a region such as chr1:5-9.
_NO_TITLE = re.compile(r"[-+]?[0-9].*|na|nan|.*:[0-9,]+-[0-9,]+")
_START_TITLE, _END_TITLE = re.compile("start|begin"), re.compile("end|stop")
_SEQUENCE_TITLE = re.compile("chr|seq|contig|scaffold")
_LENGTH_TITLES = ("length", "width", "size")


class Columns(NamedTuple):
    """Which field holds what. The end follows the start; `origin` is the first base's number."""

    sequence: int
    start: int
    name: int | None
    origin: int = 0


BED = Columns(sequence=0, start=1, name=3)
# BED after one more column: UCSC's `bin`, or the row numbers of R and pandas.
NUMBERED_BED = Columns(sequence=1, start=2, name=4)
GFF = Columns(sequence=0, start=3, name=2, origin=1)


def position(text: str) -> int | None:
    is_plain = text.isascii() and text.isdigit() and len(text) < 20
    if is_plain or _EXACT.fullmatch(text):
        value = int(text) if is_plain else Decimal(text.replace(",", ""))
        if value < MAX_POSITION and value % 1 == 0:
            return int(value)
    return None


def is_header(row: Row, has_rows_below: bool) -> bool:
    """A lone line is a header only if it names a start and an end."""
    titles = _titles(row)
    if len(titles) < 3 or is_gff(row.fields) or any(map(_NO_TITLE.fullmatch, titles[:3])):
        return False
    return _names_positions(titles) or (has_rows_below and not any(map(str.isdigit, titles)))


def find_columns(source: str, header: Row | None, rows: Sequence[Row]) -> Columns:
    """`header` may be the comment before the first row, which counts if it fits that row."""
    first = rows[0].fields
    if is_gff(first):
        return GFF
    titles = _titles(header) if header else []
    fits_rows = len(titles) == len(first)
    if header and (not header.is_comment or (fits_rows and _names_positions(titles))):
        columns = _titled_columns(source, header.line, titles)
        # R leaves out the title of its row numbers, so a shorter header settles nothing.
        if columns and fits_rows:
            return _with_length_column(columns, titles, rows)
        if len(titles) + 1 == len(first):
            return _with_length_column(_untitled_columns(source, rows), ["", *titles], rows)
    return _untitled_columns(source, rows)


def is_gff(fields: Sequence[str]) -> bool:
    """Whether a source and a type come before the positions, and a strand after them."""
    if len(fields) < 8 or fields[6] not in ("+", "-", ".", "?"):
        return False
    return fields[3].isdigit() and position(fields[2]) is None


def _titles(header: Row) -> list[str]:
    titles = [field.lower().lstrip("# ") for field in header.fields]
    return titles[1:] if header.fields[0] == "#" else titles


def _names_positions(titles: list[str]) -> bool:
    return any(map(_START_TITLE.search, titles)) and any(map(_END_TITLE.search, titles))


def _titled_columns(source: str, line: int, titles: list[str]) -> Columns | None:
    """Columns are read by place, so a header that puts them elsewhere must not pass."""
    start = next((place for place, title in enumerate(titles) if _START_TITLE.search(title)), None)
    if start is None:
        return None
    following = "".join(titles[start + 1 : start + 2])
    has_end = _END_TITLE.search(following) or not (
        following in _LENGTH_TITLES or _names_positions(titles)
    )
    if has_end and start == BED.start:
        return BED
    if has_end and start == NUMBERED_BED.start and _SEQUENCE_TITLE.search(titles[1]):
        return NUMBERED_BED
    raise FileError(source, "the columns must begin with sequence name, start and end", line)


def _with_length_column(columns: Columns, titles: list[str], rows: Sequence[Row]) -> Columns:
    """A length is no name. If it is always end - start + 1, as from GRanges, starts are from 1."""
    for place in (place for place, title in enumerate(titles) if title in _LENGTH_TITLES):
        spans = ((_span(row, columns), row.fields[place : place + 1]) for row in rows)
        if all(span and length == [str(span[1] - span[0] + 1)] for span, length in spans):
            columns = columns._replace(origin=1)
        if place == columns.name:
            columns = columns._replace(name=None)
    return columns


def _untitled_columns(source: str, rows: Sequence[Row]) -> Columns:
    """A sequence's name can be a number too, so a leading number proves nothing."""
    _refuse_grouped_digits(source, rows)
    first = rows[0].fields
    if len(first) < 4 or position(first[0]) is None:
        return BED
    if first[1][:1].isalpha() or "".join(first[4:5]).startswith("CpG:"):
        return NUMBERED_BED
    if all(position(row.fields[0]) is not None and _span(row, NUMBERED_BED) for row in rows):
        message = (
            "the first column could be the sequence or a row number; "
            "remove the row numbers, or add a header that names every column"
        )
        raise FileError(source, message, rows[0].line)
    return BED


def _refuse_grouped_digits(source: str, rows: Sequence[Row]) -> None:
    """One position of four digits or more shows that the thousands are not set off."""
    if any(row.has_tabs or len(field) > 3 for row in rows for field in row.fields[1:3]):
        return
    for row in rows:
        if match := _GROUPED.match(" ".join(row.fields[1:])):
            message = (
                f"{match[0].strip()!r} could be two positions with their thousands set off; "
                "write plain numbers, with tabs between the columns"
            )
            raise FileError(source, message, row.line)


def _span(row: Row, columns: Columns) -> tuple[int, int] | None:
    start, end, *_ = *map(position, row.fields[columns.start : columns.start + 2]), None, None
    return None if start is None or end is None or start > end else (start, end)
