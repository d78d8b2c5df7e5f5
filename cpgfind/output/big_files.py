"""What bigWig and bigBed share: the library that writes them, and the checks on its work."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cpgfind.core import intervals
from cpgfind.errors import FileError, MissingExtraError
from cpgfind.formats.file_names import FORMATS
from cpgfind.formats.output_streams import Output
from cpgfind.formats.scratch import scratch_file
from cpgfind.genome.batch import Batch
from cpgfind.output.name_index import mend_name_index
from cpgfind.output.writers import Writer

_LONGEST_SEQUENCE = 2**32 - 1

try:
    import pybigtools
except ImportError:
    raise MissingExtraError("bigWig or bigBed output", "bigwig") from None


class BigWriter(Writer):
    """Keeps the sizes of the records, which these formats begin with."""

    def __init__(self, output: Output) -> None:
        self.output, self.sizes = output, dict[str, int]()

    def note(self, batch: Batch) -> None:
        self.sizes.update(zip(batch.names, intervals.lengths(batch.records).tolist(), strict=True))


def write_checked(
    output: Output,
    sizes: dict[str, int],
    entries: Iterable[tuple[object, ...]],
    bases: int,
    **options: str,
) -> None:
    """The entries cover `bases` in all, and each of the sequences has one."""
    path, suffix = output.path, FORMATS[output.format].suffixes[0]
    if max(sizes.values()) > _LONGEST_SEQUENCE:
        raise FileError(path, f"the format holds sequences of at most {_LONGEST_SEQUENCE:,} bases")
    if not all(name.isprintable() for name in sizes):
        raise FileError(path, "the format needs sequence names that are printable UTF-8")
    with _library_messages(path), scratch_file(Path(tempfile.gettempdir()), suffix) as scratch:
        pybigtools.open(str(scratch), "w").write(sizes, entries, **options)
        mend_name_index(scratch)
        # The library reports a failure to write by printing it, so look at what it wrote.
        with pybigtools.open(str(scratch)) as written:
            if written.info()["summary"]["basesCovered"] != bases or written.chroms() != sizes:
                raise ValueError("some of the track is missing")
        content = scratch.read_bytes()
    output.write(content)


@contextmanager
def _library_messages(path: str) -> Iterator[None]:
    """Keep what the library prints off standard output, and make an error of any failure."""
    with tempfile.TemporaryFile() as printed:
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
