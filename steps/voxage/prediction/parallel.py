"""Working on several threads, with results in order and little held at once."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Task = TypeVar("Task")
Result = TypeVar("Result")

# Lets the other threads go on for a while behind one long recording.
TASKS_AHEAD_PER_THREAD = 8


def ordered_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Result]:
    """Like `map`. If the caller stops early, no more tasks start, and none is waited for."""
    if threads <= 1:
        yield from map(function, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    with _ONE_BLAS_THREAD.held():
        try:
            for task in tasks:
                pending.append(pool.submit(function, task))
                if len(pending) >= TASKS_AHEAD_PER_THREAD * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class _SharedLimit:
    """BLAS has one thread count for the process, so the last caller to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._holders = 0
        self._limit = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(threadpool_limits(1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


_ONE_BLAS_THREAD = _SharedLimit()
