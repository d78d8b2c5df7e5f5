"""Draw items in a child process, for work that holds the GIL and would stall every thread."""

import fcntl
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, NoReturn, TypeAlias, TypeVar

from cpgfind.errors import CpgfindError

Item = TypeVar("Item")
Report: TypeAlias = Callable[[Any], object]
_Producer: TypeAlias = Callable[[Report | None], Iterator[Item]]
_PIPE_SIZE = 1 << 20


def from_child(produce: _Producer[Item], on_report: Report | None) -> Iterator[Item]:
    """Yield the items of `produce(report)`, and raise what it raises.

    What it reports is handed to `on_report`. If the parent is killed, the child ends at its next
    message. Call this only while no other thread is at work.
    """
    incoming, outgoing = os.pipe()
    if sys.platform == "linux":
        with suppress(PermissionError):  # A user may have only so much memory in pipes.
            fcntl.fcntl(outgoing, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
    child = os.fork()
    os.close(outgoing if child else incoming)
    if not child:
        _serve(produce, os.fdopen(outgoing, "wb"), reports=bool(on_report))
    try:
        with os.fdopen(incoming, "rb") as pipe:
            while (message := _receive(pipe))[0] != "end":
                if message[0] == "error":
                    raise message[1]
                if message[0] == "item":
                    yield message[1]
                elif on_report:
                    on_report(message[1])
    finally:
        with suppress(ProcessLookupError, ChildProcessError):  # SIGCHLD may be ignored.
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _receive(pipe: IO[bytes]) -> tuple[str, Any]:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise CpgfindError(
            "the process that reads the input was killed; is memory short?"
        ) from None


def _serve(produce: _Producer[Item], pipe: IO[bytes], reports: bool) -> NoReturn:
    lock = threading.Lock()  # A decompressor may report from a thread of its own.

    def send(kind: str, content: object) -> None:
        with lock:
            pickle.dump((kind, content), pipe, protocol=5)  # This protocol does not copy arrays.
            pipe.flush()

    try:
        for item in produce(partial(send, "report") if reports else None):
            send("item", item)
            del item  # Or it would be held while the next one grows.
        send("end", None)
    except Exception as error:
        send("error", error)
    finally:
        os._exit(0)  # The parent's files and clean-up are not ours.
