"""Draw items in a child process, for work that holds the GIL and would stall every thread."""

import fcntl
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, Any, NoReturn, TypeAlias, TypeVar

from cpgfind.errors import CpgfindError

Item = TypeVar("Item")
Report: TypeAlias = Callable[[Any], object]
_Producer: TypeAlias = Callable[[Report | None], Iterator[Item]]
_PIPE_SIZE = 1 << 20


def from_child(produce: _Producer[Item], on_report: Report | None) -> Iterator[Item]:
    """Yield the items of `produce(report)`, and raise what it raises.

    What it reports is handed to `on_report`. The child keeps one item ahead, and no more, since
    items are large. Call this only while no other thread is at work.
    """
    with ExitStack() as stack:
        asked, asking = (stack.enter_context(end) for end in _pipe())
        incoming, outgoing = (stack.enter_context(end) for end in _pipe())
        child = os.fork()
        if not child:
            asking.close()
            incoming.close()
            _serve(produce, asked, outgoing, reports=bool(on_report))
        stack.callback(_end, child)
        outgoing.close()  # `asked` stays open, so that asking a child that has ended is no error.
        while True:
            os.write(asking.fileno(), b"?")
            kind, content = _receive(incoming, on_report)
            if kind == "error":
                raise content
            if kind == "end":
                return
            yield content
            del content


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    if sys.platform == "linux":
        with suppress(PermissionError):  # A user may have only so much memory in pipes.
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


def _end(child: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # SIGCHLD may be ignored.
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _receive(pipe: IO[bytes], on_report: Report | None) -> tuple[str, Any]:
    while True:
        try:
            kind, content = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            raise CpgfindError("the reading process was killed; is memory short?") from None
        if kind != "report" or not on_report:
            return kind, content
        on_report(content)


def _serve(produce: _Producer[Item], asked: IO[bytes], pipe: IO[bytes], reports: bool) -> NoReturn:
    def write(kind: str, content: object) -> None:
        try:
            pickle.dump((kind, content), pipe, protocol=5)  # This protocol does not copy arrays.
            pipe.flush()
        except BaseException:
            os._exit(1)  # Going on would hide that a message was lost.

    # One thread writes, in order, while the next item is being made.
    writer = ThreadPoolExecutor(1)

    def send(kind: str, content: object) -> None:
        writer.submit(write, kind, content)

    try:
        try:
            for item in produce(partial(send, "report") if reports else None):
                if not asked.read(1):  # The parent has been killed.
                    break
                send("item", item)
                del item
            send("end", None)
        except Exception as error:
            send("error", error)
        writer.shutdown()
    finally:
        os._exit(0)  # The parent's files and clean-up are not ours.
