"""Turn the user's sequences into batches: all of them, or those that some regions are on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, starmap

from cpgfind.core import intervals
from cpgfind.core.options import require_choice
from cpgfind.core.threads import read_ahead
from cpgfind.errors import OptionError
from cpgfind.formats.file_names import SEQUENCE_FORMATS
from cpgfind.formats.input_streams import Reading
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.builder import BatchBuilder, NameCheck
from cpgfind.genome.regions import Reach, Regions, region_texts
from cpgfind.genome.sequence_reader import Piece, pieces_of_records, read_pieces
from cpgfind.genome.sources import IN_MEMORY, SequenceSource, checked_record, paths_and_records

log = logging.getLogger(__name__)

BATCH_LENGTH = 1 << 24
# Every symbol that a model may have.
_ANY_ALPHABET = "".join(map(chr, range(ord("!"), ord("~") + 1))).replace(">", "")


class Sequences:
    """Where sequences come from, and how to read them.

    `source` is a path, `-`, a SeqRecord, several of those, or a mapping from names to sequences.
    `mask` treats long stretches of lower case as gaps. `region`, one or several, limits the output.
    For showing progress, `on_read` is told of each read, in bytes.
    """

    def __init__(
        self,
        source: SequenceSource,
        *,
        mask: bool = False,
        region: str | Iterable[str] | None = None,
        input_format: str | None = None,
        on_read: Callable[[int], object] | None = None,
    ) -> None:
        require_choice("`input_format`", input_format, SEQUENCE_FORMATS)
        self.paths, self._records = paths_and_records(source)
        self.mask, self.input_format, self.on_read = mask, input_format, on_read
        # Also for progress: is told how many wanted records and bases each batch has.
        self.on_batch: Callable[[int, int], object] | None = None
        self.regions = region_texts(region)

    @classmethod
    def of(cls, source: "Sequences | SequenceSource") -> "Sequences":
        return source if isinstance(source, Sequences) else cls(source)

    def batches(
        self, alphabet: str, threads: int, reach: Reach | None = None, use_index: bool = True
    ) -> Iterator[Batch]:
        """Every record, in order, in batches.

        A batch may be a whole chromosome, so a step should not hold one while it asks for the next.
        `map` does not; a loop must `del` its variable.
        Through an index, the bases beyond the regions' `reach` are not read.
        """
        regions, new_builder = Regions(self.regions), partial(BatchBuilder, alphabet, self.mask)
        with ExitStack() as stack:
            batches = self._streamed(alphabet, threads, regions)
            if self.regions and use_index:
                from cpgfind.genome.indexed import indexed_batches, usable_indexes

                if indexes := usable_indexes(self.paths, self.input_format, regions, stack):
                    batches = indexed_batches(indexes, regions, reach, new_builder)
            yield from map(self._reported, batches)
        regions.require_found()

    def _reported(self, batch: Batch) -> Batch:
        if self.on_batch:
            records = batch.records
            self.on_batch(len(batch.touching(records)), intervals.total(batch.clipped(records)))
        return batch

    def _streamed(self, alphabet: str, threads: int, regions: Regions) -> Iterator[Batch]:
        known, length, has_lower_case = 0, 0, False
        pieces = self._pieces(alphabet, threads)
        for batch in read_ahead(self._read(alphabet, pieces, BATCH_LENGTH), threads):
            batch.outside_length = length
            known, length = known + batch.known_length, length + int(batch.lengths.sum())
            has_lower_case |= len(batch.lower_case) > 0
            if self.regions:
                wanted = regions.on(batch.numbers, batch.lengths)
                batch.wanted = intervals.union(wanted[:, :2] + batch.records[wanted[:, 2], :1])
            yield batch
            del batch
        if self.mask and not known:
            log.warning("every base is masked or unknown; is the whole input in lower case?")
        elif self.mask and not has_lower_case:
            log.warning("`mask` hid nothing, since the input has no lower case")

    def whole(self, alphabet: str | None, threads: int) -> Batch:
        """All of the input as one batch. Without an alphabet it is DNA, unless it cannot be."""
        if self.regions:
            raise OptionError("a region limits output; training and evaluation use whole records")
        pieces = self._pieces(alphabet, threads)
        if alphabet is None:
            letters, pieces = _first_letters(pieces)
            alphabet = dna.BASES if dna.could_be_dna(letters) else _ANY_ALPHABET
        (batch,) = self._read(alphabet, pieces, None)
        return batch

    def _pieces(self, alphabet: str | None, threads: int) -> Iterator[Piece]:
        if not self.paths:
            return pieces_of_records(IN_MEMORY, starmap(checked_record, self._records))
        reading = Reading(self.on_read, threaded=threads > 1)
        files = (read_pieces(path, self.input_format, alphabet, reading) for path in self.paths)
        return chain.from_iterable(files)

    def _read(self, alphabet: str, pieces: Iterator[Piece], length: int | None) -> Iterator[Batch]:
        builder, names = BatchBuilder(alphabet, self.mask, 0), NameCheck()
        for piece in pieces:
            if piece.names and length and builder.cost >= length:
                builder.add(Piece(piece.source, [], piece.parts[:1]))
                names.check(final=False)
                batch = builder.finish()
                builder = BatchBuilder(alphabet, self.mask, int(batch.ordinals[-1]))
                yield batch
                del batch
                piece = piece._replace(parts=[b"", *piece.parts[1:]])
            names.add(piece)
            builder.add(piece)
        names.check(final=True)
        # A whole genome is too large to hold twice, and training does not need to.
        yield builder.finish(keep_masked=length is not None)


def _first_letters(pieces: Iterator[Piece]) -> tuple[bytes, Iterator[Piece]]:
    """Look at the start of the sequence, without using up any piece."""
    seen, letters = [], b""
    for piece in pieces:
        seen.append(piece)
        if letters := b"".join(piece.parts):
            break
    return letters, chain(seen, pieces)
