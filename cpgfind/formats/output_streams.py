"""Write output so that a file is either whole or as it was."""

import errno
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from cpgfind.errors import FileError
from cpgfind.formats.compression import compressing
from cpgfind.formats.file_names import ending_of
from cpgfind.formats.scratch import scratch_file

STANDARD_OUTPUT = "-"


def _is_stream(path: str) -> bool:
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


class _OutputFile(io.FileIO):
    """Names its own failures, since several outputs may be open at once."""

    def __init__(self, path: str, place: Path | None) -> None:
        """`place` is where the bytes go, or None for standard output."""
        super().__init__(place or 1, "ab" if place else "wb", closefd=place is not None)
        self._path = path

    def write(self, data: Any) -> int:
        with _blaming(self._path):
            return super().write(data)


@contextmanager
def _replacing(path: str, suffix: str = "") -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` if the block ends well."""
    with _blaming(path):
        target = Path(os.path.realpath(path))  # A symbolic link stays one.
        if path.endswith(os.sep):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        with scratch_file(target.parent, suffix) as scratch:
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            scratch.replace(target)


@contextmanager
def open_output(path: str, publishing: ExitStack | None = None) -> Iterator[IO[bytes]]:
    """Open a file or `-` for writing, compressed if its name says so.

    The file gets its name when the block ends or, if that is given, when `publishing` does.
    """
    with _blaming(path), ExitStack() as stack:
        place: Path | None = None
        if path != STANDARD_OUTPUT:
            is_stream = _is_stream(path)
            place = (
                Path(path) if is_stream else (publishing or stack).enter_context(_replacing(path))
            )
        file = stack.enter_context(io.BufferedWriter(_OutputFile(path, place)))
        compression = ending_of(path).compression
        output = compressing(file, compression) if compression else file
        try:
            yield output
        except BaseException:
            # Write nothing more: a proper ending would tell a pipe's reader that all went well.
            file.raw.close()
            with suppress(OSError, ValueError):
                output.close()
            raise
        output.close()


@contextmanager
def seekable_output(path: str, suffix: str) -> Iterator[Path]:
    """For a library that must have a real file with this suffix, even if `path` is a pipe."""
    with _blaming(path):
        if not _is_stream(path):
            with _replacing(path, suffix) as scratch:
                yield scratch
            return
        folder = Path(tempfile.gettempdir())
        with open_output(path) as output, scratch_file(folder, suffix) as scratch:
            yield scratch
            with scratch.open("rb") as file:
                shutil.copyfileobj(file, output)
