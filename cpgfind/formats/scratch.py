"""Files that must not outlive the work on them, even if a signal ends the process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_in_use: set[Path] = set()


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A new, empty, hidden file. It is removed afterwards, unless it has been renamed."""
    path = folder / f".cpgfind-{os.urandom(6).hex()}.partial"
    _in_use.add(path)  # Listed before it exists, so that no moment is left uncovered.
    try:
        path.touch(exist_ok=False)
        yield path
    finally:
        _remove(path)


def remove_scratch_files() -> None:
    for path in list(_in_use):
        _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
    _in_use.discard(path)
