"""The process around a command: its signals and its standard streams."""

import os
import signal
import sys
from typing import NoReturn

from cpgfind.formats.scratch import remove_scratch_files

# What terminals, `kill` and cluster schedulers send to end a job.
_ENDING_SIGNALS = (
    *(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU),
)


def end_by(number: int, frame: object = None) -> NoReturn:
    """End by a signal, which tells make and the shell why.

    This raises nothing: imports, finalisers and libraries can all swallow an exception.
    """
    remove_scratch_files()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process is immune to its own signals.


def handle_signals() -> None:
    """A signal that the caller ignores, as nohup does, stays ignored."""
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, end_by)


def occupy_closed_streams() -> None:
    """Keep our own files off descriptors 0 to 2, where they would be taken for those streams.

    Input and output are opened the wrong way round, so that using them is still an error.
    """
    if sys.stdin is None:
        os.open(os.devnull, os.O_WRONLY)
    if sys.stdout is None:
        os.open(os.devnull, os.O_RDONLY)
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace")
