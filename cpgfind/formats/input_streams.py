"""Open an input once and read it from start to end, whatever its compression."""

import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple, cast

from xopen import xopen

from cpgfind.errors import FileError

STANDARD_INPUT = "-"
# From the SAM specification, section 4.1: a BGZF file's header, and the block that ends it.
_GZIP_MAGIC = b"\x1f\x8b"
_BGZF_MAGIC, _BGZF_FIELD = _GZIP_MAGIC + b"\x08\x04", b"BC\x02\x00"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_DECOMPRESSORS = {"isal", "igzip_lib", "isal_zlib", "zlib_ng", "backports", "compression", "_zstd"}


class Reading(NamedTuple):
    """`on_read` is told the size of each read. `threaded` gives gzip a thread of its own."""

    on_read: Callable[[int], object] | None = None
    threaded: bool = False


_PLAINLY = Reading()


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


class _Watched(io.RawIOBase):
    """Passes bytes through, counting them and noticing a bgzip file that stops short."""

    def __init__(self, file: io.BufferedReader, on_read: Callable[[int], object] | None) -> None:
        self._file, self._on_read = file, on_read
        self._head = self._tail = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # One system call at a time, or a signal between two would wait on a stalled pipe. Only the
        # first read must be full, for the sake of the magic numbers.
        size = (self._file.readinto1 if self._head else self._file.readinto)(buffer)
        self._head = self._head or bytes(buffer[: min(size, 16)])
        self._tail = (self._tail + bytes(buffer[max(0, size - 28) : size]))[-28:]
        is_bgzf = self._head.startswith(_BGZF_MAGIC) and self._head.endswith(_BGZF_FIELD)
        if not size and is_bgzf and self._tail != _BGZF_END:
            raise EOFError("the bgzip end marker is missing")
        if self._on_read:
            self._on_read(size)
        return size


@contextmanager
def open_bytes(path: str, reading: Reading = _PLAINLY) -> Iterator[BinaryIO]:
    """Open a file or `-`. A failure to read it becomes a FileError that names it."""
    name = display_name(path)
    try:
        with (
            open(sys.stdin.fileno(), "rb", closefd=False)
            if path == STANDARD_INPUT
            else Path(path).open("rb")
        ) as file:
            watched = io.BufferedReader(_Watched(file, reading.on_read))
            # Given a thread for any other format, xopen would start a program instead.
            threads = int(reading.threaded and watched.peek().startswith(_GZIP_MAGIC))
            with xopen(watched, "rb", threads=threads) as stream:
                yield stream
    except EOFError as error:
        raise FileError(name, f"the file is truncated ({error})") from None
    except OSError as error:
        raise FileError(name, error.strerror or f"the file is damaged ({error})") from None
    except Exception as error:
        # The decompressors share no base class.
        library = type(error).__module__.partition(".")[0]
        if isinstance(error, zlib.error | lzma.LZMAError) or library in _DECOMPRESSORS:
            raise FileError(name, f"the file is damaged ({error})") from None
        raise


@contextmanager
def open_text(path: str, reading: Reading = _PLAINLY) -> Iterator[IO[str]]:
    """The same as text, without a byte order mark and with any line ending read as a newline."""
    with open_bytes(path, reading) as stream:
        yield io.TextIOWrapper(cast(Any, stream), "utf-8-sig", "surrogateescape")


def require_text(name: str, text: str, line: int | None = None) -> None:
    if "\0" in text:
        raise FileError(
            name, "this is UTF-16 or binary data; unpack an archive, or save text as UTF-8", line
        )
