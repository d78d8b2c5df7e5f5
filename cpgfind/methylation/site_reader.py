"""Read the counts of a per-CpG methylation file, whichever program wrote it."""

import logging
from collections.abc import Iterator

from cpgfind.core.options import require_choice
from cpgfind.errors import FileError
from cpgfind.formats.input_streams import display_name
from cpgfind.formats.table_block import Block
from cpgfind.formats.table_reader import open_table
from cpgfind.methylation.layouts import LAYOUTS, VOCABULARY, Layout
from cpgfind.methylation.read_counts import SiteRows, site_rows, wanted_rows
from cpgfind.methylation.recognition import layout_of, typical_fields

log = logging.getLogger(__name__)


class MethylationReader:
    """Iterate once, for the rows with reads. `counts_from` and `haplotypes` are then known."""

    def __init__(self, path: str, layout: str | None = None) -> None:
        require_choice("`layout`", layout, LAYOUTS)
        self._path, self._layout, self.source = path, layout, display_name(path)
        self.counts_from = 0
        self.haplotypes: set[str] = set()

    def __iter__(self) -> Iterator[SiteRows]:
        used = unwanted = 0
        # Counts in another order would be misread, so no header may be passed over.
        with open_table(self._path, VOCABULARY, comments_need_tabs=False) as table:
            if table.first is None:
                raise FileError(self.source, "the file has no rows of positions and read counts")
            layout = layout_of(table.first, table.header, self._layout)
            width = max(len(typical_fields(table.first)), layout.required_width)
            for block in table:
                _require_width(block, width)
                wanted = wanted_rows(block, layout)
                unwanted += len(block) - len(wanted)
                rows = site_rows(wanted, layout)
                if len(rows.positions):
                    self._note(wanted, layout, is_first=not used)
                    used += len(rows.positions)
                    yield rows
        if not used:
            raise FileError(self.source, "no row has reads that were called for 5mC at a CpG")
        if unwanted:
            message = "%s: passed over %s rows for other modifications, contexts or haplotypes"
            log.info(message, self.source, f"{unwanted:,}")

    def _note(self, block: Block, layout: Layout, is_first: bool) -> None:
        places, first = layout.places, block.fields(0)
        if "haplotype" in places:
            self.haplotypes.update(block.words(places["haplotype"]).words)
        if is_first:
            is_closed = "end" in places and first[places["start"]] == first[places["end"]]
            self.counts_from = 1 if is_closed else layout.counts_from
            code = places.get("modification", places.get("name"))
            if code is not None and first[code].partition(",")[0] == "C":
                log.warning(
                    "%s: the file adds up all modifications of C, not 5mC alone", self.source
                )


def _require_width(block: Block, width: int) -> None:
    """A row that was cut short, or joined to the next, could otherwise pass for a good one."""
    is_wrong = block.widths < width
    if block.widths.max() > width:
        is_wrong |= block.words(width).map(bool, bool)
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise block.error(row, f"expected {width} columns, but found {block.widths[row]}")
