"""Pack pieces of sequence into a batch, checking their letters and names on the way."""

from array import array
from dataclasses import replace

import numpy as np
from isal import isal_zlib

from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError, OptionError
from cpgfind.genome import dna
from cpgfind.genome.batch import Batch
from cpgfind.genome.sequence_reader import Piece
from cpgfind.hmm.symbols import Packer

# A record costs as much memory as this many bases.
RECORD_COST = 2500


class BatchBuilder:
    def __init__(self, alphabet: str, mask: bool, first_number: int) -> None:
        if mask and not dna.is_dna(alphabet):
            raise OptionError("`mask` applies only to DNA models")
        self.alphabet, self.first_number = alphabet, first_number
        self.packer = Packer(dna.letter_codes(alphabet), len(alphabet))
        # One symbol, which belongs to no record, stands before each. It must not look masked.
        self._spacer = (alphabet.upper() if mask else alphabet)[0].encode()
        self.masked = [np.empty((0, 2), np.int64)] if mask else None
        self.names: list[str] = []
        self.sources: list[str] = []
        self.aliases: dict[str, str] = {}
        self.described_mitochondria: set[str] = set()
        self.starts: list[Integers] = [np.empty(0, np.int64)]

    @property
    def cost(self) -> int:
        return self.packer.length + RECORD_COST * len(self.names)

    def add(self, piece: Piece) -> None:
        letters = self._spacer.join(piece.parts)
        if piece.names:
            sizes = np.fromiter(map(len, piece.parts[:-1]), np.int64) + len(self._spacer)
            self.starts.append(self.packer.length + np.cumsum(sizes))
            self.names += piece.names
            self.sources += [piece.source] * len(piece.names)
        self.aliases.update(piece.aliases)
        self.described_mitochondria.update(piece.mitochondria)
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
        elif letter == "\n":
            reason = "Biopython should have removed it; install the version that cpgfind asks for"
        elif not dna.is_dna(self.alphabet):
            reason = f"it is not in the model's alphabet, {self.alphabet}"
        elif letter.upper() in "EFIJLOPQZ*":
            reason = "it is not a base; is this protein?"
        elif letter.isdigit():
            reason = "it is not a base; remove the numbers, or else the line that starts with '>'"
        elif letter in "-.":
            reason = "it is not a base; remove the gaps from an alignment first"
        else:
            reason = "it is not a base"
        place = f"record {self.names[record]}, position {self.packer.length - starts[record] + 1}"
        return FileError(self.sources[record], f"{place}: found {letter!r}, but {reason}")

    def finish(self, keep_masked: bool = True) -> Batch:
        starts = np.concatenate(self.starts)
        ends = np.append(starts - 1, self.packer.length)[1:]
        records = intervals.between(starts, ends)
        symbols = replace(self.packer.finish(), true_ends=records.ravel())
        lower_case = intervals.union(np.concatenate(self.masked or [records[:0]]))
        before_mask = symbols if keep_masked and len(lower_case) else None
        if len(lower_case):
            gaps = dna.gaps_among(lower_case, records, dna.SHORTEST_MASKED_GAP)
            symbols = symbols.hiding(gaps, copy=keep_masked)
        segments = dna.between_gaps(records, symbols.unknown)
        return Batch(
            symbols,
            self.names,
            self.sources,
            records,
            segments,
            self.first_number,
            alphabet=self.alphabet,
            aliases=self.aliases,
            described_mitochondria=self.described_mitochondria,
            lower_case=lower_case,
            before_mask=before_mask,
        )


class NameCheck:
    """Finds a name that is missing or repeated. A set of a million names would take 100 MB."""

    def __init__(self) -> None:
        self.count = self._checked = 0
        self._hashes = array("q")
        self._packed: list[tuple[str, bytes]] = []

    def add(self, piece: Piece) -> None:
        if "" in piece.names:
            number = self.count + piece.names.index("") + 1
            raise FileError(piece.source, f"record {number} has no name after its '>'")
        if piece.names:
            self.count += len(piece.names)
            self._hashes.frombytes(np.fromiter(map(hash, piece.names), np.int64).tobytes())
            text = "\n".join(piece.names).encode(errors="surrogateescape")
            self._packed.append((piece.source, isal_zlib.compress(text)))

    def check(self, final: bool) -> None:
        """Once there are many names, look only when they have doubled, to keep the cost linear."""
        if not final and 10_000 < self.count < 2 * self._checked:
            return
        self._checked, hashes = self.count, np.frombuffer(self._hashes, np.int64)
        hashes.sort()
        suspects = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
        seen: dict[str, str] = {}
        for source, packed in self._packed if suspects else ():
            names = isal_zlib.decompress(packed).decode(errors="surrogateescape").split("\n")
            for name in (name for name in names if hash(name) in suspects):
                if name in seen:
                    other = "" if seen[name] == source else f" (the other is in {seen[name]})"
                    advice = "a name is the first word of its header, so make those words differ"
                    raise FileError(source, f"two records are named {name}{other}; {advice}")
                seen[name] = source
