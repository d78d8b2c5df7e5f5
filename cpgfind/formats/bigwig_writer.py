"""Write a track as bigWig."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import FileError, MissingExtraError
from cpgfind.formats.name_index import mend_name_index

_LONGEST_SEQUENCE = 2**32 - 1
# Signals are handled only between one portion and the next.
_ROWS_AT_ONCE = 1 << 12

try:
    import pybigtools
except ImportError:
    raise MissingExtraError("bigWig output", "bigwig") from None


def write_bigwig(
    path: str, scratch: Path, rows: Iterable[Integers], scale: int, sizes: Mapping[str, int]
) -> None:
    """Fill the scratch file of `path` from rows of (index into sizes, start, end, value x scale).

    `sizes` need be complete only once the rows are, so the rows wait in a temporary file.
    """
    with tempfile.TemporaryFile(dir=scratch.parent) as spool:
        used: set[int] = set()
        bases = 0
        for part in rows:
            spool.write(np.ascontiguousarray(part).data)
            used.update(np.unique(part[:, 0]).tolist())
            bases += int((part[:, 2] - part[:, 1]).sum())
        if not bases:
            raise FileError(path, "there is no known base, and a bigWig file cannot be empty")
        if max(sizes.values()) > _LONGEST_SEQUENCE:
            raise FileError(path, f"bigWig holds sequences of at most {_LONGEST_SEQUENCE:,} bases")
        if not all(name.isprintable() for name in sizes):
            raise FileError(path, "bigWig needs sequence names that are printable UTF-8")
        spool.seek(0)
        names = np.array(list(sizes), object)
        listed = {name: sizes[name] for name in names[sorted(used)]}
        entries = chain.from_iterable(_entries(spool, names, scale))
        with _library_messages(path, scratch.parent):
            pybigtools.open(str(scratch), "w").write(listed, entries)
            mend_name_index(scratch)
            # The library reports a failure to write by printing it, so look at what it wrote.
            with pybigtools.open(str(scratch)) as written:
                if written.info()["summary"]["basesCovered"] != bases or written.chroms() != listed:
                    raise ValueError("some of the track is missing")


def _entries(
    spool: IO[bytes], names: np.ndarray, scale: int
) -> Iterator[Iterator[tuple[object, ...]]]:
    while block := spool.read(32 * _ROWS_AT_ONCE):
        sequences, starts, ends, levels = np.frombuffer(block, np.int64).reshape(-1, 4).T
        columns = names[sequences], starts, ends, levels / scale
        yield zip(*(column.tolist() for column in columns), strict=True)


@contextmanager
def _library_messages(path: str, folder: Path) -> Iterator[None]:
    """Keep what the library prints off standard output, and make an error of any failure."""
    with tempfile.TemporaryFile(dir=folder) as printed:
        saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        failure = ""
        try:
            for descriptor in saved:
                os.dup2(printed.fileno(), descriptor)
            yield
        except BaseException as error:  # A panic in Rust is no Exception.
            failure = str(error) or type(error).__name__
        finally:
            for descriptor, copy in saved.items():
                os.dup2(copy, descriptor)
                os.close(copy)
        printed.seek(0)
        if message := printed.read(200).decode(errors="replace") or failure:
            raise FileError(path, f"cannot write: {' '.join(message.split())}")
