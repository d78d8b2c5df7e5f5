"""A compressed file gives every record that it holds, or an error."""

import bz2
import gzip
import io
import lzma
import struct

import pytest

from cpgfind.formats.compression import decompressed, zstd
from tests.helpers import CLEAN, RICH, TWO_RECORDS, bgzipped, fasta

FIRST, SECOND = (fasta({name: text}).encode() for name, text in TWO_RECORDS.items())
CHECKSUM = {zstd.CompressionParameter.checksum_flag: 1}
COMPRESSORS = {
    "gzip": gzip.compress,
    "bgzip": lambda data: bgzipped(data.decode()),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: zstd.compress(data, options=CHECKSUM),
}
SKIPPABLE_FRAME = struct.pack("<III", 0x184D2A50, 4, 0)
BGZIP, END_MARKER = COMPRESSORS["bgzip"], 28
WHOLE = {
    **{name: compress(FIRST) + compress(SECOND) for name, compress in COMPRESSORS.items()},
    "empty_stream": bz2.compress(FIRST) + bz2.compress(b"") + bz2.compress(SECOND),
    "padded_xz": lzma.compress(FIRST) + bytes(200_000) + lzma.compress(SECOND) + bytes(4),
    "bgzip_then_gzip": BGZIP(FIRST) + gzip.compress(SECOND),
    "gzip_then_bgzip": gzip.compress(FIRST) + BGZIP(SECOND),
    "pzstd": b"".join(SKIPPABLE_FRAME + zstd.compress(part) for part in (FIRST, SECOND)),
}


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]


SPOILT = {
    "magic": lambda second: flipped(second, 0),
    "start": lambda second: flipped(second, 24),
    "middle": lambda second: flipped(second, len(second) // 2),
    "cut_short": lambda second: second[:3],
    "cut": lambda second: second[:-40],
    "plain_text": lambda second: SECOND,
    "after_zeros": lambda second: bytes(4) + SECOND,
}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", WHOLE)
def test_every_stream_is_read(shell, name, threads):
    expected = shell.run("score", shell.write("clean.fa", CLEAN))
    assert shell.run("score", shell.write(name, WHOLE[name]), "-t", threads) == expected


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("damage", SPOILT)
@pytest.mark.parametrize("name", COMPRESSORS)
def test_a_spoilt_second_stream_is_an_error(shell, name, damage, threads):
    compress = COMPRESSORS[name]
    shell.write("a.fa", compress(FIRST) + SPOILT[damage](compress(SECOND)))
    assert "a.fa: " in shell.fail("score", "a.fa", "-t", threads)


@pytest.mark.parametrize(
    "data",
    [BGZIP(FIRST)[:-END_MARKER] + gzip.compress(SECOND), WHOLE["gzip_then_bgzip"][:-END_MARKER]],
    ids=["before gzip", "after gzip"],
)
def test_bgzip_needs_its_end_marker_wherever_it_stands(shell, data):
    assert "end marker is missing" in shell.fail("score", shell.write("a.fa.gz", data))


class Trickle(io.RawIOBase):
    def __init__(self, data, size):
        self.data, self.size = io.BytesIO(data), size

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.data.readinto(buffer[: self.size])


@pytest.mark.parametrize("size", range(6, 16))
def test_the_size_of_reads_changes_nothing(size):
    def read(data):
        return decompressed(io.BufferedReader(Trickle(data, size)), threaded=False).read()

    for data in WHOLE.values():
        assert read(data) == FIRST + SECOND
    blocks = bgzipped(RICH * 2)
    assert read(blocks) == RICH.encode() * 2
    with pytest.raises(EOFError):
        read(blocks[:-END_MARKER])
