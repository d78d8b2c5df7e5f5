"""Write a track as bigWig."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from cpgfind.core.arrays import Integers
from cpgfind.errors import CpgfindError, FileError, MissingExtraError
from cpgfind.formats.output_streams import is_stream, open_output, replacing

_SUFFIX = ".bw"
_LONGEST_SEQUENCE = 2**32 - 1
_ROWS_AT_ONCE = 1 << 16

try:
    import pybigtools
except ImportError:
    raise MissingExtraError("bigWig output", "bigwig") from None


def write_bigwig(path: str, rows: Iterable[Integers], scale: int, sizes: Mapping[str, int]) -> None:
    """Write rows of (index into sizes, start, end, value times scale).

    `sizes` need be complete only once the rows are, so the rows wait in a scratch file.
    """
    with _destination(path) as scratch, tempfile.TemporaryFile(dir=scratch.parent) as spool:
        bases = 0
        for part in rows:
            spool.write(np.ascontiguousarray(part).data)
            bases += int((part[:, 2] - part[:, 1]).sum())
        if not bases:
            raise FileError(path, "there is no known base, and a bigWig file cannot be empty")
        if max(sizes.values()) > _LONGEST_SEQUENCE:
            raise FileError(path, f"bigWig holds sequences of at most {_LONGEST_SEQUENCE:,} bases")
        if not all(name.isprintable() for name in sizes):
            raise FileError(path, "bigWig needs sequence names that are printable UTF-8")
        spool.seek(0)
        entries = chain.from_iterable(_entries(spool, np.array(list(sizes), object), scale))
        with _library_messages(path):
            pybigtools.open(str(scratch), "w").write(dict(sizes), entries)
            # The library reports a failure to write by printing it, so look at what it wrote.
            with pybigtools.open(str(scratch)) as written:
                if written.info()["summary"]["basesCovered"] != bases:
                    raise ValueError("some of the track is missing")


def _entries(
    spool: IO[bytes], names: np.ndarray, scale: int
) -> Iterator[Iterator[tuple[object, ...]]]:
    while block := spool.read(32 * _ROWS_AT_ONCE):
        sequences, starts, ends, levels = np.frombuffer(block, np.int64).reshape(-1, 4).T
        columns = names[sequences], starts, ends, levels / scale
        yield zip(*(column.tolist() for column in columns), strict=True)


@contextmanager
def _destination(path: str) -> Iterator[Path]:
    """The library needs a real file with the right suffix, even if `path` is a pipe."""
    if not is_stream(path):
        with replacing(path, _SUFFIX) as scratch:
            yield scratch
        return
    with open_output(path) as output, tempfile.NamedTemporaryFile(suffix=_SUFFIX) as file:
        yield Path(file.name)
        shutil.copyfileobj(file, output)


@contextmanager
def _library_messages(path: str) -> Iterator[None]:
    """Keep what the library prints off standard output, and make an error of any failure."""
    sys.stdout.flush()
    with tempfile.TemporaryFile() as printed:
        saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        failure = ""
        try:
            for descriptor in saved:
                os.dup2(printed.fileno(), descriptor)
            yield
        except (CpgfindError, KeyboardInterrupt):
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            failure = str(error) or type(error).__name__
        finally:
            for descriptor, copy in saved.items():
                os.dup2(copy, descriptor)
                os.close(copy)
        printed.seek(0)
        if message := printed.read(200).decode(errors="replace") or failure:
            raise FileError(path, f"cannot write: {' '.join(message.split())}")
