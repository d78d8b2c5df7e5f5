"""Write output so that a file is either whole or as it was."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from xopen import xopen

from cpgfind.errors import FileError

STANDARD_OUTPUT = "-"
_COMPRESSIONS = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}


def is_stream(path: str) -> bool:
    """Whether a path is a pipe, a device or an open descriptor, to write through as it is."""
    place = Path(path)
    return (
        path in (STANDARD_OUTPUT, "/dev/stdout", "/dev/stderr")
        or path.startswith(("/dev/fd/", "/proc/self/fd/"))
        or (place.exists() and not place.is_file())
    )


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == STANDARD_OUTPUT else path
        raise FileError(name, f"cannot write: {error.strerror or error}") from None


@contextmanager
def replacing(path: str, suffix: str = "") -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` if the block ends well."""
    with _blaming(path):
        target = Path(os.path.realpath(path))  # A symbolic link stays one.
        if path.endswith(os.sep):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        scratch = target.with_name(f".cpgfind-{os.urandom(6).hex()}.partial{suffix}")
        try:
            scratch.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            scratch.replace(target)
        finally:
            with suppress(OSError):
                scratch.unlink()


@contextmanager
def open_output(path: str) -> Iterator[IO[bytes]]:
    """Open a file or `-` for writing, compressed if its name says so."""
    with _blaming(path), ExitStack() as stack:
        file: io.BufferedWriter
        if path == STANDARD_OUTPUT:
            file = stack.enter_context(open(sys.stdout.fileno(), "wb", closefd=False))
        else:
            place = Path(path) if is_stream(path) else stack.enter_context(replacing(path))
            file = stack.enter_context(place.open("ab"))
        try:
            if compression := _COMPRESSIONS.get(Path(path).suffix):
                yield stack.enter_context(xopen(file, "wb", threads=0, format=compression))
            else:
                yield file
        except KeyboardInterrupt:
            file.raw.close()  # Flushing into a stalled pipe would never return.
            raise
