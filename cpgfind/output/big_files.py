"""What bigWig and bigBed share: the library that writes them, and the checks on its work."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cpgfind.errors import FileError, MissingExtraError
from cpgfind.output.name_index import mend_name_index

_LONGEST_SEQUENCE = 2**32 - 1

try:
    import pybigtools
except ImportError:
    raise MissingExtraError("bigWig or bigBed output", "bigwig") from None


def write_checked(
    path: str,
    scratch: Path,
    sizes: dict[str, int],
    entries: Iterable[tuple[object, ...]],
    bases: int,
    **options: str,
) -> None:
    """Fill the scratch file of `path`, whose suffix says the format, and see that nothing is lost.

    The entries cover `bases` in all, and each of the sequences has one.
    """
    if max(sizes.values()) > _LONGEST_SEQUENCE:
        raise FileError(path, f"the format holds sequences of at most {_LONGEST_SEQUENCE:,} bases")
    if not all(name.isprintable() for name in sizes):
        raise FileError(path, "the format needs sequence names that are printable UTF-8")
    with _library_messages(path, scratch.parent):
        pybigtools.open(str(scratch), "w").write(sizes, entries, **options)
        mend_name_index(scratch)
        # The library reports a failure to write by printing it, so look at what it wrote.
        with pybigtools.open(str(scratch)) as written:
            if written.info()["summary"]["basesCovered"] != bases or written.chroms() != sizes:
                raise ValueError("some of the track is missing")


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
