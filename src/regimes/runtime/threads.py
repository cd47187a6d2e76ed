"""A thread pool for kernels that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

from regimes.runtime.errors import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    """The limit set by `using_threads`, else `NUMBA_NUM_THREADS`, else the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _limit.get() or int(os.environ.get("NUMBA_NUM_THREADS") or cores or 1)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Run the analyses inside a `with` block on a number of threads. Results do not depend on it.

    Parameters
    ----------
    count : int
        The number of threads. Outside any such block it is `NUMBA_NUM_THREADS`, or else the number of cores.

    Examples
    --------
    >>> import regimes
    >>> with regimes.using_threads(1):
    ...     model = regimes.BiclusTS().fit(regimes.simulate.planted().recording)
    """
    check_count("The thread count", count)
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], most: int | None = None) -> Iterator[Result]:
    """`map` on threads, in order. It draws only a few items ahead, so a stream stays in bounded memory.

    `most` limits the threads where each item takes much memory.
    """
    threads = min(thread_count(), most or thread_count())
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if threads == 1 or len(first) < 2:
        yield from map(function, chain(first, remaining))
        return
    # Work that is already spread over the threads does not spread again.
    with ThreadPoolExecutor(threads, initializer=_limit.set, initargs=(1,)) as pool:
        pending: deque[Future[Result]] = deque(pool.submit(function, item) for item in first)
        del first
        for item in remaining:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
