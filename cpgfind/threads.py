"""Run work on threads and get the results back in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import repeat
from typing import TypeVar

from cpgfind.options import MAX_THREADS, require_range

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(requested: int | None) -> int:
    """By default the cores that this process may use, which on a cluster is not all of them."""
    require_range("the number of threads", requested, 1, MAX_THREADS)
    if requested is not None:
        return requested
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _in_pool(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, ahead: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # Waiting here would hold up Ctrl-C behind a long kernel or a stalled pipe.
        pool.shutdown(wait=False, cancel_futures=True)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, with a bounded number of results worked out in advance."""
    if threads == 1 or (isinstance(items, list) and len(items) < 2):
        return map(function, items)
    return _in_pool(function, items, threads, 2 * threads)


def read_ahead(items: Iterator[Item], count: int, threads: int) -> Iterator[Item]:
    """Draw up to `count` items in advance on another thread. No item may be None."""
    if threads == 1:
        return items
    drawn = _in_pool(lambda source: next(source, None), repeat(items), 1, count)
    return iter(drawn.__next__, None)
