"""What a command says on standard error: messages, progress bars and a closing line."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from cpgfind.cli.messages import tell, with_flags
from cpgfind.genome.loading import Sequences

PROGRESS_DELAY = 0.5


class Console(logging.Handler):
    """Only a terminal gets bars and the closing line, which begins with `outcome`."""

    def __init__(self, command: click.Command, quiet: bool, outputs: Sequence[str]) -> None:
        super().__init__()
        self._command, self._started, self.outcome = command, time.monotonic(), ""
        self._is_watched = not quiet and sys.stderr.isatty()
        # A bar would be drawn over rows that go to the same screen.
        self._has_bars = self._is_watched and not ("-" in outputs and os.isatty(1))
        self._bar: Any = None
        self._records = self._bases = 0
        logger = logging.getLogger("cpgfind")
        logger.handlers = [self]
        logger.setLevel(logging.WARNING if quiet else logging.INFO)

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self._close_bar()
        if self._is_watched and not failure:
            records = f"{self._records:,} sequence" + "s" * (self._records > 1)
            read = f"read {self._bases:,} bases in {records}" if self._records else ""
            parts = "; ".join(filter(None, (self.outcome, read))) or "done"
            tell(f"{parts}; {time.monotonic() - self._started:.1f} s")

    def emit(self, record: logging.LogRecord) -> None:
        if self._bar is not None:
            self._bar.clear()
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        tell(kind + with_flags(record.getMessage(), self._command))

    def follow(self, sequences: Sequences) -> None:
        """Show how far the reading has got, and count what is read."""
        sequences.on_batch = self._count
        if self._has_bars:
            paths = list(map(Path, sequences.paths))
            size = sum(p.stat().st_size for p in paths) if all(map(Path.is_file, paths)) else None
            sequences.on_read = self._new_bar(
                None, "reading", size, unit="B", unit_scale=True
            ).update

    def progress(self, steps: Iterable[Any], title: str, total: int) -> Iterable[Any]:
        """Pass on the steps of some work that follows the reading, with a bar of their own."""
        return self._new_bar(steps, title, total) if self._has_bars else steps

    def _count(self, records: int, bases: int) -> None:
        self._records += records
        self._bases += bases

    def _new_bar(self, *arguments: Any, **style: Any) -> Any:
        from tqdm import tqdm

        # Its own lock is one between processes, which Python 3.14 reports as leaked at our exit.
        tqdm.set_lock(threading.RLock())
        self._close_bar()
        self._bar = tqdm(*arguments, leave=False, delay=PROGRESS_DELAY, **style)
        return self._bar

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
