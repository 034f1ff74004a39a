"""An ordered map over this machine's cores that holds only a few batches at a time."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, count, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_BATCH = 16
_FULL_COLLECTION = 1000
"""Items between two of them."""
_done = count(1)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def core_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """`map(function, items)`. A few items are not worth a process, and stay in this one."""
    jobs, remaining = jobs or cores(), iter(items)
    head = list(islice(remaining, 2 * _BATCH))
    remaining = chain(head, remaining)
    if jobs == 1 or len(head) < 2 * _BATCH:
        yield from map(function, remaining)
        return
    pending: deque[tuple[list[Item], Future[list[Result]]]] = deque()
    pool = ProcessPoolExecutor(jobs, initializer=_follow_parent)
    try:
        for batch in iter(lambda: list(islice(remaining, _BATCH)), []):
            pending.append((batch, _submit(pool, function, batch)))
            if len(pending) > 3 * jobs:
                yield from _collect(function, *pending.popleft())
        while pending:
            yield from _collect(function, *pending.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


def _submit(
    pool: ProcessPoolExecutor, function: Callable[[Item], Result], batch: list[Item]
) -> Future[list[Result]]:
    try:
        return pool.submit(_apply, function, batch)
    except BrokenExecutor as error:
        failed: Future[list[Result]] = Future()
        failed.set_exception(error)
        return failed


def _collect(
    function: Callable[[Item], Result], batch: list[Item], future: Future[list[Result]]
) -> list[Result]:
    """If a process was killed, this one does the work that is left."""
    try:
        return future.result()
    except BrokenExecutor:
        return _apply(function, batch)


def _apply(function: Callable[[Item], Result], batch: list[Item]) -> list[Result]:
    results = []
    for item in batch:
        results.append(function(item))
        # A row leaves about a thousand objects in cycles. Freeing them while they are in the
        # processor's cache takes a quarter of the time. A full collection frees the survivors.
        gc.collect(0 if next(_done) % _FULL_COLLECTION else 2)
    return results


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Checking makes many small objects, and the default collects too often for that.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)

    def watch() -> None:
        if (parent := multiprocessing.parent_process()) is not None:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
