"""gzip, bz2, xz and zstd as streams. Reading gives everything that a file holds, or an error."""

import bz2
import io
import lzma
import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any, cast

from isal import igzip, igzip_threaded, isal_zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# gzip and bz2 can report damage as a plain OSError.
DAMAGE_ERRORS: tuple[Any, ...] = (
    OSError,
    isal_zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)

_GZIP_MAGIC, _BZ2_MAGIC, _XZ_MAGIC = b"\x1f\x8b", b"BZh", b"\xfd7zXZ\0"
# RFC 8878: a frame, or one of the 16 kinds of skippable frame, with which pzstd starts a file.
_ZSTD_MAGICS = (
    b"\x28\xb5\x2f\xfd",
    *(bytes([0x50 + kind]) + b"\x2a\x4d\x18" for kind in range(16)),
)
# The SAM specification, section 4.1: bytes 10 to 15 of a BGZF block. Its size less one follows.
_BGZF_FIELD = b"\x06\x00BC\x02\x00"
_BGZF_END_MARKER_SIZE = 28
_CHUNK = 1 << 16


def is_compressed(head: bytes) -> bool:
    return head.startswith((_GZIP_MAGIC, _BZ2_MAGIC, _XZ_MAGIC, *_ZSTD_MAGICS))


def is_bgzf(head: bytes) -> bool:
    return head.startswith(_GZIP_MAGIC) and head[10:16] == _BGZF_FIELD


def decompressed(file: "io.BufferedReader[Any]", threaded: bool) -> io.BufferedReader:
    """Read through whatever compression the first bytes show. `threaded` is for gzip alone."""
    head = file.peek()
    if head.startswith(_GZIP_MAGIC):
        checked = io.BufferedReader(_EndMarkerCheck(file))
        stream = igzip_threaded.open(checked, threads=1) if threaded else igzip.open(checked)
        return cast(io.BufferedReader, stream)
    if head.startswith(_BZ2_MAGIC):
        return io.BufferedReader(_Streams(file, bz2.BZ2Decompressor))
    if head.startswith(_XZ_MAGIC):
        streams = _Streams(file, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), padding=b"\0")
        return io.BufferedReader(streams)
    if head.startswith(_ZSTD_MAGICS):
        window = zstd.DecompressionParameter.window_log_max  # The widest, for `zstd --long`.
        options: dict[int, int] = {window: window.bounds()[1]}
        return io.BufferedReader(_Streams(file, lambda: zstd.ZstdDecompressor(options=options)))
    return file


class _Streams(io.RawIOBase):
    """Compressed streams, one after another.

    `bz2.open` and `lzma.open` will not do: they take a damaged later stream for the end.
    """

    def __init__(
        self, file: io.BufferedReader, decompressor: Callable[[], Any], padding: bytes = b""
    ) -> None:
        self._file, self._new_decompressor, self._padding = file, decompressor, padding
        self._decompressor = decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._decompressor.eof:
                if not (packed := self._start_of_next()):
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (packed := self._file.read1(_CHUNK)):
                raise EOFError("it ends inside a compressed stream")
            if data := self._decompressor.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)

    def _start_of_next(self) -> bytes:
        packed = self._decompressor.unused_data.lstrip(self._padding)
        while not packed and (more := self._file.read1(_CHUNK)):
            packed = more.lstrip(self._padding)
        return packed


class _EndMarkerCheck(io.RawIOBase):
    """Passes gzip through. BGZF that was cut between blocks is valid gzip, so look for that.

    A block of data must be followed at once by another block, if only the empty end marker.
    """

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self._held = b""  # The last few bytes, which may be the start of a field.
        self._due: int | None = None  # Where the next field must be, counted from `_held`.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._file.readinto1(buffer)
        data, start = self._held + buffer[:size], self._due or 0
        searched = max(0, len(data) - 7)  # A field and its size take 8 bytes.
        while 0 <= (place := data.find(_BGZF_FIELD, start)) < searched:
            if self._due not in (None, place):
                break
            block_size = int.from_bytes(data[place + 6 : place + 8], "little") + 1
            start = place + block_size
            self._due = None if block_size == _BGZF_END_MARKER_SIZE else start
        self._held = data[searched:]
        if self._due is not None:
            self._due -= searched
            if self._due < 0 or not size:
                raise EOFError("the bgzip end marker is missing")
        return size


def compressing(file: IO[bytes], compression: str) -> IO[bytes]:
    """Write to `file` through one of the compressions that file_names.py lists."""
    checksum: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
    writers: dict[str, Callable[..., Any]] = {
        "bgzf": _BgzfWriter,
        "bz2": partial(bz2.open, mode="wb"),
        "xz": partial(lzma.open, mode="wb"),
        "zstd": partial(zstd.open, mode="wb", options=checksum),
    }
    return io.BufferedWriter(writers[compression](file))


class _BgzfWriter(io.RawIOBase):
    """Biopython's writer, kept from flushing: that can put an end marker in mid-file."""

    def __init__(self, file: IO[bytes]) -> None:
        from Bio import bgzf

        self._writer = bgzf.BgzfWriter(fileobj=file, compresslevel=1)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        part = bytes(data[:_CHUNK])  # Given more, it copies all the rest for every block.
        self._writer.write(part)
        return len(part)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._writer.close()
