"""Turn the user's sequences into batches, checking their letters and names on the way."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, starmap

import numpy as np

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.options import require_choice
from cpgfind.core.threads import read_ahead
from cpgfind.errors import CpgfindError, FileError, OptionError
from cpgfind.formats.file_names import SEQUENCE_FORMATS
from cpgfind.formats.input_streams import Reading
from cpgfind.formats.sequence_reader import Piece, pieces_of_records, read_pieces
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.regions import Region
from cpgfind.genome.sources import IN_MEMORY, SequenceSource, checked_letters, paths_and_records
from cpgfind.hmm.symbols import Packer

log = logging.getLogger(__name__)

BATCH_LENGTH = 1 << 24
_BUNDLE_LENGTH = 1 << 20
# A record costs as much memory as this many bases.
_RECORD_COST = 1500
# Readers remove line breaks, so one can stand for the spacer before each record.
_SPACER = b"\n"
# Every symbol that a model may have.
_ANY_ALPHABET = "".join(map(chr, range(ord("!"), ord("~") + 1))).replace(">", "")


class Sequences:
    """Where sequences come from, and how to read them.

    `source` is a path, `-`, a SeqRecord, several of those, or a mapping from names to sequences.
    `mask` treats long stretches of lower case as gaps. `region` limits the output. `on_read` is
    told of each read, in bytes.
    """

    def __init__(
        self,
        source: SequenceSource,
        *,
        mask: bool = False,
        region: str | None = None,
        input_format: str | None = None,
        on_read: Callable[[int], object] | None = None,
    ) -> None:
        require_choice("`input_format`", input_format, SEQUENCE_FORMATS)
        self.paths, self._records = paths_and_records(source)
        self.mask, self.input_format, self.on_read = mask, input_format, on_read
        self.region = None if region is None else Region(region)

    def batches(
        self, alphabet: str, threads: int, on_batch: Callable[[Batch], object] | None = None
    ) -> Iterator[Batch]:
        """The batches that output is wanted for. `on_batch` sees the others too.

        A batch is good only until the next is asked for.
        """
        found, examples, known = False, None, 0
        for batch in read_ahead(self._read(alphabet, self._pieces(threads), BATCH_LENGTH), threads):
            known += batch.known_length
            if on_batch:
                on_batch(batch)
            if self.region is None:
                yield batch
                batch.release()
                continue
            examples = examples or batch.names[:3]
            for record, name in enumerate(batch.names):
                if self.region.is_on(name):
                    if found:
                        raise self.region.ambiguity()
                    found = True
                    start, end = batch.records[record].tolist()
                    window = start + np.array([self.region.interval(name, end - start)])
                    yield replace(batch, window=window)
        if self.mask and not known:
            log.warning("every base is masked or unknown; is the whole input in lower case?")
        if self.region and not found:
            raise CpgfindError(
                f"no sequence is named {self.region.name}; "
                f"the input starts with {', '.join(examples or [])}"
            )

    def whole(self, alphabet: str | None, threads: int) -> Batch:
        """All of the input as one batch. Without an alphabet it is DNA, unless it cannot be."""
        if self.region:
            raise OptionError("a region limits output; training and evaluation use whole records")
        pieces = self._pieces(threads)
        if alphabet is None:
            letters, pieces = _first_letters(pieces)
            alphabet = dna.BASES if dna.could_be_dna(letters) else _ANY_ALPHABET
        (batch,) = self._read(alphabet, pieces, None)
        return batch

    def _pieces(self, threads: int) -> Iterator[Piece]:
        if not self.paths:
            pieces = pieces_of_records(IN_MEMORY, starmap(checked_letters, self._records))
        else:
            reading = Reading(self.on_read, threaded=threads > 1)
            files = (read_pieces(path, self.input_format, reading) for path in self.paths)
            pieces = chain.from_iterable(files)
        return chain.from_iterable(read_ahead(_bundles(pieces), threads))

    def _read(self, alphabet: str, pieces: Iterator[Piece], length: int | None) -> Iterator[Batch]:
        if self.mask and not dna.is_dna(alphabet):
            raise OptionError("`mask` applies only to DNA models")
        builder, names = _BatchBuilder(alphabet, self.mask, 0), _Names()
        for piece in pieces:
            if piece.names and length and builder.cost >= length:
                builder.add(Piece(piece.source, [], piece.parts[:1]))
                names.check(final=False)
                yield builder.finish()
                builder = _BatchBuilder(alphabet, self.mask, names.count)
                piece.parts[0] = b""
            names.add(piece)
            builder.add(piece)
        names.check(final=True)
        yield builder.finish()


def _first_letters(pieces: Iterator[Piece]) -> tuple[bytes, Iterator[Piece]]:
    """Look at the start of the sequence, without using up any piece."""
    seen, letters = [], b""
    for piece in pieces:
        seen.append(piece)
        if letters := b"".join(piece.parts):
            break
    return letters, chain(seen, pieces)


def _bundles(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    """Pieces in lists that are large enough to be worth passing between threads."""
    bundle, cost = [], 0
    for piece in pieces:
        bundle.append(piece)
        cost += sum(map(len, piece.parts)) + _RECORD_COST * len(piece.names)
        if cost >= _BUNDLE_LENGTH:
            yield bundle
            bundle, cost = [], 0
    yield bundle


class _BatchBuilder:
    def __init__(self, alphabet: str, mask: bool, first_number: int) -> None:
        self.alphabet, self.first_number = alphabet, first_number
        self.packer = Packer(dna.letter_codes(alphabet) | {_SPACER[0]: 0}, len(alphabet))
        self.masked = [np.empty((0, 2), np.int64)] if mask else None
        self.names: list[str] = []
        self.sources: list[str] = []
        self.starts: list[Integers] = [np.empty(0, np.int64)]

    @property
    def cost(self) -> int:
        return self.packer.length + _RECORD_COST * len(self.names)

    def add(self, piece: Piece) -> None:
        if piece.names:
            sizes = np.fromiter(map(len, piece.parts[:-1]), np.int64)
            self.starts.append(self.packer.length + np.cumsum(sizes + 1))
            self.names += piece.names
            self.sources += [piece.source] * len(piece.names)
        letters = _SPACER.join(piece.parts)
        if self.masked is not None:
            self.masked.append(self.packer.length + dna.lower_case_runs(letters))
        packed = self.packer.add(letters)
        if packed < len(letters):
            raise self._stray(letters[packed : packed + 4].decode(errors="replace")[0])

    def _stray(self, letter: str) -> FileError:
        starts = np.concatenate(self.starts)
        record = int(np.searchsorted(starts, self.packer.length, side="right")) - 1
        if letter in ">\ufeff":
            reason = (
                "a header is joined on to the sequence; were files without a last newline joined?"
            )
        elif not dna.is_dna(self.alphabet):
            reason = f"it is not in the model's alphabet, {self.alphabet}"
        elif letter.upper() in "EFIJLOPQZ*":
            reason = "it is not a base; is this protein?"
        elif letter in "-.":
            reason = "it is not a base; remove the gaps from an alignment first"
        else:
            reason = "it is not a base"
        place = f"record {self.names[record]}, position {self.packer.length - starts[record] + 1}"
        return FileError(self.sources[record], f"{place}: found {letter!r}, but {reason}")

    def finish(self) -> Batch:
        starts = np.concatenate(self.starts)
        ends = np.append(starts - 1, self.packer.length)[1:]
        records = intervals.between(starts, ends)
        if self.masked is not None:
            runs = intervals.union(np.concatenate(self.masked))
            self.packer.hide(dna.gaps_among(runs, records, dna.SHORTEST_MASKED_GAP))
        symbols = self.packer.finish()
        segments = dna.between_gaps(records, symbols.unknown)
        return Batch(
            symbols,
            self.names,
            self.sources,
            records,
            segments,
            self.first_number,
            alphabet=self.alphabet,
        )


class _Names:
    """Finds a name that is missing or repeated. A set of a million names would take 100 MB."""

    def __init__(self) -> None:
        self.count = self._checked = 0
        self._hashes = [np.empty(0, np.int64)]
        self._joined: list[tuple[str, str]] = []

    def add(self, piece: Piece) -> None:
        if "" in piece.names:
            number = self.count + piece.names.index("") + 1
            raise FileError(piece.source, f"record {number} has no name after its '>'")
        if piece.names:
            self.count += len(piece.names)
            self._hashes.append(np.fromiter(map(hash, piece.names), np.int64))
            self._joined.append((piece.source, "\n".join(piece.names)))

    def check(self, final: bool) -> None:
        """Once there are many names, look only when they have doubled, to keep the cost linear."""
        if not final and 10_000 < self.count < 2 * self._checked:
            return
        hashes = np.concatenate(self._hashes)
        self._checked, self._hashes = self.count, [hashes]
        hashes.sort()
        suspects = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
        seen: dict[str, str] = {}
        for source, joined in self._joined if suspects else ():
            for name in (name for name in joined.split("\n") if hash(name) in suspects):
                if name in seen:
                    other = "" if seen[name] == source else f" (the other is in {seen[name]})"
                    raise FileError(source, f"two records are named {name}{other}")
                seen[name] = source
