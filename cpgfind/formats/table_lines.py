"""What one line of a table is, and where its fields are, however it was saved or typed."""

import csv
import re

from cpgfind.formats._fields import unquoted

MISSING = ("", "NA", "NaN", "nan")
_NUMBER = re.compile(r"[-+]?[0-9]([0-9,. eE+-]*[0-9])?")
_REGION = re.compile(r".*:[0-9,]+-[0-9,]+")
# A comment, or a genome browser's settings. A sequence may be named `track` too.
_REMARK = re.compile(r"#|(track|browser)(\s+[^\s0-9]|$)")
# Older modkit puts tabs between ten columns, and spaces between the rest.
_SPACED_TAIL = re.compile(r"[0-9]+( [0-9.]+){8}")


def is_remark(line: str) -> bool:
    return bool(_REMARK.match(line.lstrip('\ufeff" \t')))


def fields_of(line: str, has_cells: bool = False) -> list[str]:
    """Split at tabs if there are any to speak of, else at spaces, semicolons or commas.

    Tabs side by side among the first fields only line the columns up, unless the table `has_cells`.
    """
    line = line.lstrip("\ufeff").strip(" \n")
    fields = line.split("\t")
    if len(fields) < 3 or not "".join(fields[2:]).strip():
        return _untabbed_fields(line.strip())
    if len(fields) == 10 and _SPACED_TAIL.fullmatch(fields[9]):
        return line.split()
    if "" in fields[:3] and not has_cells:
        return list(filter(None, fields))
    return fields


def _untabbed_fields(line: str) -> list[str]:
    """A name may have commas in it, and a number too, so spaces count first if they fit."""
    words, delimiter = line.split(), " "
    if len(words) < 3 or not all(map(_NUMBER.fullmatch, words[1:3])):
        opening = "".join(words[:1]) + "".join(words[1:2])[:1]
        delimiter = next((mark for mark in ";," if mark in opening and line.count(mark) > 1), " ")
    spaced = [" ".join(words)[: csv.field_size_limit()]]
    return next(csv.reader(spaced, delimiter=delimiter, skipinitialspace=True))


def is_heading(line: str) -> bool:
    """Whether a line above the data is a title or a header. A damaged row must be neither."""
    fields = [unquoted(field) for field in fields_of(line) if field]
    if re.fullmatch(r"(?i).*start.*\t.*(end|stop).*", "\t".join(fields[1:3])):
        return True
    numbers = [bool(_NUMBER.fullmatch(field)) or field in MISSING for field in fields]
    is_damaged = "\t" in line.strip() and any(numbers[1:3])
    return sum(numbers) < 2 and not is_damaged and not any(map(_REGION.fullmatch, fields[:1]))
