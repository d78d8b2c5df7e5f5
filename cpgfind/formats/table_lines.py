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


def delimiter_of(line: str) -> str:
    """A name may have commas in it, and a number too, so tabs and spaces are tried first."""
    if line.strip().count("\t") > 1:
        return "\t"
    words = line.split()
    if len(words) >= 3 and all(map(_NUMBER.fullmatch, words[1:3])):
        return " "
    opening = "".join(words[:1]) + "".join(words[1:2])[:1]
    return next((mark for mark in ";," if mark in opening and line.count(mark) > 1), " ")


def split_at(line: str, delimiter: str) -> list[str]:
    """At commas, semicolons or spaces, but not between quotation marks."""
    spaced = [" ".join(line.split())[: csv.field_size_limit()]]
    return next(csv.reader(spaced, delimiter=delimiter, skipinitialspace=True))


def fields_of(line: str, has_cells: bool = False) -> list[str]:
    """Tabs side by side among the first fields only line them up, unless the table `has_cells`."""
    line = line.lstrip("\ufeff").strip(" \n")
    fields = line.split("\t")
    if has_cells and len(fields) > 2:
        return fields
    if (delimiter := delimiter_of(line)) != "\t":
        return split_at(line, delimiter)
    if len(fields) == 10 and _SPACED_TAIL.fullmatch(fields[9]):
        return line.split()
    is_gff = len(fields) == 9 and fields[3].isdigit() and fields[2][:1].isalpha()
    return list(filter(None, fields)) if "" in fields[:3] and not is_gff else fields


def is_heading(line: str) -> bool:
    """Whether a line above the data is a title or a header. A damaged row must be neither."""
    fields = [unquoted(field) for field in fields_of(line) if field]
    if re.fullmatch(r"(?i).*start.*\t.*(end|stop).*", "\t".join(fields[1:3])):
        return True
    numbers = [bool(_NUMBER.fullmatch(field)) or field in MISSING for field in fields]
    is_damaged = ("\t" in line.strip() or delimiter_of(line) != " ") and any(numbers[1:3])
    return sum(numbers) < 2 and not is_damaged and not any(map(_REGION.fullmatch, fields[:1]))
