"""Split a text table into fields, whether tabs, spaces, commas or semicolons set them off."""

import csv
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from cpgfind.errors import FileError
from cpgfind.formats.input_streams import require_text

MAX_LINE_LENGTH = 1 << 20
_NUMBER = re.compile(r"[0-9]([0-9,.e+]*[0-9])?")


class Row(NamedTuple):
    line: int
    fields: list[str]
    has_tabs: bool

    @property
    def is_comment(self) -> bool:
        return self.fields[0].startswith("#")


def table_rows(source: str, stream: IO[str]) -> Iterator[Row]:
    """Every row but blank ones and a genome browser's settings."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH), ""), 1):
        require_text(source, line, number)
        if len(line) == MAX_LINE_LENGTH:
            message = f"the line is longer than {MAX_LINE_LENGTH:,} characters"
            raise FileError(source, message, number)
        line = line.lstrip("\ufeff").strip()
        if line == "##FASTA":  # In GFF3, only sequence follows.
            return
        tabbed = [field for field in line.split("\t") if field.strip()]
        has_tabs = len(tabbed) >= 3
        fields = [field.strip().strip('"') for field in (tabbed if has_tabs else _split(line))]
        if not any(fields):
            continue
        is_setting = line.split()[0] in ("track", "browser") and not "".join(fields[1:2]).isdigit()
        if not is_setting:
            yield Row(number, fields, has_tabs)


def _split(line: str) -> list[str]:
    """A name may have commas in it, and a number too, so spaces count first if they fit."""
    words = line.split()
    if len(words) >= 3 and all(map(_NUMBER.fullmatch, words[1:3])):
        return words
    for delimiter in ";,":
        if line.count(delimiter) >= 2 and (delimiter in words[0] or words[1][0] == delimiter):
            return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
    return words
