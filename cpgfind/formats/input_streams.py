"""Open an input once and read it from start to end, whatever its compression."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from cpgfind.errors import FileError
from cpgfind.formats.compression import DAMAGE_ERRORS, decompressed

STANDARD_INPUT = "-"


class Reading(NamedTuple):
    """`on_read` is told the size of each read. `threaded` gives gzip a thread of its own."""

    on_read: Callable[[int], object] | None = None
    threaded: bool = False


_PLAINLY = Reading()


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


class _Watched(io.RawIOBase):
    """Passes bytes through, and counts them."""

    def __init__(self, file: io.BufferedReader, on_read: Callable[[int], object] | None) -> None:
        self._file, self._on_read, self._has_begun = file, on_read, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # One system call at a time, or a signal between two would wait on a stalled pipe. Only the
        # first read must be full, for the sake of the magic numbers.
        size = (self._file.readinto1 if self._has_begun else self._file.readinto)(buffer)
        self._has_begun = True
        if self._on_read:
            self._on_read(size)
        return size


@contextmanager
def open_bytes(path: str, reading: Reading = _PLAINLY) -> Iterator[io.BufferedReader]:
    """Open a file or `-`."""
    is_named = path != STANDARD_INPUT
    with blaming_input(path), open(path if is_named else 0, "rb", closefd=is_named) as file:
        watched = io.BufferedReader(_Watched(file, reading.on_read))
        with decompressed(watched, reading.threaded) as stream:
            yield stream


@contextmanager
def blaming_input(path: str) -> Iterator[None]:
    """Turn a failure to read into a FileError that names the file."""
    name = display_name(path)
    try:
        yield
    except EOFError as error:
        raise FileError(name, f"the file is truncated ({error})") from None
    except DAMAGE_ERRORS as error:
        reason = getattr(error, "strerror", None) or f"the file is damaged ({error})"
        raise FileError(name, reason) from None


def as_text(stream: io.BufferedReader) -> IO[str]:
    """Without a byte order mark, and with any line ending read as a newline."""
    return io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape")


@contextmanager
def open_text(path: str) -> Iterator[IO[str]]:
    with open_bytes(path) as stream, as_text(stream) as text:
        yield text


def require_text(name: str, text: str) -> None:
    if "\0" in text:
        raise FileError(
            name, "this is UTF-16 or binary data; unpack an archive, or save text as UTF-8"
        )
