"""Tell the header of a table from its titles and comments, and say what its columns mean."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from cpgfind.formats._fields import unquoted
from cpgfind.formats.table_lines import delimiter_of, fields_of, is_heading, is_remark, split_at

# What R, data.table and polars call the columns of a file that had no header.
_PLACEHOLDER = re.compile("((V|X|column_)[0-9]+)?")
_LEAD_IN = re.compile(r"(?i)^[# ]*((columns|fields|format):\s+)?")
_VAGUE_MEANINGS = {"", "sequence", "start", "end"}


class Header(NamedTuple):
    """The columns' titles, and what each means: a key of the vocabulary, or '' if unknown."""

    line: int
    titles: list[str]
    meanings: list[str]
    is_doubtful: bool  # A comment of another width than the rows may be only a comment.

    @property
    def says_nothing(self) -> bool:
        return all(map(_PLACEHOLDER.fullmatch, self.titles))


def meanings_of(titles: list[str], vocabulary: Mapping[str, str]) -> list[str]:
    """A vocabulary has a pattern for each meaning. To it, `#Start (bp)` is `start_bp`."""
    plain = (re.sub(r"\W+", "_", title.lower()).strip("_") for title in titles)
    return [next((m for m, p in vocabulary.items() if re.fullmatch(p, t)), "") for t in plain]


def as_header(
    line: int, text: str, first_row: str, has_cells: bool, vocabulary: Mapping[str, str]
) -> Header | None:
    """None for a line that is only a title or a comment. `first_row` is that of the data."""
    words, delimiter = _LEAD_IN.sub("", text).rstrip(",;\t\n "), delimiter_of(first_row)
    is_split_alike = delimiter != " " and words.count(delimiter) > 1
    is_csv = is_split_alike and delimiter != "\t"
    titles = list(
        map(unquoted, split_at(words, delimiter) if is_csv else fields_of(words, has_cells))
    )
    meanings = meanings_of(titles, vocabulary)
    width = len(fields_of(first_row.rstrip(",;\t\n "), has_cells))
    fits = not first_row or width - len(titles) in (0, 1)  # R gives its row names no title.
    header = Header(line, titles, meanings, is_remark(text) and not fits)

    names_columns = len({*meanings} - {""}) > 1
    if is_remark(text):
        is_row = "".join(titles[1:3]).isdigit()  # One that was commented out.
        # A word above every column is a header, even of unknown titles.
        is_aligned = delimiter == "\t" and words.count("\t") == width - 1 and is_heading(words)
        is_titled = names_columns and (is_split_alike or (fits and not _is_prose(text, meanings)))
        return header if (is_aligned or is_titled) and not is_row else None
    if names_columns and "start" in meanings:  # `chrom start end`, however it is split.
        return header
    # `a,b,c` above rows with commas is a header of unknown words. `Sample 7, liver` is a title.
    return header if is_split_alike or (fits and delimiter == " ") else None


def _is_prose(comment: str, meanings: list[str]) -> bool:
    """Such as `# sorted by start and end` or `#Islands from chr20`, whose words pass for titles."""
    begins_with_place = "sequence" in meanings[:2] and "start" in meanings[:3]
    ends_with_figures = not {*meanings[-2:]} & _VAGUE_MEANINGS
    return not (begins_with_place or (ends_with_figures and not comment.startswith("# ")))
