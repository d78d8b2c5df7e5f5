"""How tables reach their files, and the plain text formats. docs/outputs.md describes them."""

from collections.abc import Iterable, Sequence

from cpgfind.core.tables import Table
from cpgfind.core.threads import ordered_map
from cpgfind.formats.output_streams import Output, OutputFiles
from cpgfind.output.rows import Decimal, encode, print_rows, print_table, printable
from cpgfind.pipeline.pipeline import Result

Chunk = bytes | memoryview
# Positions are floats only where some are missing.
DECIMALS = {"log_odds": 3} | dict.fromkeys(("start", "island_start", "island_end", "distance"), 0)
# Columns of the user's own words. Sequence names are left as they are, so that files still join.
_FREE_TEXT = ("gene", "gene_id", "calls", "state", "symbol")


class Writer:
    """`columns` names the statistics that it needs, if its tables are of islands."""

    columns: Sequence[str] = ()

    def add_sizes(self, sizes: Table) -> None:
        """Is given the sizes of each batch's records, before its tables."""

    def add(self, table: Table) -> None:
        """Is given each table in turn."""

    def finish(self) -> None:
        """Is called once all has gone well."""

    def write_all(self, tables: Iterable[Table]) -> None:
        for table in tables:
            self.add(table)
        self.finish()


class Writers(Writer):
    """Several outputs of one pass through the sequences."""

    def __init__(self, *writers: Writer) -> None:
        self._writers = writers
        self.columns = list(dict.fromkeys(column for each in writers for column in each.columns))

    def add_sizes(self, sizes: Table) -> None:
        for writer in self._writers:
            writer.add_sizes(sizes)

    def add(self, table: Table) -> None:
        for writer in self._writers:
            writer.add(table)

    def finish(self) -> None:
        for writer in self._writers:
            writer.finish()


def write(results: Iterable[Result], writer: Writer) -> None:
    for sizes, tables in results:
        writer.add_sizes(sizes)
        for table in tables:
            writer.add(table)
    writer.finish()


class TextWriter(Writer):
    """The columns side by side. `decimals` is for those not in DECIMALS; `heading` comes first."""

    has_header = False

    def __init__(self, output: Output, heading: str = "", decimals: int = 4) -> None:
        self._output, self._heading, self._decimals = output, heading, decimals
        self._has_begun = False

    def rows(self, table: Table) -> Chunk:
        return print_table(*(printable(table[t], DECIMALS.get(t, self._decimals)) for t in table))

    def add(self, table: Table) -> None:
        if self.has_header and not self._has_begun:
            self._heading += "\t".join(table) + "\n"
        self.put(self.rows(table))

    def put(self, chunk: Chunk) -> None:
        if not self._has_begun:
            self._output.write(encode(self._heading))
            self._has_begun = True
        self._output.write(chunk)

    def finish(self) -> None:
        self.put(b"")


def write_many_rows(
    results: Iterable[Result], writers: Sequence[TextWriter], sizes: Writer, threads: int
) -> None:
    """For plain rows so many that they are worth printing on several threads."""
    for result in results:
        sizes.add_sizes(result.sizes)
        for chunk in ordered_map(writers[0].rows, result.tables, threads):
            for writer in writers:
                writer.put(chunk)
    for writer in writers:
        writer.finish()


class TsvWriter(TextWriter):
    has_header = True

    def rows(self, table: Table) -> Chunk:
        cells = {title: table[title].reworded(_as_cell) for title in _FREE_TEXT if title in table}
        return super().rows(table | cells)


def _as_cell(word: str) -> str:
    """Keep a word from being read as a formula, as the start of a quotation, or as missing."""
    if len(word) > 1 and word[0] in "=+-@":
        word = "'" + word
    return '"' + word.replace('"', '""') + '"' if '"' in word or word == "NA" else word or "NA"


class TrellisWriter(TsvWriter):
    def rows(self, table: Table) -> Chunk:
        # A state may have no way on to the end of the sequence.
        backward = Decimal.logarithms(table["backward"], self._decimals)
        return super().rows(table | {"backward": backward})


class SampleWriter(TextWriter):
    """BED4 whose names are sample_1 and so on or, `with_states`, sample_1:STATE."""

    def __init__(self, output: Output, with_states: bool) -> None:
        super().__init__(output)
        self._with_states = with_states

    def rows(self, table: Table) -> Chunk:
        state = (":", table["name"]) if self._with_states else ()
        place = table["chrom"], "\t", table["start"], "\t", table["end"]
        return print_rows(*place, "\tsample_", table["sample"], *state, "\n")


class SizesWriter(Writer):
    """The name and length of each record that is not empty."""

    def __init__(self, output: Output) -> None:
        self._output = output

    def add_sizes(self, sizes: Table) -> None:
        self._output.write(print_table(sizes["chrom"], sizes["length"]))


def sizes_writer(files: OutputFiles, path: str | None) -> Writer:
    """Without a path, one that writes nothing."""
    return SizesWriter(files.open(path, ["sizes"])) if path else Writer()
