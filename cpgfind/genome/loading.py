"""Turn the user's sequences into batches: all of them, or those that some regions are on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.forking import from_child
from cpgfind.core.options import require_choice
from cpgfind.core.threads import read_ahead
from cpgfind.errors import OptionError
from cpgfind.formats.file_names import SEQUENCE_FORMATS
from cpgfind.formats.input_streams import Reading
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.builder import RECORD_COST, BatchBuilder, Names
from cpgfind.genome.regions import Reach, Regions
from cpgfind.genome.sequence_reader import SPACER, Piece, pieces_of_records, read_pieces
from cpgfind.genome.sources import IN_MEMORY, SequenceSource, checked_letters, paths_and_records

if TYPE_CHECKING:
    from cpgfind.genome.sequence_index import Index

log = logging.getLogger(__name__)

BATCH_LENGTH = 1 << 24
# In bytes: an input that repays a process of its own.
LARGE = 1 << 24
_BUNDLE_LENGTH = 1 << 20
# Fetching a region through an index takes as long as reading this many bases.
_REGION_COST, _FEW_REGIONS = 1_000_000, 100
# Every symbol that a model may have.
_ANY_ALPHABET = "".join(map(chr, range(ord("!"), ord("~") + 1))).replace(">", "")

SizesObserver: TypeAlias = Callable[[list[str], Integers], object]


class Sequences:
    """Where sequences come from, and how to read them.

    `source` is a path, `-`, a SeqRecord, several of those, or a mapping from names to sequences.
    `mask` treats long stretches of lower case as gaps. `region`, one or several, limits the output.
    `on_read` is told of each read, in bytes. `may_fork` lets a child process read large files,
    which is quicker, but is safe only in a program without threads of its own.
    """

    def __init__(
        self,
        source: SequenceSource,
        *,
        mask: bool = False,
        region: str | Iterable[str] | None = None,
        input_format: str | None = None,
        on_read: Callable[[int], object] | None = None,
        may_fork: bool = False,
    ) -> None:
        require_choice("`input_format`", input_format, SEQUENCE_FORMATS)
        self.paths, self._records = paths_and_records(source)
        self.mask, self.input_format, self.on_read = mask, input_format, on_read
        self.may_fork = may_fork
        self.regions = [region] if isinstance(region, str) else list(region or ())

    def batches(
        self,
        alphabet: str,
        threads: int,
        reach: Reach | None = None,
        on_batch: Callable[[Batch], object] | None = None,
        on_sizes: SizesObserver | None = None,
    ) -> Iterator[Batch]:
        """The batches that output is wanted for. Each is good only until the next is asked for.

        `on_sizes` is told the names and lengths of all records. `on_batch` sees all the sequence,
        so with it an index is of no use. Otherwise only the regions' `reach` need be read.
        """
        regions = Regions(self.regions)
        with ExitStack() as stack:
            indexes = [] if on_batch else self._indexes(regions, bool(on_sizes), stack)
            if not indexes:
                yield from self._streamed(alphabet, threads, regions, on_batch, on_sizes)
                return
            from cpgfind.genome.indexed import region_batches

            if on_sizes:
                for index in indexes:
                    on_sizes(index.names, index.lengths)
            yield from region_batches(
                indexes, regions, reach, partial(BatchBuilder, alphabet, self.mask)
            )

    def _indexes(self, regions: Regions, for_sizes: bool, stack: ExitStack) -> list["Index"]:
        """An index for each file; or none, if reading it all is safer or quicker."""
        if not self.regions:
            return []
        from cpgfind.genome.sequence_index import open_index

        opened = [stack.enter_context(open_index(path, self.input_format)) for path in self.paths]
        indexes = list(filter(None, opened))
        names = [name for index in indexes for name in index.names]
        length = sum(int(index.lengths.sum()) for index in indexes)
        is_usable = (
            len(indexes) == len(opened)
            # A name that is missing, or is in two files, gets its error from the sequence.
            and regions.all_on(names)
            and len(set(names)) == len(names)
            and all(index.is_trusted or not for_sizes for index in indexes)
            and len(self.regions) <= max(_FEW_REGIONS, length // _REGION_COST)
        )
        return indexes if is_usable else []

    def _streamed(
        self,
        alphabet: str,
        threads: int,
        regions: Regions,
        on_batch: Callable[[Batch], object] | None,
        on_sizes: SizesObserver | None,
    ) -> Iterator[Batch]:
        known = 0
        for batch in self._read_ahead(alphabet, threads):
            known += batch.known_length
            if on_sizes:
                on_sizes(batch.names, intervals.lengths(batch.records))
            if on_batch:
                on_batch(batch)
            if not self.regions:
                yield batch
                batch.release()
            elif len(wanted := regions.on(batch.numbers, intervals.lengths(batch.records))):
                origins = batch.records[wanted[:, 2], :1]
                yield replace(batch, wanted=intervals.union(wanted[:, :2] + origins))
        if self.mask and not known:
            log.warning("every base is masked or unknown; is the whole input in lower case?")
        regions.require_found()

    def _read_ahead(self, alphabet: str, threads: int) -> Iterator[Batch]:
        def read(on_read: Callable[[int], object] | None) -> Iterator[Batch]:
            return self._read(alphabet, self._pieces(threads, on_read), BATCH_LENGTH)

        files = list(map(Path, self.paths))
        is_large = all(map(Path.is_file, files)) and sum(f.stat().st_size for f in files) > LARGE
        if self.may_fork and threads > 1 and is_large:
            return from_child(read, self.on_read)
        return read_ahead(read(self.on_read), threads)

    def whole(self, alphabet: str | None, threads: int) -> Batch:
        """All of the input as one batch. Without an alphabet it is DNA, unless it cannot be."""
        if self.regions:
            raise OptionError("a region limits output; training and evaluation use whole records")
        pieces = self._pieces(threads, self.on_read)
        if alphabet is None:
            letters, pieces = _first_letters(pieces)
            alphabet = dna.BASES if dna.could_be_dna(letters) else _ANY_ALPHABET
        (batch,) = self._read(alphabet, pieces, None)
        return batch

    def _pieces(self, threads: int, on_read: Callable[[int], object] | None) -> Iterator[Piece]:
        if not self.paths:
            pieces = pieces_of_records(IN_MEMORY, starmap(checked_letters, self._records))
        else:
            reading = Reading(on_read, threaded=threads > 1)
            files = (read_pieces(path, self.input_format, reading) for path in self.paths)
            pieces = chain.from_iterable(files)
        if threads <= 2:  # One thread reads and packs, and the other runs the model.
            return pieces
        return chain.from_iterable(read_ahead(_bundles(pieces), threads))

    def _read(self, alphabet: str, pieces: Iterator[Piece], length: int | None) -> Iterator[Batch]:
        builder, names = BatchBuilder(alphabet, self.mask, 0), Names()
        for piece in pieces:
            if piece.names and length and builder.cost >= length:
                first = piece.letters.index(SPACER)
                builder.add(Piece(piece.source, [], piece.letters[:first]))
                names.check(final=False)
                batch = builder.finish()
                builder = BatchBuilder(alphabet, self.mask, int(batch.ordinals[-1]))
                yield batch
                del batch
                piece = piece._replace(letters=piece.letters[first:])
            names.add(piece)
            builder.add(piece)
        names.check(final=True)
        yield builder.finish()


def _first_letters(pieces: Iterator[Piece]) -> tuple[bytes, Iterator[Piece]]:
    """Look at the start of the sequence, without using up any piece."""
    seen, letters = [], b""
    for piece in pieces:
        seen.append(piece)
        if letters := piece.letters.replace(SPACER, b""):
            break
    return letters, chain(seen, pieces)


def _bundles(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    """Pieces in lists that are large enough to be worth passing between threads."""
    bundle, cost = [], 0
    for piece in pieces:
        bundle.append(piece)
        cost += len(piece.letters) + RECORD_COST * len(piece.names)
        if cost >= _BUNDLE_LENGTH:
            yield bundle
            bundle, cost = [], 0
    yield bundle
