"""What surrounds the work of a command: its files, its messages and its progress bar."""

import logging
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import combinations, product
from pathlib import Path
from typing import IO, Any

import click

from cpgfind.cli import reports
from cpgfind.cli.messages import tell, with_flags
from cpgfind.core import intervals
from cpgfind.core.arrays import Integers
from cpgfind.core.threads import thread_count
from cpgfind.errors import FileError, OptionError
from cpgfind.formats.file_names import FORMATS, output_format
from cpgfind.formats.output_streams import open_output, seekable_output
from cpgfind.genome.batch import Batch
from cpgfind.genome.floors import with_floors
from cpgfind.genome.loading import Sequences, SizesObserver
from cpgfind.genome.regions import Reach
from cpgfind.hmm.model import Model
from cpgfind.model_file.catalog import load_model, model_path

_PROGRESS_DELAY = 0.5


class Job(ExitStack):
    """Outputs opened through a job are published only if its block ends well.

    `formats` are those that the output can take, the default first. Its name chooses `format`.
    """

    def __init__(
        self,
        output: str,
        *,
        formats: Sequence[str],
        fasta: Sequence[str] = (),
        model: str | None = None,
        min_cpg: float | None = None,
        min_gc: float | None = None,
        also_read: Iterable[str | None] = (),
        also_written: Sequence[str] = (),
        labels_output: str | None = None,
        chrom_sizes: str | None = None,
        region: str | Sequence[str] | None = None,
        mask: bool = False,
        input_format: str | None = None,
        threads: int | None = None,
        quiet: bool = False,
    ) -> None:
        super().__init__()
        self.output, self._model, self._chrom_sizes = output, model, chrom_sizes
        self._floors = min_cpg, min_gc
        self.threads = thread_count(threads)
        inputs = [*fasta, model and model_path(model), *also_read]
        outputs = [output, labels_output, chrom_sizes, *also_written]
        _check_files(list(filter(None, inputs)), list(filter(None, outputs)))
        self.format = output_format(output, formats)
        output_format(labels_output or "", ["bed"])
        output_format(chrom_sizes or "", ["sizes"])
        # Entered first and so left last: no output gets its name until all are complete.
        self._publishing = self.enter_context(ExitStack())
        self.sequences = Sequences(
            fasta, mask=mask, region=region, input_format=input_format, may_fork=True
        )
        self.summary = ""
        self._records = self._bases = 0
        self._started = time.monotonic()
        self._is_watched = not quiet and sys.stderr.isatty()
        self._bar: Any = None
        self._log_to_standard_error(quiet)

    def __enter__(self) -> "Job":
        if self._is_watched and self.sequences.paths:
            self._show_progress()
        return self

    def __exit__(self, *failure: Any) -> None:
        if self._bar is not None:
            self._bar.close()
        super().__exit__(*failure)
        if self._is_watched and failure[0] is None:
            read = f"{self._bases:,} bases in {self._records:,} sequences" if self._records else ""
            parts = ", ".join(filter(None, (self.summary, read))) or "done"
            tell(f"{parts}; {time.monotonic() - self._started:.1f} s")

    def _log_to_standard_error(self, quiet: bool) -> None:
        job, command = self, click.get_current_context().command

        class Handler(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                if job._bar is not None:
                    job._bar.close()
                kind = "warning: " if record.levelno >= logging.WARNING else ""
                tell(kind + with_flags(record.getMessage(), command))

        logger = logging.getLogger("cpgfind")
        logger.handlers = [Handler()]
        logger.setLevel(logging.WARNING if quiet else logging.INFO)

    def _show_progress(self) -> None:
        from tqdm import tqdm

        paths = list(map(Path, self.sequences.paths))
        total = (
            sum(path.stat().st_size for path in paths) if all(map(Path.is_file, paths)) else None
        )
        self._bar = tqdm(
            desc="reading",
            total=total,
            unit="B",
            unit_scale=True,
            leave=False,
            delay=_PROGRESS_DELAY,
        )
        self.sequences.on_read = self._bar.update

    def progress(self, steps: Iterable[Any], title: str, total: int) -> Iterable[Any]:
        """Pass on the steps of some work that follows the reading, with a bar of their own."""
        if not self._is_watched:
            return steps
        from tqdm import tqdm

        self._bar.close()
        self._bar = tqdm(steps, title, total, leave=False, delay=_PROGRESS_DELAY)
        return self._bar

    def load_model(self) -> Model:
        assert self._model is not None
        return with_floors(load_model(self._model), *self._floors)

    def batches(
        self,
        model: Model,
        reach: Reach | None = None,
        on_batch: Callable[[Batch], object] | None = None,
        on_sizes: SizesObserver | None = None,
    ) -> Iterator[Batch]:
        """As `Sequences.batches`, which this also counts, and writes the sizes of if asked."""
        observers = [on_sizes] if on_sizes else []
        if self._chrom_sizes:
            file = self.open(self._chrom_sizes)
            observers.append(lambda names, lengths: file.write(reports.sizes(names, lengths)))

        def note_sizes(names: list[str], lengths: Integers) -> None:
            for observe in observers:
                observe(names, lengths)

        for batch in self.sequences.batches(
            model.alphabet, self.threads, reach, on_batch, note_sizes if observers else None
        ):
            lengths = intervals.lengths(batch.clipped(batch.records))
            self._records += len(batch.touching(batch.records))
            self._bases += int(lengths.sum())
            yield batch

    def open(self, path: str | None = None) -> IO[bytes]:
        return self.enter_context(open_output(path or self.output, self._publishing))

    def scratch(self) -> Path:
        """A real file that becomes the output, for a library that writes by name."""
        suffix = FORMATS[self.format].suffixes[0]
        return self._publishing.enter_context(seekable_output(self.output, suffix))

    def write(self, chunks: Iterable[bytes | memoryview]) -> None:
        output = self.open()
        for chunk in chunks:
            if self._bar is not None and output.isatty():
                self._bar.close()
            output.write(chunk)
            output.flush()


def _identity(path: str, descriptor: int) -> object:
    """Something that is equal for two names of one ordinary file, whether or not it exists yet."""
    try:
        status = os.fstat(descriptor) if path == "-" else Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else object()


def _check_files(inputs: list[str], outputs: list[str]) -> None:
    if inputs.count("-") > 1:
        raise OptionError("standard input can be read only once")
    for written, read in product(outputs, inputs):
        if _identity(written, 1) == _identity(read, 0) and (read == "-" or Path(read).exists()):
            name = "standard output" if written == "-" else written
            raise FileError(name, "this output is also an input, and would be lost")
    for first, second in combinations(outputs, 2):
        if first == second == "-" or _identity(first, 1) == _identity(second, 1):
            raise OptionError("two outputs go to the same place")
