"""Write output so that a file is either whole or as it was."""

import errno
import io
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import combinations, product
from pathlib import Path
from typing import IO, Any

from cpgfind.errors import FileError, OptionError
from cpgfind.formats.file_names import ending_of, output_format
from cpgfind.formats.input_streams import open_text
from cpgfind.formats.scratch import scratch_file

STANDARD_OUTPUT = "-"
# After any comments: FASTA, GenBank, EMBL or a line of bare bases. Our islands are >chr1:501-900.
_SEQUENCES = re.compile(r"(?m)(\s*[#;!].*\n)*\s*(>|LOCUS |ID   |(?i:[ACGTUN]{20,})$)")
_ISLANDS = re.compile(r">\S+:[0-9]+-[0-9]+\n[^a-z\n]{1,60}\n")


def _is_stream(path: str) -> bool:
    """Whether a path is a pipe, a device or an open descriptor, to write through as it is."""
    place = Path(path)
    return (
        path in (STANDARD_OUTPUT, "/dev/stdout", "/dev/stderr")
        or path.startswith(("/dev/fd/", "/proc/self/fd/"))
        or (place.exists() and not place.is_file())
    )


@contextmanager
def blaming_output(path: str) -> Iterator[None]:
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
        with blaming_output(self._path):
            return super().write(data)


@contextmanager
def _replacing(path: str) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` if the block ends well."""
    with blaming_output(path):
        target = Path(os.path.realpath(path))  # A symbolic link stays one.
        if path.endswith(os.sep):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        with scratch_file(target.parent) as scratch:
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            scratch.replace(target)


class Output:
    """A file or `-`, open for writing, and compressed if its name says so."""

    def __init__(self, path: str, format: str, place: Path | None) -> None:
        self.path, self.format = path, format
        self._folder = place.parent if place and not _is_stream(path) else None
        self._file = io.BufferedWriter(_OutputFile(path, place))
        self._stream: IO[bytes] = self._file
        self._temporary_files: list[IO[bytes]] = []
        if compression := ending_of(path).compression:
            from cpgfind.formats.compression import compressing  # --help need not wait for this.

            self._stream = compressing(self._file, compression)

    def write(self, chunk: bytes | memoryview) -> None:
        self._stream.write(chunk)
        self._stream.flush()  # The reader of a pipe is waiting.

    def temporary_file(self) -> IO[bytes]:
        """A file without a name. Beside the output there must be room, so it goes there."""
        with blaming_output(self.path):
            file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._temporary_files.append(file)
        return file

    def close(self, failure: type[BaseException] | None, *details: object) -> None:
        for file in self._temporary_files:
            with suppress(OSError):  # Closing tries a failed write again, and would hide its error.
                file.close()
        if failure:  # Write nothing more: a proper ending would tell a pipe that all went well.
            self._file.raw.close()
        with suppress(OSError, ValueError) if failure else blaming_output(self.path), self._file:
            self._stream.close()


class OutputFiles(ExitStack):
    """Outputs that get their names together, and only if the block ends well."""

    def __init__(self) -> None:
        super().__init__()
        # Entered first and so left last: no output gets its name until all are complete.
        self._publishing = self.enter_context(ExitStack())

    def open(self, path: str, formats: Sequence[str]) -> Output:
        """`formats` are those that the output can take, the default first. Its name chooses."""
        chosen, place = output_format(path, formats), None
        with blaming_output(path):
            if chosen != "fasta":  # `simulate` is meant to replace sequences.
                require_no_sequences(path)
            if not _is_stream(path):
                place = self._publishing.enter_context(_replacing(path))
            elif path != STANDARD_OUTPUT:
                place = Path(path)
            output = Output(path, chosen, place)
        self.push(output.close)
        return output


def require_no_sequences(path: str) -> None:
    """A shell turns `-o *.fa` into `-o first.fa second.fa`, which would replace the first."""
    if _is_stream(path):
        return
    opening = ""
    with suppress(FileError), open_text(path) as text:  # It need not exist, or be readable.
        opening = text.read(1000)
    if _SEQUENCES.match(opening) and not _ISLANDS.match(opening):
        message = "this output holds sequences, which would be lost; name another, or delete it"
        raise FileError(path, message)


def require_separate(inputs: list[str], outputs: list[str]) -> None:
    """Refuse outputs that would overwrite an input, or one another."""
    if inputs.count("-") > 1:
        raise OptionError("standard input can be read only once")
    for written, read in product(outputs, inputs):
        if _identity(written, 1) == _identity(read, 0) and (read == "-" or Path(read).exists()):
            name = "standard output" if written == "-" else written
            raise FileError(name, "this output is also an input, and would be lost")
    for first, second in combinations(outputs, 2):
        if first == second == "-" or _identity(first, 1) == _identity(second, 1):
            raise OptionError("two outputs go to the same place")


def _identity(path: str, descriptor: int) -> object:
    """Something that is equal for two names of one ordinary file, whether or not it exists yet."""
    try:
        status = os.fstat(descriptor) if path == "-" else Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else object()
