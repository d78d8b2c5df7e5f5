"""Tell the header of a table from its titles and comments, and say what its columns mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cpgfind.formats._fields import unquoted
from cpgfind.formats.table_lines import delimiter_of, fields_of, is_heading, is_remark, split_at

# What R, data.table and polars call the columns of a file that had no header.
_PLACEHOLDER = re.compile("((V|X|column_)[0-9]+)?")
_LEAD_IN = re.compile(r"(?i)^[# ]*((columns|fields|format):\s+)?")
_PADDING = ",;\t\n "  # A spreadsheet ends a short line with empty cells.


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


@dataclass(frozen=True)
class HeaderRule:
    """Says which lines are headers. Above the row `chr1,5,9`:

    chrom start end     is one, since it names known columns
    a,b,c               is one, since it is split as the row is
    Sample 7, liver     is a title
    # chr1 from ENCODE  is a comment, since it has no tabs and does not begin as the first does
    """

    first_row: str
    has_cells: bool
    vocabulary: Mapping[str, str]
    comments_need_tabs: bool

    def header(self, line: int, text: str) -> Header | None:
        words, delimiter = _LEAD_IN.sub("", text).rstrip(_PADDING), delimiter_of(self.first_row)
        is_split_alike = delimiter != " " and words.count(delimiter) > 1
        is_csv = is_split_alike and delimiter != "\t"
        fields = split_at(words, delimiter) if is_csv else fields_of(words, self.has_cells)
        titles = list(map(unquoted, fields))
        meanings = meanings_of(titles, self.vocabulary)

        width = len(fields_of(self.first_row.rstrip(_PADDING), self.has_cells))
        fits = not self.first_row or width - len(titles) in (0, 1)  # R's row names have no title.
        names_columns = len({*meanings} - {""}) > 1
        if is_remark(text):
            has_place = meanings[:3] == ["sequence", "start", "end"]
            tabs = range(max(2, width - 1), self.first_row.count("\t") + 1)  # Cells may be empty.
            is_tabbed = words.count("\t") in tabs and is_heading(words)
            may_be_titled = has_place or (names_columns and not self.comments_need_tabs)
            is_titled = may_be_titled and (fits or is_split_alike)
            is_header = is_tabbed or is_titled
        else:
            names_start = names_columns and "start" in meanings
            is_header = names_start or is_split_alike or (fits and delimiter == " ")
        return Header(line, titles, meanings, is_remark(text) and not fits) if is_header else None
