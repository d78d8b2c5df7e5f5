"""Run work on threads and get the results back in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from cpgfind.core.cpus import granted_cpus
from cpgfind.core.options import MAX_THREADS, MOST_DEFAULT_THREADS, require_range

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(requested: int | None) -> int:
    require_range("`threads`", requested, 1, MAX_THREADS)
    return min(granted_cpus(), MOST_DEFAULT_THREADS) if requested is None else requested


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    """Reading and computing share one pool, so that together they use only the cores allowed."""
    return ThreadPoolExecutor(threads)


# A forked process has none of its parent's threads.
os.register_at_fork(after_in_child=_pool.cache_clear)


def _in_pool(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads).submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, with a bounded number of results worked out in advance."""
    if threads == 1 or (isinstance(items, list) and len(items) < 2):
        return map(function, items)
    return _in_pool(function, items, threads)


def read_ahead(items: Iterator[Item], threads: int) -> Iterator[Item]:
    """Draw each item on another thread while the one before is in use. No item may be None."""
    if threads == 1:
        yield from items
        return
    upcoming = _pool(threads).submit(next, items, None)
    # Taking back work that no thread has begun lets a task read ahead without risk of deadlock.
    while (item := next(items, None) if upcoming.cancel() else upcoming.result()) is not None:
        upcoming = _pool(threads).submit(next, items, None)
        yield item
        del item  # It may be large, and the next may be long in coming.
